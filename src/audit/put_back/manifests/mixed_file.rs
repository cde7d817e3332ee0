//! A manifest that is made of parts of its two versions.

/// A mixed file, and whether it says the same as either of the files that it was made from.
pub struct MixedFile {
    pub text: String,
    pub is_like_kept: bool,
    pub is_like_other: bool,
}
