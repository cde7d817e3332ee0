//! The built-in redaction rules. No pattern is compiled until a cheap scan says that it may match.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;
use regex::bytes::{Captures, Regex};

use crate::model::text;

/// The longest private key block looked for.
pub const MAX_KEY_BYTES: usize = 64 * 1024;
const MIN_LITERAL_CHARS: usize = 8;
/// So much of an unquoted value decides whether it is a secret, which keeps the search linear.
const JUDGED_BYTES: usize = 256;
const SECRET_NAMES: &[&str] = &["password", "token", "secret", "api_key", "api-key", "apikey"];

/// A secret, and the text around it that makes it one.
pub struct Hit {
    pub context: Range<usize>,
    pub secret: Range<usize>,
    pub replacement: String,
}

struct Rule {
    kind: &'static str,
    /// In lower case. Every match holds one of these.
    clues: &'static [&'static str],
    /// Matched on bytes, with ASCII classes.
    pattern: &'static str,
    /// Which part of a match is the secret, if any.
    secret: fn(&str, &Captures) -> Option<Range<usize>>,
}

const RULES: [Rule; 9] = [
    Rule {
        kind: "private-key",
        clues: &["private key"],
        pattern: r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----",
        secret: key_block,
    },
    Rule {
        kind: "bearer-token",
        clues: &["bearer", "authorization"],
        pattern: r#"(?i)(?:(authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?)(?:bearer|basic|token)|bearer)[ \t]+([a-z0-9._~+/-]+=*)"#,
        secret: bearer_token,
    },
    Rule {
        kind: "github-token",
        clues: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        pattern: r"gh[pousr]_[A-Za-z0-9]{16}[A-Za-z0-9_]*|github_pat_[A-Za-z0-9_]{20,}",
        secret: whole,
    },
    Rule {
        kind: "api-key",
        clues: &["sk-"],
        pattern: r"(?:^|[^A-Za-z0-9]|\\[nrt])(sk-[A-Za-z0-9_-]{16,})",
        secret: first_group,
    },
    Rule { kind: "aws-access-key", clues: &["akia", "asia"], pattern: r"(?:AKIA|ASIA)[A-Z0-9]{16}", secret: whole },
    Rule {
        kind: "slack-token",
        clues: &["xox", "xapp-"],
        pattern: r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}",
        secret: whole,
    },
    Rule {
        kind: "jwt",
        clues: &["eyj"],
        pattern: r"eyJ[A-Za-z0-9_-]{5,}\.[A-Za-z0-9_-]{3,}\.[A-Za-z0-9_-]*",
        secret: whole,
    },
    Rule {
        kind: "url-credentials",
        clues: &["://"],
        pattern: r#"://([^\s/?#"<>\\]+|[\w.-]{0,64}:[^\s"<>\\@]{1,128})@"#,
        secret: url_credentials,
    },
    Rule {
        kind: "secret",
        clues: SECRET_NAMES,
        pattern: concat!(
            r#"((?i:password|token|secret(?:(?:[_-]?access)?[_-]?key)?|api[_-]?key))(?:\\?["']\]?)?"#,
            r"([ \t]*:[ \t]*(?:&(?:'static )?)?(?i:str|string)[ \t]*=[ \t]*|[ \t]*(?::=|=>|=|:)[ \t]*)",
            r#"(?:b?"((?:[^"\\\r\n]|\\.)+)"|b?'([^'\r\n]+)'|\\"([^"\\\r\n]+)\\"|(?:\\?["'])?([^\s"'`\\]))"#,
        ),
        secret: assigned_literal,
    },
];

static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// The places in [`RULES`] of the rules that `text` has a clue for.
fn suspected(text: &str) -> impl Iterator<Item = usize> {
    let lower = text.to_ascii_lowercase();
    let holds = move |clue: &str| memmem::find(lower.as_bytes(), clue.as_bytes()).is_some();
    (0..RULES.len())
        .filter(move |&place| RULES[place].clues.iter().any(|clue| holds(clue) && (*clue != "://" || holds("@"))))
}

pub fn may_hold_any(text: &str) -> bool {
    suspected(text).next().is_some()
}

pub fn find(text: &str, hits: &mut Vec<Hit>) {
    for place in suspected(text) {
        let rule = &RULES[place];
        let regex = COMPILED[place]
            .get_or_init(|| Regex::new(&format!("(?-u){}", rule.pattern)).expect("the built-in patterns compile"));
        let mut from = 0;
        while let Some(found) = regex.captures_at(text.as_bytes(), from) {
            let matched = found.get_match().range();
            match (rule.secret)(text, &found) {
                Some(secret) => {
                    let context = text.floor_char_boundary(matched.start)..matched.end.max(secret.end);
                    from = secret.end;
                    hits.push(Hit { context, secret, replacement: marker(rule.kind) });
                }
                // Code may itself hold an assignment, as in `token=make(secret="…")`.
                None => from = matched.start + 1,
            }
        }
    }
}

pub fn marker(kind: &str) -> String {
    format!("[REDACTED:{kind}]")
}

/// Whether `value`, standing under the key `name` of a JSON object, is a secret for that reason.
pub fn is_secret_member(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    ["password", "token", "secret", "apikey", "secretkey", "secretaccesskey"]
        .iter()
        .any(|ending| name.ends_with(ending))
        && is_literal(value)
}

fn whole(_: &str, found: &Captures) -> Option<Range<usize>> {
    Some(found.get_match().range())
}

fn first_group(_: &str, found: &Captures) -> Option<Range<usize>> {
    Some(found.get(1)?.range())
}

fn key_block(text: &str, found: &Captures) -> Option<Range<usize>> {
    let header = found.get_match().range();
    let body = text::head(&text[header.end..], MAX_KEY_BYTES);
    let body = &body[..body.find("-----BEGIN").unwrap_or(body.len())];
    let footer_end = body.find("-----END").and_then(|at| Some(at + 5 + body[at + 5..].find("-----")? + 5));
    // A key that was cut off has no footer: take its base64 lines, and leave the errors after them.
    let base64_end = || {
        let is_base64 = |word: &str| word.bytes().all(|b| b.is_ascii_alphanumeric() || b"+/=\\".contains(&b));
        let is_key_line = |line: &&str| {
            let last = line.split_whitespace().next_back().unwrap_or_default().trim_matches(['"', ',']);
            let is_header = line.starts_with("Proc-Type:") || line.starts_with("DEK-Info:");
            is_base64(line.trim()) || last.len() >= 32 && is_base64(last) || is_header
        };
        let end: usize = body.split_inclusive('\n').take_while(is_key_line).map(str::len).sum();
        body[..end].trim_end().len()
    };
    Some(header.start..header.end + footer_end.unwrap_or_else(base64_end))
}

fn bearer_token(text: &str, found: &Captures) -> Option<Range<usize>> {
    let range = found.get(2)?.range();
    let token = &text[range.clone()];
    // "Bearer authentication failed" is prose.
    let is_token = found.get(1).is_some() || token.len() >= 16 || token.contains(|c: char| c.is_ascii_digit());
    (token.len() >= MIN_LITERAL_CHARS && is_token).then_some(range)
}

fn url_credentials(text: &str, found: &Captures) -> Option<Range<usize>> {
    let range = found.get(1)?.range();
    let credentials = &text[range.clone()];
    // `ssh://git@host` names a user; a long name alone is a token.
    let password = credentials.split_once(':').map(|(_user, password)| password);
    // A password may hold a slash that should have been escaped, but `host:8080/@scope` is a port and a path.
    let is_port = |text: &str| {
        text.split_once(['/', '?', '#'])
            .is_some_and(|(port, _)| port.bytes().all(|b| b.is_ascii_digit()) || is_placeholder(port))
    };
    let is_secret =
        password.map_or(credentials.len() >= 16, |password| !is_placeholder(password) && !is_port(password));
    (is_secret && !is_placeholder(credentials)).then_some(range)
}

fn assigned_literal(text: &str, found: &Captures) -> Option<Range<usize>> {
    if let Some(quoted) = (3..=5).find_map(|group| found.get(group)) {
        return is_literal(text.get(quoted.range())?).then(|| quoted.range());
    }
    let (name, operator, start) = (found.get(1)?.as_bytes(), found.get(2)?.as_bytes(), found.get(6)?.start());
    let is_variable = operator == b"=" && !name.iter().any(u8::is_ascii_lowercase);
    let ends_value = |c: char| c.is_ascii_whitespace() || "\"'`\\".contains(c) || !is_variable && "&,;".contains(c);
    let closers = [',', ';', ')', ']', '}'];
    let rest = text.get(start..)?;
    let judged = text::head(rest, JUDGED_BYTES).split(ends_value).next()?;
    let is_assigned = operator == b"=" || judged.contains(|c: char| c.is_ascii_digit());
    if !is_assigned || is_code(judged, is_variable) || !is_literal(judged.trim_end_matches(closers)) {
        return None;
    }
    Some(start..start + rest.split(ends_value).next()?.trim_end_matches(closers).len())
}

fn is_literal(value: &str) -> bool {
    value.chars().nth(MIN_LITERAL_CHARS - 1).is_some() && !is_placeholder(value)
}

fn is_placeholder(value: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    ["${", "$(", "{{", "[REDACTED", "***"].iter().any(|start| value.starts_with(start))
        || value.strip_prefix('$').is_some_and(is_variable)
        || [('{', '}'), ('<', '>'), ('%', '%')].iter().any(|&(a, z)| value.starts_with(a) && value.ends_with(z))
}

/// A call, an index, a generic type, a field, or what follows `==` and `::`.
fn is_code(value: &str, is_variable: bool) -> bool {
    let path_end = value.find(|c: char| !c.is_ascii_alphanumeric() && !"_.:?".contains(c)).unwrap_or(value.len());
    let (path, rest) = value.split_at(path_end);
    let has_digit = path.contains(|c: char| c.is_ascii_digit());
    let is_member = ["self.", "this."].iter().any(|start| path.starts_with(start))
        || !is_variable && (path.contains("::") || path.contains('.') && !has_digit && path.len() < 40);
    let is_applied = rest.starts_with(['(', '<', '[']) || rest.starts_with("!(");
    value.starts_with(['=', ':', '(', '[', '{']) || is_member || is_applied && !(is_variable && has_digit)
}
