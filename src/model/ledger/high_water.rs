//! A run's high-water mark: the most gates and tests that it has had. Later iterations are compared
//! with it, to notice a weakened gate or a lost test.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::model::gates::gate::Gate;
use crate::model::text::clip;

// Without these caps, recording a tick would get slower as its run gets longer.
const MAX_GATES: usize = 1000;
const MAX_FAILED_TESTS: usize = 1000;

/// The high-water mark of each gate, by the gate's id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HighWater(pub BTreeMap<String, GateHighWater>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GateHighWater {
    /// The command of each enforced gate with this id, as it was when it first became known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub enforced: Vec<Option<String>>,
    /// Whether loopdb has run this gate itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_tests_ran: Option<i64>,
    /// The tests that have failed, if they have neither a suite nor a variant.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub failed_tests: BTreeSet<String>,
    /// The name, suite and variant of each other test that has failed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub failed_in_suites: BTreeSet<(String, Option<String>, Option<String>)>,
}

/// Groups gates by their id. Several gates may have the same id, so it is groups that are compared.
pub fn by_id<'a>(gates: impl IntoIterator<Item = &'a Gate>) -> BTreeMap<&'a str, Vec<&'a Gate>> {
    let mut groups: BTreeMap<&str, Vec<&Gate>> = BTreeMap::new();
    for gate in gates {
        groups.entry(&gate.id).or_default().push(gate);
    }
    groups
}

impl HighWater {
    /// Finds the gates that are missing from `gates`, or check less than they did. Returns the id
    /// of each, and a phrase that says how it was weakened.
    pub fn weakened_in(&self, gates: &[Gate]) -> Vec<(&str, String)> {
        let now = by_id(gates);
        let mut weakened = Vec::new();
        for (id, before) in &self.0 {
            let group = now.get(id.as_str()).map_or(&[][..], Vec::as_slice);
            weakened.extend(weakening(before, group).map(|how| (id.as_str(), how)));
        }
        weakened
    }

    /// Adds the blocking gates of a `later` run that are not known yet.
    pub fn add_gates_of(&mut self, later: &Self) {
        for (id, gate) in later.0.iter().filter(|(_, gate)| !gate.enforced.is_empty()) {
            let without_tests = || GateHighWater {
                enforced: gate.enforced.clone(),
                observed: gate.observed,
                ..Default::default()
            };
            if self.0.len() < MAX_GATES {
                self.0.entry(id.clone()).or_insert_with(without_tests);
            }
        }
    }

    /// Raises the mark to include the `gates` of one more iteration.
    pub fn absorb(&mut self, gates: &[Gate]) {
        let is_full = self.0.len() >= MAX_GATES;
        let tracked = gates
            .iter()
            .filter(|gate| gate.enforced() || gate.has_junit_results());
        for (id, group) in by_id(tracked) {
            if !is_full || self.0.contains_key(id) {
                self.0.entry(id.to_owned()).or_default().absorb(&group);
            }
        }
    }
}

impl GateHighWater {
    fn absorb(&mut self, group: &[&Gate]) {
        for (place, gate) in group.iter().filter(|gate| gate.enforced()).enumerate() {
            match self.enforced.get_mut(place) {
                Some(command) => *command = command.take().or_else(|| gate.command.clone()),
                None => self.enforced.push(gate.command.clone()),
            }
            self.observed |= gate.observed;
        }
        let with_junit: Vec<&Gate> = group
            .iter()
            .copied()
            .filter(|gate| gate.has_junit_results())
            .collect();
        if !with_junit.is_empty() {
            self.most_tests_ran = self.most_tests_ran.max(Some(tests_ran(&with_junit)));
        }
        for test in with_junit.iter().flat_map(|gate| gate.failing_tests()) {
            if self.failed_tests.len() + self.failed_in_suites.len() >= MAX_FAILED_TESTS {
                break;
            }
            match (&test.suite, &test.variant) {
                (None, None) => self.failed_tests.insert(test.name.clone()),
                (suite, variant) => self.failed_in_suites.insert((
                    test.name.clone(),
                    suite.clone(),
                    variant.clone(),
                )),
            };
        }
    }

    /// The name, suite and variant of each test that has failed.
    pub fn every_failed_test(&self) -> impl Iterator<Item = (&str, Option<&str>, Option<&str>)> {
        let by_name = self
            .failed_tests
            .iter()
            .map(|name| (name.as_str(), None, None));
        let in_suites = self.failed_in_suites.iter();
        by_name.chain(
            in_suites.map(|(name, suite, variant)| {
                (name.as_str(), suite.as_deref(), variant.as_deref())
            }),
        )
    }
}

pub fn tests_ran(group: &[&Gate]) -> i64 {
    group
        .iter()
        .map(|gate| gate.tests_ran())
        .fold(0, i64::saturating_add)
}

/// Says how the gates with one id are weaker `now` than they were `before`, if they are.
///
/// The merge gate compares these phrases with the details of stored reasons, so they must not be
/// reworded.
fn weakening(before: &GateHighWater, now: &[&Gate]) -> Option<String> {
    let enforced: Vec<&Gate> = now.iter().copied().filter(|gate| gate.enforced()).collect();
    if enforced.len() < before.enforced.len() {
        let state = match now.iter().find(|gate| !gate.enforced()) {
            None => "absent".to_owned(),
            Some(gate) if !gate.judged() => "deferred".to_owned(),
            Some(gate) if gate.skipped => "skipped".to_owned(),
            Some(gate) => format!("soft (on_fail: {})", gate.on_fail),
        };
        return Some(format!("was a blocking gate and is now {state}"));
    }
    let commands: HashSet<&String> = enforced
        .iter()
        .filter_map(|gate| gate.command.as_ref())
        .collect();
    let lost = before
        .enforced
        .iter()
        .flatten()
        .find(|command| !commands.contains(command))?;
    let known: HashSet<&String> = before.enforced.iter().flatten().collect();
    match enforced
        .iter()
        .filter_map(|gate| gate.command.as_ref())
        .find(|command| !known.contains(command))
    {
        Some(other) => Some(format!(
            "ran `{}` and now runs `{}`",
            clip(lost, 100),
            clip(other, 100)
        )),
        None if enforced.iter().all(|gate| gate.command.is_some()) => {
            Some(format!("ran `{}` and no longer does", clip(lost, 100)))
        }
        // A reported gate need not name its command. But a mere report is weaker than a command
        // that loopdb ran.
        None => before
            .observed
            .then(|| format!("ran `{}` and is now only reported", clip(lost, 100))),
    }
}
