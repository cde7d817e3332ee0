//! Reads the output of rspec. Only its end is read, which is the same for each of its usual
//! formatters: the pending examples, the failures and the counts.
//!
//! ```text
//! Failures:
//!   1) cart adds
//!      Failure/Error: expect(2 * 3).to eq(5)
//! Finished in 0.0172 seconds (files took 0.13229 seconds to load)
//! 7 examples, 1 failure
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{
    command_has_word, count_of, numbered_title, split_indent,
};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const RUNNER: &str = "rspec";

#[derive(Clone, Copy, PartialEq)]
enum RspecSection {
    Pending,
    Failures,
    /// An error outside the examples, such as a file that does not load.
    Error,
    /// The `Finished in` line has been read, and the counts are next.
    Finished,
}

pub struct Rspec {
    fails_fast: bool,
    section: RspecSection,
    /// The number of examples that the current section has listed.
    listed: i64,
}

impl Reader for Rspec {
    fn begin(line: &str, command: &str) -> Option<Self> {
        Some(Self {
            section: parse_heading(line)?,
            fails_fast: command_has_word(command, "--fail-fast"),
            listed: 0,
        })
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        if let Some(section) = parse_heading(line) {
            (self.section, self.listed) = (section, 0);
            run.cases.end_message();
            if section == RspecSection::Error {
                run.cases.add_load_error("", what_failed(line));
            }
        } else if self.section == RspecSection::Finished {
            return self.read_counts(line, run);
        } else if let Some(title) = self.next_title(line) {
            self.listed += 1;
            let status = match self.section {
                RspecSection::Pending => TestStatus::Skipped,
                _ => TestStatus::Failed,
            };
            run.cases.add("", title, status);
        } else if line.trim_start().starts_with("Failure/Error:") {
            run.confirm(RUNNER);
            run.cases.add_message_line(line);
        } else if line.is_empty() || line.starts_with(' ') || run.is_confirmed() {
            run.cases.add_message_line(line);
        } else if self.listed == 0 {
            // Other programs print such headings too.
            return Step::EndedBefore;
        }
        if run.is_confirmed() && self.section == RspecSection::Failures {
            Step::Quoting
        } else {
            Step::Open
        }
    }
}

impl Rspec {
    /// Returns the title in a line such as `  2) cart adds`, if that is the section's next number.
    fn next_title<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (indent, text) = split_indent(line);
        let (position, title) = numbered_title(text)?;
        let is_next = indent == 2 && position == self.listed + 1;
        (is_next && self.section != RspecSection::Error).then_some(title)
    }

    /// Reads a line such as `7 examples, 2 failures, 2 pending, 1 error occurred outside of
    /// examples`.
    fn read_counts(&self, line: &str, run: &mut Invocation) -> Step {
        if !line.contains(" example") || !line.contains(" failure") {
            return Step::EndedBefore;
        }
        let (failures, skipped) = (count_of(line, "failure"), count_of(line, "pending"));
        let counts = TestCounts {
            passed: (count_of(line, "example") - failures - skipped).max(0),
            failed: failures + count_of(line, "error"),
            skipped,
        };
        run.stopped_early = self.fails_fast && failures > 0;
        run.summarize(RUNNER, counts);
        Step::Ended
    }
}

fn parse_heading(line: &str) -> Option<RspecSection> {
    if line == "Failures:" {
        Some(RspecSection::Failures)
    } else if line.starts_with("Pending: (Failures listed here") {
        Some(RspecSection::Pending)
    } else if line.starts_with("An error occurred while loading ")
        || line.starts_with("An error occurred in a")
    {
        Some(RspecSection::Error)
    } else if line.starts_with("Finished in ") && line.contains(" (files took ") {
        Some(RspecSection::Finished)
    } else {
        None
    }
}

/// Returns the file in `An error occurred while loading ./spec/cart_spec.rb.`, or the whole
/// sentence if it names no file.
fn what_failed(line: &str) -> &str {
    let file = line.strip_prefix("An error occurred while loading ");
    file.unwrap_or(line)
        .trim_end_matches(" - Did you mean?")
        .trim_start_matches("./")
        .trim_end_matches('.')
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_suggestion_is_no_part_of_the_file_that_did_not_load() {
        let line = "An error occurred while loading ./spec/cart_spec.rb. - Did you mean?";
        assert_eq!(super::what_failed(line), "spec/cart_spec.rb");
    }
}
