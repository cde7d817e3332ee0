//! Tests accepting the reason `untracked-files`, which a green gets if the gates ran beside untracked files.

use crate::support::Sandbox;

#[test]
fn accepting_one_untracked_file_does_not_accept_another_on_the_same_tree() {
    let repo = Sandbox::repository();
    let record = "record 1 --new-run --gate test=true";
    let merge_gate = "verify 1 --require-green";
    repo.write("notes.txt", "");
    repo.ok(record);
    repo.loopdb(merge_gate).exits(1).prints("untracked-files");
    repo.ok("accept 1 --all --by Ada --why 'These are only notes.'");
    repo.ok(record);
    repo.ok(merge_gate);

    repo.git("clean -q -f notes.txt");
    repo.write("conftest.py", "");
    repo.ok(record);
    repo.loopdb(merge_gate).exits(1).prints("untracked-files");
}
