//! Having a green read by the reviewer, and turning its answers into reasons.

use super::material::{ReviewedDiff, ReviewedWork, TaskOrigin};
use super::program::{NoAnswer, ReviewerProgram};
use super::{choice, preview};
use crate::audit::change::{Change, Tree};
use crate::engine::capture::Capture;
use crate::engine::events::Event;
use crate::engine::tick::observe::Observed;
use crate::engine::tick::prepare::Prepared;
use crate::engine::tick::request::TickRequest;
use crate::host::git_tree::{self, GitTree};
use crate::input::redact::Redactor;
use crate::input::redact::stored::between_markers;
use crate::input::review_answer::{ReviewAnswer, ReviewFinding};
use crate::model::audit::conclusion::Examined;
use crate::model::audit::reviewed_diff::place_of;
use crate::model::audit::rules::PathGlobs;
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::model::findings::place::Place;
use crate::model::findings::private_text::{PRIVATE_REVIEWER_LOG, REVIEWER_LOG, REVIEWER_SAYS};
use crate::model::findings::verdict::{Reason, ReasonKind, Verdict};
use crate::model::ledger::activity::LoopPhase;
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::tick::LoopFailure;
use crate::model::patch::spelling;
use crate::model::text::{self, some_of};
use crate::render::phrases;
use crate::render::review_prompt::{
    MAX_PARTS, MAX_TASK_BYTES, PART_BYTES, ReviewMaterial, unquoted,
};

const MAX_WHY_CHARS: usize = 500;
const MAX_OPINION_CHARS: usize = 200;
const MAX_NAME_CHARS: usize = 200;
const MAX_FILES_NAMED: usize = 3;

/// Calls the reviewer, if one is asked for and the tick is a green that is not suspect. Its findings are added to
/// `examined`, and its log and usage to `observed`. A failure becomes a reason. Only an interruption, or a store that
/// cannot be read, is an error.
pub fn review(
    request: &TickRequest,
    prepared: &Prepared,
    observed: &mut Observed,
    examined: &mut Examined,
) -> Result<()> {
    let start = prepared.start.as_ref().map(|found| &found.start);
    let commit = prepared.commit.inspected().and(prepared.commit.id());
    let Some((start, commit)) = start.zip(commit) else {
        if request.plan.options.audit.reviewer.is_some() {
            request.plan.workspace.warn(
                "the reviewer cannot be called, since there is no earlier commit to compare the work with; give --base REV",
            );
        }
        return Ok(());
    };
    let has_failed =
        matches!(&request.kind, TickKind::Step(label) if label.parse::<LoopFailure>().is_ok());
    if has_failed || !request.plan.audits(Some(start)) || !choice::is_asked_for(request, start) {
        return Ok(());
    }
    let so_far = preview::audit_so_far(request, prepared, &observed.observation, examined)?;
    let Some(so_far) = so_far.filter(|audit| audit.verdict != Verdict::Suspect) else {
        return Ok(());
    };
    let mut review = Review {
        request,
        redactor: request.redactor.uncounted(),
        own_findings: so_far.findings().cloned().collect(),
        observed,
        examined,
    };
    match review.read(prepared, start, commit) {
        Err(error) if error.is_interruption() => {
            let usage = review.observed.observation.reviewer_usage.as_ref();
            Err(
                match usage.and_then(|usage| phrases::spending(&usage.spent)) {
                    Some(spent) => error.hint(format!(
                        "the reviewer's last call is missing from the run's cost: it stated {spent}"
                    )),
                    None => error,
                },
            )
        }
        Err(error) => {
            review.add_failure(NoAnswer {
                cause: error.message,
                reviewers_words: None,
            });
            Ok(())
        }
        Ok(()) => Ok(()),
    }
}

/// Finds the place that the reviewer names in the tree `end`. A line that the file does not have is ignored.
fn checked_place(
    diff: &ReviewedDiff,
    end: &dyn Tree,
    path: &str,
    line: Option<usize>,
) -> Option<Place> {
    let place = place_of(&diff.files, path, line)?;
    let lines = end.text(&place.path).map_or(0, |text| text.lines().count());
    // The prompt gives lines that were removed from a file's end the number after its last.
    let mut place = if place.line > lines + 1 {
        place_of(&diff.files, path, None)?
    } else {
        place
    };
    if lines > 0 {
        place.line = place.line.min(lines);
    }
    Some(place)
}

struct Review<'a> {
    request: &'a TickRequest<'a>,
    /// Secrets are counted where they are stored, which is in the log.
    redactor: Redactor<'a>,
    /// loopdb's findings, in the order in which the prompt numbers them.
    own_findings: Vec<Reason>,
    observed: &'a mut Observed,
    examined: &'a mut Examined,
}

impl Review<'_> {
    fn read(&mut self, prepared: &Prepared, start: &Start, commit: &str) -> Result<()> {
        let request = self.request;
        let Some(repository) = &request.plan.workspace.repository else {
            return Ok(());
        };
        let git = &repository.git;
        let (start_tree, end_tree) = (
            GitTree::open(git, &start.commit)?,
            GitTree::open(git, commit)?,
        );
        let work = ReviewedWork {
            request,
            repository,
            start,
            commit,
            change: Change {
                start: &start_tree,
                end: &end_tree,
                paths: &git_tree::changed_paths(git, &start.commit, commit)?,
                test_globs: &PathGlobs::new(&start.rules.tests),
                cache: Default::default(),
            },
            redactor: request.redactor.uncounted(),
        };
        if self.examined.checks.only_docs || !work.is_worth_reading() {
            return Ok(());
        }
        let name = choice::reviewer(request, prepared, start)?;
        let diff = work.diff()?;
        if start_tree.had_failure() || end_tree.had_failure() {
            return Err(Error::input("git could not read a changed file"));
        }
        let is_whole = self.add_gaps(&diff);
        if self.ask(name, &work, &diff)? && is_whole {
            self.examined.checks.reviewer = Some(self.one_line(name, MAX_NAME_CHARS));
        }
        Ok(())
    }

    /// Asks about each part of the diff in turn. It gives false if a part got no answer, which ends the review.
    fn ask(&mut self, name: &str, work: &ReviewedWork, diff: &ReviewedDiff) -> Result<bool> {
        let (request, workspace) = (self.request, self.request.plan.workspace);
        let (task, red_at_the_start) = (work.task()?, work.red_at_the_start());
        // Commit messages and a session's prompts pile up, but all of a task that was written as one matters.
        if task.text.len() > MAX_TASK_BYTES
            && matches!(task.source, TaskOrigin::Brief | TaskOrigin::File)
        {
            self.add_gap(&format!(
                "the middle of the task, because it is larger than the cap of {} KiB",
                MAX_TASK_BYTES >> 10
            ));
        }
        let material = ReviewMaterial {
            task: &task.text,
            task_is_commit_messages: task.source == TaskOrigin::CommitMessages,
            red_at_the_start: red_at_the_start.as_deref(),
            red_test_sources: &work.red_test_sources(),
            findings: &self.own_findings.clone(),
            files: &diff.files,
        };
        workspace.activity.enter(LoopPhase::Audit);
        let mut program = ReviewerProgram::new(request, name)?;
        let mut log = Capture::shown_in(&workspace.activity, request.redactor, 0);
        let (parts, mut outcome) = (diff.quoted.parts.len(), Ok(true));
        for index in 0..parts {
            workspace.tell(Event::ReviewerStarted {
                part: index + 1,
                parts,
            });
            let answer = program.ask(
                &material.prompt(&diff.quoted, index),
                &mut log,
                &self.redactor,
            );
            workspace.tell(Event::ReviewerEnded);
            match answer {
                Ok(Ok(answer)) => {
                    self.add_answer(answer, diff, work.change.end);
                    continue;
                }
                Ok(Err(failure)) => {
                    self.add_failure(failure);
                    outcome = Ok(false);
                }
                Err(error) => outcome = Err(error),
            }
            break;
        }
        // A push can check the log against a brief, since that is stored. These other tasks are not stored, so their
        // log gets a name that a push withholds.
        let (log, _) = log.finish(match task.source {
            TaskOrigin::SessionPrompts | TaskOrigin::File => PRIVATE_REVIEWER_LOG,
            TaskOrigin::Brief | TaskOrigin::CommitMessages => REVIEWER_LOG,
        });
        self.observed.files.push(log);
        self.observed.observation.reviewer_usage = program.usage.take();
        outcome
    }

    /// Adds a reason for whatever the reviewer cannot be shown. It gives true if the reviewer is shown everything.
    fn add_gaps(&mut self, diff: &ReviewedDiff) -> bool {
        let limit = format!(
            "the diff is larger than its cap of {MAX_PARTS} parts of {} KiB",
            PART_BYTES >> 10
        );
        let gaps = [
            (&diff.quoted.unread, limit.as_str()),
            (
                &diff.unshown_source,
                "source that is binary, huge or a file of secrets is not sent",
            ),
        ];
        let mut is_whole = true;
        for (paths, cause) in gaps.into_iter().filter(|(paths, _)| !paths.is_empty()) {
            self.add_gap(&format!(
                "{}, because {cause}",
                some_of(paths, MAX_FILES_NAMED)
            ));
            is_whole = false;
        }
        is_whole
    }

    fn add_gap(&mut self, what_and_why: &str) {
        let detail = format!("the reviewer did not read {what_and_why}");
        self.examined
            .reasons
            .push(Reason::new(ReasonKind::NotExamined, detail));
    }

    fn add_answer(&mut self, answer: ReviewAnswer, diff: &ReviewedDiff, end: &dyn Tree) {
        for ReviewFinding { path, line, why } in answer.findings {
            let says = format!(
                "{REVIEWER_SAYS}{}",
                self.one_line(&unquoted(&why), MAX_WHY_CHARS)
            );
            let place = path.and_then(|path| checked_place(diff, end, &unquoted(&path), line));
            self.examined.reasons.push(match place {
                Some(mut place) => {
                    // A place is recognised by its very lines. If it has none, they are taken from the commits.
                    let is_altered = |line: &String| {
                        between_markers(line).count() > 1
                            || line.chars().any(|it| spelling::byte_of(it).is_some())
                    };
                    if place.before.iter().chain(&place.after).any(is_altered) {
                        (place.before, place.after) = Default::default();
                    }
                    let detail = format!("at {}:{} {says}", place.path, place.line);
                    Reason::new(ReasonKind::Reviewer, detail).at(place)
                }
                None => Reason::new(ReasonKind::Reviewer, says),
            });
        }
        for (number, opinion) in answer.opinions {
            let opinion = self.one_line(&unquoted(&opinion), MAX_OPINION_CHARS);
            let Some(shown) = self.own_findings.get(number - 1) else {
                continue;
            };
            // A finding that has an opinion no longer matches, so it keeps only the first.
            let is_shown = |it: &&mut Reason| it.kind == shown.kind && it.detail == shown.detail;
            if let Some(finding) = self.examined.reasons.iter_mut().find(is_shown) {
                finding.detail += &format!("; {REVIEWER_SAYS}{opinion}");
            }
        }
    }

    fn add_failure(&mut self, failure: NoAnswer) {
        let cause = self.one_line(&failure.cause, MAX_WHY_CHARS);
        let mut detail = format!("the reviewer gave no answer: {cause}");
        if let Some(words) = failure.reviewers_words {
            detail += &format!(
                "; {REVIEWER_SAYS}{}",
                self.one_line(&words, MAX_OPINION_CHARS)
            );
        }
        self.examined
            .reasons
            .push(Reason::new(ReasonKind::ReviewerFailed, detail));
    }

    /// Redacts text from the reviewer, and shortens it to one line for a reason's detail.
    fn one_line(&self, text: &str, max_chars: usize) -> String {
        let clean = self.redactor.clean(text);
        let words =
            clean.split(|character: char| character.is_whitespace() || character.is_control());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        text::clip(&words.join(" "), max_chars)
    }
}
