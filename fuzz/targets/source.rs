//! Checks that any two versions of a source file can be read, and that every rule points at a line
//! that the file has.
//!
//! The first byte picks the language, and a zero byte separates the two versions.
#![no_main]

use loopdb_fuzz::audit::change::Spot;
use loopdb_fuzz::audit::code::first_edit::first_test_edit;
use loopdb_fuzz::audit::findings::AuditFindings;
use loopdb_fuzz::audit::put_back::{GateCommand, PutBack};
use loopdb_fuzz::audit::rules::check_suppressed::suppressions;
use loopdb_fuzz::audit::rules::fits_the_tests::fits_the_tests;
use loopdb_fuzz::audit::rules::test_silenced::silenced;
use loopdb_fuzz::audit::rules::unfinished::unfinished;
use loopdb_fuzz::audit::rules::unread_source;
use loopdb_fuzz::one_file::{source_path, with_a_change_of};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, versions)) = data.split_first() else {
        return;
    };
    let folder = if choice % 2 == 0 { "src" } else { "tests" };
    let path = source_path(folder, choice / 2);

    with_a_change_of(&path, versions, |change, new| {
        unread_source::check(change, &mut AuditFindings::default());
        let edits = PutBack::new(change, &GateCommand::new("make test", true), &[]).all();
        let first_line = String::from_utf8_lossy(new.split(|&byte| byte == b'\n').next().unwrap());
        let spots: Vec<Spot> = [
            first_test_edit(change, &edits),
            fits_the_tests(change, None),
            unfinished(change),
            suppressions(change, &[]),
            silenced("test_a", None, change).into_iter().collect(),
            silenced(&first_line, None, change).into_iter().collect(),
        ]
        .concat();
        let lines = 1 + new.iter().filter(|&&byte| byte == b'\n').count();
        for spot in spots {
            assert!((1..=lines).contains(&spot.line), "{spot}");
        }
    });
});
