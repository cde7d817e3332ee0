#!/bin/sh
# Fills fuzz/corpus from the project's fixtures. LOOPDB names the binary that writes the archives.
set -eu
cd "$(dirname "$0")"
loopdb=${LOOPDB:-../target/debug/loopdb}
fixtures=../tests/fixtures
for target in targets/*.rs; do mkdir -p "corpus/$(basename "$target" .rs)"; done

cp "$fixtures"/keel/*.json corpus/report
echo '[{"gate":"a","ok":"false","error":"e","findings":[{"severity":"high","message":"m"}]}]' >corpus/report/list
cp "$fixtures"/junit/*.xml corpus/junit
cp "$fixtures"/logs/*.log corpus/test_output
cp "$fixtures"/usage/* corpus/usage
split -l 1 "$fixtures"/agents/hook-events.jsonl corpus/hook_event/line-
cp "$fixtures"/keel/project.yaml corpus/config
cat >corpus/config/loop.json <<'END'
{"knobs": {"implement_mode": "tdd", "loop": {"enabled": true, "max_iterations": 4, "gate_output_max_bytes": 300}},
 "outputs": {"retention": 5, "max_bytes": 9, "max_age_days": 1, "redact": [{"id": "a", "pattern": "(?<=a)b+"}]},
 "gates": [{"id": "test", "run": "true", "on_fail": "warn", "phase": "guard", "timeout": 2.5, "junit": ["*.xml"]}]}
END
# The unit tests of redaction hold a sample for each rule.
sed 's/{body}/abcdefghij0123456789/g' ../src/input/redact/tests.rs | split -l 2 - corpus/redaction/sample-
split -l 1 "$fixtures"/keel/run-ledger.jsonl corpus/keel_ledger/line-
# The first byte of these inputs picks a language or a file, so each seed is written once for each choice.
for choice in $(seq 0 31); do
    for sample in ../src/ecosystem/*/source/samples/*.txt; do
        { printf '%b' "\\0$(printf %o "$choice")"; sed 's/1/2/' "$sample"; printf '\0'; cat "$sample"; } \
            >"corpus/source/$choice-$(basename "$sample")"
    done
    for sample in ../Cargo.toml ../.ci/run; do
        { printf '%b' "\\0$(printf %o "$choice")"; sed '/#/d' "$sample"; printf '\0'; cat "$sample"; } \
            >"corpus/setup_files/$choice-$(basename "$sample")"
    done
done

cp corpus/source/* corpus/probes
echo 'So: {"findings": [{"path": "a.py", "line": 4, "why": "a stub"}], "opinions": [{"finding": 1, "opinion": "fine"}]}' \
    >corpus/review_answer/plain
printf '%s\n' '{"result": "{\"findings\": []}"}' >corpus/review_answer/wrapped
echo '{"model": "a", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "loopdb hook", "timeout": 5}]}]}}' \
    >corpus/agent_settings/with-a-hook

store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT
"$loopdb" --store "$store/own" record 1 --loop --gate 'test=echo no; false' --gate-result lint=pass \
    --junit "lint=$fixtures/junit/jest.xml" --usage "$fixtures/usage/claude.json" --no-git >/dev/null
"$loopdb" --store "$store/own" dump >corpus/archive/own
"$loopdb" --store "$store/keel" import "$fixtures"/keel/run-ledger.jsonl >/dev/null
"$loopdb" --store "$store/keel" dump >corpus/archive/keel

git init -q --bare "$store/remote.git"
git -C "$store/remote.git" fast-import --quiet <"$fixtures"/releases/1.1.0/remotes/1.1.0.export
for ref in $(git -C "$store/remote.git" for-each-ref --format='%(refname)'); do
    git -C "$store/remote.git" ls-tree -r "$ref" | while read -r _ _ blob path; do
        git -C "$store/remote.git" cat-file blob "$blob" >"corpus/remote_files/$blob"
        printf %s "${ref#refs/loopdb/v1/}:$path" >"corpus/remote_files/name-$blob"
    done
done
