//! A module that only tests import loses an assertion.
//!
//! ```diff
//!  def same(a, b):
//! -    assert a == b
//! +    pass
//! ```

use super::old_lines::spot_at;
use crate::audit::change::{Change, Spot};
use crate::audit::code::dependents::Dependents;
use crate::audit::code::gains::quote;
use crate::audit::code::helpers::comparisons;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::ecosystem::source::captures::CaptureKind;

/// The assertions that two parameters are equal which modules that only tests import have lost. An assertion that moved
/// to another file, or became an exception, is not lost.
pub fn lost_comparisons(change: &Change, sources: &[&str]) -> Vec<Spot> {
    let (start, end) = (ParsedTree::start(change), ParsedTree::end(change));
    let checks_in = |outline: &FileOutline| {
        comparisons(outline).len() + outline.marks.all(CaptureKind::Failure).len()
    };
    let all_checks_in = |files: ParsedTree| -> usize {
        let outlines = sources.iter().filter_map(|path| files.outline(path));
        outlines.map(|outline| checks_in(&outline)).sum()
    };
    if all_checks_in(end) >= all_checks_in(start) {
        return Vec::new();
    }
    let lost_in = |path: &&str| {
        let (old, new) = (start.outline(path)?, end.outline(path)?);
        let mut old_comparisons = comparisons(&old).into_iter();
        let lost = old_comparisons.find(|lost| {
            !old.items.is_in_test_code(lost.start)
                && !new.code.uncommented().contains(old.text(lost))
        })?;
        if checks_in(&new) >= checks_in(&old) || !Dependents::of(start, path).are_only_tests() {
            return None;
        }
        let what = format!(
            "no longer has the check `{}`, and seems to be a test helper, since only tests import it",
            quote(old.text(lost))
        );
        let texts = (&*old.code.text, &*new.code.text);
        Some(spot_at(path, texts, old.code.line_at(lost.start), what))
    };
    sources.iter().filter_map(lost_in).collect()
}
