//! Sharing out work on many folders among the machine's cores.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::host::threads;

/// More threads than this mostly wait for the file system's locks.
const MOST_THREADS: usize = 8;

/// Calls `work` for each of `items` on several threads, and returns the results in no particular order.
pub fn map<Item: Sync, Output: Send>(
    items: &[Item],
    work: impl Fn(&Item) -> Output + Sync,
) -> Vec<Output> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let thread_count = cores.min(MOST_THREADS).min(items.len());
    let next = AtomicUsize::new(0);
    let work_until_none_is_left = || -> Vec<Output> {
        let take_one = || items.get(next.fetch_add(1, Ordering::Relaxed));
        std::iter::from_fn(take_one).map(&work).collect()
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..thread_count)
            .map(|_| scope.spawn(work_until_none_is_left))
            .collect();
        let mut results = work_until_none_is_left();
        results.extend(others.into_iter().flat_map(threads::join));
        results
    })
}
