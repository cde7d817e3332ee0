//! Picks the JSON objects out of a stream that may also hold other text. The objects may be one to
//! a line, in an array, or pretty-printed.

/// A larger object is dropped. It would be a transcript or a tool's result, and not a summary.
const MAX_OBJECT_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct JsonObjects {
    object: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// True if the current line began with something that is not JSON.
    in_prose: bool,
    mid_line: bool,
}

impl JsonObjects {
    /// Calls `found` with each top-level object that ends in `bytes`. The object's braces match,
    /// but it may still be invalid JSON.
    pub fn push(&mut self, bytes: &[u8], found: &mut dyn FnMut(&str)) {
        for &byte in bytes {
            // Pretty-printers indent inner objects. A brace at the start of a line therefore begins
            // a new object, and the previous one was cut off.
            if byte == b'{' && !self.mid_line {
                self.depth = 0;
            }
            if self.depth > 0 {
                self.continue_object(byte, found);
            } else if byte == b'{' && !self.in_prose {
                self.depth = 1;
                self.in_string = false;
                self.escaped = false;
                self.object.clear();
                self.object.push(byte);
            } else {
                self.in_prose = byte != b'\n'
                    && (self.in_prose || !matches!(byte, b'[' | b',' | b' ' | b'\t' | b'\r'));
            }
            self.mid_line = byte != b'\n';
        }
    }

    fn continue_object(&mut self, byte: u8, found: &mut dyn FnMut(&str)) {
        if self.object.len() < MAX_OBJECT_BYTES {
            self.object.push(byte);
        }
        match byte {
            b'\n' if self.in_string => self.depth = 0,
            _ if self.escaped => self.escaped = false,
            b'\\' if self.in_string => self.escaped = true,
            b'"' => self.in_string = !self.in_string,
            b'{' if !self.in_string => self.depth += 1,
            b'}' if !self.in_string => {
                self.depth -= 1;
                if self.depth == 0 {
                    found(&String::from_utf8_lossy(&self.object));
                }
            }
            _ => {}
        }
    }
}
