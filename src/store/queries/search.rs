//! Finding a text in kept evidence and marked tests.

use std::collections::HashMap;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::gates::evidence::EvidenceState;
use crate::model::gates::gate::GateVerdict;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::queries::search::{Needle, Presence, SearchHit, SearchScope, Searched};
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;

/// Only this much of a log is searched. A log in a runner's folder may be of any size.
const MAX_LOG_BYTES: u64 = 32 << 20;

struct Search<'a> {
    store: &'a Store,
    needle: &'a Needle,
    scope: SearchScope,
    /// For each run and gate or file, the position of the oldest hit so far, and the commit at
    /// which its text was gone. Earlier hits reuse that answer.
    later_hits: HashMap<(String, String), (i64, Option<CommitId>)>,
}

impl Store {
    /// One hit for each gate or file of each tick that matches, newest first.
    pub fn search(
        &self,
        needle: &Needle,
        scope: SearchScope,
        issue: Option<&Issue>,
        limit: usize,
    ) -> Result<Vec<SearchHit>> {
        let mut search = Search {
            store: self,
            needle,
            scope,
            later_hits: HashMap::new(),
        };
        let (mut hits, mut last_run) = (Vec::new(), None::<Run>);
        let ticks = match scope {
            SearchScope::Output => {
                "SELECT tick_id FROM gate_output UNION SELECT tick_id FROM test_marks"
            }
            SearchScope::Diffs => "SELECT tick_id FROM patches",
            SearchScope::Logs => "SELECT DISTINCT tick_id FROM files WHERE kept",
        };
        let sql = sql!("queries/searchable_ticks").replace("{ticks}", ticks);
        self.scan(&sql, [issue.map(|issue| issue.row)], |row| {
            let run_row = row.get("run")?;
            let run = match last_run.take().filter(|run| run.row == Some(run_row)) {
                Some(run) => last_run.insert(run),
                None => last_run.insert(self.run_at(run_row)?),
            };
            let Some(tick) = self.tick_at(run, row.get("position")?)? else {
                return Ok(ControlFlow::Continue(()));
            };
            for place in search.look_at(run, &tick)? {
                hits.extend(search.hit(run, &tick, place)?);
                if hits.len() == limit {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(hits)
    }
}

/// Reads a log, or returns None if it cannot be read. `verify` reports such a log.
fn read_log(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(Some(path).filter(|path| path.is_file())?)
        .ok()?
        .take(MAX_LOG_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

impl Search<'_> {
    fn look_at(&self, run: &Run, tick: &StoredTick) -> Result<Vec<Searched>> {
        let (store, needle, facts) = (self.store, self.needle, &tick.facts);
        Ok(match self.scope {
            SearchScope::Output => needle.in_output(&facts.gates, store.evidence(tick)?.as_deref()),
            SearchScope::Diffs => store
                .patch(tick)?
                .map(|patch| needle.in_patch(&patch))
                .unwrap_or_default(),
            SearchScope::Logs => {
                let places = facts
                    .files
                    .iter()
                    .zip(store.file_places(&run.head.issue, tick)?);
                let logs = places.filter(|(file, _)| file.name.ends_with(".log"));
                let logs = logs.map(|(file, place)| {
                    (
                        file.name.as_str(),
                        place.kept.then(|| read_log(&place.path)).flatten(),
                    )
                });
                needle.in_logs(&facts.gates, logs)
            }
        })
    }

    fn hit(&mut self, run: &Run, tick: &StoredTick, place: Searched) -> Result<Option<SearchHit>> {
        let Some(excerpt) = &place.excerpt else {
            return Ok(None);
        };
        let gate = place.gate.map(|gate| &tick.facts.gates[gate]);
        let fixed_by = match gate.filter(|gate| gate.verdict() != GateVerdict::Passed) {
            Some(gate) => self
                .store
                .value(sql!("queries/fixed_by"), (run.row, tick.position, &gate.id))?,
            None => None,
        };
        Ok(Some(SearchHit {
            issue: run.head.issue.clone(),
            run_id: run.head.run_id.clone(),
            tick: tick.number,
            recorded_at: tick.facts.recorded_at.clone(),
            gate: gate.map(|gate| gate.id.clone()),
            file: (self.scope != SearchScope::Output).then(|| place.name.clone()),
            excerpt: excerpt.clone(),
            fixed_by,
            gone_at: if place.presence == Presence::There {
                self.gone_at(run, tick, place.name)?
            } else {
                None
            },
        }))
    }

    /// The run's first commit after `hit` at which the gate or file of this `name` no longer has
    /// the text. A file is followed when it moves.
    fn gone_at(&mut self, run: &Run, hit: &StoredTick, name: String) -> Result<Option<CommitId>> {
        let key = (run.head.uid.clone(), name);
        let (mut followed, mut gone_at) = (key.clone(), None);
        for position in hit.position + 1..=run.summary.tick_count {
            if let Some((_, found)) = self
                .later_hits
                .get(&followed)
                .filter(|(at, _)| *at == position)
            {
                gone_at = found.clone();
                break;
            }
            let Some(tick) = self.store.tick_at(run, position)? else {
                break;
            };
            let places = self.look_at(run, &tick)?;
            if let Some(moved) = places
                .iter()
                .find(|place| place.moved_from.as_ref() == Some(&followed.1))
            {
                followed.1 = moved.name.clone();
            }
            let namesakes = places.into_iter().filter(|place| place.name == followed.1);
            let is_lost =
                self.scope == SearchScope::Diffs && tick.evidence == EvidenceState::Pruned;
            match namesakes
                .map(|place| place.presence)
                .chain(is_lost.then_some(Presence::Unknown))
                .max()
            {
                Some(Presence::Unknown) => break,
                Some(Presence::Gone)
                    if tick.facts.commit.is_some() && tick.facts.commit != hit.facts.commit =>
                {
                    gone_at = tick.facts.commit;
                    break;
                }
                _ => {}
            }
        }
        self.later_hits.insert(key, (hit.position, gone_at.clone()));
        Ok(gone_at)
    }
}
