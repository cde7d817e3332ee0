//! Screening the details of signals and reasons, in which loopdb itself names and quotes files.

use strum::VariantNames;

use super::mentions::{RunScope, has_committed_text};
use crate::engine::commands::sync::withheld::{Objection, WithholdingCause};
use crate::host::committed::CommittedContent;
use crate::model::findings::verdict::ReasonKind;
use crate::model::ledger::private_details::{self, ELLIPSIS};
use crate::model::ledger::tick::Tick;

/// Objects if `detail` lists an untracked file, unless that has been committed since or is part of
/// the work.
pub fn listed_names(scope: &RunScope, detail: &str) -> Objection {
    for name in private_details::untracked_names(detail) {
        if scope.is_private_name(name)? {
            return Ok(Some(WithholdingCause::UntrackedName(name.to_owned())));
        }
    }
    Ok(None)
}

/// Objects if `detail` quotes a line that no committed version of its files has.
pub fn quoted_source(
    committed: &CommittedContent,
    tick: &Tick,
    detail: &str,
) -> Option<WithholdingCause> {
    let quotes = private_details::source_quotes(detail);
    let start = tick.audit.as_ref().and_then(|audit| audit.start.as_ref());
    let mut compared = tick.commit.iter().chain(start);
    if quotes.is_empty() || compared.all(|commit| committed.has_commit(commit)) {
        return None;
    }
    let paths = private_details::paths_of_places(detail);
    let is_committed = |quote: &&str| {
        let quote = quote.trim_end_matches(ELLIPSIS);
        paths
            .iter()
            .any(|path| has_committed_text(committed, path, quote))
    };
    let path = (*paths.last()?).to_owned();
    (!quotes.iter().all(is_committed)).then_some(WithholdingCause::UncommittedLines(path))
}

/// Finds the details of the reasons in a text for the agent, which has lines such as `> never-red:
/// the tests also pass without this change`.
pub fn reasons_in(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let (kind, detail) = line.trim_start_matches([' ', '>', '-']).split_once(": ")?;
        ReasonKind::VARIANTS.contains(&kind).then_some(detail)
    })
}
