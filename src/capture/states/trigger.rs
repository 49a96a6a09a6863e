//! Style rules that show something while another element is hovered, checked or focused.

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
    shown: String,
}

impl Trigger {
    pub fn all_in<'r>(rules: impl Iterator<Item = &'r Rule>) -> Vec<Trigger> {
        let revealing = rules.filter(|rule| rule.properties.iter().any(|name| REVEALING.contains(&&**name)));
        let found = revealing.flat_map(|rule| &rule.selectors).filter_map(|selector| Trigger::of(&selector.text));
        BTreeSet::from_iter(found).into_iter().take(MOST_TRIGGERS).collect()
    }

    fn of(selector: &str) -> Option<Trigger> {
        static STATE: LazyLock<Regex> = LazyLock::new(|| {
            let compound = r"(?:\\.|[\w.#*-]|\[[^\]]*\]|:[\w-]+\([^()]*\))*?";
            expression(&format!(r"({compound}):(hover|checked|focus-within|focus|target)($|[^\w-])"))
        });
        // An escaped colon is part of a class's name.
        let selector = selector.replace(r"\:", r"\00003a");
        let found = STATE.captures(&selector).filter(|_| !selector.contains("::"))?;
        let (trigger, state) = (if found[1].is_empty() { "*" } else { &found[1] }, &found[2]);
        let (before, after) = (&selector[..found.get(0)?.start()], &selector[found.get(2)?.end()..]);
        let shows_another = after.contains([' ', '>', '+', '~']) || state == "target";
        let shown = format!("{before}{trigger}{after}");
        shows_another.then(|| Trigger { state: state.into(), trigger: trigger.into(), shown })
    }
}

#[test]
fn a_trigger_is_the_element_in_the_state_and_shows_another() {
    let parts = |selector| Trigger::of(selector).map(|it| [it.state, it.trigger, it.shown].join(" | "));
    assert_eq!(parts("nav li:not(.x):hover > ul").unwrap(), "hover | li:not(.x) | nav li:not(.x) > ul");
    assert_eq!(parts("[data-a=b]:checked~.c").unwrap(), "checked | [data-a=b] | [data-a=b]~.c");
    assert_eq!(parts(".lightbox:target").unwrap(), "target | .lightbox | .lightbox");
    assert_eq!(
        parts(r".group\:hover:is(:where(.group):hover *)").unwrap(),
        r"hover | :where(.group) | .group\00003ahover:is(:where(.group) *)"
    );
    assert_eq!([parts("a:hover"), parts("a:hover b::after"), parts("a:focus-visible b")], [None, None, None]);
}
