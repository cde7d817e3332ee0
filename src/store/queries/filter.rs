//! `--since`, `--until` and `--implementer` in SQL.

use crate::model::queries::filter::Filter;

/// Replaces the placeholders in a query, such as `{filter}`, with the shared conditions in
/// `sql/queries/`. A query with `{filter}` takes [`Filter::params`] as its first three parameters.
pub(super) fn filtered(sql: &str) -> String {
    let conditions = [
        ("{filter}", sql!("queries/filter")),
        ("{hook_turn}", sql!("queries/hook_turn")),
        ("{counted}", sql!("queries/counted")),
        ("{summed_verdict}", sql!("queries/summed_verdict")),
        ("{audited_branch}", sql!("queries/audited_branch")),
    ];
    let mut sql = sql.to_owned();
    for (placeholder, condition) in conditions {
        sql = sql.replace(placeholder, &format!("(\n{condition})"));
    }
    sql
}

impl Filter {
    pub(super) fn params(&self) -> [&Option<String>; 3] {
        [&self.since, &self.until, &self.implementer]
    }
}
