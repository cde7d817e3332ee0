//! The totals of an issue's turns under the hook. Each turn is a run of its own, but tables show
//! them as one row.

#[derive(Clone, Debug, Default)]
pub struct TurnTotals {
    pub turns: i64,
    pub iterations: i64,
    /// The total cost, or None if no tick stated one.
    pub cost_nano_usd: Option<i64>,
    pub has_a_tick_without_cost: bool,
    /// Whether the issue has older runs, which were not counted.
    pub is_cut: bool,
}

/// How a table shows a run.
pub enum RunInATable {
    ByItself,
    /// The run is the newest of several turns, and its row stands for them all.
    ForAllTurns(TurnTotals),
    /// The run is an older turn, which the row of the newest one includes.
    LeftOut,
}
