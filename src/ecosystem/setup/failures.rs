//! Telling from a failure's output that something is missing, as opposed to being wrong.

use super::general::all_knowledge;
use crate::model::audit::gate_result::FailureSigns;

/// Gathers the signs of every ecosystem.
pub fn failure_signs() -> FailureSigns {
    let mut signs = FailureSigns::default();
    for knowledge in all_knowledge() {
        signs.missing_name.extend(knowledge.signs_of_a_missing_name);
        signs.missing_file.extend(knowledge.signs_of_a_missing_file);
    }
    signs
}
