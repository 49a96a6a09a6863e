//! Reads a page beyond its first state: what harms a visitor, what its controls open, and how they look when they are
//! hovered or focused. The work in the page is done by the scripts in `scripts/`.

mod control;
pub mod inspection;
pub mod looks;
mod markup_facts;
pub mod operating;
pub mod probe;
mod trigger;
mod unseen;

use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

pub use self::control::{Control, Gesture};
pub use self::trigger::Trigger;
pub use self::unseen::Unseen;
use crate::browser::{BrowserResult, Page};

static SCRIPTS: LazyLock<String> = LazyLock::new(|| {
    [
        include_str!("scripts/survey.js"),
        include_str!("scripts/disclosure.js"),
        include_str!("scripts/controls.js"),
        include_str!("scripts/unseen.js"),
        include_str!("scripts/contrast.js"),
        include_str!("scripts/harm.js"),
        include_str!("scripts/operating.js"),
        include_str!("scripts/looks.js"),
        include_str!("scripts/install.js"),
    ]
    .concat()
});

/// Few pages need the scripts, so a document gets them only now.
async fn install(page: &Page<'_>) -> BrowserResult {
    page.run_function(&format!("{}\nhelpers.states ??= installStates();", *SCRIPTS)).await
}

/// The body of a function that calls what `install.js` gives, such as `operating.aim`, with a tuple of arguments.
fn call_of(name: &str, arguments: impl Serialize) -> String {
    format!(r#"return window[Symbol.for("journeys")].states.{name}(...{} ?? []);"#, json!(arguments))
}

async fn call<T: DeserializeOwned>(page: &Page<'_>, name: &str, arguments: impl Serialize) -> BrowserResult<T> {
    page.run_function(&call_of(name, arguments)).await
}
