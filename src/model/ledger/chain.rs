//! Checking that a stored or archived tick fits its run: its digest, its order and its decision.

use crate::model::ledger::decision::{self, Status};
use crate::model::ledger::digest;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{Origin, Tick};

/// Says why `tick` cannot be the next tick of `run`, or returns None if it can.
pub fn problem(run: &Run, tick: &Tick) -> Option<String> {
    digest::tick_problem(tick).or_else(|| broken_rule(run, tick).map(str::to_owned))
}

fn broken_rule(run: &Run, tick: &Tick) -> Option<&'static str> {
    if digest::of_tick(tick, run.summary.digest) != tick.digest {
        return Some(match run.summary.tick_count {
            0 => "its digest does not match: it or its run was edited, or a tick before it is gone",
            _ => {
                "its digest does not match: it was edited, or the tick before it was moved or removed"
            }
        });
    }
    let in_order = if run.is_imported() {
        tick.order == run.head.order
    } else {
        tick.order >= run.summary.active_order
    };
    let suits_the_run = (tick.origin == Origin::Imported) == run.is_imported()
        && tick.is_an_acceptance() == run.holds_an_acceptance();
    if !suits_the_run || !in_order {
        return Some("it does not belong at this place in its run");
    }
    let budget = run.head.policy.budget();
    let follows_from_the_gates = match (tick.iteration, &tick.step, tick.status) {
        (None, Some(_), None) => true,
        (Some(iteration), None, Some(status)) if iteration > run.summary.last_iteration => {
            match tick.origin {
                // Only a release that knows the word can check the decision.
                _ if tick.unknown_word().is_some() => true,
                Origin::Imported => {
                    status == Status::Done || status == Status::when_red(iteration, budget)
                }
                _ => {
                    !tick.gates.is_empty()
                        && status == decision::decide(&tick.gates, iteration, budget)
                }
            }
        }
        _ => false,
    };
    (!follows_from_the_gates).then_some("its iteration or decision does not follow from its gates")
}
