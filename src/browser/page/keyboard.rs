//! Key presses and typed text.

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType, InsertTextParams};
use chromiumoxide::keys::get_key_definition;

use super::Page;
use crate::browser::error::{BrowserResult, unless_gone};

const SHIFT: i64 = 8;
/// Each key with its bit in the protocol's `modifiers`, and the names that a chord may give it.
const MODIFIERS: [(&str, i64, &[&str]); 4] = [
    ("Alt", 1, &["alt", "option"]),
    ("Control", 2, &["control", "ctrl"]),
    ("Meta", 4, &["meta", "cmd", "command"]),
    ("Shift", SHIFT, &["shift"]),
];
const NAMED_KEYS: [(&str, &str); 14] = [
    ("Enter", "return"),
    ("Tab", ""),
    ("Escape", "esc"),
    ("Backspace", ""),
    ("Delete", ""),
    (" ", "space"),
    ("ArrowUp", "up"),
    ("ArrowDown", "down"),
    ("ArrowLeft", "left"),
    ("ArrowRight", "right"),
    ("Home", ""),
    ("End", ""),
    ("PageUp", ""),
    ("PageDown", ""),
];

impl Page<'_> {
    /// All at once, as a paste does.
    pub async fn insert_text(&self, text: String) -> BrowserResult {
        self.tab.session.call(InsertTextParams::new(text)).await.map(drop)
    }

    pub async fn type_keys(&self, text: &str) -> BrowserResult {
        for character in text.chars() {
            self.stroke(&if character == '\n' { "Enter".into() } else { character.to_string() }, 0).await?;
        }
        Ok(())
    }

    pub async fn press_chord(&self, chord: &str) -> BrowserResult {
        let (held, key) = match chord.strip_suffix("++") {
            Some(held) => (held, "+"),
            None => chord.rsplit_once('+').filter(|_| chord != "+").unwrap_or(("", chord)),
        };
        let modifier = |name: &str| MODIFIERS.iter().find(|(.., names)| names.contains(&&*name.to_lowercase()));
        let held = held.split_terminator('+').map(|name| modifier(name).ok_or(format!("{name} is not a modifier key")));
        let held = held.collect::<Result<Vec<_>, _>>()?;
        let is_called =
            |(name, alias): &&(&str, &str)| key.eq_ignore_ascii_case(name) || key.eq_ignore_ascii_case(alias);
        let key = match NAMED_KEYS.iter().find(is_called).map(|named| named.0).or(modifier(key).map(|it| it.0)) {
            Some(name) if !key.is_empty() => name,
            _ if key.chars().count() == 1 => key,
            _ => {
                return Err(
                    format!("'{key}' is not a key: write one character, or a name such as Enter or ArrowDown").into()
                );
            }
        };
        let mut modifiers = 0;
        for (name, bit, _) in &held {
            modifiers |= bit;
            self.key_event(DispatchKeyEventType::RawKeyDown, name, modifiers).await?;
        }
        let shifted = if modifiers == SHIFT && key.chars().count() == 1 { key.to_uppercase() } else { key.to_owned() };
        self.stroke(&shifted, modifiers).await?;
        for (name, bit, _) in held.iter().rev() {
            modifiers &= !bit;
            self.key_event(DispatchKeyEventType::KeyUp, name, modifiers).await?;
        }
        Ok(())
    }

    async fn stroke(&self, key: &str, modifiers: i64) -> BrowserResult {
        self.key_event(DispatchKeyEventType::KeyDown, key, modifiers).await?;
        self.key_event(DispatchKeyEventType::KeyUp, key, modifiers).await
    }

    async fn key_event(&self, kind: DispatchKeyEventType, key: &str, modifiers: i64) -> BrowserResult {
        let definition = get_key_definition(key);
        let text = if key == "Enter" { Some("\r") } else { Some(key).filter(|key| key.chars().count() == 1) };
        // With Control, Alt or Meta held, a key is a shortcut and enters nothing.
        let enters_text = kind == DispatchKeyEventType::KeyDown && modifiers & !SHIFT == 0;
        let event = DispatchKeyEventParams {
            modifiers: Some(modifiers),
            key: Some(key.to_owned()),
            code: definition.map(|definition| definition.code.to_owned()),
            windows_virtual_key_code: definition.map(|definition| definition.key_code),
            text: text.filter(|_| enters_text).map(str::to_owned),
            ..DispatchKeyEventParams::new(kind)
        };
        unless_gone(self.tab.session.call(event).await).map(drop)
    }
}
