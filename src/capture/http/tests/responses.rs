//! What is recorded and checked.

use std::io::Write;

use super::super::body::{Payload, read_payload};
use super::*;
use crate::capture::model::NoteKind;
use crate::capture::transcript::responses::render;
use crate::support::digest::short_digest;

#[tokio::test]
async fn the_media_type_decides_what_a_body_is() {
    let fixture = Fixture::start().await;
    let events = r#"[{"event":"a","id":"1","data":{"n":1}},{"data":"\"x\""}]"#;
    for (content_type, sent, expected) in [
        ("application/problem+json", &b"\xef\xbb\xbf{ \"a\": 1.0 }"[..], Body::Json("{ \"a\": 1.0 }".into())),
        ("text/csv; charset=latin1", b"\xe9\r\nb\r", Body::Text("é\nb\n".into())),
        ("image/png", b"", Body::Empty),
        (
            "text/event-stream",
            b"id: 1\nevent:a\ndata: {\ndata: \"n\":1}\n\ndata: \"x\"\n\n",
            Body::Events(events.into()),
        ),
        ("text/event-stream", b": ping\n\ndata: 1\n\n", Body::Text(": ping\n\ndata: 1\n\n".into())),
    ] {
        assert_eq!(
            fixture.response_to(&[("content-type", content_type), ("hex", &hex::encode(sent))]).await.body,
            expected
        );
    }
    for (content_type, image) in [("image/png", vec![0xff]), ("text/plain", vec![])] {
        let body = fixture.response_to(&[("content-type", content_type), ("hex", "ff")]).await.body;
        let Body::Binary(binary) = body else { panic!("{body:?}") };
        assert_eq!((binary.length, binary.digest, binary.image), (1, Some(short_digest([0xff])), image));
    }
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(b"tea").unwrap();
    let zipped = hex::encode(zipped.finish().unwrap());
    let pairs = [("content-type", "text/plain"), ("content-encoding", "gzip"), ("hex", &zipped)];
    assert_eq!(fixture.response_to(&pairs).await.body, Body::Text("tea".into()));
}

#[tokio::test]
async fn a_body_past_the_limit_is_digested_whole() {
    let chunks = futures::stream::iter(["one", "two", "three"].map(Ok::<_, std::io::Error>));
    let response = axum::http::Response::builder().header("content-type", "text/plain");
    let mut response = response.body(reqwest::Body::wrap_stream(chunks)).unwrap().into();
    let Ok(Payload::Binary(binary)) = read_payload(&mut response, 4).await else { panic!("not digested") };
    assert_eq!((binary.length, binary.digest), (11, Some(short_digest("onetwothree"))));
}

#[tokio::test]
async fn headers_of_the_moment_and_cookie_values_are_left_out() {
    let mut fixture = Fixture::start().await;
    let cookie = "s=abc; Path=/; HttpOnly; Expires=Wed, 01 Jan 2098 00:00:00 GMT; Domain=127.0.0.1";
    let pairs =
        [("etag", "1"), ("x-b3-spanid", "1"), ("vary", "a"), ("vary", "b"), ("set-cookie", cookie), ("json", "1")];
    let lines = |response: Response| {
        response.headers.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>()
    };
    let described = "set-cookie: s; domain={host}; expires; httponly; path=/";
    assert_eq!(lines(fixture.response_to(&pairs).await), ["content-type: application/json", described, "vary: a, b"]);
    fixture.options.headers = HeaderScope::Transcript;
    fixture.options.record_headers = vec!["ETag".into(), "Set-Cookie".into()];
    assert_eq!(lines(fixture.response_to(&pairs).await), ["content-type: application/json", "etag: 1"]);
}

#[tokio::test]
async fn a_cookie_that_is_deleted_on_arrival_says_so() {
    let fixture = Fixture::start().await;
    for date in ["Thu, 01 Jan 1970 00:00:00 GMT", "Thu, 01-Jan-1970 00:00:01 GMT"] {
        let response = fixture.response_to(&[("set-cookie", &format!("s=abc; Expires={date}"))]).await;
        assert_eq!(response.headers["set-cookie"], "s; expired");
    }
}

#[test]
fn the_manual_lists_every_ignored_header() {
    let manual = include_str!("../../../../docs/http.md");
    for name in headers::IGNORED {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[tokio::test]
async fn shapes_keep_kinds_only() {
    let mut fixture = Fixture::start().await;
    fixture.options.shapes = true;
    for (json, shape) in [
        (r#"{"b":[],"a":"x"}"#, r#"{"a":"string","b":[]}"#),
        (r#"[{"p":1},{"p":2.5,"q":null},{"q":true}]"#, r#"[{"p":1,"q":false}]"#),
        (r#"[[1],"a",{"p":1},["b"],null,{"p":"c"},2]"#, r#"[null,1,"string",{"p":1},{"p":"string"},[1,"string"]]"#),
    ] {
        assert_eq!(fixture.response_to(&[("json", json)]).await.body, Body::Json(shape.into()));
    }
    let page = fixture.response_to(&[("content-type", "text/html; charset=utf-8"), ("body", "a")]).await;
    assert_eq!(page.body, Body::TextType("text/html".into()));
}

#[tokio::test]
async fn a_missed_expectation_stops_the_file_and_keeps_its_response() {
    let fixture = Fixture::start().await;
    let path = reply(&[("json", r#"{"n":1,"tags":["green tea"],"a b":[{"k":"x"},{"k":"y"}]}"#)]);
    for (expectation, holds) in [
        ("status 2xx", true),
        ("status 201", false),
        ("header Content-Type ~ JSON", true),
        ("header x-none ~ a", false),
        ("json $.n equals 1", true),
        ("json $.n equals 1.0", false),
        ("json $.none equals 1", false),
        ("json $[\"a b\"][*].k equals x", false),
        ("json $['a b'][*].k contains y", true),
        ("json $.tags contains \"green tea\"", true),
        ("json $.tags contains green", false),
    ] {
        let capture = fixture.run(&format!("# @expect {expectation}\nGET {path}\n###\nGET /")).await;
        let expected = if holds { (2, None) } else { (1, Some(1)) };
        assert_eq!(response(&capture, 0).status_expected, expectation.starts_with("status"));
        assert_eq!((capture.sections.len(), capture.failure.map(|failure| failure.line)), expected, "{expectation}");
    }
}

#[tokio::test]
async fn a_site_that_does_not_answer_in_time_is_broken() {
    let fixture = Fixture::start().await;
    assert_eq!(fixture.fails("# @timeout 20 ms\nGET /?hang", FailureKind::Broken, "within 20ms").await.line, 2);
    fixture.fails("GET /?content-encoding=gzip&body=not-gzip", FailureKind::Broken, "no complete answer").await;
}

#[tokio::test]
async fn a_run_renders_as_a_transcript() {
    let mut fixture = Fixture::start().await;
    fixture.options.headers = HeaderScope::Transcript;
    let capture = fixture.passes("### list\nGET {{host}}/\n  ?json=[1]&status=404&vary=a").await;
    let expected = "## list: GET {{host}}/\nstatus: 404 Not Found\ncontent-type: application/json\n\n[\n  1\n]\n";
    assert_eq!(render(&capture.sections), expected);
    assert_eq!((capture.sections[0].line, capture.timeline.len()), (2, 1));
}

const TEAS: &str = r##"
openapi: 3.0.3
servers: [{ url: "https://shop.example/{version}", variables: { version: { default: v1 } } }]
paths:
  /teas/{id}:
    get:
      responses:
        200: { $ref: "#/components/responses/Tea" }
        4XX: { description: none }
  /teas/count:
    get:
      responses:
        default: { content: { application/json: { schema: { type: integer } } } }
components:
  responses:
    Tea: { content: { application/json: { schema: { $ref: "#/components/schemas/Tea" } } } }
  schemas:
    Tea:
      type: object
      required: [grams, pin]
      properties:
        pin: { type: string, writeOnly: true }
        note: { type: string, nullable: true }
        twin: { nullable: true, allOf: [{ $ref: "#/components/schemas/Tea" }] }
        grams: { type: array, items: { type: number, minimum: 0, exclusiveMinimum: true } }
"##;

#[tokio::test]
async fn responses_are_checked_against_openapi() {
    let mut fixture = Fixture::start().await;
    fixture.write("api.yaml", TEAS);
    fixture.options.openapi = Some(Arc::new(OpenApi::load(&fixture.root.path().join("api.yaml")).unwrap()));
    let tea = |json| format!("GET /v1/teas/1{}", reply(&[("json", json)]));
    for text in
        [&tea(r#"{"grams":[1],"note":null,"twin":null}"#), "GET /teas/count?json=3", "GET /v1/teas/1?status=404"]
    {
        assert_eq!(fixture.passes(text).await.notes, []);
    }
    fixture.fails(&tea(r#"{"grams":[],"twin":{"grams":[1,0]}}"#), FailureKind::Step, "$.twin.grams[1]").await;
    fixture.fails(&tea("{}"), FailureKind::Step, "grams").await;
    fixture.fails("GET /v1/teas/1?status=500", FailureKind::Step, "no status 500").await;
    fixture.fails("GET /v1/teas/1?content-type=text/html", FailureKind::Step, "text/html").await;
    assert_eq!(fixture.passes("GET /pots").await.notes[0].kind, NoteKind::NotCompared);
}

#[tokio::test]
async fn openapi_3_1_is_plain_json_schema_and_other_documents_are_refused() {
    let mut fixture = Fixture::start().await;
    let document = |version: &str, schema: &str| {
        let content = format!(r#"{{"content":{{"application/json":{{"schema":{schema}}}}}}}"#);
        fixture.write(
            "api.json",
            format!(r#"{{"openapi":"{version}","paths":{{"/":{{"get":{{"responses":{{"200":{content}}}}}}}}}}}"#),
        );
        OpenApi::load(&fixture.root.path().join("api.json"))
    };
    assert!(document("2.0", "{}").is_err());
    assert!(document("3.1.0", r##"{"$ref":"#/components/schemas/Gone"}"##).is_err());
    fixture.options.openapi = Some(Arc::new(document("3.1.0", r#"{"type":["integer","null"]}"#).unwrap()));
    fixture.passes("GET /?json=null").await;
    fixture.fails("GET /?json=true", FailureKind::Step, "at $:").await;
}

async fn checked_against(document: &str) -> Fixture {
    let mut fixture = Fixture::start().await;
    fixture.write("api.yaml", document);
    fixture.options.openapi = Some(Arc::new(OpenApi::load(&fixture.root.path().join("api.yaml")).unwrap()));
    fixture
}

#[tokio::test]
async fn openapi_3_0_is_read_as_its_specification_says() {
    let fixture = checked_against(
        r##"
openapi: 3.0.3
servers: [{ url: /v1 }]
paths:
  /thé/{id}:
    servers: [{ url: /v2 }]
    get:
      responses:
        200:
          content:
            application/json:
              schema:
                allOf: [{ $ref: "#/components/schemas/Account" }, { required: [y, pin, word] }]
components:
  schemas:
    Word: { type: string, writeOnly: true }
    Text: { type: string }
    Account:
      nullable: true
      allOf:
        - properties:
            y: { enum: [NO, SE] }
            pin: { allOf: [{ $ref: "#/components/schemas/Word" }] }
            word: { $ref: "#/components/schemas/Word" }
            name: { $ref: "#/components/schemas/Text", maxLength: 1 }
            home: { $ref: "#/components/schemas/Account/allOf/0/properties/y" }
"##,
    )
    .await;
    let get = |json| format!("GET /v2/thé/a%2Fb{}", reply(&[("json", json)]));
    assert_eq!(fixture.passes(&get(r#"{"y":"NO","name":"Ada","home":"SE"}"#)).await.notes, []);
    fixture.fails(&get(r#"{"y":"NO","home":"DK"}"#), FailureKind::Step, "$.home").await;
    fixture.fails(&get("{}"), FailureKind::Step, "\"y\" is a required").await;
}

#[tokio::test]
async fn swagger_is_checked_too() {
    let fixture = checked_against(
        r##"
swagger: "2.0"
basePath: /api/v1
produces: [application/json]
paths:
  /teas:
    get: { responses: { 200: { $ref: "#/responses/Teas" }, 404: { description: none } } }
  /label:
    get: { produces: [application/json, image/png], responses: { 200: { schema: { type: file } } } }
responses:
  Teas: { schema: { type: array, items: { $ref: "#/definitions/Tea" } } }
definitions:
  Tea: { type: string, x-nullable: true }
"##,
    )
    .await;
    for path in [r#"teas?json=["a",null]"#, "teas?status=404", "label?content-type=image/png"] {
        assert_eq!(fixture.passes(&format!("GET /api/v1/{path}")).await.notes, []);
    }
    fixture.fails("GET /api/v1/teas?json=[1]", FailureKind::Step, "$[0]").await;
    fixture.fails("GET /api/v1/teas?content-type=text/html", FailureKind::Step, "text/html").await;
}

#[tokio::test]
async fn a_body_in_zstd_is_unpacked() {
    // One frame with one raw block, "tea".
    let packed = [("content-type", "text/plain"), ("content-encoding", "zstd"), ("hex", "28b52ffd2003190000746561")];
    let fixture = Fixture::start().await;
    let plain = fixture.response_to(&[("content-type", "text/plain"), ("body", "tea")]).await;
    assert_eq!(fixture.response_to(&packed).await.body, plain.body);
}
