//! The rules as JSON, for a runner that wants to check what it is talking to.

use serde_json::{Map, Value, json};

use super::{answer, brief};
use crate::model::error::exit;
use crate::model::findings::verdict::{Reason, ReasonKind, Verdict};
use crate::model::gates::gate::{AUDIT_GATE, Phase};
use crate::model::ledger::decision::Status;
use crate::model::ledger::policy;

pub fn contract() -> Value {
    let exit_codes = [
        (
            exit::OK,
            "success; for record, the decision is continue or done",
        ),
        (
            exit::NO,
            "the answer is no: the loop is blocked, or a check failed",
        ),
        (
            exit::INPUT,
            "bad usage or input, or no such issue, run, tick or store",
        ),
        (exit::REFUSED, "the ledger refuses this record"),
        (exit::STORE, "the store or a remote cannot be used"),
        (
            exit::CONTINUE,
            "with record --detailed-exit-code: the decision is continue",
        ),
        (
            exit::signalled(signal_hook::consts::SIGINT),
            "interrupted by Ctrl-C",
        ),
    ];
    let exit_codes: Map<_, _> = exit_codes
        .iter()
        .map(|(code, meaning)| (code.to_string(), json!(meaning)))
        .collect();
    let with_verdict = |word: &&str| {
        Some((
            word.to_string(),
            json!(Reason::new(word.parse().ok()?, "").verdict),
        ))
    };
    let reasons: Map<_, _> = ReasonKind::WORDS.iter().filter_map(with_verdict).collect();
    json!({
        "schema_version": answer::SCHEMA_VERSION,
        "statuses": [Status::Continue, Status::Done, Status::BudgetExhausted, Status::Unconfigured],
        "judged_phases": [Phase::Guard, Phase::Test],
        "policy_source": "The first that applies of --budget, --max-iterations, --loop and knobs.loop, else off; frozen at a run's first tick.",
        "judge": "The gates alone decide: the loop is done when no judged gate with on_fail block is red.",
        "deferred": "A gate that was not run, or is of another phase, is named, is never counted green and never holds the loop open.",
        "unconfigured": "A blocking gate that has no command blocks the issue at once, whatever budget is left.",
        "default_max_iterations": policy::DEFAULT_MAX_ITERATIONS,
        "max_iterations_limit": policy::MAX_ITERATIONS.end(),
        "wraps": {"default": policy::WRAPS_DEFAULT, "tdd": policy::WRAPS_TDD},
        "verdicts": Verdict::WORDS,
        "reasons": reasons,
        "audit_gate": AUDIT_GATE,
        "one_commit_per_iteration": true,
        "brief_marker": brief::MARKER,
        "ledger_field": "run_context.implement_loop",
        "exit_codes": exit_codes,
        "budget_limit": policy::BUDGET.end(),
    })
}
