//! Waiting for a helper thread.

use std::thread::ScopedJoinHandle;

/// The thread's result. If it panicked, the same panic continues in the caller.
pub fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
