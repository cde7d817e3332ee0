//! The debug log that `LOOPDB_LOG` turns on. It goes to stderr.

use std::io;

use tracing::level_filters::LevelFilter;

use super::terminal;
use crate::engine;
use crate::render::style::harmless;

/// Redacts secrets on the way to stderr. That works because each write is one whole line of the log.
struct RedactedStderr;

impl io::Write for RedactedStderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        terminal::say(
            &(harmless(engine::redacted(&String::from_utf8_lossy(line)).trim_end()) + "\n"),
        );
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start() {
    let Some(wanted) = std::env::var_os("LOOPDB_LOG").filter(|level| !level.is_empty()) else {
        return;
    };
    match wanted.to_string_lossy().trim().parse::<LevelFilter>() {
        Ok(level) => tracing_subscriber::fmt()
            .with_max_level(level)
            .with_writer(|| RedactedStderr)
            .init(),
        Err(_) => terminal::warn(&format!(
            "LOOPDB_LOG is {}, which is no level; try debug",
            wanted.display()
        )),
    }
}
