//! The reviewer: a second model that reads the task and the diff of a green, and can only add doubt.
//!
//! 1. `choice` says which reviewer is asked for, and `preview` whether the green is worth its cost.
//! 2. `material` gathers what it is shown, and `render/review_prompt/` words that.
//! 3. `program` runs it, and `input/review_answer.rs` reads what it prints.
//! 4. `review` takes these steps, and turns the answers into reasons.

mod choice;
mod material;
mod preview;
mod program;
mod review;

pub(in crate::engine::tick) use self::review::review;
