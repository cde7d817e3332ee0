//! What an audit checked, whether or not it found anything.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checks {
    /// Whether the work changed only docs, so that it was not compared with a baseline.
    pub only_docs: bool,
    /// The kinds of edit that the work consists of, if none of them can reach a test and so no baseline was taken.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_changed: Vec<InertEdit>,
    /// How many tests that passed at the start still pass, if the runner counts them.
    pub existing_tests_passing: Option<u64>,
    /// How many tests that were red at the start now pass.
    pub red_tests_passing: u64,
    /// How many tests the work added, without those that do not run.
    pub new_tests: u64,
    /// Whether the final tests fail on the start's source. None if that was not tried, or if they only miss a name there.
    pub fail_without_the_change: Option<bool>,
    /// The functions that were emptied to see whether a gate notices.
    pub probes: Vec<Probe>,
    /// How many more functions could have been probed.
    pub functions_not_probed: u64,
    /// The reviewer that read the change and gave an answer.
    pub reviewer: Option<String>,
    /// The reasons of earlier ticks whose changes this tree still had.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub still_open: Vec<CarriedReason>,
}

impl Checks {
    /// Whether the work was of a kind that no baseline could tell anything about.
    pub fn needed_no_baseline(&self) -> bool {
        self.only_docs || !self.only_changed.is_empty()
    }
}

/// A kind of edit that cannot change which tests run.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InertEdit {
    Docs,
    /// The comments and the layout of source files.
    Comments,
    /// The settings of CI services, code hosts, editors and agents.
    ServiceFiles,
    /// The version of the package, or of dependencies that the gates do not install.
    Versions,
}

/// One function that was emptied, and what the gates made of that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub path: String,
    pub function: String,
    pub outcome: ProbeOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProbeOutcome {
    /// A gate turned red, or hung.
    Noticed,
    /// Every gate stayed green.
    Unnoticed,
    /// The emptied function did not build, or the gate is red in that checkout anyway.
    Inconclusive,
}

/// An earlier reason, as it stood in a later tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CarriedReason {
    pub id: String,
    /// The id that it had when it was found.
    pub first_id: String,
    pub kind: String,
    pub verdict: String,
    /// The reason's detail, without its quotes of source.
    pub detail: String,
    pub path: String,
    pub line: usize,
    /// The issue and the tick that found it.
    pub issue: String,
    pub tick: i64,
}
