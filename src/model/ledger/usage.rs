//! Tokens and cost. What an agent does not state is unknown, never 0.

use serde::{Deserialize, Serialize};

/// Cost is counted in whole billionths of a dollar, so that sums and differences are exact.
pub const NANOS_PER_USD: f64 = 1e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Amounts {
    pub input_tokens: Option<i64>,
    pub cached_tokens: Option<i64>,
    pub cache_write_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
    pub cost_nano_usd: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub model: Option<String>,
    pub session_id: Option<String>,
    pub is_error: Option<bool>,
    /// This tick's share.
    pub spent: Amounts,
    /// What the agent printed.
    pub stated: Amounts,
}

pub fn usd(nanos: i64) -> f64 {
    nanos as f64 / NANOS_PER_USD
}

impl Amounts {
    pub fn fields(&self) -> [Option<i64>; 5] {
        [self.input_tokens, self.cached_tokens, self.cache_write_tokens, self.output_tokens, self.cost_nano_usd]
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.cost_nano_usd.map(usd)
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, |a, b| Some(a.unwrap_or(0).saturating_add(b.unwrap_or(0))).filter(|_| a.or(b).is_some()))
    }

    /// What a resumed session has added since `earlier`. A total that went down was not cumulative.
    pub fn since(&self, earlier: &Self) -> Self {
        let went_down = self.fields().into_iter().zip(earlier.fields()).any(|(now, then)| now.is_some() && now < then);
        if went_down { *self } else { self.combine(earlier, |now, then| Some(now?.saturating_sub(then.unwrap_or(0)))) }
    }

    fn combine(&self, other: &Self, each: impl Fn(Option<i64>, Option<i64>) -> Option<i64>) -> Self {
        Self {
            input_tokens: each(self.input_tokens, other.input_tokens),
            cached_tokens: each(self.cached_tokens, other.cached_tokens),
            cache_write_tokens: each(self.cache_write_tokens, other.cache_write_tokens),
            output_tokens: each(self.output_tokens, other.output_tokens),
            cost_nano_usd: each(self.cost_nano_usd, other.cost_nano_usd),
        }
    }
}
