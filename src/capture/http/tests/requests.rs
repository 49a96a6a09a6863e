//! What is sent.

use super::*;
use crate::capture::model::Cookie;

#[tokio::test]
async fn every_way_of_naming_the_site_reaches_it_below_its_base() {
    let mut fixture = Fixture::start().await;
    fixture.site.base.set_path("/v2/");
    let text = "@host = localhost\n@port = 1\n@api = https://{{host}}:{{port}}/api\n\
                GET /a\nHost: shop.example\n###\n{{host}}/b?location=/v2/d\n###\nGET {{api}}/c";
    fixture.passes(text).await;
    fixture.passes("@Shop_HostAddress = http://localhost:1\nGET {{Shop_HostAddress}}/e").await;
    fixture.passes("### a\nGET /f?location=/v2/g\n###\nGET {{a.response.headers.Location}}").await;
    assert_eq!(
        fixture.uris(),
        ["/v2/a", "/v2/b?location=/v2/d", "/v2/api/c", "/v2/e", "/v2/f?location=/v2/g", "/v2/g"]
    );
    assert!(fixture.seen()[0].header("host").starts_with("127.0.0.1:"));
    fixture.fails("GET https://api.{{host}}/", FailureKind::Step, "host name").await;
}

#[tokio::test]
async fn variables_come_from_the_first_source_that_has_them() {
    let mut fixture = Fixture::start().await;
    fixture.site.env = Some("edge".into());
    fixture.options.variables = vec![("a".into(), "flag".into())];
    fixture.write("http-client.env.json", r#"{"edge": {"a": "env", "b": "env", "c": "env"}}"#);
    let text =
        "@a = file\n@b = one\n@b = {{b}}-two\nGET /{{a}}/{{b}}/{{c}}/{{%d}}\n###\n@b = late\n@c = late\n@d = x/y z";
    fixture.passes(text).await;
    assert_eq!(fixture.uris(), ["/flag/one-two/env/x%2Fy%20z"]);
    fixture.fails("@token = 1\nGET /{{tokn}}", FailureKind::Step, "\"token\"").await;
    fixture.fails("@x = {{y}}\n@y = {{x}}\nGET /{{x}}", FailureKind::Step, "itself").await;
    let doubling: String = (0..40).map(|n| format!("@v{} = {{{{v{n}}}}}{{{{v{n}}}}}\n", n + 1)).collect();
    fixture.fails(&format!("@v0 =\n{doubling}GET /{{{{v40}}}}"), FailureKind::Step, "expand past").await;
}

#[tokio::test]
async fn later_requests_use_earlier_exchanges() {
    let fixture = Fixture::writable().await;
    let first = reply(&[("json", r#"{"ids":[4.50],"a b":{"c":"d"}}"#), ("x-v", "1"), ("x-v", "2")]);
    let text = "\n\n{\"n\":3}\n\n> {% client.global.set('c', response.body['a b'].c) %}\n###\nPOST /\n\n\
                {{a.response.body.$.ids[0]}} {{a.response.body.$['a b']}} {{a.response.headers.X-V}} \
                {{a.request.body.n}} {{c}}";
    fixture.passes(&format!("### a\nPOST {first}{text}")).await;
    assert_eq!(fixture.seen()[1].body, r#"4.50 {"c":"d"} 1, 2 3 d"#);
    fixture.fails("GET /{{b.response.body}}", FailureKind::Step, "no request named b").await;
    fixture.fails("### a\nGET /?json=1\n###\nGET /{{a.response.body.$.x}}", FailureKind::Step, "nothing at $.x").await;
}

#[tokio::test]
async fn both_sites_get_the_same_dynamic_values() {
    let text =
        "@id = {{$guid}}\nPOST /\n\n{{id}} {{id}} {{$randomInt 3 4}} {{$random.hexadecimal(5)}} {{$random.email}}";
    let (baseline, target) = (Fixture::writable().await, Fixture::writable().await);
    tokio::join!(baseline.passes(text), target.passes(text));
    let body = baseline.seen()[0].body.clone();
    assert_eq!(body, target.seen()[0].body);
    let words: Vec<&str> = str::from_utf8(&body).unwrap().split(' ').collect();
    assert_eq!(uuid::Uuid::parse_str(words[0]).unwrap().get_version_num(), 4);
    assert!(words[0] != words[1] && words[2] == "3" && words[3].len() == 5 && words[4].ends_with("@example.com"));
}

#[tokio::test]
async fn dates_follow_their_format_and_offset() {
    let fixture = Fixture::writable().await;
    for (reference, expected) in [
        ("$timestamp -1h", "1896059106"),
        ("$isoTimestamp", "2030-01-31T04:05:06.789Z"),
        ("$datetime iso8601", "2030-01-31T04:05:06.789Z"),
        ("$datetime 'o'", "2030-01-31T04:05:06.7890000+00:00"),
        ("$datetime rfc1123 1 M", "Thu, 28 Feb 2030 04:05:06 GMT"),
        ("$datetime \"yyyy-MM-dd'd'H:mm tt fff zz%\"", "2030-01-31d4:05 AM 789 +00%"),
        ("$datetime 'D MMM YYYY [at] HH:mm:ss.SSSZ' 1 d", "1 Feb 2030 at 04:05:06.789+00:00"),
    ] {
        fixture.passes(&format!("POST /\n\n{{{{{reference}}}}}")).await;
        assert_eq!(fixture.seen().last().unwrap().body, expected);
    }
    fixture.fails("GET /{{$timestamp 99999 y}}", FailureKind::Step, "too large").await;
}

#[tokio::test]
async fn bodies_come_from_files_in_their_charset() {
    let fixture = Fixture::writable().await;
    fixture.write("raw.bin", b"\xff{{a}}");
    fixture.write("old.txt", b"\xe9{{a}}");
    let text = "@a = 1\nPOST /\nContent-Type: multipart/mixed; boundary=b\n\n--b\n< raw.bin\n<@latin1 old.txt\n\
                ###\nPUT /\nContent-Type: text/plain; charset=latin1\nContent-Length: 99\n\né\n###\nPOST /";
    fixture.passes(text).await;
    let seen = fixture.seen();
    assert_eq!(seen[0].body, b"--b\r\n\xff{{a}}\r\n\xc3\xa91"[..]);
    assert_eq!(seen[1].body, b"\xe9"[..]);
    assert_eq!(seen[2].header("content-length"), "0");
    let outside = tempfile::NamedTempFile::new().unwrap();
    fixture.fails(&format!("POST /\n\n< {}", outside.path().display()), FailureKind::Step, "outside the project").await;
}

#[tokio::test]
async fn plain_basic_credentials_are_encoded() {
    let fixture = Fixture::start().await;
    for written in ["ada le:af", "ada:le:af", "YWRhOmxlOmFm"] {
        fixture.passes(&format!("GET /\nAuthorization: Basic {written}")).await;
        assert_eq!(fixture.seen().last().unwrap().header("authorization"), "Basic YWRhOmxlOmFm");
    }
}

#[tokio::test]
async fn redirects_change_the_method_as_browsers_do() {
    let fixture = Fixture::writable().await;
    for (method, status, next, body) in
        [("POST", 302, "GET", ""), ("PUT", 303, "GET", ""), ("PUT", 301, "PUT", "x"), ("POST", 307, "POST", "x")]
    {
        fixture.passes(&format!("{method} /?status={status}&location=/next\nContent-Type: text/plain\n\nx")).await;
        let last = fixture.seen().pop().unwrap();
        assert_eq!((last.method.as_str(), last.uri.as_str(), &last.body[..]), (next, "/next", body.as_bytes()));
        assert_eq!(last.header("content-type").is_empty(), body.is_empty());
    }
    assert_eq!(response(&fixture.passes("# @no-redirect\nGET /?status=302&location=/a").await, 0).status, 302);
    fixture.fails("GET /?status=302&location=%23again", FailureKind::Step, "more than 10 redirects").await;
}

#[tokio::test]
async fn the_jar_starts_from_given_cookies_and_hands_back_new_ones() {
    let mut fixture = Fixture::start().await;
    let given = Cookie {
        name: "given".into(),
        value: "1".into(),
        domain: "127.0.0.1".into(),
        path: "/".into(),
        ..Cookie::default()
    };
    fixture.jar = CookieJar::new(vec![given]);
    fixture.site.cookies = vec![("site".into(), "2".into())];
    let set =
        ["new=3; HttpOnly; Secure", "deep=4; Path=/deep", "alien=5; Domain=shop.example"].map(|it| ("set-cookie", it));
    let set = reply(&[&set[..], &[("status", "302"), ("location", "/deeper")]].concat());
    let unset = reply(&[("set-cookie", "given=; Max-Age=0")]);
    fixture.passes(&format!("GET {set}\nCookie: own=0\n###\n# @no-cookie-jar\nGET {unset}\n###\nGET {unset}")).await;
    let sent: Vec<String> = fixture.seen().iter().map(|seen| seen.header("cookie").to_owned()).collect();
    assert_eq!(sent, ["own=0; site=2; given=1", "own=0; site=2; given=1; new=3", "site=2", "site=2; given=1; new=3"]);
    let kept: Vec<_> = fixture.jar.cookies().into_iter().map(|cookie| (cookie.name, cookie.http_only)).collect();
    assert_eq!(kept, [("new".to_owned(), true), ("deep".to_owned(), false)]);
}

#[tokio::test]
async fn requests_are_sent_as_the_editors_send_them() {
    let fixture = Fixture::writable().await;
    let form = "Content-Type: application/x-www-form-urlencoded\n\n";
    for (rest, body) in [
        (format!("{form}id = 999 &\n# not = this &\nsum = 1 %+ 1 %= 2"), "id=999&sum=1%20%2B%201%20%3D%202"),
        (format!("{form}a={{{{tea}}}}\n&b=5%25+50%"), "a=th%C3%A9%20vert&b=5%25+50%25"),
        ("Content-Type: application/x-ndjson\n\n{}\n// {}\n[]\n\n".into(), "{}\n[]\n"),
        ("Content-Type: application/json\n\n[\n  # 1,\n  2]".into(), "[\n  2]"),
    ] {
        let start = "@tea:=thé vert\nPOST /\n  ?a=1\n  # &b=2\n  &c=3 HTTP/2 (Prior Knowledge)";
        fixture.passes(&format!("{start}\n{rest}")).await;
        let seen = fixture.seen().pop().unwrap();
        assert_eq!((&*seen.uri, str::from_utf8(&seen.body).unwrap()), ("/?a=1&c=3", body));
    }
}
