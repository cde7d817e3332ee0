//! loopdb is the record of coding-agent loops. Its interface is the command line: see `loopdb --help`.

#![forbid(unsafe_code)]

mod cli;
mod engine;
mod host;
mod input;
mod model;
mod render;
mod store;

/// Runs the command line of this process.
pub fn main() -> std::process::ExitCode {
    // Once glibc has freed a block this large, it stops giving the heap back and faulting it in again.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 20)));
    cli::main().into()
}
