//! A run and a monitor must give the same answers to the cases in `tests/synthetics/policy.json`. Needs Node.js.

use std::collections::BTreeMap;
use std::process::Command;

use serde::Deserialize;
use url::Url;

use super::{PLAIN, export, options};
use crate::sources::site::is_safe_method;
use crate::support::safety::{is_secret_cookie, is_telemetry};
use crate::support::spellings::{ESCAPINGS, spellings};

const CASES: &str = include_str!("../../../tests/synthetics/policy.json");

/// Prints the cases again, with the monitors' own answers.
const ANSWER_IN_A_MONITOR: &str = r#"
import { SAFE_METHODS, TELEMETRY } from "./support/policy.js";
import { isSecretCookie } from "./support/secrets.js";
import { spellings } from "./support/spellings.js";

const cases = JSON.parse(process.argv[1]);
for (const method in cases.methods) cases.methods[method] = SAFE_METHODS.includes(method);
for (const path in cases.telemetry) cases.telemetry[path] = TELEMETRY.test(path);
for (const cookie of cases.cookies) cookie.secret = isSecretCookie(cookie.name, cookie.value, !!cookie.httpOnly);
for (const value in cases.spellings) cases.spellings[value] = spellings(value);
console.log(JSON.stringify(cases));
"#;

#[derive(Deserialize)]
struct Cases {
    /// Whether each is safe.
    methods: BTreeMap<String, bool>,
    telemetry: BTreeMap<String, bool>,
    cookies: Vec<CookieCase>,
    spellings: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct CookieCase {
    name: String,
    value: String,
    #[serde(default)]
    http_only: bool,
    secret: bool,
}

#[test]
fn a_run_follows_the_policy() {
    let cases: Cases = serde_json::from_str(CASES).unwrap();
    for (method, is_safe) in cases.methods {
        assert_eq!(is_safe_method(&method), is_safe, "{method}");
    }
    for (path, expected) in cases.telemetry {
        assert_eq!(is_telemetry(&Url::parse(&format!("https://shop.example{path}")).unwrap()), expected, "{path}");
    }
    for cookie in cases.cookies {
        assert_eq!(is_secret_cookie(&cookie.name, &cookie.value, cookie.http_only), cookie.secret, "{cookie:?}");
    }
    for (value, expected) in cases.spellings {
        let known = spellings(&value);
        assert!(expected.iter().all(|spelling| known.contains(spelling)), "{expected:?} in {known:?}");
    }
}

#[test]
fn a_monitor_follows_the_same_policy() {
    let project = tempfile::tempdir().unwrap();
    export(&[("home.journey", PLAIN)], &options(project.path())).unwrap();
    // Elastic's runner takes these files for modules; plain Node.js has to be told.
    std::fs::write(project.path().join("package.json"), r#"{"type": "module"}"#).unwrap();
    let arguments = ["--input-type=module", "--eval", ANSWER_IN_A_MONITOR, CASES];
    let output = Command::new("node").args(arguments).current_dir(project.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let answers: Cases = serde_json::from_slice(&output.stdout).unwrap();
    let cases: Cases = serde_json::from_str(CASES).unwrap();
    assert_eq!(answers.methods, cases.methods);
    assert_eq!(answers.telemetry, cases.telemetry);
    assert_eq!(answers.cookies, cases.cookies);
    for (value, expected) in &cases.spellings {
        let known = &answers.spellings[value];
        assert!(expected.iter().all(|spelling| known.contains(spelling)), "{expected:?} in {known:?}");
        // Node's tables of the older Asian charsets differ from the web's in a few characters, such as € in EUC-KR.
        let count = if value.is_ascii() { known.len() } else { ESCAPINGS.len() };
        assert_eq!(known[..count], spellings(value)[..count]);
        assert_eq!(known.len(), spellings(value).len());
    }
}
