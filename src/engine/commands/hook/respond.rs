//! Feeding the agent's event to the state machine, and doing what that asks for.

use std::path::Path;
use std::time::SystemTime;

use super::judging;
use super::machine::messages::{
    Action, Happening, JudgedStop, MachineEvent, StopCall, StopOutcome, TurnToJudge,
};
use super::notes_folder::{HookNotes, NotesFolder};
use super::state::Moment;
use super::worktree::{HookOptions, HookedWorktree};
use super::{event_worktrees, machine};
use crate::engine::events::Listener;
use crate::engine::options::Location;
use crate::engine::workspace::{HOOK_SWITCH_FOR_GEMINI, Workspace};
use crate::engine::worktree::view::WorktreeView;
use crate::engine::{self, input_file};
use crate::host::cancellation::Cancellation;
use crate::input::decode::{self, HOOK_EVENT};
use crate::input::hook_event::{self, HookEvent, HookEventKind, Prompt, StopEvent};
use crate::input::redact::Redactor;
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};
use crate::model::hash::Sha256;
use crate::model::text;
use crate::render::hook::{self, HookReply};

/// If a prompt is longer than this, only its beginning and its end are kept.
const MAX_PROMPT_BYTES: usize = 16 << 10;

/// Whether the person has turned the hook off, or another loopdb has started this agent and judges its work.
pub fn is_turned_off() -> bool {
    let is_off = |name| std::env::var_os(name).is_some_and(|it| it.eq_ignore_ascii_case("off"));
    let is_set = |name| std::env::var_os(name).is_some();
    ["LOOPDB_HOOK", HOOK_SWITCH_FOR_GEMINI]
        .into_iter()
        .any(is_off)
        || ["LOOPDB_ITERATION", "LOOPDB_PASS", "GEMINI_CLI_LOOPDB_PASS"]
            .into_iter()
            .any(is_set)
}

/// Reads the agent's event from stdin.
pub fn read_event() -> Result<HookEvent> {
    let document = input_file::open_within(Path::new("-"), HOOK_EVENT).and_then(decode::read_text);
    let event = document
        .map_err(|cause| Error::input(cause.to_string()))
        .and_then(|text| hook_event::parse(&text));
    event.map_err(|error| {
        error
            .at("the event on stdin")
            .hint("have the agent call `loopdb hook` at the events that `loopdb init --agent` sets up, and at no other")
    })
}

/// Answers one event, for each worktree that it is about.
pub fn respond(
    event: &HookEvent,
    options: &HookOptions,
    location: Location,
    listener: Listener,
    cancellation: Cancellation,
) -> Result<HookReply> {
    let arrived_at = SystemTime::now();
    if event.kind == HookEventKind::SessionCompacted {
        return Ok(HookReply::Nothing);
    }
    let directories = match &location.directory {
        Some(named) => vec![Some(named.clone())],
        None => event_worktrees::of(event),
    };
    let find = |directory| {
        let location = Location {
            directory,
            ..location.clone()
        };
        Workspace::find(location, listener.clone(), cancellation.clone())
    };
    let workspaces: Vec<Workspace> = directories.into_iter().map(find).collect::<Result<_>>()?;
    let call_in = |workspace| {
        let worktree = HookedWorktree::new(workspace, options)?;
        Ok(HookCall {
            folder: NotesFolder::of(worktree.repository),
            worktree,
            event,
            arrived_at,
        })
    };
    let calls: Vec<HookCall> = workspaces.iter().map(call_in).collect::<Result<_>>()?;

    let mut reply = HookReply::Nothing;
    for (index, call) in calls.iter().enumerate() {
        // There are at most two worktrees.
        let other = calls.get(1 - index);
        match call.answer(&OtherWorktree::of(other)) {
            Ok(answer) => reply = reply.and(answer),
            Err(error) if index == 0 => return Err(error),
            // The result for the first worktree is recorded, so the person must still be told of it.
            Err(error) => call.worktree.workspace.warn(&format!(
                "nothing was judged in {}: {error}",
                call.worktree.root.display()
            )),
        }
        if reply.sends_back() {
            break;
        }
    }
    Ok(reply)
}

/// One call of the hook, for one worktree.
struct HookCall<'a> {
    worktree: HookedWorktree<'a>,
    folder: NotesFolder,
    event: &'a HookEvent,
    arrived_at: SystemTime,
}

/// What the session has done in the other worktree that an event is about, if there is one.
#[derive(Default)]
struct OtherWorktree {
    /// The commits that there were when its turn began there.
    known_commits: Vec<CommitId>,
    /// Both worktrees share one budget.
    times_sent_back: i64,
}

impl OtherWorktree {
    fn of(call: Option<&HookCall>) -> Self {
        let Some(call) = call else {
            return Self::default();
        };
        let notes = call.folder.read();
        let Some(session) = notes.state.session(&call.event.session) else {
            return Self::default();
        };
        let is_mid_loop = matches!(&call.event.kind, HookEventKind::Stopped(it) if it.is_mid_loop);
        let moment = session.moment();
        Self {
            known_commits: [&moment.branch_tips[..], moment.seen.head.as_slice()].concat(),
            times_sent_back: if is_mid_loop {
                session.times_sent_back
            } else {
                0
            },
        }
    }
}

impl<'a> HookCall<'a> {
    fn answer(&self, other: &OtherWorktree) -> Result<HookReply> {
        match &self.event.kind {
            HookEventKind::Stopped(stop) => return self.answer_a_stop(stop, other),
            HookEventKind::SessionCompacted => {}
            HookEventKind::SessionBegun => self.note_an_event(Happening::SessionBegun)?,
            HookEventKind::SessionResumed => self.note_an_event(Happening::SessionResumed)?,
            HookEventKind::TaskEnded => self.note_an_event(Happening::Continued)?,
            // An agent may hand the hook's own reason back to it as a prompt.
            HookEventKind::Prompted(prompt) if hook::is_a_reason(&prompt.text) => {
                self.note_an_event(Happening::Continued)?;
            }
            HookEventKind::Prompted(prompt) => {
                self.note_an_event(Happening::Prompted(&self.redacted(prompt)))?;
            }
        }
        Ok(HookReply::Nothing)
    }

    fn redacted(&self, prompt: &Prompt) -> Prompt {
        let text = match self.worktree.workspace.config() {
            Ok(config) => Redactor::new(&config.redaction).clean(&prompt.text),
            Err(_) => engine::redacted(&prompt.text),
        };
        Prompt {
            text: text::head_and_tail(text, MAX_PROMPT_BYTES),
            id: prompt.id.clone(),
            is_in_plan_mode: prompt.is_in_plan_mode,
        }
    }

    /// Tells the machine of an event other than a stop. This runs no gate, and does not wait for the gates of another
    /// session.
    fn note_an_event(&self, happening: Happening) -> Result<()> {
        let worktree = &self.worktree;
        let now = worktree
            .view(&self.folder.read())
            .and_then(|view| worktree.with_details_of_a_start(worktree.moment(&view)?, &view));
        self.folder.update(|notes| match &now {
            Ok(now) => drop(self.step(notes, happening, now)),
            Err(_) => notes.state = machine::after_a_missed_event(std::mem::take(&mut notes.state)),
        })?;
        now.map(drop)
    }

    fn step(&self, notes: &mut HookNotes, happening: Happening, now: &Moment) -> Action {
        let event = MachineEvent {
            session: &self.event.session,
            model: self.event.model.as_deref(),
            happening,
        };
        let action;
        (notes.state, action) = machine::step(std::mem::take(&mut notes.state), event, now);
        action
    }

    /// Asks the machine what to do at a stop, and does it.
    ///
    /// Only one stop is judged at a time. A stop that needs no gates is answered without waiting for that lock.
    fn answer_a_stop(&self, stop: &StopEvent, other: &OtherWorktree) -> Result<HookReply> {
        let command = Sha256::of_json(&std::env::args_os().collect::<Vec<_>>()).fingerprint();
        let mut call = StopCall {
            stop,
            command: &command,
            arrived_at: self.arrived_at,
            has_a_waiting_run: false,
        };
        let mut judging_lock = self.folder.try_to_judge()?;
        loop {
            let notes = self.folder.read();
            let view = self.worktree.view(&notes)?;
            let now = self.worktree.moment(&view)?;
            let start = self.start_of_an_unknown_session(&notes, other, &now)?;
            call.has_a_waiting_run =
                notes.state.sessions.is_empty() && judging::is_a_run_waiting(&self.worktree, &now)?;
            let action = self.folder.update(|notes| {
                // The machine works on a copy, which is dropped if this call has to wait for the lock.
                let mut tried = notes.clone();
                if let Some(start) = &start {
                    self.step(&mut tried, Happening::SessionResumed, start);
                }
                let action = self.step(&mut tried, Happening::Stopped(call), &now);
                let needs_the_lock =
                    matches!(action, Action::Judge(_) | Action::AdviseALongerTimeout);
                if needs_the_lock && judging_lock.is_none() {
                    return None;
                }
                *notes = tried;
                for message in view.left_out.new_warnings(&mut notes.named_as_left_out) {
                    self.worktree.workspace.warn(&message);
                }
                Some(action)
            })?;
            match action {
                // Another stop is being judged. Once that is over, the worktree and the notes are read again.
                None => judging_lock = Some(self.folder.wait_to_judge()?),
                Some(Action::Judge(asked)) => return self.judge(call, &asked, other, view, now),
                Some(Action::AnnounceTheWait(tasks)) => return Ok(hook::waits_for_tasks(tasks)),
                Some(Action::AdviseALongerTimeout) => {
                    return Err(Error::input(
                        "the agent cut off the hook's last calls before the gates had finished",
                    )
                    .hint("raise the hook's `timeout` in the agent's settings; the next turn tries again"));
                }
                Some(Action::Nothing | Action::SendBack | Action::LetGo) => {
                    return Ok(HookReply::Nothing);
                }
            }
        }
    }

    /// Finds a start for a session whose first event in this worktree is a stop. It goes on from the last event of any
    /// other session, or else from HEAD.
    fn start_of_an_unknown_session(
        &self,
        notes: &HookNotes,
        other: &OtherWorktree,
        now: &Moment,
    ) -> Result<Option<Moment>> {
        if notes.state.session(&self.event.session).is_some() {
            return Ok(None);
        }
        let mut start = match notes.state.sessions.last() {
            Some(newest) => Moment {
                seen: newest.last_seen().clone(),
                ..newest.moment().clone()
            },
            None => self.worktree.unseen_start(&other.known_commits, now)?,
        };
        if now.seen.is_dirty {
            start.mark_as_possibly_the_persons();
        }
        Ok(Some(start))
    }

    fn judge(
        &self,
        call: StopCall,
        asked: &TurnToJudge,
        other: &OtherWorktree,
        mut view: WorktreeView<'a>,
        at_the_stop: Moment,
    ) -> Result<HookReply> {
        let output_before = view.gate_output.clone();
        let stop = judging::StopToJudge {
            worktree: &self.worktree,
            asked,
            stop: call.stop,
            agent: self.event.agent,
            now: &at_the_stop,
            times_sent_back_elsewhere: other.times_sent_back,
        };
        let judged = stop.judge(&mut view);
        let (outcome, after, reply) = match judged {
            Ok(judged) => (judged.outcome, judged.after, Ok(judged.reply)),
            Err(error) if error.is_interruption() => {
                // The call counts as cut off, but the files that its gates wrote must still not be taken for work.
                self.folder
                    .update(|notes| notes.gate_output = view.gate_output)?;
                return Err(error);
            }
            Err(error) => (StopOutcome::Failed, at_the_stop.clone(), Err(error)),
        };
        let judged = Happening::Judged(Box::new(JudgedStop {
            call,
            asked,
            outcome,
            answered_at: SystemTime::now(),
        }));
        let action = self.folder.update(|notes| {
            notes.gate_output.clone_from(&view.gate_output);
            self.step(notes, judged, &after)
        });
        let reply = reply?;
        let workspace = self.worktree.workspace;
        let new_output: Vec<_> = view.gate_output.difference(&output_before).collect();
        if !new_output.is_empty() {
            workspace.warn(&hook::gates_wrote_files(&new_output));
        }
        // The iteration is recorded, so an error here must not say that the turn was not judged.
        Ok(match action {
            Ok(Action::SendBack) => reply.if_sent_back,
            Ok(_) => reply.if_let_go,
            Err(error) => {
                workspace.warn(&format!("the iteration is recorded, but the next turn may be judged from the wrong point: {error}"));
                reply.if_let_go
            }
        })
    }
}
