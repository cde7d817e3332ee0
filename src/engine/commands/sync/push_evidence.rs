//! Choosing the evidence that a shard of the remote lacks, and writing it in parts of a limited
//! size.

use std::io::{BufWriter, Seek, Write};

use tempfile::SpooledTempFile;

use super::evidence_check::OfferedEvidence;
use super::survey::{self, RunsInDoubt, ShardSurvey};
use super::upload::{ShardUpload, Upload};
use crate::host::remote::listing::EvidenceParts;
use crate::model::error::Result;
use crate::model::formats::archive;
use crate::model::formats::copies::{EvidenceSlot, SeenCopy};
use crate::model::formats::remote::{
    self, EvidenceHeader, MAX_PARTS, PART_BYTES, ROWS_SERIES, RemotePlace,
};
use crate::model::hash::compact_json;
use crate::store::staging::temporary_file_error;

/// `kept` is all the evidence that the store has for this shard.
pub fn add_shard(
    upload: &mut Upload,
    mut survey: ShardSurvey,
    kept: &[(RemotePlace, EvidenceHeader)],
) -> Result<()> {
    let mut sent = Vec::new();
    for (place, header) in kept {
        upload.link.workspace.cancellation.check()?;
        if !upload.held_back.contains(&header.uid) && must_send(upload, &mut survey, place, header)?
        {
            sent.extend(send(upload, &mut survey, place, header)?);
        }
    }
    upload.shards.push(ShardUpload {
        news: survey.news,
        sent,
        doubts: RunsInDoubt::default(),
    });
    Ok(())
}

/// Whether the evidence with this `header` is to be sent. It first checks the copies that the
/// remote has, since a bad one does not count.
fn must_send(
    upload: &mut Upload,
    survey: &mut ShardSurvey,
    place: &RemotePlace,
    header: &EvidenceHeader,
) -> Result<bool> {
    let link = upload.link;
    for (path, object) in survey.listed_at(place) {
        // A file that this push has just added has no object yet.
        if object.is_empty() || survey.seen(&path, &object).is_some() {
            continue;
        }
        let checked = match OfferedEvidence::open(
            link,
            &mut upload.objects,
            &place.shard,
            (&path, &object),
        ) {
            Ok(None) => continue,
            Ok(Some(offered)) => offered
                .check(&mut upload.objects)
                .map(|_files| offered.slot),
            Err(error) => Err(error),
        };
        if let Some(slot) = link.bad_files.skip_if_bad(&place.shard, &path, checked)? {
            survey.note(slot.seen_at(&path, &object));
        }
    }
    let copies: Vec<_> = survey
        .seen_at(place)
        .filter(|copy| copy.position == header.position)
        .collect();
    if copies.iter().any(|copy| !copy.is_lost) {
        // A file that was withheld earlier may have been committed since. Screening all such files
        // again would make each push slow, so that is done only for an issue that is named.
        return Ok(link.issue.is_some() && can_add_a_file(upload, &copies, header)?);
    }
    let must_send = copies.is_empty() || upload.restore;
    // `prune --remote` routinely deletes whole refs, so such a loss is reported only once.
    let is_reported_already = survey.news.tip.is_none() && survey.news.copies.is_empty();
    if !must_send && !is_reported_already {
        *upload
            .lost_evidence
            .entry(place.shard.month().unwrap_or_default().to_owned())
            .or_default() += 1;
    }
    Ok(must_send && !upload.is_foreign(&header.uid)?)
}

/// Whether a file that all the remote's `copies` lack may be sent now. It then goes in a new, fuller copy.
fn can_add_a_file(
    upload: &mut Upload,
    copies: &[&SeenCopy],
    header: &EvidenceHeader,
) -> Result<bool> {
    let (store, screening) = (&upload.link.store, upload.screening);
    let Some(slot) = store.evidence_slot(header)? else {
        return Ok(false);
    };
    let mut on_the_remote = Vec::new();
    for copy in copies.iter().filter(|copy| !copy.is_lost) {
        on_the_remote.push(EvidenceParts::list(&mut upload.objects, &copy.object)?);
    }
    let is_lacking = |ordinal| {
        let series = remote::file_series(ordinal);
        !on_the_remote.iter().any(|parts| parts.has(&series))
    };
    let mut can_add = false;
    store.each_own_file(&slot, is_lacking, |ordinal, file, bytes| {
        // A file that was left out for its size would be left out again.
        let fits = bytes.div_ceil(PART_BYTES).max(1) <= room_left(&on_the_remote);
        can_add |= fits && screening.passes_file(&slot, ordinal, &file)?;
        Ok(())
    })?;
    Ok(can_add)
}

/// How many parts the fullest of these folders could still take.
fn room_left(folders: &[EvidenceParts]) -> u64 {
    let fullest = folders.iter().map(EvidenceParts::count).max();
    MAX_PARTS.saturating_sub(fullest.unwrap_or(0))
}

fn send(
    upload: &mut Upload,
    survey: &mut ShardSurvey,
    place: &RemotePlace,
    header: &EvidenceHeader,
) -> Result<Option<SeenCopy>> {
    let link = upload.link;
    let Some(slot) = link
        .store
        .evidence_slot(header)?
        .filter(|slot| slot.is_kept)
    else {
        return Ok(None);
    };
    let screening = upload.screening;
    if !screening.passes_rows(&slot)? {
        return Ok(None);
    }
    let (rows, bytes) = write_rows(upload, &slot)?;
    let warn_of_its_size = || {
        let run = survey::describe(&slot.run);
        link.workspace.warn(&format!(
            "some logs of {run} were not pushed, because one iteration may have only {MAX_PARTS} files and {MAX_PARTS} MB of them"
        ));
    };
    let Some(mut room) = MAX_PARTS.checked_sub(bytes.div_ceil(PART_BYTES)) else {
        warn_of_its_size();
        return Ok(None);
    };
    let Some(path) = upload.claim_path(survey, place) else {
        return Ok(None);
    };
    let on = (&place.shard, survey.news.tip.as_deref());
    if let Some(commits) = &mut upload.commits {
        commits.add_series(on, &path, ROWS_SERIES, rows)?;
    }
    // A dry run screens the files too, so that it can say which of them would be withheld.
    link.store.each_own_file(
        &slot,
        |_| true,
        |ordinal, file, bytes| {
            if !screening.passes_file(&slot, ordinal, &file)? {
                return Ok(());
            }
            let Some(left) = room.checked_sub(bytes.div_ceil(PART_BYTES).max(1)) else {
                warn_of_its_size();
                return Ok(());
            };
            room = left;
            match &mut upload.commits {
                Some(commits) => commits.add_series(on, &path, &remote::file_series(ordinal), file),
                None => Ok(()),
            }
        },
    )?;
    Ok(Some(slot.seen_at(&path, "")))
}

/// Writes the header and the evidence's rows to a temporary file. Returns the file and its size.
fn write_rows(upload: &Upload, slot: &EvidenceSlot) -> Result<(SpooledTempFile, u64)> {
    let mut rows = BufWriter::new(SpooledTempFile::new(PART_BYTES as usize));
    let mut write = |line: String| writeln!(rows, "{line}").map_err(temporary_file_error);
    write(compact_json(&slot.header))?;
    upload.link.store.dump_evidence(slot, &mut |entry| {
        write(compact_json(&archive::to_line(entry)))
    })?;
    let mut rows = rows
        .into_inner()
        .map_err(|failed| temporary_file_error(failed.into_error()))?;
    let bytes = rows.stream_position().map_err(temporary_file_error)?;
    rows.rewind().map_err(temporary_file_error)?;
    Ok((rows, bytes))
}
