//! Cleaning names and titles before they are stored: they are redacted, trimmed and cut to a
//! length.

use super::options::TickOptions;
use crate::input::redact::Redactor;
use crate::model::ledger::labels::Labels;
use crate::model::text;

/// A longer name is cut, because the ledger is never pruned.
const MAX_NAME_CHARS: usize = 1000;

pub fn clean_name(redactor: &Redactor, name: &str) -> String {
    text::clip(text::trim(&redactor.clean(name)), MAX_NAME_CHARS)
}

/// A branch's name in the form in which a run's start stores it.
pub fn clean_branch(branch: &str) -> String {
    clean_name(&Redactor::default(), branch)
}

/// The implementer, title and pull request that the command line gives.
pub fn given_labels(options: &TickOptions, redactor: &Redactor) -> Labels {
    let clean = |name: &Option<String>| {
        name.as_deref()
            .map(|name| clean_name(redactor, name))
            .filter(|name| !name.is_empty())
    };
    Labels {
        implementer: clean(&options.implementer),
        title: clean(&options.title),
        pull_request: options.pull_request,
    }
}
