//! Finds tokens by the prefix that their issuer gives them, such as `glpat-` for GitLab.

use super::span::SecretSpan;
use super::spelling::{has_digit, looks_random};
use crate::model::text;

/// Only this much of a token is examined, which keeps the search linear in the length of the text.
const JUDGED_BYTES: usize = 64;

struct Vendor {
    kind: &'static str,
    prefixes: &'static [&'static str],
    /// The smallest number of characters that a token has after its prefix.
    shortest: usize,
    /// The characters that a token may contain besides letters and digits.
    marks: &'static str,
}

const fn vendor(
    kind: &'static str,
    prefixes: &'static [&'static str],
    shortest: usize,
    marks: &'static str,
) -> Vendor {
    Vendor {
        kind,
        prefixes,
        shortest,
        marks,
    }
}

const VENDORS: &[Vendor] = &[
    vendor("api-key", &["sk-"], 16, "_-"),
    vendor(
        "api-key",
        &[
            "gsk_", "xai-", "pplx-", "nvapi-", "lin_api_", "ntn_", "sbp_", "nfp_", "dapi",
        ],
        30,
        "",
    ),
    vendor(
        "api-key",
        &[
            "PMAK-",
            "figd_",
            "tskey-",
            "pul-",
            "glsa_",
            "NRAK-",
            "xkeysib-",
            "sq0atp-",
            "sq0csp-",
            "sb_secret_",
            "pscale_",
            "tvly-",
        ],
        20,
        "_-",
    ),
    vendor(
        "api-key",
        &["ATATT", "sntrys_", "sntryu_", "glc_", "AGE-SECRET-KEY-"],
        30,
        "_-=+/",
    ),
    vendor(
        "api-key",
        &["SG.", "dp.pt.", "dp.st.", "hvs.", "hvb.", "atlasv1."],
        24,
        "_-.",
    ),
    vendor("crates-io-token", &["cio"], 32, ""),
    vendor(
        "digitalocean-token",
        &["dop_v1_", "doo_v1_", "dor_v1_"],
        20,
        "",
    ),
    vendor("docker-token", &["dckr_pat_", "dckr_oat_"], 20, "_-"),
    vendor(
        "gitlab-token",
        &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"],
        16,
        "_-.",
    ),
    vendor("google-key", &["AIza", "GOCSPX-"], 20, "_-"),
    vendor("google-key", &["ya29."], 20, "_-."),
    vendor("huggingface-token", &["hf_"], 24, ""),
    vendor("npm-token", &["npm_"], 24, ""),
    vendor("pypi-token", &["pypi-Ag"], 24, "_-"),
    vendor("rubygems-token", &["rubygems_"], 24, ""),
    vendor(
        "shopify-token",
        &["shpat_", "shpss_", "shpca_", "shppa_"],
        20,
        "",
    ),
    vendor(
        "stripe-key",
        &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"],
        16,
        "",
    ),
];

#[derive(Clone, Copy)]
pub struct Prefix {
    pub text: &'static str,
    vendor: &'static Vendor,
}

pub fn prefixes() -> impl Iterator<Item = Prefix> {
    VENDORS.iter().flat_map(|vendor| {
        vendor
            .prefixes
            .iter()
            .map(move |&text| Prefix { text, vendor })
    })
}

impl Prefix {
    /// Returns the token that begins with this prefix at the offset `start`, if there is one.
    pub fn token_at(self, start: usize, text: &str) -> Option<SecretSpan> {
        let (before, rest) = (&text[..start], text[start..].strip_prefix(self.text)?);
        // A prefix must begin a word, so the `sk-` in `task-runner` is ignored. An escape such as
        // `\n` or `%3D` ends in a letter, but is not part of the word.
        let is_in_a_word = before.ends_with(|c: char| c.is_ascii_alphanumeric())
            && !["\\n", "\\r", "\\t", "%20", "%3D"]
                .iter()
                .any(|escape| before.ends_with(escape));
        // `sk-ecdsa-…` is a type of SSH key.
        if is_in_a_word || rest.starts_with("ecdsa-") {
            return None;
        }
        let ends_token = |c: char| !c.is_ascii_alphanumeric() && !self.vendor.marks.contains(c);
        let judged = text::head(rest, JUDGED_BYTES).split(ends_token).next()?;
        // A token has a long or random part. `sk-learn-pipeline-runner` has none, and is only a
        // name.
        let is_no_word = |part: &str| part.len() >= 16 || part.len() >= 8 && has_digit(part);
        if judged.len() < self.vendor.shortest
            || !looks_random(judged) && !judged.split(['-', '_', '.']).any(is_no_word)
        {
            return None;
        }
        let body = rest.split(ends_token).next()?.trim_end_matches('.');
        Some(SecretSpan::alone(
            start..start + self.text.len() + body.len(),
            self.vendor.kind,
        ))
    }
}
