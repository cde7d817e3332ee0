//! Gates: what is run, what came of it, and the evidence.

pub mod evidence;
pub mod excerpt;
pub mod failed_tests;
pub mod failure;
pub mod gate;
pub mod marks;
pub mod quote;
mod row_hasher;
pub mod test_case;
pub mod test_id;
