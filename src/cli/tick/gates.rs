//! The gates of a tick: those that loopdb runs, and those it is told of.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use glob::Pattern;
use indicatif::{ProgressBar, ProgressStyle};

use super::capture::Capture;
use super::junit::Results;
use crate::cli::context::Context;
use crate::cli::flags::GateFlags;
use crate::cli::terminal;
use crate::host::paths;
use crate::host::process::{self, Job};
use crate::input::config::Config;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::gates::failure;
use crate::model::gates::gate::{self, DEFAULT_TIMEOUT_SECONDS, Gate, GateRun, GateSpec, OnFail, Phase};
use crate::model::text;
use crate::render::style::fit;
use crate::render::{phrases, timeline};
use crate::store::staging::StagedFile;

#[derive(Default)]
pub struct GatePlan {
    specs: Vec<GateSpec>,
    reported: Vec<GateRun>,
    /// The JUnit globs of each gate: of `specs`, then of `reported`.
    junit: Vec<Vec<Pattern>>,
    timeout: Option<f64>,
    /// Where commands run.
    pub root: PathBuf,
    from_config: bool,
    /// Of the gates that a run would begin with: the config's, else these.
    pub fingerprint: Option<String>,
}

impl GatePlan {
    pub fn new(context: &Context, config: &Config, flags: &GateFlags, reported: Vec<GateRun>) -> Result<Self> {
        let from_config = flags.gate.is_empty() && reported.is_empty();
        let spec = |(id, run): &(String, String)| GateSpec {
            id: id.clone(),
            run: run.clone(),
            on_fail: OnFail::Block,
            phase: Phase::Test,
            timeout: None,
            junit: Vec::new(),
        };
        let specs = if from_config { config.gates.clone() } else { flags.gate.iter().map(spec).collect() };
        if from_config && specs.is_empty() {
            return Err(Error::input("there are no gates, and no gates is not a pass")
                .hint("give --gate ID=CMD or list gates in loop.json; `record` also takes --gates FILE and --gate-result ID=pass|fail"));
        }
        let root = match &context.repository {
            Some(repository) => repository.worktree.as_ref(),
            None => context.config_root.as_ref().filter(|_| from_config),
        };
        let root = root.unwrap_or(&context.directory).clone();
        let pattern = |folder: &Path, glob: &String| {
            let found = paths::glob_under(folder, glob).map_err(|cause| cause.msg);
            if text::is_blank(glob) { Err("it is blank") } else { found }.map_err(|problem| {
                Error::input(format!("the JUnit glob \"{glob}\": {problem}"))
                    .hint("name the files that the gate writes, as in 'reports/*.xml'")
            })
        };
        let of_spec = |spec: &GateSpec| spec.junit.iter().map(|glob| pattern(&root, glob)).collect();
        let mut junit: Vec<Vec<Pattern>> = specs.iter().map(of_spec).collect::<Result<_>>()?;
        junit.resize(specs.len() + reported.len(), Vec::new());
        for (id, glob) in &flags.junit {
            let mut ids = specs.iter().map(|spec| &spec.id).chain(reported.iter().map(|run| &run.gate.id));
            let no_such_gate = || {
                Error::input(format!("--junit {id}: there is no such gate"))
                    .hint("give the id of one of this tick's gates")
            };
            junit[ids.position(|known| known == id).ok_or_else(no_such_gate)?].push(pattern(Path::new("."), glob)?);
        }
        let fingerprint = gate::plan_fingerprint(&config.gates).or_else(|| gate::plan_fingerprint(&specs));
        Ok(Self { specs, reported, junit, timeout: flags.gate_timeout, root, from_config, fingerprint })
    }

    /// For the one kind of tick that has no gates.
    pub fn without_gates(&self) -> Self {
        Self { fingerprint: self.fingerprint.clone(), ..Self::default() }
    }

    pub fn runs_commands(&self) -> bool {
        !self.specs.is_empty()
    }

    /// The fingerprint of the config's gates, if those are the ones to run.
    pub fn config_gates(&self) -> Option<String> {
        self.fingerprint.clone().filter(|_| self.from_config)
    }

    pub fn junit_patterns(&self) -> Vec<Pattern> {
        self.junit.concat()
    }

    /// The gates as far as they are known before any has run.
    pub fn outline(&self, redactor: &Redactor) -> Vec<Gate> {
        let planned = self.specs.iter().map(|spec| unrun(spec, &redactor.uncounted()));
        planned.chain(self.reported.iter().map(|run| run.gate.clone())).collect()
    }

    /// Each gate's output, if all were reported.
    pub fn reported_outputs(&self) -> Option<Vec<&[String]>> {
        self.specs.is_empty().then(|| self.reported.iter().map(|run| run.output.as_slice()).collect())
    }

    /// Runs the gates in order, and adds their logs to `files`. `cap` bounds a red gate's output.
    pub fn execute(&self, redactor: &Redactor, cap: usize, files: &mut Vec<StagedFile>) -> Result<Vec<GateRun>> {
        let (of_specs, of_reported) = self.junit.split_at(self.specs.len());
        let mut gates = Vec::new();
        for (spec, junit) in self.specs.iter().zip(of_specs) {
            let mut run = GateRun::new(unrun(spec, redactor));
            if run.gate.unconfigured {
                run.set_output(vec!["this gate has no command to run".to_owned()]);
            } else if !run.gate.not_run {
                files.push(self.observe(spec, &mut run, Results::before_a_run(junit), redactor, cap)?);
            }
            gates.push(run);
        }
        for (mut run, junit) in self.reported.iter().cloned().zip(of_reported) {
            Results::as_they_are(junit).attach_to(&mut run, redactor)?;
            gates.push(run);
        }
        Ok(gates)
    }

    fn observe(
        &self,
        spec: &GateSpec,
        run: &mut GateRun,
        junit: Results,
        redactor: &Redactor,
        cap: usize,
    ) -> Result<StagedFile> {
        let timeout =
            Duration::try_from_secs_f64(self.timeout.or(spec.timeout).unwrap_or(DEFAULT_TIMEOUT_SECONDS)).ok();
        let job = Job {
            command: &spec.run,
            directory: &self.root,
            stdin: Stdio::null(),
            env: &[],
            timeout,
            separate_stderr: false,
        };
        let spinner = terminal::progress_screen().map(|_| spinner(&run.gate.id));
        let mut capture = Capture::new(redactor, cap);
        let finished = process::run(job, &mut |pipe, bytes| {
            capture.push(pipe, bytes);
        });
        spinner.inspect(ProgressBar::finish_and_clear);
        let finished = finished.map_err(|error| error.at(format_args!("gate {}", run.gate.id)))?;
        let (log, tail) = capture.finish(&format!("{}.log", spec.id))?;
        let gate = &mut run.gate;
        gate.ok = finished.succeeded();
        gate.timed_out = finished.timed_out();
        gate.exit_code = finished.exit_code().map(i64::from);
        gate.duration_ms = i64::try_from(finished.duration.as_millis()).ok();
        junit.attach_to(run, redactor)?;
        if !run.gate.ok {
            run.set_output(failure::excerpt(finished.describe(), &run.tests, &tail, cap));
            run.gate.finding_count = 1;
            run.log_tail = Some(tail);
        }
        if let Some(screen) = terminal::progress_screen() {
            let took = phrases::duration(run.gate.duration_ms.unwrap_or_default());
            terminal::say(&format!("{} in {took}\n", timeline::verdict(screen, &run.gate)));
        }
        Ok(log)
    }
}

/// A gate of loopdb's own before it has run: red until shown otherwise.
fn unrun(spec: &GateSpec, redactor: &Redactor) -> Gate {
    let (not_run, is_blank) = (spec.phase == Phase::PreMerge, text::is_blank(&spec.run));
    Gate {
        not_run,
        unconfigured: is_blank && !not_run,
        on_fail: spec.on_fail,
        phase: spec.phase,
        command: (!is_blank).then(|| redactor.clean(&spec.run)),
        observed: true,
        ..Gate::new(redactor.clean(&spec.id), false)
    }
}

fn spinner(id: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} running for {elapsed}");
    let spinner = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    spinner.set_message(fit(id, 32));
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}
