mod elastic_runner;
mod policy;

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use super::*;
use crate::sources::{http, journey};

fn options(out: &Path) -> SyntheticsOptions {
    SyntheticsOptions {
        url: "https://www.shop.example/".parse().unwrap(),
        out: out.to_owned(),
        root: out.to_owned(),
        context: Context { env: Some("prod".into()), ..Context::default() },
        project: None,
        kibana_url: None,
        space: None,
        paging: false,
        allow_empty: false,
        dry_run: false,
    }
}

enum Parsed {
    Journey(Journey),
    Http(HttpFile),
}

/// Exports files given by path and text.
fn export(files: &[(&str, &str)], options: &SyntheticsOptions) -> Result<Vec<String>> {
    let parse = |(file, text): &(&str, &str)| match file.ends_with(".http") {
        true => Parsed::Http(http::parse(text, file).unwrap()),
        false => Parsed::Journey(journey::parse(text, file).unwrap()),
    };
    let parsed: Vec<_> = files.iter().map(parse).collect();
    let sources = files.iter().zip(&parsed).map(|((file, _), parsed)| MonitorSource {
        name: file.rsplit_once('.').unwrap().0.to_owned(),
        file: (*file).to_owned(),
        folder: options.root.clone(),
        body: match parsed {
            Parsed::Journey(journey) => MonitorBody::Journey(journey),
            Parsed::Http(file) => MonitorBody::Http(file),
        },
    });
    export_synthetics(&sources.collect::<Vec<_>>(), &[], options)
}

fn read(out: &Path, path: &str) -> String {
    fs::read_to_string(out.join(path)).unwrap()
}

fn error_lines(result: Result<Vec<String>>) -> Vec<usize> {
    let Err(Error::Invalid(errors)) = result else { panic!("{result:?}") };
    errors.iter().map(|error| error.location.line).collect()
}

const PLAIN: &str = "# @monitor\nopen /";

#[test]
fn exports_what_applies_in_name_order() {
    let out = tempdir().unwrap();
    let files = [
        ("shop/new  basket.journey", PLAIN),
        ("home.journey", "# @requires env:prod\n# @monitor\nopen /"),
        ("preview.journey", "# @requires env:edge\n# @monitor\nopen /"),
        ("order.journey", "# @mutates\n# @monitor\nopen /"),
        ("unmarked.journey", "open /"),
    ];
    let lines = export(&files, &options(out.path())).unwrap();
    assert_eq!(lines[..2], ["skipped order: @mutates", "skipped preview: @requires env:edge"]);
    let monitors =
        ["home", "shop/new  basket"].map(|name| json!({ "name": name, "file": format!("journeys/{name}.journey.ts") }));
    let manifest = json!({ "project": "www-shop-example-prod", "env": "prod", "monitors": monitors });
    assert_eq!(read(out.path(), "manifest.json"), format!("{manifest:#}\n"));
    let code = read(out.path(), "journeys/shop/new  basket.journey.ts");
    assert!(code.contains(r#"id: "shop-new-basket""#) && code.contains(r#""../../support/browser""#), "{code}");
    assert!(!read(out.path(), "package-lock.json").contains("://"));
}

#[test]
fn paging_needs_the_flag_the_directive_and_prod() {
    let out = tempdir().unwrap();
    let pages = |text, paging| {
        export(&[("a.journey", text)], &SyntheticsOptions { paging, ..options(out.path()) }).unwrap();
        let code = read(out.path(), "journeys/a.journey.ts");
        assert_eq!(code.contains("alert:pagerduty"), code.contains("enabled: true"));
        code.contains("alert:pagerduty")
    };
    let alerting = "# @alert pagerduty\n# @monitor\nopen /";
    assert_eq!([pages(alerting, true), pages(alerting, false), pages(PLAIN, true)], [true, false, false]);
    let context = Context { env: Some("edge".into()), ..Context::default() };
    let on_edge = SyntheticsOptions { paging: true, context, ..options(out.path()) };
    assert!(matches!(export(&[("a.journey", alerting)], &on_edge), Err(Error::Usage(_))));
}

#[test]
fn errors_have_their_lines_and_nothing_is_written() {
    let out = tempdir().unwrap();
    let text = "# @monitor schedule=7 locations=mars\n# @before login.journey\nopen file:///a\nupload a b.txt\n\
        a11y --strict\nvitals --budget lcp=1\npress Entr\nfind role StaticText\nexpect title '\\Aa' --regex\n\
        expect title '\\\\Aa' --regex\nexpect request ** --method post\nfeature absent\nlinks --strict\nend";
    assert_eq!(error_lines(export(&[("a.journey", text)], &options(out.path()))), [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11]);
    for files in [
        &[("a/b.journey", PLAIN), ("a b.journey", PLAIN)][..],
        &[("../a.journey", PLAIN)],
        &[("a.journey", "# @monitor\nget title")],
    ] {
        assert_eq!(error_lines(export(files, &options(out.path()))), [1]);
    }
    assert!(export(&[], &options(out.path())).unwrap_err().to_string().contains("--allow-empty"));
    export(&[("a.journey", PLAIN)], &SyntheticsOptions { dry_run: true, ..options(out.path()) }).unwrap();
    assert_eq!(out.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_later_export_touches_only_generated_files() {
    let out = tempdir().unwrap();
    export(&[("old/a.journey", PLAIN)], &options(out.path())).unwrap();
    fs::write(out.path().join("journeys/mine.journey.ts"), "// mine").unwrap();
    let lines = export(&[], &SyntheticsOptions { allow_empty: true, ..options(out.path()) }).unwrap();
    assert_eq!(lines[0], "removed journeys/old/a.journey.ts");
    assert!(!out.path().join("journeys/old/a.journey.ts").exists());
    let clash = export(&[("mine.journey", PLAIN)], &options(out.path())).unwrap_err();
    assert!(clash.to_string().contains("not from an export"), "{clash}");
    assert_eq!(read(out.path(), "journeys/mine.journey.ts"), "// mine");
}

#[test]
fn text_cannot_leave_a_comment() {
    let out = tempdir().unwrap();
    export(&[("a.journey", "# @monitor\nopen /\nget count 'a\u{2028}b\rc'")], &options(out.path())).unwrap();
    assert!(!read(out.path(), "journeys/a.journey.ts").contains(['\u{2028}', '\r']));
}

#[test]
fn public_variables_are_filled_in_and_private_ones_are_not() {
    let out = tempdir().unwrap();
    fs::write(out.path().join("http-client.env.json"), r#"{"prod": {"port": 8443, "area": "herbs"}}"#).unwrap();
    fs::write(out.path().join("http-client.private.env.json"), r#"{"prod": {"key": "letmein"}}"#).unwrap();
    let text = "# @monitor\nGET https://{{host}}:{{port}}/{{area}}?key={{key}}";
    export(&[("api.http", text)], &options(out.path())).unwrap();
    let code = read(out.path(), "journeys/api.http.journey.ts");
    assert!(code.contains(r#"url: visit.site + "/herbs?key=" + visit.secrets.read("key") }"#), "{code}");
    assert!(!code.contains("letmein"));
}

#[test]
fn requests_that_cannot_be_exported_are_errors() {
    let out = tempdir().unwrap();
    let text = "# @monitor\nPOST /orders\n###\nGET /{{unknown}}\n###\nGET /{{later.response.body.*}}\n###\n\
        @a = {{b}}\n@b = {{a}}\nGET /{{a}}\n###\n# @readonly\nPOST /search\n\n< query.json";
    assert_eq!(error_lines(export(&[("api.http", text)], &options(out.path()))), [2, 4, 6, 10, 13]);
    assert_eq!(error_lines(export(&[("api.http", "# @monitor\nGET http://other.test/")], &options(out.path()))), [1]);
}
