//! What stands between `{{` and `}}`.

use super::grammar::{Rule, classify, parse_all, unquote};
use super::syntax::*;
use crate::support::json::{PathStep, parse_path};
use crate::support::wording::{cut, did_you_mean};

const MAX_RANDOM_LENGTH: usize = 1 << 20;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LETTERS_AND_DIGITS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const DYNAMIC_NAMES: [&str; 16] = [
    "guid",
    "uuid",
    "randomInt",
    "timestamp",
    "isoTimestamp",
    "datetime",
    "localDatetime",
    "processEnv",
    "dotenv",
    "random.uuid",
    "random.integer",
    "random.float",
    "random.email",
    "random.alphabetic",
    "random.alphanumeric",
    "random.hexadecimal",
];

pub fn parse_template(text: &str) -> Result<Template, String> {
    let Some(pairs) = text.contains("{{").then(|| parse_all(Rule::template, text)).flatten() else {
        return Ok(Template(vec![Part::Text(text.to_owned())]));
    };
    let parts = pairs.filter_map(|pair| match pair.as_rule() {
        Rule::text => Some(Ok(Part::Text(pair.as_str().to_owned()))),
        Rule::placeholder => Some(parse_reference(pair.as_str()).map(Part::Reference)),
        _ => None,
    });
    parts.collect::<Result<_, _>>().map(Template)
}

fn parse_reference(placeholder: &str) -> Result<Reference, String> {
    let inside = placeholder[2..placeholder.len() - 2].trim();
    let (percent_encoded, inside) = inside.strip_prefix('%').map_or((false, inside), |rest| (true, rest));
    let source = match classify(Rule::reference, inside) {
        (Rule::variable_name, _) => Ok(Source::Variable(inside.to_owned())),
        (Rule::dynamic, [name, arguments, _, _]) => parse_dollar(name, arguments),
        (Rule::exchange, [name, side, part, rest]) => parse_selector(part, rest).map(|selector| {
            let side = if side == "request" { Side::Request } else { Side::Response };
            Source::Exchange { name: name.to_owned(), side, selector }
        }),
        _ => Err("a reference holds one name, with no spaces".to_owned()),
    };
    let source = source.map_err(|cause| format!("{}: {cause}", cut(placeholder, 80)))?;
    Ok(Reference { written: ["{{", inside, "}}"].concat(), percent_encoded, source })
}

fn parse_selector(part: &str, rest: &str) -> Result<Selector, String> {
    let path = match (part, rest) {
        ("headers", "") => return Err("name the header, as in login.response.headers.Location".into()),
        ("headers", name) => return Ok(Selector::Header(name.to_owned())),
        (_, "" | "*") => return Ok(Selector::WholeBody),
        _ if rest.starts_with('/') => return Err("XPath is not supported: only JSON bodies have paths".into()),
        _ if rest.starts_with('$') => parse_path(rest)?,
        _ if rest.starts_with('[') => parse_path(&format!("${rest}"))?,
        _ => parse_path(&format!("$.{rest}"))?,
    };
    if path.iter().all(|step| matches!(step, PathStep::Key(_) | PathStep::Index(_))) {
        Ok(Selector::Json(path))
    } else {
        Err("a reference needs one value, so its path cannot hold * or ..".into())
    }
}

fn parse_dollar(name: &str, arguments: &str) -> Result<Source, String> {
    let secret_name = || match arguments.strip_prefix('%') {
        _ if arguments.is_empty() || arguments.contains(char::is_whitespace) => Err(format!("${name} needs one name")),
        Some(variable) => Ok(SecretName::InVariable(variable.to_owned())),
        None => Ok(SecretName::Literal(arguments.to_owned())),
    };
    match (name, name.strip_prefix("env.")) {
        ("processEnv", _) => secret_name().map(Source::ProcessEnv),
        ("dotenv", _) => secret_name().map(Source::Dotenv),
        (_, Some(variable)) if !variable.is_empty() && arguments.is_empty() => {
            Ok(Source::ProcessEnv(SecretName::Literal(variable.to_owned())))
        }
        ("secret" | "aadToken" | "aadV2Token" | "oidcAccessToken" | "auth.token" | "auth.idToken", _) => Err(format!(
            "${name} is not supported: put the value in an environment variable and write {{{{$processEnv NAME}}}}"
        )),
        ("shared", _) => Err("define it under \"$shared\" in http-client.env.json and use its plain name".into()),
        _ => parse_dynamic(name, arguments).map(Source::Dynamic),
    }
}

fn parse_dynamic(name: &str, arguments: &str) -> Result<Dynamic, String> {
    let characters = |alphabet| match numbers(arguments).as_deref() {
        Some(&[length]) if length <= MAX_RANDOM_LENGTH => Ok(Dynamic::Characters { alphabet, length }),
        _ => Err(format!("give a length of at most {MAX_RANDOM_LENGTH}, as in ${name}(8)")),
    };
    match name {
        "guid" | "uuid" | "random.uuid" | "random.email" | "isoTimestamp" if !arguments.is_empty() => {
            Err(format!("${name} takes no arguments"))
        }
        "guid" | "uuid" | "random.uuid" => Ok(Dynamic::Uuid),
        "random.email" => Ok(Dynamic::Email),
        "randomInt" => range(arguments, 0..i32::MAX.into()).map(Dynamic::Integer),
        "random.integer" => range(arguments, 0..1000).map(Dynamic::Integer),
        "random.float" => range(arguments, 0.0..1000.0).map(Dynamic::Float),
        "random.alphabetic" => characters(LETTERS),
        "random.alphanumeric" => characters(LETTERS_AND_DIGITS),
        "random.hexadecimal" => characters("0123456789abcdef"),
        "isoTimestamp" => Ok(Dynamic::Date { format: DateFormat::IsoTimestamp, is_local: false, offset: None }),
        "timestamp" | "datetime" | "localDatetime" => parse_date(name, arguments).ok_or_else(|| {
            let format = if name == "timestamp" { "" } else { "iso8601, rfc1123 or a quoted pattern, then " };
            format!("${name} takes {format}an offset such as -3 h (units: ms s m h d w M y)")
        }),
        _ => Err(format!("there is no dynamic value ${}{}", cut(name, 40), did_you_mean(name, DYNAMIC_NAMES))),
    }
}

/// `1 9` or `(1, 9)`.
fn numbers<T: std::str::FromStr>(arguments: &str) -> Option<Vec<T>> {
    arguments.split(['(', ')', ',', ' ', '\t']).filter(|word| !word.is_empty()).map(|word| word.parse().ok()).collect()
}

fn range<T>(arguments: &str, default: std::ops::Range<T>) -> Result<std::ops::Range<T>, String>
where
    T: std::str::FromStr + PartialOrd + Copy,
{
    match numbers(arguments).as_deref() {
        Some([]) => Ok(default),
        Some(&[min, max]) if min < max => Ok(min..max),
        _ => Err("give a minimum and a larger maximum, or neither".into()),
    }
}

fn parse_date(name: &str, arguments: &str) -> Option<Dynamic> {
    let (mut format, mut amount, mut offset) = (None, 0, None);
    for pair in parse_all(Rule::date_arguments, arguments)? {
        let text = pair.as_str();
        match pair.as_rule() {
            Rule::named_format if text.eq_ignore_ascii_case("rfc1123") => format = Some(DateFormat::Rfc1123),
            Rule::named_format => format = Some(DateFormat::Iso8601),
            Rule::quoted => format = Some(DateFormat::Pattern(unquote(text).to_owned())),
            Rule::amount => amount = text.parse().ok()?,
            Rule::unit => offset = Some((amount, time_unit(text))),
            _ => {}
        }
    }
    let format = match (name, format) {
        ("timestamp", Some(_)) => return None,
        ("timestamp", None) => DateFormat::UnixSeconds,
        (_, format) => format.unwrap_or(DateFormat::Iso8601),
    };
    Some(Dynamic::Date { format, is_local: name == "localDatetime", offset })
}

fn time_unit(symbol: &str) -> TimeUnit {
    match symbol {
        "ms" => TimeUnit::Milliseconds,
        "s" => TimeUnit::Seconds,
        "m" => TimeUnit::Minutes,
        "h" => TimeUnit::Hours,
        "d" => TimeUnit::Days,
        "w" => TimeUnit::Weeks,
        "M" => TimeUnit::Months,
        _ => TimeUnit::Years,
    }
}
