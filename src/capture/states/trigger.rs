//! Style rules that show something while another element is hovered, checked or focused, or restyle one that is hovered.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::capture::css::Rule;
use crate::support::regexes::expression;

const MOST_TRIGGERS: usize = 300;
/// The first words of the properties that can bring something into view.
const REVEALING: [&str; 12] = [
    "display",
    "visibility",
    "opacity",
    "transform",
    "translate",
    "max",
    "height",
    "left",
    "right",
    "top",
    "grid",
    "content",
];

/// `nav li:hover > ul` is the state `hover`, the trigger `li`, and `nav li > ul` shown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Trigger {
    state: String,
    trigger: String,
    /// `None` if the rule is for the trigger itself.
    shown: Option<String>,
}

impl Trigger {
    pub fn all_in<'r>(rules: impl Iterator<Item = &'r Rule>) -> Vec<Trigger> {
        let (mut showing, mut restyling) = (BTreeSet::new(), BTreeSet::new());
        for rule in rules {
            let is_revealing = rule.properties.iter().any(|name| REVEALING.contains(&&**name));
            for trigger in rule.selectors.iter().filter_map(|selector| Trigger::of(&selector.text)) {
                match trigger.shown {
                    Some(_) => showing.extend(is_revealing.then_some(trigger)),
                    None => restyling.extend([trigger]),
                }
            }
        }
        [showing, restyling].into_iter().flat_map(|found| found.into_iter().take(MOST_TRIGGERS)).collect()
    }

    fn of(selector: &str) -> Option<Trigger> {
        static STATE: LazyLock<Regex> = LazyLock::new(|| {
            let compound = r"(?:\\.|[\w.#*-]|\[[^\]]*\]|:[\w-]+\([^()]*\))*?";
            expression(&format!(r"({compound}):(hover|checked|focus-within|focus|target)($|[^\w-])"))
        });
        if !selector.contains(':') {
            return None;
        }
        // An escaped colon is part of a class's name.
        let selector = selector.replace(r"\:", r"\00003a");
        let found = STATE.captures(&selector).filter(|_| !selector.contains("::"))?;
        let (trigger, state) = (if found[1].is_empty() { "*" } else { &found[1] }, &found[2]);
        let (before, after) = (&selector[..found.get(0)?.start()], &selector[found.get(2)?.end()..]);
        let shows_another = after.contains([' ', '>', '+', '~']) || state == "target";
        let shown = format!("{before}{trigger}{after}");
        if shows_another {
            return Some(Trigger { state: state.into(), trigger: trigger.into(), shown: Some(shown) });
        }
        (state == "hover").then(|| Trigger { state: state.into(), trigger: shown, shown: None })
    }
}

#[test]
fn a_trigger_is_the_element_in_the_state_and_shows_another() {
    let parts =
        |selector| Trigger::of(selector).map(|it| [it.state, it.trigger, it.shown.unwrap_or_default()].join(" | "));
    assert_eq!(parts("nav li:not(.x):hover > ul").unwrap(), "hover | li:not(.x) | nav li:not(.x) > ul");
    assert_eq!(parts("[data-a=b]:checked~.c").unwrap(), "checked | [data-a=b] | [data-a=b]~.c");
    assert_eq!(parts(".lightbox:target").unwrap(), "target | .lightbox | .lightbox");
    assert_eq!(
        parts(r".group\:hover:is(:where(.group):hover *)").unwrap(),
        r"hover | :where(.group) | .group\00003ahover:is(:where(.group) *)"
    );
    assert_eq!(parts(".list tr:hover").unwrap(), "hover | .list tr | ");
    assert_eq!([parts("a:focus"), parts("a:hover b::after"), parts("a:focus-visible b")], [None, None, None]);
}
