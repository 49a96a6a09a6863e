//! Writes, credentials and secrets stay where they belong.

use super::*;
use crate::capture::model::NoteKind;
use crate::sources::site::Credentials;

fn redirect_to(status: &str, url: &str) -> String {
    reply(&[("status", status), ("location", url)])
}

#[tokio::test]
async fn a_read_only_run_sends_no_write() {
    let mut fixture = Fixture::start().await;
    fixture.fails("delete /teas", FailureKind::Step, "--writable '**/teas'").await;
    assert!(fixture.seen().is_empty());
    assert!(!fixture.passes("# @readonly\nPOST /search").await.wrote);
    fixture.site.writes = Writes::Only(vec!["**/*=*".parse().unwrap()]);
    assert!(fixture.passes("POST /?a=1").await.wrote);
    fixture.fails(&format!("POST {}", redirect_to("307", "/teas")), FailureKind::Step, "Blocked POST").await;
    assert!(!fixture.uris().contains(&"/teas".to_owned()));

    let third = Fixture::start().await;
    let elsewhere = redirect_to("308", third.site.base.as_str());
    fixture.fails(&format!("# @readonly\nPOST {elsewhere}"), FailureKind::Step, "Blocked POST").await;
    assert!(third.seen().is_empty());
}

#[tokio::test]
async fn credentials_do_not_follow_a_redirect_to_another_origin() {
    let (mut fixture, third) = (Fixture::start().await, Fixture::start().await);
    fixture.site.headers = vec![("x-bypass".into(), "1".into())];
    fixture.site.cookies = vec![("site".into(), "1".into())];
    fixture.site.credentials = Some(Credentials { user: "a".into(), password: "b".into() });
    let elsewhere = redirect_to("302", third.site.base.as_str());
    fixture.passes(&format!("GET {elsewhere}\nCookie: own=1\nX-Api-Key: key\nAccept-Language: nl")).await;
    let names = ["x-bypass", "authorization", "cookie", "x-api-key", "accept-language"];
    let (own, other) = (fixture.seen().remove(0), third.seen().remove(0));
    assert_eq!(names.map(|name| own.header(name)), ["1", "Basic YTpi", "own=1; site=1", "key", "nl"]);
    assert_eq!(names.map(|name| other.header(name)), ["", "", "", "", "nl"]);
}

#[tokio::test]
async fn a_redirect_to_the_other_site_breaks_the_run() {
    let (mut target, baseline) = (Fixture::start().await, Fixture::start().await);
    target.other_site = Some(baseline.site.clone());
    target
        .fails(&format!("GET {}", redirect_to("301", baseline.site.base.as_str())), FailureKind::Broken, "other site")
        .await;
    assert!(baseline.seen().is_empty());

    target.other_site = Some(target.site.clone());
    target.passes(&format!("GET {}", redirect_to("302", "/a"))).await;
    target.site.base.set_path("/pr-7/");
    target.passes(&format!("GET {}", redirect_to("302", "/pr-7"))).await;
    target.fails(&format!("GET {}", redirect_to("302", "/a")), FailureKind::Broken, "other site").await;
}

#[tokio::test]
async fn hosts_outside_the_allow_list_are_not_reached() {
    let mut fixture = Fixture::start().await;
    fixture.site.allow = vec!["127.0.0.1".parse().unwrap()];
    let unlisted = fixture.site.base.as_str().replace("127.0.0.1", "localhost");
    fixture.fails(&format!("GET {unlisted}"), FailureKind::Step, "--allow localhost").await;
    let capture = fixture.passes(&format!("GET {}", redirect_to("302", &unlisted))).await;
    assert_eq!((response(&capture, 0).status, capture.notes[0].kind), (302, NoteKind::RefusedHost));
    assert_eq!(fixture.seen().len(), 1);
}

#[tokio::test]
async fn tokens_and_cookies_are_redacted_in_earlier_responses_too() {
    let fixture = Fixture::start().await;
    let json = r#"{"token":"leaf\u002Bbud","echo":"kettle-99","theme":"dark"}"#;
    let login =
        reply(&[("json", json), ("set-cookie", "id=kettle-99"), ("set-cookie", "theme=dark"), ("x-t", "leaf+bud")]);
    for (between, sent) in [("", 2), ("DELETE /", 1)] {
        let text = format!(
            "@auth = Bearer {{{{a.response.body.$.token}}}}\n### a\nGET /\n  {}\n###\n{between}\n###\nGET /\nAuthorization: {{{{auth}}}}",
            &login[1..]
        );
        let capture = fixture.run(&text).await;
        assert_eq!(capture.sections.len(), sent);
        let redacted = r#"{"token":"{{a.response.body.$.token}}","echo":"{{cookie id}}","theme":"dark"}"#;
        assert_eq!(response(&capture, 0).body, Body::Json(redacted.into()));
        assert_eq!(response(&capture, 0).headers["x-t"], "{{a.response.body.$.token}}");
    }
    assert_eq!(fixture.seen()[1].header("authorization"), "Bearer leaf+bud");
    assert_eq!(fixture.site.secrets.redact("kettle-99"), "kettle-99");
}

#[tokio::test]
async fn secrets_reach_no_part_of_a_capture() {
    let fixture = Fixture::start().await;
    fixture.site.secrets.hide("oolong", "$env:BYPASS");
    fixture.write(".env", "KEY=sencha/ two\nSHORT=abc\nPIN=4711");
    fixture.write("http-client.private.env.json", r#"{"$shared": {"password": "matcha"}}"#);
    let text = "@name = PIN\nGET /\n  ?json=[{{$dotenv %name}},\"oolong\"]\n###\n# @expect header x-a ~ none\n\
                GET /?x-a={{$dotenv KEY}}&x-b={{password}}&x-c={{$processEnv CARGO_PKG_DESCRIPTION}}";
    let capture = fixture.run(text).await;
    assert_eq!(response(&capture, 0).body, Body::Json(r#"["{{$dotenv %name}}","$env:BYPASS"]"#.into()));
    assert!(capture.failure.as_ref().unwrap().message.ends_with("it is {{$dotenv KEY}}"));
    let everything = serde_json::to_string(&capture).unwrap();
    for secret in ["oolong", "sencha", "matcha", "deployments"] {
        assert!(!everything.contains(secret), "{secret} is in {everything}");
    }
    fixture.fails("GET /{{$dotenv SHORT}}", FailureKind::Step, "under 4 characters").await;
    fixture.fails("GET /{{$env.JOURNEYS_NEVER_SET}}", FailureKind::Step, "not set").await;
}

#[tokio::test]
async fn a_value_cannot_add_a_header() {
    let fixture = Fixture::start().await;
    let first = reply(&[("json", r#""a\r\nx-evil: 1""#)]);
    let text = format!("### a\nGET {first}\n###\nGET /\nX-A: {{{{a.response.body.$}}}}");
    fixture.fails(&text, FailureKind::Step, "line break").await;
    assert_eq!(fixture.seen().len(), 1);
}
