//! Git facts, signals, digests and `verify`.
