use std::sync::atomic::{AtomicU64, Ordering};

use super::*;
use crate::scene::script;

#[test]
fn the_head_is_compared_after_scripts_ran() {
    let head = |description: &str, price: &str| {
        format!(
            r#"<h1>Teas</h1><script>document.head.insertAdjacentHTML("beforeend", '{description}')</script>
            <script type="application/ld+json">{{"@type": "Product", "offers": {{"price": "{price}"}}}}</script>
            <script type="application/ld+json">{{"price": {price},}}</script>
            <meta itemprop="price" content="{price}">"#
        )
    };
    let scene = crawled(&head(r#"<meta name="description" content="Fine teas">"#, "4.50"), &head("", "450"));
    fails_until_recorded(
        &scene,
        &[
            r#"changed json-ld "not JSON": "{\"price\": 4.50,}" -> "{\"price\": 450,}""#,
            r#"changed meta "itemprop price": "4.50" -> "450""#,
            r#"json-ld "Product" > property "offers" > changed property "price": "4.50" -> "450""#,
            r#"removed meta "description""#,
        ],
    );
    assert!(scene.read("rules/compare/pages.differences").contains(r#"removed meta "description""#));
}

#[test]
fn a_rule_reads_like_the_change_and_goes_stale() {
    let form = |action: &str| format!("<form aria-label=Contact action={action}><button>Send</button></form>");
    let described = format!("<meta name=description content=Teas>{}", form("/contact"));
    let scene = crawled(&described, &form("/write"));
    let rules = "removed meta description\nchanged form \"Contact\" [action] */contact -> */write\n";
    scene.write("journeys/compare/pages.differences", rules);
    scene.compare(&NO_PIXELS).exits(0);
    scene.target.serve("/", page(&described));
    scene.compare(&NO_PIXELS).exits(1).says("2 stale rules");
}

#[test]
fn a_form_is_compared_in_all_that_it_sends() {
    let scene = crawled(
        "<form method=post><input name=email aria-label=Email maxlength=80 autocomplete=email><input type=hidden name=list value=news>
         <input type=checkbox name=delivery_time value=morning aria-label=Early>
         <select name=size aria-label=Size><option value=s>Small</select></form>",
        "<form><input name=email aria-label=Email maxlength=8 autocomplete=email><input type=hidden name=list value=test>
         <input type=checkbox name=delivery_time value=evening aria-label=Early>
         <select name=size aria-label=Size><option value=1>Small</select></form>",
    );
    fails_until_recorded(
        &scene,
        &[
            "changed form method post -> get",
            r#"form > changed field "delivery_time": "morning" -> "evening""#,
            r#"form > changed field "email" maxlength 80 -> 8"#,
            r#"form > changed field "list": "news" -> "test""#,
            r#"form > field "size" > changed option "Small": "s" -> "1""#,
        ],
    );
}

#[test]
fn an_id_matters_if_a_heading_has_it_or_any_page_links_to_it() {
    let scene = crawled("<a href=/teas#assam>Assam</a>", "<a href=/teas#assam>Assam</a>");
    scene.serve_each(
        "/teas",
        page("<h1 id=teas>Teas</h1><p id=assam>Malty</p><p id=note-7>Unlinked</p><h2 id=:r1:>Generated</h2>"),
        page("<h1 id=our-teas>Teas</h1><p id=p1>Malty</p><p id=note-8>Unlinked</p><h2 id=:r2:>Generated</h2>"),
    );
    fails_until_recorded(&scene, &[r#"removed anchor "assam""#, r#"removed anchor "teas""#]);
}

#[test]
fn text_that_is_not_showing() {
    let hidden = |days: u32| {
        format!(
            "<details><summary>Returns</summary>Within <b>{days}</b> days</details>
             <div role=tabpanel hidden><a href=/#{days}>Terms</a></div><p title='{days} g'>Sencha</p>"
        )
    };
    fails_until_recorded(
        &crawled(&hidden(30), &hidden(3)),
        &[
            r#"hidden text > changed text "Terms -> {origin}/#30" -> "Terms -> {origin}/#3""#,
            r#"hidden text > changed text "Within 30 days" -> "Within 3 days""#,
            r#"hidden text > changed text "tooltip: 30 g" -> "tooltip: 3 g""#,
        ],
    );
}

#[test]
fn a_third_partys_script_or_frame_is_a_dependency() {
    let scene = Scene::new();
    scene.third.serve("/chat.js", script(""));
    scene.serve("/own.js", script(""));
    let chat = format!("<h1>Teas</h1><script src={}/chat.js?v=7></script>", scene.third.url);
    scene.serve_each("/", page(&chat), page("<h1>Teas</h1><script src=/own.js></script>"));
    fails_until_recorded(&scene, &[&format!(r#"removed script "{}/chat.js""#, scene.third.url)]);
}

#[test]
fn what_belongs_to_a_visit_or_a_build_is_no_difference() {
    let scene = Scene::new();
    for site in [&scene.baseline, &scene.target] {
        let (url, build) = (site.url.clone(), u64::from(site.url == scene.target.url));
        let visits = AtomicU64::new((7 + build * 5) << 44);
        site.answer("/", move |_| {
            let token = format!("{:x}", visits.fetch_add(0x1357_9bdf_1357, Ordering::Relaxed));
            page(&format!(
                "<link rel=canonical href={url}/><meta name=csrf-token content={token}><meta name=generator content={token}>
                 <form id=f-{token}><input type=hidden name=_csrf value={token}><input type=hidden name=v value={token}></form>
                 <input type=radio name=tabs-{build} hidden>"
            ))
            .header("content-security-policy", &format!("script-src 'nonce-{token}'"))
            .header("set-cookie", &format!("id={token}; HttpOnly"))
            .header("etag", &token)
        });
    }
    scene.compare(&NO_PIXELS).exits(0);
}

#[test]
fn a_journey_reads_facts_only_when_it_asks() {
    let scene = crawled("<meta name=description content=Teas><h1>Teas</h1>", "<h1>Teas</h1>");
    scene.journey("open ./\nsnapshot\n");
    scene.compare(&[]).exits(0);
    scene.journey(
        "open ./\nget head\nget response\nget forms\nget anchors\nget files\nget dependencies\nget hidden-text\n",
    );
    scene.compare(&[]).exits(1);
    assert_eq!(summaries(&scene), [r#"removed meta "description""#]);

    scene.journey("get head\n");
    scene.compare(&[]).exits(1).says("no page is open");

    scene.write("journeys/home.journey", "open ./\nget head\n");
    let test = ["test", &scene.baseline.url, "--journeys", "journeys/home.journey"];
    scene.run(&test).exits(1);
    scene.run(&["accept", "--all"]).exits(0);
    assert!(scene.read(".snapshots/journeys/home.verified.journey").contains(r#"meta "description": Teas"#));
    scene.run(&test).exits(0);
}

#[test]
fn a_page_may_hide_the_browsers_own_names() {
    let legacy = |action: &str| {
        format!(
            "<script>var URL = '/api', Map = 1, Set = 2; function Node() {{}} function Element() {{}}</script>
             <img name=links><a href=#top>Top</a><form action={action}><input name=action aria-label=Action></form>"
        )
    };
    fails_until_recorded(&crawled(&legacy("/a"), &legacy("/b")), &["changed form action {origin}/a -> {origin}/b"]);
}
