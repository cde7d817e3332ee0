//! Checks that any input gives a hook event or a short error, and that an event means the same in
//! UTF-16.
#![no_main]

use loopdb_fuzz::input::{decode, hook_event};
use loopdb_fuzz::utf16;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let document = decode::read_text(data).unwrap();
    match hook_event::parse(&document) {
        Ok(event) => assert_eq!(
            hook_event::parse(&decode::read_text(&*utf16(&document)).unwrap()).unwrap(),
            event
        ),
        Err(error) => assert!((1..1000).contains(&error.message.len()), "{error}"),
    }
});
