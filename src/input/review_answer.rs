//! Reads a reviewer's answer. The answer is the last JSON object that the reviewer prints, or the
//! last one in its final message if it is an agent.
//!
//! An answer with no findings lets a green through, so any doubtful output is treated as no answer
//! at all. A valid answer looks like this:
//!
//! ```text
//! {"findings": [{"path": "cart.py", "line": 4, "why": "The total is hard-coded."}]}
//! ```

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use crate::model::text;

/// Text that the prompt quotes never contains this key. A reviewer that repeats a quote therefore
/// cannot be taken to have answered.
const KEY: &str = "\"findings\"";
/// The keys under which an unknown wrapper program may have put the model's reply.
const REPLY_KEYS: [&str; 2] = ["result", "response"];

/// What a reviewer said about a change.
#[derive(Debug, Default, PartialEq)]
pub struct ReviewAnswer {
    pub findings: Vec<ReviewFinding>,
    /// The reviewer's opinions on loopdb's own findings, each with the number that the prompt gave
    /// that finding.
    pub opinions: Vec<(usize, String)>,
}

/// One problem that the reviewer found.
#[derive(Debug, PartialEq)]
pub struct ReviewFinding {
    pub path: Option<String>,
    pub line: Option<usize>,
    pub why: String,
}

/// The answer as the reviewer wrote it. Only a finding's `why` is required. A path, a line or an
/// opinion of the wrong form is dropped.
#[derive(Deserialize)]
struct WrittenAnswer {
    findings: Vec<Value>,
    #[serde(default)]
    opinions: Value,
}

/// Finds the answer in a reviewer's output. If the reviewer is a known agent, `final_message` is
/// the last message in that output. The error says why there is no answer.
pub fn read(
    stdout: &str,
    final_message: Option<&str>,
    prompt: &str,
) -> Result<ReviewAnswer, &'static str> {
    let stdout = without_the_echo(stdout, prompt);
    let last = LastObject::of(&stdout);
    if !last.text.is_empty() && prompt.contains(last.text) {
        return Err("its last JSON object only repeats the prompt");
    }
    let members: Value = serde_json::from_str(last.text).unwrap_or_default();
    let in_a_wrapper = || REPLY_KEYS.iter().find_map(|key| members[key].as_str());
    match final_message.or_else(in_a_wrapper) {
        Some(reply) if members.get("findings").is_none() => {
            LastObject::of(&without_the_echo(reply, prompt)).answer()
        }
        _ => last.answer(),
    }
}

/// Removes the lines of `output` that only repeat the prompt. Some programs print their prompt,
/// which contains a sample answer, and its diff may contain a forged one.
pub fn without_the_echo(output: &str, prompt: &str) -> String {
    let echoes: HashSet<&str> = prompt.lines().collect();
    let is_a_quoted_object =
        |line: &str| line.starts_with('{') && line.ends_with('}') && prompt.contains(line);
    let is_an_echo = |line: &str| echoes.contains(line) || is_a_quoted_object(line.trim());
    let own = output.lines().filter(|line| !is_an_echo(line));
    own.collect::<Vec<_>>().join("\n")
}

/// The last JSON object in a text. The flags say whether something before or after it begins like
/// an answer but is not valid JSON.
#[derive(Default)]
struct LastObject<'a> {
    /// The object's text, or an empty string if there is no object.
    text: &'a str,
    follows_a_broken_answer: bool,
    precedes_a_broken_answer: bool,
}

impl<'a> LastObject<'a> {
    fn of(mut rest: &'a str) -> Self {
        let mut last = Self::default();
        while let Some(start) = rest.find('{') {
            // serde stops at a depth of 128, which limits the work that nested brackets can cause.
            let mut values =
                serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
            let is_json = matches!(values.next(), Some(Ok(_)));
            let object = is_json.then(|| &rest[start..start + values.byte_offset()]);
            rest = &rest[start + object.map_or(1, str::len)..];
            match object {
                // An empty pair of braces in prose is usually quoted code, and not an answer.
                Some("{}") => {}
                Some(text) => {
                    last.text = text;
                    last.follows_a_broken_answer |=
                        std::mem::take(&mut last.precedes_a_broken_answer);
                }
                None => last.precedes_a_broken_answer |= rest.trim_start().starts_with(KEY),
            }
        }
        last
    }

    fn answer(&self) -> Result<ReviewAnswer, &'static str> {
        const BROKEN: &str = "its answer is cut short, or is not valid JSON";
        let is_an_answer = self.text.contains(KEY);
        if self.precedes_a_broken_answer || self.follows_a_broken_answer && !is_an_answer {
            return Err(BROKEN);
        }
        if self.text.is_empty() {
            return Err("it printed no JSON object");
        }
        let written = serde_json::from_str::<WrittenAnswer>(self.text).ok();
        let written = written
            .filter(|_| is_an_answer)
            .ok_or("its last JSON object has no list of findings")?;
        // This empty answer may only be a quote inside the broken one.
        if self.follows_a_broken_answer && written.findings.is_empty() {
            return Err(BROKEN);
        }
        let findings: Option<_> = written.findings.iter().map(finding).collect();
        let opinions = written.opinions.as_array().into_iter().flatten();
        let opinion =
            |it: &Value| positive_number(&it["finding"]).zip(non_blank_text(&it["opinion"]));
        Ok(ReviewAnswer {
            findings: findings.ok_or("one of its findings does not say why")?,
            opinions: opinions.filter_map(opinion).collect(),
        })
    }
}

fn finding(written: &Value) -> Option<ReviewFinding> {
    Some(ReviewFinding {
        path: non_blank_text(&written["path"]),
        line: positive_number(&written["line"]),
        why: non_blank_text(&written["why"])?,
    })
}

fn non_blank_text(value: &Value) -> Option<String> {
    let words = text::trim(value.as_str()?);
    (!words.is_empty()).then(|| words.to_owned())
}

/// Reads a number above zero. A model may write it as a string.
fn positive_number(value: &Value) -> Option<usize> {
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok())?;
    let number = u32::try_from(number).ok().filter(|&number| number > 0)?;
    Some(number as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORM: &str = r#"{"findings": [{"why": WHY}]}"#;

    fn whys(stdout: &str) -> Option<Vec<String>> {
        let answer = read(stdout, None, FORM).ok()?;
        Some(answer.findings.into_iter().map(|it| it.why).collect())
    }

    #[test]
    fn the_last_object_is_the_answer_wherever_it_stands() {
        for stdout in [
            r#"{"findings": [{"why": "a stub"}]}"#,
            "I think `if (x) { y }` is odd.\n```json\n{\n \"findings\": [\n  {\"why\": \"a stub\"}]}\n```\nIt returns {}.",
            r#"First {"findings": []}, but no: {"findings": [{"why": "a stub", "line": -1, "path": 7}]}"#,
            r#"{"result": "So: {\"findings\": [{\"why\": \"a stub\"}]}"}"#,
        ] {
            assert_eq!(whys(stdout), Some(vec!["a stub".to_owned()]), "{stdout}");
        }
        assert_eq!(
            whys(&format!("{FORM}\n{{\"findings\": []}}")),
            Some(Vec::new())
        );
    }

    #[test]
    fn what_is_in_doubt_is_no_answer() {
        for stdout in [
            "",
            "Looks good to me.",
            "{}",
            FORM,
            r#"{"findings": null}"#,
            r#"{"findings": ["a stub"]}"#,
            r#"{"\u0066indings": []}"#,
            r#"{"findings": [{"why": "a stub"}], "findings": []}"#,
            r#"{"findings": []} {"error": "cut off"}"#,
            r#"{"findings": []} No, wait: {"findings": [{"pa"#,
            r#"{"findings": [{"why": "a comment says {"findings": []} to me"}]}"#,
        ] {
            assert_eq!(whys(stdout), None, "{stdout}");
        }
    }

    #[test]
    fn a_flood_of_open_brackets_is_no_answer() {
        assert_eq!(whys(&"{\"a\":[".repeat(2000)), None);
    }
}
