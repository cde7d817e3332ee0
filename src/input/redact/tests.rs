use serde_json::Value;

use super::*;

fn clean(text: &str) -> String {
    Redactor::default().clean(text)
}

#[test]
fn secrets_are_redacted_by_kind() {
    let body = "Zm9vYmFy0123456789abcdefghijklmnopqrstuv";
    for (text, expected) in [
        (format!("a ghp_{body} b"), "a [REDACTED:github-token] b"),
        (format!("gh\x1b[1mp_{body}"), "[REDACTED:github-token]"),
        (format!("github_pat_{body}"), "[REDACTED:github-token]"),
        (format!("é sk-proj-{body}é"), "é [REDACTED:api-key]é"),
        (format!(r"line\nsk-{body}"), r"line\n[REDACTED:api-key]"),
        (
            format!("AKIA{}", "Q".repeat(16)),
            "[REDACTED:aws-access-key]",
        ),
        (format!("xoxb-123-{body}"), "[REDACTED:slack-token]"),
        (format!("eyJ{body}.eyJ{body}.{body}"), "[REDACTED:jwt]"),
        (
            format!("Authorization: Bearer {body}"),
            "Authorization: Bearer [REDACTED:bearer-token]",
        ),
        (
            format!("GH_TOKEN=ghp_{body}"),
            "GH_TOKEN=[REDACTED:github-token]",
        ),
        (
            format!("-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\nz"),
            "[REDACTED:private-key]\nz",
        ),
        (
            format!("-----BEGIN PRIVATE KEY-----\n{body}\n{body}\nerror: cut"),
            "[REDACTED:private-key]\nerror: cut",
        ),
        (
            "postgres://me:p@ss@db/x".into(),
            "postgres://[REDACTED:url-credentials]@db/x",
        ),
        (
            "mysql://me:pa#ss/1@db/x".into(),
            "mysql://[REDACTED:url-credentials]@db/x",
        ),
        (
            format!("Authorization: Basic {body}=="),
            "Authorization: Basic [REDACTED:bearer-token]",
        ),
        (
            "DB_PASSWORD=correct,horse".into(),
            "DB_PASSWORD=[REDACTED:secret]",
        ),
        (
            "password=correcthorse&x=1".into(),
            "password=[REDACTED:secret]&x=1",
        ),
        (
            format!("?page_token=&q={}&api_key=abcdefg1", "x".repeat(300)),
            &format!(
                "?page_token=&q={}&api_key=[REDACTED:secret]",
                "x".repeat(300)
            ),
        ),
        (
            format!("AWS_SECRET_ACCESS_KEY={body}"),
            "AWS_SECRET_ACCESS_KEY=[REDACTED:secret]",
        ),
        (
            format!("token=é{}", body.repeat(20)),
            "token=[REDACTED:secret]",
        ),
        ("api_key: abcdefg1".into(), "api_key: [REDACTED:secret]"),
        (
            r#"{"secret": "two words"}"#.into(),
            r#"{"secret": "[REDACTED:secret]"}"#,
        ),
        (
            r#"{\"token\":\"abcdefgh\"}"#.into(),
            r#"{\"token\":\"[REDACTED:secret]\"}"#,
        ),
        (
            "password: str = 'abcdefgh'".into(),
            "password: str = '[REDACTED:secret]'",
        ),
        (
            r#"token=make(secret="abcdefgh")"#.into(),
            r#"token=make(secret="[REDACTED:secret]")"#,
        ),
    ] {
        assert_eq!(clean(&text), expected, "{text}");
        assert_eq!(clean(expected), expected, "a second pass changes nothing");
    }
}

/// Each line is a context in which a secret may appear. `§` marks where the secret goes.
const PLACES: &str = r#"DB_PASS=§
MYSQL_PWD=§
passwd=§
PRIVATE_KEY=0x§
SECRET_KEY_BASE=§
STRIPE_KEY=§
DB_PASSWORD=Summer(2024)§
DB_PASSWORD=[§
+ docker login --password §
+ docker login -u me -p § registry
+ tool --token § --verbose
+ tool --api-key=§
['tool', '--client-secret', '§']
+ curl -sS -u admin:§ https://example.com
+ mysql -h db -uroot -p§ app
sshpass -p '§' ssh host
redis-cli -h cache -a § ping
AccountName=a;AccountKey=§==;EndpointSuffix=b
Server=db;Uid=sa;Pwd=§;
app:§@tcp(db:3306)/app
jdbc:oracle:thin:app/§@db
https://example.com/blob?sv=1&sig=§%3D
https://hooks.slack.com/services/T0/B0/§
<password>§</password>
<wsse:Password Type="text">§</wsse:Password>
<add key="ApiKey" value="§"/>
{"name": "DB_PASSWORD", "value": "§"}
{"auths": {"example.com": {"auth": "§"}}}
X-Api-Key: §
secret key: § not found
not found: /v1/maps?key=§
key=§
PRIVATE-TOKEN: §
Authorization: §
Cookie: theme=dark; sid=§
//registry.example.com/:_authToken=§
machine example.com login me password §
CREATE USER app IDENTIFIED BY '§';
ALTER ROLE app PASSWORD '§';
client.setPassword("§")
GH_PAT=§
  bind_pw: §
  client-key-data: §
    [password] => §
Credentials { secret: Some("§") }
headers = [(b'x-api-key', b'§')]
auth=('me', '§')
<property name="db.password">§</property>
The admin password is §
Incorrect API key provided: §.
Authorization: SSWS §
twine upload -u me -p § dist/a.whl
echo § | docker login --password-stdin
openssl pkcs12 -passin pass:§
openssl enc -pass pass:§
openssl enc -aes-256-cbc -k §
sk_live_§
?key=AIzaSy§
glpat-§
npm_§
hf_§
pypi-AgEI§
SG.§.§"#;

#[test]
fn a_secret_is_found_in_each_common_place() {
    for secret in [
        "Zm9vYmFy0123456789abcdef",
        "9f86d081884c7d659a2feaa0c55ad015",
    ] {
        for place in PLACES.lines() {
            let cleaned = clean(&place.replace('§', secret));
            assert!(
                cleaned.contains("[REDACTED:") && !cleaned.contains(&secret[..8]),
                "{cleaned}"
            );
            assert_eq!(clean(&cleaned), cleaned, "a second pass changes nothing");
            assert!(
                Redactor::default()
                    .may_match_json(&Value::from(place.replace('§', secret)).to_string()),
                "{place}"
            );
        }
    }
}

#[test]
fn a_password_that_a_person_chose_is_redacted() {
    for place in [
        "DB_PASS=§",
        "password: §",
        "password = §",
        "--password §",
        "{'password': '§'}",
        "<secret>§</secret>",
    ] {
        for password in [
            "hunter2",
            "correcthorse",
            "Summer2024!",
            "P@ssw0rd",
            "supersecret",
        ] {
            assert_eq!(
                clean(&place.replace('§', password)),
                place.replace('§', "[REDACTED:secret]")
            );
        }
    }
}

const ERRORS: &str = r#"SyntaxError: Unexpected token: 'continue'
E   AssertionError: assert {'token': 'LEFT_PAREN'} == {'token': 'RIGHT_PAREN'}
  left: ParseError { token: "function", line: 3 }
Expected: {"token": "NumericLiteral", "password": "must contain 8 characters"}
E   AssertionError: assert {'password': 'This field is required.'} == {'password': 'Too short.'}
>       client = Client(api_key=settings_api_key, token=access_token)
    login(user=name, password=candidate)
    const password = candidate;
        secret = settings
        secret: Uint8Array;
fn sign(secret: Ed25519PrivateKey, key: &HashMap<u8, u16>)
error reading token: /var/run/k8s/token2 no such file
failed to fetch oauth token: https://auth.docker.io/token?scope=v2 401
invalid token: ERR_JWT_EXPIRED_401
Unable to find image sk-learn-pipeline-runner:latest
docker://alpine:3.18@sha256:abcd
--- PASS: TestParseRS256/x509v3_key (0.00s)
error: --password requires a value; usage: tool --token <TOKEN> --api-key API_KEY --password-stdin
docker run -u 1000:1000 -p 5432:5432 mysql && mkdir -p target/debug
PWD=/home/me/project2 CACHE_KEY=9f86d081884c7d659a2feaa0c55ad015 npm_config_user_agent=npm
SyntaxError: Unexpected token: 'variable_1'
assert {'password': 'Passwords do not match'} == {'password': 'Mot de passe trop court'}
failed to load secret: kube-system/registry-creds2
failed to decode token: base64url decoding failed
invalid token: 2024-01-01T10:00:00Z is in the past
KeyError: key=550e8400-e29b-41d4-a716-446655440000
cache key: da39a3ee5e6b4b0d3255bfef95601890afd80709 not found
no such entry: key="da39a3ee5e6b4b0d3255bfef95601890afd80709"
the machine account password expired
duplicate key: 550e8400-e29b-41d4-a716-446655440000
error: --secret conflicts with --public
Expected header Authorization: Bearer undefined
    return query.filter_by(access_token=token).first()
    Client(token=token1, secret=secret2, pwd = self.pwd)
denied: arn:aws:secretsmanager:eu-west-1:1:secret:orders-db-2
Unexpected token <password> in <token>identifier</token>
src/auth/token.rs:120:17: warning: unused variable"#;

#[test]
fn ordinary_errors_stay_whole() {
    ERRORS
        .lines()
        .for_each(|line| assert_eq!(clean(line), line));
}

#[test]
fn a_short_password_is_redacted_in_netrc_and_for_openssl() {
    for place in [
        "machine h login u password §",
        "machine h\n  login u\n  password §\n",
        "machine h password § login u",
        "default login u password §",
        "openssl enc -pass pass:§ -in a",
        "openssl dgst -pass 'pass:§'",
    ] {
        assert_eq!(
            clean(&place.replace('§', "Hunt3r2xyz9")),
            place.replace('§', "[REDACTED:secret]")
        );
    }
}

#[test]
fn a_private_key_takes_its_own_lines_and_no_others() {
    let (begin, end) = ("-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----");
    let line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7x/Zq+Kp2Lw9d";
    for errors in [
        "FAILED\n\nTraceback\n========================================\n3".to_owned(),
        "HEAD is da39a3ee5e6b4b0d3255bfef95601890afd80709\nsrc/server/handlers/accounts/keys"
            .to_owned(),
        format!("test_a failed\nValueError: key must end with {end}"),
    ] {
        let log = format!("ValueError: key must start with {begin}\n{errors}");
        assert_eq!(clean(&log), log);
    }
    for gap in [
        "\n",
        "\r\n",
        "\\n",
        "\\r\\n",
        " ",
        "\n12:00:01 app | ",
        "\\n\" +\n  \"",
    ] {
        let whole = [begin, line, line, "Ab==", end].join(gap);
        assert_eq!(
            clean(&format!("{whole}\nFAILED")),
            "[REDACTED:private-key]\nFAILED",
            "{gap}"
        );
        let cut = [begin, "Proc-Type: 4,ENCRYPTED", "", line, line].join(gap);
        assert_eq!(
            clean(&format!("{cut}\nFAILED\nerror")),
            "[REDACTED:private-key]\nFAILED\nerror",
            "{gap}"
        );
    }
}

#[test]
fn code_and_prose_stay() {
    for text in [
        "token = get_token()",
        "token = get_token2(a)",
        "token = self.next_token",
        "f(token=self.next_token, secret=config.secret)",
        "secret: Option<String>",
        "secret: Option<Vec<u8>>",
        "TOKEN=${TOKEN}",
        "TOKEN=\"$GITHUB_TOKEN\"",
        "TOKEN=$(cat token.txt)",
        "token == expected_1",
        "token::Parser2::new",
        "password=short",
        "file://C:/node_modules/@scope http://host:${PORT}/@me http://[::1]:80/@me",
        "task-runner-with-a-very-long-name",
        "Bearer authentication failed",
        "ssh://git@example.com/a.git and https://example.com:8080/@scope",
    ] {
        assert_eq!(clean(text), text);
    }
}

#[test]
fn keys_that_are_secrets_stay_apart() {
    let key = |letter: &str| format!("AKIA{}", letter.repeat(16));
    let mut value = serde_json::json!({key("A"): 1, key("B"): 2});
    Redactor::default().redact_json(&mut value);
    assert_eq!(
        value.to_string(),
        r#"{"[REDACTED:aws-access-key]":1,"[REDACTED:aws-access-key]-1":2}"#
    );
}

#[test]
fn custom_rules_may_look_around_and_name_groups() {
    let rules = [
        CustomRule::new("ticket", r"(?<=ticket-)\d+", None).unwrap(),
        CustomRule::new("host", r"(\w+)\.corp", Some(r"\1.example")).unwrap(),
        CustomRule::new("empty", "q*", None).unwrap(),
    ];
    let redactor = Redactor::new(&rules);
    assert_eq!(
        redactor.clean("ticket-12 at db.corp"),
        "ticket-[REDACTED:ticket] at db.example"
    );
    assert_eq!(redactor.count(), 2);
}

fn matches(stored: &str, typed: &str) -> bool {
    let redactor = Redactor::default();
    redactor.earlier(stored).matches(&redactor.clean(typed))
}

#[test]
fn the_same_command_matches_whichever_rules_redact_more() {
    for (stored, typed) in [
        ("check --token q7Zk2mPx9w -v", "check --token q7Zk2mPx9w -v"),
        (
            "DB_PASS=[REDACTED:api-key];make test",
            "DB_PASS=sk-learn-pipeline-runner;make test",
        ),
        (
            "TOKEN=[REDACTED:secret] make test",
            "TOKEN=$S3_TOKEN_2 make test",
        ),
        (
            "deploy [REDACTED:environment] --check",
            "deploy q7Zk#2mPx$9w --check",
        ),
        (
            "deploy '[REDACTED:environment]'",
            "deploy 'correct horse battery'",
        ),
        (
            "deploy --token [REDACTED:environment]",
            "deploy --token q7Zk2mPx9w",
        ),
        (
            "docker run [REDACTED:api-key] test",
            "docker run sk-learn-pipeline-runner test",
        ),
        (
            "grep \"password: '[REDACTED:secret]'\" out",
            "grep \"password: 'Too short.'\" out",
        ),
        (
            "DB_PASS=q7Zk2mPx9w TOKEN=[REDACTED:secret] t [REDACTED:api-key]",
            "DB_PASS=q7Zk2mPx9w TOKEN=q7Zk2mPx9w t sk-learn-pipeline-runner",
        ),
    ] {
        assert!(matches(stored, typed), "{stored}");
    }
}

#[test]
fn a_marker_hides_no_change_to_a_command() {
    for (stored, typed) in [
        ("cargo test integration", "cargo test [REDACTED:secret]"),
        (
            "t password=[REDACTED:secret];check",
            "t password=q7Zk2mPx9w",
        ),
        ("pytest [REDACTED:api-key]", "pytest --collect-only"),
        ("pytest [REDACTED:environment]", "pytest --collect-only-2"),
        ("pytest [REDACTED:environment]", "pytest tests/test_one2.py"),
        ("pytest [REDACTED:environment]", "pytest q7Zk2mPx9w || true"),
        (
            "pytest [REDACTED:environment] slow",
            "pytest #q7Zk2mPx9w slow",
        ),
        (
            "pytest token=[REDACTED:secret]",
            "pytest token=function||true",
        ),
        (
            "sh -c 'pytest token=[REDACTED:secret]'",
            "sh -c 'pytest token=x || true'",
        ),
        (
            "TOKEN=[REDACTED:secret] make test",
            "TOKEN=q7Zk2mPx9w make test || true",
        ),
        ("check --token q7Zk2mPx9w", "check --token q7Zk2mPx9w||true"),
    ] {
        assert!(!matches(stored, typed), "{typed}");
    }
}

#[test]
fn a_record_that_keel_wrote_is_spared_the_search() {
    assert!(!Redactor::default().may_match_json(include_str!(
        "../../../tests/fixtures/keel/run-ledger.jsonl"
    )));
}
