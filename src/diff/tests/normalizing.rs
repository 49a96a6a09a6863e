use super::*;
use crate::diff::normalize::{Addresses, tidy_logs};

#[track_caller]
fn check_addresses(bases: [&str; 2], cases: &[(&str, &str)]) {
    let addresses = Addresses::of_comparison(bases.map(|base| url::Url::parse(base).unwrap()).each_ref());
    for (written, scrubbed) in cases {
        let mut text = written.to_string();
        addresses.scrub_text(&mut text);
        assert_eq!(text, *scrubbed);
    }
}

#[test]
fn both_origins_read_alike_in_every_spelling() {
    check_addresses(
        ["https://shop.example/", "https://edge.example/"],
        &[
            ("https://shop.example/a https://edge.example/a", "{origin}/a {origin}/a"),
            ("See https://shop.example.", "See {origin}."),
            (r"https:\/\/edge.example\/a", r"{origin}\/a"),
            (r"https:\u002F\u002Fedge.example\u002Fa", r"{origin}\u002Fa"),
            ("https:&#x2F;&#x2F;edge.example&#x2F;a", "{origin}&#x2F;a"),
            ("?to=https%3A%2F%2Fedge.example%2Fa", "?to={origin}%2Fa"),
            ("//edge.example/a", "{origin}/a"),
            ("http://edge.example/a", "http://{origin}/a"),
        ],
    );
}

#[test]
fn a_longer_host_or_port_is_another_address() {
    let others =
        ["http://shop.example.org/", "http://shop.example:81/", "http://localhost:8080/", "http://shop.example-2/"];
    check_addresses(["http://shop.example/", "http://localhost:808/"], &others.map(|it| (it, it)));
    check_addresses(["http://localhost:808/", "http://localhost:8080/"], &[("http://localhost:8080/a", "{origin}/a")]);
}

#[test]
fn a_base_path_reads_as_base_and_ends_with_its_folder() {
    check_addresses(
        ["https://shop.example/docs/", "https://edge.example/pr-7/docs/"],
        &[
            ("https://shop.example/docs/a https://edge.example/pr-7/docs/a", "{base}/a {base}/a"),
            ("https://shop.example/docs-old/a", "{origin}/docs-old/a"),
            ("https://edge.example/docs/a", "{origin}/docs/a"),
        ],
    );
    let both = "https://shop.example/a https://edge.example/pr-7/a";
    check_addresses(["https://shop.example/", "https://edge.example/pr-7/"], &[(both, "{base}/a {base}/a")]);
}

fn are_alike(heading: &str, logs: [&str; 2]) -> bool {
    let [baseline, target] = logs.map(|log| {
        let mut capture = read(heading, Content::Text(log.into()));
        tidy_logs(&mut capture);
        capture
    });
    described(&baseline, &target).is_empty()
}

#[test]
fn logs_lose_their_order_positions_and_hashes() {
    for logs in [
        ["a\nb", "b\na"],
        ["at f (app.js:10:2)", "at f (app.js:31:7)"],
        ["GET /app.3f9a8b7c.js", "GET /app.00c1d2e3.js"],
        ["GET /index-BxQ_9kLm.css", "GET /index-D4-hTzAa.css"],
        ["GET /app.js?v=s", "GET /app.js?v=2"],
    ] {
        assert!(are_alike("console", logs), "{logs:?}");
        assert!(!are_alike("get text pre", logs), "{logs:?}");
    }
}

#[test]
fn logs_keep_their_counts_and_real_file_names() {
    for logs in [
        ["a\na", "a"],
        ["GET /checkout.js", "GET /tracking.js"],
        ["GET /chapter01.png", "GET /chapter02.png"],
        ["GET /icon-192.png", "GET /icon-512.png"],
    ] {
        assert!(!are_alike("network requests", logs), "{logs:?}");
    }
}

#[test]
fn headers_that_list_a_set_have_no_order() {
    let with = |name: &str, value: &str| {
        answer(Response { headers: [(name.to_owned(), value.to_owned())].into(), ..Response::default() })
    };
    assert_eq!(described(&with("allow", "GET, HEAD"), &with("allow", "HEAD,GET")).len(), 0);
    assert_eq!(described(&with("allow", "GET, HEAD"), &with("allow", "HEAD")).len(), 1);
    assert_eq!(described(&with("content-language", "de, en"), &with("content-language", "en, de")).len(), 1);
}
