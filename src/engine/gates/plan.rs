//! Which gates a tick has: those that loopdb is to run, and those that it is told of.

use std::path::{Path, PathBuf};

use glob::Pattern;

use super::{build_reports, junit_files};
use crate::engine::options::TickOptions;
use crate::engine::workspace::Workspace;
use crate::host::paths;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::gates::gate::{
    self, AUDIT_GATE, DEFAULT_TIMEOUT_SECONDS, Gate, GateRun, GateSpec, OnFail, Phase,
};
use crate::model::text;
use crate::render::next_step::GateSource;

/// The gates of a tick. `own` gates are run by loopdb, and `reported` ones were run by the caller.
#[derive(Clone, Default)]
pub struct GatePlan {
    pub own: Vec<OwnGate>,
    pub reported: Vec<ReportedGate>,
    /// The folder in which the commands run.
    pub root: PathBuf,
    pub from_config: bool,
    /// The fingerprint of the gates that a run would begin with. Those are the config's if it has any, and otherwise
    /// these.
    pub fingerprint: Option<String>,
}

/// A gate for loopdb to run.
#[derive(Clone)]
pub struct OwnGate {
    pub spec: GateSpec,
    pub timeout_seconds: f64,
    /// The absolute globs of its JUnit files.
    pub junit: Vec<Pattern>,
}

/// A gate whose result the caller has given.
#[derive(Clone)]
pub struct ReportedGate {
    pub run: GateRun,
    /// The absolute globs of its JUnit files.
    pub junit: Vec<Pattern>,
}

impl GatePlan {
    pub fn new(
        workspace: &Workspace,
        configured: &[GateSpec],
        tick: &TickOptions,
        reported: Vec<GateRun>,
    ) -> Result<Self> {
        let options = &tick.gates;
        let from_config = options.commands.is_empty() && reported.is_empty();
        let typed = options
            .commands
            .iter()
            .map(|(id, run)| plain_spec(id.clone(), run.clone()));
        let specs = if from_config {
            configured.to_vec()
        } else {
            typed.collect()
        };
        if from_config && specs.is_empty() {
            return Err(
                Error::input("there are no gates, and no gates is not a pass")
                    .hint("give --gate ID=CMD, or list gates in loop.json, as `loopdb init` does")
                    .hint("`loopdb record` also takes --gates FILE and --gate-result ID=pass|fail"),
            );
        }
        // Only `--require-sound` adds the audit's gate to a tick with reported gates.
        let may_gain_the_audits_gate =
            reported.is_empty() || tick.audit.acceptance.requires_sound();
        let mut ids = specs
            .iter()
            .map(|spec| &spec.id)
            .chain(reported.iter().map(|run| &run.gate.id));
        if may_gain_the_audits_gate && ids.any(|id| id == AUDIT_GATE) {
            return Err(Error::input(format!(
                "the id {AUDIT_GATE} is reserved for the gate that an audit adds"
            ))
            .hint("give your gate another id"));
        }
        let root = match &workspace.repository {
            Some(repository) => repository.worktree.as_ref(),
            None => workspace.config_root.as_ref().filter(|_| from_config),
        };
        let root = root.unwrap_or(&workspace.directory).clone();
        let fingerprint =
            gate::plan_fingerprint(configured).or_else(|| gate::plan_fingerprint(&specs));
        let own_gate = |spec: GateSpec| {
            let junit = spec
                .junit
                .iter()
                .map(|glob| junit_patterns(&root, glob))
                .collect::<Result<Vec<_>>>()?
                .concat();
            let timeout_seconds = options
                .timeout_seconds
                .or(spec.timeout)
                .unwrap_or(DEFAULT_TIMEOUT_SECONDS);
            Ok(OwnGate {
                spec,
                timeout_seconds,
                junit,
            })
        };
        let own = specs.into_iter().map(own_gate).collect::<Result<_>>()?;
        let reported = reported
            .into_iter()
            .map(|run| ReportedGate {
                run,
                junit: Vec::new(),
            })
            .collect();
        let mut plan = Self {
            own,
            reported,
            root,
            from_config,
            fingerprint,
        };
        options
            .junit
            .iter()
            .try_for_each(|(id, glob)| plan.add_junit(id, glob))?;
        Ok(plan)
    }

    fn add_junit(&mut self, id: &str, glob: &str) -> Result<()> {
        let own = self
            .own
            .iter_mut()
            .map(|gate| (&gate.spec.id, &mut gate.junit));
        let reported = self
            .reported
            .iter_mut()
            .map(|gate| (&gate.run.gate.id, &mut gate.junit));
        let (_, patterns) = own
            .chain(reported)
            .find(|(known, _)| *known == id)
            .ok_or_else(|| {
                Error::input(format!("--junit {id}: there is no such gate"))
                    .hint("give the id of a gate that is run or reported")
            })?;
        patterns.extend(junit_patterns(Path::new("."), glob)?);
        Ok(())
    }

    /// Gives the plan for a step that records a failure of the loop itself, and so runs no gates.
    pub fn without_gates(&self) -> Self {
        Self {
            fingerprint: self.fingerprint.clone(),
            ..Self::default()
        }
    }

    pub fn runs_commands(&self) -> bool {
        !self.own.is_empty()
    }

    /// The fingerprint of the config's gates, if those are the ones to run.
    pub fn config_gates(&self) -> Option<String> {
        self.fingerprint.clone().filter(|_| self.from_config)
    }

    pub fn source(&self) -> GateSource {
        if self.from_config {
            GateSource::Config
        } else {
            GateSource::Tick
        }
    }

    /// The globs of every report that these gates may write. Such files are no part of the work.
    pub fn junit_patterns(&self) -> Vec<Pattern> {
        let own = self.own.iter().flat_map(|gate| &gate.junit);
        let unasked = |gate: &OwnGate| build_reports::patterns_below(&self.root, &gate.spec.run);
        own.chain(self.reported.iter().flat_map(|gate| &gate.junit))
            .cloned()
            .chain(self.own.iter().flat_map(unasked))
            .collect()
    }

    /// The gates as far as they are known before any has run.
    pub fn outline(&self, redactor: &Redactor) -> Vec<Gate> {
        let own = self
            .own
            .iter()
            .map(|gate| gate.before_it_runs(&redactor.uncounted()));
        own.chain(self.reported.iter().map(|gate| gate.run.gate.clone()))
            .collect()
    }

    /// Each gate's output, if all were reported.
    pub fn reported_outputs(&self) -> Option<Vec<&[String]>> {
        self.own.is_empty().then(|| {
            self.reported
                .iter()
                .map(|gate| gate.run.output.as_slice())
                .collect()
        })
    }
}

impl OwnGate {
    pub fn can_block(&self) -> bool {
        can_block(&self.spec)
    }

    /// The gate as it is known before it runs. It counts as red until it has passed.
    pub fn before_it_runs(&self, redactor: &Redactor) -> Gate {
        let spec = &self.spec;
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
}

/// Whether the gate keeps the loop going when it is red. A pre-merge gate is not run in the loop at all.
pub fn can_block(spec: &GateSpec) -> bool {
    spec.on_fail == OnFail::Block && spec.phase != Phase::PreMerge
}

/// A blocking test gate, with no other settings.
pub fn plain_spec(id: String, run: String) -> GateSpec {
    GateSpec {
        id,
        run,
        on_fail: OnFail::Block,
        phase: Phase::Test,
        timeout: None,
        junit: Vec::new(),
    }
}

fn junit_patterns(folder: &Path, glob: &str) -> Result<Vec<Pattern>> {
    let pattern = if text::is_blank(glob) {
        Err("it is blank")
    } else if let Some(globs) = junit_files::without_braces(glob) {
        let under = |glob: &String| paths::glob_under(folder, glob).map_err(|cause| cause.msg);
        globs.iter().map(under).collect()
    } else {
        Err("its braces stand for too many globs")
    };
    pattern.map_err(|problem| {
        Error::input(format!("the JUnit glob \"{glob}\": {problem}"))
            .hint("name the files that the gate writes, as in 'reports/*.xml'")
    })
}
