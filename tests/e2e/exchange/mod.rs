//! `import` and `dump`.
