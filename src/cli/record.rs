use std::path::{Path, PathBuf};

use super::context::{Context, GlobalFlags};
use super::flags::{self, GateFlags, PolicyFlags, RunFlags};
use super::terminal;
use super::tick::brief_file::{self, BriefFile};
use super::tick::gates::GatePlan;
use super::tick::ledger::Target;
use super::tick::{self, Request, capture};
use crate::host::paths::{self, OwnFiles};
use crate::input::decode::{self, AGENT_OUTPUT, Limit, Limited, REPORT};
use crate::input::redact::Redactor;
use crate::input::report;
use crate::input::usage::UsageScanner;
use crate::model::error::{Error, Result, exit};
use crate::model::gates::gate::{Gate, GateRun};
use crate::model::ledger::admission::{Attempt, TickKind};
use crate::model::ledger::decision::Status;
use crate::model::ledger::usage::Usage;
use crate::model::signals::{Level, Signal};
use crate::render::answer::Answer;

/// Record one gate run, and say whether the loop goes on
///
/// The gates come from a report, from --gate and --gate-result, or else from the config. The exit code is 0 for
/// continue and done, and 1 when the loop is blocked.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loopdb record 42 --loop --gate test='cargo test' --gate lint='cargo clippy'
  keel run-gates .keel/project.yaml --json |
      loopdb record 42 --loop --gates - --brief task.md --out next.md")]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7
    issue: String,
    /// The iteration that just ran; giving it makes a retry safe [default: the run's last plus one]
    #[arg(long, value_name = "K", value_parser = flags::counting_number())]
    iteration: Option<i64>,
    /// Record a gate run that is not an iteration: it spends no budget and decides nothing
    #[arg(long, value_name = "LABEL", value_parser = flags::label, conflicts_with = "iteration")]
    step: Option<String>,
    /// The commit that the gates judged [default: HEAD]
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Print the next iteration's brief, made from this task file
    #[arg(long, value_name = "BASE")]
    brief: Option<PathBuf>,
    /// Write the brief to FILE as well
    #[arg(long, value_name = "FILE", requires = "brief")]
    out: Option<PathBuf>,
    /// Exit 10 rather than 0 when the decision is continue
    #[arg(long)]
    detailed_exit_code: bool,
    /// Print the keel.loop.v1 document
    #[arg(long)]
    json: bool,
    /// Read the outcomes from a JSON gate report; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["gate", "gate_result"], help_heading = "Gates", action = clap::ArgAction::Append)]
    gates: Vec<PathBuf>,
    /// Report the outcome of a gate that ran elsewhere; repeatable
    #[arg(long, value_name = "ID=pass|fail", value_parser = flags::gate_result, help_heading = "Gates")]
    gate_result: Vec<(String, bool)>,
    /// Keep a copy of FILE with the tick; repeatable
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    attach: Vec<PathBuf>,
    /// Read tokens and cost from the JSON that claude, codex or gemini printed; - is stdin
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    usage: Option<PathBuf>,
    /// Register the tick{N}-* files in a runner's own folder, and prune that folder from now on
    #[arg(long, value_name = "DIR", requires = "tick", help_heading = "Evidence")]
    outputs: Option<PathBuf>,
    /// The runner's number for this tick
    #[arg(long, value_name = "N", requires = "outputs", value_parser = flags::counting_number(), help_heading = "Evidence")]
    tick: Option<i64>,
    #[command(flatten)]
    gate_flags: GateFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    run: RunFlags,
}

pub fn execute(args: Args, global: &GlobalFlags) -> Result<u8> {
    let context = &Context::new(global, args.run.root.as_deref())?;
    tick::check_root(context, args.run.root.is_some(), args.commit.is_some() || args.run.no_git)?;
    let config = context.config()?;
    let redactor = &Redactor::new(&config.redaction);
    let target = &Target::new(context, &args.issue, &args.run)?;
    let gates = &GatePlan::new(context, &config, &args.gate_flags, args.reported_gates(redactor)?)?;
    let base = args.brief.as_deref().map(brief_file::read_base).transpose()?;
    let slot = match (&args.step, args.iteration) {
        (Some(label), _) => TickKind::Step(redactor.clean(label)),
        (None, iteration) => iteration.map_or(TickKind::NextIteration, TickKind::Iteration),
    };
    let request = Request {
        context,
        redactor,
        target,
        attempt: Attempt {
            slot,
            flags: args.policy.flags(),
            knobs: config.knobs,
            config_gates: gates.config_gates(),
            wants_brief: base.is_some(),
        },
        gates,
        revision: args.commit.as_deref(),
        no_git: args.run.no_git,
        began_at: None,
        own_files: &args.own_files(context, gates),
        labels: args.run.labels(redactor),
        usage: args.usage.as_deref().map(|path| read_usage(path, redactor)).transpose()?.flatten(),
        usage_per_call: args.run.usage_per_call,
        runner_tick: args.outputs.as_deref().map(|folder| runner_folder(context, folder)).transpose()?.zip(args.tick),
        base: base.as_ref(),
        out: args.out.as_deref().zip(args.brief.as_deref()).map(|(out, base)| BriefFile::new(out, base)).transpose()?,
        bounds: Ok(config.bounds),
    };
    let files = args.attach.iter().map(|path| capture::stage_attachment(path, redactor)).collect::<Result<_>>()?;
    let answer = tick::record(&request, files)?;
    terminal::keep_exit_code(args.print(&answer));
    Ok(match answer.tick.facts.status {
        Some(status) if status.blocked() => exit::NO,
        Some(Status::Continue) if args.detailed_exit_code => exit::CONTINUE,
        _ => exit::OK,
    })
}

impl Args {
    fn reported_gates(&self, redactor: &Redactor) -> Result<Vec<GateRun>> {
        let told = |(id, ok): &(String, bool)| GateRun::new(Gate::new(redactor.clean(id), *ok));
        match self.gates.as_slice() {
            [] => Ok(self.gate_result.iter().map(told).collect()),
            [path] => {
                let document = open(path, REPORT)
                    .and_then(decode::read_text)
                    .map_err(|e| decode::cannot_read(name_of(path), e))?;
                report::parse(&document, redactor).map_err(|error| error.at(name_of(path)))
            }
            // Letting the last one win could drop a red report.
            _ => Err(Error::input("--gates is given more than once").hint("join the reports into one list")),
        }
    }

    fn own_files(&self, context: &Context, gates: &GatePlan) -> OwnFiles {
        let single = [&self.brief, &self.out, &self.usage, &self.outputs].into_iter().flatten();
        context.own_files(self.gates.iter().chain(&self.attach).chain(single), gates.junit_patterns())
    }

    fn print(&self, answer: &Answer) -> Result<()> {
        if self.json {
            return terminal::print_json(&answer.json(self.out.as_deref().map(Path::to_string_lossy).as_deref()));
        }
        let Some(brief) = &answer.brief else { return terminal::print(&answer.summary(terminal::screen())) };
        // stdout is the agent's prompt, so the signals go to the person.
        for Signal { kind, level, detail, .. } in &answer.tick.facts.signals {
            let tell = if *level == Level::Warning { terminal::warn } else { terminal::note };
            tell(&format!("{kind}: {detail}"));
        }
        terminal::print(brief)
    }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn name_of(path: &Path) -> String {
    if is_stdin(path) { "stdin".to_owned() } else { path.display().to_string() }
}

fn open(path: &Path, limit: Limit) -> std::io::Result<Box<dyn std::io::Read>> {
    Ok(if is_stdin(path) {
        Box::new(Limited::new(std::io::stdin(), limit))
    } else {
        Box::new(decode::open(path, limit)?)
    })
}

fn read_usage(path: &Path, redactor: &Redactor) -> Result<Option<Usage>> {
    let mut scanner = UsageScanner::default();
    let text = open(path, AGENT_OUTPUT).and_then(|file| decode::utf8_stream(file, |_| None));
    text.and_then(|text| decode::each_chunk(text, |bytes| scanner.push(bytes)))
        .map_err(|e| decode::cannot_read(name_of(path), e))?;
    let usage = scanner.finish(redactor);
    if usage.is_none() {
        terminal::warn(&format!("{} has no usage in it; run the agent with its JSON output flag", name_of(path)));
    }
    Ok(usage)
}

fn runner_folder(context: &Context, typed: &Path) -> Result<PathBuf> {
    let folder = paths::resolve(typed);
    let problem = if folder.starts_with(paths::resolve(&context.store_folder.join("outputs"))) {
        "is inside the store, whose folders loopdb fills itself"
    } else if folder.exists() && !folder.is_dir() {
        "is not a folder"
    } else {
        return Ok(folder);
    };
    Err(Error::input(format!("--outputs {} {problem}", typed.display()))
        .hint("name the folder that holds the runner's tick{N}-* files"))
}
