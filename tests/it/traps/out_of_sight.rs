//! Changes that no screenshot of the page as it loads would show.

use super::{judge, judge_versions};
use crate::scene::{Reply, Scene, page, png};

const GAP: &str = "<div style='height:3000px'></div>";

#[test]
fn content_that_shows_only_while_it_is_in_view() {
    let toggled = "<style>p{opacity:0;transition:1s;color:VALUE} .in{opacity:1}</style>GAP<p id=it>Tea</p>GAP<script>\
                   new IntersectionObserver(([{isIntersecting}]) => it.classList.toggle('in', isIntersecting)).observe(it)</script>";
    let scroll_driven = "<style>@keyframes in{from{opacity:0}} p{animation:in both;animation-timeline:view();color:VALUE}</style>GAP<p>Tea</p>";
    for html in [toggled, scroll_driven] {
        judge_versions(&html.replace("GAP", GAP), "blue", "red").exits(1).says("#0000ff -> #ff0000");
    }
}

#[test]
fn what_only_a_scrolled_page_shows_is_not_printed_over_its_top() {
    let toggle = "<script>onscroll = () => document.body.classList.toggle('down', scrollY > 1500)</script>";
    let styles =
        "<style>b{position:absolute} .late,.down .early{opacity:0} .down .late{opacity:1} .late{color:VALUE}</style>";
    let header = "<header style='position:sticky;top:0;height:40px'><b class=early>Shop</b><p><b class=late>Teas</b></header>GAP";
    let slides = "GAP<div style='height:40px'><b class=early>First</b><b class=late>Second</b></div>GAP";
    for html in [header, slides] {
        judge_versions(&format!("{styles}{html}{toggle}").replace("GAP", GAP), "blue", "red").exits(0);
    }
}

#[test]
fn a_row_under_the_fixed_header_of_a_scroller() {
    let html = "<header style='position:fixed;width:100%;height:80px;background:tan'></header><main style='height:100vh;overflow:auto'>\
                <div style='height:1620px'></div><p style='margin:0;background:VALUE'>Total</p><div style='height:2000px'></div></main>";
    judge_versions(html, "white", "red").exits(1).says("#ffffff -> #ff0000");
}

#[test]
fn a_scroller_far_down_another_and_one_that_runs_upwards() {
    let nested = "<main style='height:100vh;overflow:auto'>GAP<div style='overflow:auto'><p style='width:3000px;text-align:right'>\
                  <b style='color:VALUE'>End</b></p></div></main>";
    let chat = "<main style='height:200px;overflow:auto;display:flex;flex-direction:column-reverse'>\
                <div style='flex:none;height:900px'></div><p style='color:VALUE'>First</p></main>";
    for html in [nested, chat] {
        judge_versions(&html.replace("GAP", GAP), "blue", "red")
            .exits(1)
            .says("#0000ff -> #ff0000")
            .never_says("Not covered");
    }
}

#[test]
fn lazy_images_in_a_carousel_and_in_a_declared_shadow_root() {
    let carousel = "<div style='overflow:auto;white-space:nowrap'><img id=it alt=Pot width=80 height=80 style='margin-left:3000px'></div>\
                    <script>new IntersectionObserver(([seen]) => seen.isIntersecting && (it.src = '/pot.png')).observe(it)</script>";
    let declared = "<div style='height:9000px'></div><div><template shadowrootmode=open>\
                    <img alt=Pot loading=lazy width=80 height=80 src=/pot.png></template></div>";
    for html in [carousel, declared] {
        let scene = Scene::new();
        scene.serve("/", page(html));
        let [red, blue] = [[200, 0, 0], [0, 0, 200]].map(|colour| Reply::new("image/png", png(colour, 80)).after(300));
        scene.serve_each("/pot.png", red, blue);
        judge(&scene).exits(1).says("another picture");
    }
}

#[test]
fn the_end_of_a_slow_typewriter() {
    let html = "<p id=it></p><script>const text = 'tea '.repeat(20) + 'costs VALUE';\
                const timer = setInterval(() => (it.textContent = text.slice(0, it.textContent.length + 1)) == text && clearInterval(timer), 50)</script>";
    judge_versions(html, "10", "99").exits(1).says("costs 99");
}

#[test]
fn a_badge_that_pulses_from_nothing() {
    let html = "<style>@keyframes pulse{from{opacity:0}} b{animation:pulse 1s infinite alternate;color:VALUE}</style><b>New</b>";
    judge_versions(html, "blue", "red").exits(1);
}

#[test]
fn the_fill_of_a_canvas_that_never_stops() {
    let html = "<canvas id=it></canvas><script>const pen = it.getContext('2d'); (function draw(now) { pen.fillStyle = 'VALUE';\
                pen.fillRect(0, 0, 300, 150); pen.clearRect(now / 7 % 290, 9, 9, 9); requestAnimationFrame(draw) })(0)</script>";
    judge_versions(html, "blue", "red").exits(1);
}

#[test]
fn a_new_dialog_and_a_coming_refresh() {
    judge_versions("VALUE", "", "<script>alert('Debug')</script>").exits(1).says(r#"added text "alert \"Debug\"""#);
    judge_versions("VALUE", "", "<meta http-equiv=refresh content='30;url=/gone'>")
        .exits(1)
        .says("refresh 30;url=/gone");
}

#[test]
fn changes_that_only_pixels_show_beside_noise() {
    for (html, baseline, target) in [
        (
            "<svg width=300 height=99><polyline points='0,0 VALUE' stroke=red stroke-width=4 /></svg><p>ID</p>",
            "200,50",
            "250,90",
        ),
        (
            "<div style='display:grid;grid:auto/auto auto;place-content:start;grid-auto-columns:VALUE;height:30px'><p style=grid-area:1/3></p>\
          <button style=grid-area:1/4>Buy</button></div><p>ID</p>",
            "60px",
            "60px 90px",
        ),
        ("<h1>Order ID <span aria-hidden=true>VALUE</span></h1>", "10 EUR", "99 EUR"),
    ] {
        let scene = Scene::new();
        for (site, value) in [(&scene.baseline, baseline), (&scene.target, target)] {
            site.answer("/", move |_| {
                page(&html.replace("VALUE", value).replace("ID", &uuid::Uuid::new_v4().to_string()))
            });
        }
        judge(&scene).exits(1).says("noise");
    }
}

#[test]
fn a_change_in_the_last_of_many_large_layers() {
    let layer = |mark: &str| {
        format!(
            "<div style='position:absolute; inset:0 0 auto; height:4000px; will-change:transform; \
             background:linear-gradient(#00000001, #ffffff02)'>{mark}</div>"
        )
    };
    let html = layer("").repeat(39) + &layer("<p style='margin-top:3900px; height:20px; background:VALUE'></p>");
    judge_versions(&html, "red", "blue").exits(1).says("#ff0000 -> #0000ff").never_says("no cause");
}
