//! `get` and `is`: one thing about the first element that matches.

use serde_json::{Value, json};

use crate::browser::BrowserResult;
use crate::capture::locate::{Needs, choose, read_first};
use crate::capture::visit::Visit;
use crate::sources::journey::{ElementRead, Locator, State};

pub async fn read(visit: &mut Visit<'_>, locator: &Locator, read: &ElementRead) -> BrowserResult<String> {
    if !matches!(read, ElementRead::Count | ElementRead::Is(State::Visible | State::Enabled)) {
        choose(visit, locator, Needs::ATTACHED).await?;
        visit.page.ensure_settled().await?;
    }
    let (what, name, absent) = match read {
        ElementRead::Count => ("", Value::Null, ""),
        ElementRead::Text => ("text", Value::Null, ""),
        ElementRead::Html => ("html", Value::Null, ""),
        ElementRead::Value => ("value", Value::Null, ""),
        ElementRead::Box => ("box", Value::Null, ""),
        ElementRead::Styles => ("styles", Value::Null, ""),
        ElementRead::Attribute(name) => ("attribute", json!(name), "null"),
        ElementRead::Is(state) => ("state", json!(state), "false"),
    };
    let matches = read_first(&visit.page, locator, what, name).await?.ok_or("no page is open".to_owned())?;
    Ok(if *read == ElementRead::Count { matches.count.to_string() } else { matches.value.unwrap_or(absent.into()) })
}
