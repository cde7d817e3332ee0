//! Where warnings go.

use std::sync::Arc;

/// Takes each warning. The engine turns them into events, so nothing below it knows who is listening.
pub type Warn = Arc<dyn Fn(&str) + Send + Sync>;
