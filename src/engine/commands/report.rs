//! `loopdb report`: gathering what the HTML report shows, and saving it.

use std::path::Path;

use indexmap::IndexSet;

use crate::engine::workspace::Workspace;
use crate::engine::{loops, open_reasons, reviewer_words};
use crate::host::{clock, paths};
use crate::model::error::{Error, Result};
use crate::model::findings::open::OpenReason;
use crate::model::queries::filter::Filter;
use crate::model::queries::report::{IssueFindings, IssueReport, Overview, RunReport};
use crate::model::time;
use crate::render::report::{self, Scope};

/// Builds the page about one issue, or about the whole store.
pub fn page(workspace: &Workspace, issue: Option<&str>, filter: &Filter) -> Result<String> {
    let scope = Scope {
        filter,
        made_at: time::stamp(clock::now()?),
    };
    let states = loops::states(workspace);
    let add_states = |reports: &mut Vec<RunReport>| {
        reports
            .iter_mut()
            .for_each(|it| it.state = states.of(&it.run))
    };
    let Some(typed) = issue else {
        let mut overview = workspace
            .read_store_if_any(|store| store.overview(filter))?
            .unwrap_or_default();
        [&mut overview.open.newest, &mut overview.recent]
            .into_iter()
            .for_each(add_states);
        return report::store(&scope, &overview, &standing_reasons(workspace, &overview)?);
    };
    let found = workspace.read_store_if_any(|store| {
        let issue = workspace.issue(store, typed)?;
        let mut forgotten = 0;
        store.each_forgotten_run(&issue, |_| {
            forgotten += 1;
            Ok(())
        })?;
        let mut standing = open_reasons::of_issue(workspace, store, &issue)?;
        if let Some((_, newest)) = store.newest_tick(&issue)? {
            reviewer_words::restore_in_open(store, (&issue.key, &newest), &mut standing)?;
        }
        let report = IssueReport {
            findings: IssueFindings {
                standing,
                acceptances: store.acceptances_of_issue(&issue)?,
            },
            runs: store.run_reports(&issue, filter)?,
            forgotten,
        };
        Ok((report, issue.key))
    })?;
    match found {
        Some((mut found, key)) => {
            add_states(&mut found.runs.newest);
            report::issue(&scope, &key, &found)
        }
        None => report::issue(&scope, &workspace.issue_key(typed)?, &Default::default()),
    }
}

/// Writes the page to `path`. Inside the store's folder, only an HTML file at its top level may be
/// written.
pub fn save(workspace: &Workspace, page: &str, path: &Path) -> Result<()> {
    let refused = |cause: &dyn std::fmt::Display| {
        Error::input(format!("cannot write {}: {cause}", path.display()))
            .hint("name another file with --out")
    };
    let (place, store) = (
        paths::resolve(path),
        paths::resolve(&workspace.store_folder),
    );
    let is_a_page_beside_it =
        place.parent() == Some(&store) && place.extension().is_some_and(|end| end == "html");
    if place.starts_with(&store) && !is_a_page_beside_it {
        return Err(refused(&"it could replace a file of the store"));
    }
    let written = path
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, page));
    written.map_err(|cause| refused(&cause))
}

/// Returns the reasons that stand against the issues that need attention, each with its lines.
///
/// git is asked for those lines, so only the first few issues are looked at. The page still lists the others' runs.
fn standing_reasons(
    workspace: &Workspace,
    overview: &Overview,
) -> Result<Vec<(String, Vec<OpenReason>)>> {
    const MAX_ISSUES: usize = 12;
    let lists = [&overview.warned, &overview.blocked, &overview.open];
    let runs = lists.into_iter().flat_map(|runs| &runs.newest);
    let keys: IndexSet<&str> = runs.map(|it| it.run.head.issue.as_str()).collect();
    let standing = workspace.read_store_if_any(|store| {
        let mut standing = Vec::new();
        for key in keys {
            let Some(issue) = store.issue(key)? else {
                continue;
            };
            let Some((run, newest)) = store.newest_tick(&issue)? else {
                continue;
            };
            let recorded = open_reasons::as_recorded_for(store, &run)?;
            if standing.len() < MAX_ISSUES && recorded.iter().any(|it| it.accepted.is_none()) {
                let mut reasons = open_reasons::of_issue(workspace, store, &issue)?;
                reviewer_words::restore_in_open(store, (&issue.key, &newest), &mut reasons)?;
                standing.push((issue.key, reasons));
            }
        }
        Ok(standing)
    })?;
    Ok(standing.unwrap_or_default())
}
