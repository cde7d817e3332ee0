//! A tick's tokens and cost.

use super::issues::Issue;
use crate::model::error::Result;
use crate::model::ledger::usage::{Amounts, EarlierTotals, StatedUsage, Usage};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::row::Row;
use crate::store::database::writer::Writer;

impl Store {
    pub(super) fn usage(&self, tick: RowId) -> Result<Option<Usage>> {
        let sql = "SELECT model, session_id, is_error, input_tokens, cached_tokens, cache_write_tokens, output_tokens,
                          cost_nano_usd, stated_input_tokens, stated_cached_tokens, stated_cache_write_tokens,
                          stated_output_tokens, stated_cost_nano_usd
                   FROM usage WHERE tick_id = ?1";
        self.one(sql, [tick], |row| {
            Ok(Usage {
                model: row.get("model")?,
                session_id: row.get("session_id")?,
                is_error: row.get("is_error")?,
                spent: read_spent(row)?,
                stated: read_stated(row)?,
            })
        })
    }

    /// The totals that the issue's earlier ticks stated, and that `usage` may include.
    pub(super) fn earlier_totals(
        &self,
        issue: &Issue,
        usage: &StatedUsage,
    ) -> Result<EarlierTotals> {
        for session in usage.sessions() {
            let same_session = self.one(
                sql!("ledger/session_totals"),
                (issue.row, session),
                read_stated,
            )?;
            if same_session.is_some() {
                return Ok(EarlierTotals {
                    same_session,
                    recent: Vec::new(),
                });
            }
        }
        let recent = self.all(
            sql!("ledger/recent_totals"),
            (issue.row, issue.last_tick),
            read_stated,
        )?;
        Ok(EarlierTotals {
            same_session: None,
            recent,
        })
    }
}

impl Writer<'_> {
    pub(super) fn insert_usage(&self, tick: RowId, issue: RowId, usage: &Usage) -> Result<()> {
        self.insert(
            "usage",
            &[
                ("tick_id", &tick),
                ("issue_id", &issue),
                ("model", &usage.model),
                ("session_id", &usage.session_id),
                ("is_error", &usage.is_error),
                ("input_tokens", &usage.spent.input_tokens),
                ("cached_tokens", &usage.spent.cached_tokens),
                ("cache_write_tokens", &usage.spent.cache_write_tokens),
                ("output_tokens", &usage.spent.output_tokens),
                ("cost_nano_usd", &usage.spent.cost_nano_usd),
                ("stated_input_tokens", &usage.stated.input_tokens),
                ("stated_cached_tokens", &usage.stated.cached_tokens),
                (
                    "stated_cache_write_tokens",
                    &usage.stated.cache_write_tokens,
                ),
                ("stated_output_tokens", &usage.stated.output_tokens),
                ("stated_cost_nano_usd", &usage.stated.cost_nano_usd),
            ],
        )?;
        Ok(())
    }
}

pub(super) fn read_spent(row: &Row) -> Result<Amounts> {
    Ok(Amounts {
        input_tokens: row.get("input_tokens")?,
        cached_tokens: row.get("cached_tokens")?,
        cache_write_tokens: row.get("cache_write_tokens")?,
        output_tokens: row.get("output_tokens")?,
        cost_nano_usd: row.get("cost_nano_usd")?,
    })
}

fn read_stated(row: &Row) -> Result<Amounts> {
    Ok(Amounts {
        input_tokens: row.get("stated_input_tokens")?,
        cached_tokens: row.get("stated_cached_tokens")?,
        cache_write_tokens: row.get("stated_cache_write_tokens")?,
        output_tokens: row.get("stated_output_tokens")?,
        cost_nano_usd: row.get("stated_cost_nano_usd")?,
    })
}
