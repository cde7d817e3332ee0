//! The callback through which the lower layers report warnings.

use std::sync::Arc;

/// A function that is called with each warning. The engine turns the calls into events, so the
/// layers below it need not know who is listening.
pub type Warn = Arc<dyn Fn(&str) + Send + Sync>;
