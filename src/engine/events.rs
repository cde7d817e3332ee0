//! What the engine tells its front end while it works.

use std::sync::Arc;

use crate::model::gates::gate::{Gate, GatePass};
use crate::render::answer::Answer;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// The same warning may come many times.
    Warning(&'a str),
    /// Something that the person should know, although nothing is wrong.
    Note(&'a str),
    AgentStarted {
        iteration: i64,
        budget: i64,
    },
    /// Without escapes, and not redacted.
    AgentOutput(&'a str),
    AgentEnded,
    GateStarted {
        id: &'a str,
        pass: GatePass,
    },
    /// With no gate if it was cut off.
    GateEnded {
        gate: Option<&'a Gate>,
        pass: GatePass,
    },
    /// The reviewer has been given one of the diff's parts, counted from 1.
    ReviewerStarted {
        part: usize,
        parts: usize,
    },
    ReviewerEnded,
    /// The loop has recorded a tick, and may go on.
    TickRecorded(&'a Answer),
    /// A long read has begun, of so many bytes if that is known.
    ReadStarted {
        stage: &'static str,
        bytes: Option<u64>,
    },
    ReadAdvanced {
        bytes: u64,
    },
    ReadEnded,
}

/// It may be called from any thread.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;
