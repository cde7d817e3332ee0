//! Checks that any two versions of a setup file can be mixed under any gate command, and that no
//! other file is ever edited.
//!
//! The first byte picks the file, and a zero byte separates the two versions. The new version also
//! serves as the gate's command, which feeds the shell splitter, and as a checker's log.
#![no_main]

use std::path::Path;

use loopdb_fuzz::audit::put_back::{GateCommand, PutBack, changes_dependencies, final_tests};
use loopdb_fuzz::audit::rules::check_suppressed::suppressions;
use loopdb_fuzz::input::lint_findings;
use loopdb_fuzz::one_file::with_a_change_of;

const FILES: &str = "Makefile justfile test.sh package.json tsconfig.json Cargo.toml pyproject.toml setup.cfg \
    go.mod pom.xml build.gradle Gemfile CMakeLists.txt README.md";

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, versions)) = data.split_first() else {
        return;
    };
    let files: Vec<&str> = FILES.split_whitespace().collect();
    let path = files[usize::from(choice) % files.len()];

    with_a_change_of(path, versions, |change, new| {
        let new = String::from_utf8_lossy(new);
        let findings = lint_findings::read(&new, Path::new("/repository"));
        changes_dependencies(change);
        assert!(
            suppressions(change, &findings)
                .iter()
                .all(|spot| spot.path == path)
        );
        for command in ["make test", "npm test", "sh test.sh", &new] {
            let gate = GateCommand::new(command, false);
            let mut edits = PutBack::new(change, &gate, &findings).all();
            edits.extend(final_tests(change, &gate));
            assert!(edits.iter().all(|edit| edit.path() == path));
        }
    });
});
