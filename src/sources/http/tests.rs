use std::fs;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::environment::Environment;
use super::*;
use crate::support::json::parse_path;

fn parsed(text: &str) -> HttpFile {
    parse(text, "a.http").unwrap_or_else(|errors| panic!("{errors:#?}"))
}

/// References stand in angle brackets, to tell them from text with braces.
fn shown(template: &Template) -> String {
    let show = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Reference(reference) => format!("<{}>", reference.written.trim_matches(['{', '}'])),
    };
    template.0.iter().map(show).collect()
}

fn body_of(text: &str) -> String {
    let show = |part: &BodyPart| match part {
        BodyPart::Text(template) => shown(template),
        BodyPart::File(path) => format!("[{path}]"),
        BodyPart::TemplateFile { path, encoding } => format!("[{path} {}]", encoding.name()),
    };
    parsed(text).requests[0].body.iter().map(show).collect()
}

#[test]
fn reads_a_whole_file_with_either_line_end() {
    let text = "# @tags tea\n// @before seed.http\n@kind = green tea \n\n### find teas\n# @timeout 1.5m\n# @no-log\n\
                # @expect status 2xx\nget {{ host }}/teas\n  ?kind={{%kind}}\n&page=2 HTTP/1.0\n  Accept: */*\n# note\n\
                X-Empty:\n\n###\n# @name = brew\n# @readonly\n{{host}}/brew HTTP/2\n###\n";
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let file = parsed(&text);
        assert_eq!((file.metadata.tags[0].as_str(), file.metadata.before[0].path.as_str()), ("tea", "seed.http"));
        assert_eq!(shown(&file.variables["kind"][0].value), "green tea");
        let [find, brew] = &file.requests[..] else { panic!("{:?}", file.requests) };
        assert_eq!((find.line, find.heading.as_str()), (9, "find teas: get {{ host }}/teas"));
        assert_eq!((find.method.as_str(), shown(&find.url).as_str()), ("GET", "<host>/teas?kind=<kind>&page=2"));
        assert_eq!(find.headers.iter().map(|header| &header.name).collect::<Vec<_>>(), ["Accept", "X-Empty"]);
        assert_eq!((find.timeout, find.is_http_1_0), (Some(Duration::from_secs(90)), true));
        assert_eq!(find.expectations[0].check, Check::Status(200..300));
        assert_eq!((brew.heading.as_str(), brew.method.as_str()), ("brew: {{host}}/brew HTTP/2", "GET"));
        assert!(brew.readonly && !find.readonly);
    }
}

#[test]
fn braces_that_are_no_reference_stay_text() {
    assert_eq!(
        shown(&parse_template(r#"{{{a}}} {"b":{"c":1}} {{ open {{b}} {{"#).unwrap()),
        r#"{<a>} {"b":{"c":1}} {{ open <b> {{"#
    );
}

#[test]
fn bodies_are_joined_as_their_content_type_needs() {
    assert_eq!(body_of("POST /\n\n\n{\n# note\n {{a}}}\n\n// note\n\n<> old.json\n"), "{\n <a>}");
    assert_eq!(body_of("POST /\nContent-Type: text/markdown\n\n# Title\n"), "# Title");
    assert_eq!(body_of("POST /\nContent-Type: application/x-www-form-urlencoded\n\na=1\n  &b=2\n"), "a=1&b=2");
    assert_eq!(body_of("POST /\n\n<@latin1 ./a b.txt\n"), "[./a b.txt windows-1252]");
    assert_eq!(body_of("POST /\n\n<a>\n</a>"), "<a>\n</a>");
    let multipart = "POST /\nContent-Type: multipart/form-data; boundary=b\n\n--b\n\n< a.png\n--b--";
    assert_eq!(body_of(multipart), "--b\r\n\r\n[a.png]\r\n--b--");
}

#[test]
fn the_login_handler_becomes_assignments() {
    let file = parsed(
        "POST /login\n> {%\n  // keep both\n  client.global.set(\"t\", response.body.auth['the token']);\n  \
         client.global.set('v', response.headers.valueOf(\"ETag\"))\n%}\n",
    );
    let token = Selector::Json(parse_path("$.auth['the token']").unwrap());
    let expected = [
        Assignment { line: 4, variable: "t".into(), selector: token },
        Assignment { line: 5, variable: "v".into(), selector: Selector::Header("ETag".into()) },
    ];
    assert_eq!(file.requests[0].assignments, expected);
}

#[test]
fn what_cannot_be_run_is_refused_with_its_line_and_the_alternative() {
    for (text, line, advice) in [
        ("GET /\n\n> {%\nclient.test('a', () => {});\n%}", 4, "@expect"),
        ("GET /\n\n> {% client.global.set('t', response.body.t) + 1 %}", 3, "@expect"),
        ("GET /\n\n> check.js", 3, "@expect"),
        ("GET /\n\n> {% never", 3, "never closed"),
        ("GET /\n\n>>! out.json", 3, "transcript"),
        ("< {% request.variables.set('a', 1) %}\nGET /", 1, "dynamic values"),
        ("import a.http", 1, "@before"),
        ("curl -X POST http://localhost", 1, "METHOD URL"),
        ("GRAPHQL /graph", 1, "JSON body"),
        ("WEBSOCKET ws://localhost", 1, "only HTTP"),
        ("POST /\nX-REQUEST-TYPE: GraphQL", 2, "JSON body"),
        ("GET /\nAuthorization: Digest ada leaf", 2, "Basic"),
        ("# @prompt pin\nGET /", 1, "--var"),
        ("GET /{{$aadToken}}", 1, "$processEnv"),
        ("GET /{{$gud}}", 1, "\"guid\""),
        ("GET /{{a.response.body.//id}}", 1, "XPath"),
        ("GET /{{a.response.body.$[*]}}", 1, "one value"),
        ("GET /{{}}", 1, "one name"),
        ("GET /{{$randomInt 5 5}}", 1, "larger maximum"),
        ("GET / HTTP/4", 1, "version"),
        ("GET", 1, "expected a request"),
        ("some stray words", 1, "expected a request"),
        ("GET /a\nGET /b", 2, "###"),
        ("# @expct status 200\nGET /", 1, "\"expect\""),
        ("# @expect status 600\nGET /", 1, "2xx"),
        ("# @expect status 200\n###\nGET /", 1, "no request"),
        ("GET /\n# @expect status 200", 2, "above its request"),
        ("POST /\n\n{}\n\n# @expect status 200", 5, "above its request"),
        ("GET /\n###\n# @mutates\nGET /", 3, "first request"),
        ("# @timeout 0\nGET /", 1, "above zero"),
        ("POST /\n\n< a.json\nmore", 3, "whole body"),
    ] {
        let errors = parse(text, "a.http").expect_err(text);
        assert!(
            errors.len() == 1 && errors[0].location.line == line && errors[0].message.contains(advice),
            "{errors:?}"
        );
    }
}

#[test]
fn all_errors_of_a_file_come_together() {
    let errors = parse("@a b\nGET /{{}}\nno header\n###\n# @name a.b\nGET /", "a.http").unwrap_err();
    assert_eq!(errors.iter().map(|error| error.location.line).collect::<Vec<_>>(), [1, 2, 3, 5]);
}

#[test]
fn knows_whether_any_request_goes_to_the_site() {
    for (text, depends) in [
        ("GET /teas", true),
        ("GET https://{{host}}:{{port}}/", true),
        ("GET {{api}}/teas\n###\n@api = {{scheme}}://{{host}}/api", true),
        ("@Shop_HostAddress = http://localhost:1\nGET {{Shop_HostAddress}}/", true),
        ("GET {{A_HostAddress}}/\n###\nGET {{B_HostAddress}}/", false),
        ("GET http://localhost/?back={{host}}\nReferer: {{host}}", false),
        ("@a = {{b}}{{b}}\n@b = {{a}}{{a}}\nGET {{a}}", false),
        ("", false),
    ] {
        assert_eq!(parsed(text).depends_on_site(DEFAULT_HOST_VARIABLE), depends, "{text}");
    }
    assert!(parsed("GET {{base}}/").depends_on_site("base"));
}

#[test]
fn environment_files_are_layered() {
    let root = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(root.path().join(name), text).unwrap();
    write(
        "http-client.env.json",
        "\u{feff}{ // shared\n\"$shared\": {\"a\": 1.10, \"b\": \"x\", \"url\": \"//h,}\",}, /* */ \"edge\": {\"b\": {\"c\": true}, \"d\": \"public\"}}",
    );
    write("http-client.private.env.json", r#"{"$shared": {"b": "hidden", "d": "shared"}}"#);
    write(".env", "# PIN=no\nexport PIN = '12 34'\n");
    let load = |name, is_required| Environment::load(&root.path().join("api"), root.path(), name, is_required);
    let edge = load(Some("edge"), true).unwrap();
    let value = |name| edge.get(name).unwrap().map(|value| (value.text, value.is_secret)).unwrap();
    let expected = [("1.10", false), ("hidden", true), ("true", false), ("public", false), ("//h,}", false)];
    assert_eq!(
        ["a", "b", "b.c", "d", "url"].map(value),
        expected.map(|(text, is_secret)| (text.to_owned(), is_secret))
    );
    assert_eq!(edge.dotenv("PIN").unwrap(), "12 34");
    assert_eq!(load(Some("egde"), false).unwrap().get("d").unwrap().unwrap().text, "shared");
    assert!(load(Some("egde"), true).err().unwrap().contains("\"edge\""));
    write("http-client.env.json.user", "{\n\n  nope }");
    assert!(load(None, false).err().unwrap().contains("line 3"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]
    #[test]
    fn any_text_parses_or_names_a_line_of_it(
        text in r#"(GET |/|\n|\n\n|###|# @|@|expect |json |name|=| |\{\{|\}\}|\$|datetime|"|é|> \{%|%\}|<|:|\r){0,24}"#
    ) {
        for error in parse(&text, "a.http").err().unwrap_or_default() {
            prop_assert!((1..=text.lines().count()).contains(&error.location.line));
        }
    }
}
