//! A list of any length in a bounded size, for a comment that must not grow with its run.

use std::collections::VecDeque;

/// Keeps the first and the last items that fit in a number of bytes, and counts those between.
pub struct CappedList {
    head: Vec<String>,
    tail: VecDeque<String>,
    head_room: usize,
    room: usize,
    used: usize,
    left_out: usize,
}

impl CappedList {
    /// The text between two items takes at most this many bytes.
    const JOINT_BYTES: usize = 5;

    pub fn new(bytes: usize) -> Self {
        Self {
            head: Vec::new(),
            tail: VecDeque::new(),
            head_room: bytes / 2,
            room: bytes,
            used: 0,
            left_out: 0,
        }
    }

    pub fn of(bytes: usize, items: impl IntoIterator<Item = String>) -> Self {
        let mut ends = Self::new(bytes);
        items.into_iter().for_each(|item| ends.push(item));
        ends
    }

    /// Makes a list in which the first items may take all of the room.
    pub fn preferring_the_first(bytes: usize) -> Self {
        Self {
            head_room: bytes,
            ..Self::new(bytes)
        }
    }

    pub fn is_whole(&self) -> bool {
        self.left_out == 0
    }

    pub fn push(&mut self, item: String) {
        self.used += item.len() + Self::JOINT_BYTES;
        if self.used <= self.head_room && self.tail.is_empty() && self.left_out == 0 {
            self.head.push(item);
            return;
        }
        self.tail.push_back(item);
        while self.used > self.room
            && let Some(oldest) = self.tail.pop_front()
        {
            self.used -= oldest.len() + Self::JOINT_BYTES;
            self.left_out += 1;
        }
    }

    /// Joins the items. `gap` words the number of items left out.
    pub fn join(self, joint: &str, gap: impl Fn(usize) -> String) -> String {
        let gap = (self.left_out > 0).then(|| gap(self.left_out));
        self.head
            .into_iter()
            .chain(gap)
            .chain(self.tail)
            .collect::<Vec<_>>()
            .join(joint)
    }

    pub fn bullets(self) -> String {
        self.join("\n", |more| format!("- … {more} more left out"))
    }

    pub fn inline(self) -> String {
        self.join(", ", |more| format!("… {more} more left out"))
    }
}
