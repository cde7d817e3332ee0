//! Fail points for the crash tests. Release builds have none.

/// Passes one fail point.
///
/// With `LOOPDB_FAULT=crash:N` the process dies at the Nth point that it passes. With `full:N` that
/// point fails as it would on a full disk, and with `panic:N` it panics. The fault is announced on
/// stderr, so a test can raise N until there is no Nth point.
#[cfg(debug_assertions)]
pub fn pass(name: &str) -> std::io::Result<()> {
    use std::sync::atomic::{AtomicU64, Ordering};

    static PASSED: AtomicU64 = AtomicU64::new(0);
    let Ok(fault) = std::env::var("LOOPDB_FAULT") else {
        return Ok(());
    };
    let here = (PASSED.fetch_add(1, Ordering::Relaxed) + 1).to_string();
    let Some((kind, _)) = fault.split_once(':').filter(|(_, number)| *number == here) else {
        return Ok(());
    };
    eprintln!("fault: {}", name.lines().next().unwrap_or_default());
    assert_ne!(kind, "panic");
    if kind == "crash" {
        rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL)?;
    }
    Err(rustix::io::Errno::NOSPC.into())
}

#[cfg(not(debug_assertions))]
#[inline]
pub fn pass(_name: &str) -> std::io::Result<()> {
    Ok(())
}
