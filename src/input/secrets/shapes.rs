//! Finds secrets by regular expressions, which are called shapes here. A shape is compiled only
//! once one of its clues has been seen.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::{memchr, memmem};
use regex::bytes::{Captures, Regex};

use super::key_body;
use super::span::{SecretSpan, marker};
use super::spelling::{has_digit, looks_random};
use super::values::{is_message, is_placeholder};
use crate::model::text;

/// A private key is looked for within this many bytes after its header.
pub const MAX_KEY_BYTES: usize = 64 * 1024;
const MIN_BEARER_CHARS: usize = 8;

struct Shape {
    kind: &'static str,
    /// Every match contains one of these words. No clue may begin like `passed`, which a test log
    /// has on every line. The shape of a URL's credentials has no clue, and is tried on any text
    /// with `://` and `@`.
    clues: &'static [&'static str],
    /// The pattern is matched on bytes, so its character classes know only ASCII.
    pattern: &'static str,
    /// Returns the part of a match that is the secret, or `None` if the match is harmless.
    secret: fn(&str, &Captures) -> Option<Range<usize>>,
}

const SHAPES: [Shape; 20] = [
    Shape {
        kind: "private-key",
        clues: &["private key"],
        pattern: r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----",
        secret: key_block,
    },
    Shape {
        kind: "bearer-token",
        clues: &["bearer", "authorization"],
        pattern: r#"(?i)(?:(authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?)(?:bearer|basic|token|api-?key|key|bot|negotiate|ntlm|oauth|ssws|splunk)|bearer)[ \t]+([a-z0-9._~+/-]+=*)"#,
        secret: bearer_token,
    },
    Shape {
        kind: "github-token",
        clues: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        pattern: r"gh[pousr]_[A-Za-z0-9]{16}[A-Za-z0-9_]*|github_pat_[A-Za-z0-9_]{20,}",
        secret: whole_match,
    },
    Shape {
        kind: "aws-access-key",
        clues: &["akia", "asia"],
        pattern: r"(?:AKIA|ASIA)[A-Z0-9]{16}",
        secret: whole_match,
    },
    Shape {
        kind: "slack-token",
        clues: &["xox", "xapp-"],
        pattern: r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}",
        secret: whole_match,
    },
    Shape {
        kind: "jwt",
        clues: &["eyJ"],
        pattern: r"eyJ[A-Za-z0-9_-]{5,}\.[A-Za-z0-9_-]{3,}\.[A-Za-z0-9_-]*",
        secret: whole_match,
    },
    Shape {
        kind: "url-credentials",
        clues: &[],
        pattern: r#"://([^\s/?#"<>\\]+|[\w.-]{0,64}:[^\s"<>\\@]{1,128})@"#,
        secret: url_credentials,
    },
    Shape {
        kind: "url-credentials",
        clues: &["tcp("],
        pattern: r#"(?:^|[\s"'=])[\w.-]+:([^\s"'@]+)@tcp\("#,
        secret: password,
    },
    Shape {
        kind: "url-credentials",
        clues: &["jdbc:oracle:"],
        pattern: r"jdbc:oracle:\w+:\w+/([^\s@]+)@",
        secret: password,
    },
    Shape {
        kind: "webhook",
        clues: &["hooks.slack.com/", "webhooks/", "telegram.org/bot"],
        pattern: r"(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|telegram\.org/bot)([\w/:-]{20,})",
        secret: password,
    },
    Shape {
        kind: "cookie",
        clues: &["cookie"],
        pattern: r#"(?i)cookie["']?: *["']?([^\r\n"'\\]+)"#,
        secret: cookies,
    },
    Shape {
        kind: "secret",
        clues: &["curl"],
        pattern: r#"curl\b[^\n|]*? (?:-[a-zA-Z]*[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:]*:([^\s"'|]+)"#,
        secret: password,
    },
    // Flags such as `-p` take a password only in these programs. Elsewhere they mean a port, a path
    // or a package.
    Shape {
        kind: "secret",
        clues: &[
            "mysql",
            "mariadb",
            "sshpass",
            "login",
            "mongo",
            "redis-cli",
            "sqlcmd",
        ],
        pattern: concat!(
            r"(?m)(?:(?:^|[\s/])(?:mysql|mariadb)(?:dump|admin)?(?: -[^\n|;&]*?)? -p|sshpass -p ?",
            r"|(?:(?:docker|podman|registry|az|oc|cf) login|mongo(?:sh|dump|restore))(?: [^\n|;&]*?)? -p ",
            r#"|redis-cli(?: [^\n|;&]*?)? -a |sqlcmd(?: [^\n|;&]*?)? -P ?)["']?([^\s"'|;]+)"#,
        ),
        secret: password,
    },
    Shape {
        kind: "secret",
        clues: &[
            "twine upload",
            "ldapsearch",
            "ldapadd",
            "ldapmodify",
            "nuget push",
            "smbclient",
            "vault login",
        ],
        pattern: concat!(
            r"(?:twine upload(?: [^\n|;&]*?)? -p |ldap(?:search|add|modify)(?: [^\n|;&]*?)? -w ",
            r"|nuget push(?: [^\n|;&]*?)? -k |smbclient(?: [^\n|;&]*?)? -U ?[^\s%]+%|vault login )",
            r#"["']?([^\s"'|;]{8,})"#,
        ),
        secret: password,
    },
    Shape {
        kind: "secret",
        clues: &["ssword-stdin"],
        pattern: r#"echo (?:-n )?["']?([^\s"'|]+)["']? ?\|[^\n|]*--password-stdin"#,
        secret: password,
    },
    Shape {
        kind: "secret",
        clues: &[
            "assin ",
            "assout ",
            "ass pass",
            "ass  pass",
            "ssword pass",
            "ssword  pass",
        ],
        pattern: r#"-pass(?:in|out|word)?[ =]["']?pass:([^\s"'|;]+)"#,
        secret: password,
    },
    Shape {
        kind: "secret",
        clues: &["openssl "],
        pattern: r#"openssl (?:enc|aes|des|chacha)[^\n|;&]*? -[kK] ["']?([^\s"'|;]+)"#,
        secret: password,
    },
    // This is an entry of `.netrc`, which may span several lines.
    Shape {
        kind: "secret",
        clues: &["machine ", "login "],
        pattern: concat!(
            r"(?:machine|default\s+login) +\S+(?:(?:\s|\\n)+(?:login|account|port) +\S+)*",
            r#"(?:\s|\\n)+password[ \t]+["']?([^\s"']+)"#,
        ),
        secret: netrc_password,
    },
    Shape {
        kind: "secret",
        clues: &["auth=(", "BasicAuth("],
        pattern: r#"(?:auth ?= ?|BasicAuth)\(["'][^"'\n]*["'], ?["']([^"'\n]{8,})["']"#,
        secret: password,
    },
    Shape {
        kind: "secret",
        clues: &["identified by"],
        pattern: r"(?i)identified by '([^'\n]+)'",
        secret: password,
    },
];

static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

/// Returns each clue with the index of its shape in [`SHAPES`].
pub fn clues() -> impl Iterator<Item = (&'static str, usize)> {
    SHAPES
        .iter()
        .enumerate()
        .flat_map(|(index, shape)| shape.clues.iter().map(move |&clue| (clue, index)))
}

/// The set of shapes that have to be tried on a text.
#[derive(Default)]
pub struct SuspectedShapes([bool; SHAPES.len()]);

impl SuspectedShapes {
    /// Starts the set with the shapes that have no clue, if the text could match them.
    pub fn without_clues(text: &str) -> Self {
        let may_be_a_login = memchr(b'@', text.as_bytes()).is_some()
            && memmem::find(text.as_bytes(), b"://").is_some();
        Self(std::array::from_fn(|index| {
            may_be_a_login && SHAPES[index].clues.is_empty()
        }))
    }

    pub fn add(&mut self, index: usize) {
        self.0[index] = true;
    }

    /// Returns the indexes of these shapes in [`SHAPES`].
    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        (0..SHAPES.len()).filter(|&index| self.0[index])
    }
}

/// Adds the secrets that one shape finds to `hits`. `index` is that shape's position in [`SHAPES`].
pub fn find(index: usize, text: &str, hits: &mut Vec<SecretSpan>) {
    let shape = &SHAPES[index];
    let regex = COMPILED[index].get_or_init(|| {
        Regex::new(&format!("(?-u){}", shape.pattern)).expect("the built-in patterns compile")
    });
    let mut from = 0;
    while let Some(found) = regex.captures_at(text.as_bytes(), from) {
        let matched = found.get_match().range();
        match (shape.secret)(text, &found) {
            Some(secret) => {
                let context = text.floor_char_boundary(matched.start)..matched.end.max(secret.end);
                from = secret.end;
                hits.push(SecretSpan {
                    context,
                    secret,
                    replacement: marker(shape.kind),
                });
            }
            // A harmless match may contain another match, as a URL may in its query, so the search
            // goes on inside it.
            None => {
                from = found
                    .iter()
                    .flatten()
                    .last()
                    .map_or(matched.end, |group| group.start())
                    .max(matched.start + 1)
            }
        }
    }
}

fn whole_match(_: &str, found: &Captures) -> Option<Range<usize>> {
    Some(found.get_match().range())
}

/// Takes the first group as the secret, unless it is a placeholder or another flag.
fn password(text: &str, found: &Captures) -> Option<Range<usize>> {
    let range = found.get(1)?.range();
    let password = text.get(range.clone())?;
    (!is_placeholder(password) && !password.starts_with(['-', '%'])).then_some(range)
}

/// Takes everything from the first cookie with a random value to the last such cookie as the
/// secret.
fn cookies(text: &str, found: &Captures) -> Option<Range<usize>> {
    let header = found.get(1)?.range();
    let (mut start, mut secret) = (header.start, None::<Range<usize>>);
    for cookie in text.get(header)?.split(';') {
        let value = cookie.split_once('=').map_or("", |(_name, value)| value);
        let end = start + cookie.len();
        if value.len() >= 16 && !value.contains(' ') && looks_random(value) {
            secret = Some(secret.map_or(end - value.len(), |secret| secret.start)..end);
        }
        start = end + 1;
    }
    secret
}

fn key_block(text: &str, found: &Captures) -> Option<Range<usize>> {
    let header = found.get_match().range();
    let body = text::head(&text[header.end..], MAX_KEY_BYTES);
    let body = &body[..body.find("-----BEGIN").unwrap_or(body.len())];
    Some(header.start..header.end + key_body::length(body)?)
}

/// Without a `login` before it, the password must look like one. `machine account password expired`
/// is only prose.
fn netrc_password(text: &str, found: &Captures) -> Option<Range<usize>> {
    let range = password(text, found)?;
    let (before, value) = (
        &text[found.get_match().start()..range.start],
        &text[range.clone()],
    );
    let is_chosen =
        before.contains("login") && !is_message(value) || has_digit(value) || looks_random(value);
    is_chosen.then_some(range)
}

fn bearer_token(text: &str, found: &Captures) -> Option<Range<usize>> {
    let range = found.get(2)?.range();
    let token = &text[range.clone()];
    // "Bearer authentication failed" is prose.
    let is_token =
        (found.get(1).is_some() || token.len() >= 16 || has_digit(token)) && !is_message(token);
    // `OAuth oauth_token="…"` begins a list of parameters, and is not itself a token.
    let is_token = is_token && !(token.ends_with('=') && token.starts_with("oauth_"));
    (token.len() >= MIN_BEARER_CHARS && is_token).then_some(range)
}

fn url_credentials(text: &str, found: &Captures) -> Option<Range<usize>> {
    let range = found.get(1)?.range();
    let credentials = &text[range.clone()];
    // `ssh://git@host` only names a user. Without a password, only a long name is taken for a
    // token.
    let password = credentials
        .split_once(':')
        .map(|(_user, password)| password);
    // A password may contain an unescaped slash, but `host:8080/@scope` is a port and a path.
    let is_port = |text: &str| {
        text.split_once(['/', '?', '#']).is_some_and(|(port, _)| {
            port.bytes().all(|b| b.is_ascii_digit()) || is_placeholder(port)
        })
    };
    let is_secret = password.map_or(credentials.len() >= 16, |password| {
        !is_placeholder(password) && !is_port(password)
    });
    // `docker://image:tag@sha256:…` is an image with its digest.
    let is_digest = ["@sha256:", "@sha512:"]
        .iter()
        .any(|digest| text[range.end..].starts_with(digest));
    (is_secret && !is_placeholder(credentials) && !is_digest).then_some(range)
}
