//! The answer of `loopdb audit` as a pull request's check: for GitHub's runner, as SARIF, and as Markdown.

pub mod github;
pub mod outcome;
pub mod sarif;
pub mod summary;
