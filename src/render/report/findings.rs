//! The findings that stand against an issue's newest tree, each with its lines, and the issue's acceptances.

use super::badge::Look;
use super::heading::Remark;
use super::{PageLimits, dotted, line, patch, utc};
use crate::model::audit::open::{Accepted, OpenReason};
use crate::model::ledger::accepted_reason::StoredAcceptance;
use crate::model::queries::report::IssueFindings;
use crate::render::{finding, phrases};

const FINDINGS_IN_A_LIST: usize = 60;
const LINES_OF_A_SIDE: usize = 20;

/// The two lists with which an issue's page begins.
pub struct FindingLists {
    pub open: FindingList,
    pub accepted: FindingList,
    /// The command that accepts the open ones.
    pub command: String,
}

pub struct FindingList {
    pub cards: Vec<FindingCard>,
    pub left_out: usize,
    /// That of the worst finding.
    pub look: Look,
}

pub struct FindingCard {
    pub remark: Remark,
    /// Its id, its place, and where it was found.
    pub facts: String,
    /// Each line of its diff, with its class.
    pub lines: Vec<(&'static str, String)>,
    pub acceptance: Option<AcceptanceLine>,
}

pub struct AcceptanceLine {
    pub by: String,
    pub at: String,
    pub why: String,
}

impl FindingLists {
    pub fn new(key: &str, findings: &IssueFindings, limits: PageLimits) -> Self {
        let (accepted, open): (Vec<_>, Vec<_>) = findings
            .standing
            .iter()
            .partition(|reason| reason.accepted.is_some());
        let card = |reason: &OpenReason| FindingCard::of(reason, limits);
        // An acceptance stays on record once its lines have changed again, or have been merged.
        let is_shown_above = |stored: &&StoredAcceptance| {
            accepted.iter().any(|reason| {
                let by = reason.accepted.as_ref().map(|accepted| &accepted.by);
                reason.id == stored.reason.finding_id && by == Some(&stored.reason.by)
            })
        };
        let others = findings.acceptances.iter().rev();
        let others = others.filter(|stored| !is_shown_above(stored));
        let others = others.map(|stored| {
            let stands = accepted.iter().any(|it| it.id == stored.reason.finding_id);
            FindingCard::of_acceptance(stored, stands)
        });
        let accepted_cards = accepted.iter().copied().map(card).chain(others);
        Self {
            open: FindingList::new(open.into_iter().map(card).collect(), limits),
            accepted: FindingList::new(accepted_cards.collect(), limits),
            command: format!("loopdb accept {}", phrases::shell_word(&line(key, 200))),
        }
    }
}

impl FindingList {
    fn new(mut cards: Vec<FindingCard>, limits: PageLimits) -> Self {
        let left_out = cards.len().saturating_sub(limits.of(FINDINGS_IN_A_LIST));
        cards.truncate(cards.len() - left_out);
        let looks = cards.iter().map(|card| card.remark.badge.look);
        Self {
            look: looks.min().unwrap_or(Look::Quiet),
            cards,
            left_out,
        }
    }
}

impl FindingCard {
    fn of(open: &OpenReason, limits: PageLimits) -> Self {
        let diff = |place| finding::whole_diff_lines(place, limits.of(LINES_OF_A_SIDE));
        let classed = |text: String| {
            let class = patch::class(Some(finding::tone_of(&text)));
            (class, line(&text, limits.of(400).max(80)) + "\n")
        };
        let place = open.reason.path_and_line();
        let found = open.found_earlier.as_ref();
        let lacks_its_lines = place.is_some() && open.reason.place.is_none();
        Self {
            remark: Remark::of_reason(&open.reason, None).quiet_if(open.accepted.is_some()),
            facts: dotted([
                Some(format!("id {}", line(&open.id, 20))),
                place.map(|(path, number)| format!("{}:{number}", line(path, 200))),
                found.map(|at| format!("found at tick {} of {}", at.tick, line(&at.issue, 60))),
                lacks_its_lines.then(|| "git does not have its lines here".to_owned()),
            ]),
            lines: open
                .reason
                .place
                .iter()
                .flat_map(diff)
                .map(classed)
                .collect(),
            acceptance: open.accepted.as_ref().map(AcceptanceLine::of),
        }
    }

    /// For an acceptance that no reason of the newest tree is shown with. If its reason still `stands` against that
    /// tree, it is a second person's.
    fn of_acceptance(stored: &StoredAcceptance, stands: bool) -> Self {
        let reason = &stored.reason;
        let place = reason.path.as_ref().zip(reason.line);
        Self {
            remark: Remark {
                badge: Look::Quiet.says(reason.kind.as_str()),
                detail: line(&reason.detail, 400),
            },
            facts: dotted([
                Some(format!("id {}", line(&reason.finding_id, 20))),
                place.map(|(path, number)| format!("{}:{number}", line(path, 200))),
                (!stands).then(|| "no longer a finding of the newest tree".to_owned()),
            ]),
            lines: Vec::new(),
            acceptance: Some(AcceptanceLine::of(&Accepted {
                by: reason.by.clone(),
                why: reason.why.clone(),
                at: stored.at.clone(),
            })),
        }
    }
}

impl AcceptanceLine {
    fn of(accepted: &Accepted) -> Self {
        Self {
            by: line(&accepted.by, 100),
            at: utc(&accepted.at),
            why: line(&accepted.why, 2000),
        }
    }
}
