//! `loopdb record`: recording one run of the gates, for a user who drives the loop themselves.

use std::path::{Path, PathBuf};

use crate::engine::brief_file;
use crate::engine::ledger_state::LedgerState;
use crate::engine::options::TickOptions;
use crate::engine::plan::PlanInputs;
use crate::engine::tick::request::{RunnerTick, TickRequest};
use crate::engine::workspace::Workspace;
use crate::engine::{capture, input_file, tick};
use crate::host::paths;
use crate::input::agents::AgentScanner;
use crate::input::decode::{self, AGENT_OUTPUT, REPORT};
use crate::input::redact::Redactor;
use crate::input::report;
use crate::model::error::{Error, Result};
use crate::model::gates::gate::{Gate, GateRun};
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::usage::StatedUsage;
use crate::render::answer::Answer;

/// In `report` and `usage`, the path `-` is stdin.
#[derive(Default)]
pub struct RecordOptions {
    pub tick: TickOptions,
    pub kind: TickKind,
    /// The commit that the gates judged. None stands for HEAD.
    pub revision: Option<String>,
    /// A JSON gate report.
    pub report: Option<PathBuf>,
    /// Each reported gate's id, and whether it passed.
    pub results: Vec<(String, bool)>,
    /// The task, from which the next brief is made.
    pub task_file: Option<PathBuf>,
    pub brief_file: Option<PathBuf>,
    pub attachments: Vec<PathBuf>,
    /// The file with the agent's output, from which its tokens and cost are read.
    pub usage: Option<PathBuf>,
    /// `--outputs` and `--tick`: a runner's own folder of tick files, and its number for this tick.
    pub runner_tick: Option<(PathBuf, i64)>,
}

pub fn record(workspace: &Workspace, options: &RecordOptions) -> Result<Answer> {
    if options.revision.is_none() && !options.tick.no_git {
        workspace.check_worktree_is_known()?;
    }
    let config = &workspace.config()?;
    let redactor = &Redactor::new(&config.redaction);
    let inputs = PlanInputs::new(workspace, &options.tick, config)?;
    if options.tick.audit.acceptance.requires_sound()
        && !matches!(options.kind, TickKind::Step(_))
        && let Some(store) = workspace.store_if_any()?
    {
        LedgerState::read(Some(&store), &inputs.target)?.check_has_not_forked(&store)?;
    }
    let usage = match &options.usage {
        Some(path) => read_usage(workspace, path, redactor)?,
        None => None,
    };
    let plan = PlanInputs {
        revision: options.revision.as_deref(),
        reported_gates: options.reported_gates(redactor)?,
        named_files: options.named_files().cloned().collect(),
        ..inputs
    }
    .resolve()?;
    let (task, brief_file) = brief_file::task_and_destination(
        options.task_file.as_deref(),
        options.brief_file.as_deref(),
    )?;
    let kind = match &options.kind {
        TickKind::Step(label) => TickKind::Step(redactor.clean(label)),
        iteration => iteration.clone(),
    };
    let request = TickRequest {
        usage,
        runner_tick: options
            .runner_tick
            .as_ref()
            .map(|(folder, n)| runner_tick(workspace, folder, *n))
            .transpose()?,
        task: task.as_ref(),
        brief_file: brief_file.as_ref(),
        ..plan.tick(kind, redactor)
    };
    let attachments = options
        .attachments
        .iter()
        .map(|path| capture::stage_attachment(path, redactor));
    tick::take(&request, attachments.collect::<Result<_>>()?)
}

impl RecordOptions {
    fn reported_gates(&self, redactor: &Redactor) -> Result<Vec<GateRun>> {
        let Some(path) = &self.report else {
            return Ok(self
                .results
                .iter()
                .map(|(id, ok)| GateRun::new(Gate::new(redactor.clean(id), *ok)))
                .collect());
        };
        let document = input_file::open_within(path, REPORT).and_then(decode::read_text);
        let document =
            document.map_err(|cause| decode::cannot_read(input_file::name(path), cause))?;
        report::parse(&document, redactor).map_err(|error| error.at(input_file::name(path)))
    }

    fn named_files(&self) -> impl Iterator<Item = &PathBuf> {
        let single = [&self.report, &self.task_file, &self.brief_file, &self.usage]
            .into_iter()
            .flatten();
        single
            .chain(&self.attachments)
            .chain(self.runner_tick.iter().map(|(folder, _)| folder))
    }
}

fn read_usage(
    workspace: &Workspace,
    path: &Path,
    redactor: &Redactor,
) -> Result<Option<StatedUsage>> {
    let (mut scanner, name) = (AgentScanner::default(), input_file::name(path));
    let text = input_file::open_within(path, AGENT_OUTPUT)
        .and_then(|file| decode::utf8_stream(file, |_| None));
    text.and_then(|text| decode::each_chunk(text, |bytes| scanner.push(bytes)))
        .map_err(|cause| decode::cannot_read(&name, cause))?;
    let usage = scanner.finish(redactor).usage;
    if usage.is_none() {
        workspace.warn(&format!(
            "{name} has no usage in it; run the agent with its JSON output flag"
        ));
    }
    Ok(usage)
}

fn runner_tick(workspace: &Workspace, typed: &Path, number: i64) -> Result<RunnerTick> {
    let folder = paths::resolve(typed);
    let problem = if folder.starts_with(paths::resolve(&workspace.store_folder.join("outputs"))) {
        "is inside the store, whose folders loopdb fills itself"
    } else if folder.exists() && !folder.is_dir() {
        "is not a folder"
    } else {
        return Ok(RunnerTick { folder, number });
    };
    Err(
        Error::input(format!("--outputs {} {problem}", typed.display()))
            .hint("name the folder that holds the runner's tick{N}-* files"),
    )
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, Mutex};

    use super::*;
    use crate::engine::events::{Event, Listener};
    use crate::engine::options::{GateOptions, Location};
    use crate::host::cancellation::Cancellation;

    fn record_in(
        folder: &Path,
        gate: &str,
        listener: Listener,
        cancellation: &Cancellation,
    ) -> Result<Answer> {
        let (store, directory) = (Some(folder.join("store")), Some(folder.to_owned()));
        let location = Location {
            store,
            directory,
            ..Location::default()
        };
        let gates = GateOptions {
            commands: vec![("test".into(), gate.into())],
            ..GateOptions::default()
        };
        let tick = TickOptions {
            issue: "1".into(),
            gates,
            no_git: true,
            ..TickOptions::default()
        };
        let workspace = Workspace::find(location, listener, cancellation.clone())?;
        record(
            &workspace,
            &RecordOptions {
                tick,
                ..RecordOptions::default()
            },
        )
    }

    #[test]
    fn progress_and_warnings_come_as_events() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join("loop.json"),
            r#"{"outputs": {"retention": -1}}"#,
        )
        .unwrap();
        std::fs::create_dir(folder.path().join(".loopdb")).unwrap();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let notes = Arc::clone(&heard);
        let listener: Listener = Arc::new(move |event| {
            notes.lock().unwrap().push(match event {
                Event::Warning(text) => format!("warning, negative: {}", text.contains("negative")),
                Event::GateStarted { id, .. } => format!("started {id}"),
                Event::GateEnded { gate, .. } => format!("ended {:?}", gate.map(|gate| gate.ok)),
                _ => "other".to_owned(),
            });
        });
        let answer = record_in(
            folder.path(),
            "true",
            listener,
            &Cancellation::by_flag(Arc::default()),
        )
        .unwrap();
        assert!(answer.run.is_done());
        assert_eq!(
            *heard.lock().unwrap(),
            [
                "warning, negative: true",
                "started test",
                "ended Some(true)"
            ]
        );
    }

    #[test]
    fn cancelling_ends_two_gates_that_run_at_once_and_records_neither() {
        let (folders, signal) = (
            [(); 2].map(|()| tempfile::tempdir().unwrap()),
            Arc::new(AtomicUsize::new(0)),
        );
        let cancellation = &Cancellation::by_flag(Arc::clone(&signal));
        // The second gate ignores SIGTERM, so it outlives the first until it gets SIGKILL.
        let gates = [": >up; sleep 600", "trap '' TERM INT; : >up; sleep 600"];
        std::thread::scope(|scope| {
            let record = |(folder, gate): (&tempfile::TempDir, &'static str)| {
                let folder = folder.path().to_owned();
                scope.spawn(move || record_in(&folder, gate, Arc::new(|_| {}), cancellation).err())
            };
            let threads: Vec<_> = folders.iter().zip(gates).map(record).collect();
            while !folders
                .iter()
                .all(|folder| folder.path().join("up").exists())
            {
                assert!(!threads.iter().any(|thread| thread.is_finished()));
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            signal.store(2, SeqCst);
            for thread in threads {
                assert_eq!(
                    thread.join().unwrap().map(|error| error.exit_code()),
                    Some(130)
                );
            }
        });
        assert!(
            !folders
                .iter()
                .any(|folder| folder.path().join("store").exists())
        );
    }
}
