//! Page lists, crawls and shards.

mod crawling;
mod facades;
mod signing_in;

use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::scene::{Reply, Scene, Site, page};

const QUICK: [&str; 2] = ["--image-diff", "off"];

fn links(paths: &[&str]) -> Reply {
    page(&paths.iter().map(|path| format!("<a href='{path}'>More</a> ")).collect::<String>())
}

fn sitemap(addresses: &[String]) -> String {
    format!(
        "<?xml version='1.0'?><urlset>{}</urlset>",
        addresses.iter().map(|it| format!("<url><loc> {it} </loc></url>")).collect::<String>()
    )
}

fn ids(scene: &Scene) -> Vec<String> {
    scene.report().outcomes.into_iter().map(|outcome| outcome.id).collect()
}

fn paths(site: &Site) -> Vec<String> {
    site.take_requests().into_iter().map(|request| request.path).collect()
}

#[test]
fn an_empty_folder_crawls_the_links_under_the_base_url() {
    let scene = Scene::new();
    let home = page(
        "<a href='teas#top'>Teas</a> <a href=/blog>Blog</a> <a href=gone>Gone</a> <a href=manual.pdf>Manual</a>\
                     <script>document.write('<a href=scripted>More</a>')</script>",
    );
    scene.serve("/docs/", home);
    scene.serve("/docs/scripted", page("Scripted"));
    scene.serve_each("/docs/teas", page("<h1>Teas</h1>"), page("<h1>Kettles</h1>"));
    let [baseline, target] = [&scene.baseline, &scene.target].map(|site| format!("{}/docs", site.url));
    scene
        .run(&["compare", &baseline, &target])
        .exits(1)
        .says("Kettles")
        .says("/gone is missing from both")
        .says("both sites answer 404 to {base}/manual.pdf");
    assert_eq!(ids(&scene), ["/", "/gone", "/scripted", "/teas"]);
}

#[test]
fn a_crawl_follows_links_in_frames_and_prompt_refreshes() {
    let scene = Scene::new();
    scene.serve("/", page("<meta http-equiv=refresh content=\"5; URL='en'\"><iframe src=menu></iframe>"));
    scene.serve("/menu", links(&["teas"]));
    scene.serve("/teas", page("Teas"));
    scene.serve("/en", page("Welcome").header("refresh", "1800; url=/timed-out"));
    scene.compare(&QUICK).exits(0);
    assert_eq!(ids(&scene), ["/", "/en", "/teas"]);
}

#[test]
fn linked_pages_that_the_sitemaps_lack_are_compared() {
    let scene = Scene::new();
    scene.serve("/", links(&["teas", "prices"]));
    scene.serve("/teas", page("Teas"));
    scene.serve_each("/prices", page("Four"), page("Forty"));
    scene.serve("/sitemap.xml", Reply::new("application/xml", sitemap(&["https://shop.example/teas".into()])));
    scene.compare(&QUICK).exits(1).says("Forty");
}

#[test]
fn sitemaps_find_lost_and_new_pages_through_an_index_and_gzip() {
    let scene = Scene::new();
    scene.serve("/", page("Welcome"));
    scene.serve("/teas", page("Teas"));
    for (site, own) in [(&scene.baseline, "pots"), (&scene.target, "gifts?a=1&amp;b=2")] {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed
            .write_all(sitemap(&["teas", own].map(|page| format!("https://shop.example/{page}"))).as_bytes())
            .unwrap();
        site.serve("/pages.xml.gz", Reply::new("application/gzip", packed.finish().unwrap()));
        let index = "<sitemapindex><sitemap><loc>https://shop.example/pages.xml.gz</loc></sitemap></sitemapindex>";
        site.serve("/sitemap.xml", Reply::new("text/xml", index));
        site.serve(&format!("/{}", own.split('?').next().unwrap()), page("Only here"));
    }
    scene
        .compare(&QUICK)
        .exits(1)
        .says("lost page: changed status 200 -> 404  (/pots)")
        .says("new page: changed status 404 -> 200  (/gifts?a=1&b=2)");
    scene.compare(&["--image-diff", "off", "--record"]).exits(0);
    scene.compare(&QUICK).exits(0);
    scene.target.serve("/teas", page("Gone").status(404));
    scene.compare(&QUICK).exits(1).says("(/teas)");
}

#[test]
fn a_changed_redirect_is_a_difference_even_to_another_host() {
    let scene = Scene::new();
    scene.serve("/", links(&["/old", "/away"]));
    scene.serve("*", page("Here"));
    scene.serve_each("/old", Reply::redirect("/new"), Reply::redirect("/newer"));
    scene.serve_each(
        "/away",
        Reply::redirect(&format!("{}/a", scene.third.url)),
        Reply::redirect(&format!("{}/b", scene.third.url)),
    );
    scene.compare(&QUICK).exits(1).says(r#""{origin}/new" -> "{origin}/newer""#).says("/b\"");
    assert!(scene.third.take_requests().is_empty());
}

#[test]
fn a_crawl_heeds_robots_and_never_signs_out_or_deletes() {
    let scene = Scene::new();
    scene.serve("*", page("Here"));
    scene.serve(
        "/",
        links(&["/private/a", "/account/logout", "/teas/3/delete", "/edit?action=delete", "/sql-delete.html"]),
    );
    let disguised = "<a href=/a/3><img alt=Delete></a> <a href=/bye title='Sign out'>X</a> <a href=/bye>More</a> \
                     <a href=/items/3/delete.html>More</a> <a href=/logoutUser>More</a>";
    scene.serve("/sql-delete.html", page(disguised));
    scene.baseline.serve("/robots.txt", Reply::new("text/plain", "User-agent: *\nDisallow: /private/"));
    scene.target.serve("/robots.txt", Reply::new("text/plain", "User-agent: *\nDisallow: /"));
    scene
        .compare(&QUICK)
        .exits(1)
        .says("Failed: 1 unexplained change")
        .says("changed file \"/robots.txt\"")
        .says("robots.txt bars: /private/a")
        .says("sign out or change something: /a/3, /account/logout");
    assert_eq!(ids(&scene), ["/", "/sql-delete.html"]);
    assert!(
        paths(&scene.baseline)
            .iter()
            .all(|path| !["logout", "/delete", "=delete", "private"].iter().any(|it| path.contains(it)))
    );
}

#[test]
fn a_crawl_backs_off_and_stops_at_its_limit() {
    let scene = Scene::new();
    let refusals = AtomicU32::new(0);
    let next =
        |request: &crate::scene::Request| links(&[&format!("{}/next", request.path.trim_end_matches('/')), "/skipped"]);
    scene.baseline.answer("*", next);
    scene.target.answer("*", move |request| {
        match request.path == "/next" && refusals.fetch_add(1, Ordering::SeqCst) < 2 {
            true => page("Slow down").status(429).header("retry-after", "0"),
            false => next(request),
        }
    });
    scene.compare(&["--image-diff", "off", "--max-pages", "3", "--exclude", "/skip*"]).exits(0).says("--max-pages");
    assert_eq!(ids(&scene), ["/", "/next", "/next/next"]);
}

#[test]
fn one_change_on_many_pages_is_told_and_recorded_once_for_every_viewport() {
    let scene = Scene::new();
    scene.serve_each("*", page("<footer>Since 1920</footer>"), page("<footer>Since 1921</footer>"));
    scene.write("pages.txt", "a\n/b\n\n# the last\nhttps://shop.example/c\n");
    let flags = [
        "--pages",
        "pages.txt",
        "--image-diff",
        "fail",
        "--viewport",
        "800x600",
        "--viewport",
        "375x600",
        "--color-scheme",
        "dark",
    ];
    assert_eq!(
        scene.compare(&flags).exits(1).says("6 pages, such as /a@375x600").said.matches("Since 1921").count(),
        2
    );
    scene.compare(&[&flags[..], &["--record"]].concat()).exits(0);
    assert_eq!(scene.read("rules/compare/pages.differences").matches("Since 1921").count(), 1);
}

#[test]
fn pages_share_no_state_although_they_share_a_tab() {
    let scene = Scene::new();
    let dirty = "<h1></h1><script>const store = () => { localStorage.n = sessionStorage.n = name = 'dirty'; document.cookie = 'n=1' };\
                 const found = [localStorage.n, sessionStorage.n, document.cookie, name, history.length > 2 || ''].join('');\
                 indexedDB.databases().then((all) => { document.querySelector('h1').textContent = found + all.length; indexedDB.open('n') });\
                 store(); addEventListener('pagehide', store)</script>";
    scene.serve_each("*", page(dirty), page("<h1>0</h1>"));
    scene.serve("/plain", page("<h1>0</h1>").header("set-cookie", "n=2"));
    scene.write("pages.txt", "a\nb\nplain\nc\nd");
    scene.compare(&["--pages", "pages.txt", "--parallel", "1", "--noise", "fail"]).exits(0);
}

#[test]
fn shards_of_a_crawl_merge_into_one_verdict() {
    let scene = Scene::new();
    scene.serve("/", links(&["/a", "/b", "/c"]));
    scene.serve("*", links(&["/deep"]));
    scene.serve_each("/deep", page("<h1>Four</h1>"), page("<h1>Five</h1>"));
    for shard in ["1", "2", "3"] {
        assert!(scene.compare(&["--shard", &format!("{shard}/3"), "--artifacts", shard]).exit_code < Some(2));
    }
    scene.run(&["merge", "1", "2", "3"]).exits(1).says("Five");
    assert_eq!(ids(&scene), ["/", "/a", "/b", "/c", "/deep"]);
    assert!(scene.root.join(".artifacts/journeys/pages/deep/page.diff.png").is_file());
    scene.run(&["merge", "1", "3", "--record"]).exits(3).says("shard 2/3 is missing");
    scene.run(&["merge", "1", "2", "3", "--record"]).exits(0);
    scene.run(&["merge", "3", "2", "1"]).exits(0);
    scene.write("journeys/compare/pages.differences", "changed heading \"Four\" -> \"Five\"\nadded banner");
    scene.run(&["merge", "1", "2", "3"]).exits(1).says("pages.differences:2");
}

#[test]
fn pages_that_all_land_on_a_routed_login_are_not_compared() {
    let scene = Scene::new();
    scene.serve("/", page("<h1>Sign in</h1><script>location.replace('#/login')</script>"));
    scene.write("pages.txt", "/#/orders\n/#/account");
    scene.compare(&["--pages", "pages.txt", "--image-diff", "off"]).exits(3).says("#/login");
}

#[test]
fn a_shard_that_could_not_run_leaves_no_earlier_result_to_merge() {
    let mut scene = Scene::new();
    scene.serve("/", page("Teas"));
    scene.compare(&["--shard", "1/1", "--artifacts", "shard"]).exits(0);
    scene.env.push(("CDP_CHROME", "/no/such/chrome".into()));
    scene.compare(&["--shard", "1/1", "--artifacts", "shard"]).exits(3);
    scene.run(&["merge", "shard"]).exits(3).says("no finished comparison");
}

#[test]
fn links_make_up_for_an_announced_sitemap_that_cannot_be_read() {
    let scene = Scene::new();
    scene.serve("/robots.txt", Reply::new("text/plain", "Sitemap: https://shop.example/teas.xml"));
    scene.serve("/sitemap.xml", Reply::new("text/xml", sitemap(&["/".into()])));
    scene.serve("/teas.xml", page("Gone").status(404));
    scene.serve("/", links(&["teas"]));
    scene.serve_each("/teas", page("Assam"), page("Sencha"));
    scene.compare(&QUICK).exits(1).says("Sencha").says("sitemaps that were not read: /teas.xml");
}
