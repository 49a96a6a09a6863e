//! Locators and keys by Playwright's names for them.

use super::script::{Code, call, if_true, object, string};
use crate::sources::journey::Locator;

/// The roles that Playwright computes. Chrome has more, such as `StaticText`.
const ARIA_ROLES: &str = "alert alertdialog application article banner blockquote button caption cell checkbox code \
    columnheader combobox complementary contentinfo definition deletion dialog document emphasis feed figure form \
    grid gridcell group heading img insertion link list listbox listitem log main mark marquee math menu menubar \
    menuitem menuitemcheckbox menuitemradio meter navigation note option paragraph progressbar radio radiogroup \
    region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript \
    superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem";

/// Playwright's name first, then the other spellings.
const MODIFIERS: [&str; 4] = ["Shift", "Control Ctrl", "Alt Option", "Meta Cmd Command"];
const KEYS: [&str; 14] = [
    "Enter Return",
    "Tab",
    "Escape Esc",
    "Backspace",
    "Delete",
    "Space",
    "ArrowUp Up",
    "ArrowDown Down",
    "ArrowLeft Left",
    "ArrowRight Right",
    "Home",
    "End",
    "PageUp",
    "PageDown",
];

/// Every match of the locator.
pub(super) fn all(locator: &Locator) -> Code {
    let by = |method: &str, value: &str, name: Option<&str>, exact: bool| {
        let options = object([("name", name.map(string)), ("exact", if_true(exact))]);
        call(&format!("page.{method}"), [Some(string(value)), options])
    };
    Ok(match locator {
        Locator::Css { value } => by("locator", value, None, false),
        Locator::Nth { value, index } => format!("{}.nth({index})", by("locator", value, None, false)),
        Locator::Role { value, name, exact } => by("getByRole", aria_role(value)?, name.as_deref(), *exact),
        Locator::Text { value, exact } => by("getByText", value, None, *exact),
        Locator::Label { value, exact } => by("getByLabel", value, None, *exact),
        Locator::Attribute { attribute: "alt", value, exact } => by("getByAltText", value, None, *exact),
        Locator::Attribute { attribute: "title", value, exact } => by("getByTitle", value, None, *exact),
        Locator::Attribute { value, exact, .. } => by("getByPlaceholder", value, None, *exact),
        Locator::TestId { value } => by("getByTestId", value, None, false),
    })
}

pub(super) fn first(locator: &Locator) -> Code {
    Ok(format!("{}.first()", all(locator)?))
}

pub(super) fn shown(locator: &Locator) -> Code {
    Ok(format!("shown({})", all(locator)?))
}

pub(super) fn ready(locator: &Locator) -> Code {
    Ok(format!("ready({})", all(locator)?))
}

fn aria_role(role: &str) -> Result<&'static str, String> {
    let wanted = if role.eq_ignore_ascii_case("image") { "img" } else { role };
    let known = ARIA_ROLES.split(' ').find(|known| known.eq_ignore_ascii_case(wanted));
    known.ok_or_else(|| format!("monitors know ARIA's roles only, and '{role}' is none; use a selector or 'find text'"))
}

pub(super) fn press(chord: &str) -> Code {
    let name_in = |table: &[&'static str], word: &str| {
        let spellings = table.iter().find(|names| names.split(' ').any(|name| name.eq_ignore_ascii_case(word)));
        spellings.and_then(|names| names.split(' ').next()).ok_or_else(|| format!("'{word}' is not a known key"))
    };
    // The key itself may be `+`.
    let last_joint = chord.strip_suffix('+').unwrap_or(chord).rfind('+').map_or(0, |index| index + 1);
    let (modifiers, key) = chord.split_at(last_joint);
    let mut names =
        modifiers.split_terminator('+').map(|word| name_in(&MODIFIERS, word)).collect::<Result<Vec<_>, _>>()?;
    let is_character = key.chars().count() == 1;
    if is_character && !key.is_ascii() && names.is_empty() {
        return Ok(format!("await page.keyboard.type({})", string(key)));
    }
    names.push(if is_character && key.is_ascii() { key } else { name_in(&KEYS, key)? });
    Ok(format!("await page.keyboard.press({})", string(&names.join("+"))))
}
