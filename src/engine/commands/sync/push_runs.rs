//! Choosing the runs that a shard of the remote lacks, and writing a file for each.

use std::collections::HashSet;

use super::run_file;
use super::survey::{self, ShardSurvey};
use super::upload::{ShardUpload, Upload};
use crate::input::remote_files;
use crate::model::error::{Error, Kind, Result};
use crate::model::formats::archive;
use crate::model::formats::copies::{self, CopyState, RunCopy, SeenCopy};
use crate::model::formats::remote::{MAX_RUN_BYTES, RemotePlace};
use crate::model::hash::compact_json;
use crate::model::ledger::run::Run;

/// `unsent` has the uids of the shard's runs that the remote is not known to have, oldest first.
pub fn add_shard(upload: &mut Upload, mut survey: ShardSurvey, unsent: &[String]) -> Result<()> {
    let link = upload.link;
    let lost: Vec<_> = survey
        .runs_in_doubt(link)?
        .lost
        .into_iter()
        .map(|run| run.head.uid)
        .collect();
    let (mut sent, mut offered) = (Vec::new(), HashSet::new());
    for uid in lost.iter().chain(unsent).filter(|uid| offered.insert(*uid)) {
        link.workspace.cancellation.check()?;
        if let Some(run) = link.store.run_by_uid(uid)? {
            sent.extend(offer(upload, &mut survey, &run)?);
        }
    }
    let mut doubts = survey.runs_in_doubt(link)?;
    doubts
        .lost
        .retain(|run| !survey.news.restored.contains(&run.head.uid));
    if !doubts.is_empty() || survey.has_losses() {
        survey.news.leave_open();
    }
    upload.shards.push(ShardUpload {
        news: survey.news,
        sent,
        doubts,
    });
    Ok(())
}

/// Sends `run` if the remote lacks it and may have it. Returns the copy that was sent.
fn offer(upload: &mut Upload, survey: &mut ShardSurvey, run: &Run) -> Result<Option<SeenCopy>> {
    let uid = &run.head.uid;
    let place = RemotePlace::of_run(&run.head.issue, uid);
    read_copies(upload, survey, &place, run)?;
    let covers_ours =
        |copy: &SeenCopy| copy.digest == run.summary.digest || copy.state == CopyState::Ahead;
    let is_lost = copies::is_run_lost(survey.seen_at(&place));
    if survey
        .seen_at(&place)
        .any(|copy| !copy.is_lost && covers_ours(copy))
    {
        if is_lost && upload.restore {
            survey.news.restored.insert(uid.clone());
        }
        return Ok(None);
    }
    let is_held_back = upload.is_foreign(uid)?
        || is_lost && !upload.restore
        || !upload.screening.passes_run(run)?;
    let sent = if is_held_back {
        None
    } else {
        send(upload, survey, &place, run)?
    };
    if sent.is_none() {
        upload.held_back.insert(uid.clone());
    } else if is_lost {
        survey.news.restored.insert(uid.clone());
    }
    Ok(sent)
}

/// Compares the remote's copies of `run` with the store's. Each copy is read, because a file's name
/// proves nothing about its content.
fn read_copies(
    upload: &mut Upload,
    survey: &mut ShardSurvey,
    place: &RemotePlace,
    run: &Run,
) -> Result<()> {
    let link = upload.link;
    let mut objects_read = HashSet::new();
    for (path, object) in survey.listed_at(place) {
        let state = survey.seen(&path, &object).map(|seen| seen.state);
        if matches!(state, Some(CopyState::Held | CopyState::Forked))
            || !objects_read.insert(object.clone())
        {
            continue;
        }
        let read = run_file::read(&mut upload.objects, &object, link.now).and_then(|(file, _)| {
            file.copy
                .place()
                .check(survey.shard(), &path)
                .map(|()| file.copy)
        });
        if let Some(copy) = link.bad_files.skip_if_bad(survey.shard(), &path, read)? {
            survey.note(copy.seen_at(&path, &object, link.store.state_of_copy(&copy, run)?));
        }
    }
    Ok(())
}

fn send(
    upload: &mut Upload,
    survey: &mut ShardSurvey,
    place: &RemotePlace,
    run: &Run,
) -> Result<Option<SeenCopy>> {
    let (file, copy) = match write_file(upload, run) {
        Err(error) if matches!(error.kind, Kind::Input | Kind::Unreadable) => {
            upload.link.workspace.warn(&format!(
                "{} was not pushed: {error}",
                survey::describe(run)
            ));
            return Ok(None);
        }
        written => written?,
    };
    let Some(path) = upload.claim_path(survey, place) else {
        return Ok(None);
    };
    if let Some(commits) = &mut upload.commits {
        commits.add((&place.shard, survey.news.tip.as_deref()), &path, &file)?;
    }
    Ok(Some(copy.seen_at(&path, "", CopyState::Held)))
}

/// Builds the run's file, and checks it as a reader will. A file on a remote can never be
/// corrected.
fn write_file(upload: &Upload, run: &Run) -> Result<(Vec<u8>, RunCopy)> {
    let follows_a_gap = run
        .head
        .previous_uid
        .as_ref()
        .is_some_and(|uid| upload.held_back.contains(uid));
    let mut file = Vec::new();
    upload
        .link
        .store
        .dump_for_sharing(run, follows_a_gap, &mut |entry| {
            file.extend(compact_json(&archive::to_line(entry)).as_bytes());
            file.push(b'\n');
            if file.len() as u64 > MAX_RUN_BYTES {
                return Err(Error::input(format!(
                    "it is larger than {} MiB; share it as a file, with `loopdb dump` and `loopdb import`",
                    MAX_RUN_BYTES >> 20
                )));
            }
            Ok(())
        })?;
    let checked = remote_files::read_run(&file, upload.link.now)
        .map_err(|error| error.at("it fails its checks"))?;
    Ok((file, checked.copy))
}
