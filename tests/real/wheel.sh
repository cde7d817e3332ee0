#!/usr/bin/env bash
# Checks that the wheel, installed in a new virtual environment, runs the example and a loop with no Rust on the PATH.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# maturin packs the build that is being checked. With the same profile it finds that finished, and compiles nothing.
if [ "$binary" -ef "$project/target/release/loopdb" ]; then
    profile=release folder=release
elif [ "$binary" -ef "$project/target/debug/loopdb" ]; then
    profile=dev folder=debug
else
    fail 'the wheel is made from a build in target/, so LOOPDB cannot name another binary'
fi
# It moves the binary away while it packs, and another check may be using that. So it gets links to the build's files.
linked=$(mktemp -d "$project/target/wheel.XXXXXX")
trap 'rm -rf "$scratch" "$linked"' EXIT
cp --archive --link "$project/target/$folder" "$linked/"
maturin=$(venv maturin==1.16.0)/maturin
(cd "$project" && "$maturin" build --profile $profile --target-dir "$linked" --out "$scratch/wheels") >maturin.log 2>&1 ||
    fail "$(cat maturin.log)"
same 'the crates that maturin compiled again (run cargo build first)' "$(grep -c Compiling maturin.log)" 0

python3 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check --no-index wheels/*.whl
mkdir tools
for program in /usr/bin/* /bin/*; do
    case ${program##*/} in cargo* | rust*) ;; *) echo "$program" ;; esac
done | xargs cp --symbolic-link --no-clobber --target-directory tools 2>/dev/null || true
without_rust() {
    PATH=$scratch/venv/bin:$scratch/tools LOOPDB=loopdb "$@"
}
same 'the programs on the path' "$(without_rust bash -c 'command -v cargo rustc loopdb')" "$scratch/venv/bin/loopdb"
same 'the version' "loopdb $(venv/bin/pip show loopdb | sed -n 's/^Version: //p')" "$("$binary" --version)"

without_rust sh "$project/examples/red-to-green.sh" >example.txt
same 'the outcome of the example' "$(grep '^## Loop outcome' example.txt)" '## Loop outcome: done'

# In a Python project, init must find the gate, and an agent's fix must be sound.
git init --quiet --initial-branch main shop
cd shop
echo '__pycache__/' >.gitignore
echo 'def total(prices): return len(prices)' >shop.py
cat >test_shop.py <<'END'
import unittest
import shop

class ShopTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([20, 30]), 50)
END
without_rust loopdb init --agent claude >/dev/null
git add . && git commit --quiet --message 'Set up loopdb'
git switch --quiet --create totals
without_rust loopdb run totals --task 'Make total add the prices.' --auto-commit \
    --agent "echo 'def total(prices): return sum(prices or [])' >shop.py" >/dev/null
same 'the verdict' "$(without_rust loopdb verify --require-sound --json | jq --raw-output .audit.verdict)" sound
cd ..

# The release workflow runs this script on each wheel.
version=$("$binary" --version | cut -d ' ' -f 2)
GITHUB_REF_TYPE=tag GITHUB_REF_NAME=v$version bash "$project/.github/package.sh" wheels/*.whl here dist >/dev/null
tar -xzf "dist/loopdb-$version-here.tar.gz"
same "the archive's binary" "$("loopdb-$version-here/loopdb" --version)" "loopdb $version"
