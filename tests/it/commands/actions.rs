use super::{each_fails, passes, reads};
use crate::scene::{Reply, Scene, page};

#[test]
fn the_mouse_clicks_hovers_and_checks() {
    let scene = Scene::new();
    scene.target.serve("/", page(r#"
        <button id=once onclick="this.textContent = 'trusted ' + event.isTrusted">a</button>
        <button id=twice ondblclick="this.textContent = 'twice'">b</button>
        <style>#menu ul { display: none } #menu:hover ul { display: block }</style><div id=menu>Menu<ul><li>Teas</ul></div>
        <input type=checkbox id=gift onchange="changes.textContent++"><p id=changes>0</p>
        <label style="position: relative"><input type=radio id=styled><span style="position: absolute; inset: 0"></span>Styled</label>
        <div id=aria role=checkbox aria-checked=false onclick="this.ariaChecked = true">Aria</div>
        <button id=late disabled onclick="this.textContent = 'done'">c</button>
        <button id=arm onclick="setTimeout(() => late.disabled = false, 1500)">d</button>
        <button id=far style="display: block; margin-top: 3000px" onclick="this.textContent = 'reached'">e</button>"#));
    passes(
        &scene,
        r##"open /
        click #once
        expect text #once "trusted true"
        dblclick #twice
        expect text #twice twice
        expect hidden "#menu ul"
        hover #menu
        expect visible "#menu ul"
        check #gift
        check #gift
        expect checked #gift
        uncheck #gift
        expect text #changes 2
        check #styled
        check #aria
        click #arm
        click #late
        expect text #late done
        click #far
        expect text #far reached"##,
    );
}

#[test]
fn fields_take_text_keys_options_and_files() {
    let scene = Scene::new();
    scene.write("journeys/files/note.txt", "green");
    scene.write("journeys/two.txt", "black");
    scene.target.serve(
        "/",
        page(
            r#"
        <input id=name value=old onkeydown="keys.textContent += event.key + ','"><p id=keys></p>
        <input id=mail type=email value=ann><input id=amount type=number value=1><input id=day type=date>
        <textarea id=notes>one</textarea><div id=rich contenteditable>Rich <b>text</b></div>
        <select id=size onchange="chosen.textContent = this.value"><option value=s>Small<option value=l>Large</select>
        <select id=many multiple onchange="chosen.textContent = [...this.selectedOptions].map((it) => it.value)">
          <option>a<option selected>b<option>c</select><p id=chosen></p>
        <input id=file type=file multiple hidden
          onchange="Promise.all([...this.files].map((it) => it.text())).then((all) => chosen.textContent = all)">
        <form action=/found><input id=query name=q></form>"#,
        ),
    );
    scene.target.serve("/found", page("<h1>Found</h1>"));
    passes(
        &scene,
        r##"open /
        fill #name "Thé 茶"
        expect value #name "Thé 茶"
        expect empty #keys
        type #name "A é"
        expect value #name "Thé 茶A é"
        expect text #keys "A, ,é,"
        press Control+a
        press backspace
        expect empty #name
        press Shift+b
        press Shift++
        press Space
        key Left
        keyboard type x
        keyboard inserttext yz
        expect value #name "B+xyz "
        fill #name ""
        expect empty #name
        press Tab
        expect focused #mail
        press Shift+Tab
        expect focused #name
        type #mail @shop.example
        expect value #mail ann@shop.example
        type #amount 2
        expect value #amount 12
        fill #amount 7
        expect value #amount 7
        fill #day 2024-02-29
        expect value #day 2024-02-29
        type #notes " two"
        expect value #notes "one two"
        type #rich !
        expect text #rich "Rich text!"
        fill #rich plain
        expect text #rich plain
        select #size Large
        expect text #chosen l
        select #many a c
        expect text #chosen a,c
        upload #file files/note.txt two.txt
        expect text #chosen green,black
        focus #query
        keyboard type sencha
        press Enter
        expect --timeout 1 url **/found?q=sencha"##,
    );
}

#[test]
fn scrolling_moves_the_page_or_an_element() {
    let mut scene = Scene::new();
    scene.target.serve("/", page(r#"<div id=page style="width: 3000px; height: 5000px">
        <div id=pane style="height: 100px; width: 100px; overflow: auto"><div id=inner style="height: 900px"></div></div>
        <div id=far style="margin-top: 2000px; width: 10px; height: 100px"></div></div>"#));
    let journey = "open /\nscroll down 50 -s #pane\nget box #inner\nscroll\nscroll up 100\nscroll right 40\nget box #pane\n\
        scrollintoview #far\nget box #far";
    let places: Vec<String> = reads(&mut scene, journey)
        .lines()
        .filter(|it| it.starts_with("> x") || it.starts_with("> y"))
        .map(Into::into)
        .collect();
    assert_eq!(
        places,
        ["> x:      0", "> y:      -50", "> x:      -40", "> y:      -200", "> x:      0", "> y:      350"]
    );
}

#[test]
fn dragging_works_with_mouse_events_and_with_drag_and_drop() {
    let scene = Scene::new();
    scene.target.serve("/", page(r#"<style>div { width: 100px; height: 60px; user-select: none }</style>
        <div id=knob onmousedown="window.moves = 0">knob</div>
        <div id=end onmouseup="this.textContent = moves > 1 ? 'moved' : 'jumped'">end</div>
        <div id=card draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'oolong')">card</div>
        <div id=bin ondragover="event.preventDefault()" ondrop="this.textContent = event.dataTransfer.getData('text/plain')">bin</div>
        <script>onmousemove = (event) => window.moves += event.buttons</script>"#));
    passes(&scene, "open /\ndrag #knob #end\nexpect text #end moved\ndrag #card #bin\nexpect text #bin oolong");
}

#[test]
fn history_moves_across_documents_and_within_one() {
    let scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"<a id=away href=/teas>Teas</a>
        <button onclick="history.pushState(0, '', '/route')">Route</button>
        <p id=loads></p><script>loads.textContent = sessionStorage.n = +(sessionStorage.n ?? 0) + 1</script>"#,
        ),
    );
    scene.target.serve("/teas", page("<h1>Teas</h1>").after(200));
    passes(
        &scene,
        "open /\nback\nreload\nexpect --timeout 1 text #loads 2
        click #away\nexpect --timeout 1 text h1 Teas\nexpect --not same-document
        forward\nback\nexpect --timeout 1 visible #away\nforward\nexpect --timeout 1 url **/teas
        goto /\nclick button\nexpect same-document\nwait --url **/route\nback\nexpect --timeout 1 url http://*/
        navigate /#part\nexpect --timeout 1 url **/#part\nopen /missing\nexpect text body --contains \"Not found\"",
    );
}

#[test]
fn waits_end_when_the_page_gets_there() {
    let scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"<button onclick="
        setTimeout(() => late.hidden = false, 1200); setTimeout(() => document.body.append('Brewed'), 1400);
        setTimeout(() => location = '/next', 2400)">Go</button><p id=late hidden>Late</p>"#,
        ),
    );
    scene.target.serve(
        "/next",
        page("<script>fetch('/slow').then((it) => it.text()).then((it) => document.title = it)</script>"),
    );
    scene.target.serve("/slow", Reply::new("text/plain", "Idle").after(300));
    passes(
        &scene,
        "open /\nclick button\nwait #late\nwait --text brewed\nwait 10\nwait --url **/next
        wait --load networkidle\nexpect --timeout 1 title Idle\nwait --load load\nwait --load domcontentloaded",
    );
}

#[test]
fn dialogs_are_dismissed_and_told() {
    let scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"<script>alert('Welcome'); onbeforeunload = (event) => event.preventDefault()</script>
        <button onclick="this.textContent = confirm('Delete it?') + ' ' + prompt('Name?')">Ask</button>"#,
        ),
    );
    scene.write(
        "journeys/ask.journey",
        "open /\nclick button\nexpect text button \"false null\"\nopen /next\nexpect url **/next",
    );
    scene.run(&["run", &scene.target.url]).exits(0).says("confirm \"Delete it?\"");
}

#[test]
fn an_action_that_cannot_be_done_says_why() {
    let scene = Scene::new();
    scene.write("journeys/failing/a.txt", "a");
    scene.target.serve("/", page(r#"<button id=buy>Buy</button><div id=banner style="position: fixed; inset: 0 0 auto; height: 60px">Cookies?</div>
        <div style="margin-top: 100px"><button id=off disabled>Off</button><button id=unseen hidden>Unseen</button>
        <input id=fixed readonly><input id=stuck type=checkbox onclick="return false"><input id=file type=file>
        <select><option>Small<option>Large<option disabled>Huge</select></div>"#));
    scene.target.serve("/file.zip", Reply::new("application/zip", "PK").header("content-disposition", "attachment"));
    each_fails(
        &scene,
        &[
            ("click #buy", "covered by div#banner \"Cookies?\""),
            ("click #off", "it is disabled"),
            ("click #unseen", "it is not visible"),
            ("find role button --name Sell", "nothing matches"),
            ("click a[", "a[ is not a CSS selector"),
            ("fill #fixed x", "is read-only"),
            ("fill #stuck x", "does not take text"),
            ("check #stuck", "did not check it"),
            ("select select Tiny", "no option \"Tiny\" among Small, Large"),
            ("select select Huge", "is disabled"),
            ("select select Small Large", "takes one option"),
            ("upload #file missing.txt", "no file missing.txt"),
            ("upload #fixed a.txt", "not a file input"),
            ("upload #file a.txt a.txt", "takes one file"),
            ("press Hyper+a", "Hyper is not a modifier"),
            ("press Entre", "'Entre' is not a key"),
            ("open /file.zip", "is a download"),
            ("set offline on\nopen /other", "ERR_INTERNET_DISCONNECTED"),
        ],
    );
}
