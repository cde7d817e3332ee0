//! Recognising files whose purpose is to hold secrets, such as `.env` or a private key. A source
//! file that happens to contain a secret is not one of them.

use super::paths::{ends_with, file_name, folder_of, is_one_of};

/// Only this many bytes of a file are read to decide what it is.
pub const MAX_BYTES_READ: u64 = 64 * 1024;

/// Files with these names count as secret whatever they contain. Here and in the lists below, names
/// are separated by spaces and may contain `*`.
const ALWAYS: &str = ".env .env.* .env-* .env_* *.env env.local env.prod env.production .secret .secrets *.secret *.secrets .credentials .dev.vars .dev.vars.* .pgpass pgpass.conf .netrc _netrc .git-credentials .htpasswd \
    .mylogin.cnf .vault-token .vault_pass* .vault-pass* .s3cfg .boto .pypirc id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk \
    master.key *.p12 *.pfx *.jks *.keystore *.kdbx *.keytab *.tfstate *.tfstate.backup";
const ALWAYS_IN_A_FOLDER: [&str; 5] = [
    ".aws/credentials",
    ".gem/credentials",
    ".cargo/credentials.toml",
    ".kube/config",
    ".docker/config.json",
];
/// A file in one of these folders counts as secret if it has no extension, or has one of
/// [`EXTENSIONS_IN_THOSE_FOLDERS`].
const FOLDERS: &str = "secrets .secrets .ssh .gnupg";
const EXTENSIONS_IN_THOSE_FOLDERS: &str = "*.txt *.key *.secret *.token";
/// A backup copy, such as `.env.bak`, is judged by the name of its original.
const ENDINGS_OF_A_COPY: [&str; 7] = ["~", ".bak", ".backup", ".old", ".orig", ".save", ".swp"];
/// Files with these names are often committed with plain settings or placeholders in them. They
/// count only if they contain a secret.
const IF_THEY_HOLD_ONE: &str = ".env.test .env.testing .env.ci .env.dev .env.development .envrc .flaskenv .npmrc .yarnrc .yarnrc.yml .my.cnf \
    *.tfvars *.tfvars.json kubeconfig *.kubeconfig auth.json token.json client_secret*.json appsettings.*.json local.settings.json \
    secret secrets credentials secrets.json secrets.y*ml secrets.toml secrets.ini \
    secrets.txt secrets.properties credentials.json .credentials.json credentials.y*ml credentials.toml credentials.ini credentials.csv credentials.txt";
/// Files with these names do not count: they are examples, are encrypted, or are code that reads
/// the settings.
const NEVER: &str = "*example* *sample* *template* *.tmpl *.tpl *.dist *.defaults *.schema *.enc *.gpg *.age *.vault *.md *.js *.cjs *.mjs *.ts";

/// Whether the file at `path` exists to hold secrets. `start` is the beginning of its content.
///
/// `holds_a_secret` scans the text. It is called only if the file's name does not settle the
/// question.
pub fn is_a_secret_file(
    path: &str,
    start: &[u8],
    holds_a_secret: impl FnOnce(&str) -> bool,
) -> bool {
    let original = ENDINGS_OF_A_COPY
        .iter()
        .find_map(|ending| path.strip_suffix(ending));
    let path = original.unwrap_or(path).to_ascii_lowercase();
    let (name, text) = (file_name(&path), String::from_utf8_lossy(start));
    if is_a_private_key(name, &text) || is_a_binary_private_key(start) {
        return true;
    }
    if is_one_of(name, NEVER) {
        return false;
    }
    if is_one_of(name, IF_THEY_HOLD_ONE) {
        return holds_a_secret(&text) || is_kept_with_secrets(&path);
    }
    is_one_of(name, ALWAYS) || is_kept_with_secrets(&path)
}

fn is_kept_with_secrets(path: &str) -> bool {
    let name = file_name(path);
    let is_plain = !name.contains('.') || is_one_of(name, EXTENSIONS_IN_THOSE_FOLDERS);
    is_plain && is_one_of(file_name(folder_of(path)), FOLDERS)
        || ALWAYS_IN_A_FOLDER.iter().any(|end| ends_with(path, end))
}

/// In DER, a private key is a sequence that fills the file and begins with a version number. A certificate or a public
/// key begins with another sequence.
fn is_a_binary_private_key(content: &[u8]) -> bool {
    let (length, body) = match content {
        [0x30, 0x82, high, low, body @ ..] => (u16::from_be_bytes([*high, *low]), body),
        [0x30, 0x81, length, body @ ..] | [0x30, length @ ..=0x7f, body @ ..] => {
            (u16::from(*length), body)
        }
        _ => return false,
    };
    usize::from(length) == body.len() && matches!(body, [0x02, 0x01, 0..=3, ..])
}

/// Whether the text is that of a private key file, which may have any name. Source code that quotes
/// a key does not count, because it does not begin as a key file does.
fn is_a_private_key(name: &str, text: &str) -> bool {
    let mut lines = text
        .lines()
        .map(|line| line.trim_start_matches('\u{feff}').trim())
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let Some(first) = lines.clone().next() else {
        return false;
    };
    let begins_a_key = |line: &str| line.starts_with("-----BEGIN ") && line.contains("PRIVATE KEY");
    // A PEM file may have a certificate, or OpenSSL's notes, before its key.
    let is_pem = first.starts_with("-----BEGIN ") || is_one_of(name, "*.pem *.key");
    let is_a_service_account = first.starts_with('{')
        && text.contains("\"private_key\"")
        && text.contains("PRIVATE KEY-----");
    is_pem && lines.any(begins_a_key)
        || is_a_service_account
        || first.starts_with("PuTTY-User-Key-File-")
        || first.starts_with("AGE-SECRET-KEY-")
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str =
        "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n-----END OPENSSH PRIVATE KEY-----\n";

    fn is_secret(path: &str, text: &str) -> bool {
        is_a_secret_file(path, text.as_bytes(), |text| text.contains("hunter2"))
    }

    #[test]
    fn some_names_are_enough() {
        for path in [
            ".env",
            "api/.env.local",
            ".env.production",
            "prod.env",
            ".pgpass",
            "home/.aws/credentials",
            "ssh/id_ed25519",
            "store.P12",
            ".env~",
            ".pgpass.bak",
            ".secrets",
            "secrets/db_password",
        ] {
            assert!(is_secret(path, ""), "{path}");
        }
        for path in [
            ".env.example",
            ".env.local.sample",
            "env.py",
            ".env.d.ts",
            "id_rsa.pub",
            "src/secrets.py",
            "src/secrets/mod.rs",
            "secrets/.gitkeep",
        ] {
            assert!(!is_secret(path, "hunter2"), "{path}");
        }
    }

    #[test]
    fn a_settings_file_counts_only_with_a_secret_in_it() {
        for path in [".npmrc", ".env.test", "deploy/secrets.yaml"] {
            assert!(
                is_secret(path, "token=hunter2") && !is_secret(path, "port=80"),
                "{path}"
            );
        }
    }

    #[test]
    fn a_private_key_is_known_under_any_name() {
        let after_a_certificate =
            format!("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n{KEY}");
        let service_account = format!("{{\n\"private_key\": {KEY:?}}}");
        for text in [
            KEY,
            &after_a_certificate,
            &service_account,
            "# created today\nAGE-SECRET-KEY-1QQ\n",
        ] {
            assert!(is_secret("deploy", text), "{text}");
        }
        assert!(!is_secret(
            "test_keys.py",
            &format!("KEY = \"\"\"\n{KEY}\"\"\"")
        ));
        let (key, public_key) = (b"\x30\x05\x02\x01\x00\x30\x00", b"\x30\x04\x30\x00\x03\x00");
        assert!(
            is_a_secret_file("server", key, |_| false)
                && !is_a_secret_file("server", public_key, |_| false)
        );
        assert!(!is_secret("ca.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n"));
    }
}
