//! Pointing at a line that the work changed or removed.

use crate::audit::change::Spot;
use crate::audit::code::lines::LineMap;

/// A spot in the `new` text of a file, where the line `old_line` of its `old` text used to be.
pub fn spot_at(path: &str, (old, new): (&str, &str), old_line: usize, what: String) -> Spot {
    let line = *LineMap::new(old, new).now_at(old_line).start();
    Spot {
        path: path.to_owned(),
        line: line.clamp(1, new.lines().count().max(1)),
        what,
    }
}
