//! Stopping loopdb on request. Its child processes are ended first, and no tick is begun afterwards.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::model::error::{Error, Kind, Result, exit};

/// Tells whether loopdb has been asked to stop. Its clones share that answer.
#[derive(Clone)]
pub struct Cancellation {
    signal: Arc<AtomicUsize>,
    running_children: Arc<Mutex<usize>>,
    /// Whether that count is 0, in a form that a signal handler can read.
    is_childless: Arc<AtomicBool>,
}

/// Counts as one running child for as long as it lives.
pub struct ChildGuard<'a>(&'a Cancellation);

impl Cancellation {
    /// Whoever holds `signal` cancels, from any thread, by storing a signal's number in it.
    pub fn by_flag(signal: Arc<AtomicUsize>) -> Self {
        Self {
            signal,
            running_children: Arc::default(),
            is_childless: Arc::new(AtomicBool::new(true)),
        }
    }

    /// Lets Ctrl-C, SIGTERM and a closed terminal cancel. If no child is running, loopdb exits at once, which the store
    /// is built to survive.
    pub fn by_signals() -> Self {
        Self::by_signals_exiting_with(exit::signalled)
    }

    /// Works like [`Self::by_signals`], with the exit code that `exit_code` gives for the signal's number.
    pub fn by_signals_exiting_with(exit_code: fn(i32) -> u8) -> Self {
        let cancellation = Self::by_flag(Arc::default());
        let hangup = is_known_not_to_be_ignored(SIGHUP).then_some(SIGHUP);
        // If a handler cannot be set, the default action still ends the program.
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup) {
            let is_childless = Arc::clone(&cancellation.is_childless);
            let _ =
                flag::register_conditional_shutdown(signal, exit_code(signal).into(), is_childless);
            let _ = flag::register_usize(signal, Arc::clone(&cancellation.signal), signal as usize);
        }
        // With a handler, reaching the limit on file size becomes a failed write with an error message.
        let _ = flag::register(SIGXFSZ, Arc::default());
        cancellation
    }

    pub fn is_requested(&self) -> bool {
        self.signal.load(SeqCst) != 0
    }

    /// Fails once cancelling has been asked for.
    pub fn check(&self) -> Result<()> {
        match self.signal.load(SeqCst) {
            0 => Ok(()),
            signal => Err(Error::new(
                Kind::Signalled(signal as i32),
                "interrupted: no iteration was spent",
            )
            .hint("nothing is lost: run the same command again to go on")),
        }
    }

    /// Sleeps, and fails as soon as cancelling is asked for. The time for which the machine is suspended counts as
    /// slept.
    pub fn sleep(&self, length: Duration) -> Result<()> {
        let (began, began_on_the_clock) = (Instant::now(), SystemTime::now());
        loop {
            self.check()?;
            let left = length.saturating_sub(
                began
                    .elapsed()
                    .max(began_on_the_clock.elapsed().unwrap_or_default()),
            );
            if left.is_zero() {
                return Ok(());
            }
            std::thread::sleep(left.min(Duration::from_millis(100)));
        }
    }

    /// Does `work` as if cancelling had not been asked for.
    pub fn suspended_for<T>(&self, work: impl FnOnce() -> T) -> T {
        let signal = self.signal.swap(0, SeqCst);
        let done = work();
        self.signal.fetch_max(signal, SeqCst);
        done
    }

    /// While the guard lives, a signal only asks to cancel, so that the child can be ended in good order.
    pub fn guard_a_child(&self) -> ChildGuard<'_> {
        self.count_children(|count| count + 1);
        ChildGuard(self)
    }

    fn count_children(&self, change: fn(usize) -> usize) {
        let mut count = self
            .running_children
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *count = change(*count);
        self.is_childless.store(*count == 0, SeqCst);
    }
}

/// Whether `signal` is known not to be ignored, as it is under `nohup`. A handler would undo that choice, so none is
/// set if the system does not tell. The signal then ends loopdb at once, and its watchdogs clean up.
fn is_known_not_to_be_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) == 0)
}

impl Drop for ChildGuard<'_> {
    fn drop(&mut self) {
        self.0.count_children(|count| count - 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_waits_for_the_last_child() {
        let cancellation = Cancellation::by_flag(Arc::default());
        let (first, second) = (cancellation.guard_a_child(), cancellation.guard_a_child());
        drop(first);
        assert!(!cancellation.is_childless.load(SeqCst));
        drop(second);
        assert!(cancellation.is_childless.load(SeqCst));
    }
}
