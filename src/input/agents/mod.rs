//! What a coding agent says of its call, among whatever else is printed: its usage, its failure and its denied tools.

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

/// Reads one stream of an agent's output. It need not be told which agent that is.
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
