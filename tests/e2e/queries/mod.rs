//! `list`, `search`, `stats` and `sql`.
