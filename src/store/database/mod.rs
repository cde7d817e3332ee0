//! The SQLite file: making, opening, upgrading and locking it, and running statements on it.

pub mod claim;
pub mod connection;
mod create;
mod lock;
mod open;
mod read_only;
pub mod row;
mod upgrade;
mod values;
pub mod writer;
