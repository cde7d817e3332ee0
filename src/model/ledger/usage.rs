//! Tokens and cost. A figure that an agent does not state is unknown, and is never taken to be 0.
//!
//! An agent that resumes or forks a session may state totals that include earlier calls. The code
//! here works out each tick's own share.

use serde::{Deserialize, Serialize};

/// Cost is counted in whole billionths of a dollar, so that sums and differences are exact.
const NANOS_PER_USD: f64 = 1e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Amounts {
    pub input_tokens: Option<i64>,
    pub cached_tokens: Option<i64>,
    pub cache_write_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
    pub cost_nano_usd: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    pub model: Option<String>,
    pub session_id: Option<String>,
    pub is_error: Option<bool>,
    /// The part of the totals that this tick spent.
    pub spent: Amounts,
    /// The totals as the agent printed them.
    pub stated: Amounts,
}

/// The usage that an agent printed, before the amounts that earlier ticks were charged are
/// subtracted.
#[derive(Clone, Debug, PartialEq)]
pub struct StatedUsage {
    /// Here `spent` is the call's share as far as its output alone can tell.
    pub usage: Usage,
    pub totals: Totals,
    /// The tokens that certainly belong to this call. Its subagents and side models may have used
    /// more.
    pub at_least: Amounts,
}

/// What an agent's totals cover.
#[derive(Clone, Debug, PartialEq)]
pub enum Totals {
    ThisCall,
    /// They also cover earlier calls with the same session id.
    WholeSession,
    /// They also cover the session that this one was forked from. If `parent` is unknown, it is
    /// looked for among the recent sessions.
    Forked {
        parent: Option<String>,
    },
}

/// The totals that an issue's earlier ticks stated.
#[derive(Default)]
pub struct EarlierTotals {
    /// The last totals of the session that this call continues.
    pub same_session: Option<Amounts>,
    /// The recent totals from any session, newest first.
    pub recent: Vec<Amounts>,
}

impl Usage {
    pub fn stating(stated: Amounts, session_id: Option<String>) -> Self {
        Self {
            session_id,
            spent: stated,
            stated,
            ..Self::default()
        }
    }

    /// Adds what this side call spent, such as a reviewer's, to the `main` usage. The side call's
    /// session and totals are left out, because no later call continues them.
    pub fn added_to(&self, main: Option<Self>) -> Self {
        let main = main.unwrap_or_else(|| Self {
            model: self.model.clone(),
            ..Self::default()
        });
        Self {
            spent: main.spent.plus(&self.spent),
            ..main
        }
    }
}

impl StatedUsage {
    pub fn new(usage: Usage, totals: Totals) -> Self {
        Self {
            usage,
            totals,
            at_least: Amounts::default(),
        }
    }

    /// Applies what the caller knows about what the totals cover. Totals that are known to cover
    /// only this call stay that way.
    pub fn counted_as(mut self, totals: Option<Totals>) -> Self {
        if self.totals != Totals::ThisCall {
            self.totals = totals.unwrap_or(self.totals);
        }
        self
    }

    /// The sessions whose earlier totals these may include, the likeliest first.
    pub fn sessions(&self) -> impl Iterator<Item = &str> {
        let parent = if let Totals::Forked { parent } = &self.totals {
            parent.as_deref()
        } else {
            None
        };
        self.usage
            .session_id
            .as_deref()
            .into_iter()
            .chain(parent)
            .filter(|_| self.totals != Totals::ThisCall)
    }

    /// Works out this tick's share, by subtracting the `earlier` totals that the stated ones
    /// include.
    pub fn share(&self, earlier: &EarlierTotals) -> Usage {
        let Usage { stated, spent, .. } = self.usage;
        let parent = || {
            earlier
                .recent
                .iter()
                .find(|totals| self.goes_on_from(totals))
                .filter(|_| spent == stated)
        };
        let spent = earlier
            .same_session
            .as_ref()
            .or_else(parent)
            .map_or(spent, |before| stated.since(before));
        Usage {
            spent,
            ..self.usage.clone()
        }
    }

    /// Whether this session, which is new to the ledger, was forked from the one that stated
    /// `totals`.
    fn goes_on_from(&self, totals: &Amounts) -> bool {
        let stated = &self.usage.stated;
        let added = stated.since(totals);
        match self.totals {
            _ if !stated.covers(totals) => false,
            // No fork was declared, so only an exact fit counts. Otherwise the subagents of a new
            // session would go uncharged.
            Totals::WholeSession => {
                self.at_least.output_tokens > Some(0)
                    && self.at_least
                        == Amounts {
                            cost_nano_usd: None,
                            ..added
                        }
            }
            Totals::Forked { parent: None } => stated != totals && added.covers(&self.at_least),
            Totals::ThisCall | Totals::Forked { parent: Some(_) } => false,
        }
    }
}

pub fn nanos(usd: f64) -> i64 {
    (usd * NANOS_PER_USD).round() as i64
}

pub fn usd(nanos: i64) -> f64 {
    nanos as f64 / NANOS_PER_USD
}

impl Amounts {
    pub fn fields(&self) -> [Option<i64>; 5] {
        [
            self.input_tokens,
            self.cached_tokens,
            self.cache_write_tokens,
            self.output_tokens,
            self.cost_nano_usd,
        ]
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.cost_nano_usd.map(usd)
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, |a, b| match (a, b) {
            (Some(a), Some(b)) => Some(a.saturating_add(b)),
            _ => a.or(b),
        })
    }

    /// These amounts, or `other` if none of these is known.
    pub fn or_if_unknown(self, other: Self) -> Self {
        if self == Self::default() { other } else { self }
    }

    /// Whether each known figure is at least as large as that of `other`.
    fn covers(&self, other: &Self) -> bool {
        self.fields()
            .into_iter()
            .zip(other.fields())
            .all(|(own, other)| own.is_none() || own >= other)
    }

    /// What a resumed session has added since `earlier`. If a figure went down, the totals were not
    /// cumulative, and are returned whole.
    pub fn since(&self, earlier: &Self) -> Self {
        let added = self.combine(earlier, |now, then| {
            Some(now?.saturating_sub(then.unwrap_or(0)))
        });
        if self.covers(earlier) { added } else { *self }
    }

    fn combine(
        &self,
        other: &Self,
        each: impl Fn(Option<i64>, Option<i64>) -> Option<i64>,
    ) -> Self {
        Self {
            input_tokens: each(self.input_tokens, other.input_tokens),
            cached_tokens: each(self.cached_tokens, other.cached_tokens),
            cache_write_tokens: each(self.cache_write_tokens, other.cache_write_tokens),
            output_tokens: each(self.output_tokens, other.output_tokens),
            cost_nano_usd: each(self.cost_nano_usd, other.cost_nano_usd),
        }
    }
}
