//! What a crawl finds, what it leaves alone, and what it checks on the way.

use super::*;

fn robots(text: &str) -> Reply {
    Reply::new("text/plain", format!("User-agent: *\n{text}"))
}

#[test]
fn pixels_fail_on_pages_and_are_reported_in_journeys_unless_a_mode_is_chosen() {
    let scene = Scene::new();
    scene.serve_each("/", page("<button>Buy</button>"), page("<button style='opacity:0'>Buy</button>"));
    scene.compare(&[]).exits(1).says("opacity");
    scene.journey("open /\nscreenshot home.png");
    let ran = scene.compare(&[]).exits(0);
    assert!(ran.said.lines().last().unwrap().starts_with("Screenshots differ. To fail on that"), "{}", ran.said);
    scene.write("journeys.toml", "image-diff = 'fail'");
    scene.compare(&[]).exits(1);
    scene.compare(&["--crawl", "--image-diff", "report"]).exits(0);
}

#[test]
fn a_new_page_is_checked_by_itself() {
    let scene = Scene::new();
    scene.serve("/", links(&["gifts"]));
    scene.target.serve("/gifts", page("<img src=/box.png alt=Box><script>wrap()</script>"));
    scene.compare(&QUICK).exits(1).says("new page").says("/box.png did not load").says("wrap is not defined");
    scene.compare(&["--image-diff", "off", "--record"]).exits(0);
    scene.target.serve("/gifts", page("<img src=/box.png alt=Box><script>ship()</script>"));
    scene.compare(&QUICK).exits(1).says("ship is not defined");
}

#[test]
fn only_the_baselines_robots_txt_leaves_pages_out() {
    let scene = Scene::new();
    scene.serve("*", links(&["/shop/teas", "/admin/users"]));
    scene.baseline.serve("/robots.txt", robots("Disallow: /\nAllow: /shop/"));
    scene.target.serve("/robots.txt", robots("Disallow: /shop/"));
    scene.compare(&QUICK).exits(1).says("changed file \"/robots.txt\"").says("robots.txt bars: /admin/users");
    assert_eq!(ids(&scene), ["/", "/shop/teas"]);
}

#[test]
fn a_large_robots_txt_is_heeded() {
    let scene = Scene::new();
    scene.serve("*", links(&["/admin/users"]));
    scene.serve("/robots.txt", robots(&format!("{}Disallow: /admin/", "Disallow: /old-teas/\n".repeat(40_000))));
    scene.compare(&QUICK).exits(0).says("robots.txt bars: /admin/users");
}

#[test]
fn a_robots_txt_or_sitemap_that_fails_is_not_a_missing_one() {
    let scene = Scene::new();
    scene.serve("/", links(&["teas"]));
    scene.serve("/teas", page("Teas"));
    scene.baseline.serve("/robots.txt", page("Busy").status(503));
    scene.compare(&QUICK).exits(3).says("answers 503").says("--exclude /robots.txt");
    assert_eq!(ids(&scene), ["/"]);

    let flags = ["--image-diff", "off", "--exclude", "/robots.txt"];
    scene.target.serve_in_turn("/sitemap.xml", &[page("Busy").status(500), page("").status(404), page("").status(500)]);
    scene.compare(&flags).exits(0);
    assert_eq!(ids(&scene), ["/", "/teas"]);
    scene.compare(&flags).exits(3).says("/sitemap.xml of");
}

#[test]
fn a_crawl_spares_links_that_ask_first_or_carry_a_token_and_more_when_signed_in() {
    let scene = Scene::new();
    let home = "<a href=/again onclick='return confirm(1)'>Again</a> <a href='/x?_wpnonce=9f8e7d'>X</a> \
                <a href=/cache/flush>Cache</a> <a href=/y class=js-confirm>Y</a> <a href=/teas>Teas</a>";
    scene.serve("*", page(home));
    scene.compare(&QUICK).exits(0).says("change something: /again, /x?…\n");
    assert_eq!(ids(&scene), ["/", "/cache/flush", "/teas", "/y"]);
    scene.compare(&["--image-diff", "off", "--header", "cookie: sid=a1b2c3d4e5f6"]).exits(0);
    assert_eq!(ids(&scene), ["/", "/teas"]);
}

#[test]
fn a_query_in_a_sites_url_goes_with_every_page_and_is_no_difference() {
    let scene = Scene::new();
    scene.baseline.answer("*", |asked| {
        let query = asked.path.split_once('?').map(|(_, query)| format!("?{query}")).unwrap_or_default();
        let price = if asked.path == "/teas?preview=1&key=kettle" { 40 } else { 4 };
        page(&format!("<a href=#top>Top</a> <a href='/teas{query}'>Teas</a> <a href=/pots>Pots</a> <p>Costs {price}"))
    });
    let preview = format!("{}/?preview=1&key=kettle", scene.baseline.url);
    scene.run(&["compare", &scene.baseline.url, &preview]).exits(1).says("Costs 40").never_says("kettle");
    assert_eq!(ids(&scene), ["/", "/pots", "/teas"]);
    assert_eq!(scene.report().changes.len(), 1);
    assert!(paths(&scene.baseline).contains(&"/pots?preview=1&key=kettle".to_owned()));
}

#[test]
fn shards_render_only_their_own_pages_and_still_find_those_that_scripts_link() {
    let scene = Scene::new();
    let rendered =
        "<script>fetch('/rendered' + location.pathname); document.write('<a href=/scripted>More</a>')</script>";
    let names = ["/a", "/b", "/c", "/d", "/e"];
    let links = names.map(|name| format!("<a href={name}>More</a>")).concat();
    scene.serve("*", page(&format!("{links}{rendered}")));
    scene.serve_each("/scripted", page("Four"), page("Forty"));
    for shard in ["1", "2"] {
        scene.compare(&["--image-diff", "off", "--shard", &format!("{shard}/2"), "--artifacts", shard]);
    }
    let mut rendered: Vec<String> = paths(&scene.target).into_iter().filter(|it| it.starts_with("/rendered")).collect();
    rendered.sort();
    assert_eq!(rendered, ["/", "/a", "/b", "/c", "/d", "/e"].map(|name| format!("/rendered{name}")));
    scene.run(&["merge", "1", "2"]).exits(1).says("Forty");
    assert_eq!(ids(&scene), ["/", "/a", "/b", "/c", "/d", "/e", "/scripted"]);
}

#[test]
fn a_query_in_a_sites_url_outlasts_clicks_and_redirects_and_goes_with_requests() {
    let scene = Scene::new();
    let site = &scene.baseline;
    site.answer("/", |asked| match asked.path.contains("preview") {
        true => Reply::redirect("/"),
        false => links(&["/old"]),
    });
    site.serve("/old", Reply::redirect("/teas"));
    site.answer("/teas", |asked| page(if asked.path.contains("preview=1") { "Forty" } else { "Four" }));
    scene.journey("open /\nclick a\nsnapshot");
    scene.write("journeys/compare/teas.http", "GET /old");
    scene.run(&["compare", &site.url, &format!("{}/?preview=1", site.url)]).exits(1);
    let changes = scene.report().changes;
    assert!(changes.len() == 2 && changes.iter().all(|change| change.summary.contains("Forty")), "{changes:#?}");
}

#[test]
fn a_short_crawl_sees_every_kind_of_page() {
    let scene = Scene::new();
    let teas: String = (0..40).map(|number| format!("<a href=/teas/{number}>Tea</a>")).collect();
    scene.serve("/", page(&format!("{teas}<a href=/terms>Terms</a>")));
    scene.serve("*", page("<a href=/stores/york>York</a>"));
    scene.serve_each("/stores/york", page("Open"), page("Closed"));
    scene.compare(&["--max-pages", "6"]).exits(1).says("Closed").says("37 more known (37 of /teas/*)");
}

#[test]
fn text_json_and_xml_files_are_not_drawn() {
    let scene = Scene::new();
    scene.serve("/", page("<a href=/licence>Licence</a> <a href=/teas.json>Teas</a> <a href=/teas.xml>XML</a>"));
    let files = [
        ("/licence", "text/plain", "Terms\nMIT\n", "Terms\r\nMIT\r\n", "Terms\nGPL\n"),
        ("/teas.json", "application/json", r#"{"a":1,"price":4}"#, r#"{"price": 4, "a": 1}"#, r#"{"a":1,"price":5}"#),
        ("/teas.xml", "application/xml", "<a><b>Sencha</b></a>", "<a><b>Sencha</b></a>", "<a><b>Assam</b></a>"),
    ];
    for (path, media_type, old, same, _) in files {
        scene.serve_each(path, Reply::new(media_type, old), Reply::new(media_type, same));
    }
    scene.compare(&[]).exits(0);
    files.iter().for_each(|(path, media_type, .., changed)| scene.target.serve(path, Reply::new(media_type, *changed)));
    scene.compare(&[]).exits(1).says("GPL").says(r#"price\": 5"#).says(r#""<b>Assam</b>""#).never_says("diff.png");
}

#[test]
fn a_page_that_moved_is_compared_with_its_old_self() {
    let scene = Scene::new();
    let home = |about: &str, post: &str| page(&format!("<a href={about}>About</a> <a href={post}#top>Post</a>"));
    scene.serve_each("/", home("/about.php", "/blog/2020/tea"), home("/company/", "/news/2020/tea"));
    for (old, new) in [("/about.php", "/company/"), ("/blog/2020/tea", "/news/2020/tea")] {
        scene.baseline.serve(old, page("<h1>Since 1920</h1>"));
        scene.target.serve(new, page("<h1>Since 1920</h1>"));
    }
    scene.write("pages.txt", "/about.php -> /company/\n");
    scene.write("journeys.toml", "[moved]\n'/blog/**' = '/news/**'");
    let flags = ["--crawl", "--pages", "pages.txt"];
    scene.compare(&flags).exits(0).says("3 pages");
    scene.target.serve("/news/2020/tea", page("<h1>Since 1921</h1>"));
    scene.target.serve("/", home("/about.php", "/news/2020/tea"));
    scene.compare(&flags).exits(1).says("1921").says("{origin}/about.php");
}
