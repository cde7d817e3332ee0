//! Sharing work with a helper thread.

use std::sync::mpsc;
use std::thread::ScopedJoinHandle;

use crate::model::error::{Error, Result};

/// Hands a batch of items to the other thread. It fails once that has stopped.
pub type SendBatch<'a, T> = &'a dyn Fn(Vec<T>) -> Result<()>;

/// The thread's result. If it panicked, the same panic continues in the caller.
pub fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Adds up, in order, the items that `read` produces on another thread. Waking a thread is slow, so the items are
/// handed over in batches.
pub fn fold_ahead<T: Send, Sum>(
    read: impl FnOnce(SendBatch<T>) -> Result<()> + Send,
    mut sum: Sum,
    mut add: impl FnMut(Sum, &mut T) -> Result<Sum>,
) -> Result<Sum> {
    std::thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(1);
        // Memory is freed much faster by the thread that allocated it, so each batch goes back there.
        let (give_back, spent_batches) = mpsc::channel();
        let reading = scope.spawn(move || {
            read(&|batch| {
                spent_batches.try_iter().for_each(drop);
                sender
                    .send(batch)
                    .map_err(|_| Error::store("the merge has ended"))
            })
        });
        for mut batch in batches {
            sum = batch.iter_mut().try_fold(sum, &mut add)?;
            // This fails only once the reader has finished.
            let _ = give_back.send(batch);
        }
        join(reading).map(|()| sum)
    })
}
