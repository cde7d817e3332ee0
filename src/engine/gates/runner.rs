//! Running gates, and turning what they did into their outcome and evidence.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::build_reports::WatchedReports;
use super::junit_files::JunitFiles;
use super::plan::{GatePlan, OwnGate};
use crate::ecosystem::tooling;
use crate::engine::capture::Capture;
use crate::engine::events::Event;
use crate::engine::workspace::{HOOK_SWITCH_FOR_GEMINI, Workspace};
use crate::host::paths;
use crate::host::process::{self, ShellJob, Variable};
use crate::input::redact::Redactor;
use crate::input::test_output::TestOutput;
use crate::input::test_text::CheckoutPaths;
use crate::model::error::Result;
use crate::model::gates::excerpt::excerpt;
use crate::model::gates::gate::{GatePass, GateRun};
use crate::store::staging::StagedFile;

/// Runs gates in one folder, which is the worktree or a scratch checkout.
pub struct GateRunner<'a> {
    pub workspace: &'a Workspace,
    pub redactor: &'a Redactor<'a>,
    pub pass: GatePass,
    pub directory: &'a Path,
    /// The variables that the gates get in addition to loopdb's own environment.
    pub environment: &'a [Variable],
    /// The most bytes of output that a red gate keeps for the brief.
    pub quote_cap: usize,
}

impl GateRunner<'_> {
    /// Runs the plan's own gates in order, and adds the reported ones. Their logs are added to `logs`.
    /// `after` is called as each of its own gates ends.
    pub fn run_all(
        &self,
        plan: &GatePlan,
        logs: &mut Vec<StagedFile>,
        mut after: impl FnMut(),
    ) -> Result<Vec<GateRun>> {
        let mut runs = Vec::new();
        for gate in &plan.own {
            runs.push(self.run(gate, logs)?);
            after();
        }
        for reported in &plan.reported {
            let mut run = reported.run.clone();
            JunitFiles::as_they_are(&reported.junit).add_results_to(
                &mut run,
                &self.paths(),
                self.redactor,
                &self.workspace.warnings,
            )?;
            runs.push(run);
        }
        Ok(runs)
    }

    /// Runs one gate, unless it has no command or is not run in the loop. Its log is added to `logs`.
    pub fn run(&self, gate: &OwnGate, logs: &mut Vec<StagedFile>) -> Result<GateRun> {
        let mut run = GateRun::new(gate.before_it_runs(self.redactor));
        if run.gate.unconfigured {
            run.set_output(vec!["this gate has no command to run".to_owned()]);
        } else if !run.gate.not_run {
            let Self {
                workspace, pass, ..
            } = *self;
            tracing::debug!(id = run.gate.id, command = run.gate.command, %pass, "running a gate");
            workspace.tell(Event::GateStarted {
                id: &run.gate.id,
                pass,
            });
            workspace.activity.remark(&format!("gate {}", run.gate.id));
            let log = self.run_command(gate, &mut run);
            workspace.tell(Event::GateEnded {
                gate: log.is_ok().then_some(&run.gate),
                pass,
            });
            logs.push(log?);
            workspace
                .activity
                .remark(&format!("gate {} {}", run.gate.id, run.gate.verdict()));
            tracing::debug!(
                id = run.gate.id,
                ok = run.gate.ok,
                exit_code = run.gate.exit_code,
                "the gate ended"
            );
        }
        Ok(run)
    }

    fn paths(&self) -> CheckoutPaths {
        CheckoutPaths::new(&[self.directory, &paths::resolve(self.directory)])
    }

    /// Runs the gate's command, fills in `run` with its outcome and its tests, and gives the log.
    fn run_command(&self, gate: &OwnGate, run: &mut GateRun) -> Result<StagedFile> {
        let junit = JunitFiles::before_a_run(&gate.junit);
        let reports = WatchedReports::before_a_run(self.directory, &gate.spec.run);
        let job = ShellJob {
            command: &gate.spec.run,
            directory: self.directory,
            stdin: Stdio::null(),
            environment: &[
                &variables_that_show_results(),
                &self.workspace.git_environment(),
                &self.workspace.gate_variables,
                self.environment,
                &[
                    process::variable("LOOPDB_PASS", self.pass.as_str()),
                    process::variable(HOOK_SWITCH_FOR_GEMINI, "off"),
                ],
            ]
            .concat(),
            timeout: Duration::try_from_secs_f64(gate.timeout_seconds).ok(),
            separate_stderr: false,
        };
        let mut capture =
            Capture::shown_in(&self.workspace.activity, self.redactor, self.quote_cap);
        let mut test_output = TestOutput::new(&gate.spec.run);
        let finished = process::run(job, &self.workspace.cancellation, &mut |pipe, bytes| {
            test_output.push(capture.push(pipe, bytes));
        });
        let finished = finished.map_err(|error| error.at(format_args!("gate {}", run.gate.id)))?;
        let (log, tail, errors) = capture.finish_with_errors(&format!("{}.log", gate.spec.id));
        run.gate.ok = finished.succeeded();
        run.gate.timed_out = finished.timed_out();
        run.gate.exit_code = finished.exit_code().map(i64::from);
        run.gate.duration_ms = i64::try_from(finished.duration.as_millis()).ok();
        let paths = self.paths();
        junit.add_results_to(run, &paths, self.redactor, &self.workspace.warnings)?;
        // A failed build writes no JUnit file, so its log is read. A green gate that names one gets no such fallback.
        let reads_the_log = run.extent.is_none() && !(run.expects_tests && run.gate.ok);
        if reads_the_log {
            let reported =
                reports.results(&run.gate, &paths, self.redactor, &self.workspace.warnings);
            run.has_build_reports = reported.is_some();
            if let Some(results) = test_output.finish(reported, &paths, self.redactor) {
                run.set_plain_results(results);
            }
        }
        if !run.gate.ok {
            run.set_output(excerpt(
                finished.describe(),
                run,
                &errors.finish(),
                &tail,
                self.quote_cap,
            ));
            run.gate.finding_count = 1;
            run.log_tail = Some(tail);
        }
        Ok(log)
    }
}

/// Some tools hide the output of tests that pass unless they are told otherwise. The user's own value stands.
fn variables_that_show_results() -> Vec<Variable> {
    let variables = tooling::all().flat_map(|tools| tools.environment);
    variables
        .filter(|(name, _)| std::env::var_os(name).is_none())
        .map(|(name, value)| process::variable(name, value))
        .collect()
}
