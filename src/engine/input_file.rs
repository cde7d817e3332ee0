//! Opening a file that the command line names. The name `-` stands for stdin.

use std::io::{self, Read};
use std::path::Path;

use crate::input::decode::{self, Limit, Limited};

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The file's name for use in a message.
pub fn name(path: &Path) -> String {
    if is_stdin(path) {
        "stdin".to_owned()
    } else {
        path.display().to_string()
    }
}

pub fn open_within(path: &Path, limit: Limit) -> io::Result<Box<dyn Read>> {
    if is_stdin(path) {
        return Ok(Box::new(Limited::new(io::stdin(), limit)));
    }
    Ok(Box::new(decode::open(path, limit)?))
}
