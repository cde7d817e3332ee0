//! Retention, crashes, parallel writers, secrets and limits.
