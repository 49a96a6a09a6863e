use std::sync::atomic::{AtomicU32, Ordering};

use super::{judge, judge_versions};
use crate::scene::{Reply, Scene, json, page, png};

#[test]
fn a_mark_that_scrolling_reveals() {
    let html = "<div style='height:5000px'></div><div id=late style='height:50px'></div><script>\
                new IntersectionObserver(([it]) => it.isIntersecting && (late.style.background = 'VALUE')).observe(late)</script>";
    judge_versions(html, "teal", "navy").exits(1).says("background-color #008080 -> #000080");
}

#[test]
fn the_far_corner_of_a_scroller() {
    let html = "<div style='width:300px;height:200px;overflow:auto'><div style='width:1000px;height:700px;position:relative'>\
                <i style='position:absolute;right:0;bottom:0;width:9px;height:9px;background:VALUE'></i></div></div>";
    judge_versions(html, "red", "blue").exits(1).says("#ff0000 -> #0000ff").says("scroller-1.diff.png");
}

#[test]
fn the_bottom_of_a_foreign_frame() {
    let scene = Scene::new();
    for colour in ["red", "blue"] {
        scene.third.serve(
            &format!("/{colour}"),
            page(&format!("<div style='height:900px'></div><p style='color:{colour}'>Pay</p>")),
        );
    }
    let framing =
        |colour| page(&format!("<p>Checkout</p><iframe title=Payment src='{}/{colour}'></iframe>", scene.third.url));
    scene.serve_each("/", framing("red"), framing("blue"));
    judge(&scene).exits(1).says("color #ff0000 -> #0000ff");
}

#[test]
fn the_last_row_of_a_page_of_100_000_pixels() {
    let html = "<div style='height:99990px'></div><div style='height:10px;background:VALUE'></div>";
    judge_versions(html, "white", "#fffffe").exits(1).says("#ffffff -> #fffffe");
}

#[test]
fn content_that_the_browser_skips_until_it_is_near() {
    let html = "<div style='height:6000px'></div><section style='content-visibility:auto;contain-intrinsic-size:100px'>\
                <p style='color:VALUE'>Terms</p></section>";
    judge_versions(html, "black", "maroon").exits(1);
}

#[test]
fn text_that_a_timer_brings_after_two_seconds_or_after_six() {
    for delay in [2000, 6000] {
        let html =
            format!("<p id=offer></p><script>setTimeout(() => offer.textContent = 'Save VALUE', {delay})</script>");
        judge_versions(&html, "10%", "5%").exits(1).says("Save 5%");
    }
}

#[test]
fn a_notice_that_dismisses_itself() {
    let html = "<p id=notice>VALUE</p><script>setTimeout(() => notice.remove(), 4000)</script>";
    judge_versions(html, "Saved", "Failed").exits(1).says("Failed");
}

#[test]
fn the_end_of_an_animation() {
    let html =
        "<style>@keyframes slide { to { translate: VALUE } }</style><p style='animation:slide 20s forwards'>Teas</p>";
    judge_versions(html, "100px", "120px").exits(1);
}

#[test]
fn the_colour_of_a_random_chart() {
    let html = "<canvas></canvas><script>const pen = document.querySelector('canvas').getContext('2d'); pen.fillStyle = 'VALUE';\
                for (let x = 0; x < 300; x += 10) pen.fillRect(x, 0, 8, Math.random() * 150)</script>";
    judge_versions(html, "#336699", "#336698").exits(1).says("another picture");
}

#[test]
fn a_style_inside_a_closed_shadow_root() {
    let html = "<div id=host></div><script>host.attachShadow({mode: 'closed'}).innerHTML = '<p style=\"color:VALUE\">Tea</p>'</script>";
    judge_versions(html, "green", "olive").exits(1);
}

#[test]
fn an_answer_from_a_worker() {
    let html = "<p id=sum></p><script>const code = 'for (const end = Date.now() + 300; Date.now() < end;); postMessage(VALUE)';\
                new Worker(URL.createObjectURL(new Blob([code]))).onmessage = ({data}) => sum.textContent = data</script>";
    judge_versions(html, "41", "42").exits(1).says("42");
}

#[test]
fn slow_data_behind_a_time_out() {
    let scene = Scene::new();
    let code = "const slow = setTimeout(() => price.id = '', 2000); \
                setTimeout(async () => document.querySelector('#price').textContent = await (await fetch('/price')).text(), 100)";
    scene.serve("/", page(&format!("<p id=price></p><script>{code}</script>")));
    scene.serve_each("/price", json("10").after(300), json("11").after(300));
    judge(&scene).exits(1).says("\"11\"");
}

#[test]
fn an_image_that_the_security_policy_now_refuses() {
    let scene = Scene::new();
    scene.serve("/pot.png", Reply::new("image/png", png([200, 0, 0], 80)));
    let html = page("<img alt='' width=80 height=80 src=/pot.png>");
    scene.serve_each("/", html.clone(), html.header("content-security-policy", "img-src 'none'"));
    judge(&scene).exits(1);
}

#[test]
fn a_price_beside_an_id_is_recorded_with_the_id_left_open() {
    let scene = Scene::new();
    let quote = |price: u32| move |_: &_| page(&format!("<p>Quote {} costs {price} euros</p>", uuid::Uuid::new_v4()));
    scene.baseline.answer("/", quote(10));
    scene.target.answer("/", quote(11));
    judge(&scene).exits(1).says(r"/^Quote \S+ costs 11 euros$/");
    scene.compare(&["--image-diff", "fail", "--record"]).exits(0);
    judge(&scene).exits(0);
    scene.target.answer("/", quote(12));
    judge(&scene).exits(1);
}

#[test]
fn a_target_that_is_wrong_only_at_times() {
    let scene = Scene::new();
    let visits = AtomicU32::new(0);
    scene.baseline.serve("/", page("<p>In stock</p>"));
    scene.target.answer("/", move |_| {
        page(if visits.fetch_add(1, Ordering::SeqCst) == 0 { "<p>In error</p>" } else { "<p>In stock</p>" })
    });
    judge(&scene).exits(1).says("In error");
}

#[test]
fn a_button_that_a_timer_takes_away() {
    let html = "<button id=buy>Buy now</button><script>setTimeout(() => (buy.hidden = VALUE), 4000)</script>";
    judge_versions(html, "false", "true").exits(1).says("gone: Buy now");
}

#[test]
fn a_reworded_notice_that_dismisses_itself_is_one_change() {
    let html = "<h1>Teas</h1><p id=notice>VALUE</p><script>setTimeout(() => notice.remove(), 4000)</script>";
    judge_versions(html, "Saved", "Saved it").exits(1).never_says("gone:");
}

#[test]
fn a_field_that_became_read_only() {
    judge_versions("<input aria-label=Street VALUE>", "", "readonly").exits(1).says("readonly");
}

#[test]
fn the_foot_of_a_long_page_in_a_browser_that_paints_only_its_window() {
    let mut scene = Scene::new();
    scene.env.push(("JOURNEYS_CHROME_FLAGS", "--blink-settings=imageAnimationPolicy=2".into()));
    let ending =
        |colour| page(&format!("<div style='height:9000px'></div><div style='height:9px;background:{colour}'></div>"));
    scene.serve_each("/", ending("red"), ending("blue"));
    judge(&scene).exits(1).says("#ff0000 -> #0000ff");
}
