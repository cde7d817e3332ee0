//! The HTML report. These modules make plain text of the facts; the templates lay it out, and escape all of it.

mod badge;
mod chart;
mod findings;
mod fold;
mod heading;
mod issue;
mod overview;
mod patch;
mod prose;
mod remark;

use askama::Template;

use super::phrases;
use super::style::harmless;
use crate::model::error::{Error, Result};
use crate::model::findings::open::OpenReason;
use crate::model::queries::filter::Filter;
use crate::model::queries::report::{IssueReport, Overview, RunReport};
use crate::model::text;

const MAX_PAGE_BYTES: usize = 1_000_000;
const MAX_HALVINGS: u32 = 8;

/// What a report is about, and when it was made.
pub struct Scope<'a> {
    pub filter: &'a Filter,
    pub made_at: String,
}

/// The limits on what a page shows. They are halved until it fits.
#[derive(Clone, Copy)]
struct PageLimits {
    halvings: u32,
}

impl PageLimits {
    fn of(self, most: usize) -> usize {
        (most >> self.halvings).max(1)
    }
}

/// Draws the page about the whole store. `standing` has the reasons of some of its issues, by the issues' keys.
pub fn store(
    scope: &Scope,
    overview: &Overview,
    standing: &[(String, Vec<OpenReason>)],
) -> Result<String> {
    fitted(|limits| overview::OverviewPage::new(scope, overview, standing, limits).render())
}

/// Draws the page about one issue.
pub fn issue(scope: &Scope, key: &str, report: &IssueReport) -> Result<String> {
    fitted(|limits| issue::IssuePage::new(scope, key, report, limits).render())
}

/// Draws a page again with smaller limits until it fits. Escaping can make text five times as long, so the size is
/// known only once the page is drawn.
fn fitted(draw: impl Fn(PageLimits) -> askama::Result<String>) -> Result<String> {
    let mut limits = PageLimits { halvings: 0 };
    loop {
        let page = draw(limits)
            .map_err(|cause| Error::input(format!("cannot draw the report: {cause}")))?;
        if page.len() < MAX_PAGE_BYTES || limits.halvings == MAX_HALVINGS {
            return Ok(page + "\n");
        }
        limits.halvings += 1;
    }
}

/// Foreign text as one line of at most `chars`.
fn line(text: &str, chars: usize) -> String {
    harmless(&text::clip(text.trim(), chars))
}

fn utc(stamp: &str) -> String {
    format!("{} UTC", line(&phrases::minute(stamp), 16))
}

/// The `facts` that are known, with dots between.
fn dotted(facts: impl IntoIterator<Item = Option<String>>) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Returns the repository's name as the runs recorded it, since the store need not belong to the working directory.
fn repository(run_reports: &[RunReport]) -> Option<String> {
    run_reports
        .iter()
        .find_map(|run_report| run_report.run.head.repository.as_deref())
        .map(|name| line(name, 120))
}

impl Scope<'_> {
    fn is_narrowed(&self) -> bool {
        self.filter.since.is_some()
            || self.filter.until.is_some()
            || self.filter.implementer.is_some()
    }

    fn sentence(&self, repository: &Option<String>) -> String {
        let Filter {
            since,
            until,
            implementer,
        } = self.filter;
        // An age that reaches before all time gives an empty stamp.
        let bound = |word, stamp: &Option<String>| {
            stamp
                .as_deref()
                .filter(|stamp| !stamp.is_empty())
                .map(|stamp| format!("last active {word} {}", utc(stamp)))
        };
        dotted([
            repository.clone(),
            (!self.is_narrowed()).then(|| "all runs".to_owned()),
            bound("since", since),
            bound("until", until),
            implementer
                .as_deref()
                .map(|name| format!("worked on by {}", line(name, 60))),
            Some(format!("made {}", utc(&self.made_at))),
        ])
    }
}
