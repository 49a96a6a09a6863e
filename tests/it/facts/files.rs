use journeys::report::Standing;

use super::*;
use crate::scene::Reply;

fn pdf(text: &str) -> Reply {
    Reply::new("application/pdf", format!("%PDF-1.4 {text}")).header("last-modified", "Mon, 01 Jan 2001 00:00:00 GMT")
}

#[test]
fn a_linked_file_is_fetched_once_and_compared_by_its_answer_and_content() {
    let scene = Scene::new();
    let links =
        "<a href=/teas>Teas</a><a href=/menu.pdf>Menu</a><a href=/prices.pdf>Prices</a><a href=/same.pdf>Same</a>";
    scene.serve("/", page(links));
    scene.serve("/teas", page("<a href=/same.pdf>Same</a>"));
    scene.serve("/same.pdf", pdf("same"));
    scene.serve_each("/menu.pdf", pdf("green"), pdf("black"));
    scene.baseline.serve("/prices.pdf", pdf("prices"));
    fails_until_recorded(
        &scene,
        &[
            r#"changed file "{origin}/menu.pdf": "application/pdf, sha256 56d0b1aaf9838e2f" -> "application/pdf, sha256 38e8942988b0f64b""#,
            r#"changed file "{origin}/prices.pdf": "application/pdf, sha256 7421fdec17b6e6de" -> "404""#,
        ],
    );
    assert_eq!(scene.target.take_requests().iter().filter(|request| request.path == "/same.pdf").count(), 1);
}

#[test]
fn a_new_hash_is_a_difference_only_with_new_content() {
    let scene = crawled("<a href=/menu.3f9a8b7c.pdf>Menu</a>", "<a href=/menu.77c1d2e3.pdf>Menu</a>");
    scene.baseline.serve("/menu.3f9a8b7c.pdf", pdf("green"));
    scene.target.serve("/menu.77c1d2e3.pdf", pdf("green"));
    scene.compare(&NO_PIXELS).exits(0);
    scene.target.serve("/menu.77c1d2e3.pdf", pdf("black"));
    scene.compare(&NO_PIXELS).exits(1).says("changed file \"{origin}/menu.{hash}.pdf\"");
}

#[test]
fn a_feed_may_name_its_site_and_the_time_of_its_build() {
    let link = "<link rel=alternate type=application/rss+xml href=/feed><h1>Teas</h1>";
    let scene = crawled(link, link);
    let feed = |url: &str, day: u32, title: &str| {
        let item = format!("<item><title>{title}</title><link>{url}/teas</link></item>");
        Reply::new("application/rss+xml", format!("<rss><lastBuildDate>{day} May</lastBuildDate>{item}</rss>"))
    };
    scene.serve_each("/feed", feed(&scene.baseline.url, 1, "Assam"), feed(&scene.target.url, 2, "Assam"));
    scene.compare(&NO_PIXELS).exits(0);
    scene.target.serve("/feed", feed(&scene.target.url, 2, "undefined"));
    scene.compare(&NO_PIXELS).exits(1).says("changed file \"{origin}/feed\"");
}

#[test]
fn no_file_is_fetched_from_another_host_or_by_a_link_that_acts() {
    let scene = Scene::new();
    let third = &scene.third.url;
    scene.serve("/away.pdf", Reply::redirect(&format!("{third}/away.pdf")));
    scene.serve(
        "/",
        page(&format!(
            "<meta property=og:image content={third}/card.png><a href={third}/menu.pdf>Menu</a><a href=/away.pdf>Away</a>
             <a href=/old.pdf data-method=delete>Old</a><a href=/drafts/plan.pdf>Plan</a>
             <a href=/bin.pdf aria-label=Delete>X</a>"
        )),
    );
    scene.compare(&["--image-diff", "off", "--exclude", "/drafts/*"]).exits(0).says("it is on another host");
    assert_eq!(scene.third.take_requests().len(), 0);
    let paths = scene.target.take_requests().into_iter().map(|request| request.path);
    assert_eq!(Vec::from_iter(paths.filter(|path| path.ends_with(".pdf"))), ["/away.pdf"]);
}

#[test]
fn a_very_large_file_goes_by_its_length() {
    let scene = Scene::new();
    for (folder, length) in [("old", 65 << 20), ("new", 66 << 20)] {
        scene.write(&format!("{folder}/index.html"), "<!doctype html><a href=all.zip>All</a>");
        std::fs::File::create(scene.root.join(folder).join("all.zip")).unwrap().set_len(length).unwrap();
    }
    scene.run(&["compare", "./old", "./new"]).exits(1).says("68157440 bytes").says("it is over 64 MB");
}

#[test]
fn a_file_that_is_made_for_each_request_is_noise() {
    let scene = crawled("<a href=/stock.csv>Stock</a>", "<a href=/stock.csv>Stock</a>");
    for (site, first) in [(&scene.baseline, 0), (&scene.target, 100)] {
        let exports =
            Vec::from_iter((first..first + 20).map(|second| Reply::new("text/csv", format!("as of,{second}"))));
        site.serve_in_turn("/stock.csv", &exports);
    }
    scene.compare(&NO_PIXELS).exits(0);
    assert_eq!(Vec::from_iter(scene.report().changes.iter().map(|change| change.standing)), [Standing::Noise]);
}
