//! `network …`, and the filters that it shares with `expect request`.

use std::ops::RangeInclusive;

use super::arguments::{Arguments, Flags, Parsed, artifact_path, decimal, is_digits, usage};
use super::expected::expected;
use super::syntax::{Command, Comparison, Log, Read, RequestFilter, UrlFilter};

const LISTING_FLAGS: Flags = Flags {
    switches: &["--clear", "--failed", "--strict"],
    with_value: &["--filter", "--type", "--method", "--status"],
};

pub(super) fn network(words: &[&str]) -> Parsed<Command> {
    match words {
        ["requests", rest @ ..] => listing(rest),
        ["har", "start"] => Ok(Command::HarStart),
        ["har", "stop", path] => artifact_path(path).map(Command::HarStop),
        _ => usage("network requests [FILTERS] | network har start | network har stop FILE"),
    }
}

fn listing(words: &[&str]) -> Parsed<Command> {
    let arguments = LISTING_FLAGS.take_only("network requests", words)?;
    if !arguments.positional.is_empty() {
        return usage("network requests [--filter URL] [--type A,B] [--method M] [--status S] [--failed] [--strict]");
    }
    let url = match arguments.value("--filter") {
        Some(glob) if glob.contains('*') => Some(UrlFilter::Glob(glob.parse()?)),
        text => text.map(|text| UrlFilter::Substring(text.to_owned())),
    };
    let (filter, strict) = (filter(url, &arguments)?, arguments.has("--strict"));
    match arguments.has("--clear") {
        true if strict || filter.failed => Err("--clear lists nothing, so it takes no --failed or --strict".into()),
        true => Ok(Command::Clear(Log::Requests)),
        false => Ok(Command::Read(Read::Requests { filter, strict })),
    }
}

pub(super) fn expected_request(glob: &str, arguments: &Arguments) -> Parsed<RequestFilter> {
    filter(Some(UrlFilter::Glob(glob.parse()?)), arguments)
}

fn filter(url: Option<UrlFilter>, arguments: &Arguments) -> Parsed<RequestFilter> {
    let body = match (arguments.value("--body-contains"), arguments.value("--body-regex")) {
        (Some(_), Some(_)) => return Err("choose one of --body-contains and --body-regex".into()),
        (Some(text), None) => Some(expected(text, Comparison::Contains, false)?),
        (None, Some(regex)) => Some(expected(regex, Comparison::Regex, false)?),
        (None, None) => None,
    };
    let types = arguments.value("--type").unwrap_or_default().split(',').map(str::trim);
    Ok(RequestFilter {
        url,
        method: arguments.value("--method").map(str::to_ascii_uppercase),
        types: types.filter(|name| !name.is_empty()).map(str::to_ascii_lowercase).collect(),
        status: arguments.value("--status").map(statuses).transpose()?,
        failed: arguments.has("--failed"),
        larger_than: arguments.value("--larger-than").map(size).transpose()?,
        body,
    })
}

fn statuses(word: &str) -> Parsed<RangeInclusive<u16>> {
    let code = |text: &str| text.parse::<u16>().ok().filter(|code| is_digits(text) && (100..=999).contains(code));
    let range = match word.to_ascii_lowercase().as_bytes() {
        [class @ b'1'..=b'5', b'x', b'x'] => Some(u16::from(class - b'0') * 100).map(|first| (first, first + 99)),
        _ => {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            code(first).zip(code(last)).filter(|(first, last)| first <= last)
        }
    };
    range.map(|(first, last)| first..=last).ok_or_else(|| format!("--status takes 404, 4xx or 400-499, not '{word}'"))
}

fn size(word: &str) -> Parsed<u64> {
    let lower = word.to_ascii_lowercase();
    let units = [("kb", 1024.0), ("mb", 1024.0 * 1024.0), ("b", 1.0), ("", 1.0)];
    let bytes = units.iter().find_map(|(unit, factor)| Some(decimal(lower.strip_suffix(unit)?)? * factor));
    let bytes = bytes.filter(|bytes| *bytes >= 0.0).map(|bytes| bytes as u64);
    bytes.ok_or_else(|| format!("--larger-than takes a size such as 500, 32kb or 1.5mb, not '{word}'"))
}
