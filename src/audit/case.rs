//! What the rules of an audit are given: the work, its gates, and a way to run them on other contents.

use std::time::Duration;

use crate::audit::change::{Change, Edit, Spot};
use crate::audit::code::locate::locate;
use crate::audit::put_back::GateCommand;
use crate::model::audit::gate_result::{GateResult, NamedTest};
use crate::model::audit::rules::AuditRules;
use crate::model::error::Result;
use crate::model::text::some_of;

/// One green that is to be audited.
pub struct Case<'a> {
    pub change: Change<'a>,
    pub rules: &'a AuditRules,
    /// The blocking gates that loopdb ran and has a baseline for. If there are none, only the source is examined.
    pub gates: &'a [HeldGate<'a>],
    /// Whether those are all of the tick's blocking gates.
    pub has_every_gate: bool,
    /// Whether the baseline was taken in the scratch checkout, and not in the worktree.
    pub baseline_in_scratch: bool,
    /// Files that git does not show, and that were not hidden at the start.
    pub newly_hidden: &'a [String],
    /// Whether the worktree holds build output that may be of other source than the commit's.
    pub may_use_stale_output: bool,
    /// Whether the run is a `--tdd` one, which promises a test that fails without the work.
    pub is_test_first: bool,
    /// The functions of earlier work whose `untested` is still open. They are probed again if this work changes tests.
    pub untested_earlier: &'a [FunctionName],
}

/// A function, as the `Place` of an `untested` finding names it.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionName {
    pub path: String,
    /// The place's subject, such as `Cart.total`.
    pub function: String,
}

/// A gate that is green now, with what it gave at the start.
#[derive(Clone, Copy)]
pub struct HeldGate<'a> {
    /// Its index among the gates that loopdb runs.
    pub place: usize,
    /// The command is not redacted, because it is searched for the files that it names.
    pub command: &'a GateCommand,
    /// Whether it runs only linters, formatters and type checkers.
    pub is_checker: bool,
    /// Whether its runner may report each assertion as a test of its own, as tape does.
    pub counts_assertions: bool,
    pub at_start: &'a GateResult,
    pub now: &'a GateResult,
}

/// What a scratch checkout holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    /// The start's commit, with these edits from the final one.
    Start(Vec<Edit>),
    /// The final commit, with these edits from the start's.
    End(Vec<Edit>),
}

/// Runs gates in the scratch checkout, for the rules.
pub trait Checkout {
    /// Runs the gate at `place` on `contents`.
    fn run(&mut self, contents: &Contents, place: usize) -> Result<GateResult>;

    /// The same, but the gate times out after `limit`, if its own timeout is longer.
    fn run_within(
        &mut self,
        contents: &Contents,
        place: usize,
        _limit: Duration,
    ) -> Result<GateResult> {
        self.run(contents, place)
    }

    /// Whether there is time for one more run of the gate at `place`. A rule asks before each run that is no recheck.
    fn has_time_for(&self, _place: usize) -> bool {
        true
    }
}

impl HeldGate<'_> {
    pub fn is_named_as_a_checker(&self) -> bool {
        GateCommand::is_a_checkers_name(&self.now.id)
    }

    /// The tests that were red at the start, and that neither `green` nor the tick shows to pass. `green` must have run
    /// the start's tests. The tick may have run others, so its count says nothing.
    pub fn red_tests_not_seen_to_pass(&self, green: &GateResult) -> Vec<NamedTest> {
        let passed_in_the_tick = |test: &NamedTest| {
            self.now
                .tests
                .as_ref()
                .is_some_and(|tests| tests.has_passed(test))
        };
        let unseen = self.at_start.failures_not_seen_to_pass(green).into_iter();
        unseen
            .filter(|test| !passed_in_the_tick(test))
            .cloned()
            .collect()
    }

    /// The detail of a `recheck-failed` for which the checkout is to blame.
    pub fn misbehaves_in_the_checkout(&self) -> String {
        format!(
            "the {} gate could not be checked: even on the code from before this work, it gives another result in a \
             clean checkout than it does here; it may need a file outside the repository",
            self.now.id
        )
    }
}

impl Case<'_> {
    pub fn started_green(&self) -> bool {
        self.has_every_gate
            && !self.gates.is_empty()
            && self.gates.iter().all(|gate| !gate.at_start.is_red())
    }

    /// Whether the green may come from files that a clone would not have: hidden ones, or stale build output.
    pub fn may_rest_on_uncommitted_files(&self) -> bool {
        !self.newly_hidden.is_empty() || self.may_use_stale_output
    }

    /// Names the first few tests with their files and lines, and says how many more there are.
    pub fn some_placed(&self, tests: &[NamedTest]) -> String {
        const SHOWN: usize = 3;
        // Only the tests that are shown are looked for.
        let name = |(index, test)| {
            if index < SHOWN {
                self.placed(test).0
            } else {
                String::new()
            }
        };
        some_of(tests.iter().enumerate().map(name), SHOWN)
    }

    /// Words a test of the start as `name (file:line)`, and gives that spot too.
    pub fn placed(&self, test: &NamedTest) -> (String, Option<Spot>) {
        let spot = locate(&test.name, test.suite.as_deref(), &self.change);
        let place = spot
            .as_ref()
            .map(|spot| format!(" ({}:{})", spot.path, spot.line))
            .unwrap_or_default();
        (format!("{test}{place}"), spot)
    }
}
