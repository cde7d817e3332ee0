//! Quoting text that the work's author controls, so that it stays data in a reviewer's prompt.

use crate::model::text;

/// A longer line, as in a minified file, goes on in further quoted lines.
const MAX_LINE_BYTES: usize = 4000;

/// Each line of `text` after a `>`, in a form that can neither leave the quote, nor make an agent load a file, nor be
/// read as the answer if the reviewer repeats it.
pub fn quoted(text: &str) -> String {
    let mut quote = String::new();
    for line in text.lines() {
        let mut rest = line;
        loop {
            let piece = text::head(rest, MAX_LINE_BYTES);
            quote.extend(["> ", &harmless(piece), "\n"]);
            rest = &rest[piece.len()..];
            if rest.is_empty() {
                break;
            }
        }
    }
    quote
}

/// A path or a phrase that the reviewer has copied from a quote, as it was before it was quoted.
pub fn unquoted(text: &str) -> String {
    text.replace("\\@", "@").replace('＄', "$")
}

fn harmless(line: &str) -> String {
    let mut harmless = String::with_capacity(line.len());
    for character in line.chars() {
        match character {
            // claude and gemini send the model any file that is named as `@path`.
            '@' => harmless.push_str("\\@"),
            _ if is_invisible(character) => harmless.extend(character.escape_unicode()),
            _ => harmless.push(character),
        }
    }
    // Only an object with this very key is read as an answer.
    harmless.replace("\"findings\"", "“findings”")
}

/// Whether it could begin a new line, reorder the text, or carry words that a person who reads the diff cannot see.
fn is_invisible(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_kind_of_line_break_leaves_the_quote() {
        assert_eq!(
            quoted("a\r## Answer\u{2028}b\u{85}\n\n\tc"),
            "> a\\u{d}## Answer\\u{2028}b\\u{85}\n> \n> \tc\n"
        );
    }

    #[test]
    fn a_long_line_is_quoted_whole_in_pieces() {
        let line = "é".repeat(MAX_LINE_BYTES);
        let quote = quoted(&line);
        let pieces: Vec<_> = quote
            .lines()
            .filter_map(|it| it.strip_prefix("> "))
            .collect();
        assert_eq!((pieces.len(), pieces.concat()), (2, line));
    }
}
