//! Gates that loopdb runs, JUnit, cost and `run`.

mod example;
