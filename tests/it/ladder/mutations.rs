//! Mutates real pages at random, and checks that the ladder finds just what drawing everything finds.
//!
//! `scripts/check-ladder` runs this for longer, on any folder of pages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use journeys::report::Proof;

use crate::scene::{Scene, png};

/// Markup that is added to both copies of a page, and the content of the `FILE` that it names. `VALUE` stands for one of
/// two values, and `PICK` for an element.
type Mutation = (&'static str, &'static str, [&'static str; 2]);

const MUTATIONS: &[Mutation] = &[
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
    (
        SCRIPT,
        "document.body.dataset.state = 'VALUE'; style('@scope ([data-state=on]) { * { outline: 1px solid } }')",
        ["on", "off"],
    ),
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
/// These have a run of their own, as the proofs that need no browser are tried only while they succeed.
const WITHOUT_SCRIPTS: &[Mutation] = &[
    ("<!-- VALUE -->", "", ["Monday", "Friday"]),
    ("<a href=# title=VALUE>Home</a>", "", ["1", "2"]),
    ("<a href=# title=VALUE><img width=9 height=9></a>", "", ["1", "2"]),
    (
        "<a href=# title=VALUE>Home</a><link rel=stylesheet href=FILE.css>",
        "a { &[title='1'] { color: red } }",
        ["1", "2"],
    ),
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

fn remove_scripts(scene: &Scene, pages: &[String]) {
    let script = regex::Regex::new("(?is)<script.*?</script>").unwrap();
    for path in pages.iter().flat_map(|page| ["old", "new"].map(|side| format!("{side}/{page}"))) {
        scene.write(&path, &*script.replace_all(&scene.read(&path), ""));
    }
}

/// Gives the new page's path.
fn add_mutant(scene: &Scene, page: &str, number: usize, mutations: &[Mutation], random: &mut fastrand::Rng) -> String {
    let (markup, content, values) = mutations[number % mutations.len()];
    let (name, pick) = (format!("mutant-{number}"), random.choice(PICKS).unwrap());
    let extension = markup.split("FILE.").nth(1).unwrap_or("txt").split(|c: char| !c.is_alphabetic()).next().unwrap();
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
        let html = scene.read(&format!("{side}/{page}")) + &markup.replace("FILE", &name).replace("VALUE", value);
        let path = format!("{side}/{folder}{name}-page.html");
        scene.write(&path, html);
        // A page that has only just been written is always loaded.
        let file = std::fs::File::options().write(true).open(scene.root.join(&path)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }
    format!("{folder}{name}-page.html")
}

#[test]
fn the_ladder_finds_what_drawing_everything_finds() {
    assert!(!check(MUTATIONS, MUTATIONS.len()).is_empty());
}

#[test]
fn the_ladder_finds_the_same_on_pages_that_it_does_not_load() {
    assert!(check(WITHOUT_SCRIPTS, 3 * WITHOUT_SCRIPTS.len()).contains(&Proof::SameMarkup));
}

/// Gives the proofs that were used.
fn check(mutations: &[Mutation], usual_pages: usize) -> Vec<Proof> {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/shop/prod");
    let site = std::env::var_os("JOURNEYS_LADDER_SITE").map_or(example, PathBuf::from);
    let mut random = fastrand::Rng::with_seed(setting("JOURNEYS_LADDER_SEED", 1));
    let scene = Scene::new();
    let pages = copy_site(&site, &scene);
    if mutations == WITHOUT_SCRIPTS {
        remove_scripts(&scene, &pages);
    }
    let mutant = |number| add_mutant(&scene, &pages[random.usize(..pages.len())], number, mutations, &mut random);
    let mutants = Vec::from_iter((0..setting("JOURNEYS_LADDER_PAGES", usual_pages as u64) as usize).map(mutant));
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
            "--parallel",
            "2",
            "--noise",
            "fail",
        ];
        scene.run(&[&usual, flags].concat()).exits(1);
        let report = scene.report();
        let proved = Vec::from_iter(report.outcomes.iter().filter_map(|outcome| outcome.proof));
        let places = report
            .changes
            .iter()
            .flat_map(|change| change.occurrences.iter().map(|it| (it.outcome.clone(), change.step.clone())));
        (BTreeSet::from_iter(places), proved)
    };
    let ((by_the_ladder, proved), (by_drawing, proved_all_the_same)) =
        (changes_under(&[]), changes_under(&["--draw-all"]));
    println!("{} pages, {} proved the same, {} reads that differ", mutants.len(), proved.len(), by_drawing.len());
    for proof in BTreeSet::from_iter(&proved) {
        println!("{proof:?}: {}", proved.iter().filter(|it| *it == proof).count());
    }
    let disagreements = Vec::from_iter(by_the_ladder.symmetric_difference(&by_drawing));
    assert!(disagreements.is_empty(), "{disagreements:#?}");
    assert!(proved_all_the_same.is_empty());
    proved
}
