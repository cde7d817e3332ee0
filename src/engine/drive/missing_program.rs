//! A gate whose own program does not exist judges nothing, so it must not use up the budget.

use super::stop::Stop;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::gates::gate::Gate;
use crate::render::answer::Answer;

/// The shell's exit status for a command that does not exist.
const NOT_FOUND: i64 = 127;

pub fn stop_for(workspace: &Workspace, answer: &Answer) -> Result<Option<Stop>> {
    let tick = &answer.tick;
    let is_suspect = |gate: &Gate| gate.blocking() && gate.exit_code == Some(NOT_FOUND);
    if !tick.facts.gates.iter().any(is_suspect) {
        return Ok(None);
    }
    let evidence = workspace.tick_in_full(&answer.run.head.issue, Some(tick.number))?.evidence.unwrap_or_default();
    Ok(tick.facts.gates.iter().zip(&evidence).filter(|(gate, _)| is_suspect(gate)).find_map(|(gate, evidence)| {
        let (command, mut lines) = (gate.command.as_deref()?, evidence.output.iter().flat_map(|part| part.lines()));
        let program = lines.find_map(|line| missing_in(line).filter(|&program| names(command, program)))?;
        Some(Stop::GateMissing { gate: gate.id.clone(), program: program.to_owned() })
    }))
}

/// The program in a line such as `sh: 1: carg: not found` or `env: 'carg': No such file or directory`.
fn missing_in(line: &str) -> Option<&str> {
    let (before, complaint) = line.trim_end().rsplit_once(": ")?;
    let is_missing = matches!(complaint, "not found" | "command not found" | "No such file or directory");
    let program = before.rsplit(' ').next()?.trim_matches(['\'', '‘', '’']);
    (is_missing && !program.is_empty()).then_some(program)
}

/// A program that only a test calls is not the gate's: it may be the very thing that the agent is to write.
fn names(command: &str, program: &str) -> bool {
    // The shell has expanded what stood before the name, such as `~` or `$PWD`.
    let name_of = |path| str::rsplit(path, '/').next();
    command
        .split(|c: char| c.is_whitespace() || ";&|()'\"`<>".contains(c))
        .any(|word| name_of(word) == name_of(program))
}
