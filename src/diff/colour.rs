//! Colours as computed styles write them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::support::regexes::expression;

/// Red, green, blue and opacity. A colour outside sRGB is clamped to it.
pub fn parse_colour(value: &str) -> Option<([u8; 3], f32)> {
    let colour = csscolorparser::parse(value).ok()?.clamp();
    let [red, green, blue, _] = colour.to_rgba8();
    Some(([red, green, blue], colour.a))
}

/// Writes each `rgb()` in a style's value as hex. Other notations stay, as hex would round two colours into one.
pub fn with_hex_colours(value: &str) -> String {
    static RGB: LazyLock<Regex> = LazyLock::new(|| expression(r"\brgba?\([^)]*\)"));
    let to_hex = |found: &Captures| match csscolorparser::parse(&found[0]) {
        Ok(colour) if colour.a == 0.0 => "transparent".to_owned(),
        Ok(colour) => colour.to_css_hex().to_string(),
        Err(_) => found[0].to_owned(),
    };
    RGB.replace_all(value, to_hex).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_computed_notation_is_read() {
        assert_eq!(parse_colour("rgba(1, 2, 3, 0.5)"), Some(([1, 2, 3], 0.5)));
        assert_eq!(parse_colour("color(srgb 1 0 0 / 0.25)"), Some(([255, 0, 0], 0.25)));
        assert_eq!(parse_colour("oklch(1 0 0)"), Some(([255; 3], 1.0)));
        assert_eq!(parse_colour("none"), None);
    }

    #[test]
    fn rules_hold_rgb_as_hex_and_other_notations_as_they_are() {
        let shadows = "rgb(0, 0, 238) 1px, rgba(0, 0, 0, 0.3) 2px, rgba(9, 9, 9, 0) 3px, oklch(0.5 0.1 20) 4px";
        assert_eq!(with_hex_colours(shadows), "#0000ee 1px, #0000004d 2px, transparent 3px, oklch(0.5 0.1 20) 4px");
    }
}
