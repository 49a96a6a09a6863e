//! The scripts that every document gets before its own, and how they are called.

use std::sync::LazyLock;

use serde::Serialize;

/// Where `install.js` leaves our helpers in each document.
pub const HELPERS: &str = r#"window[Symbol.for("journeys")]"#;

static SCRIPTS: LazyLock<String> = LazyLock::new(|| {
    [
        include_str!("scripts/clock.js"),
        include_str!("scripts/settle.js"),
        include_str!("scripts/elements.js"),
        include_str!("scripts/picture.js"),
        include_str!("scripts/scrolling.js"),
        include_str!("scripts/performance.js"),
        include_str!("scripts/covers.js"),
        include_str!("scripts/lost_files.js"),
        include_str!("scripts/install.js"),
    ]
    .concat()
});

/// The argument of `install.js`.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct PageSetup {
    pub epoch: Option<i64>,
    pub seed: Option<u32>,
    pub horizon: u32,
    /// Nothing is drawn until a step needs it.
    pub veiled: bool,
}

impl PageSetup {
    pub fn script(&self) -> String {
        let settings = serde_json::to_string(self).expect("a clock is plain data");
        format!("(() => {{{}\ninstall({settings});}})()", *SCRIPTS)
    }
}

/// A call of one of our helpers, such as `clock.setHorizon`, with a tuple of arguments.
pub fn helper_call(name: &str, arguments: impl Serialize) -> String {
    format!("{HELPERS}?.{name}(...{} ?? [])", serde_json::to_string(&arguments).expect("arguments are plain data"))
}
