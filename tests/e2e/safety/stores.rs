//! Tests that a foreign, newer or damaged store is refused and left untouched, and who may read a new store.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::observe::{RED, tree};
use crate::support::{BINARY, Ran, Sandbox, words};

const DATABASE: &str = ".loopdb/ledger.db";

fn assert_refused_and_untouched(spoil: impl Fn(&Sandbox, Vec<u8>), cause: &str) {
    let sandbox = Sandbox::new();
    sandbox.record_notes(1, 2);
    spoil(&sandbox, fs::read(sandbox.path(DATABASE)).unwrap());
    let before = tree(&sandbox.root);
    for line in [
        &format!("record 1 {RED} --attach note"),
        "prune --retention 1",
        "prune 1 --forget",
        "history 1",
    ] {
        sandbox.loopdb(line).exits(4).says(cause).says("hint: ");
        assert!(
            tree(&sandbox.root) == before,
            "{line} changed a store that is {cause}"
        );
    }
}

#[test]
fn a_foreign_file_is_left_untouched() {
    assert_refused_and_untouched(
        |sandbox, _| sandbox.write(DATABASE, "my notes"),
        "not a loopdb store",
    );
    let another_programs = |sandbox: &Sandbox, _| {
        sandbox.write(DATABASE, "");
        sandbox
            .database()
            .execute_batch("CREATE TABLE mine (x)")
            .unwrap();
    };
    assert_refused_and_untouched(another_programs, "another program's");
}

#[test]
fn a_newer_store_is_left_untouched() {
    let upgrade = |sandbox: &Sandbox, _| {
        sandbox
            .database()
            .execute_batch("PRAGMA user_version = 4")
            .unwrap()
    };
    assert_refused_and_untouched(upgrade, "newer loopdb");
}

#[test]
fn a_damaged_store_is_left_untouched() {
    for length in [50, 4096, 100_000] {
        assert_refused_and_untouched(
            |sandbox, bytes| sandbox.write(DATABASE, &bytes[..length]),
            "damaged",
        );
    }
    let overwrite = |sandbox: &Sandbox, mut bytes: Vec<u8>| {
        bytes[8192..].fill(0x55);
        sandbox.write(DATABASE, bytes);
    };
    assert_refused_and_untouched(overwrite, "damaged");
    let lose_the_database = |sandbox: &Sandbox, _| {
        fs::rename(
            sandbox.path(DATABASE),
            sandbox.path(".loopdb/ledger.db-wal"),
        )
        .unwrap();
    };
    assert_refused_and_untouched(lose_the_database, "write-ahead log");
}

#[test]
fn somebody_elses_lock_file_is_not_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/lock", "precious");
    sandbox
        .loopdb(&format!("record 1 {RED} --store mine"))
        .exits(4)
        .says("not loopdb's");
    sandbox.record_notes(1, 1);
    fs::remove_file(sandbox.path(".loopdb/lock")).unwrap();
    symlink(sandbox.path("mine/lock"), sandbox.path(".loopdb/lock")).unwrap();
    sandbox
        .loopdb(&format!("record 1 {RED}"))
        .exits(4)
        .says("symbolic link");
    assert_eq!(sandbox.read("mine/lock"), "precious");
}

#[test]
fn a_store_in_a_worktree_hides_itself_and_nothing_else_from_git() {
    let sandbox = Sandbox::repository();
    sandbox.write("shared/mine", "x");
    for store in ["own", "shared"] {
        sandbox.ok(&format!("record 1 {RED} --store {store}"));
    }
    let status = sandbox.git("status --porcelain -uall");
    assert!(
        status.contains("shared/mine") && !status.contains("own/"),
        "{status}"
    );
}

/// Makes a store under `umask`, and returns the modes of its files and the modes of its folders.
fn modes(sandbox: &Sandbox, umask: &str) -> [BTreeSet<u32>; 2] {
    let mut shell = sandbox.program("sh");
    shell.args(["-c", &format!(r#"umask {umask}; exec "$@""#), "sh", BINARY]);
    Ran::of(shell.args(words(&format!("record 1 {RED} --attach README")))).exits(0);
    let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    let folders = ["", "outputs", "outputs/1"].map(|name| mode(sandbox.store().join(name)));
    [
        tree(&sandbox.store()).into_keys().map(mode).collect(),
        folders.into(),
    ]
}

#[test]
fn a_store_is_its_owners_alone_unless_git_shares_the_repository() {
    for (setting, umask, file, folder) in [
        ("false", "000", 0o600, 0o700),
        ("umask", "022", 0o600, 0o700),
        ("group", "077", 0o660, 0o770),
        ("all", "077", 0o664, 0o775),
        ("0640", "077", 0o640, 0o750),
    ] {
        let sandbox = Sandbox::repository();
        sandbox.git(&format!("config core.sharedRepository {setting}"));
        assert_eq!(
            modes(&sandbox, umask),
            [[file].into(), [folder].into()],
            "{setting}"
        );
    }
}

#[test]
fn a_folder_made_beforehand_sets_the_modes() {
    let sandbox = Sandbox::repository();
    fs::create_dir(sandbox.store()).unwrap();
    fs::set_permissions(sandbox.store(), Permissions::from_mode(0o750)).unwrap();
    assert_eq!(modes(&sandbox, "077"), [[0o640].into(), [0o750].into()]);
}
