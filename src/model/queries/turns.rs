//! An issue's turns under the hook, taken together. Each is a run of its own.

#[derive(Clone, Debug, Default)]
pub struct TurnTotals {
    pub turns: i64,
    pub iterations: i64,
    /// None if no tick stated a cost.
    pub cost_nano_usd: Option<i64>,
    pub has_a_tick_without_cost: bool,
    /// Whether the issue has older runs, which were not counted.
    pub is_cut: bool,
}

/// How a table shows a run.
pub enum RunInATable {
    ByItself,
    /// It is the newest of several turns, and stands for them all.
    ForAllTurns(TurnTotals),
    /// A newer turn stands for it.
    LeftOut,
}
