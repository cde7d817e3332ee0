//! A time limit for the calls of git that run the user's filters, which may never answer.

use std::process::{Command, Output};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::cancellation::Cancellation;
use super::process::SupervisedCommand;

/// A limit that suits a quick gate may be too short for an honest `git status`.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(2);

/// Ends a call of git that outlasts its time. Clones share one watch. It is off at first, since each watched call costs
/// a second process.
#[derive(Clone, Default)]
pub struct FilterWatch(Arc<Mutex<Option<WatchTerms>>>);

struct WatchTerms {
    timeout: Option<Duration>,
    cancellation: Cancellation,
    /// Why a call was cut off. A later call would wait for the same filter, so it fails with this message and is not
    /// made.
    failure: Option<String>,
}

/// The watch is on for as long as this lives.
pub struct WatchGuard(FilterWatch);

impl FilterWatch {
    pub fn turn_on(&self, timeout: Option<Duration>, cancellation: &Cancellation) -> WatchGuard {
        let timeout = timeout.map(|timeout| timeout.max(SHORTEST_TIMEOUT));
        *self.terms() = Some(WatchTerms {
            timeout,
            cancellation: cancellation.clone(),
            failure: None,
        });
        WatchGuard(self.clone())
    }

    /// Runs `command`, which is `git NAME`, to its end. While the watch is off, it runs nothing and gives `None`.
    pub fn run(
        &self,
        name: &str,
        command: impl FnOnce() -> Command,
    ) -> Option<Result<Output, String>> {
        let mut terms = self.terms();
        let WatchTerms {
            timeout,
            cancellation,
            failure,
        } = terms.as_mut()?;
        if let Some(earlier) = failure {
            return Some(Err(earlier.clone()));
        }
        let cause = match SupervisedCommand::new(command(), *timeout).output(cancellation) {
            Ok((finished, output)) if finished.exit_code().is_some() => return Some(Ok(output)),
            Ok((finished, _)) if finished.timed_out() => {
                format!("{}, as --gate-timeout has it", finished.describe())
            }
            Ok((finished, _)) => finished.describe(),
            Err(error) => error.message,
        };
        Some(Err(failure
            .insert(format!(
                "`git {name}`, or a filter that it runs, gave no answer: {cause}"
            ))
            .clone()))
    }

    fn terms(&self) -> MutexGuard<'_, Option<WatchTerms>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for WatchGuard {
    fn drop(&mut self) {
        *self.0.terms() = None;
    }
}
