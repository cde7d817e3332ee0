//! The environment that the user's gates get.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// Variables to set for a gate. One that has no value is to be unset.
pub type VariableChanges = BTreeMap<OsString, Option<OsString>>;

/// The variables that a gate inherits. They are passed around as a value so that tests can choose them.
pub struct GateVariables(pub BTreeMap<OsString, OsString>);

impl GateVariables {
    pub fn of_this_process() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// Returns the variable's value, or None if it is unset or empty.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.0
            .get(OsStr::new(name))
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    }
}
