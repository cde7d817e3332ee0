//! The four decisions that an iteration can come to. They depend only on the gates' outcomes and on
//! the budget.

use serde::Serialize;
use strum::{Display, EnumIter, IntoStaticStr, VariantNames};

use crate::model::gates::gate::Gate;
use crate::model::words::OtherWord;

/// The decision of an iteration. A run's status is its newest decision.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Continue,
    Done,
    BudgetExhausted,
    Unconfigured,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Status);

/// The status of a run that has no iteration.
pub const UNKNOWN: &str = "unknown";

impl Status {
    /// Whether the loop has ended without a green.
    pub fn blocked(self) -> bool {
        matches!(self, Self::BudgetExhausted | Self::Unconfigured)
    }

    /// The status of a red iteration.
    pub fn when_red(iteration: i64, budget: Option<i64>) -> Self {
        if budget.is_some_and(|budget| iteration >= budget) {
            Self::BudgetExhausted
        } else {
            Self::Continue
        }
    }
}

pub fn decide(gates: &[Gate], iteration: i64, budget: Option<i64>) -> Status {
    if !gates.iter().any(Gate::blocking) {
        Status::Done
    } else if gates
        .iter()
        .any(|gate| gate.blocking() && gate.unconfigured)
    {
        Status::Unconfigured
    } else {
        Status::when_red(iteration, budget)
    }
}

/// A decision as JSON shows it.
#[derive(Debug, Serialize)]
pub struct Decision<'a> {
    pub status: Status,
    pub iteration: i64,
    pub budget: Option<i64>,
    pub blocking: Vec<&'a str>,
    pub deferred: Vec<&'a str>,
    pub unconfigured: Vec<&'a str>,
    pub next_iteration: Option<i64>,
    pub blocked: bool,
}

impl<'a> Decision<'a> {
    pub fn new(status: Status, gates: &'a [Gate], iteration: i64, budget: Option<i64>) -> Self {
        let ids = |wanted: fn(&Gate) -> bool| {
            gates
                .iter()
                .filter(|g| wanted(g))
                .map(|g| g.id.as_str())
                .collect()
        };
        Self {
            status,
            iteration,
            budget,
            blocking: ids(Gate::blocking),
            deferred: ids(|gate| !gate.judged()),
            unconfigured: ids(|gate| gate.blocking() && gate.unconfigured),
            next_iteration: (status == Status::Continue).then(|| iteration.saturating_add(1)),
            blocked: status.blocked(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::gates::gate::{GateVerdict, OnFail, Phase};
    use crate::model::seeded;

    fn any_gate() -> impl Strategy<Value = Gate> {
        let on_fail = prop::sample::select(vec![OnFail::Block, OnFail::Suggest, OnFail::Warn]);
        let phase = prop::sample::select(vec![Phase::Guard, Phase::Test, Phase::PreMerge]);
        (any::<[bool; 5]>(), on_fail, phase).prop_map(|(flags, on_fail, phase)| {
            let [ok, not_run, unconfigured, skipped, timed_out] = flags;
            Gate {
                not_run,
                unconfigured,
                skipped,
                timed_out,
                on_fail,
                phase,
                ..Gate::new("gate", ok)
            }
        })
    }

    proptest! {
        #![proptest_config(seeded::cases(4000))]

        #[test]
        fn never_done_with_a_blocking_gate_and_never_continue_at_the_budget(
            gates in prop::collection::vec(any_gate(), 1..6),
            iteration in 1..13i64,
            budget in prop::option::of(1..=10i64),
        ) {
            let status = decide(&gates, iteration, budget);
            let red = gates.iter().any(|g| !g.ok && !g.not_run && g.phase != Phase::PreMerge && g.on_fail == OnFail::Block);
            prop_assert_eq!(status == Status::Done, !red);
            if budget.is_some_and(|budget| iteration >= budget) {
                prop_assert_ne!(status, Status::Continue);
            } else {
                prop_assert_ne!(status, Status::BudgetExhausted);
            }
        }

        #[test]
        fn only_a_gate_that_ran_green_shows_as_passed(gate in any_gate()) {
            if gate.verdict() == GateVerdict::Passed {
                prop_assert!(gate.ok && !gate.not_run && !gate.skipped && gate.phase != Phase::PreMerge);
            }
            if gate.blocking() {
                prop_assert_eq!(gate.verdict(), GateVerdict::Failed);
            }
        }
    }
}
