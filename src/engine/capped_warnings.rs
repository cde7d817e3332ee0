//! Limiting the warnings of one kind. Input that is wrong on every line would otherwise fill the
//! screen.

use std::cell::Cell;

use crate::model::warnings::Warn;

pub struct CappedWarnings {
    warn: Warn,
    limit: u64,
    /// The warning that is given once, in place of the first one over the limit.
    overflow: String,
    count: Cell<u64>,
}

impl CappedWarnings {
    pub fn new(warn: &Warn, limit: u64, overflow: String) -> Self {
        Self {
            warn: warn.clone(),
            limit,
            overflow,
            count: Cell::new(0),
        }
    }

    pub fn warn(&self, warning: &str) {
        let earlier = self.count.replace(self.count() + 1);
        if earlier < self.limit {
            (self.warn)(warning);
        } else if earlier == self.limit {
            (self.warn)(&self.overflow);
        }
    }

    /// How many warnings there were, including those that were not shown.
    pub fn count(&self) -> u64 {
        self.count.get()
    }
}
