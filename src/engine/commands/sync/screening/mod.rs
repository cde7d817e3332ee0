//! Deciding what must not leave the machine: uncommitted text, the names of untracked files, and
//! secrets that the current redaction rules find.
//!
//! A tick is never rewritten, so whatever fails is withheld whole. Only what is about to be sent is
//! screened, and the answer is not stored. A later push therefore sends what has been committed
//! since.

mod details;
mod evidence;
mod file_search;
mod ledger;
mod mentions;
mod rules;
mod secrets;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use self::evidence::EvidenceScreen;
use self::mentions::UncommittedFiles;
use self::rules::ScreeningRules;
use super::withheld::{Withheld, WithheldPart, WithholdingCause};
use crate::host::repository::Repository;
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::formats::copies::{EvidenceOwner, EvidenceSlot};
use crate::model::ledger::run::Run;
use crate::store::Store;

pub struct Screening<'a> {
    rules: ScreeningRules<'a>,
    withheld: RefCell<BTreeSet<Withheld>>,
}

impl<'a> Screening<'a> {
    /// Text may be sent only if a commit of `repository` holds it. Without a repository, only
    /// secrets are looked for.
    pub fn new(
        store: &'a Store,
        store_folder: &'a Path,
        redactor: Redactor<'a>,
        repository: Option<&'a Repository>,
    ) -> Self {
        Self {
            rules: ScreeningRules {
                store,
                redactor,
                uncommitted: repository
                    .map(|repository| UncommittedFiles::new(store, store_folder, repository)),
            },
            withheld: RefCell::default(),
        }
    }

    /// Everything that has been withheld so far.
    pub fn withheld(&self) -> Vec<Withheld> {
        self.withheld.borrow().iter().cloned().collect()
    }

    pub fn passes_run(&self, run: &Run) -> Result<bool> {
        Ok(self.decide(run, WithheldPart::Run, ledger::objection(&self.rules, run)?))
    }

    /// Whether the patch, the output and the test results may be sent. Each file is screened
    /// separately.
    pub fn passes_rows(&self, slot: &EvidenceSlot) -> Result<bool> {
        let part = match &slot.owner {
            EvidenceOwner::Tick(tick) => WithheldPart::Evidence { tick: tick.number },
            EvidenceOwner::Start(_) => WithheldPart::StartOutput,
        };
        let objection = EvidenceScreen::new(&self.rules, slot)?.objection_to_rows()?;
        Ok(self.decide(&slot.run, part, objection))
    }

    /// Whether the tick's file with the index `ordinal` may be sent. The file is rewound
    /// afterwards.
    pub fn passes_file(&self, slot: &EvidenceSlot, ordinal: usize, file: &File) -> Result<bool> {
        let EvidenceOwner::Tick(tick) = &slot.owner else {
            return Ok(false);
        };
        let name = tick.facts.files[ordinal].name.clone();
        let objection = EvidenceScreen::new(&self.rules, slot)?.objection_to_file(&name, file)?;
        let tick = tick.number;
        Ok(self.decide(&slot.run, WithheldPart::File { tick, name }, objection))
    }

    fn decide(&self, run: &Run, part: WithheldPart, objection: Option<WithholdingCause>) -> bool {
        let Some(cause) = objection else {
            return true;
        };
        let withheld = Withheld::new(run, part, cause);
        self.withheld.borrow_mut().insert(withheld);
        false
    }
}
