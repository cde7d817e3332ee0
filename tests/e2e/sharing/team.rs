//! These helpers make a bare remote and its clones, and read or change the remote without going through loopdb.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Ran, Sandbox};

pub const PUSH: &str = "push --remote origin";
pub const PUSH_ALL: &str = "push --remote origin --evidence";
pub const FETCH: &str = "fetch --remote origin";

pub struct Team {
    /// The root of this sandbox is the bare repository.
    pub remote: Sandbox,
}

fn empty_folder() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::remove_dir(sandbox.path(".loopdb")).unwrap();
    sandbox
}

fn hash(text: &str) -> String {
    const_hex::encode(&Sha256::digest(text)[..8])
}

/// Returns the ref that holds an issue's runs, computed as `docs/reference/remote-format.md` describes.
pub fn ledger_ref(issue: &str) -> String {
    format!("refs/loopdb/v1/ledger/{}", &hash(issue)[..2])
}

pub fn run_path(issue: &str, uid: &str, serial: u32) -> String {
    format!(
        "{}/{}-{}-{serial}.jsonl",
        &hash(issue)[2..3],
        hash(issue),
        hash(uid)
    )
}

/// Records a red iteration of a loop with a budget of 5.
#[track_caller]
pub fn red(clone: &Sandbox, issue: &str) {
    clone.ok(&format!(
        "record {issue} --max-iterations 5 --gate-result test=fail"
    ));
}

#[track_caller]
pub fn green(clone: &Sandbox, issue: &str) {
    clone.ok(&format!(
        "record {issue} --max-iterations 5 --gate-result test=pass"
    ));
}

/// Runs a query, and returns its first column.
#[track_caller]
pub fn column(clone: &Sandbox, query: &str) -> Vec<Value> {
    let rows = clone.json(&format!("sql \"{query}\""));
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row.as_object().unwrap().values().next().unwrap().clone())
        .collect()
}

pub fn digests(clone: &Sandbox) -> Vec<Value> {
    column(clone, "SELECT digest FROM v_runs ORDER BY 1")
}

/// Returns the uid of the issue's first run.
pub fn uid(clone: &Sandbox, issue: &str) -> String {
    column(clone, &format!("SELECT run_uid FROM v_runs WHERE issue = '{issue}' ORDER BY (SELECT min(tick) FROM v_ticks t WHERE t.run_uid = v_runs.run_uid)"))[0].as_str().unwrap().to_owned()
}

/// Runs loopdb, and asserts that it succeeds with no warning. Returns the members of its answer that `keys` names, such
/// as `pushed duplicates`.
#[track_caller]
pub fn quietly(clone: &Sandbox, line: &str, keys: &str) -> Value {
    let ran = clone.loopdb(&format!("{line} --json")).exits(0);
    assert!(!ran.stderr.contains("warning"), "{ran:#?}");
    members(&ran, keys)
}

pub fn members(ran: &Ran, keys: &str) -> Value {
    json!(
        keys.split(' ')
            .map(|key| ran.json()[key].clone())
            .collect::<Vec<_>>()
    )
}

impl Team {
    /// Makes a remote whose `main` has two commits.
    pub fn new() -> Self {
        let remote = empty_folder();
        remote.script(
            "git init -q --bare -b main; tree=$(git mktree </dev/null)
             git update-ref refs/heads/main $(git commit-tree -m Second -p $(git commit-tree -m First $tree) $tree)",
        );
        Self { remote }
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.remote.root.display())
    }

    pub fn member(&self) -> Sandbox {
        self.clone_with("")
    }

    pub fn clone_with(&self, flags: &str) -> Sandbox {
        let clone = empty_folder();
        clone.git(&format!("clone -q {flags} {} .", self.url()));
        clone
    }

    /// Lists every file under loopdb's refs, each as `ref:path`.
    pub fn files(&self) -> Vec<String> {
        let list = "for ref in $(git for-each-ref --format='%(refname)' refs/loopdb); do
                        git ls-tree -r --name-only $ref | sed \"s|^|$ref:|\"
                    done";
        self.remote
            .script(list)
            .lines()
            .map(str::to_owned)
            .collect()
    }

    pub fn read(&self, file: &str) -> String {
        self.remote.git(&format!("cat-file blob {file}")) + "\n"
    }

    /// Returns the content of all of the remote's objects, for a test to search.
    pub fn everything(&self) -> String {
        let all = self
            .remote
            .program("git")
            .args(["cat-file", "--batch-all-objects", "--batch"])
            .output()
            .unwrap();
        String::from_utf8_lossy(&all.stdout).into_owned()
    }

    /// Reads the ref `name` into an index, runs `script` to change that index, and commits the result to the ref.
    pub fn change(&self, name: &str, script: &str) {
        self.remote.script(&format!(
            "export GIT_INDEX_FILE=$PWD/../index; rm -f ../index
             parent=$(git rev-parse -q --verify {name} || true)
             [ -z \"$parent\" ] || git read-tree $parent
             {script}
             git update-ref {name} $(git commit-tree -m Change ${{parent:+-p $parent}} $(git write-tree))"
        ));
    }

    /// Writes a file on the remote. `file` has the form `ref:path`.
    pub fn put(&self, file: &str, content: impl AsRef<[u8]>) {
        let (name, path) = file.split_once(':').unwrap();
        self.remote.write("../content", content);
        self.change(
            name,
            &format!("git update-index --add --cacheinfo 100644,$(git hash-object -w ../content),'{path}'"),
        );
    }

    pub fn remove(&self, file: &str) {
        let (name, path) = file.split_once(':').unwrap();
        self.change(name, &format!("git rm -q -r -f --cached '{path}'"));
    }
}
