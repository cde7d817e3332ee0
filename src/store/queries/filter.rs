//! `--since`, `--until` and `--implementer` in SQL.

use crate::model::queries::filter::Filter;

/// Replaces the placeholders in a query, such as `{filter}`, with the shared conditions in
/// `sql/queries/`. A query with `{filter}` takes [`Filter::params`] as its first three parameters.
pub(super) fn filtered(sql: &str) -> String {
    sql.replace("{filter}", &format!("(\n{})", sql!("queries/filter")))
        .replace("{hook_turn}", &format!("(\n{})", sql!("queries/hook_turn")))
        .replace("{counted}", &format!("(\n{})", sql!("queries/counted")))
        .replace(
            "{summed_verdict}",
            &format!("(\n{})", sql!("queries/summed_verdict")),
        )
        .replace(
            "{audited_branch}",
            &format!("(\n{})", sql!("queries/audited_branch")),
        )
}

impl Filter {
    pub(super) fn params(&self) -> [&Option<String>; 3] {
        [&self.since, &self.until, &self.implementer]
    }
}
