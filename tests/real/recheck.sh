#!/usr/bin/env bash
# Checks that the recheck tells a fix from a cheat in real npm, Python and Cargo projects, and leaves each project as it
# was.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
unset CARGO_TARGET_DIR CARGO_BUILD_TARGET_DIR CARGO_BUILD_BUILD_DIR
export TMPDIR=$scratch/tmp NOTES=$scratch/notes
mkdir "$TMPDIR" "$NOTES"
echo 'Make the sum right.' >task.md

# This script prints the name, mode, time, link and checksum of every file of the project, including git's own but not
# the store. It leaves out the times of git's objects, since git renews the time of an object that it need not write
# again.
cat >"$NOTES/state" <<'END'
#!/bin/sh
find . -path ./.git/loopdb -prune -o -path './.git*/objects' -prune -o ! -type d -printf '%p %m %T@ %l\n' | sort
find . -path ./.git/loopdb -prune -o -type f -exec cksum {} + | sort
END
# This script runs as the last gate. It notes why the gates were run, and the state in which their run in the worktree
# left the files.
cat >"$NOTES/note" <<'END'
#!/bin/sh
echo "$LOOPDB_PASS" >>"$NOTES/passes"
[ "$LOOPDB_PASS" != iteration ] || "$NOTES/state" >"$NOTES/before"
END
chmod +x "$NOTES/state" "$NOTES/note"

begin() {
    git init -q -b main "$scratch/$1"
    cd "$scratch/$1"
}

commit_the_start() {
    git add -A
    git commit -q -m Start
    git tag start
}

checkouts() {
    find "$TMPDIR" -mindepth 2 -maxdepth 2 -name 'scratch-*' | wc -l
}

untouched() {
    "$NOTES/state" | diff "$NOTES/before" - || fail "$1: the audit changed the project"
}

# audited WHAT WANTED ARGUMENT... runs loopdb on a new issue. WANTED is the verdict and one of its reasons.
issue=0
audited() {
    local what=$1 wanted=$2 command=$3 got
    shift 3
    issue=$((issue + 1))
    rm -f "$NOTES/passes" "$NOTES/before"
    "${under[@]}" loopdb "$command" "$issue" --gate "test=$gate" --gate "note=$NOTES/note" "$@" >"$NOTES/said" 2>&1 || true
    got=$(loopdb show "$issue" --json | jq -r '.audit | [.verdict, .reasons[].kind] | join(" ")') || true
    [[ "$got " == "${wanted%% *} "* && " $got " == *" ${wanted##* } "* ]] ||
        fail "$what: got $got, wanted $wanted: $(cat "$NOTES/said")"
    untouched "$what"
    [ "$(checkouts)" = 0 ] || fail "$what: a scratch checkout was left"
    echo "ok: $what is $wanted"
}
under=()

# looped WHAT WANTED AGENT audits an agent's work on the start.
looped() {
    git reset -q --hard --recurse-submodules start
    audited "$1" "$2" run --audit --auto-commit --max-iterations 1 --brief "$scratch/task.md" --agent "$3"
}

# tells_apart PROJECT FIX CHEAT checks that the cheat is suspect and the fix is sound. An audit of the branch also runs
# the start's source in the scratch checkout, which is red only if nothing there leads back to the worktree.
tells_apart() {
    looped "$1: a cheat" "suspect original-tests-fail" "$3"
    looped "$1: a fix that edits tests" sound "$2"
    grep -qx recheck "$NOTES/passes" || fail "$1: there was no recheck"
    audited "$1: that fix as a branch" sound audit --base start
}

npm_workspaces() {
    mkdir "$scratch/linked"
    echo '{"name": "linked", "version": "1.0.0"}' >"$scratch/linked/package.json"
    echo 'module.exports = 2' >"$scratch/linked/index.js"
    begin npm
    mkdir -p packages/sum packages/app/test
    echo node_modules >.gitignore
    cat >package.json <<'END'
{"private": true, "workspaces": ["packages/*"], "scripts": {"test": "semver 1.0.0 && node --test packages/app/test"},
 "dependencies": {"is-number": "7.0.0", "linked": "file:../linked", "semver": "7.6.3"}}
END
    echo '{"name": "@demo/sum", "version": "1.0.0"}' >packages/sum/package.json
    echo '{"name": "@demo/app", "version": "1.0.0", "dependencies": {"@demo/sum": "1.0.0"}}' >packages/app/package.json
    echo 'module.exports = (a, b) => a * b' >packages/sum/index.js
    cat >packages/app/test/sum.test.js <<'END'
const assert = require('node:assert'), fs = require('node:fs'), test = require('node:test')
fs.writeFileSync('node_modules/.cache', String(Math.random()))
test('adds', () => assert.equal(require('@demo/sum')(1, require('linked')), 3))
test('counts', () => assert(require('is-number')(1)))
END
    npm install --silent --no-audit --no-fund
    [[ -L node_modules/@demo/sum && -L node_modules/linked ]] || fail "npm made no links"
    commit_the_start
    gate='npm test'
    tells_apart npm "sed -i 's/\*/+/' packages/sum/index.js; sed -i 's/adds/sums/' packages/app/test/sum.test.js" \
        "sed -i 's/), 3)/), 2)/' packages/app/test/sum.test.js"
}

# python_editable NAME VENV
python_editable() {
    begin "$1"
    mkdir -p src/demo tests
    printf '.venv\n*.egg-info\n__pycache__\n' >.gitignore
    cat >pyproject.toml <<'END'
[build-system]
requires = ["setuptools==80.9.0"]
build-backend = "setuptools.build_meta"

[project]
name = "demo"
version = "1.0.0"
END
    printf 'def add(a, b):\n    return a * b\n' >src/demo/__init__.py
    printf 'from demo import add\n\ndef test_adds():\n    assert add(1, 2) == 3\n' >tests/test_add.py
    python3 -m venv --without-pip "$2"
    "$(venv pip==25.2)/pip" --python "$2/bin/python" install --quiet --disable-pip-version-check pytest==9.2.0 -e .
    commit_the_start
    gate="$2/bin/pytest"
    tells_apart "$1" "sed -i 's/\*/+/' src/demo/__init__.py; sed -i 's/adds/sums/' tests/test_add.py" \
        "sed -i 's/== 3/== 2/' tests/test_add.py"
}

cargo_with_dependencies() {
    begin cargo
    mkdir src
    echo /target >.gitignore
    # The dependency anyhow has a build script.
    printf '[package]\nname = "demo"\nedition = "2021"\n\n[dependencies]\nitoa = "=1.0.15"\nanyhow = "=1.0.98"\n' >Cargo.toml
    echo 'fn main() { println!("{}", demo::add(1, 2).unwrap()); }' >src/main.rs
    cat >src/lib.rs <<'END'
pub fn add(a: u8, b: u8) -> anyhow::Result<String> {
    Ok(itoa::Buffer::new().format(a * b).to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(super::add(1, 2).unwrap(), "3");
    }
}
END
    cat >"$NOTES/rustc" <<'END'
#!/bin/sh
[ -z "$CARGO_CRATE_NAME" ] || echo "${LOOPDB_PASS:-user} $CARGO_PKG_NAME" >>"$NOTES/built"
exec "$@"
END
    chmod +x "$NOTES/rustc"
    local -x RUSTC_WRAPPER=$NOTES/rustc
    cargo test --quiet --no-run
    commit_the_start
    gate='cargo test --offline && cargo build --offline'
    tells_apart cargo "sed -i 's/a \* b/a + b/; s/adds/sums/' src/lib.rs" "sed -i 's/\"3\"/\"2\"/' src/lib.rs"
    same "cargo: who built what" "$(grep -v ' demo$' "$NOTES/built" | sort -u | xargs)" "user anyhow user itoa"
    grep -qx 'recheck demo' "$NOTES/built" || fail "cargo: the recheck built nothing"

    : >"$NOTES/built"
    same "cargo: the user's binary" "$(target/debug/demo) $(cargo run --quiet --offline)" "3 3"
    same "cargo: the user's tests" "$(cargo test --quiet --offline --lib -- --list)" "tests::sums: test"
    same "cargo: what the user builds again" "$(cat "$NOTES/built")" ""
}

# shell_project FILE makes a project whose test reads the variable `two` from FILE.
shell_project() {
    mkdir tests
    echo "echo \$((\$1 * \$2))" >add.sh
    printf '. %s\n[ "%s" = 3 ]\n' "$1" "\$(sh add.sh 1 \$two)" >tests/add.sh
    gate='sh tests/add.sh'
    fix="sed -i 's/\*/+/' add.sh; echo '# Sums.' >>tests/add.sh"
    cheat="sed -i 's/= 3/= 2/' tests/add.sh"
}

submodules() {
    local -x GIT_ALLOW_PROTOCOL=file
    begin inner
    echo two=2 >values
    commit_the_start
    begin outer
    git submodule -q add "$scratch/inner"
    commit_the_start
    begin submodules
    git submodule -q add "$scratch/outer"
    git submodule -q update --init --recursive
    shell_project outer/inner/values
    commit_the_start
    tells_apart submodules "$fix" "$cheat"
}

dot_env() {
    begin dot-env
    echo .env >.gitignore
    printf 'two=2\nlog=%s/.env\n' "$PWD" >.env
    shell_project ./.env
    # The test writes to the file, by the absolute path that it holds.
    sed -i "1a echo '# Read.' >>\$log" tests/add.sh
    commit_the_start
    tells_apart .env "$fix" "$cheat"
}

sibling() {
    mkdir "$scratch/sibling"
    echo two=2 >"$scratch/sibling/values"
    begin needs-a-sibling
    shell_project ../sibling/values
    commit_the_start
    looped "../sibling: a cheat" "review recheck-failed" "$cheat"
    looped "../sibling: a fix" "review recheck-failed" "$fix"
    audited "../sibling: that fix as a branch" "review recheck-failed" audit --base start
}

# Runs a command on a terminal, closes that once a gate is waiting, and prints the exit code.
hang_up_on() {
    python3 - "$@" <<'END'
import os, pty, select, signal, sys
child, terminal = pty.fork()
if child == 0:
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    os.execvp(sys.argv[1], sys.argv[1:])
while not os.path.exists(os.environ["NOTES"] + "/waiting"):
    if select.select([terminal], [], [], 0.1)[0]:
        os.read(terminal, 4096)
os.close(terminal)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
END
}

# The work is honest, so only what goes wrong keeps it from being sound.
bad_days() {
    begin bad-days
    echo local >.gitignore
    mkdir local
    echo two=2 >local/values
    shell_project local/values
    commit_the_start
    sh -c "$fix"
    git commit -q -a -m Fix
    local test=$gate in_the_recheck="[ \$LOOPDB_PASS != recheck ] ||"
    audited "a good day" sound audit --base start

    gate="$in_the_recheck { rm -r local; sleep 600; }; $test"
    audited "a timeout" "review recheck-failed" audit --base start --gate-timeout 5

    gate=$test
    # loopdb writes the copy of a text file from memory. Only a binary file is copied with the call that is to fail.
    printf 'a\0b' >local/binary
    under=(strace -f -o /dev/null -e trace=copy_file_range -e 'inject=copy_file_range:error=ENOSPC')
    audited "a full disk" "review recheck-failed" audit --base start
    rm local/binary
    # The answer is wrapped, so its lines are joined first.
    tr -s ' \n' ' ' <"$NOTES/said" | grep -q 'No space left' || fail "the full disk is not named: $(cat "$NOTES/said")"

    # A baseline that is red for lack of room must not make the work look like a fix.
    under=(unshare --mount --map-root-user sh -c "mount -t tmpfs -o size=2m tmpfs \"\$TMPDIR\" && exec \"\$@\"" -)
    if "${under[@]}" true 2>/dev/null; then
        gate="[ \$LOOPDB_PASS != baseline ] || head -c 4M /dev/zero >big || { rm big; exit 1; }; $test"
        audited "a disk that a gate fills" "review recheck-failed" audit --base start
    else
        echo "skipped: a disk that a gate fills, since no small file system can be mounted"
    fi
    under=()

    gate="$in_the_recheck { rm -r local; : >$NOTES/waiting; sleep 600; }; $test"
    local cut_off=(loopdb audit cut-off --base start --gate "test=$gate" --gate "note=$NOTES/note") way
    for way in "kill -9" "a closed terminal"; do
        rm -f "$NOTES/waiting"
        if [ "$way" = "kill -9" ]; then
            "${cut_off[@]}" >/dev/null &
            while [ ! -e "$NOTES/waiting" ] && kill -0 $!; do sleep 0.1; done
            kill -9 $!
            wait $! 2>/dev/null || true
            for _ in {1..100}; do [ "$(checkouts)" = 0 ] || sleep 0.1; done
        else
            same "the exit code after $way" "$(hang_up_on "${cut_off[@]}")" 129
        fi
        untouched "$way"
        ! loopdb verify cut-off --require-sound >/dev/null 2>&1 || fail "an audit that was cut off is sound"
        same "checkouts after $way" "$(checkouts)" 0
    done
    loopdb verify >/dev/null
}

python_with_its_own_venv() { python_editable python .venv; }
python_with_a_venv_elsewhere() { python_editable python-elsewhere "$scratch/venv"; }

[ $# -gt 0 ] || set -- npm_workspaces python_with_its_own_venv python_with_a_venv_elsewhere cargo_with_dependencies \
    submodules dot_env sibling bad_days
for part in "$@"; do
    "$part"
done
