//! Reads token counts and costs from an agent's JSON. An impossible figure, such as a negative
//! count, is treated as unknown.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::model::ledger::tick::MAX_NUMBER;
use crate::model::ledger::usage::{self, Amounts};

const MAX_COST_USD: f64 = 1e6;

fn number(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|&number| number >= 0.0)
}

pub fn tokens(value: &Value) -> Option<i64> {
    number(value)
        .filter(|&count| count.fract() == 0.0 && count <= MAX_NUMBER as f64)
        .map(|count| count as i64)
}

/// Reads a cost in dollars, and returns it in billionths of a dollar.
pub fn nanos(usd: &Value) -> Option<i64> {
    number(usd)
        .filter(|&usd| usd <= MAX_COST_USD)
        .map(usage::nanos)
}

/// Adds up an object that has the usage of each model. Also returns the name of the model that
/// wrote the most.
pub fn sum_over_models(
    models: &Value,
    read: impl Fn(&Value) -> Amounts,
) -> (Amounts, Option<String>) {
    let amounts: BTreeMap<&String, Amounts> = models
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, model)| (name, read(model)))
        .collect();
    let busiest = amounts
        .iter()
        .rev()
        .max_by_key(|(_, amounts)| amounts.output_tokens);
    let sum = amounts
        .values()
        .fold(Amounts::default(), |sum, amounts| sum.plus(amounts));
    (sum, busiest.map(|(name, _)| (*name).clone()))
}
