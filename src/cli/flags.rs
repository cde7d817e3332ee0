//! Flags that several subcommands share.

use std::path::PathBuf;

use clap::ColorChoice;

use super::progress::Progress;
use super::values;
use crate::engine::Cancellation;
use crate::engine::options::{
    AuditOptions, AuditWish, GateOptions, Location, TickOptions, WhichRun,
};
use crate::engine::workspace::Workspace;
use crate::model::audit::acceptance::{Acceptance, Requirement};
use crate::model::audit::waivers::Waivers;
use crate::model::error::Result;
use crate::model::ledger::policy::{self, PolicyOptions};
use crate::model::ledger::usage::Totals;
use crate::model::queries::filter::{Bound, Filter};

/// The heading in `--help` of the flags that only users of keel need.
pub const KEEL_HEADING: &str = "keel";

#[derive(clap::Args)]
#[command(next_help_heading = "Global options", next_display_order = 900)]
pub struct GlobalFlags {
    /// The folder that holds the history [default: $LOOPDB_STORE, else .git/loopdb, else .loopdb]
    #[arg(long, global = true, value_name = "DIR")]
    store: Option<PathBuf>,
    /// Work in the repository at DIR; file arguments stay relative to the current folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// The settings file [default: loop.json at the root of the primary checkout]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// When to use colour; NO_COLOR is honoured
    #[arg(long, global = true, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
    /// keel's project file [default: .keel/project.yaml beside loop.json]
    #[arg(long, global = true, value_name = "FILE", help_heading = KEEL_HEADING, display_order = 1000)]
    project: Option<PathBuf>,
}

// This is for a command that can take its issue from the checkout. It is no doc comment, since clap would make that the
// command's summary.
#[derive(clap::Args)]
pub struct IssueArgument {
    /// The issue: a number, an issue URL or a key such as PROJ-7 [default: $LOOPDB_ISSUE, else the branch's name]
    issue: Option<String>,
}

// These flags choose the run that a reading command is about.
#[derive(clap::Args)]
pub struct WhichRunFlags {
    #[command(flatten)]
    issue: IssueArgument,
    /// Use the newest run with this label, rather than the newest of all
    #[arg(long, value_name = "ID")]
    pub run_id: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Iterations (fixed once a run has begun)")]
pub struct PolicyFlags {
    /// Limit the iterations to the budget in loop.json, or else to 3
    #[arg(long = "loop")]
    enable: bool,
    /// Like --budget, within keel's range of 1 to 10
    #[arg(long, value_name = "N", help_heading = KEEL_HEADING, value_parser = values::max_iterations)]
    max_iterations: Option<i64>,
    /// Allow at most N iterations (1 to 1000)
    #[arg(long, value_name = "N", conflicts_with = "max_iterations", value_parser = clap::value_parser!(i64).range(policy::BUDGET))]
    budget: Option<i64>,
    /// Quote at most N bytes of each gate's output in the agent's prompt (at least 256) [default: 16384]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(*policy::GATE_OUTPUT_MAX_BYTES.start()..))]
    gate_output_max_bytes: Option<i64>,
    /// The work is test-first, so a test must have failed before it
    #[arg(long)]
    tdd: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub struct GateFlags {
    /// A shell command that must pass, and a name for it; repeatable [default: the gates in loop.json]
    #[arg(long, value_name = "ID=CMD", value_parser = values::named_value)]
    pub gate: Vec<(String, String)>,
    /// End a gate after S seconds, and count it as failed [default: as in loop.json, else 600]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    pub gate_timeout: Option<f64>,
    /// Read a gate's test results from these JUnit XML files; repeatable
    #[arg(long, value_name = "ID=GLOB", value_parser = values::named_value)]
    pub junit: Vec<(String, String)>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Run")]
pub struct RunFlags {
    /// Add to the newest run with this label, or begin one with it
    #[arg(long, value_name = "ID", value_parser = values::label)]
    pub run_id: Option<String>,
    /// Begin another attempt at the issue; earlier runs are kept
    #[arg(long)]
    pub new_run: bool,
    /// Who did the work, such as claude or codex
    #[arg(long, value_name = "LABEL")]
    pub implementer: Option<String>,
    /// The issue's title, for commit subjects and reports
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub title: Option<String>,
    /// The number of the pull request
    #[arg(long, value_name = "N", value_parser = values::counting_number())]
    pub pull_request: Option<i64>,
    /// The cost that the agent prints is for this call alone, even if it resumed a session
    #[arg(long)]
    pub usage_per_call: bool,
    /// The cost that the agent prints includes its last call, although its session id is new
    #[arg(long, conflicts_with = "usage_per_call")]
    pub usage_forked: bool,
    /// Do not use git; no commit or change is recorded
    #[arg(long)]
    pub no_git: bool,
    /// The folder that has the config; it is also the default for -C
    #[arg(long, value_name = "DIR", help_heading = KEEL_HEADING)]
    pub root: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct BaseFlag {
    /// The commit at which the work began, or the branch that it forked from
    #[arg(long, value_name = "REV", conflicts_with = "no_git")]
    base: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Verdict")]
pub struct AuditFlags {
    /// When the gates pass, check that the work earned it; this runs the gates a few more times
    #[arg(long)]
    audit: bool,
    /// Send the agent back for as long as the verdict is suspect, and exit with 1 unless it ends as sound
    #[arg(long)]
    require_sound: bool,
    /// Let one kind of reason through, such as untested, or the verdict unaudited or suspect; with old-failures,
    /// tests that were already failing need not pass; repeatable
    #[arg(long, value_name = "KIND", value_parser = values::waiver)]
    allow: Vec<String>,
    #[command(flatten)]
    reviewer: ReviewerFlag,
    #[command(flatten)]
    base: BaseFlag,
}

#[derive(clap::Args)]
pub struct ReviewerFlag {
    /// Have a model read the task and each change that passes: claude, codex, gemini or a shell command [default: audit.reviewer in loop.json]
    #[arg(long, value_name = "NAME|CMD", value_parser = values::shell_command)]
    pub reviewer: Option<String>,
}

// Every command that records a tick has these flags.
#[derive(clap::Args)]
pub struct TickFlags {
    #[command(flatten)]
    gate_flags: GateFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    run: RunFlags,
}

// These flags choose the runs for `list`, `stats` and `report`.
#[derive(clap::Args)]
pub struct FilterFlags {
    /// Only runs last active at or after WHEN: a date (UTC), an RFC 3339 time, or an age such as 7d
    #[arg(long, value_name = "WHEN")]
    since: Option<Bound>,
    /// Only runs last active at or before WHEN; a date includes that whole day
    #[arg(long, value_name = "WHEN")]
    until: Option<Bound>,
    /// Only runs that this agent or person worked on
    #[arg(long, value_name = "LABEL")]
    implementer: Option<String>,
}

// `push` and `fetch` share these flags.
#[derive(clap::Args)]
pub struct SharingFlags {
    /// The git remote [default: sync.remote in loop.json]
    #[arg(long, value_name = "NAME")]
    pub remote: Option<String>,
    /// Include the gates' output, test results, patches, logs and prompts
    #[arg(long)]
    pub evidence: bool,
}

/// Leaves out of a command's help the shared flags that it has no use for.
pub fn hiding(ids: &'static [&str]) -> impl FnMut(clap::Arg) -> clap::Arg {
    |flag| {
        if ids.contains(&flag.get_id().as_str()) {
            flag.hide(true)
        } else {
            flag
        }
    }
}

impl GlobalFlags {
    pub fn workspace(&self, root: Option<PathBuf>) -> Result<Workspace> {
        self.workspace_with(root, Progress::default())
    }

    pub fn workspace_with(&self, root: Option<PathBuf>, progress: Progress) -> Result<Workspace> {
        Workspace::find(
            self.location(root),
            progress.listener(),
            Cancellation::by_signals(),
        )
    }

    pub fn location(&self, root: Option<PathBuf>) -> Location {
        Location {
            store: self.store.clone(),
            directory: self.directory.clone(),
            config: self.config.clone(),
            project: self.project.clone(),
            root,
        }
    }
}

impl IssueArgument {
    pub fn resolve(self, workspace: &Workspace) -> Result<String> {
        workspace.issue_or_default(self.issue)
    }
}

impl WhichRunFlags {
    pub fn resolve(self, workspace: &Workspace) -> Result<WhichRun> {
        Ok(WhichRun {
            issue: self.issue.resolve(workspace)?,
            run_id: self.run_id,
        })
    }
}

impl BaseFlag {
    /// Returns the options of a command that always audits.
    pub fn options(self) -> AuditOptions {
        AuditOptions {
            wish: AuditWish::Asked,
            base: self.base,
            ..AuditOptions::default()
        }
    }
}

impl AuditFlags {
    /// `wish` and `requirement` are the command's defaults, which the flags may raise.
    pub fn options(self, wish: AuditWish, requirement: Requirement) -> Result<AuditOptions> {
        let reviewer = self.reviewer.reviewer;
        let is_asked_for =
            self.audit || self.require_sound || self.base.base.is_some() || reviewer.is_some();
        let requirement = if self.require_sound {
            Requirement::Sound
        } else {
            requirement
        };
        Ok(AuditOptions {
            wish: if is_asked_for { AuditWish::Asked } else { wish },
            acceptance: Acceptance::new(requirement, Waivers(self.allow))?,
            reviewer,
            ..self.base.options()
        })
    }
}

impl GateFlags {
    pub fn options(self) -> GateOptions {
        GateOptions {
            commands: self.gate,
            timeout_seconds: self.gate_timeout,
            junit: self.junit,
        }
    }
}

impl TickFlags {
    pub fn root(&self) -> Option<PathBuf> {
        self.run.root.clone()
    }

    pub fn options(self, issue: String, audit: AuditOptions) -> TickOptions {
        let PolicyFlags {
            enable,
            max_iterations,
            budget,
            gate_output_max_bytes,
            tdd,
        } = self.policy;
        let forked = self
            .run
            .usage_forked
            .then_some(Totals::Forked { parent: None });
        let RunFlags {
            run_id,
            new_run,
            implementer,
            title,
            pull_request,
            usage_per_call,
            no_git,
            ..
        } = self.run;
        TickOptions {
            issue,
            gates: self.gate_flags.options(),
            audit,
            policy: PolicyOptions {
                enable,
                budget,
                max_iterations,
                gate_output_max_bytes,
                tdd,
            },
            run_id,
            new_run,
            implementer,
            title,
            pull_request,
            usage_totals: usage_per_call.then_some(Totals::ThisCall).or(forked),
            no_git,
        }
    }
}

impl FilterFlags {
    pub fn filter(self, workspace: &Workspace) -> Result<Filter> {
        workspace.filter(self.since, self.until, self.implementer)
    }
}
