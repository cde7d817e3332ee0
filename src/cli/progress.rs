//! Shows the engine's events. Warnings and notes are always printed, and progress only if stderr is a terminal.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal;
use crate::engine::events::{Event, Listener};
use crate::model::gates::gate::GatePass;
use crate::render::finding::ToldReasons;
use crate::render::style::{Screen, Tone, fit};
use crate::render::{phrases, tick_details};

#[derive(Default)]
pub struct Progress {
    /// It is set if each tick is to be printed, and holds the reasons that those ticks have explained.
    told: Option<Arc<Mutex<ToldReasons>>>,
    /// This is None unless stderr is a terminal.
    screen: Option<Screen>,
    bar: Option<ProgressBar>,
    agent_is_mid_line: bool,
}

impl Progress {
    pub fn with_ticks_on_stdout(told: Arc<Mutex<ToldReasons>>) -> Self {
        Self {
            told: Some(told),
            ..Self::default()
        }
    }

    pub fn listener(self) -> Listener {
        let progress = Mutex::new(Self {
            screen: terminal::progress_screen(),
            ..self
        });
        Arc::new(move |event| {
            progress
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .show(event)
        })
    }

    fn show(&mut self, event: Event) {
        match (event, self.screen) {
            (Event::Warning(message), _) => match &self.bar {
                Some(bar) => bar.suspend(|| terminal::warn(message)),
                None => terminal::warn(message),
            },
            (Event::Note(message), _) => terminal::note(message),
            (Event::TickRecorded(answer), _) => {
                if let Some(told) = &self.told {
                    let mut told = told.lock().unwrap_or_else(PoisonError::into_inner);
                    let entry = answer.progress_entry(terminal::screen(), &mut told);
                    terminal::keep_exit_code(terminal::print(&(entry + "\n")));
                }
            }
            (_, Some(screen)) => self.show_to_a_person(event, screen),
            (_, None) => {}
        }
    }

    fn show_to_a_person(&mut self, event: Event, screen: Screen) {
        match event {
            Event::AgentStarted { iteration, budget } => {
                let heading = format!("Iteration {iteration} of {budget}: the agent is at work");
                terminal::say(&(screen.paint(Tone::Strong, heading) + "\n"));
            }
            Event::AgentOutput(text) if !text.is_empty() => {
                terminal::say(text);
                self.agent_is_mid_line = !text.ends_with('\n');
            }
            Event::AgentEnded if std::mem::take(&mut self.agent_is_mid_line) => terminal::say("\n"),
            Event::GateStarted { id, pass } => {
                self.spin(format!("{}{}", prefix(pass), fit(id, 32)));
            }
            Event::ReviewerStarted { parts: 1, .. } => self.spin("reviewer".to_owned()),
            Event::ReviewerStarted { part, parts } => {
                self.spin(format!("reviewer, part {part} of {parts},"))
            }
            Event::GateEnded { gate, pass } => {
                self.clear_bar();
                if let Some(gate) = gate {
                    let took = phrases::duration(gate.duration_ms.unwrap_or_default());
                    terminal::say(&format!(
                        "{}{} in {took}\n",
                        prefix(pass),
                        tick_details::gate_result(screen, gate)
                    ));
                }
            }
            Event::ReadStarted { stage, bytes } => {
                let template = match bytes {
                    Some(_) => "{msg:9} {wide_bar} {bytes}/{total_bytes}",
                    None => "{msg:9} {spinner} {bytes}",
                };
                self.bar = Some(bar(template, bytes).with_message(stage));
            }
            Event::ReadAdvanced { bytes } => self.bar.iter().for_each(|bar| bar.inc(bytes)),
            Event::ReadEnded | Event::ReviewerEnded => self.clear_bar(),
            _ => {}
        }
    }

    fn spin(&mut self, what_runs: String) {
        let spinner = bar("{spinner} {msg} running for {elapsed}", None).with_message(what_runs);
        spinner.enable_steady_tick(Duration::from_millis(120));
        self.bar = Some(spinner);
    }

    fn clear_bar(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

fn bar(template: &str, length: Option<u64>) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
}

/// Says why a gate is being run, unless that is for the iteration itself.
fn prefix(pass: GatePass) -> &'static str {
    match pass {
        GatePass::Iteration => "",
        GatePass::Baseline => "before the work: ",
        GatePass::Recheck => "for the verdict: ",
    }
}
