//! Cutting a build file into lines, words and statements, without knowing its syntax.

use regex::Regex;

/// A line, or a whole declaration of a dependency.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub is_a_declaration: bool,
}

pub fn pieces<'a>(text: &'a str, declarations: Option<&Regex>) -> Vec<Piece<'a>> {
    let lines = |part: &'a str| {
        part.split_inclusive('\n').map(|text| Piece {
            text,
            is_a_declaration: false,
        })
    };
    let (mut pieces, mut done) = (Vec::new(), 0);
    for found in declarations.iter().flat_map(|regex| regex.find_iter(text)) {
        // A declaration that fills its lines takes their indentation and their end with it.
        let before = &text[done..found.start()];
        let start = done + before.trim_end_matches([' ', '\t']).len();
        let has_a_line_end = text[found.end()..].starts_with('\n');
        pieces.extend(lines(&text[done..start]));
        done = found.end() + usize::from(has_a_line_end);
        pieces.push(Piece {
            text: &text[start..done],
            is_a_declaration: true,
        });
    }
    pieces.extend(lines(&text[done..]));
    pieces
}

pub fn texts<'a>(pieces: &[Piece<'a>]) -> Vec<&'a str> {
    pieces.iter().map(|piece| piece.text).collect()
}

pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_between_words).filter(|word| !word.is_empty())
}

/// Marks such as `#` and `||` count as words, because they change what a line does.
pub fn is_between_words(c: char) -> bool {
    c.is_whitespace() || "(),:=[]\"'\\<>".contains(c)
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The first line, with the lines that are indented below it and the one that closes them.
pub fn first_statement<'a, 'b>(lines: &'a [Piece<'b>]) -> &'a [Piece<'b>] {
    let depth = indentation(lines[0].text);
    let is_inside = |line: &&Piece| !line.text.trim().is_empty() && indentation(line.text) > depth;
    let end = 1 + lines[1..].iter().take_while(is_inside).count();
    let closes = |line: &Piece| {
        let line = line.text.trim();
        line.starts_with([')', ']', '}']) || line.starts_with("</") || line == "end"
    };
    &lines[..end + usize::from(end > 1 && lines.get(end).is_some_and(closes))]
}
