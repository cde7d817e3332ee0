//! Ticks' patches, and the commands that read them.

mod keeping;

const GREEN: &str = "--gate-result test=pass";
const RED: &str = "--gate-result test=fail";
