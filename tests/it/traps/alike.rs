use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{WHOLE_PAGE, judge, judge_versions};
use crate::scene::{Reply, Scene, page, png, script};

fn judge_with_itself(html: &str) -> crate::scene::Ran {
    judge_versions(html, "", "")
}

#[test]
fn animations_in_a_frame_and_a_shadow_root() {
    let spinner = "<style>@keyframes s{to{rotate:1turn}}</style><div style=width:90px;height:30px;background:teal;animation:s_1s_linear_infinite></div>";
    let spinner =
        spinner.replace("style=width", "style=&quot;width").replace("infinite>", "infinite&quot;>").replace('_', " ");
    let html = format!(
        "<iframe title=Wait srcdoc=\"{spinner}\"></iframe><div id=host></div><input autofocus aria-label=Search>\
                        <script>host.attachShadow({{mode: 'closed'}}).innerHTML = document.querySelector('iframe').srcdoc</script>"
    );
    judge_with_itself(&html).exits(0).never_says("noise");
}

#[test]
fn a_scripted_animation_and_a_carousel() {
    let html = "<div id=bar style='height:20px;background:teal'></div><p id=slide>0</p><script>\
                const start = performance.now(), grow = (now) => { const part = Math.min((now - start) / 1500, 1);\
                bar.style.width = part * 500 + 'px'; if (part < 1) requestAnimationFrame(grow) }; requestAnimationFrame(grow);\
                setInterval(() => slide.textContent++, 1000)</script>";
    judge_with_itself(html).exits(0).never_says("noise");
}

#[test]
fn a_screenshot_sets_off_no_transition() {
    let html =
        "<div style='height:100vh;background:teal;transition:height VALUE'></div><p style='height:2000px'>Teas</p>";
    judge_versions(html, "0s", "60s").exits(0).never_says("noise");
}

#[test]
fn a_timer_that_is_slower_on_one_site() {
    judge_versions(
        "<p id=state>Loading</p><script>setTimeout(() => state.textContent = 'Ready', VALUE)</script>",
        "10",
        "1800",
    )
    .exits(0);
}

#[test]
fn an_endless_feed_is_cut_short_and_listed() {
    let html = "<main id=feed></main><div id=end style='height:1px'></div><script>let n = 0; new IntersectionObserver(([it]) => {\
                if (it.isIntersecting) feed.insertAdjacentHTML('beforeend', `<p style='height:900px'>Post ${++n}</p>`) }).observe(end)</script>";
    judge_with_itself(html).exits(0).says("endless page");
}

#[test]
fn a_server_clock_that_ticks_once_a_second() {
    let scene = Scene::new();
    let clock = |ahead: i64| {
        move |_: &_| {
            page(&format!(
                "<p>It is {}</p>",
                (jiff::Timestamp::now() + jiff::SignedDuration::from_secs(ahead)).strftime("%T")
            ))
        }
    };
    scene.baseline.answer("/", clock(0));
    scene.target.answer("/", clock(7));
    judge(&scene).exits(0).says("noise");
    scene.compare(&["--noise", "fail"]).exits(1);
}

#[test]
fn a_list_in_a_new_order_each_time() {
    let scene = Scene::new();
    let shuffled = |seed: u64| {
        let visits = AtomicUsize::new(0);
        move |_: &_| {
            let mut teas = ["Assam", "Bancha", "Ceylon", "Darjeeling", "Earl Grey", "Fukamushi"];
            fastrand::Rng::with_seed(seed + visits.fetch_add(1, Ordering::SeqCst) as u64).shuffle(&mut teas);
            page(&format!(
                "<h1>Try</h1><ul>{}</ul>",
                teas[..4].iter().map(|tea| format!("<li><a href='/{tea}'>{tea}</a>")).collect::<String>()
            ))
        }
    };
    scene.baseline.answer("/", shuffled(100));
    scene.target.answer("/", shuffled(200));
    judge(&scene).exits(0).says("noise");
}

#[test]
fn an_advert_that_is_another_picture_each_time() {
    let scene = Scene::new();
    scene.serve("/", page("<h1>Teas</h1><img alt=Advert src=/ad.png>"));
    for (site, green) in [(&scene.baseline, 0), (&scene.target, 200)] {
        let visits = AtomicUsize::new(0);
        site.answer("/ad.png", move |_| {
            Reply::new("image/png", png([visits.fetch_add(20, Ordering::SeqCst) as u8, green, 0], 80))
        });
    }
    judge(&scene).exits(0).says("noise");
    scene.target.serve("/", page("<h1 style=color:red>Teas</h1><img alt=Advert src=/ad.png>"));
    judge(&scene).exits(1).says("color #000000 -> #ff0000");
}

#[test]
fn a_page_that_prints_its_own_address() {
    judge_with_itself(
        "<p>Share <b id=address></b> with a friend</p><script>address.textContent = location.href</script>",
    )
    .exits(0);
}

#[test]
fn an_error_from_a_bundle_with_another_hash() {
    let scene = Scene::new();
    scene.serve("*", crate::scene::script("setTimeout(() => basket.total(), 500)"));
    scene.serve_each(
        "/",
        page("<script src=/app.3f9a1c77.js></script>"),
        page("\n<script src=/app.b81e02d4.js></script>"),
    );
    judge(&scene).exits(0);
}

#[test]
fn a_strict_security_policy_and_a_sandbox_are_left_in_force() {
    let scene = Scene::new();
    let html = page(
        "<h1>Teas</h1><iframe title=Note sandbox srcdoc='<p>Hello'></iframe><script>document.write('ran')</script>",
    );
    scene.serve("/", html.header("content-security-policy", "default-src 'none'"));
    scene.journey(&format!("{WHOLE_PAGE}\nexpect --not text body ran --contains --inner-text"));
    scene.compare(&["--image-diff", "fail"]).exits(0).never_says("never settled");
}

#[test]
fn viewport_units_stay_true_and_a_fixed_header_shows_once() {
    let scene = Scene::new();
    scene.serve(
        "/",
        page(
            "<div style='position:fixed;width:100%;height:50px;background:#f00'></div>\
                           <div style='height:100vh;background:#00f'></div><div style='height:20000px'></div>",
        ),
    );
    scene.journey(WHOLE_PAGE);
    scene.run(&["run", &scene.target.url]).exits(0);
    let picture = image::open(scene.root.join(".artifacts/journeys/compare/home/page.png")).unwrap().into_rgb8();
    let rows_in = |colour| (0..picture.height()).filter(|y| picture.get_pixel(9, *y).0 == colour).count();
    assert_eq!((picture.height(), rows_in([255, 0, 0]), rows_in([0, 0, 255])), (20_800, 50, 750));
}

#[test]
fn a_poll_that_always_reconnects_is_named_and_left_behind() {
    let scene = Scene::new();
    scene.serve("/poll", Reply::new("text/plain", "nothing new").after(1100));
    let html = "<iframe sandbox title=Note srcdoc=Hello></iframe><div style='height:2000px'></div><script>\
                addEventListener('scroll', () => {}); (function poll() { fetch('/poll').then((it) => it.text()).then(poll) })()</script>";
    scene.serve("/", page(html));
    judge(&scene).exits(0).says("/poll is asked for again and again");
}

#[test]
fn a_screenshot_does_not_resize_the_window() {
    let scene = Scene::new();
    scene.serve("*", page("<div style='height:3000px'></div><script>onresize = () => fetch('/resized')</script>"));
    judge(&scene).exits(0);
    assert!(scene.target.take_requests().iter().all(|request| request.path != "/resized"));
}

#[test]
fn a_menu_whose_option_the_network_split() {
    let scene = Scene::new();
    let menu = "<p style='float:right'><select><option>Tea<option>Loose green leaf tea in a tin</select>";
    scene.serve_each("/", page(menu), page(menu).pausing_before(" green leaf"));
    judge(&scene).exits(0).says("No differences");
}

#[test]
fn a_page_does_not_hear_of_a_screenshot_that_resizes_the_window() {
    let scene = Scene::new();
    let html = "<div style='height:3000px'></div><script>onresize = () => fetch('/resized-to-' + innerWidth)</script>";
    scene.serve("*", page(html));
    // A timed journey has Chrome paint only the window.
    scene.journey("open ./\nvitals --budget cls=1\nscreenshot page.png --full\nset viewport 600 400\nsnapshot");
    scene.compare(&[]).exits(0);
    let heard = scene.target.take_requests().into_iter().map(|it| it.path).filter(|path| path.contains("resized"));
    assert_eq!(heard.collect::<Vec<_>>(), ["/resized-to-600"]);
}

#[test]
fn a_field_that_takes_the_focus_by_itself() {
    let scene = Scene::new();
    scene.serve("*", page("<input autofocus onfocus='this.value = `Focused`'>"));
    // It is a race that one page would seldom lose.
    scene.write("pages.txt", (0..24).map(|number| format!("/{number}\n")).collect::<String>());
    scene.compare(&["--pages", "pages.txt", "--noise", "fail", "--image-diff", "fail"]).exits(0);
}

#[test]
fn a_faint_difference_that_does_not_come_again() {
    for (first, later, exit) in [(102, 100, 0), (140, 100, 1), (102, 102, 1), (102, 101, 1)] {
        let (scene, is_first) = (Scene::new(), AtomicBool::new(true));
        let grey = |level| Reply::new("image/png", png([level; 3], 20));
        scene.serve("/", page("<img src=/leaf.png alt=Leaf>"));
        scene.baseline.serve("/leaf.png", grey(100));
        scene
            .target
            .answer("/leaf.png", move |_| grey(if is_first.swap(false, Ordering::SeqCst) { first } else { later }));
        judge(&scene).exits(exit);
    }
}

#[test]
fn an_observer_that_would_see_half_a_menu_while_the_html_pauses() {
    let html = "<script>const seen = []; new MutationObserver(() => seen.push(document.querySelectorAll('li').length))\
                .observe(document, { childList: true, subtree: true })</script><ul><li>Teas<li>Pots</ul>\
                <script>const early = seen.at(-1)</script><ul><li>Cups<li>Gifts</ul>\
                <p id=told></p><script>onload = () => told.append(`${early} then ${[...new Set(seen)]}`)</script>";
    for pause in ["<li>Pots", "<li>Gifts"] {
        let scene = Scene::new();
        scene.serve_each("/", page(html), page(html).pausing_before(pause));
        scene.journey("open ./\nexpect text '#told' '2 then 2,4'\nsnapshot");
        scene.compare(&["--noise", "fail"]).exits(0);
    }
}

#[test]
fn an_observer_that_is_emptied_or_disconnected_while_the_html_pauses() {
    let html = "<script>let calls = 0; const [a, b] = [0, 1].map(() => new MutationObserver(() => calls++));\
                for (const it of [a, b]) it.observe(document, { childList: true, subtree: true });\
                const poll = setInterval(() => { if (!document.querySelector('li')) return; clearInterval(poll);\
                window.heard = a.takeRecords().length + calls > 0; b.disconnect(); a.disconnect(); calls = 0 }, 20);\
                onload = () => setTimeout(() => told.append(`${calls} ${heard}`), 100)</script>\
                <ul><li>Teas<li>Pots</ul><p id=told></p>";
    let scene = Scene::new();
    scene.serve("/", page(html).pausing_before("<li>Pots"));
    scene.journey("open ./\nexpect text '#told' '0 true'\nsnapshot");
    scene.compare(&[]).exits(0);
}

#[test]
fn timers_that_race_the_load_event() {
    let (scene, leaf) = (Scene::new(), Reply::new("image/png", png([0; 3], 20)));
    let html = "<img src=/leaf.png alt=Leaf><script src=/slow.js></script><p id=order></p><script>\
                addEventListener('DOMContentLoaded', () => setTimeout(() => setTimeout(() => order.append('ready '))));\
                onload = () => order.append('loaded ')</script>";
    scene.serve("/", page(html));
    scene.serve("/slow.js", script("").after(200));
    scene.serve_each("/leaf.png", leaf.clone(), leaf.after(800));
    judge(&scene).exits(0).says("No differences");
}

#[test]
fn the_spinner_of_a_video_that_does_not_load() {
    let scene = Scene::new();
    scene.serve("/", page("<video src=/lost.mp4 controls width=640 height=360></video>"));
    scene.journey("open ./\nscreenshot page.png");
    scene.compare(&["--noise", "fail", "--image-diff", "fail"]).exits(0);
    scene.target.serve("/", page("<video src=/lost.mp4 width=640 height=360></video>"));
    scene.compare(&["--noise", "fail", "--image-diff", "fail"]).exits(1);
}
