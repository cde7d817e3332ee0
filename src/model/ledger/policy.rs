//! The policy that a run freezes at its first tick.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::model::error::{Error, Result};
use crate::model::hash::Sha256;
use crate::model::ledger::accepted_reason::WRAPS_AN_ACCEPTANCE;

pub const DEFAULT_MAX_ITERATIONS: i64 = 3;
/// The range that keel allows, which applies to `--max-iterations` and its knob.
pub const MAX_ITERATIONS: RangeInclusive<i64> = 1..=10;
pub const BUDGET: RangeInclusive<i64> = 1..=1000;
pub const DEFAULT_GATE_OUTPUT_MAX_BYTES: i64 = 16384;
pub const GATE_OUTPUT_MAX_BYTES: RangeInclusive<i64> = 256..=i64::MAX;

pub const SOURCE_BUDGET_FLAG: &str = "flag:--budget";
const SOURCE_MAX_ITERATIONS_FLAG: &str = "flag:--max-iterations";
pub const SOURCE_LOOP_FLAG: &str = "flag:--loop";
const SOURCE_KNOBS: &str = "knobs.loop";
pub const SOURCE_OFF: &str = "off";

pub const WRAPS_DEFAULT: &str = "implement";
pub const WRAPS_TDD: &str = "implementation";

/// The budget and the other settings of a run's loop.
///
/// `source` and `wraps` are text rather than enums, because an imported record may use the words of
/// any version of keel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub enabled: bool,
    pub max_iterations: i64,
    pub gate_output_max_bytes: i64,
    /// What turned the loop on, such as `flag:--budget`.
    pub source: String,
    /// The step of keel's workflow that the loop wraps.
    pub wraps: String,
}

/// The loop's settings in the config, which keel calls knobs. Unusable values have been dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Knobs {
    pub enabled: bool,
    pub max_iterations: Option<i64>,
    pub gate_output_max_bytes: Option<i64>,
    pub tdd: bool,
}

/// The loop's settings on the command line, which override the config.
#[derive(Clone, Copy, Debug, Default)]
pub struct PolicyOptions {
    pub enable: bool,
    pub budget: Option<i64>,
    pub max_iterations: Option<i64>,
    pub gate_output_max_bytes: Option<i64>,
    pub tdd: bool,
}

/// The advice to use `--budget`, if `iterations` is more than keel's flag allows.
pub fn advice_for_a_long_run(iterations: i64) -> Option<String> {
    let most = *BUDGET.end();
    (iterations > *MAX_ITERATIONS.end()).then(|| {
        format!(
            "for a longer run give --budget {}, which goes up to {most}",
            iterations.min(most)
        )
    })
}

impl Knobs {
    pub fn fingerprint(&self) -> String {
        let policy = Policy::resolve(&PolicyOptions::default(), self);
        Sha256::of_json(&(
            policy.enabled,
            policy.max_iterations,
            policy.gate_output_max_bytes,
            self.tdd,
        ))
        .fingerprint()
    }
}

impl Policy {
    /// The policy of a run that only holds an acceptance.
    pub fn of_an_acceptance() -> Self {
        Self {
            wraps: WRAPS_AN_ACCEPTANCE.to_owned(),
            ..Self::resolve(&PolicyOptions::default(), &Knobs::default())
        }
    }

    pub fn resolve(flags: &PolicyOptions, knobs: &Knobs) -> Self {
        let source = match flags {
            PolicyOptions {
                budget: Some(_), ..
            } => SOURCE_BUDGET_FLAG,
            PolicyOptions {
                max_iterations: Some(_),
                ..
            } => SOURCE_MAX_ITERATIONS_FLAG,
            PolicyOptions { enable: true, .. } => SOURCE_LOOP_FLAG,
            _ if knobs.enabled => SOURCE_KNOBS,
            _ => SOURCE_OFF,
        };
        let cap = flags.gate_output_max_bytes.or(knobs.gate_output_max_bytes);
        let budget = flags
            .budget
            .or(flags.max_iterations)
            .or(knobs.max_iterations);
        Self {
            enabled: source != SOURCE_OFF,
            max_iterations: budget.unwrap_or(DEFAULT_MAX_ITERATIONS),
            gate_output_max_bytes: cap.unwrap_or(DEFAULT_GATE_OUTPUT_MAX_BYTES),
            source: source.to_owned(),
            wraps: if flags.tdd || knobs.tdd {
                WRAPS_TDD
            } else {
                WRAPS_DEFAULT
            }
            .to_owned(),
        }
    }

    /// This policy with the changes that `flags` ask for. Only a run that has no tick yet may be
    /// amended.
    pub fn amended(&self, flags: &PolicyOptions) -> Self {
        if self.check_flags(flags).is_ok() {
            return self.clone();
        }
        let knobs = Knobs {
            enabled: self.enabled,
            max_iterations: Some(self.max_iterations),
            gate_output_max_bytes: Some(self.gate_output_max_bytes),
            tdd: self.is_tdd(),
        };
        let amended = Self::resolve(flags, &knobs);
        if amended.budget() == self.budget() {
            Self {
                source: self.source.clone(),
                ..amended
            }
        } else {
            amended
        }
    }

    /// The number of iterations allowed, or None if the policy is off.
    pub fn budget(&self) -> Option<i64> {
        self.enabled.then_some(self.max_iterations)
    }

    /// Whether the number of iterations came from a flag rather than from the config.
    pub fn has_a_typed_budget(&self) -> bool {
        matches!(
            self.source.as_str(),
            SOURCE_BUDGET_FLAG | SOURCE_MAX_ITERATIONS_FLAG
        )
    }

    pub fn is_tdd(&self) -> bool {
        self.wraps == WRAPS_TDD
    }

    pub fn quote_cap(&self) -> usize {
        usize::try_from(self.gate_output_max_bytes).unwrap_or(0)
    }

    /// Refuses a later tick's flags where they contradict this frozen policy.
    pub fn check_flags(&self, flags: &PolicyOptions) -> Result<()> {
        let budget = self
            .budget()
            .map_or("off".to_owned(), |budget| format!("a budget of {budget}"));
        let (flag, frozen) = if let Some(asked) = flags.budget.filter(|&n| Some(n) != self.budget())
        {
            (format!("--budget {asked}"), budget)
        } else if let Some(asked) = flags.max_iterations.filter(|&n| Some(n) != self.budget()) {
            (format!("--max-iterations {asked}"), budget)
        } else if flags.enable && !self.enabled {
            ("--loop".to_owned(), budget)
        } else if let Some(asked) = flags
            .gate_output_max_bytes
            .filter(|&n| n != self.gate_output_max_bytes)
        {
            (
                format!("--gate-output-max-bytes {asked}"),
                format!("a cap of {} bytes", self.gate_output_max_bytes),
            )
        } else if flags.tdd && !self.is_tdd() {
            ("--tdd".to_owned(), "not test-first".to_owned())
        } else {
            return Ok(());
        };
        Err(Error::refused(format!(
            "{flag} contradicts the policy that this run began with ({frozen})"
        ))
        .hint("leave the flag out, or begin another run with --new-run"))
    }

    pub fn check_has_briefs(&self) -> Result<()> {
        if self.enabled {
            return Ok(());
        }
        Err(Error::input("there is no brief under a policy that is off")
            .hint("begin the run with --loop, --max-iterations N or --budget N, or set knobs.loop in loop.json"))
    }
}
