//! Tests old and new releases of git, with a wrapper that gives a false version. `tests/real/git-releases.sh` tries the
//! real ones.

use crate::support::{Ran, Sandbox};

/// Puts a git in the sandbox that says it is `version`, and notes the arguments of each call.
fn pretend(sandbox: &Sandbox, version: &str) {
    sandbox.wrap_git(&format!(
        r#"echo "$*" >>"$HOME/calls"
[ "$1" != version ] || exec echo 'git version {version}'"#
    ));
    sandbox.write("../calls", "");
}

fn loopdb(sandbox: &Sandbox, line: &str) -> Ran {
    let folder = sandbox.path("../bin");
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    Ran::of(sandbox.command(line).env("PATH", path))
}

#[test]
fn a_git_before_2_34_is_refused_by_name() {
    let sandbox = Sandbox::repository();
    pretend(&sandbox, "2.33.8 (Apple Git-1)");
    for line in [
        "record 1 --gate t=true",
        "start 1 --gate t=true",
        "audit 1 --base HEAD --gate t=true",
        "run 1 --brief README --gate t=true --agent true",
    ] {
        loopdb(&sandbox, line)
            .exits(2)
            .says("git 2.33.8 is too old: loopdb needs git 2.34 or later");
    }
    loopdb(&sandbox, "record 1 --gate t=true --no-git").exits(0);
    loopdb(&sandbox, "history 1").exits(0);
}

#[test]
fn only_the_record_that_opens_a_run_asks_for_the_version() {
    let sandbox = Sandbox::repository();
    pretend(&sandbox, "2.34.0");
    for _ in 0..3 {
        loopdb(&sandbox, "record 1 --gate-result t=fail --max-iterations 9").exits(0);
    }
    let calls = sandbox.read("../calls");
    assert_eq!(calls.lines().filter(|call| *call == "version").count(), 1);
}

#[test]
fn hooks_in_the_config_are_turned_off_for_a_scratch_checkout() {
    let sandbox = Sandbox::repository();
    sandbox.commit("value", "good\n");
    sandbox.git("config hook.a=b.event post-index-change");
    sandbox.git("config hook.a=b.command 'touch \"$HOME/hook-ran\"'");
    pretend(&sandbox, "2.54.0");
    let gate = "t=git config hook.a=b.enabled >>$HOME/enabled; test -e value";
    loopdb(&sandbox, &format!("audit 1 --base HEAD^ --gate '{gate}'")).exits(0);
    let calls = sandbox.read("../calls");
    let checkout = calls.lines().find(|call| call.contains("read-tree"));
    assert!(checkout.unwrap().contains("--config-env=hook.a=b.enabled="));
    assert!(sandbox.read("../enabled").starts_with("false\n"));
    assert!(!sandbox.path("../hook-ran").exists());
}
