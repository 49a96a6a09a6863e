use super::{each_fails, passes, reads, transcript};
use crate::scene::{Reply, Scene, json, page, script};

#[test]
fn a_transcript_has_a_section_for_each_read_and_skipped_block() {
    let mut scene = Scene::new();
    scene.target.serve("/teas", page("<pre id=poem>one\n\ntwo \n</pre>"));
    let journey =
        "open teas?page=2\nfeature gifts !env:prod\nget title\nend\nget  text \"#poem\"\nget url\nerrors # none";
    assert_eq!(
        transcript(&mut scene, journey),
        "\
## feature gifts !env:prod\nurl: {origin}/teas?page=2\n> skipped: gifts\n
## get text #poem\nurl: {origin}/teas?page=2\n> one\n>\n> two \n>\n
## get url\nurl: {origin}/teas?page=2\n> {origin}/teas?page=2\n
## errors\nurl: {origin}/teas?page=2\n>\n"
    );
}

#[test]
fn element_reads_give_exact_text() {
    let mut scene = Scene::new();
    let body = r#"<p style="width: 100.5px; margin: 8px" lang=ja>Sen<b>cha</b></p><input type=checkbox value=2 checked disabled>"#;
    scene.target.serve("/", page(body));
    let read = reads(
        &mut scene,
        "open /\nget title\nget html p\nget value input\nget attr p lang\nget attr p id\nget count q
        get box p\nis visible p\nis visible q\nis enabled input\nis checked input\nget styles p",
    );
    let (plain, styles) = read.split_once("## get styles p\n").unwrap();
    assert_eq!(
        plain,
        "\
## get title\n> Shop\n## get html p\n> Sen<b>cha</b>\n## get value input\n> 2\n## get attr p lang\n> ja
## get attr p id\n> null\n## get count q\n> 0\n## get box p\n> x:      8\n> y:      8\n> width:  100.5\n> height: 24
## is visible p\n> true\n## is visible q\n> false\n## is enabled input\n> false\n## is checked input\n> true\n"
    );
    assert!(styles.contains("\n> width: 100.5px\n"), "{styles}");
    assert!(styles.lines().map(|line| line.split(':').next()).is_sorted());
}

#[test]
fn snapshot_flags_shape_the_tree_and_frames_are_in_it() {
    let mut scene = Scene::new();
    scene.target.serve("/", page(&format!(r#"<nav aria-label=Shop><ul><li><a href=/teas>Say "tea"</a></ul></nav>
        <main><h2>Order</h2><label>Qty <input required value=2></label><button aria-label=Basket aria-pressed=mixed>3 items</button>
        <select aria-label=Size><option>Small<option selected>Large</select></main>
        <aside><iframe title=Map src="{}/map"></iframe></aside>"#, scene.third.url)));
    scene.third.serve("/map", page("<button disabled>Zoom</button>"));
    let journey = "open /\nsnapshot -s nav\nsnapshot -c -u -s nav\nsnapshot -c -s main\nsnapshot -i -d 0\nsnapshot --compact -s aside";
    assert_eq!(
        reads(&mut scene, journey),
        r#"## snapshot -s nav
- navigation "Shop"
  - list
    - listitem [level=1]
      - ListMarker "• "
      - link "Say \"tea\""
## snapshot -c -u -s nav
- navigation "Shop"
  - list
    - listitem [level=1]
      - link "Say \"tea\"" [url={origin}/teas]
## snapshot -c -s main
- main
  - heading "Order" [level=2]
  - LabelText
    - StaticText "Qty "
    - textbox "Qty" [required]: 2
  - button "Basket" [pressed=mixed]
    - StaticText "3 items"
  - combobox "Size" [expanded=false]: Large
    - MenuListPopup
      - option "Small"
      - option "Large" [selected]
## snapshot -i -d 0
- navigation "Shop"
- heading "Order" [level=2]
- textbox "Qty" [required]: 2
- button "Basket" [pressed=mixed]
- combobox "Size" [expanded=false]: Large
- button "Zoom" [disabled]
## snapshot --compact -s aside
- complementary
  - Iframe "Map"
    - button "Zoom" [disabled]
"#
    );
}

#[test]
fn console_calls_and_errors_are_kept_across_pages_until_cleared() {
    let mut scene = Scene::new();
    scene.target.serve("/", page("<script src=/app.js></script><img src=/missing.png>"));
    scene.target.serve(
        "/app.js",
        script(
            "console.log('tea', 2, true, null, undefined, NaN, { a: 2, b: 'x' }, [1, 'x']);
console.warn({ a: 1, b: 2, c: 3, d: 4, e: 5, f: 6 });
Promise.reject(new RangeError('too hot'));
throw new TypeError('spilt\\nagain');",
        ),
    );
    assert_eq!(
        reads(&mut scene, "open /\nopen /next\nconsole\nerrors\nconsole --clear\nconsole\nerrors --clear\nerrors"),
        r#"## console
> [log] tea 2 true null undefined NaN {a: 2, b: "x"} [1, "x"]
> [warning] {a: 1, b: 2, c: 3, d: 4, e: 5, …}
## errors
> TypeError: spilt ({origin}/app.js:4:7)
> RangeError: too hot ({origin}/app.js:3:16)
## console
>
## errors
>
"#
    );
}

#[test]
fn requests_are_listed_filtered_and_saved_as_har() {
    let mut scene = Scene::new();
    let body = "<script>fetch('/old', { headers: { authorization: 'Bearer hidden' } }).then(() => fetch('/gone?a=1'))</script>";
    scene.target.serve("/", page(body));
    scene.target.serve("/old", Reply::redirect("/new"));
    scene.target.serve("/new", json("{}"));
    let journey =
        "network har start\nopen /\nnetwork har stop logs/all.har\nnetwork requests\nnetwork requests --failed
        network requests --type FETCH --status 200-399 --filter ne\nnetwork requests --method post --strict";
    assert_eq!(
        reads(&mut scene, journey),
        "\
## network requests
> GET {origin}/ (Document) 200
> GET {origin}/old (Fetch) 302
> GET {origin}/new (Fetch) 200
> GET {origin}/gone?a=1 (Fetch) 404
## network requests --failed
> GET {origin}/gone?a=1 (Fetch) 404
## network requests --type FETCH --status 200-399 --filter ne
> GET {origin}/new (Fetch) 200
## network requests --method post --strict
>
"
    );
    let text = scene.read(".artifacts/journeys/steps/logs/all.har");
    assert!(text.contains("[redacted]") && !text.contains("Bearer hidden"), "{text}");
    let har: serde_json::Value = serde_json::from_str(&text).unwrap();
    let entries = har["log"]["entries"].as_array().unwrap();
    assert_eq!(
        entries.iter().map(|entry| entry["response"]["status"].clone()).collect::<Vec<_>>(),
        [200, 302, 200, 404]
    );
    assert_eq!(entries[1]["response"]["redirectURL"], "/new");
    assert_eq!(entries[3]["request"]["queryString"][0]["value"], "1");
}

#[test]
fn links_are_checked_once_each_and_other_sites_only_on_request() {
    let mut scene = Scene::new();
    let third = scene.third.url.clone();
    scene.target.serve(
        "/",
        page(&format!(
            r#"<nav><a href=/moved#a>a</a><a href=/moved#b>b</a></nav>
        <a href="/gone?x=1">c</a><a href=mailto:ann@shop.example>d</a><a href={third}/away>e</a>"#
        )),
    );
    scene.target.serve("/moved", Reply::redirect("/"));
    assert_eq!(
        reads(&mut scene, "open /\nlinks\nlinks -s nav --all --strict\nlinks --external"),
        format!(
            "\
## links
> links: 2 checked, 1 broken, 1 on other sites not checked (--external)
> 404 /gone?x=1
## links -s nav --all --strict
> links: 1 checked, 0 broken
> 200 /moved
## links --external
> links: 3 checked, 2 broken
> 404 /gone?x=1
> 404 {third}/away
"
        )
    );
    assert_eq!(scene.third.take_requests().len(), 1);
}

#[test]
fn performance_reads_name_their_readings_and_budgets_record_no_number() {
    let mut scene = Scene::new();
    scene.target.serve("/", page("<h1>Teas</h1><button>Buy</button>"));
    let journey = "open /\ntimings\nvitals\nclick button
        vitals --budget lcp=600000 --budget cls=0.1 --budget inp=600000\nmetrics --budget Nodes=5000";
    let read = reads(&mut scene, journey);
    let (measured, budgets) = read.split_once("## vitals --budget").unwrap();
    assert_eq!(
        regex::Regex::new(r"\d+(\.\d)?ms").unwrap().replace_all(measured, "N"),
        "\
## timings\n> ttfb: N\n> first-paint: N\n> fcp: N\n> dom-interactive: N\n> dom-content-loaded: N\n> load: N
## vitals\n> ttfb: N\n> fcp: N\n> lcp: N\n> cls: 0\n> inp: -\n"
    );
    assert_eq!(
        budgets.split_once('\n').unwrap().1,
        "\
> lcp ok (<= 600000ms)\n> cls ok (<= 0.1)\n> inp ok (<= 600000ms)\n## metrics --budget Nodes=5000\n> Nodes ok (<= 5000)\n"
    );
}

#[test]
fn axe_names_elements_by_role_and_a_checkpoint_is_three_reads() {
    let mut scene = Scene::new();
    scene.target.serve("/", page(r#"<main><h1>Teas</h1><button class=x9f2></button><img src="data:,"></main>"#));
    let violations = "\
> violations: 2
> [critical] button-name: Buttons must have discernible text (1 node)
>   - main > button
> [critical] image-alt: Images must have alternative text (1 node)
>   - main > img
";
    assert_eq!(reads(&mut scene, "open /\na11y\na11y -s h1 --strict\ncheckpoint home"), format!("\
## a11y\n{violations}## a11y -s h1 --strict\n> violations: 0
## checkpoint home: snapshot\n- main\n  - heading \"Teas\" [level=1]\n  - image\n## checkpoint home: a11y\n{violations}"));
    assert!(scene.root.join(".artifacts/journeys/steps/home.png").is_file());
}

#[test]
fn screenshots_show_the_window_the_page_or_an_element_and_outlines_do_not_stay() {
    let scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"<div style="height: 1000px; padding: 20px"><p style="width: 50px">Tea</p></div>
        <div id=red style="width: 120px; height: 900px; background: #f00"></div>"#,
        ),
    );
    passes(
        &scene,
        "open /\nscreenshot window.png\nscreenshot marked.png --outline p\nscreenshot after.png
        screenshot deep/page.png --full\nscreenshot #red red.png",
    );
    let picture =
        |name: &str| image::open(scene.root.join(".artifacts/journeys/steps").join(name)).unwrap().into_rgb8();
    assert_eq!(
        ["window.png", "deep/page.png", "red.png"].map(|name| picture(name).dimensions()),
        [(1280, 800), (1280, 1940), (120, 900)]
    );
    assert!(picture("red.png").pixels().all(|pixel| pixel.0 == [255, 0, 0]));
    assert!(picture("marked.png") != picture("window.png"));
    assert!(picture("after.png") == picture("window.png"));
}

#[test]
fn a_read_that_cannot_be_made_or_is_strict_says_why() {
    let scene = Scene::new();
    scene.target.serve("/", page("<a href=/gone>Gone</a><img src=/gone.png><p hidden>Unseen</p>"));
    each_fails(
        &scene,
        &[
            ("get text #none", "nothing matches"),
            ("snapshot -s #none", "nothing matches #none"),
            ("snapshot -s p", "no node in the accessibility tree"),
            ("links --strict", "404 /gone"),
            ("links -s #none", "nothing matches #none"),
            ("network requests --failed --strict", "/gone.png (Image) 404"),
            ("a11y --strict", "image-alt"),
            ("metrics --budget Nodes=1", "over its budget of 1"),
            ("vitals --budget inp=100", "no inp reading"),
            ("network har stop a.har", "no `network har start`"),
        ],
    );
}
