//! Checks that every function of any source file can be emptied for a probe, and that emptying only
//! adds text. All of the old file must still be there, including bytes that are not UTF-8.
//!
//! The first byte picks the language, and a zero byte separates two versions of the file.
#![no_main]

use loopdb_fuzz::audit::probes::function::file_with;
use loopdb_fuzz::audit::probes::touched::touched_functions;
use loopdb_fuzz::one_file::{source_path, with_a_change_of};

/// True if `emptied` has all the bytes of `original` in order. Semicolons are not compared, because
/// the one after a constructor's first call is written anew.
fn keeps_the_text(original: &[u8], emptied: &[u8]) -> bool {
    let mut remaining = emptied.iter();
    let mut wanted = original.iter().filter(|&&byte| byte != b';');
    wanted.all(|byte| remaining.any(|other| other == byte))
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, versions)) = data.split_first() else {
        return;
    };
    let path = source_path("src", choice);
    with_a_change_of(&path, versions, |change, new| {
        for touched in touched_functions(change) {
            for body in touched.now.emptied_bodies() {
                let emptied = file_with(change.end, &path, &[&body]);
                assert_ne!(emptied, new);
                assert!(keeps_the_text(new, &emptied));
            }
        }
    });
});
