//! The findings with which both pages begin: the reasons that stand against an issue's newest tree, each with its lines.

use super::badge::Look;
use super::remark::{self, Remark};
use super::{PageLimits, dotted, line, patch, utc};
use crate::model::audit::standing;
use crate::model::findings::open::{Accepted, OpenReason};
use crate::model::ledger::accepted_reason::StoredAcceptance;
use crate::model::queries::report::IssueFindings;
use crate::render::{finding, next_step, phrases};

const FINDINGS_IN_A_LIST: usize = 60;
/// The store's page shows this many findings of each issue.
const FINDINGS_OF_ONE_OF_MANY_ISSUES: usize = 5;
const LINES_OF_A_SIDE: usize = 20;

/// The two lists with which an issue's page begins.
pub struct FindingLists {
    pub open: FindingList,
    pub accepted: FindingList,
    /// The command that accepts the open ones.
    pub command: String,
}

/// The open findings of one issue, on the store's page.
pub struct FindingsOfAnIssue {
    pub key: String,
    pub title: String,
    pub list: FindingList,
    /// The command that accepts them.
    pub command: String,
}

pub struct FindingList {
    pub cards: Vec<FindingCard>,
    pub left_out: usize,
    /// The look of the worst finding.
    pub look: Look,
}

pub struct FindingCard {
    identity: String,
    pub remark: Remark,
    /// `path:line`, if the reason has a place.
    pub place: Option<String>,
    /// Its id, and where it was found.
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
        let most = limits.of(FINDINGS_IN_A_LIST);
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
            open: FindingList::new(open.iter().copied().map(card).collect(), most),
            accepted: FindingList::new(accepted_cards.collect(), most),
            command: accept_command(key, &open),
        }
    }
}

impl FindingsOfAnIssue {
    /// Returns None if each of the `standing` reasons has been accepted.
    pub fn new(
        key: &str,
        title: &str,
        standing: &[OpenReason],
        limits: PageLimits,
    ) -> Option<Self> {
        let open: Vec<&OpenReason> = standing::unaccepted(standing).collect();
        let cards = open.iter().map(|it| FindingCard::of(it, limits)).collect();
        (!open.is_empty()).then(|| Self {
            key: line(key, 200),
            title: line(title, 150),
            list: FindingList::new(cards, limits.of(FINDINGS_OF_ONE_OF_MANY_ISSUES)),
            command: accept_command(key, &open),
        })
    }
}

fn accept_command(key: &str, open: &[&OpenReason]) -> String {
    let command = phrases::command_for("accept", &line(key, 200), None);
    next_step::to_accept_with(command, open.iter().copied()).command
}

impl FindingList {
    /// Returns the reasons of these cards, so that the rest of the page need not tell them again.
    pub fn shown(&self) -> impl Iterator<Item = String> {
        self.cards.iter().map(|card| card.identity.clone())
    }

    fn new(mut cards: Vec<FindingCard>, most: usize) -> Self {
        let left_out = cards.len().saturating_sub(most);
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
        let reason = &open.reason;
        let diff = |place| finding::whole_diff_lines(place, limits.of(LINES_OF_A_SIDE));
        let lines = reason.place.iter().flat_map(diff);
        let lines: Vec<String> = lines.map(|it| line(&it, limits.of(400).max(80))).collect();
        let classed = |text: &String| {
            (
                patch::class(Some(finding::tone_of(text))),
                format!("{text}\n"),
            )
        };
        let (place, found) = (reason.path_and_line(), open.found_earlier.as_ref());
        let lacks_its_lines = place.is_some() && reason.place.is_none();
        Self {
            identity: remark::identity(reason),
            remark: Remark {
                badge: remark::kind_badge(reason, open.accepted.is_some()),
                detail: line(&finding::sentence(reason, &lines), 400),
            },
            place: place.map(|(path, number)| format!("{}:{number}", line(path, 200))),
            facts: dotted([
                Some(format!("id {}", line(&open.id, 20))),
                found.map(|at| format!("found at tick {} of {}", at.tick, line(&at.issue, 60))),
                lacks_its_lines.then(|| "git does not have its lines here".to_owned()),
            ]),
            lines: lines.iter().map(classed).collect(),
            acceptance: open.accepted.as_ref().map(AcceptanceLine::of),
        }
    }

    /// Makes the card of an acceptance that is not shown with a reason of the newest tree. If its reason still `stands`
    /// against that tree, this is a second person's acceptance.
    fn of_acceptance(stored: &StoredAcceptance, stands: bool) -> Self {
        let reason = &stored.reason;
        let place = reason.path.as_ref().zip(reason.line);
        Self {
            identity: String::new(),
            place: place.map(|(path, number)| format!("{}:{number}", line(path, 200))),
            remark: Remark {
                badge: Look::Quiet.says(reason.kind.as_str()),
                detail: line(&reason.detail, 400),
            },
            facts: dotted([
                Some(format!("id {}", line(&reason.finding_id, 20))),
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
