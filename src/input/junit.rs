//! Reads JUnit XML as a stream. The results come from the `<testcase>` elements alone, and never
//! from a suite's totals. No DTD or external entity is expanded.
//!
//! ```text
//! <testsuite name="cart">
//!   <testcase classname="CartTest" name="adds" time="0.01">
//!     <failure message="expected 5">at CartTest.java:4</failure>
//!   </testcase>
//! </testsuite>
//! ```

use std::io::{BufReader, Read};

use encoding_rs::{Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::decode;
use super::redact::Redactor;
use super::test_text::{self, CheckoutPaths};
use crate::ecosystem::tooling;
use crate::ecosystem::tooling::results::cases::MAX_READ_MESSAGE_BYTES;
use crate::model::gates::test_case::{Mark, TestCase, TestStatus};
use crate::model::text;

/// Suites that are nested deeper than this are left out of a test's suite name.
const MAX_SUITE_DEPTH: usize = 32;
const MAX_SUITE_BYTES: usize = 2048;

/// A `<testcase>` that has not ended yet.
struct OpenCase {
    case: TestCase,
    depth: usize,
    /// True if the previous case has the same name.
    repeats: bool,
    message: String,
    /// The `message` attribute and the text of the `<failure>` or `<error>` being read.
    failure: Option<(String, String)>,
}

/// Returns the test cases in a file. The error says why the file cannot be read.
pub fn parse(
    source: impl Read,
    paths: &CheckoutPaths,
    redactor: &Redactor,
) -> Result<Vec<TestCase>, String> {
    let source = decode::utf8_stream(source, |start| Some(declared_encoding(start)))
        .map_err(|e| e.to_string())?;
    let mut reader = Reader::from_reader(BufReader::new(source));
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut buffer, mut cases, mut open) = (Vec::new(), Vec::new(), None::<OpenCase>);
    let (mut depth, mut has_root) = (0, false);
    // This holds the depth and the name of each `<testsuite>` that is open.
    let mut suites: Vec<(usize, String)> = Vec::new();
    loop {
        buffer.clear();
        let event = reader
            .read_event_into(&mut buffer)
            .map_err(|error| format!("{error} at byte {}", reader.error_position()))?;
        match (event, &mut open) {
            (Event::Start(element), _) => {
                let name = element.local_name();
                match (name.as_ref(), &mut open) {
                    ("testsuites", None) => has_root = true,
                    ("testsuite", None) => {
                        has_root = true;
                        let name = paths.apply(&attribute(&element, "name"));
                        if !name.is_empty()
                            && name.len() <= MAX_SUITE_BYTES
                            && suites.len() < MAX_SUITE_DEPTH
                        {
                            suites.push((depth, name));
                        }
                    }
                    (other, _) if depth == 0 => {
                        return Err(format!("its root is <{}>", text::clip(other, 40)));
                    }
                    ("testcase", None) => {
                        let suite = suites
                            .iter()
                            .map(|(_, name)| name.as_str())
                            .collect::<Vec<_>>()
                            .join(" > ");
                        let case = case_from_attributes(&element, &suite, paths, redactor);
                        open = Some(OpenCase::new(case, depth, cases.last()));
                    }
                    (child, Some(case)) if depth == case.depth + 1 => {
                        case.enter_child(child, &element)
                    }
                    _ => {}
                }
                depth += 1;
            }
            (Event::End(_), _) => {
                depth -= 1;
                suites.pop_if(|(suite_depth, _)| *suite_depth == depth);
                cases.extend(
                    open.take_if(|case| case.depth == depth)
                        .map(|case| case.finish(redactor)),
                );
                if let Some(case) = open.as_mut().filter(|case| depth == case.depth + 1) {
                    case.leave_child();
                }
            }
            (Event::Text(text), Some(case)) => case.add_text(&text.xml10_content()),
            (Event::CData(text), Some(case)) => case.add_text(&text.xml10_content()),
            (Event::GeneralRef(reference), Some(case)) => case.add_text(&resolve(&reference)),
            (Event::Eof, _) if depth > 0 => return Err("it is cut short".to_owned()),
            (Event::Eof, _) if !has_root => {
                return Err("it has no <testsuites> or <testsuite>".to_owned());
            }
            (Event::Eof, _) => return Ok(cases),
            _ => {}
        }
    }
}

/// Returns the encoding that the XML declaration names. A declaration that can be read as ASCII is
/// not in UTF-16, so a claim of UTF-16 is read as UTF-8.
fn declared_encoding(start: &[u8]) -> &'static Encoding {
    let start = String::from_utf8_lossy(start);
    let declared = || {
        let (declaration, _) = start.trim_start().strip_prefix("<?xml")?.split_once("?>")?;
        let label = declaration
            .split_once("encoding")?
            .1
            .split(['"', '\''])
            .nth(1)?;
        Encoding::for_label_no_replacement(label.as_bytes())
    };
    declared().map_or(UTF_8, Encoding::output_encoding)
}

/// Resolves a reference such as `&amp;` or `&#10;`. An entity that XML does not define stays as it
/// was written.
fn resolve(reference: &BytesRef) -> String {
    let character = reference
        .resolve_char_ref()
        .ok()
        .flatten()
        .map(String::from);
    character
        .or_else(|| resolve_xml_entity(reference).map(str::to_owned))
        .unwrap_or_else(|| format!("&{};", &**reference))
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let mut attributes = element.attributes();
    let found = attributes
        .with_checks(false)
        .map_while(Result::ok)
        .find(|attribute| attribute.key.as_ref() == name);
    // XML says to turn an attribute's newlines into spaces. That is not done here, because runners
    // put real line breaks in `message`.
    let raw = found
        .map(|attribute| attribute.value.replace("\r\n", "\n"))
        .unwrap_or_default();
    unescape(&raw).map_or_else(|_| raw.clone(), Into::into)
}

/// Makes a case from the attributes of a `<testcase>`. Its child elements may change the status
/// later.
fn case_from_attributes(
    element: &BytesStart,
    suite: &str,
    paths: &CheckoutPaths,
    redactor: &Redactor,
) -> TestCase {
    let (class, name) = (attribute(element, "classname"), attribute(element, "name"));
    let is_a_stand_in = tooling::all().any(|tools| (tools.is_junit_stand_in)(&class, &name));
    // GoogleTest and CTest mark a disabled test with this attribute, and write no `<skipped>`.
    let is_disabled = matches!(attribute(element, "status").as_str(), "notrun" | "disabled");
    let status = if is_disabled {
        TestStatus::Skipped
    } else {
        TestStatus::Passed
    };
    let full_name = if class.is_empty() {
        name
    } else {
        format!("{class}::{name}")
    };
    let seconds = attribute(element, "time").trim().parse::<f64>().ok();
    TestCase {
        duration_ms: seconds
            .filter(|seconds| (0.0..1e9).contains(seconds))
            .map(|s| (s * 1000.0).round() as i64),
        mark: is_a_stand_in.then_some(Mark::LoadError),
        ..test_text::named_case(&full_name, suite, status, paths, redactor)
    }
}

impl OpenCase {
    fn new(case: TestCase, depth: usize, previous: Option<&TestCase>) -> Self {
        let repeats = previous.is_some_and(|previous| previous.name == case.name);
        Self {
            case,
            depth,
            repeats,
            message: String::new(),
            failure: None,
        }
    }

    /// Handles the start of a child element, such as `<failure>` or `<skipped>`.
    fn enter_child(&mut self, child: &str, element: &BytesStart) {
        match child {
            "failure" | "error" => {
                self.case.status = TestStatus::Failed;
                let summary = attribute(element, "message");
                // pytest lists a failed test a second time if its teardown fails too.
                let is_second_listing = self.repeats && summary.starts_with("failed on teardown");
                if is_second_listing
                    || matches!(
                        summary.as_str(),
                        "collection failure" | "Build error" | "Runtime error"
                    )
                {
                    self.case.mark = Some(Mark::LoadError);
                }
                self.failure = Some((summary, String::new()));
            }
            "skipped" => self.case.status = self.case.status.max(TestStatus::Skipped),
            "flakyFailure" | "flakyError" => self.case.mark = Some(Mark::Retried),
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        if let Some((_, body)) = &mut self.failure {
            body.push_str(text::head(
                text,
                MAX_READ_MESSAGE_BYTES.saturating_sub(body.len()),
            ));
        }
    }

    /// Handles the end of a child element. The text of a failure is added to the case's message.
    fn leave_child(&mut self) {
        let Some((summary, body)) = self.failure.take() else {
            return;
        };
        let (summary, body) = (
            text::head(summary.trim(), MAX_READ_MESSAGE_BYTES),
            body.trim(),
        );
        // Some runners repeat the summary at the start of the body.
        let summary = if body.starts_with(summary) {
            ""
        } else {
            summary
        };
        for part in [summary, body] {
            if !part.is_empty() && self.message.len() < MAX_READ_MESSAGE_BYTES {
                if !self.message.is_empty() {
                    self.message.push('\n');
                }
                self.message.push_str(part);
            }
        }
    }

    fn finish(self, redactor: &Redactor) -> TestCase {
        let has_failed = self.case.status == TestStatus::Failed;
        let message = has_failed.then(|| test_text::clean_message(&self.message, redactor));
        TestCase {
            message,
            ..self.case
        }
    }
}
