//! The words in which `record`, `run` and `audit` answer: the result first, then the details, then what to run next.

use super::answer::Answer;
use super::finding::ToldReasons;
use super::next_step::{self, NextCommand};
use super::style::{Screen, Tone, harmless};
use super::tick_details::TickDetails;
use super::{phrases, verdict};
use crate::model::audit::standing;
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::{Audit, Verdict};
use crate::model::ledger::decision::Status;
use crate::model::text::{count, some_of};

impl Answer {
    /// Returns the whole answer of `record` or `audit`.
    pub fn summary(&self, screen: Screen) -> String {
        self.without_next_steps(screen)
            + &next_step::text(screen, &self.next_commands(self.replayed))
    }

    /// Returns the answer for a reader who cannot run a command on this store, as in the log of a CI job.
    pub fn without_next_steps(&self, screen: Screen) -> String {
        let mut out = self.result(screen);
        self.details(screen).write(&mut out);
        out + &self.reasons(screen, &mut ToldReasons::default())
    }

    /// Returns what `run` prints as soon as an iteration has ended. The reasons of the last iteration are left for
    /// [`Self::closing_message`].
    pub fn progress_entry(&self, screen: Screen, told: &mut ToldReasons) -> String {
        let facts = &self.tick.facts;
        let what_happened = match facts.refused_audit() {
            Some(_) if facts.blocked.is_none() && facts.status == Some(Status::Continue) => {
                format!(
                    "the work was sent back, because its verdict is {}",
                    self.refused_verdict()
                )
            }
            _ => self.what_the_gates_said(),
        };
        let (label, sentence) = match facts.iteration {
            Some(_) => (
                phrases::capitalized(&self.iteration_of_all()),
                what_happened,
            ),
            None => {
                let failure = facts.loop_failure().map(phrases::loop_failure);
                let sentence = failure.map_or(what_happened, str::to_owned);
                ("No iteration was spent".to_owned(), sentence)
            }
        };
        let label = screen.paint(Tone::Strong, format_args!("{label}:"));
        let mut out = String::new();
        screen.wrap(
            &mut out,
            "",
            "  ",
            &format!("{label} {}.", harmless(&sentence)),
        );
        self.details(screen).write(&mut out);
        if facts.status == Some(Status::Continue) || facts.blocked.is_some() {
            out.extend(told.tell(self.own_reasons(), screen, "  "));
        }
        out
    }

    /// Returns what `run` prints once the gates, or the end of the budget, have ended the loop.
    pub fn closing_message(&self, screen: Screen, told: &mut ToldReasons) -> String {
        let next = next_step::text(screen, &self.next_commands(self.replayed));
        self.result(screen) + &self.reasons(screen, told) + &next
    }

    /// Returns the result and the commands to run next as one paragraph, for JSON and for the loop's log. A retry gets
    /// the same words as the first call did.
    pub fn next_action(&self) -> String {
        let commands = self.next_commands(false).into_iter();
        let commands = commands.map(|next| format!("{} `{}`.", next.words, next.command));
        let sentences: Vec<String> = [self.outcome()].into_iter().chain(commands).collect();
        sentences.join(" ")
    }

    /// Returns the result as one paragraph.
    pub fn outcome(&self) -> String {
        let (_, headline) = self.headline();
        let sentences: Vec<String> = [headline].into_iter().chain(self.remarks()).collect();
        sentences.join(" ")
    }

    /// Returns the headline in its colour, with the remarks under it.
    fn result(&self, screen: Screen) -> String {
        let (tone, headline) = self.headline();
        let mut out = String::new();
        screen.wrap(&mut out, "", "", &screen.paint(tone, harmless(&headline)));
        let remarks = self.remarks().join(" ");
        if !remarks.is_empty() {
            screen.wrap(&mut out, "", "", &harmless(&remarks));
        }
        if self.replayed {
            out += "This was recorded before, so nothing was written.\n";
        }
        out
    }

    fn details(&self, screen: Screen) -> TickDetails<'_> {
        TickDetails {
            screen,
            indent: "  ",
            tick: &self.tick.facts,
            before: None,
            follows_the_previous_tick: !self.is_of_an_audit(),
        }
    }

    /// Returns the tick's own reasons and then the open ones of earlier ticks, with an empty line before each.
    fn reasons(&self, screen: Screen, told: &mut ToldReasons) -> String {
        let reasons = self.own_reasons().chain(self.open_from_earlier_ticks());
        told.tell_as_paragraphs(reasons, screen)
    }

    /// Returns the sentence that the answer begins with, and its colour.
    fn headline(&self) -> (Tone, String) {
        let facts = &self.tick.facts;
        if let Some(audit) = facts.audit() {
            return self.headline_of_a_green(&audit);
        }
        let (gates, iteration) = (self.what_the_gates_said(), self.iteration_of_all());
        let sentence = match facts.status {
            Some(Status::Continue) if facts.refused_audit().is_some() => {
                format!("Sent back after {iteration}: {gates}.")
            }
            Some(Status::Continue | Status::Done) => {
                format!("Not done after {iteration}: {gates}.")
            }
            Some(Status::BudgetExhausted) => {
                format!("Not done, and no iteration is left: {gates}.")
            }
            Some(Status::Unconfigured) => {
                let gates = facts
                    .gates
                    .iter()
                    .filter(|it| it.blocking() && it.unconfigured);
                let ids = some_of(gates.map(|gate| &gate.id), 5);
                format!("Stopped: no command is configured for the gate {ids}.")
            }
            Some(Status::Other(word)) => {
                format!("The result is `{word}`, which only a newer loopdb can act on.")
            }
            None if self.is_of_an_audit() => format!("Do not merge: {gates}."),
            None => format!("{}.", phrases::capitalized(&gates)),
        };
        let goes_on = facts.status == Some(Status::Continue);
        (if goes_on { Tone::Caution } else { Tone::Bad }, sentence)
    }

    fn headline_of_a_green(&self, audit: &Audit) -> (Tone, String) {
        let success = match self.tick.facts.iteration {
            Some(iterations) => format!(
                "issue {} is done after {}",
                self.run.head.issue,
                count(iterations, "iteration")
            ),
            None => "the gates pass".to_owned(),
        };
        let stored = audit.verdict;
        let own = audit.with_only(self.own_reasons()).verdict;
        let earlier = self
            .earlier_reasons_that_count()
            .map(|it| it.reason.verdict);

        if let Some(worst) = earlier.max().filter(|&worst| worst > own) {
            let advice = verdict::advice(worst);
            let sentence = format!("{advice}: {success}, but earlier work still needs attention.");
            return (verdict::tone(worst), sentence);
        }
        let opening = phrases::capitalized(&success);
        let sentence = match own {
            _ if stored == Verdict::Sound => format!("{opening}, and the verdict is sound."),
            Verdict::Sound => {
                format!("{opening}. The verdict is {stored}, and each reason has been accepted.")
            }
            _ if self.is_let_through() => {
                format!("{opening}. The verdict is {stored}, and --allow lets it through.")
            }
            Verdict::Review | Verdict::Unaudited => {
                let sentence = format!(
                    "{}: {success}, but the verdict is {own}.",
                    verdict::advice(own)
                );
                return (verdict::tone(own), sentence);
            }
            Verdict::Suspect | Verdict::Other(_) => {
                let sentence = format!("Do not merge: the gates pass, but the verdict is {own}.");
                return (Tone::Bad, sentence);
            }
        };
        (Tone::Good, sentence)
    }

    /// Returns the sentences that follow the headline. They say what was checked, and whatever qualifies the result.
    fn remarks(&self) -> Vec<String> {
        let facts = &self.tick.facts;
        let mut remarks = Vec::new();
        if let Some(audit) = facts.audit() {
            let checked = verdict::what_was_checked(&audit.checks);
            let checked = checked.filter(|_| audit.verdict < Verdict::Suspect);
            remarks.extend(checked.map(|it| format!("{}.", phrases::capitalized(&it))));
            if audit.verdict == Verdict::Unaudited && facts.git.is_none() {
                remarks.push("loopdb can check only a commit that git knows.".to_owned());
            }
        }
        match self.open_from_earlier_ticks().count() {
            0 => {}
            1 => remarks.push("1 reason is still open from earlier work.".to_owned()),
            many => remarks.push(format!("{many} reasons are still open from earlier work.")),
        }
        // The tick knows of every acceptance in the store, but `audit` counts only those that were made here.
        let unaccepted = standing::unaccepted(&self.open);
        let fetched = unaccepted.filter(|it| self.tick.accepted.contains_key(&it.id));
        if let number @ 1.. = fetched.count() {
            remarks.push(format!(
                "`loopdb audit` does not count {} from elsewhere, only those made in this clone.",
                count(number, "acceptance")
            ));
        }
        let deferred = facts.gates.iter().filter(|gate| !gate.judged());
        let deferred = some_of(deferred.map(|gate| &gate.id), 5);
        if facts.status == Some(Status::Done) && !deferred.is_empty() {
            remarks.push(format!(
                "These gates are deferred, and must still pass later: {deferred}."
            ));
        }
        if facts.iteration.is_none() && !self.is_of_an_audit() {
            remarks.push("This is recorded, and does not count as an iteration.".to_owned());
        }
        remarks
    }

    /// Returns a clause such as "the gate test failed".
    pub fn what_the_gates_said(&self) -> String {
        let facts = &self.tick.facts;
        match phrases::failed_gates(facts) {
            Some(failed) => failed,
            None if facts.refused_audit().is_some() => {
                format!(
                    "the gates pass, but the verdict is {}",
                    self.refused_verdict()
                )
            }
            None if facts.gates.iter().any(|gate| gate.has_only_old_failures()) => {
                "the only tests that fail were failing before".to_owned()
            }
            None if facts.gates_ok() => "the gates pass".to_owned(),
            None => "no gate ran".to_owned(),
        }
    }

    fn refused_verdict(&self) -> Verdict {
        let refused = self.tick.facts.refused_audit();
        refused.map_or(Verdict::Suspect, |audit| audit.verdict)
    }

    /// Returns `iteration 2 of 3`, or `iteration 2` if the run has no budget.
    fn iteration_of_all(&self) -> String {
        let iteration = self.tick.facts.iteration.unwrap_or_default();
        match self.run.head.policy.budget() {
            Some(budget) => format!("iteration {iteration} of {budget}"),
            None => format!("iteration {iteration}"),
        }
    }

    /// Returns true for a green that `--require-sound` lets through.
    fn is_let_through(&self) -> bool {
        self.acceptance.requires_sound() && !self.is_refused()
    }

    /// Returns the reasons of earlier ticks that are neither accepted nor waived.
    fn earlier_reasons_that_count(&self) -> impl Iterator<Item = &OpenReason> {
        let waivers = &self.acceptance.waivers;
        self.open_from_earlier_ticks()
            .filter(|open| !waivers.cover(&open.reason))
    }

    /// `may_be_old` is true if the tick need not be the newest, which is the one that `loopdb show` takes by default.
    fn next_commands(&self, may_be_old: bool) -> Vec<NextCommand> {
        let facts = &self.tick.facts;
        let Some(audit) = facts.audit() else {
            let show = if may_be_old {
                phrases::show_tick(&self.run, self.tick.number)
            } else {
                phrases::command_about("show", &self.run)
            };
            return Vec::from_iter(next_step::after_a_red(facts, show));
        };
        if self.is_let_through() && self.earlier_reasons_that_count().next().is_none() {
            return vec![next_step::before_a_merge(
                &self.run,
                &audit.with_only(&self.open),
            )];
        }
        next_step::after_a_green(&self.run, facts, &audit, &self.open, self.gates)
    }
}
