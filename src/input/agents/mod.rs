//! Reads what a coding agent reports about its call: its usage, its failure, its final message and
//! the tools that it was denied. `docs/internals/adding-an-agent.md` says how to add a reader.

mod claude;
mod codex;
pub mod command_line;
mod figures;
pub mod forking;
mod gemini;
mod json_objects;
pub mod limits;
mod opencode;
pub mod reader;
pub mod without_tools;

use self::json_objects::JsonObjects;
use self::reader::{AgentEvent, AgentReader, AgentReport};
use super::redact::Redactor;

/// Reads one stream of an agent's output. Every reader sees every JSON object in it, so the scanner
/// need not be told which agent is running.
pub struct AgentScanner {
    objects: JsonObjects,
    readers: [Box<dyn AgentReader>; 4],
    report: AgentReport,
}

impl Default for AgentScanner {
    fn default() -> Self {
        let readers: [Box<dyn AgentReader>; 4] = [
            Box::<claude::Claude>::default(),
            Box::<codex::Codex>::default(),
            Box::<gemini::Gemini>::default(),
            Box::<opencode::Opencode>::default(),
        ];
        Self {
            objects: JsonObjects::default(),
            readers,
            report: AgentReport::default(),
        }
    }
}

impl AgentScanner {
    pub fn push(&mut self, bytes: &[u8]) {
        self.objects.push(bytes, &mut |object| {
            if let Some(event) = AgentEvent::parse(object) {
                self.readers
                    .iter_mut()
                    .for_each(|reader| reader.read(&event, &mut self.report));
            }
        });
    }

    pub fn finish(self, redactor: &Redactor) -> AgentReport {
        self.report.redacted(redactor)
    }
}
