//! Keeping the reviewer's own words in a file of the tick.
//!
//! A reviewer may quote uncommitted work or a prompt, so the ledger may say only that it has a
//! doubt. But the person who is asked to accept that reason needs to read the doubt. So each full
//! detail is kept on one line of a file. That file is pruned like any other, and `push` screens it
//! as it does the reviewer's log.

use super::capture;
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::findings::open::OpenReason;
use crate::model::findings::private_text::{REVIEWER_SAYS, public_form};
use crate::model::findings::verdict::Reason;
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::store::Store;
use crate::store::staging::StagedFile;

const FILE: &str = "reviewer-words.log";

/// Makes the file from a tick whose details have not been shortened yet. None if the reviewer said
/// nothing.
pub fn stage(tick: &Tick, redactor: &Redactor) -> Option<StagedFile> {
    let reasons = tick.audit.iter().flat_map(|audit| &audit.reasons);
    let lines: String = reasons
        .filter(|reason| reason.detail.contains(REVIEWER_SAYS))
        .map(|reason| format!("{}\n", reason.detail))
        .collect();
    (!lines.is_empty()).then(|| capture::stage_text(FILE, &lines, redactor))
}

/// Puts the words back into the reasons of a stored tick of `issue`, if its file is still kept.
pub fn restore_in_tick(store: &Store, issue: &str, tick: &mut StoredTick) -> Result<()> {
    let details = kept_details(store, issue, tick)?;
    let audit = tick.facts.audit.iter_mut();
    for reason in audit.flat_map(|audit| &mut audit.reasons) {
        restore(reason, &details);
    }
    Ok(())
}

/// Puts the words back into the reasons that are `open` at the tick `judged`. Each reason gets them
/// from the tick that found it.
pub fn restore_in_open(
    store: &Store,
    (issue, judged): (&str, &StoredTick),
    open: &mut [OpenReason],
) -> Result<()> {
    let own_details = kept_details(store, issue, judged)?;
    for open in open {
        let Some(found) = &open.found_earlier else {
            restore(&mut open.reason, &own_details);
            continue;
        };
        if let Some(issue) = store.issue(&found.issue)?
            && let Some((_, tick)) = store.tick_by_number(&issue, found.tick)?
        {
            restore(&mut open.reason, &kept_details(store, &issue.key, &tick)?);
        }
    }
    Ok(())
}

/// Reads the tick's file. The text is empty if there is no such file, or it was pruned.
fn kept_details(store: &Store, issue: &str, tick: &StoredTick) -> Result<String> {
    let Some(index) = tick.facts.files.iter().position(|file| file.name == FILE) else {
        return Ok(String::new());
    };
    let places = store.file_places(issue, tick)?;
    let kept = places.get(index).filter(|place| place.kept);
    let text = kept.and_then(|place| std::fs::read_to_string(&place.path).ok());
    Ok(text.unwrap_or_default())
}

/// Two doubts about one line read the same in the ledger, so a reason gets every detail that
/// matches it.
fn restore(reason: &mut Reason, details: &str) {
    let public = public_form(&reason.detail);
    let fitting: Vec<&str> = details
        .lines()
        .filter(|detail| public_form(detail) == public)
        .collect();
    if !fitting.is_empty() {
        reason.detail = fitting.join("; ");
    }
}
