use super::passes;
use crate::scene::{Scene, json, page};

#[test]
fn viewport_device_media_and_user_agent_reach_the_page() {
    let scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"<meta name=viewport content="width=device-width"><p id=size></p><p id=agent></p><script>
        size.textContent = [innerWidth, innerHeight, devicePixelRatio, navigator.maxTouchPoints > 0,
          matchMedia('(prefers-color-scheme: dark)').matches];
        matchMedia('(hover: hover) and (pointer: fine)').matches && document.write('<p id=mouse>A mouse</p>');
        agent.textContent = navigator.userAgent</script><button onclick="document.title = 'Tapped'">Tap</button>"#,
        ),
    );
    passes(
        &scene,
        r#"open /
        expect text #size 1280,800,1,false,false
        set viewport 600 400 1.5
        set media dark
        reload
        expect text #size 600,400,1.5,false,true
        set device "iphone se"
        reload
        expect text #size 375,667,2,true,true
        expect text #agent --regex "iPhone.* journeys/"
        click button
        expect title Tapped
        set device "Desktop Chrome"
        reload
        expect text #size 1280,720,1,false,true
        expect text #mouse "A mouse"
        set useragent Kettle/1
        reload
        expect text #agent Kettle/1"#,
    );
    assert_eq!(scene.target.take_requests().last().unwrap().header("user-agent"), "Kettle/1");
}

#[test]
fn position_and_network_can_be_set() {
    let scene = Scene::new();
    scene.target.serve("/ping", json("{}").header("cache-control", "no-cache"));
    scene.target.serve("/", page(r#"<p></p><script>const show = (text) => document.querySelector('p').textContent = text</script>
        <button id=where onclick="navigator.geolocation.getCurrentPosition(({ coords }) => show([coords.latitude, coords.longitude]))">a</button>
        <button id=ping onclick="fetch('/ping').then(() => 'up', () => 'down').then((it) => show([it, navigator.onLine]))">b</button>"#));
    passes(
        &scene,
        "set geo 35.5 -120.25\nopen /\nclick #where\nexpect text p 35.5,-120.25
        set offline\nclick #ping\nexpect text p down,false\nset offline\nclick #ping\nexpect text p up,true",
    );
}

#[test]
fn headers_go_to_the_site_alone_and_replace_those_set_before() {
    let scene = Scene::new();
    scene.target.serve("*", page(&format!("<img src={}/pixel>", scene.third.url)));
    scene.write(
        "journeys/headers.journey",
        r#"set headers '{"x-first": "1", "X-Run": "journey"}'
        open /one
        set headers '{"x-second": "2"}'
        open /two"#,
    );
    scene.run(&["run", &scene.target.url, "--header", "x-run: flag"]).exits(0);
    let sent = |site: &crate::scene::Site| -> Vec<String> {
        site.take_requests()
            .iter()
            .map(|it| ["x-first", "x-second", "x-run"].map(|name| it.header(name)).join(","))
            .collect()
    };
    assert_eq!(sent(&scene.target), ["1,,journey", ",2,flag"]);
    assert_eq!(sent(&scene.third), [",,", ",,"]);
}

#[test]
fn credentials_answer_a_challenge_and_wrong_ones_do_not_loop() {
    let mut scene = Scene::new();
    scene.env.extend([("RIGHT", "open sesame".into()), ("WRONG", "open barley".into())]);
    scene.target.answer("/", |request| match request.header("authorization") {
        "Basic YW5uOm9wZW4gc2VzYW1l" => page("<h1>Welcome</h1>"),
        _ => page("<h1>Who?</h1>").status(401).header("www-authenticate", "Basic realm=shop"),
    });
    passes(
        &scene,
        "set credentials ann $env:WRONG\nopen /\nexpect request ** --status 401
        set credentials ann $env:RIGHT\nopen /\nexpect text h1 Welcome",
    );
}
