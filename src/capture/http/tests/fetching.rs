//! The plain GET.

use super::*;

async fn fetch(fixture: &Fixture, path: &str, max_bytes: usize) -> Fetched {
    let (client, url) = (site_client(&fixture.site).unwrap(), fixture.site.base.join(path).unwrap());
    let site = fixture.site.clone();
    tokio::spawn(async move { get(&site, &client, url, Some("id=1"), max_bytes).await }).await.unwrap().unwrap()
}

#[tokio::test]
async fn follows_redirects_and_keeps_cookies_to_the_site() {
    let (fixture, third) = (Fixture::start().await, Fixture::start().await);
    let page = third.site.base.join("/?content-type=Text/HTML;a=b&body=teapot").unwrap();
    let fetched = fetch(&fixture, &reply(&[("status", "301"), ("location", page.as_str())]), 3).await;
    assert_eq!((fetched.status, &fetched.final_url), (200, &page));
    assert_eq!((&fetched.body[..], fetched.is_truncated), (&b"tea"[..], true));
    assert!(!fetch(&fixture, page.as_str(), 6).await.is_truncated);
    assert_eq!(fixture.seen()[0].header("cookie"), "id=1");
    assert_eq!(third.seen().iter().map(|seen| seen.header("cookie")).collect::<Vec<_>>(), ["", ""]);
}

#[tokio::test]
async fn asks_again_after_429_but_not_for_ever() {
    let fixture = Fixture::start().await;
    for wait in ["0", "Mon, 01 Jan 2001 00:00:00 GMT"] {
        assert_eq!(fetch(&fixture, &reply(&[("status", "429"), ("retry-after", wait)]), 0).await.status, 429);
    }
    assert_eq!(fixture.seen().len(), 8);
}
