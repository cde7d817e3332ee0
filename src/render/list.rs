//! The runs of `loopdb list`, as a table and as the cells of JSON and CSV.

use std::collections::HashMap;

use serde_json::{Value, json};
use textwrap::core::display_width;

use super::style::{Screen, fit, harmless};
use super::table::table;
use super::{finding, phrases, rows, tick_json, verdict};
use crate::model::audit::standing;
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::activity::LoopState;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::queries::turns::TurnTotals;

/// The keys of `list --json` and the columns of `list --csv`.
pub const COLUMNS: [&str; 14] = [
    "issue",
    "run_id",
    "status",
    "iterations",
    "budget",
    "updated_at",
    "cost_usd",
    "cost_partial",
    "implementer",
    "title",
    "uid",
    "verdict",
    "branch",
    "state",
];

const HEADER: [&str; 9] = [
    "issue",
    "run",
    "status",
    "verdict",
    "iterations",
    "updated (UTC)",
    "cost",
    "branch",
    "title",
];
/// The columns that may be cut, each with the least and the most room that it gets.
const CUT_TO_FIT: [(&str, usize, usize); 2] = [("title", 16, 72), ("branch", 14, 60)];
const GAP: usize = 2;

pub struct ListedRun {
    pub run: Run,
    /// Its newest tick, if that is green and it was asked for.
    pub green: Option<StoredTick>,
    /// The verdict for which its newest tick was sent back, if it was. The key `verdict` of JSON and CSV is then null.
    pub sent_back_as: Option<Verdict>,
    /// The reasons that were open at its end, whichever run found them.
    pub open: Vec<OpenReason>,
    /// What the agent said, if the run ends with it giving up.
    pub blocked: Option<String>,
    /// The state of the loop that drives the run, or that died while driving it.
    pub state: Option<LoopState>,
    pub is_audited_branch: bool,
    /// This is set if the run stands for all of its issue's turns under the hook.
    pub turns: Option<TurnTotals>,
}

impl ListedRun {
    /// The verdict of its newest tick, or a worse one that an earlier reason calls for unless it has been accepted.
    pub fn verdict(&self) -> Option<Verdict> {
        Some(standing::verdict_with(
            self.run.summary.verdict?,
            &self.open,
        ))
    }

    /// Returns words such as `review, accepted`, or `sound, 1 accepted` where the reason was an earlier run's.
    fn verdict_in_words(&self) -> String {
        let sent_back_as = self.sent_back_as;
        let sent_back_as = sent_back_as.map(|it| standing::verdict_with(it, &self.open));
        let word = match self.verdict().or(sent_back_as) {
            Some(verdict) => verdict.as_str(),
            None if self.is_audited_branch => phrases::audit_outcome(&self.run),
            None => "-",
        };
        let unaccepted = standing::unaccepted(&self.open).count();
        let open = self.open.iter();
        let open: Vec<&OpenReason> = open
            .filter(|it| !finding::was_settled_for_another_issue(it, &self.run))
            .collect();
        let are_all_its_own = open.iter().all(|it| it.found_earlier.is_none());
        let remark = match (open.len(), unaccepted) {
            (0, _) => return word.to_owned(),
            (_, 0) if are_all_its_own => "accepted".to_owned(),
            (accepted, 0) => format!("{accepted} accepted"),
            (all, _) if all == unaccepted && are_all_its_own => return word.to_owned(),
            _ => format!("{unaccepted} open"),
        };
        match word {
            "-" => remark,
            word => format!("{word}, {remark}"),
        }
    }
}

pub fn json(listed: &ListedRun) -> Value {
    tick_json::merged(
        rows::object(&COLUMNS, cells(listed)),
        json!({"audit": listed.green.as_ref().map(verdict::json), "open_reasons": listed.open, "blocked": listed.blocked}),
    )
}

pub fn cells(listed: &ListedRun) -> Vec<Value> {
    let ListedRun { run, state, .. } = listed;
    let (head, summary) = (&run.head, &run.summary);
    let cells: [Value; COLUMNS.len()] = [
        json!(head.issue),
        json!(head.run_id),
        json!(run.status_word()),
        json!(summary.iteration_count),
        json!(head.policy.budget()),
        json!(summary.updated_at),
        json!(summary.spent.cost_usd()),
        json!(run.cost_is_partial()),
        json!(summary.implementer),
        json!(summary.title),
        json!(head.uid),
        json!(listed.verdict()),
        json!(summary.branch),
        json!(state),
    ];
    cells.into()
}

/// Draws the table, with one line for each run. Empty columns are left out. If the terminal has too few `columns`, so
/// are those that matter least for a merge.
pub fn runs(screen: Screen, columns: Option<usize>, runs: &[ListedRun]) -> String {
    if runs.is_empty() {
        return "No runs.\n".to_owned();
    }
    let mut runs_of_an_issue = HashMap::<&str, usize>::new();
    for listed in runs {
        *runs_of_an_issue.entry(&listed.run.head.issue).or_default() += 1;
    }
    let is_one_of_several = |listed: &ListedRun| runs_of_an_issue[&*listed.run.head.issue] > 1;
    let rows: Vec<_> = runs
        .iter()
        .map(|it| row(it, is_one_of_several(it)))
        .collect();
    let measured = |(place, name): (usize, &'static str)| {
        let cells = || rows.iter().map(move |row| row[place].as_str());
        let widest = cells()
            .chain([name])
            .map(|cell| display_width(&harmless(cell)))
            .max()
            .unwrap_or(0);
        match CUT_TO_FIT.iter().find(|(cut, ..)| *cut == name) {
            _ if name != "verdict" && cells().all(|cell| cell == "-") => None,
            Some(&(_, least, most)) => Some(ListColumn {
                place,
                least: widest.min(least),
                width: widest.min(most),
            }),
            None => Some(ListColumn {
                place,
                least: widest,
                width: widest,
            }),
        }
    };
    let mut shown: Vec<_> = HEADER
        .into_iter()
        .enumerate()
        .filter_map(measured)
        .collect();
    if let Some(columns) = columns {
        let has_labels = runs
            .iter()
            .any(|listed| listed.turns.is_some() || listed.run.head.run_id != listed.run.head.uid);
        narrow(&mut shown, columns, has_labels);
    }
    let header: Vec<_> = shown.iter().map(|column| HEADER[column.place]).collect();
    let cut = |row: &[String; HEADER.len()]| {
        shown
            .iter()
            .map(|it| fit(&row[it.place], it.width))
            .collect()
    };
    table(
        Screen {
            width: u16::MAX.into(),
            ..screen
        },
        &header,
        rows.iter().map(cut),
    )
}

struct ListColumn {
    /// The column's index in [`HEADER`].
    place: usize,
    least: usize,
    width: usize,
}

/// Drops columns, and then narrows those that may be cut, until the table fits in `columns`.
fn narrow(shown: &mut Vec<ListColumn>, columns: usize, has_labels: bool) {
    let needed = |shown: &[ListColumn], width: fn(&ListColumn) -> usize| {
        shown
            .iter()
            .map(|column| width(column) + GAP)
            .sum::<usize>()
            - GAP
    };
    let [first, second] = if has_labels {
        ["updated (UTC)", "run"]
    } else {
        ["run", "updated (UTC)"]
    };
    for name in [first, second, "cost", "iterations", "title", "branch"] {
        if needed(shown, |column| column.least) > columns {
            shown.retain(|column| HEADER[column.place] != name);
        }
    }
    while needed(shown, |column| column.width) > columns
        && let Some(widest) = shown
            .iter_mut()
            .filter(|it| it.width > it.least)
            .max_by_key(|it| it.width)
    {
        widest.width -= 1;
    }
}

/// A run's id is shown only where it is needed: if it is a label, or the run `is_one_of_several` of its issue.
fn row(listed: &ListedRun, is_one_of_several: bool) -> [String; HEADER.len()] {
    let ListedRun { run, state, .. } = listed;
    let status = if listed.is_audited_branch {
        "audited"
    } else {
        phrases::run_status(run)
    };
    let needs_its_id = is_one_of_several || phrases::given_label(run).is_some();
    let id = needs_its_id.then(|| run.head.run_id.clone());
    let blocked = listed.blocked.as_ref();
    let blocked = blocked.map(|words| format!("BLOCKED: {words}"));
    let summary = &run.summary;
    let or_dash = |text: Option<String>| text.unwrap_or("-".to_owned());
    let turns = listed.turns.as_ref();
    let (iterations, cost) = iterations_and_cost(run, turns);
    [
        run.head.issue.clone(),
        or_dash(turns.map(turn_count).or(id)),
        state.map_or(status.to_owned(), |state| state.to_string()),
        listed.verdict_in_words(),
        iterations,
        or_dash(
            summary
                .updated_at
                .as_deref()
                .or(run.head.started_at.as_deref())
                .map(phrases::minute),
        ),
        cost,
        or_dash(summary.branch.clone()),
        or_dash(blocked.or(summary.title.clone())),
    ]
}

/// Returns `16 turns`, or `1000+ turns` if older ones were not counted.
pub fn turn_count(totals: &TurnTotals) -> String {
    format!(
        "{}{} turns",
        totals.turns,
        if totals.is_cut { "+" } else { "" }
    )
}

/// Returns the iterations and the cost of the `turns` that the run stands for, or else its own.
pub fn iterations_and_cost(run: &Run, turns: Option<&TurnTotals>) -> (String, String) {
    match turns {
        Some(all) => (
            all.iterations.to_string(),
            cost(all.cost_nano_usd, all.has_a_tick_without_cost || all.is_cut),
        ),
        None => (
            iterations(run),
            cost(run.summary.spent.cost_nano_usd, run.cost_is_partial()),
        ),
    }
}

/// Returns `2/3`, or `2` if the run has no budget.
pub fn iterations(run: &Run) -> String {
    let used = run.summary.iteration_count;
    run.head
        .policy
        .budget()
        .map_or(used.to_string(), |budget| format!("{used}/{budget}"))
}

/// Formats a cost for a table. It is `-` if unknown, and ends in `+` if some ticks stated none.
pub fn cost(nanos: Option<i64>, partial: bool) -> String {
    nanos.map_or("-".to_owned(), |nanos| {
        phrases::dollars(nanos) + if partial { "+" } else { "" }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_terminal_keeps_what_a_merge_needs() {
        let widths = [
            (5, 5),
            (20, 20),
            (16, 16),
            (9, 9),
            (4, 4),
            (16, 16),
            (6, 6),
            (14, 30),
            (16, 60),
        ];
        for columns in 40..200 {
            let column = |(place, (least, width))| ListColumn {
                place,
                least,
                width,
            };
            let mut shown: Vec<_> = widths.into_iter().enumerate().map(column).collect();
            narrow(&mut shown, columns, false);
            assert!(
                shown.iter().map(|column| column.width + GAP).sum::<usize>() - GAP <= columns,
                "{columns}"
            );
            let has = |name| shown.iter().any(|column| HEADER[column.place] == name);
            assert!(has("issue") && has("status") && has("verdict"), "{columns}");
            assert!(columns < 70 || has("branch") && has("title"), "{columns}");
            assert!(columns < 125 || shown.len() == HEADER.len(), "{columns}");
        }
    }
}
