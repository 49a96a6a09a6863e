//! Media queries. `None` stands for a query that asks about something other than the window, and so may hold.

use std::sync::LazyLock;

use regex::Regex;

use crate::sources::window::{Medium, Window};
use crate::support::regexes::expression;

const PIXELS_IN_AN_EM: f64 = 16.0;

static LENGTH: LazyLock<Regex> = LazyLock::new(|| expression(r"(\d*\.?\d+)(px|r?em)"));

/// Whether a list of queries, as after `@media`, may hold in `window`.
pub fn may_hold(queries: &str, window: Window) -> bool {
    let queries = queries.to_lowercase();
    let words = words_and_groups(&queries);
    words.is_empty() || any(words.split(|word| *word == ",").map(|query| holds(query, window))) != Some(false)
}

/// The widths, in pixels, at which the queries may begin or cease to hold.
pub fn breakpoints(queries: &str) -> Vec<f64> {
    LENGTH.find_iter(&queries.to_lowercase()).filter_map(|length| pixels(length.as_str())).collect()
}

/// Commas, words, and whole brackets.
fn words_and_groups(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        let is_boundary = depth == 0 && (character.is_whitespace() || matches!(character, '(' | ','));
        if is_boundary {
            parts.push(&text[start..at]);
            start = at;
        }
        depth += i32::from(character == '(') - i32::from(character == ')');
        if depth == 0 && matches!(character, ')' | ',') {
            parts.push(&text[start..=at]);
            start = at + 1;
        }
    }
    parts.push(&text[start..]);
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect()
}

fn holds(words: &[&str], window: Window) -> Option<bool> {
    let parts = |joiner: &'static str| words.split(move |word| *word == joiner).map(move |part| holds(part, window));
    match words {
        ["only", rest @ ..] => holds(rest, window),
        ["not", rest @ ..] => holds(rest, window).map(|holds| !holds),
        _ if words.contains(&"or") => any(parts("or")),
        _ if words.contains(&"and") => all(parts("and")),
        ["all"] => Some(true),
        ["screen"] => Some(window.medium != Medium::Print),
        ["print"] => Some(window.medium == Medium::Print),
        [group] => {
            let inside = group.strip_prefix('(')?.strip_suffix(')')?.trim();
            let is_nested = inside.starts_with('(') || inside.starts_with("not ");
            if is_nested { holds(&words_and_groups(inside), window) } else { feature_holds(inside, window) }
        }
        _ => None,
    }
}

fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let answers = Vec::from_iter(answers);
    if answers.contains(&Some(true)) { Some(true) } else { answers.iter().all(Option::is_some).then_some(false) }
}

fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    any(answers.map(|answer| answer.map(|holds| !holds))).map(|any_fails| !any_fails)
}

fn feature_holds(feature: &str, window: Window) -> Option<bool> {
    let has_touch = window.medium == Medium::Phone;
    if feature.contains("-moz-") || feature.starts_with("-o-") {
        return Some(false);
    }
    let feature = feature.trim_start_matches("-webkit-");
    let Some((name, value)) = feature.split_once(':') else {
        return if matches!(feature, "hover" | "any-hover") { Some(!has_touch) } else { range_holds(feature, window) };
    };
    let (name, value) = (name.trim(), value.trim());
    let is_portrait = window.viewport.height >= window.viewport.width;
    match name.trim_start_matches("any-") {
        "prefers-color-scheme" => Some(value == window.color_scheme.to_string()),
        "orientation" => Some(value == if is_portrait { "portrait" } else { "landscape" }),
        "hover" => Some(value == if has_touch { "none" } else { "hover" }),
        "pointer" => Some(value == if has_touch { "coarse" } else { "fine" }),
        _ => match name.split_once('-') {
            Some(("min", size)) => range_holds(&format!("{size}>={value}"), window),
            Some(("max", size)) => range_holds(&format!("{size}<={value}"), window),
            _ => range_holds(&format!("{name}={value}"), window),
        },
    }
}

/// As in `400px <= width < 700px`.
fn range_holds(range: &str, window: Window) -> Option<bool> {
    static OPERATOR: LazyLock<Regex> = LazyLock::new(|| expression("[<>]=?|="));
    let number = |operand: &str| match operand.trim().trim_start_matches("device-") {
        "width" => Some(f64::from(window.viewport.width)),
        "height" => Some(f64::from(window.viewport.height)),
        "resolution" | "pixel-ratio" => Some(window.viewport.scale),
        value => pixels(value).or_else(|| density(value)),
    };
    let operands: Vec<f64> = OPERATOR.split(range).map(number).collect::<Option<_>>()?;
    let is_in_order = |(pair, operator): (&[f64], regex::Match)| match operator.as_str() {
        "<" => pair[0] < pair[1],
        "<=" => pair[0] <= pair[1],
        ">" => pair[0] > pair[1],
        ">=" => pair[0] >= pair[1],
        _ => pair[0] == pair[1],
    };
    Some(operands.windows(2).zip(OPERATOR.find_iter(range)).all(is_in_order))
}

fn density(value: &str) -> Option<f64> {
    let number = value.trim_end_matches(char::is_alphabetic);
    let dots_for_a_pixel = match &value[number.len()..] {
        "" | "x" | "dppx" => 1.0,
        "dpi" => 96.0,
        _ => return None,
    };
    Some(number.parse::<f64>().ok()? / dots_for_a_pixel)
}

fn pixels(length: &str) -> Option<f64> {
    let found = LENGTH.captures(length).filter(|found| found[0].len() == length.len())?;
    let number: f64 = found[1].parse().ok()?;
    Some(if &found[2] == "px" { number } else { number * PIXELS_IN_AN_EM })
}

#[test]
fn queries_are_judged_for_each_window_and_unknown_features_may_hold() {
    let windows = [Window::default(), Window::PHONE, Window { medium: Medium::Print, ..Window::default() }];
    for (query, expected) in [
        ("", [true, true, true]),
        ("only screen and (max-width:47.99em)", [false, true, false]),
        ("PRINT, (min-width:320px)and (max-width:400px)", [false, true, true]),
        ("not all and (min-width: 768px)", [false, true, false]),
        ("(400px <= width < 80.1rem)", [true, false, true]),
        ("screen and ((hover: none) or (orientation: portrait))", [false, true, false]),
        ("(prefers-color-scheme: dark)", [false, false, false]),
        (
            "(-webkit-min-device-pixel-ratio: 1.5), (-o-min-device-pixel-ratio: 3/2), (resolution > 96dpi)",
            [false, false, false],
        ),
        ("not (forced-colors: active)", [true, true, true]),
        ("screen and (min-width: calc(100px + 2em))", [true, true, false]),
    ] {
        assert_eq!(windows.map(|window| may_hold(query, window)), expected, "{query}");
    }
    assert_eq!(breakpoints("(min-width: 40em) and (max-width: 991.98px)"), [640.0, 991.98]);
}
