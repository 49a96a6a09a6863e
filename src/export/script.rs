//! Pieces of generated code. Text from a user's file gets into it only through [`string`] and [`comment`].

use std::sync::LazyLock;

use regex::Regex;

use crate::support::regexes::expression;
use crate::support::wording::printable;

/// Code, or why there can be none.
pub(super) type Code = Result<String, String>;

pub(super) fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn strings(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    array(texts.into_iter().map(|text| string(text.as_ref())))
}

pub(super) fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

/// The fields that have a value, as an object; nothing if none has.
pub(super) fn object<const N: usize>(fields: [(&str, Option<String>); N]) -> Option<String> {
    let fields: Vec<_> = fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?))).collect();
    (!fields.is_empty()).then(|| format!("{{ {} }}", fields.join(", ")))
}

/// The value of an option that is off unless given.
pub(super) fn if_true(on: bool) -> Option<String> {
    on.then(|| "true".to_owned())
}

pub(super) fn call(function: &str, arguments: impl IntoIterator<Item = Option<String>>) -> String {
    format!("{function}({})", arguments.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

pub(super) fn secret(name: &str) -> String {
    format!("visit.secrets.read({})", string(name))
}

/// A word that may be `$env:NAME`.
pub(super) fn text_or_secret(word: &str) -> String {
    word.strip_prefix("$env:").map_or_else(|| string(word), secret)
}

pub(super) fn regexp(source: String, ignore_case: bool) -> String {
    call("new RegExp", [Some(source), ignore_case.then(|| string("i"))])
}

/// Refuses the syntax that JavaScript lacks or, worse, reads as something else.
pub(super) fn user_regexp(source: &str, ignore_case: bool) -> Code {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let foreign = r"\\[AzZpPhHGKRae]|\\[xu]\{|\(\?[^:=!<]|\[:\^?[a-z]+:\]";
        expression(&format!(r"({foreign})|\\."))
    });
    let (source, ignore_case) = source.strip_prefix("(?i)").map_or((source, ignore_case), |rest| (rest, true));
    match TOKEN.captures_iter(source).find_map(|token| token.get(1)) {
        Some(foreign) => Err(format!("monitors use JavaScript's regular expressions, which lack {}", foreign.as_str())),
        None => Ok(regexp(text_or_secret(source), ignore_case)),
    }
}

pub(super) fn comment(text: &str) -> String {
    format!("  // {}\n", printable(text))
}

pub(super) fn step(name: &str, statements: &[String]) -> String {
    let body: String = statements.iter().map(|statement| format!("    {statement};\n")).collect();
    format!("  step({}, visit.guarded(async () => {{\n{body}  }}));\n", string(name))
}
