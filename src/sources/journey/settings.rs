//! `set …`, and the values that flags and `journeys.toml` share with it.

use std::fmt;
use std::str::FromStr;

use super::arguments::{Parsed, decimal, integer, text_or_secret, unknown, usage};
use super::syntax::{ColorScheme, Device, Setting, Viewport};

const FORMS: [(&str, &str); 8] = [
    ("viewport", "WIDTH HEIGHT [SCALE], all above 0"),
    ("media", "dark|light|print"),
    ("device", "NAME, in quotes if the name has spaces"),
    ("geo", "LATITUDE LONGITUDE, within 90 and 180 degrees of 0"),
    ("offline", "[on|off]"),
    ("headers", "'{\"name\": \"value\"}', a JSON object of strings in single quotes"),
    ("useragent", "TEXT, in quotes if the text has spaces"),
    ("credentials", "USER $env:NAME, so that the password stays out of the file"),
];

pub(super) fn parse(words: &[&str]) -> Parsed<Setting> {
    let setting = match words {
        ["viewport", width, height] => viewport(width, height, "1").map(Setting::Viewport),
        ["viewport", width, height, scale] => viewport(width, height, scale).map(Setting::Viewport),
        ["media", "print"] => Some(Setting::Print),
        ["media", scheme] => scheme.parse().ok().map(Setting::ColorScheme),
        ["device", name] => Some(Setting::Device(device(name)?)),
        ["geo", latitude, longitude] => degrees(latitude, 90.0)
            .zip(degrees(longitude, 180.0))
            .map(|(latitude, longitude)| Setting::Geolocation { latitude, longitude }),
        ["offline"] => Some(Setting::Offline(None)),
        ["offline", state @ ("on" | "off")] => Some(Setting::Offline(Some(*state == "on"))),
        ["headers", json] => headers(json).map(Setting::Headers),
        ["useragent", text] if !text.trim().is_empty() => Some(Setting::UserAgent((*text).to_owned())),
        ["credentials", user, password] if password.starts_with("$env:") => {
            Some(Setting::Credentials { user: text_or_secret(user)?, password: text_or_secret(password)? })
        }
        _ => None,
    };
    let name = words.first().copied().unwrap_or_default();
    match (setting, FORMS.iter().find(|(known, _)| *known == name)) {
        (Some(setting), _) => Ok(setting),
        (None, Some((_, form))) => usage(&format!("set {name} {form}")),
        (None, None) => unknown("setting", name, &FORMS.map(|(name, _)| name)),
    }
}

fn viewport(width: &str, height: &str, scale: &str) -> Option<Viewport> {
    let viewport = Viewport { width: integer(width).ok()?, height: integer(height).ok()?, scale: decimal(scale)? };
    (viewport.width > 0 && viewport.height > 0 && viewport.scale > 0.0).then_some(viewport)
}

fn degrees(word: &str, limit: f64) -> Option<f64> {
    decimal(word).filter(|degrees| degrees.abs() <= limit)
}

fn headers(json: &str) -> Option<Vec<(String, String)>> {
    let object: serde_json::Map<String, serde_json::Value> = serde_json::from_str(json).ok()?;
    object.into_iter().map(|(name, value)| Some((name, value.as_str()?.to_owned()))).collect()
}

fn device(name: &str) -> Parsed<&'static Device> {
    match DEVICES.iter().find(|device| device.name.eq_ignore_ascii_case(name)) {
        Some(device) => Ok(device),
        None => unknown("device", name, &DEVICES.each_ref().map(|device| device.name)),
    }
}

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
/// Chrome on Android gives the same system version and model on every phone.
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 \
    (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";

static DEVICES: [Device; 13] = [
    // As a comparison reads pages on a phone.
    Device { name: "phone", viewport: Viewport::PHONE, mobile: true, user_agent: None },
    mobile("iPhone 12", 390, 844, 3.0, IPHONE),
    mobile("iPhone 13", 390, 844, 3.0, IPHONE),
    mobile("iPhone 14", 390, 844, 3.0, IPHONE),
    mobile("iPhone 15", 393, 852, 3.0, IPHONE),
    mobile("iPhone 15 Pro Max", 430, 932, 3.0, IPHONE),
    mobile("iPhone SE", 375, 667, 2.0, IPHONE),
    mobile("Pixel 5", 393, 851, 2.75, ANDROID),
    mobile("Pixel 7", 412, 915, 2.625, ANDROID),
    mobile("Galaxy S9+", 320, 658, 4.5, ANDROID),
    mobile("iPad Mini", 768, 1024, 2.0, IPAD),
    mobile("iPad Pro 11", 834, 1194, 2.0, IPAD),
    Device {
        name: "Desktop Chrome",
        viewport: Viewport { width: 1280, height: 720, scale: 1.0 },
        mobile: false,
        user_agent: None,
    },
];

const fn mobile(name: &'static str, width: u32, height: u32, scale: f64, user_agent: &'static str) -> Device {
    Device { name, viewport: Viewport { width, height, scale }, mobile: true, user_agent: Some(user_agent) }
}

impl FromStr for Viewport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (size, scale) = text.split_once('@').unwrap_or((text, "1"));
        size.split_once(['x', 'X'])
            .and_then(|(width, height)| viewport(width, height, scale))
            .ok_or_else(|| format!("'{text}' is not a viewport: write 1280x800, or 390x844@3 with a scale"))
    }
}

impl fmt::Display for Viewport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)?;
        if self.scale == 1.0 { Ok(()) } else { write!(f, "@{}", self.scale) }
    }
}

impl FromStr for ColorScheme {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "light" => Ok(ColorScheme::Light),
            "dark" => Ok(ColorScheme::Dark),
            _ => Err(format!("'{text}' is not a colour scheme: write light or dark")),
        }
    }
}

impl fmt::Display for ColorScheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ColorScheme::Light => "light",
            ColorScheme::Dark => "dark",
        })
    }
}
