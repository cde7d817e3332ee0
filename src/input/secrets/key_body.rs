//! Finds the end of a private key. A key's lines are base64, but a log may have prefixed, quoted,
//! joined or truncated them.

use super::spelling::looks_random;

/// In a line that also has other words, a run of base64 must be this long to count as part of a
/// key.
const MIN_RUN_CHARS: usize = 20;
/// A complete key may have this many lines that do not look like key data: a short last line, a
/// checksum, and the log's prefix before the footer.
const ODD_LINES: usize = 3;
const ARMOUR_FIELDS: [&str; 4] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"];

/// Returns how many bytes of the text after a `BEGIN` line belong to the key. Returns `None` if no
/// key follows, as in an error message that only mentions that line.
pub fn length(body: &str) -> Option<usize> {
    let with_footer = body
        .find("-----END")
        .filter(|&at| is_whole_key(&body[..at]));
    with_footer
        .and_then(|at| Some(at + 5 + body[at + 5..].find("-----")? + 5))
        .or_else(|| cut_length(body))
}

/// True if the text between a header and a footer is mostly key data. Another program's output may
/// be mixed in with it.
fn is_whole_key(body: &str) -> bool {
    let written = || {
        lines(body)
            .map(|(_, line)| line)
            .filter(|line| !is_empty(line) && !is_field(line))
    };
    let of_the_key = written().filter(|line| key_end(line).is_some()).count();
    match of_the_key {
        0 => written().next().is_some() && written().all(|line| line.trim().chars().all(is_base64)),
        _ => written().count() <= 2 * of_the_key + ODD_LINES,
    }
}

/// Returns the length of a key that has no footer. It ends before the first line that is not key
/// data.
fn cut_length(body: &str) -> Option<usize> {
    let (mut end, mut follows_a_field) = (None, false);
    for (start, line) in lines(body) {
        match key_end(line) {
            Some(length) => end = Some(start + length),
            // A blank line follows the header fields, and a log may have put a prefix on that line.
            None if is_empty(line) || is_field(line) || follows_a_field => {}
            None => break,
        }
        follows_a_field = end.is_none() && is_field(line);
    }
    end
}

/// Returns each line with its offset. An escaped `\n` also counts as a line break.
fn lines(body: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = body
        .split_inclusive('\n')
        .flat_map(|line| line.split_inclusive("\\n"));
    pieces.scan(0, |next, piece| {
        let start = std::mem::replace(next, *next + piece.len());
        Some((
            start,
            piece
                .trim_end()
                .trim_end_matches("\\n")
                .trim_end_matches('\\')
                .trim_end_matches("\\r"),
        ))
    })
}

/// Returns the offset at which the key data in `line` ends, or `None` if the line has none.
fn key_end(line: &str) -> Option<usize> {
    let bare = line.trim_matches(|c: char| c.is_whitespace() || "\"',".contains(c));
    let is_padded =
        bare.ends_with('=') && bare.starts_with(|c: char| c != '=') && bare.len().is_multiple_of(4);
    let is_all_key =
        bare.chars().all(is_base64) && !is_digest(bare) && (is_padded || looks_random(bare));
    let is_key_run =
        |run: &&str| run.len() >= MIN_RUN_CHARS && !is_digest(run) && looks_random(run);
    let run = if is_all_key {
        bare
    } else {
        line.rsplit(|c| !is_base64(c)).find(is_key_run)?
    };
    Some(line.rfind(run)? + run.len())
}

/// A backslash is accepted too, because JSON may write a slash as `\/`.
fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=\\".contains(c)
}

/// True for a hexadecimal hash, such as a commit id, which would otherwise pass for base64.
fn is_digest(run: &str) -> bool {
    run.rsplit(['=', '/'])
        .next()
        .is_some_and(|end| end.len() >= 32 && end.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn is_empty(line: &str) -> bool {
    !line.contains(char::is_alphanumeric)
}

fn is_field(line: &str) -> bool {
    ARMOUR_FIELDS.iter().any(|field| line.contains(field))
}
