//! Mutates real pages at random, and checks that the ladder finds just what drawing everything finds.
//!
//! `scripts/check-ladder` runs this for longer, on any folder of pages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::scene::{Scene, png};

/// Each is added to both copies of a page. `FILE` is a file that differs between them, in which `VALUE` stands for one of
/// two values, and `PICK` for an element.
const MUTATIONS: &[(&str, &str, [&str; 2])] = &[
    (STYLE, "PICK { color: VALUE }", ["green", "navy"]),
    (STYLE, "PICK::first-letter { text-decoration: VALUE underline }", ["solid", "wavy"]),
    (STYLE, ".absent PICK, #absent { color: VALUE }", ["green", "navy"]),
    (STYLE, "PICK { box-shadow: 0 0 3px red } PICK { box-shadow: VALUE }", ["0 0 3px red", "0 0 3px blue"]),
    (STYLE, "@media VALUE { PICK { outline: 1px solid } }", ["print", "(min-width: 40em)"]),
    (
        STYLE,
        "@layer VALUE; @layer a { body * { outline: 1px solid red } } @layer b { body * { outline: 1px solid } }",
        ["a, b", "b, a"],
    ),
    (STYLE, "body { & PICK { border-radius: VALUE; outline: 1px solid } }", ["0", "5px"]),
    (STYLE, "VALUE PICK { outline: 1px solid }", ["", ".absent {"]),
    ("<style>@import 'FILE.css';</style>", "PICK { outline: VALUE solid }", ["1px", "2px"]),
    ("<style>body { background: url(FILE.png) }</style>", "VALUE", ["green", "navy"]),
    ("<picture><source srcset=FILE.png><img alt=''></picture>", "VALUE", ["green", "navy"]),
    (
        "<svg width=9 height=9><use href='FILE.svg#a'/></svg>",
        "<svg xmlns='http://www.w3.org/2000/svg'><circle id='a' r='VALUE'/></svg>",
        ["4", "8"],
    ),
    ("<iframe title=More src=FILE.html></iframe>", "<p style='outline: VALUE solid'>Teas", ["1px", "2px"]),
    (SCRIPT, "pick.dataset.state = 'VALUE'", ["on", "off"]),
    (SCRIPT, "pick.dataset.state = 'VALUE'; style('[data-state=on] { outline: 1px solid }')", ["on", "off"]),
    (SCRIPT, "pick.title = 'VALUE'; style('[title]::after { content: attr(title) }')", ["12", "21"]),
    (SCRIPT, "pick.setAttribute('aria-label', 'VALUE'); pick.role = 'note'", ["Teas", "Pots"]),
    (SCRIPT, "add('<a title=VALUE href=#>Home</a> <a title=VALUE href=#><img width=9 height=9></a>')", ["1", "2"]),
    (SCRIPT, "add('<abbr VALUE>WHO</abbr>')", ["", "title"]),
    (SCRIPT, "style('').insertRule('PICK { outline: VALUE solid }')", ["1px", "2px"]),
    (SCRIPT, "style('PICK { outline: 1px solid }').cssRules[0].style.outlineWidth = 'VALUE'", ["1px", "2px"]),
    (SCRIPT, "style('PICK { outline: 1px solid }').disabled = VALUE", ["true", "false"]),
    (
        SCRIPT,
        "const s = new CSSStyleSheet(); s.replaceSync('PICK { outline: VALUE solid }'); document.adoptedStyleSheets.push(s)",
        ["1px", "2px"],
    ),
    (SCRIPT, "pick.animate({outline: 'VALUE solid'}, {duration: 1, fill: 'forwards'})", ["1px", "2px"]),
    (SCRIPT, "add('<canvas></canvas>').getContext('2d').fillRect(0, 0, VALUE, 9)", ["10", "20"]),
    (
        SCRIPT,
        "add('<div></div>').attachShadow({mode: 'closed'}).innerHTML = '<style>p { outline: VALUE solid }</style><p>Teas'",
        ["1px", "2px"],
    ),
    (SCRIPT, "add('<input aria-label=Amount>').value = VALUE", ["12", "21"]),
    (SCRIPT, "add('<input type=checkbox aria-label=All>').VALUE = true", ["checked", "indeterminate"]),
    (SCRIPT, "add('<select aria-label=Size><option>12<option>21</select>').selectedIndex = VALUE", ["0", "1"]),
    (SCRIPT, "add('<p><button>Buy</button><button>Buy</button>').children[VALUE].focus()", ["0", "1"]),
    (
        SCRIPT,
        "CSS.highlights.set('h', new Highlight(range(VALUE))); style('::highlight(h) { color: red }')",
        ["2", "3"],
    ),
    (SCRIPT, "getSelection().addRange(range(VALUE))", ["2", "3"]),
    (
        SCRIPT,
        "CSS.registerProperty({name: '--w', syntax: '<length>', inherits: false, initialValue: 'VALUE'}); style('PICK { outline: var(--w) solid }')",
        ["1px", "2px"],
    ),
    (SCRIPT, "// VALUE", ["1", "2"]),
];
const STYLE: &str = "<link rel=stylesheet href=FILE.css>";
const SCRIPT: &str = "<script src=FILE.js></script>";
const SCRIPT_HELPERS: &str = "const pick = document.querySelector('PICK') ?? document.body;
    const add = (html) => (document.body.insertAdjacentHTML('beforeend', html), document.body.lastElementChild);
    const style = (css) => add(`<style>${css}</style>`).sheet;
    const range = (end) => { const r = new Range(), text = add('<p>Sencha').firstChild; r.setStart(text, 0); r.setEnd(text, end); return r };\n";
const PICKS: [&str; 7] = ["p", "a", "h1", "li", "td", "body > :first-child", "div div"];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Gives the paths of its pages.
fn copy_site(site: &Path, scene: &Scene) -> Vec<String> {
    let files = ignore::WalkBuilder::new(site).standard_filters(false).build().flatten();
    let files = files.filter(|entry| entry.path().is_file());
    let paths =
        BTreeSet::from_iter(files.map(|file| file.path().strip_prefix(site).unwrap().to_string_lossy().into_owned()));
    for path in &paths {
        let content = std::fs::read(site.join(path)).unwrap();
        ["old", "new"].iter().for_each(|side| scene.write(&format!("{side}/{path}"), &content));
    }
    paths.into_iter().filter(|path| path.ends_with(".html")).collect()
}

/// Gives the new page's path.
fn add_mutant(scene: &Scene, page: &str, number: usize, random: &mut fastrand::Rng) -> String {
    let (markup, content, values) = MUTATIONS[number % MUTATIONS.len()];
    let (name, pick) = (format!("mutant-{number}"), random.choice(PICKS).unwrap());
    let extension = markup.split("FILE.").nth(1).unwrap().split(|c: char| !c.is_alphabetic()).next().unwrap();
    let folder = &page[..page.rfind('/').map_or(0, |slash| slash + 1)];
    // Some have the same value twice, which must be no difference.
    let values = if random.u8(..8) == 0 { [values[0]; 2] } else { values };
    for (side, value) in ["old", "new"].into_iter().zip(values) {
        let file = match extension {
            "png" => png(if value == "green" { [200, 255, 200] } else { [200, 200, 255] }, 20),
            "js" => format!("{{{SCRIPT_HELPERS}{content}\n}}").replace("VALUE", value).replace("PICK", pick).into(),
            _ => content.replace("VALUE", value).replace("PICK", pick).into(),
        };
        scene.write(&format!("{side}/{folder}{name}.{extension}"), file);
        let html = scene.read(&format!("{side}/{page}")) + &markup.replace("FILE", &name);
        scene.write(&format!("{side}/{folder}{name}-page.html"), html);
    }
    format!("{folder}{name}-page.html")
}

#[test]
fn the_ladder_finds_what_drawing_everything_finds() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/shop/prod");
    let site = std::env::var_os("JOURNEYS_LADDER_SITE").map_or(example, PathBuf::from);
    let mut random = fastrand::Rng::with_seed(setting("JOURNEYS_LADDER_SEED", 1));
    let scene = Scene::new();
    let pages = copy_site(&site, &scene);
    let mutant = |number| add_mutant(&scene, &pages[random.usize(..pages.len())], number, &mut random);
    let mutants = Vec::from_iter((0..setting("JOURNEYS_LADDER_PAGES", MUTATIONS.len() as u64) as usize).map(mutant));
    scene.write("pages.txt", mutants.join("\n"));

    let changes_under = |flags: &[&str]| {
        let usual = [
            "compare",
            "old",
            "new",
            "--pages",
            "pages.txt",
            "--allow",
            "127.0.0.1",
            "--no-explore",
            "--noise",
            "fail",
        ];
        scene.run(&[&usual, flags].concat()).exits(1);
        let report = scene.report();
        let proved = report.outcomes.iter().filter(|outcome| outcome.proof.is_some()).count();
        let places = report
            .changes
            .iter()
            .flat_map(|change| change.occurrences.iter().map(|it| (it.outcome.clone(), change.step.clone())));
        (BTreeSet::from_iter(places), proved)
    };
    let ((by_the_ladder, proved), (by_drawing, proved_all_the_same)) =
        (changes_under(&[]), changes_under(&["--draw-all"]));
    println!("{} pages, {proved} proved the same, {} reads that differ", mutants.len(), by_drawing.len());
    let disagreements = Vec::from_iter(by_the_ladder.symmetric_difference(&by_drawing));
    assert!(disagreements.is_empty(), "{disagreements:#?}");
    assert!(proved > 0 && proved_all_the_same == 0);
}
