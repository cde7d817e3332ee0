//! Relocating the paths in a file, if it is text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::relocation::Relocation;

/// A larger file is taken for data, not settings, so it is copied as it is.
const LARGEST_RELOCATED_FILE: u64 = 64 << 20;
/// A file is binary if it has a zero byte within this many bytes of its start. git uses the same rule.
const SNIFFED_BYTES: u64 = 8000;

const UTF_16_LITTLE_ENDIAN: [u8; 2] = [0xFF, 0xFE];
const UTF_16_BIG_ENDIAN: [u8; 2] = [0xFE, 0xFF];

pub fn is_binary(file: &Path) -> io::Result<bool> {
    Ok(start_if_text(&File::open(file)?)?.is_none())
}

/// Returns the content of `file` with its paths relocated, or None if that would change nothing.
pub fn relocated(file: &Path, relocation: &Relocation) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(file)?;
    let content = read_if_text(&file, file.metadata()?.len())?;
    Ok(content.and_then(|content| relocated_content(&content, relocation)))
}

/// Reads a file whose size is `length`. Returns None if it is binary, or too large to hold settings.
pub fn read_if_text(file: &File, length: u64) -> io::Result<Option<Vec<u8>>> {
    if length > LARGEST_RELOCATED_FILE {
        return Ok(None);
    }
    let Some(mut content) = start_if_text(file)? else {
        return Ok(None);
    };
    if content.len() as u64 == SNIFFED_BYTES {
        let mut rest = file;
        rest.read_to_end(&mut content)?;
    }
    Ok(Some(content))
}

/// Returns the `content` of a text file with its paths relocated, or None if that would change nothing.
pub fn relocated_content(content: &[u8], relocation: &Relocation) -> Option<Vec<u8>> {
    if content.starts_with(&UTF_16_LITTLE_ENDIAN) {
        relocated_utf_16(content, relocation, u16::from_le_bytes, u16::to_le_bytes)
    } else if content.starts_with(&UTF_16_BIG_ENDIAN) {
        relocated_utf_16(content, relocation, u16::from_be_bytes, u16::to_be_bytes)
    } else {
        // A zero byte further on shows that the file is binary after all.
        relocation.text(content).filter(|text| !text.contains(&0))
    }
}

/// Reads the first bytes of a file, and returns them unless they show that it is binary.
fn start_if_text(file: &File) -> io::Result<Option<Vec<u8>>> {
    let mut start = Vec::with_capacity(SNIFFED_BYTES as usize);
    file.take(SNIFFED_BYTES).read_to_end(&mut start)?;
    let is_utf_16 =
        start.starts_with(&UTF_16_LITTLE_ENDIAN) || start.starts_with(&UTF_16_BIG_ENDIAN);
    Ok((is_utf_16 || !start.contains(&0)).then_some(start))
}

fn relocated_utf_16(
    content: &[u8],
    relocation: &Relocation,
    decode: fn([u8; 2]) -> u16,
    encode: fn(u16) -> [u8; 2],
) -> Option<Vec<u8>> {
    let (pairs, []) = content.as_chunks() else {
        return None;
    };
    let units: Vec<u16> = pairs.iter().copied().map(decode).collect();
    let relocated = relocation.text(String::from_utf16(&units).ok()?.as_bytes())?;
    let relocated = String::from_utf8(relocated).ok()?;
    Some(relocated.encode_utf16().flat_map(encode).collect())
}
