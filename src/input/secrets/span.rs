//! The result of a redaction rule.

use std::ops::Range;

/// The location of one secret in a text, and its replacement.
pub struct SecretSpan {
    /// The secret together with the text that identifies it, such as `password=`. A stream must not
    /// be cut inside this range.
    pub context: Range<usize>,
    pub secret: Range<usize>,
    pub replacement: String,
}

impl SecretSpan {
    /// Makes the span of a secret that can be recognised without any text around it.
    pub fn alone(secret: Range<usize>, kind: &str) -> Self {
        Self {
            context: secret.clone(),
            secret,
            replacement: marker(kind),
        }
    }
}

/// Returns the text that replaces a secret of this kind.
pub fn marker(kind: &str) -> String {
    format!("[REDACTED:{kind}]")
}
