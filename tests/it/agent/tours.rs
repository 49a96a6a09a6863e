use journeys::report::{Finding, Severity, Status};

use crate::scene::{Reply, Scene, page, png};

fn tour(scene: &Scene, journey: &str) -> Vec<Finding> {
    scene.write("journeys/shop/walk.journey", journey);
    scene.run(&["tour", "shop/walk", "--url", &scene.target.url]).exits(0);
    scene.report().outcomes.remove(0).findings
}

/// The one finding that has `text`.
#[track_caller]
fn only<'a>(findings: &'a [Finding], text: &str) -> (Severity, &'a str) {
    match findings.iter().filter(|finding| finding.message.contains(text)).collect::<Vec<_>>()[..] {
        [finding] => (finding.severity, &finding.place),
        _ => panic!("not one {text:?} in {findings:#?}"),
    }
}

fn main_page(body: &str) -> Reply {
    page(&format!("<main><h1>Teas</h1>{body}</main>"))
}

#[test]
fn a_sound_page_has_no_findings_and_three_files_for_each_checkpoint_and_size() {
    let scene = Scene::new();
    scene.serve(
        "*",
        main_page(
            r#"<style>html { overflow-x: hidden } .pile { position: relative } .pile > p { margin: 0 }</style>
            <p style="width: 2000px">Wide, but the window does not scroll</p>
            <p><a href="/a">Same place</a></p><p><a href="/a">Same place</a></p>
            <nav aria-label="One"><button>Go</button></nav><nav aria-label="Two"><button>Go</button></nav>
            <button disabled style="color: #ccc">Sold out</button>
            <div style="height: 0; overflow: hidden"><p style="margin: 0; color: #ddd">Clipped away</p></div>
            <p style="margin: 0">In the same spot</p>
            <div class="pile"><p style="color: #bbb">Under a veil</p>
            <div style="position: absolute; inset: 0; background: #fff8"></div></div>
            <p style="color: #fff; background: linear-gradient(90deg, #000, #246)">On a dark gradient</p>"#,
        ),
    );
    assert_eq!(tour(&scene, "open ./\ncheckpoint home\ncheckpoint home\n"), []);
    let summary = scene.read(".artifacts/journeys/summary.md");
    for (viewport, width) in [("desktop", 1280), ("phone", 375)] {
        for name in ["home", "home.2"] {
            let stem = format!("shop/walk/{name}.{viewport}");
            let (shown, _) =
                image::image_dimensions(scene.root.join(format!(".artifacts/journeys/{stem}.png"))).unwrap();
            assert!(shown >= width);
            assert!(scene.read(&format!(".artifacts/journeys/{stem}.ax.txt")).contains(r#"heading "Teas""#));
            assert_eq!(scene.read(&format!(".artifacts/journeys/{stem}.axe.json")), "[]");
            assert!(summary.contains(&format!("]({stem}.png)")), "{summary}");
        }
    }
}

#[test]
fn each_fault_is_one_finding_with_all_its_places() {
    let scene = Scene::new();
    scene.serve("/snow.png", Reply::new("image/png", png([240, 240, 240], 8)));
    scene.serve("/gone.js", page("").status(404));
    scene.serve(
        "*",
        main_page(
            r#"<script src="/gone.js"></script><script>stock.count()</script>
            <button>Add</button><button>Add</button><input><input>
            <div id="banner" style="width: 600px">Wide</div>
            <p style="color: #fff; background: #000 url(/snow.png)">On snow</p>
            <p style="color: #fefefe; width: 200px; background: #000 linear-gradient(90deg, #000, #fff 20%)">Fading into white</p>"#,
        ),
    );
    let findings = tour(&scene, "open one\ncheckpoint one\nopen two\ncheckpoint two\n");
    let everywhere = "one, two (desktop, phone)";
    assert_eq!(only(&findings, "stock is not defined: /one:"), (Severity::Fail, everywhere));
    assert_eq!(only(&findings, "(label): main > textbox; up to 2 at one checkpoint"), (Severity::Fail, everywhere));
    assert_eq!(only(&findings, "requests failed: GET /gone.js"), (Severity::Warn, everywhere));
    assert_eq!(only(&findings, "div#banner: 600 px in a window of 375"), (Severity::Warn, "one, two (phone)"));
    assert_eq!(only(&findings, r#"#ffffff has a contrast under 4.5:1: "On snow" 1.1:1"#), (Severity::Warn, everywhere));
    assert_eq!(only(&findings, "Fading into white"), (Severity::Warn, everywhere));
    assert_eq!(only(&findings, r#"2 controls in main are all button "Add""#), (Severity::Info, everywhere));
    assert_eq!(findings.len(), 7, "{findings:#?}");
    assert!(scene.read(".artifacts/journeys/summary.md").contains("2 fail, 4 warn, 1 info"));
}

#[test]
fn a_missed_expect_goes_on_and_a_failed_step_ends_only_its_pass() {
    let scene = Scene::new();
    let buy = "if (innerWidth > 400) fetch('/order', {method: 'POST'}).catch(() => {}); else oops()";
    scene.serve("*", main_page(&format!(r#"<button onclick="{buy}">Buy</button>"#)));
    let journey = "open ./\nexpect --timeout 50 visible #basket\ncheckpoint before\nclick button\ncheckpoint after\n";
    let findings = tour(&scene, journey);
    assert_eq!(only(&findings, "visible #basket"), (Severity::Fail, "line 2 (desktop, phone)"));
    assert_eq!(only(&findings, "the walk ended at click button: Blocked POST"), (Severity::Fail, "line 4 (desktop)"));
    assert_eq!(only(&findings, "oops is not defined"), (Severity::Fail, "after (phone)"));
    let checkpoints = scene.report().outcomes.remove(0).checkpoints;
    let reached: Vec<_> = checkpoints.iter().map(|it| format!("{} {}", it.viewport, it.name)).collect();
    assert_eq!(reached, ["desktop before", "phone before", "phone after"]);
    assert_eq!(scene.target.take_writes(), [""; 0]);
}

#[test]
fn axe_failing_is_a_warning_and_a_journey_with_no_checkpoint_shows_its_end() {
    let mut scene = Scene::new();
    let empty_cache = scene.root.join("cache").display().to_string();
    scene.env = vec![("JOURNEYS_CACHE", empty_cache), ("npm_config_registry", scene.third.url.clone())];
    scene.serve("*", main_page(""));
    let findings = tour(&scene, "open ./\n");
    assert_eq!(only(&findings, "axe did not run"), (Severity::Warn, "end (desktop, phone)"));
    assert!(scene.read(".artifacts/journeys/summary.md").contains("axe failed"));
    assert!(!scene.files().iter().any(|file| file.ends_with(".axe.json")));
}

#[test]
fn a_tour_may_write_where_it_is_marked_and_allowed_to() {
    let scene = Scene::new();
    scene.serve("*", main_page("<form method=post><button>Order</button></form>"));
    scene.write("journeys/shop/order.journey", "# @mutates\nopen /\nclick button");
    scene.run(&["tour", "shop/order", "--url", &scene.target.url, "--allow-mutations"]).exits(0).never_says("Blocked");
    assert_eq!(scene.target.take_writes(), ["POST /", "POST /"]);
}

#[test]
fn viewports_replace_the_default_sizes() {
    let scene = Scene::new();
    scene.serve("*", main_page(""));
    scene.write("journeys/walk.journey", "open ./\ncheckpoint home\n");
    scene.run(&["tour", "walk", "--url", &scene.target.url, "--viewport", "768x1024"]).exits(0);
    let pictures: Vec<String> = scene.files().into_iter().filter(|file| file.ends_with(".png")).collect();
    assert_eq!(pictures, [".artifacts/journeys/walk/home.768x1024.png"]);
    assert_eq!(image::image_dimensions(scene.root.join(&pictures[0])).unwrap(), (768, 1024));
}

#[test]
fn a_broken_walk_is_retried_and_can_stop_the_tour() {
    let scene = Scene::new();
    scene.serve("*", main_page(""));
    scene.write("journeys/a.journey", "open ./unsteady\ncheckpoint home\n");
    scene.write("journeys/b.journey", "open ./\ncheckpoint home\n");
    let statuses = |flag: &[&str], code| {
        // Chrome gives up on a loop after 20 redirects.
        let replies = [vec![Reply::redirect("/unsteady"); 20], vec![main_page("")]].concat();
        scene.target.serve_in_turn("/unsteady", &replies);
        let tour = ["tour", "--all", "--url", &scene.target.url, "--viewport", "800x600", "--parallel", "1"];
        scene.run(&[&tour, flag].concat()).exits(code);
        scene.report().outcomes.iter().map(|outcome| outcome.status).collect::<Vec<_>>()
    };
    assert_eq!(statuses(&["--retries", "1"], 0), [Status::Flaky, Status::Passed]);
    assert_eq!(statuses(&["--fail-fast"], 3), [Status::Broken]);
}
