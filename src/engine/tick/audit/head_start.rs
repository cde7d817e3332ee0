//! Work that an audit will need, begun on another thread while the tick's gates are still running.
//!
//! Compiling the queries of a language takes up to half a second, and copying a `node_modules` takes longer. Neither
//! depends on what the gates say, and gates usually run for longer than both. Nothing that is done here is trusted
//! without a check, so a verdict is the same with a head start and without one.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::audit::code::outline::compile_queries_for;
use crate::audit::code::paths::is_code;
use crate::host::cancellation::Cancellation;
use crate::host::git_tree::changed_paths;
use crate::host::repository::Repository;
use crate::host::scratch::{EarlyScratch, ScratchNeeds};

/// The work begins only once the gates have run for this long. Quicker gates would hide none of it, and if they are red
/// it would be wasted.
const DELAY: Duration = Duration::from_millis(200);

/// A handle on that work. The default one stands for no work. Dropping the last clone ends the work and removes its files.
#[derive(Clone, Default)]
pub struct HeadStart(Rc<RefCell<Option<HeadStartThread>>>);

/// What the other thread is to do.
pub struct HeadStartTask {
    pub repository: Repository,
    /// The commit at which the work began.
    pub start: String,
    /// The commit that the gates judge.
    pub end: String,
    /// It is set if a green is sure to need a scratch checkout.
    pub scratch_needs: Option<ScratchNeeds>,
    /// How long a git filter may take.
    pub git_timeout: Option<Duration>,
    pub cancellation: Cancellation,
}

struct HeadStartThread {
    /// A message ends the [`DELAY`] early.
    wake_up: Sender<()>,
    is_unwanted: Arc<AtomicBool>,
    handle: Option<JoinHandle<Option<EarlyScratch>>>,
}

impl HeadStart {
    pub fn begin(task: HeadStartTask) -> Self {
        let (wake_up, alarm) = mpsc::channel();
        let is_unwanted = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_unwanted);
        // If no thread can be started, the audit does all its work itself.
        let spawned = thread::Builder::new().spawn(move || task.run(&alarm, &flag));
        let thread = HeadStartThread {
            wake_up,
            is_unwanted,
            handle: spawned.ok(),
        };
        Self(Rc::new(RefCell::new(Some(thread))))
    }

    /// Waits for the copies to be finished, and returns the scratch folder that holds them, if one was made.
    pub fn take_scratch(&self) -> Option<EarlyScratch> {
        self.0.take()?.join()
    }
}

impl HeadStartThread {
    fn join(&mut self) -> Option<EarlyScratch> {
        // This fails only if the thread has ended already.
        let _ = self.wake_up.send(());
        self.handle.take()?.join().ok()?
    }
}

impl Drop for HeadStartThread {
    fn drop(&mut self) {
        self.is_unwanted.store(true, Ordering::Relaxed);
        self.join();
    }
}

impl HeadStartTask {
    /// No failure is reported from here. The audit meets the same failure when it does the work itself.
    fn run(self, alarm: &Receiver<()>, is_unwanted: &AtomicBool) -> Option<EarlyScratch> {
        let gates_have_ended = alarm.recv_timeout(DELAY).is_ok();
        let is_unwanted =
            || is_unwanted.load(Ordering::Relaxed) || self.cancellation.is_requested();
        if is_unwanted() {
            return None;
        }
        let changed = changed_paths(&self.repository.git, &self.start, &self.end).ok()?;
        // A change to docs alone is audited with no checkout.
        let changes_code = changed.iter().any(|path| is_code(path));
        // Nobody waits for this thread. Whoever needs a language first compiles it, and the other waits for that.
        let _ = thread::Builder::new().spawn(move || compile_queries_for(&changed));

        let needs = self.scratch_needs.as_ref();
        let needs = needs.filter(|_| changes_code && !gates_have_ended)?;
        let _watch = needs
            .filter_watch
            .turn_on(self.git_timeout, &self.cancellation);
        EarlyScratch::copy_ahead(&self.repository, needs, &is_unwanted).ok()
    }
}
