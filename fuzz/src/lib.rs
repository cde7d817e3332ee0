//! Includes loopdb's readers and rules, which its own library keeps private, and adds the helpers
//! that the fuzz targets share.

#[path = "../../src/audit/mod.rs"]
pub mod audit;
#[path = "../../src/ecosystem/mod.rs"]
pub mod ecosystem;
#[path = "../../src/input/mod.rs"]
pub mod input;
#[path = "../../src/model/mod.rs"]
pub mod model;
pub mod one_file;

/// Asserts that `text` is safe to store and show. It may have no control character except a tab or
/// a line end.
#[track_caller]
pub fn assert_plain(text: &str) {
    assert!(
        !text.contains(|c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r')),
        "{text:?}"
    );
}

/// Encodes `text` as UTF-16 with a byte-order mark, as PowerShell's `>` saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    [0xfeff]
        .into_iter()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// Returns a size for the pieces in which a stream is read. It varies with the input.
pub fn piece_size(data: &[u8]) -> usize {
    data.len() % 61 + 1
}
