//! What is promised for good, and the docs that are generated from it.
