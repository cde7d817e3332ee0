//! Ctrl-C and SIGTERM. They end loopdb at once, which the store is built to survive, unless a child has to go first.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::model::error::{Error, Kind, Result, exit};

static EXIT_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn install() {
    // If a handler cannot be set, the default action still ends the program.
    for signal in [SIGINT, SIGTERM] {
        let _ = flag::register_conditional_shutdown(signal, exit::signalled(signal).into(), Arc::clone(&EXIT_AT_ONCE));
        let _ = flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize);
    }
    // Handled, a file size limit becomes a failed write with an error message.
    let _ = flag::register(SIGXFSZ, Arc::default());
}

/// While one exists, a signal is only noted.
pub struct Deferred(());

impl Deferred {
    pub fn begin() -> Self {
        EXIT_AT_ONCE.store(false, SeqCst);
        Self(())
    }

    pub fn is_pending(&self) -> bool {
        RECEIVED.load(SeqCst) != 0
    }

    /// Fails if a signal came in the meantime.
    pub fn end(self) -> Result<()> {
        drop(self);
        match RECEIVED.load(SeqCst) {
            0 => Ok(()),
            signal => Err(Error::new(Kind::Signalled(signal as i32), "interrupted: no iteration was spent")),
        }
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        EXIT_AT_ONCE.store(true, SeqCst);
    }
}
