//! A sentence that quotes code between backticks.

/// A part of a sentence. The template escapes both kinds.
pub struct SentencePart<'a> {
    pub text: &'a str,
    pub is_code: bool,
}

/// Splits a sentence into prose and code. Quoted code may have backticks of its own, so only those around whole words count. The others stay as they are.
pub fn parts(sentence: &str) -> Vec<SentencePart<'_>> {
    let (mut parts, mut rest) = (Vec::new(), sentence);
    while let Some((open, close)) = first_quote(rest) {
        parts.push(SentencePart {
            text: &rest[..open],
            is_code: false,
        });
        parts.push(SentencePart {
            text: &rest[open + 1..close],
            is_code: true,
        });
        rest = &rest[close + 1..];
    }
    parts.push(SentencePart {
        text: rest,
        is_code: false,
    });
    parts
}

/// Returns the offsets of the two backticks around the first quote.
fn first_quote(text: &str) -> Option<(usize, usize)> {
    let mut backticks = text.match_indices('`').map(|(at, _)| at);
    let open = backticks.find(|&at| at == 0 || text[..at].ends_with(' '))?;
    let ends_a_word = |after: &str| {
        after.is_empty() || [" ", ", ", "; "].iter().any(|gap| after.starts_with(gap))
    };
    Some((
        open,
        backticks.find(|&at| at > open + 1 && ends_a_word(&text[at + 1..]))?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_backticks_around_a_quote_are_taken_out() {
        for (sentence, marked) in [
            (
                "answers `é`, in a, with the `2` that it expects",
                "answers [é], in a, with the [2] that it expects",
            ),
            ("adds `skip(`x`);`", "adds [skip(`x`);]"),
            ("it`s `cut sho…", "it`s `cut sho…"),
            ("adds ``", "adds ``"),
        ] {
            let mark = |it: SentencePart| {
                if it.is_code {
                    format!("[{}]", it.text)
                } else {
                    it.text.to_owned()
                }
            };
            assert_eq!(
                parts(sentence).into_iter().map(mark).collect::<String>(),
                marked
            );
        }
    }
}
