//! Tests the gates that `loopdb init` finds, and the settings that it edits.

mod builds;
mod projects;
mod removal;
mod settings;

use crate::support::Sandbox;

const MAKEFILE: (&str, &str) = ("Makefile", "test:\n\tgrep -qx 42 answer\n");

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::repository();
    files
        .iter()
        .for_each(|(name, content)| sandbox.write(name, content));
    sandbox
}

/// Lists every file and folder outside `.git`, with each file's size and checksum.
fn contents(sandbox: &Sandbox) -> String {
    sandbox.script("find . -name .git -prune -o -print -type f -exec cksum {} + | sort")
}

/// Runs an `init` that must fail, and checks that it wrote nothing.
#[track_caller]
fn refused(sandbox: &Sandbox, flags: &str, cause: &str) {
    let before = contents(sandbox);
    sandbox
        .loopdb(&format!("init {flags}"))
        .exits(2)
        .says(cause)
        .says("\nhint: ");
    assert_eq!(contents(sandbox), before);
}
