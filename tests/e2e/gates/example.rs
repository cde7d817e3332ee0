//! Tests `examples/red-to-green.sh`.

use crate::support::{BINARY, Ran, Sandbox, project};

#[test]
fn the_example_catches_a_false_green_reaches_a_sound_one_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    let temporary = sandbox.path("a temporary folder");
    std::fs::create_dir(&temporary).unwrap();
    let mut example = sandbox.program("sh");
    example
        .arg(project("examples/red-to-green.sh"))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    example
        .env("LOOPDB", BINARY)
        .env("TMPDIR", &temporary)
        .env("LOOPDB_STORE", temporary.join("store"));
    for _ in 0..2 {
        let ran = Ran::of(&mut example).exits(0);
        assert_eq!(ran.stderr, "");
        ran.prints("the work was sent back")
            .prints("test-silenced at tests/slug_test.sh")
            .prints("**Verdict: sound**")
            .prints("## Loop outcome: done")
            .prints("Ready to merge");
        assert_eq!(std::fs::read_dir(&temporary).unwrap().count(), 0);
    }
}
