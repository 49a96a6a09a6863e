use super::{passes, reads};
use crate::scene::{Scene, page};

#[test]
fn each_locator_finds_its_element() {
    let scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"
        <div><div><a id=deep href=#a>Green tea</a></div></div><a id=shallow href=#b>Tea</a>
        <p id=outer>Loose <b id=inner>Black
           leaves</b></p>
        <label>Your name <input id=wrapped></label><label for=tied>Street</label><input id=tied>
        <input id=aria aria-label=Town><span id=caption>Post code</span><input id=by aria-labelledby=caption>
        <input id=hint placeholder="Search teas"><img id=pot alt="A teapot"><abbr id=tip title="Grams">g</abbr>
        <i id=longer data-testid=cart-total>1</i><i id=cart data-testid=cart>2</i>
        <ul><li id=one>1<li id=two>2<li id=three>3</ul>"#,
        ),
    );
    let cases = [
        ("role link", "deep"),
        ("role LINK --name TEA", "deep"),
        ("role link --name Tea --exact", "shallow"),
        ("role image --name teapot", "pot"),
        ("text \"black leaves\"", "inner"),
        ("text \"Loose Black leaves\" --exact", "outer"),
        ("label \"your name\"", "wrapped"),
        ("label Street --exact", "tied"),
        ("label town", "aria"),
        ("label \"Post code\"", "by"),
        ("placeholder search", "hint"),
        ("alt teapot", "pot"),
        ("title grams", "tip"),
        ("testid cart", "cart"),
        ("first li", "one"),
        ("last li", "three"),
        ("nth 1 li", "two"),
        ("nth -3 li", "one"),
    ];
    let steps = cases.map(|(locator, id)| format!("expect attr find {locator} id {id}\n")).concat();
    passes(&scene, &format!("open /\n{steps}expect count find nth 3 li 0\nexpect count find text tea --exact 0"));
}

#[test]
fn locators_reach_into_shadow_roots_in_document_order() {
    let mut scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"<main><div><template shadowrootmode=open>
        <button onclick="this.textContent = 'Pressed'">Order inside</button><label>Cups <input></label><slot></slot>
        </template><b>Slotted</b></div><button>Order outside</button></main>"#,
        ),
    );
    let journey = "open /\nget count button\nget text button\nfind text order text\nfind role button text
        find label Cups fill 3\nget value input\nfind text slotted hover\nfind role button --name inside\nfind first button text";
    assert_eq!(
        reads(&mut scene, journey),
        "\
## get count button
> 2
## get text button
> Order inside
## find text order text
> Order inside
## find role button text
> Order inside
## get value input
> 3
## find first button text
> Pressed
"
    );
}

#[test]
fn an_action_takes_the_first_usable_match_and_a_read_the_very_first() {
    let scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"<button hidden>Hidden</button><button disabled>Disabled</button>
        <button onclick="document.title = 'Third'">Ready</button><label><input type=checkbox> Wrap it</label>"#,
        ),
    );
    passes(
        &scene,
        "open /\nclick button\nexpect title Third\nexpect text button Hidden\nexpect hidden button
        find label \"wrap it\" check\nexpect checked input",
    );
}
