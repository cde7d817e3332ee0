//! Finding a text in kept evidence and marked tests.

use std::ops::ControlFlow;

use crate::model::error::Result;
use crate::model::gates::gate::GateVerdict;
use crate::model::ledger::run::Run;
use crate::model::queries::search::{Needle, SearchHit};
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;

impl Store {
    /// One hit for each gate of each tick that matches, newest first.
    pub fn search(&self, needle: &Needle, issue: Option<&Issue>, limit: usize) -> Result<Vec<SearchHit>> {
        let (mut hits, mut last_run) = (Vec::new(), None::<Run>);
        self.scan(sql!("queries/searchable_ticks"), [issue.map(|issue| issue.row)], |row| {
            let (run_row, position) = (row.get("run")?, row.get("position")?);
            let run = match last_run.take().filter(|run| run.row == Some(run_row)) {
                Some(run) => last_run.insert(run),
                None => last_run.insert(self.run_at(run_row)?),
            };
            let Some(tick) = self.tick_at(run, position)? else { return Ok(ControlFlow::Continue(())) };
            let evidence = self.evidence(&tick)?;
            for (place, gate) in tick.facts.gates.iter().enumerate() {
                let Some(excerpt) = needle.find_in(gate, evidence.as_ref().map(|gates| &gates[place])) else {
                    continue;
                };
                let needed_a_fix = gate.verdict() != GateVerdict::Passed;
                hits.push(SearchHit {
                    issue: run.head.issue.clone(),
                    run_id: run.head.run_id.clone(),
                    tick: tick.number,
                    recorded_at: tick.facts.recorded_at.clone(),
                    gate: gate.id.clone(),
                    excerpt,
                    fixed_by: if needed_a_fix {
                        self.value(sql!("queries/fixed_by"), (run.row, position, &gate.id))?
                    } else {
                        None
                    },
                });
                if hits.len() == limit {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(hits)
    }
}
