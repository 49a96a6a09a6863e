//! A mutation fuzzer for the parsers and the rule suggester.
//!
//! Each test runs a few fixed rounds. With `JOURNEYS_FUZZ_SECONDS=600 cargo test --lib fuzz::journeys -- --nocapture`
//! it runs that long from a fresh seed, and also fails on a slow round. `JOURNEYS_FUZZ_SEED` sets the first seed.

mod foreign_formats;

use std::panic::catch_unwind;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::random::nasty;
use super::suggestions::check_suggestions;
use super::*;
use crate::capture::model::Node;
use crate::capture::transcript;
use crate::sources;

const QUICK_ROUNDS: u64 = 300;
const SLOW_ROUND: Duration = Duration::from_secs(5);

const JOURNEYS: &[&str] = &[
    include_str!("../../../../tests/synthetics/passing/shop.journey"),
    include_str!("../../../../tests/synthetics/passing/offers.journey"),
    include_str!("../../../../docs/journeys.md"),
];
const REQUESTS: &[&str] =
    &[include_str!("../../../../tests/synthetics/passing/stock.http"), include_str!("../../../../docs/http.md")];
const RULES: &[&str] = &[
    "include? \"a b\" # note\n## `snap\\u{73}hot`\nmaybe changed main heading /^T(?=e)/ [level] 1 -> 2\n",
    "## *\nadded list containing \"a*\" [digest=0f]\nmoved link `A` exactly = \"first\"\nignore * [style:*]\nadded text \"\"\n",
    "## *: a (on /a `/b,` /c/*, except /c/d, only at 375x800@2/dark)\nadded link (once, 2 times on /a) # b\n",
    "changed body $..a[*][\"b\"].* `1` -> sha256:0123456789abcdef\nremoved header x-*\nchanged status 200 -> 4*\n",
    include_str!("../../../../docs/rules.md"),
];
const TRANSCRIPTS: &[&str] = &[
    "## snapshot\nurl: {origin}/\n- main\n  - link \"A \\\"b\\\"\" [level=1, selected, url=/a]\n  - textbox: 3\n\n## get title\nurl: /\n> a\n>\n",
    "## a: GET /\nstatus: 200 OK\ncontent-type: application/json\n\n{\n  \"a\": [1, 2e9]\n}\n\n## GET /b\nstatus: 404\n\n> gone\n",
    "## GET /\nstatus: 200 OK\n\nevents:\nevent: tick\ndata:\n{\"a\": 1}\n\nid: 2\n\n## GET /c\nstatus: 200\n\nbinary: 5 bytes, image/gif\n",
];
const SPLICES: &[&str] = &[
    "{{",
    "}}",
    "{%",
    "%}",
    "(",
    "{",
    "@",
    "###",
    "\r\n",
    "-1",
    "99999999999999999999",
    "1e999",
    "--",
    "$env:",
    "  ",
    ":",
];

fn fuzz(round: fn(&mut Rng)) {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    let patience = number("JOURNEYS_FUZZ_SECONDS").map(Duration::from_secs);
    let first =
        number("JOURNEYS_FUZZ_SEED").unwrap_or(if patience.is_some() { fastrand::u32(..).into() } else { 1000 });
    println!("fuzzing from seed {first}");
    let began = Instant::now();
    let goes_on = |seed: &u64| patience.map_or(seed - first < QUICK_ROUNDS, |patience| began.elapsed() < patience);
    let mut rounds = 0;
    for seed in (first..).take_while(goes_on) {
        let is_quick = || {
            let round_began = Instant::now();
            assert!(catch_unwind(|| round(&mut Rng::with_seed(seed))).is_ok(), "JOURNEYS_FUZZ_SEED={seed} fails");
            patience.is_none() || round_began.elapsed() < SLOW_ROUND
        };
        // The first time, the machine may have been busy.
        assert!(is_quick() || is_quick(), "JOURNEYS_FUZZ_SEED={seed} is slow");
        rounds += 1;
    }
    println!("{rounds} rounds");
}

/// Some lines of a seed. Of a manual, that is its examples and what its tables quote.
fn excerpt(rng: &mut Rng, seeds: &[&str]) -> String {
    let seed = seeds[rng.usize(..seeds.len())];
    let is_manual = seed.contains("```");
    let lines: Vec<&str> = if is_manual {
        seed.split('`').skip(1).step_by(2).flat_map(str::lines).collect()
    } else {
        seed.lines().collect()
    };
    let start = if rng.bool() { 0 } else { rng.usize(..lines.len()) };
    lines[start..].iter().take(rng.usize(1..20)).map(|line| format!("{line}\n")).collect()
}

fn mutated(rng: &mut Rng, seeds: &[&str]) -> String {
    let mut text = excerpt(rng, seeds);
    for _ in 0..rng.usize(1..6) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..12));
        let replacement = match rng.u8(..16) {
            0..=3 => String::new(),
            4..=7 => nasty(rng),
            8..=11 => SPLICES[rng.usize(..SPLICES.len())].to_owned(),
            12..=14 => excerpt(rng, seeds),
            // Long runs show deep recursion and quadratic work.
            _ => text[start..end].repeat(1 << rng.u8(..12)),
        };
        text.replace_range(start..end, &replacement);
    }
    text
}

fn check_errors<T>(text: &str, parsed: Result<T, Vec<crate::Diagnostic>>) {
    let Err(errors) = parsed else { return };
    let lines = 1..=text.matches(['\n', '\r']).count() + 1;
    assert!(
        !errors.is_empty() && errors.iter().all(|error| lines.contains(&error.location.line)),
        "{text:?}: {errors:?}"
    );
}

#[test]
fn journeys() {
    fuzz(|rng| {
        let text = mutated(rng, JOURNEYS);
        check_errors(&text, sources::journey::parse(&text, "a.journey"));
    });
}

#[test]
fn http_files() {
    fuzz(|rng| {
        let text = mutated(rng, REQUESTS);
        check_errors(&text, sources::http::parse(&text, "a.http"));
    });
}

#[test]
fn rule_files() {
    fuzz(|rng| {
        let text = mutated(rng, RULES);
        let (file, errors) = crate::rules::parse::parse(&text, "a.differences");
        check_errors(&text, if errors.is_empty() { Ok(()) } else { Err(errors) });
        let mut differences = differences_of(&snapshot("main(heading 'Teas' [level=1])"), &snapshot("list(link 'A')"));
        differences.extend(differences_of(&json(r#"{"a":[{"b":1}]}"#), &json(r#"{"a":[{"b":[2]}]}"#)));
        let rules: Vec<_> = file.rules.into_iter().map(|rule| (rule, crate::rules::Staleness::Always)).collect();
        for dialect in [Dialect::Journey, Dialect::Http] {
            let set = RuleSet::new(dialect, rules.clone());
            assert_eq!(
                set.apply(&differences.iter().collect::<Vec<_>>(), PageAndWindow::default()).explanations.len(),
                differences.len()
            );
        }
    });
}

#[test]
fn transcripts() {
    fuzz(|rng| {
        let text = mutated(rng, TRANSCRIPTS);
        check_errors(&text, transcript::journey::parse(&text, "a.verified.journey"));
        check_errors(&text, transcript::responses::parse(&text, "a.verified.responses"));
    });
}

#[test]
fn suggester() {
    fuzz(|rng| {
        check_suggestions::<Node>(rng);
        check_suggestions::<Vec<String>>(rng);
        check_suggestions::<serde_json::Value>(rng);
    });
}
