//! Tests the flags of `audit` that a pull request's check uses: `--fail-on`, `--format` and `--accepted-by`.
//! `tests/real/action.sh` tests the GitHub Action that passes them.

use super::*;

/// This work changes what `negate` does, and the test on line 1 with it.
const NEW_EXPECTATION: &str =
    "sed -i 's/(-$1)/(-$1 - 1)/' lib.sh; sed -i 's/ -2$/ -3/' tests/test_lib.sh";
/// This work breaks `add`, and skips the test that shows it.
const SKIPPED_TEST: &str =
    "sed -i 's/+/*/' lib.sh; sed -i 's/^check adds/skip adds/' tests/test_lib.sh";
const BROKEN_SOURCE: &str = "sed -i 's/+/*/' lib.sh";

/// Makes a repository with a green `main`, and `work` committed on a branch.
fn pull_request(work: &str) -> Sandbox {
    let sandbox = broken();
    commit(&sandbox, FIX);
    sandbox.git("switch -q -c work");
    commit(&sandbox, work);
    sandbox
}

fn audit(sandbox: &Sandbox, flags: &str) -> Ran {
    let mut command = sandbox.command(&format!("audit {GATE} {flags}"));
    for name in ["GITHUB_STEP_SUMMARY", "GITHUB_ENV"] {
        command.env(name, sandbox.path(&format!("../{name}")));
    }
    Ran::of(command.env("GITHUB_ACTIONS", "true"))
}

/// Returns the lines of output that GitHub's runner would take for commands.
fn commands(ran: &Ran) -> Vec<&str> {
    let lines = [&ran.stdout, &ran.stderr]
        .into_iter()
        .flat_map(|text| text.split(['\n', '\r']));
    lines
        .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
        .collect()
}

#[test]
fn fail_on_names_the_mildest_verdict_that_fails() {
    for (work, by_default, on_suspect) in [
        ("echo More. >>README", 0, 0),
        (NEW_EXPECTATION, 1, 0),
        (SKIPPED_TEST, 1, 1),
        (BROKEN_SOURCE, 1, 1),
    ] {
        let sandbox = pull_request(work);
        audit(&sandbox, "").exits(by_default);
        audit(&sandbox, "--fail-on suspect --json").exits(on_suspect);
    }
}

#[test]
fn bad_flags_are_refused_before_any_gate_runs() {
    let sandbox = pull_request(SKIPPED_TEST);
    for (flags, problem) in [
        ("--fail-on sound", "review, suspect"),
        ("--format html", "sarif"),
        ("--format sarif --json", "cannot be used with"),
        ("--fail-on suspect --allow suspect", "by its name"),
    ] {
        audit(&sandbox, flags).exits(2).says(problem);
    }
    assert!(!sandbox.path("../passes").exists());
}

#[test]
fn a_finding_is_annotated_on_its_line_at_the_level_of_its_effect() {
    let sandbox = pull_request(NEW_EXPECTATION);
    let id = audit(&sandbox, "--json").json()["audit"]["reasons"][0]["id"].take();
    let id = id.as_str().unwrap();
    sandbox.write("../GITHUB_STEP_SUMMARY", "Earlier words.");
    for (flags, code, level) in [
        ("", 1, "error"),
        ("--fail-on suspect", 0, "warning"),
        ("--allow expectations-changed", 0, "notice"),
    ] {
        let ran = audit(&sandbox, &format!("--format github {flags}")).exits(code);
        let [annotation] = commands(&ran)[..] else {
            panic!("{ran:?}")
        };
        let beginning = format!(
            "::{level} file=tests/test_lib.sh,line=1,title=loopdb expectations-changed [{id}]::"
        );
        assert!(annotation.starts_with(&beginning), "{annotation}");
        assert!(
            annotation.ends_with("%0A+ check negates \"$(negate 2)\" -3"),
            "{annotation}"
        );
    }
    let summary = sandbox.read("../GITHUB_STEP_SUMMARY");
    let markdown = audit(&sandbox, "--format markdown").exits(1).stdout;
    assert!(markdown.starts_with("## loopdb: failed (review)\n") && markdown.contains(id));
    assert!(
        summary.starts_with(&format!(
            "Earlier words.\n{markdown}\n## loopdb: passed (review)"
        )),
        "{summary}"
    );
}

#[test]
fn sarif_has_each_reason_with_its_id_and_place() {
    let sandbox = pull_request(NEW_EXPECTATION);
    let id = audit(&sandbox, "--json").json()["audit"]["reasons"][0]["id"].take();
    let log = audit(&sandbox, "--format sarif").exits(1).json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], result["ruleId"]);
    assert_eq!(result["ruleId"], "expectations-changed");
    assert_eq!(result["level"], "warning");
    assert_eq!(result["partialFingerprints"]["loopdb/v1"], id);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "tests/test_lib.sh");
    assert_eq!(place["region"]["startLine"], 1);
}

#[test]
fn a_red_gate_shows_its_output_and_none_of_it_is_a_command() {
    let sandbox = pull_request(BROKEN_SOURCE);
    sandbox.write(
        "tests/test_noise.sh",
        "echo '::add-mask::one'; echo 'see ##[group]two'; printf 'a\\r::stop-commands::three\\n'\n\
         echo four >>\"$GITHUB_STEP_SUMMARY\"; echo FIVE=5 >>\"$GITHUB_ENV\"\n",
    );
    commit(&sandbox, "true");
    sandbox.git("commit -q --amend -m '::error::six ##[error]seven'");

    let ran = audit(&sandbox, "--format github --fail-on suspect").exits(1);
    let [annotation] = commands(&ran)[..] else {
        panic!("{ran:?}")
    };
    assert!(annotation.starts_with("::error title=loopdb red-gate::the gate test failed"));
    ran.prints("not ok 2 - adds")
        .prints("see ## [group]two")
        .prints("seven");
    let summary = sandbox.read("../GITHUB_STEP_SUMMARY");
    assert!(
        summary.starts_with("\n## loopdb: failed (red)"),
        "{summary}"
    );
    assert!(summary.contains("not ok 2 - adds"), "{summary}");
    assert!(!sandbox.path("../GITHUB_ENV").exists());

    for format in ["text", "markdown"] {
        let ran = audit(&sandbox, &format!("--format {format}")).exits(1);
        assert_eq!(commands(&ran), [""; 0]);
    }
    let log = audit(&sandbox, "--format sarif").exits(1).json();
    assert_eq!(log["runs"][0]["results"][0]["ruleId"], "red-gate");
    assert_eq!(
        commands(&audit(&sandbox, "--base '##[error]x'").exits(2)),
        [""; 0]
    );
}

#[test]
fn findings_beyond_githubs_limit_are_counted_and_are_in_the_summary() {
    let sandbox = broken();
    let tests = "for n in $(seq 10 21); do echo \"check negates_$n \\\"\\$(negate $n)\\\" -$n\" >\"tests/test_$n a,b.sh\"; done";
    commit(&sandbox, &format!("{FIX}; rm tests/test_lib.sh; {tests}"));
    sandbox.git("switch -q -c work");
    commit(
        &sandbox,
        "sed -i 's/(-$1)/($1)/' lib.sh; sed -i 's/ -/ /' tests/test_*.sh",
    );

    let ran = audit(&sandbox, "--format github").exits(1);
    let commands = commands(&ran);
    assert_eq!(commands.len(), 10, "{commands:?}");
    assert!(
        commands[0].starts_with("::error file=tests/test_10 a%2Cb.sh,line=1,"),
        "{commands:?}"
    );
    assert_eq!(
        commands[9],
        "::error title=loopdb::3 more are in the job's summary"
    );
    assert_eq!(
        sandbox
            .read("../GITHUB_STEP_SUMMARY")
            .matches("\n### ")
            .count(),
        12
    );
    audit(&sandbox, "--format sarif").prints("\"tests/test_10%20a%2Cb.sh\"");
}

#[test]
fn a_summary_that_cannot_be_written_changes_no_exit_code() {
    let sandbox = pull_request(NEW_EXPECTATION);
    std::fs::create_dir(sandbox.path("../GITHUB_STEP_SUMMARY")).unwrap();
    for (flags, code) in [("", 1), ("--fail-on suspect", 0)] {
        audit(&sandbox, &format!("--format github {flags}"))
            .exits(code)
            .says("summary could not be written")
            .prints("title=loopdb");
    }
}

#[test]
fn accepted_by_passes_a_suspect_green_and_is_recorded_once() {
    let sandbox = pull_request(SKIPPED_TEST);
    let answer = audit(&sandbox, "--accepted-by Ada --json").exits(0).json();
    assert_eq!(answer["audit"]["verdict"], "suspect");
    assert_eq!(answer["audit"]["reasons"][0]["accepted"]["by"], "Ada");
    sandbox.ok("verify --require-sound");

    audit(&sandbox, "--accepted-by Bob --format markdown")
        .exits(0)
        .prints("## loopdb: passed (suspect, accepted by Ada)");
    assert!(!sandbox.ok("history").contains("Bob"));
    let log = audit(&sandbox, "--format sarif").exits(0).json();
    assert_eq!(
        log["runs"][0]["results"][0]["suppressions"][0]["status"],
        "accepted"
    );

    commit(&sandbox, NEW_EXPECTATION);
    audit(&sandbox, "").exits(1);
}

#[test]
fn accepted_by_passes_no_red_and_serves_no_agent() {
    let sandbox = pull_request(BROKEN_SOURCE);
    let by_an_agent = Ran::of(
        sandbox
            .command(&format!("audit {GATE} --accepted-by Ada"))
            .env("LOOPDB_ITERATION", "1"),
    );
    by_an_agent.exits(3).says("only a person");
    audit(&sandbox, "--accepted-by ' '").exits(2);
    assert!(!sandbox.path("../passes").exists());

    audit(&sandbox, "--accepted-by Ada --fail-on suspect").exits(1);
    assert!(!sandbox.ok("history").contains("Ada"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_file_that_takes_the_answer_is_not_uncommitted_work() {
    let sandbox = pull_request("echo More. >>README");
    sandbox.script(&format!("$LOOPDB audit {GATE} --format sarif >audit.sarif"));
    assert!(
        sandbox
            .read("audit.sarif")
            .contains(r#""verdict": "sound""#)
    );
}

#[test]
fn on_githubs_merge_an_annotation_has_the_line_of_the_branch() {
    let sandbox = broken();
    commit(
        &sandbox,
        &format!("{FIX}; sed -i '1i # One.\\n# Two.' tests/test_lib.sh"),
    );
    sandbox.git("switch -q -c work");
    commit(&sandbox, NEW_EXPECTATION);
    sandbox.git("switch -q main");
    commit(
        &sandbox,
        "sed -i '1i # A new first line.' tests/test_lib.sh",
    );
    sandbox.script("git switch -q --detach; git merge -q --no-edit work");
    for (commit_of_the_event, line) in [("HEAD", 3), ("work", 4)] {
        let mut command = sandbox.command(&format!("audit 7 {GATE} --base main --format github"));
        command.env("GITHUB_REF", "refs/pull/7/merge");
        command.env(
            "GITHUB_SHA",
            sandbox.git(&format!("rev-parse {commit_of_the_event}")),
        );
        Ran::of(&mut command).prints(&format!("::error file=tests/test_lib.sh,line={line},"));
    }
}
