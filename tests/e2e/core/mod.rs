//! Recording a loop and reading it back.

mod vectors;
