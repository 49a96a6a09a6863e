use super::*;
use crate::scene::Reply;

fn robots(rule: &str) -> Reply {
    Reply::new("text/plain", format!("# Says {rule}\nUser-agent: *\n{rule}\n"))
}

#[test]
fn headers_cookies_and_redirects() {
    let scene = Scene::new();
    let home = page("<a href=/old>Old</a>");
    let canonical = "</a.3f9a8b7c.css>; rel=preload, <https://shop.example/>; rel=\"canonical\"";
    let baseline = home.clone().header("x-frame-options", "DENY").header("set-cookie", "id=1; HttpOnly");
    scene.serve_each(
        "/",
        baseline.header("link", canonical),
        home.header("set-cookie", "id=2").header("server", "other"),
    );
    scene.serve_each("/old", Reply::redirect("/new").status(301), Reply::redirect("/new"));
    scene.serve("/new", page("New"));
    fails_until_recorded(
        &scene,
        &[
            r#"changed redirect "{origin}/old": "301" -> "302""#,
            r#"removed cookie "id" value httponly"#,
            r#"removed http-header "link""#,
            r#"removed http-header "x-frame-options""#,
        ],
    );
}

#[test]
fn robots_sitemaps_and_missing_pages() {
    let scene = crawled("<a href=/teas>Teas</a>", "<a href=/teas>Teas</a>");
    let sitemap = |pages: &[&str]| {
        let entries =
            String::from_iter(pages.iter().map(|page| format!("<url><loc>https://shop.example{page}</loc></url>")));
        Reply::new("application/xml", format!("<urlset>{entries}</urlset>"))
    };
    scene.serve("/teas", page("Teas"));
    scene.serve_each("/sitemap.xml", sitemap(&["/", "/teas"]), sitemap(&["/"]));
    scene.serve_each("/robots.txt", robots("Disallow: /drafts/"), robots("Disallow: /teas"));
    scene.target.serve("*", page("Not found"));
    fails_until_recorded(
        &scene,
        &[
            r#"changed answer "a missing page": "404" -> "200""#,
            r#"changed file "/robots.txt": "User-agent: *; Disallow: /drafts/" -> "User-agent: *; Disallow: /teas""#,
            r#"sitemap > removed page "/teas""#,
        ],
    );
}

#[test]
fn what_a_preview_always_has_is_told_once_and_takes_one_rule_each() {
    let scene = Scene::new();
    let links = "<a href=/a>A</a><a href=/b>B</a><a href=/c>C</a>";
    for path in ["/", "/a", "/b", "/c"] {
        let production = page(&format!("{links}<script async src=https://www.googletagmanager.com/gtm.js></script>"));
        let preview = page(&format!("<meta name=robots content=noindex>{links}")).header("x-robots-tag", "noindex");
        scene.serve_each(path, production.header("cache-control", "max-age=60"), preview);
    }
    scene.serve_each("/robots.txt", robots("Disallow:"), robots("Disallow: /"));
    scene.compare(&["--image-diff", "off", "--allow", "127.0.0.1", "--record"]).exits(0);
    let summaries = summaries(&scene);
    assert_eq!(summaries.len(), 5, "{summaries:#?}");
    assert!(summaries.iter().all(|summary| summary.ends_with("(usual for a preview)")), "{summaries:#?}");
    let rules = scene.read("rules/compare/pages.differences");
    assert_eq!(rules.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).count(), 5, "{rules}");
}

#[test]
fn a_folder_has_no_server_to_compare() {
    let scene = Scene::new();
    let html = "<!doctype html><meta charset=utf-8><h1>Teas</h1>";
    scene.baseline.serve("/", Reply::new("text/html", html).header("x-frame-options", "DENY"));
    scene.write("dist/index.html", html);
    scene.run(&["compare", &scene.baseline.url, "./dist"]).exits(0);
}

#[test]
fn facts_outlast_shards_and_a_kept_baseline() {
    let scene = crawled("<a href=/teas#assam>Assam</a>", "<a href=/teas#assam>Assam</a>");
    scene.serve_each("/teas", page("<meta name=author content=Shop><p id=assam>Malty"), page("<p>Malty"));
    scene.baseline.serve("/robots.txt", robots("Disallow: /drafts/"));
    let expected = [r#"removed anchor "assam""#, r#"removed file "/robots.txt""#, r#"removed meta "author""#];
    for _ in 0..2 {
        scene.compare(&["--image-diff", "off", "--reuse-baseline"]).exits(1);
        assert_eq!(summaries(&scene), expected);
    }
    for (shard, folder) in [("1/2", "one"), ("2/2", "two")] {
        scene.compare(&["--image-diff", "off", "--shard", shard, "--artifacts", folder]);
    }
    scene.run(&["merge", "one", "two"]).exits(1);
    assert_eq!(summaries(&scene), expected);
}

#[test]
fn a_sitemap_that_names_a_development_server() {
    let scene = crawled("Teas", "Teas");
    let sitemap = |origin| Reply::new("application/xml", format!("<urlset><url><loc>{origin}/</loc></url></urlset>"));
    scene.serve_each("/sitemap.xml", sitemap("https://shop.example"), sitemap("http://localhost:3000"));
    fails_until_recorded(&scene, &[r#"sitemap > added origin "http://localhost:3000""#]);
}

#[test]
fn each_site_may_name_its_own_host() {
    let scene = Scene::new();
    let urls = [scene.baseline.url.clone(), scene.target.url.replace("127.0.0.1", "localhost")];
    for (site, url) in [&scene.baseline, &scene.target].into_iter().zip(&urls) {
        let host = url.trim_start_matches("http://");
        let name = host.split(':').next().unwrap();
        let html =
            format!("<meta name=twitter:domain content={name}><form><input type=hidden name=site value={host}></form>");
        let policy = format!("img-src {url} http://cdn.example; connect-src {host} ws://{host}");
        site.serve("/", page(&html).header("content-security-policy", &policy));
    }
    scene.run(&["compare", &urls[0], &urls[1], "--image-diff", "off"]).exits(0);
}
