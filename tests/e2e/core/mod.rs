//! Tests recording a loop and reading it back.

mod brief;
mod budget;
mod closure;
mod config;
mod export;
mod history;
mod record;
mod reports;
mod store;
mod vectors;
mod wrong_values;

use serde_json::Value;

pub use crate::support::{GREEN, RED};
use crate::support::{Ran, Sandbox};

/// Records `report` for issue 42.
pub fn record_report(sandbox: &Sandbox, flags: &str, report: &Value) -> Ran {
    sandbox.loopdb_with_stdin(&format!("record 42 --gates - {flags}"), report.to_string())
}

/// Runs a command that must fail with `code`, and checks that it gave a hint and left the store as it was.
#[track_caller]
pub fn refused(sandbox: &Sandbox, line: &str, code: i32) -> Ran {
    let contents = || {
        sandbox
            .store()
            .join("ledger.db")
            .exists()
            .then(|| sandbox.ok("dump"))
    };
    let before = contents();
    let ran = sandbox
        .loopdb(line)
        .exits(code)
        .says("error: ")
        .says("\nhint: ");
    assert_eq!((ran.stdout.as_str(), contents()), ("", before), "{line}");
    ran
}

/// Returns `text` in each encoding and with each line ending that editors and shells save it with.
pub fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.into(),
        text.replace('\n', "\r\n").into(),
        windows.clone().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}
