//! Keeping the reviewer's words as evidence, where they may not enter the ledger.
//!
//! A reviewer may quote uncommitted work or a prompt, so the ledger may say only that it has a doubt. The person who is
//! asked to accept that reason needs the doubt itself. So the details are kept whole in a file of the tick, one to a
//! line. That file is pruned like any other, and `push` screens it as it does the reviewer's log.

use super::capture;
use crate::input::redact::Redactor;
use crate::model::audit::open::OpenReason;
use crate::model::audit::private_text::{REVIEWER_SAYS, public_form};
use crate::model::audit::verdict::Reason;
use crate::model::error::Result;
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::store::Store;
use crate::store::staging::StagedFile;

const FILE: &str = "reviewer-words.log";

/// The file for a tick that still has its full wording. None if the reviewer said nothing.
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

/// Puts the words back into the `open` reasons of the tick `judged`, each from the tick that found it.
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

/// Empty if the tick has no such file, or has it no longer.
fn kept_details(store: &Store, issue: &str, tick: &StoredTick) -> Result<String> {
    let Some(index) = tick.facts.files.iter().position(|file| file.name == FILE) else {
        return Ok(String::new());
    };
    let places = store.file_places(issue, tick)?;
    let kept = places.get(index).filter(|place| place.kept);
    let text = kept.and_then(|place| std::fs::read_to_string(&place.path).ok());
    Ok(text.unwrap_or_default())
}

/// Two doubts about one line read the same in the ledger, so a reason gets all the words that fit it.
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
