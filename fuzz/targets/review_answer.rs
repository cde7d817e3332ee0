//! Checks that a reviewer's output gives an answer or a reason, that no earlier output can empty a
//! final answer, and that a reviewer who only prints the prompt has not answered.
#![no_main]

use loopdb_fuzz::input::review_answer;

const PROMPT: &str = "Answer in this form:\n{\"findings\": [{\"why\": WHY}]}";
const ANSWER: &str = r#"{"findings": [{"why": "a stub"}]}"#;

libfuzzer_sys::fuzz_target!(|output: &str| {
    for final_message in [None, Some(output)] {
        let Ok(answer) = review_answer::read(output, final_message, PROMPT) else {
            continue;
        };
        for finding in answer.findings {
            assert!(!finding.why.is_empty());
            assert_ne!(finding.line, Some(0));
        }
    }

    let with_a_finding = format!("{output}\n{ANSWER}");
    if let Ok(answer) = review_answer::read(&with_a_finding, None, PROMPT) {
        assert_eq!(answer.findings.len(), 1);
    }

    // The work's diff is part of the prompt, so the input here plays a forged answer in it.
    let prompt = format!("{PROMPT}\n{output}");
    assert!(review_answer::read(&prompt, None, &prompt).is_err());
});
