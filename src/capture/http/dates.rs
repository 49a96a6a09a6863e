//! Dates in the formats of .NET and Day.js, by way of `strftime`.

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::sources::http::{DateFormat, TimeUnit};

#[rustfmt::skip]
const COMMON_TOKENS: &[(&str, &str)] = &[
    ("MMMM", "%B"), ("MMM", "%b"), ("MM", "%m"), ("M", "%-m"), ("dddd", "%A"), ("ddd", "%a"), ("HH", "%H"), ("H", "%-H"),
    ("hh", "%I"), ("h", "%-I"), ("mm", "%M"), ("m", "%-M"), ("ss", "%S"), ("s", "%-S"), ("%", "%%"),
];
#[rustfmt::skip]
const DOTNET_TOKENS: &[(&str, &str)] = &[
    ("yyyy", "%Y"), ("yy", "%y"), ("dd", "%d"), ("d", "%-d"), ("fffffff", "%7f"), ("ffffff", "%6f"), ("fffff", "%5f"),
    ("ffff", "%4f"), ("fff", "%3f"), ("ff", "%2f"), ("f", "%1f"), ("tt", "%p"), ("zzz", "%:z"), ("zz", "%:::z"), ("K", "%:z"),
];
#[rustfmt::skip]
const DAYJS_TOKENS: &[(&str, &str)] = &[
    ("YYYY", "%Y"), ("YY", "%y"), ("DD", "%d"), ("D", "%-d"), ("d", "%w"), ("SSS", "%3f"), ("A", "%p"), ("a", "%P"),
    ("ZZ", "%z"), ("Z", "%:z"),
];
const ROUND_TRIP: &str = "%Y-%m-%dT%H:%M:%S.%7f%:z";
const RFC_1123: &str = "%a, %d %b %Y %H:%M:%S GMT";

pub fn format_date(
    now: Timestamp,
    format: &DateFormat,
    is_local: bool,
    offset: Option<(i64, TimeUnit)>,
) -> Result<String, String> {
    let mut time = now.to_zoned_datetime(if is_local { TimeZone::system() } else { TimeZone::UTC });
    if let Some((amount, unit)) = offset {
        time = span(amount, unit).and_then(|span| time.checked_add(span)).map_err(|_| "the offset is too large")?;
    }
    let pattern = match format {
        DateFormat::UnixSeconds => "%s".to_owned(),
        DateFormat::Iso8601 if is_local => "%Y-%m-%dT%H:%M:%S%:z".to_owned(),
        DateFormat::IsoTimestamp | DateFormat::Iso8601 => "%Y-%m-%dT%H:%M:%S.%3fZ".to_owned(),
        DateFormat::Rfc1123 if is_local => RFC_1123.replace("GMT", "%:::z"),
        DateFormat::Rfc1123 => RFC_1123.to_owned(),
        DateFormat::Pattern(pattern) => to_strftime(pattern),
    };
    jiff::fmt::strtime::format(pattern, &time).map_err(|error| error.to_string())
}

fn span(amount: i64, unit: TimeUnit) -> Result<Span, jiff::Error> {
    let span = Span::new();
    match unit {
        TimeUnit::Milliseconds => span.try_milliseconds(amount),
        TimeUnit::Seconds => span.try_seconds(amount),
        TimeUnit::Minutes => span.try_minutes(amount),
        TimeUnit::Hours => span.try_hours(amount),
        TimeUnit::Days => span.try_days(amount),
        TimeUnit::Weeks => span.try_weeks(amount),
        TimeUnit::Months => span.try_months(amount),
        TimeUnit::Years => span.try_years(amount),
    }
}

/// A pattern is Day.js if it has a token that .NET lacks.
fn to_strftime(pattern: &str) -> String {
    match pattern {
        "o" | "O" => return ROUND_TRIP.to_owned(),
        "r" | "R" => return RFC_1123.to_owned(),
        "s" => return "%Y-%m-%dT%H:%M:%S".to_owned(),
        "u" => return "%Y-%m-%d %H:%M:%SZ".to_owned(),
        _ => {}
    }
    let is_dayjs = ["YY", "DD", "SSS", "["].iter().any(|mark| pattern.contains(mark));
    let tokens = COMMON_TOKENS.iter().chain(if is_dayjs { DAYJS_TOKENS } else { DOTNET_TOKENS });
    let mut converted = String::new();
    let mut characters = pattern.chars();
    loop {
        let rest = characters.as_str();
        if let Some((token, directive)) = tokens.clone().find(|(token, _)| rest.starts_with(token)) {
            converted.push_str(directive);
            characters = rest[token.len()..].chars();
            continue;
        }
        let literal: String = match (characters.next(), is_dayjs) {
            (None, _) => return converted,
            (Some('['), true) => characters.by_ref().take_while(|c| *c != ']').collect(),
            (Some(quote @ ('\'' | '"')), false) => characters.by_ref().take_while(|c| *c != quote).collect(),
            (Some('\\'), false) => characters.by_ref().take(1).collect(),
            (Some(other), _) => other.into(),
        };
        converted.push_str(&literal.replace('%', "%%"));
    }
}
