//! The scripts that every document gets before its own, and how they are called.

use std::sync::LazyLock;

use serde::Serialize;

/// Where `install.js` leaves our helpers in each document.
pub const HELPERS: &str = r#"window[Symbol.for("journeys")]"#;

/// A page may declare globals with these names, as in `var URL = "/api"`. Our scripts keep the browser's own.
const BUILTINS: &str = "{ CSS, Element, Map, Node, NodeFilter, Range, RegExp, Set, Text, URL }";

/// Where [`LIBRARY`] leaves what [`ScriptSettings::script`] calls.
const INSTALLER: &str = r#"window[Symbol.for("journeys.install")]"#;

/// Its text never changes, so a tab compiles it once for all its documents.
pub static LIBRARY: LazyLock<String> = LazyLock::new(|| {
    let scripts = [
        include_str!("clock.js"),
        include_str!("settle.js"),
        include_str!("elements.js"),
        include_str!("picture.js"),
        include_str!("scrolling.js"),
        include_str!("performance.js"),
        include_str!("covers.js"),
        include_str!("live.js"),
        include_str!("lost_files.js"),
        include_str!("parser_pauses.js"),
        include_str!("install.js"),
    ]
    .concat();
    format!("(({BUILTINS}) => {{{scripts}\n{INSTALLER} = (settings) => install(settings, {BUILTINS});}})(window);")
});

/// The argument of `install.js`.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScriptSettings {
    pub epoch: Option<i64>,
    pub seed: Option<u32>,
    pub horizon: u32,
    /// Nothing is drawn until a step needs it.
    pub defers_painting: bool,
}

impl ScriptSettings {
    /// To run after [`LIBRARY`].
    pub fn script(&self) -> String {
        let settings = serde_json::to_string(self).expect("a clock is plain data");
        format!("{INSTALLER}({settings}); delete {INSTALLER};")
    }
}

/// A call of one of our helpers, such as `clock.setHorizon`, with a tuple of arguments.
pub fn helper_call(name: &str, arguments: impl Serialize) -> String {
    format!("{HELPERS}?.{name}(...{} ?? [])", serde_json::to_string(&arguments).expect("arguments are plain data"))
}

pub fn function_call(body: &str) -> String {
    format!("(({BUILTINS}) => {{{body}\n}})({HELPERS}.builtins)")
}

pub fn audit_call(axe: &str, within: Option<&str>) -> String {
    // axe measures colours, so a fade must be over; and it must not register with the page's module loader.
    format!(
        "(() => {{ const define = undefined, module = undefined; {HELPERS}.settling.finishAnimations(Infinity);\n\
         {axe}\n{}\nreturn audit(window.axe, {HELPERS}.elements, {}); }})()",
        include_str!("audit.js"),
        serde_json::Value::from(within),
    )
}
