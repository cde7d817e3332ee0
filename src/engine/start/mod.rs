//! A run's start is the commit that its work is compared with. This module finds it, reads it from the store, and takes
//! the config from it.

pub(super) mod config;
pub(super) mod find;
pub(super) mod stored;
