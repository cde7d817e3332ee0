//! The events by which the engine reports progress and warnings to the command line.

use std::sync::Arc;

use crate::model::gates::gate::{Gate, GatePass};
use crate::render::answer::Answer;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// The same warning may be sent many times, so the listener should show it only once.
    Warning(&'a str),
    /// Something that the person should know, although nothing is wrong.
    Note(&'a str),
    AgentStarted {
        iteration: i64,
        budget: i64,
    },
    /// What the agent has printed. Terminal escapes are removed, but secrets are not redacted.
    AgentOutput(&'a str),
    AgentEnded,
    GateStarted {
        id: &'a str,
        pass: GatePass,
    },
    /// `gate` is None if the gate was interrupted.
    GateEnded {
        gate: Option<&'a Gate>,
        pass: GatePass,
    },
    /// The reviewer has been given one part of the diff. Parts count from 1.
    ReviewerStarted {
        part: usize,
        parts: usize,
    },
    ReviewerEnded,
    /// The loop has recorded a tick, and may go on.
    TickRecorded(&'a Answer),
    /// A long read has begun. `bytes` is its length, if that is known.
    ReadStarted {
        stage: &'static str,
        bytes: Option<u64>,
    },
    ReadAdvanced {
        bytes: u64,
    },
    ReadEnded,
}

/// Receives the events. It may be called from any thread.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;
