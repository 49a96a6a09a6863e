//! Colours as computed styles write them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"rgba?\((\d+), (\d+), (\d+)(?:, ([\d.]+))?\)").expect("a valid expression"));

/// Red, green, blue and opacity.
pub fn parse_colour(value: &str) -> Option<([u8; 3], f32)> {
    let found = COLOUR.captures(value)?;
    let opacity = found.get(4).and_then(|it| it.as_str().parse().ok()).unwrap_or(1.0);
    Some(([1, 2, 3].map(|channel| found[channel].parse().unwrap_or(0)), opacity))
}

pub fn with_hex_colours(value: &str) -> String {
    let hex = |found: &Captures| match parse_colour(&found[0]) {
        Some((_, 0.0)) => "transparent".to_owned(),
        Some((channels, 1.0)) => format!("#{}", hex::encode(channels)),
        Some((channels, opacity)) => format!("#{}{:02x}", hex::encode(channels), (opacity * 255.0).round() as u8),
        None => found[0].to_owned(),
    };
    COLOUR.replace_all(value, hex).into_owned()
}
