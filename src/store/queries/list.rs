//! The runs that `list` shows.

use super::filter::filtered;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::queries::filter::Filter;
use crate::store::database::connection::Store;

impl Store {
    /// The most recently active first.
    pub fn list(
        &self,
        filter: &Filter,
        status: Option<&str>,
        limit: i64,
        mut visit: impl FnMut(Run) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT r.id FROM runs r WHERE {filter} AND (?4 IS NULL OR r.status = ?4)
                   ORDER BY r.active_order DESC, r.uid DESC LIMIT ?5";
        let [since, until, implementer] = filter.params();
        self.each(&filtered(sql), (since, until, implementer, status, limit), |row| visit(self.run_at(row.only()?)?))
    }
}
