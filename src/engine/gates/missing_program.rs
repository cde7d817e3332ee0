//! Finding a gate that is red only because its program is missing. A loop stops there, to save its budget.

use std::path::Path;

use super::shell_calls::{ShellCall, calls_in};
use crate::engine::lookup;
use crate::engine::workspace::Workspace;
use crate::host::{process, python_packages};
use crate::model::error::Result;
use crate::model::gates::gate::{Gate, NOT_FOUND};
use crate::render::answer::Answer;

/// Interpreters, each with its exit status for a script that does not exist.
const INTERPRETERS: [(&str, i64); 9] = [
    ("sh", 2),
    ("sh", NOT_FOUND),
    ("dash", 2),
    ("bash", NOT_FOUND),
    ("zsh", NOT_FOUND),
    ("python", 2),
    ("perl", 2),
    ("node", 1),
    ("ruby", 1),
];

pub struct MissingProgram {
    pub gate: String,
    pub program: String,
}

/// The first gate of the tick that is red because its program is missing. `root` is where the gates ran.
pub fn find(workspace: &Workspace, root: &Path, answer: &Answer) -> Result<Option<MissingProgram>> {
    let gates = &answer.tick.facts.gates;
    let may_lack_a_program =
        |gate: &Gate| gate.blocking() && matches!(gate.exit_code, Some(1 | 2 | NOT_FOUND));
    if !gates.iter().any(may_lack_a_program) {
        return Ok(None);
    }
    let evidence = lookup::evidence_of(workspace, answer)?.unwrap_or_default();
    Ok(gates
        .iter()
        .zip(&evidence)
        .filter(|(gate, _)| may_lack_a_program(gate))
        .find_map(|(gate, evidence)| {
            let program = missing_for(
                gate.command.as_deref()?,
                gate.exit_code?,
                &evidence.output,
                root,
            )?;
            Some(MissingProgram {
                gate: gate.id.clone(),
                program,
            })
        }))
}

/// The program, script or Python module for lack of which `command` exited with `code`.
fn missing_for(command: &str, code: i64, output: &[String], root: &Path) -> Option<String> {
    let named_in_the_output = output
        .iter()
        .flat_map(|part| part.lines())
        .find_map(|line| {
            let missing = if code == NOT_FOUND {
                missing_in(line)
            } else {
                unopened_script_in(line)
            };
            missing.filter(|&program| is_named_in(command, program))
        });
    match named_in_the_output
        .map(str::to_owned)
        .or_else(|| look_for_the_program(command, code, root))
    {
        Some(program) => Some(with_odd_spaces_named(program)),
        None if code == 1 => missing_module(command, output, root)
            .map(|module| format!("the Python module {module}")),
        None => None,
    }
}

/// Points out an unusual space in the name. It looks like the end of the name, but the shell takes it for a part of it.
fn with_odd_spaces_named(program: String) -> String {
    match program
        .chars()
        .find(|c| c.is_whitespace() && !c.is_ascii() || matches!(c, '\u{200b}' | '\u{feff}'))
    {
        Some('\u{a0}') => format!("{program} (one word, with a no-break space, U+00A0)"),
        Some(space) => format!(
            "{program} (one word, with the space U+{:04X})",
            u32::from(space)
        ),
        None => program,
    }
}

/// Gives the `X` of `python -m X` in `command`, if Python does not find it. A module that `X` itself imports does not
/// count.
fn missing_module(command: &str, output: &[String], root: &Path) -> Option<String> {
    let words: Vec<&str> = words_of(command).collect();
    let is_complained_of = |module: &&str| {
        let (plain, in_a_package) = (
            format!(": No module named {module}"),
            format!("specification for '{module}' ("),
        );
        let mut lines = output.iter().flat_map(|part| part.lines());
        lines.any(|line| {
            line.ends_with(&plain)
                || line.contains(&in_a_package) && line.contains("No module named")
        })
    };
    let said = words
        .windows(2)
        .filter(|pair| pair[0] == "-m")
        .map(|pair| pair[1])
        .find(is_complained_of);
    said.map(str::to_owned)
        .or_else(|| look_for_the_module(command, root))
}

/// Asks Python itself, for a command that redirects its errors away from the log.
fn look_for_the_module(command: &str, root: &Path) -> Option<String> {
    if !command.contains('>') || command.contains("PYTHON") || command.contains("||") {
        return None;
    }
    let ShellCall {
        directory,
        program,
        module,
        ..
    } = calls_in(command, root).into_iter().next()?;
    let module = module.filter(|_| program.starts_with("python"))?;
    let package = module.split('.').next()?;
    let is_local =
        directory.join(package).exists() || directory.join(format!("{package}.py")).exists();
    (!is_local && python_packages::interpreter_has(&program, package, &directory) == Some(false))
        .then_some(module)
}

/// Looks on the disk and the `PATH` for what `command` calls, in case the shell's complaint is not in the log.
fn look_for_the_program(command: &str, code: i64, root: &Path) -> Option<String> {
    for (index, call) in calls_in(command, root).into_iter().enumerate() {
        // A file that a later call names may be one that an earlier call failed to build.
        let is_lacking = |file: &str| index == 0 && !call.directory.join(file).exists();
        let is_program_missing = || {
            if call.program.contains('/') {
                is_lacking(&call.program)
            } else {
                !process::shell_may_know(&call.program, &call.directory)
            }
        };
        if code == NOT_FOUND && is_program_missing() {
            return Some(call.program);
        }
        // After `||`, the exit status may be that of another command.
        if let Some(script) = script_of(&call, code)
            && is_lacking(script)
            && !command.contains("||")
        {
            return Some(script.to_owned());
        }
    }
    None
}

/// Gives the script of a call, if its program is an interpreter that exits with `code` when the script is missing.
fn script_of(call: &ShellCall, code: i64) -> Option<&str> {
    let file_name = call.program.rsplit('/').next()?;
    let name = file_name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let script = call.first_argument.as_deref()?;
    // `node test` runs `test.js`, so there need be no file of that very name.
    let names_a_file = name != "node" || script.ends_with("js");
    (INTERPRETERS.contains(&(name, code)) && names_a_file).then_some(script)
}

/// The script in dash's `sh: 0: cannot open typo.sh: No such file`.
fn unopened_script_in(line: &str) -> Option<&str> {
    line.split_once("sh: 0: cannot open ")?
        .1
        .trim_end()
        .strip_suffix(": No such file")
}

/// The program in a line such as `sh: 1: carg: not found` or `env: 'carg': No such file or directory`.
fn missing_in(line: &str) -> Option<&str> {
    let (before, complaint) = line.trim_end().rsplit_once(": ")?;
    let is_missing = matches!(
        complaint,
        "not found" | "command not found" | "No such file or directory"
    );
    let program = before.rsplit(' ').next()?.trim_matches(['\'', '‘', '’']);
    (is_missing && !program.is_empty()).then_some(program)
}

/// Whether the gate's own command names `program`. One that only a test calls may be the very thing that the agent is
/// to write.
fn is_named_in(command: &str, program: &str) -> bool {
    // The shell has expanded what stood before the name, such as `~` or `$PWD`.
    let name_of = |path| str::rsplit(path, '/').next();
    words_of(command).any(|word| name_of(word) == name_of(program))
}

fn words_of(command: &str) -> impl Iterator<Item = &str> {
    command
        .split(|c: char| c.is_ascii_whitespace() || ";&|()'\"`<>".contains(c))
        .filter(|word| !word.is_empty())
}
