//! What an audit found, as a tick holds it. The rules that read ticks are in `model/audit/`.

pub mod checks;
pub mod finding_id;
pub mod open;
pub mod place;
pub mod private_text;
pub mod verdict;
