//! Checks that a stream is redacted in the same way as the whole text, and that no text around a
//! token lets it through.
#![no_main]

use loopdb_fuzz::input::redact::Redactor;
use loopdb_fuzz::input::stream::{Plain, RedactingStream};
use loopdb_fuzz::{assert_plain, piece_size};

const TOKEN_BODY: &str = "Fuzz0123456789Fuzz0123456789Fuzz0123";
/// The offset at which the stream makes its first cut, once it holds a mebibyte.
const FIRST_CUT: usize = (1 << 20) - 65 * 1024;

fn streamed(data: &[u8], size: usize) -> String {
    let redactor = Redactor::default();
    let (mut plain, mut stream, mut clean) = (
        Plain::default(),
        RedactingStream::new(&redactor),
        String::new(),
    );
    for piece in data.chunks(size).chain([&[][..]]) {
        stream.push(plain.push(piece), &mut |text| clean.push_str(text));
    }
    stream.finish(&mut |text| clean.push_str(text));
    clean
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let clean = |text: &str| Redactor::default().clean(text);
    // The leading newline keeps the input from starting with a byte-order mark.
    let data = [b"\n", data].concat();
    let text = String::from_utf8_lossy(&data);
    let whole = clean(&text);
    assert_plain(&whole);
    assert_eq!(streamed(&data, piece_size(&data)), whole);
    if !whole.contains(TOKEN_BODY) {
        assert!(!clean(&format!("{text}\nghp_{TOKEN_BODY} {text}")).contains(TOKEN_BODY));
    }
    // A long stream is slow, so only a few inputs are placed across the cut.
    if data.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 512 == 0 {
        let long = format!(
            "{}{text}\n{}",
            ".".repeat(FIRST_CUT - text.len() / 2),
            ".".repeat(1 << 17)
        );
        assert!(streamed(long.as_bytes(), 1 << 16) == clean(&long));
    }
});
