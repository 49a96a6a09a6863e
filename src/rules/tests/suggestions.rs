//! Suggested rules parse, explain their differences, and explain nothing with other content.

use fastrand::Rng;

use super::random::{Sample, nasty};
use super::*;
use crate::capture::model::Node;
use crate::diff::words::word_ranges;

const SEEDS: u64 = 300;

pub fn check_suggestions<S: Sample>(rng: &mut Rng) {
    let heading = format!("{}read{}", nasty(rng), nasty(rng));
    let baseline = S::random(rng);
    let mut target = baseline.edited(rng);
    let baseline = baseline.capture(&heading);
    let dialect = dialect_of(&baseline);
    let mut differences = differences_of(&baseline, &target.capture(&heading));
    let limited = recorded(&differences, dialect);
    assert_eq!(judge(&differences, &limited, dialect), PASS, "{limited}");
    let rules = suggested(&differences);
    assert_eq!(judge(&differences, &rules, dialect), PASS, "{rules}");

    let news = format!("{}unheard-of", nasty(rng));
    target.write(rng, news);
    let further = differences_of(&baseline, &target.capture(&heading));
    assert_ne!(judge(&further, &rules, dialect).0, 0, "{rules}\nalso explains\n{}", suggested(&further));

    // The same rules with a word left open, as for noise.
    let words = nasty(rng);
    for difference in &mut differences {
        difference.varying_words = word_ranges(&words).into_iter().map(|word| words[word].to_owned()).collect();
    }
    let rules = suggested(&differences);
    assert_eq!(judge(&differences, &rules, dialect), PASS, "{rules}");
}

fn check_many<S: Sample>() {
    for seed in 0..SEEDS {
        check_suggestions::<S>(&mut Rng::with_seed(seed));
    }
}

#[test]
fn rules_for_random_trees_are_exact() {
    check_many::<Node>();
}

#[test]
fn rules_for_random_texts_are_exact() {
    check_many::<Vec<String>>();
}

#[test]
fn rules_for_random_json_are_exact() {
    check_many::<serde_json::Value>();
}

#[test]
fn suggestions_read_as_a_person_would_write_them() {
    for (baseline, target, rule) in [
        (
            snapshot("main"),
            snapshot("main(listitem(link 'Gifts' [url=/gifts]))"),
            r#"added main listitem link "Gifts" [url=/gifts] exactly"#,
        ),
        (snapshot("heading 'Teas'"), snapshot("heading '5* teas'"), r#"changed heading "Teas" -> `5* teas`"#),
        (snapshot("tab 'A'"), snapshot("tab 'A' [selected]"), r#"added tab "A" [selected] = "true""#),
        (console("a\nb"), console("a\nc"), "removed text \"b\"\nadded text \"c\""),
        (json(r#"{"a b":1}"#), json(r#"{"a b":"1"}"#), r#"changed body `$["a b"]` `1` -> `"1"`"#),
    ] {
        assert_eq!(suggested(&differences_of(&baseline, &target)).split_once('\n').unwrap().1.trim_end(), rule);
    }
}

#[test]
fn a_huge_line_with_a_varying_word_still_gets_a_rule_that_parses() {
    let mut differences = differences_of(&console("a"), &console(&format!("a\n{}", "tea 12 ".repeat(5000))));
    differences[0].varying_words = vec!["12".into()];
    assert_eq!(judge(&differences, &suggested(&differences), Dialect::Journey), PASS);
}
