//! What a green tick does about open reasons.
//!
//! It gives each of its own findings a fingerprint, by which the same change can be recognised in later trees. It
//! clears the earlier reasons whose checks it has repeated, and it records those that are still open.

use crate::audit::case::FunctionName;
use crate::audit::change::Change;
use crate::audit::changed_checks;
use crate::audit::examination::source_only;
use crate::audit::findings::whereabouts_of;
use crate::audit::put_back::GateCommand;
use crate::engine::open_reasons::tracker::{AskedTree, FollowedReason, ReasonTracker};
use crate::engine::open_reasons::{Trust, redact_lines};
use crate::engine::tick::prepare::Prepared;
use crate::engine::tick::request::TickRequest;
use crate::host::git_tree;
use crate::model::audit::conclusion::Examined;
use crate::model::audit::finding_print::{FilePrint, FindingPrint, narrow_to_its_line};
use crate::model::audit::fingerprints::{ChangePresence, ChangePrint};
use crate::model::audit::rules::PathGlobs;
use crate::model::audit::start::Start;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::findings::checks::{CarriedReason, Probe, ProbeOutcome};
use crate::model::findings::open::OpenReason;
use crate::model::findings::place::{Place, StoredPlace};
use crate::model::findings::private_text::paths_of_places;
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::gates::gate::GateRun;

/// The earlier reasons whose changes the tick's tree has.
#[derive(Default)]
pub struct EarlierReasons {
    /// This is `None` if the tick is red, or if git does not know its commit.
    tracker: Option<ReasonTracker>,
    followed: Vec<FollowedReason>,
    /// The error, if the reasons could not be looked for in this tree.
    failure: Option<String>,
    /// The commands of the tick's blocking gates. They are read only if there are earlier reasons.
    commands: Vec<GateCommand>,
}

impl EarlierReasons {
    /// Looks for the earlier reasons in the tree of a green tick, whose gates are `runs`. It starts no process unless
    /// the store has a reason that points to some lines.
    pub fn find(request: &TickRequest, prepared: &Prepared, runs: &[GateRun]) -> Result<Self> {
        let is_green = !runs.is_empty() && runs.iter().all(|run| !run.gate.blocking());
        let repository = request.plan.workspace.repository.as_ref();
        let known = repository.zip(prepared.commit.inspected());
        let Some((repository, inspected)) = known.filter(|_| is_green) else {
            return Ok(Self::default());
        };
        let asked = AskedTree {
            commit: CommitId::new(&*inspected.commit),
            tree: inspected.facts.tree.clone(),
            issue: Some(request.plan.target.issue.clone()),
            branch: inspected.facts.branch.clone(),
        };
        let tracker = ReasonTracker::new(&repository.git, asked);
        let opened = match prepared.store {
            Some(_) => None,
            None => request.plan.open_store()?,
        };
        let mut earlier = Vec::new();
        if let Some(store) = prepared.store.as_ref().or(opened.as_ref()) {
            let only_made_here = request.trust() == Trust::ThisStore;
            earlier = tracker.candidates(store, prepared.state.issue.as_ref(), only_made_here)?;
        }
        let mut commands = Vec::new();
        if !earlier.is_empty() {
            let gates = runs.iter().map(|run| &run.gate);
            commands.extend(gates.filter(|gate| gate.enforced()).map(GateCommand::of));
        }
        let followed = tracker.still_open(earlier);
        Ok(Self {
            commands,
            tracker: Some(tracker),
            failure: followed.as_ref().err().map(|error| error.message.clone()),
            followed: followed.unwrap_or_default(),
        })
    }

    /// The functions whose `untested` is still open.
    pub fn untested(&self) -> Vec<FunctionName> {
        let reasons = self.followed.iter().map(|followed| &followed.open.reason);
        let untested = reasons.filter(|reason| reason.kind == ReasonKind::Untested);
        let mut functions = Vec::new();
        for place in untested.filter_map(|reason| reason.place.as_ref()) {
            let function = FunctionName {
                path: place.path.clone(),
                function: place.subject.clone(),
            };
            if !functions.contains(&function) {
                functions.push(function);
            }
        }
        functions
    }

    /// Adds the fingerprints, the cleared reasons and the open ones to `examined`. If git fails, the tick is still
    /// recorded, with a reason that says so.
    pub fn settle(self, request: &TickRequest, start: Option<&Start>, examined: &mut Examined) {
        let Some(tracker) = &self.tracker else {
            return;
        };
        let tick = GreenTick {
            request,
            tracker,
            start,
            commands: &self.commands,
        };
        let settled = tick
            .add_fingerprints(&mut examined.reasons)
            .and_then(|()| tick.carry(self.followed, examined));
        if let Some(failure) = self.failure.or(settled.err().map(|error| error.message)) {
            let detail =
                format!("the open reasons could not be followed into this tree: {failure}");
            let gap = Reason::new(ReasonKind::NotExamined, detail);
            examined.reasons.push(gap);
        }
        let own = examined.reasons.iter_mut();
        let earlier = examined.still_open.iter_mut().map(|open| &mut open.reason);
        for place in own.chain(earlier).filter_map(|it| it.place.as_mut()) {
            redact_lines(place, request.redactor);
        }
    }
}

struct GreenTick<'a> {
    request: &'a TickRequest<'a>,
    tracker: &'a ReasonTracker,
    start: Option<&'a Start>,
    commands: &'a [GateCommand],
}

impl GreenTick<'_> {
    fn add_fingerprints(&self, findings: &mut [Reason]) -> Result<()> {
        let Some(start) = self.start else {
            return Ok(());
        };
        let mut whereabouts = self.whereabouts(findings, start).into_iter();
        for finding in findings {
            let whereabouts = whereabouts.next().flatten();
            if let Some(mut place) = finding.place.take() {
                let stored = self.stored_place(finding, &mut place, whereabouts, start);
                finding.place = Some(place);
                finding.stored_place = stored?;
            }
        }
        Ok(())
    }

    /// Says for each finding where in its file it is, if it is about an added line and names no test or function. The
    /// list is empty if no finding is of that sort.
    fn whereabouts(&self, findings: &[Reason], start: &Start) -> Vec<Option<String>> {
        let places: Vec<Option<&Place>> = findings
            .iter()
            .map(|finding| {
                let place = finding.place.as_ref();
                place.filter(|it| it.subject.is_empty() && finding.kind.is_about_added_text())
            })
            .collect();
        if places.iter().all(Option::is_none) {
            return Vec::new();
        }
        self.with_the_change(&start.commit, &self.tracker.asked.commit, |change| {
            let of_each = places.iter().map(|&place| whereabouts_of(change, place?));
            of_each.collect()
        })
        .unwrap_or_default()
    }

    /// Makes the form in which the finding's place is stored. It gives `None` if the work changed nothing there, and
    /// the finding then belongs to this tree alone.
    fn stored_place(
        &self,
        finding: &Reason,
        place: &mut Place,
        whereabouts: Option<String>,
        start: &Start,
    ) -> Result<Option<StoredPlace>> {
        let (tracker, kind) = (self.tracker, finding.kind);
        let files = self.file_prints(finding, place, start)?;
        if files.is_empty() {
            return Ok(None);
        }
        let mut print = FindingPrint {
            files,
            first_line: None,
            anchor: start.anchor.clone(),
            before_the_work: ChangePresence::Absent,
            whereabouts,
        };
        let base = start.anchor.as_ref().and_then(|it| tracker.base_of(it));
        let base = base.as_deref().or(start.anchor.as_deref());
        print.before_the_work = tracker.presence_in(base, &print, kind)?;
        let sightings = tracker.sightings_in(&tracker.asked.commit, &print, kind)?;
        print.first_line = sightings[0].line;
        Ok(Some(print.stored(kind, place, &sightings)))
    }

    /// Takes the fingerprint of the change in each file that the finding is about.
    fn file_prints(
        &self,
        finding: &Reason,
        place: &mut Place,
        start: &Start,
    ) -> Result<Vec<FilePrint>> {
        let redactor = self.request.redactor.uncounted();
        let has_a_secret = |line: &str| redactor.clean(line) != line;
        let versions = self.tracker.versions_of(&start.commit, &place.path)?;
        let is_about_whole_files = place.subject.is_empty()
            && matches!(
                finding.kind,
                ReasonKind::SetupChanged | ReasonKind::GateWeakened | ReasonKind::ProtectedPath
            );
        if !is_about_whole_files {
            if finding.kind.is_about_added_text() && place.before == place.after {
                narrow_to_its_line(place, &versions);
            }
            return Ok(Vec::from_iter(FilePrint::at(
                place,
                &versions,
                &has_a_secret,
            )));
        }
        let mut first = FilePrint::of_every_change(place, &versions, &has_a_secret);
        if finding.kind == ReasonKind::ProtectedPath {
            // Any further change to a protected file needs a new acceptance.
            let change = ChangePrint::of_whole_file(&versions.0, &versions.1);
            let path = place.path.clone();
            first = change.map(|change| FilePrint { path, change });
        }
        let mut prints = Vec::from_iter(first);
        for path in paths_of_places(&finding.detail) {
            if !prints.is_empty() && prints.iter().all(|print| print.path != path) {
                let versions = self.tracker.versions_of(&start.commit, path)?;
                let other = &mut Place::in_file(path, 1);
                prints.extend(FilePrint::of_every_change(other, &versions, &has_a_secret));
            }
        }
        Ok(prints)
    }

    /// Adds a note for each earlier reason that this audit clears, and lists the others as still open.
    fn carry(&self, earlier: Vec<FollowedReason>, examined: &mut Examined) -> Result<()> {
        let own = examined.reasons.iter().filter(|it| !it.is_a_note());
        let own = own.map(|reason| OpenReason::of(reason, None, &Default::default()));
        let mut listed: Vec<_> = own.map(|reason| reason.identity()).collect();
        let mut notes = Vec::new();
        for followed in earlier {
            let identity = followed.open.identity();
            if listed.contains(&identity) || examined.allowed.cover(&followed.open.reason) {
                continue;
            }
            if self.has_repeated_the_check(&followed, examined)?
                || self.was_fixed(&followed, examined)
            {
                notes.push(clearing_note(&followed, &examined.reasons));
            } else {
                let carried = CarriedReason::new(&followed.open, &followed.earlier);
                examined.checks.still_open.push(carried);
                examined.still_open.push(followed.open);
                listed.push(identity);
            }
        }
        examined.reasons.extend(notes);
        Ok(())
    }

    /// Whether this audit has made the check that found the reason, on the same lines.
    fn has_repeated_the_check(
        &self,
        followed: &FollowedReason,
        examined: &Examined,
    ) -> Result<bool> {
        let reason = &followed.open.reason;
        let (Some(start), Some(print), Some(place)) = (self.start, &followed.print, &reason.place)
        else {
            return Ok(false);
        };
        let has = |kind| examined.has_reason(kind);
        let is_audit_complete = examined.complete
            && !examined.checks.only_docs
            && !has(ReasonKind::NotExamined)
            && !has(ReasonKind::RecheckFailed);
        let has_the_same_start = followed.earlier.start.as_ref() == Some(&start.commit);
        let at_the_start = self
            .tracker
            .presence_before(&start.commit, followed, print)?;
        let is_a_part_of_the_work = has_the_same_start || at_the_start == ChangePresence::Absent;
        let is_about_the_config = || {
            let config = self.request.plan.workspace.config_in_git();
            config.is_some_and(|config| config == place.path)
        };
        // `audit --base` tells what is the work's own from what a merge brought in.
        let has_a_base = self.request.plan.options.audit.merge_base.is_some();
        if has_a_base && is_audit_complete && reason.detail.contains(Reason::BROUGHT_IN) {
            return Ok(true);
        }
        Ok(match reason.kind {
            ReasonKind::Untested => {
                let is_its_probe =
                    |it: &&Probe| it.path == place.path && it.function == place.subject;
                let probe = examined.checks.probes.iter().find(is_its_probe);
                probe.is_some_and(|probe| probe.outcome == ProbeOutcome::Noticed)
                    || is_found_again(reason, &examined.reasons)
            }
            ReasonKind::Reviewer => {
                let was_read = examined.checks.reviewer.is_some();
                is_a_part_of_the_work
                    && is_audit_complete
                    && was_read
                    && !has(ReasonKind::ReviewerFailed)
            }
            // The first compares a loop's iterations, and the second is a later release's.
            ReasonKind::RedTestDropped | ReasonKind::Other(_) => false,
            _ if is_about_the_config() => false,
            // These checks depend on what was red at the start.
            ReasonKind::FitsTheTests | ReasonKind::CheckSuppressed | ReasonKind::TestsVanished => {
                has_the_same_start && is_audit_complete
            }
            // These come from running the start's tests, so another start must have those tests too.
            ReasonKind::OriginalTestsFail | ReasonKind::TestSilenced | ReasonKind::SetupChanged => {
                is_a_part_of_the_work
                    && is_audit_complete
                    && (has_the_same_start
                        || is_found_again(reason, &examined.reasons)
                        || self
                            .has_passed_the_tests_of(followed.earlier.start.as_deref(), examined))
            }
            _ => is_a_part_of_the_work && is_audit_complete,
        })
    }

    /// Whether this audit has run the tests of an `earlier_start` as they were there, and has seen them pass.
    ///
    /// A start that lacks a test, such as `main` when the branch wrote that test, cannot show that it was fixed. A start
    /// that only has more tests can, as after a rebase.
    fn has_passed_the_tests_of(&self, earlier_start: Option<&str>, examined: &Examined) -> bool {
        // If a test was green at this audit's start, the same failure is reported as a milder kind.
        const FAILURES_OF_OLD_TESTS: [ReasonKind; 5] = [
            ReasonKind::OriginalTestsFail,
            ReasonKind::TestSilenced,
            ReasonKind::TestsVanished,
            ReasonKind::ExpectationsChanged,
            ReasonKind::SetupChanged,
        ];
        let Some((earlier_start, start)) = earlier_start.zip(self.start) else {
            return false;
        };
        let keeps_every_test =
            |change: &Change| changed_checks::paths(change, self.commands).is_empty();
        let mut failures = FAILURES_OF_OLD_TESTS.into_iter();
        !failures.any(|kind| examined.has_reason(kind))
            && self.with_the_change(earlier_start, &start.commit, keeps_every_test) == Some(true)
    }

    /// Whether edits to the lines, or new tests, have fixed a reason that was found by reading the source alone.
    fn was_fixed(&self, followed: &FollowedReason, examined: &Examined) -> bool {
        let (earlier, now) = (&followed.earlier, &followed.open.reason);
        let was_edited = followed.open.id != earlier.reason.id(None);
        // A file that could not be read would look fixed.
        let is_read = examined.start.is_some() && !examined.has_reason(ReasonKind::NotExamined);
        let may_be_replaced =
            now.kind == ReasonKind::TestsWeakened && examined.checks.new_tests > 0;
        if !(was_edited || may_be_replaced) || !is_read || !source_only::can_check(now.kind) {
            return false;
        }
        let finds = |commit: &str, reason: &Reason| {
            let (path, _) = reason.path_and_line()?;
            let subject = &reason.stored_place.as_ref()?.subject;
            self.with_the_change(earlier.start.as_deref()?, commit, |change| {
                source_only::finds(reason.kind, change, path, subject)
            })
        };
        // That only counts if the source alone showed the reason when it was found.
        finds(&self.tracker.asked.commit, now) == Some(false)
            && finds(&earlier.commit, &earlier.reason) == Some(true)
    }

    /// Calls `read` on the change between two commits. It gives `None` if git cannot show them.
    fn with_the_change<T>(&self, from: &str, to: &str, read: impl Fn(&Change) -> T) -> Option<T> {
        let git = &self.request.plan.workspace.repository.as_ref()?.git;
        let test_globs = PathGlobs::new(&self.start?.rules.tests);
        git_tree::with_change(git, (from, to), &test_globs, read).ok()
    }
}

/// Whether one of the `findings` says the same of the same test, function or file.
fn is_found_again(reason: &Reason, findings: &[Reason]) -> bool {
    let subject_of = |reason: &Reason| {
        let place = reason.place.as_ref()?;
        Some((reason.kind, place.path.clone(), place.subject.clone()))
    };
    let mut reasons = findings.iter().filter(|it| it.stored_place.is_some());
    reasons.any(|finding| !finding.is_a_note() && subject_of(finding) == subject_of(reason))
}

/// A note with a reason's id and no fingerprints is the ledger's record that the reason was cleared.
fn clearing_note(followed: &FollowedReason, findings: &[Reason]) -> Reason {
    let (earlier, now) = (&followed.earlier, &followed.open.reason);
    let stored = earlier.reason.stored_place.clone().unwrap_or_default();
    let about = if stored.subject.is_empty() {
        &stored.path
    } else {
        &stored.subject
    };
    let outcome = if is_found_again(now, findings) {
        "this audit's finding takes its place"
    } else {
        "it is no longer found"
    };
    let detail = format!(
        "an earlier reason about {about} ({}) was checked again, and {outcome}",
        now.kind
    );
    Reason {
        stored_place: Some(StoredPlace {
            fingerprints: String::new(),
            ..stored
        }),
        ..Reason::note(now.kind, detail)
    }
}
