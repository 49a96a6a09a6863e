//! Finds a command by its name, and parses those that act on the page.

use super::arguments::{
    Flags, Parsed, artifact_path, integer, is_digits, path_below, selector, text_or_secret, unknown, usage,
};
use super::locator::{self, css};
use super::syntax::{
    Action, Command, ElementRead, HistoryMove, LoadState, Locator, Log, PerformanceKind, Read, Screenshot,
    ScreenshotArea, Wait,
};
use super::{expect, reads, requests, settings};
use crate::support::wording::did_you_mean;

/// Every word that may start a line, for hints.
const NAMES: &str = "a11y allow back check checkpoint click console dblclick dialog drag end errors expect feature fill find \
    focus forward get goto hover if is key keyboard links metrics navigate network open press reload screenshot scroll \
    scrollinto scrollintoview select set snapshot tab timings type uncheck upload vitals wait";

const DEFAULT_SCROLL_PIXELS: u32 = 300;

pub(super) fn parse_command(name: &str, words: &[&str]) -> Parsed<Command> {
    let act = |action| match words {
        [target] => Ok(Command::Act(css(target)?, action)),
        _ => usage(&format!("{name} SELECTOR, in quotes if the selector has spaces")),
    };
    let history = |direction| if words.is_empty() { Ok(Command::History(direction)) } else { usage(name) };
    match (name, words) {
        ("open" | "goto" | "navigate", [url]) => Ok(Command::Open((*url).to_owned())),
        ("open" | "goto" | "navigate", _) => usage(&format!("{name} URL")),
        ("back", _) => history(HistoryMove::Back),
        ("forward", _) => history(HistoryMove::Forward),
        ("reload", _) => history(HistoryMove::Reload),
        ("click", _) => act(Action::Click),
        ("dblclick", _) => act(Action::DoubleClick),
        ("hover", _) => act(Action::Hover),
        ("check", _) => act(Action::SetChecked(true)),
        ("uncheck", _) => act(Action::SetChecked(false)),
        ("focus", _) => act(Action::Focus),
        ("scrollintoview" | "scrollinto", _) => act(Action::ScrollIntoView),
        ("fill", [target, text]) => Ok(Command::Act(css(target)?, Action::Fill(text_or_secret(text)?))),
        ("type", [target, text]) => Ok(Command::Act(css(target)?, Action::Type(text_or_secret(text)?))),
        ("fill" | "type", _) => usage(&format!("{name} SELECTOR TEXT, each in quotes if it has spaces")),
        ("select", [target, values @ ..]) if !values.is_empty() => {
            let values = values.iter().map(|value| text_or_secret(value)).collect::<Parsed<_>>()?;
            Ok(Command::Act(css(target)?, Action::Select(values)))
        }
        ("select", _) => usage("select SELECTOR VALUE..."),
        ("upload", [target, files @ ..]) if !files.is_empty() => {
            let files = files.iter().map(|file| path_below("the journey's folder", file)).collect::<Parsed<_>>()?;
            Ok(Command::Act(css(target)?, Action::Upload(files)))
        }
        ("upload", _) => usage("upload SELECTOR FILE..."),
        ("drag", [from, to]) => Ok(Command::Drag { from: css(from)?, to: css(to)? }),
        ("drag", _) => usage("drag FROM_SELECTOR TO_SELECTOR"),
        ("press" | "key", [chord]) => Ok(Command::Press((*chord).to_owned())),
        ("press" | "key", _) => usage(&format!("{name} KEY, such as Enter or Control+a")),
        ("keyboard", ["type", text]) => text_or_secret(text).map(Command::TypeKeys),
        ("keyboard", ["inserttext", text]) => text_or_secret(text).map(Command::InsertText),
        ("keyboard", _) => usage("keyboard type|inserttext TEXT"),
        ("console", []) => Ok(Command::Read(Read::Console)),
        ("errors", []) => Ok(Command::Read(Read::Errors)),
        ("console", ["--clear"]) => Ok(Command::Clear(Log::Console)),
        ("errors", ["--clear"]) => Ok(Command::Clear(Log::Errors)),
        ("console" | "errors", _) => usage(&format!("{name} [--clear]")),
        ("checkpoint", _) => checkpoint(words),
        ("find", _) => find(words),
        ("scroll", _) => scroll(words),
        ("wait", _) => wait(words).map(Command::Wait),
        ("screenshot", _) => screenshot(words).map(Command::Screenshot),
        ("set", _) => settings::parse(words).map(Command::Set),
        ("expect", _) => expect::parse(words).map(Command::Expect),
        ("if", _) => expect::parse(words).map(Command::If).map_err(|message| message.replace("expect ", "if ")),
        ("dialog", ["accept"]) => Ok(Command::AcceptDialog(None)),
        ("dialog", ["accept", text]) => text_or_secret(text).map(Some).map(Command::AcceptDialog),
        ("dialog", _) => usage("dialog accept [TEXT], before the step that opens it. Any other dialog is dismissed"),
        ("tab", [number]) if integer(number).is_ok_and(|number| number > 0) => integer(number).map(Command::Tab),
        ("tab", _) => usage("tab NUMBER, where 1 is the journey's own and 2 the first that it opened"),
        ("network", _) => requests::network(words),
        ("snapshot", _) => reads::snapshot(words).map(Command::Read),
        ("get", _) => reads::get(words).map(Command::Read),
        ("is", _) => reads::is(words).map(Command::Read),
        ("a11y", _) => reads::a11y(words).map(Command::Read),
        ("links", _) => reads::links(words).map(Command::Read),
        ("timings", _) => reads::performance(PerformanceKind::Timings, name, words).map(Command::Read),
        ("vitals", _) => reads::performance(PerformanceKind::Vitals, name, words).map(Command::Read),
        ("metrics", _) => reads::performance(PerformanceKind::Metrics, name, words).map(Command::Read),
        _ if name.starts_with('#') => Err(format!("unknown command '{name}'; a comment starts with '#' and a space")),
        _ => Err(format!("unknown command '{name}'{}", did_you_mean(&name.to_lowercase(), NAMES.split(' ')))),
    }
}

fn checkpoint(words: &[&str]) -> Parsed<Command> {
    let is_file_name = |name: &str| {
        name.contains(|c| c != '.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    match words {
        [name] if is_file_name(name) => Ok(Command::Checkpoint((*name).to_owned())),
        _ => usage("checkpoint NAME, where the name is made of letters, digits, '.', '_' and '-'"),
    }
}

fn find(words: &[&str]) -> Parsed<Command> {
    const ACTIONS: [&str; 5] = ["click", "check", "hover", "fill", "text"];
    let arguments = Flags { switches: &["--exact"], with_value: &["--name"] }.take_from(words)?;
    let (target, rest) = locator::find(&arguments.positional, &arguments)?;
    let action = match rest {
        [] | ["click"] => Action::Click,
        ["check"] => Action::SetChecked(true),
        ["hover"] => Action::Hover,
        ["fill", text] => Action::Fill(text_or_secret(text)?),
        ["text"] => return Ok(Command::Read(Read::Element(target, ElementRead::Text))),
        ["fill", ..] => return usage("find LOCATOR fill TEXT, in quotes if the text has spaces"),
        [flag, ..] if flag.starts_with("--") => return unknown("flag", flag, &["--name", "--exact"]),
        [action, extra, ..] if ACTIONS.contains(action) => return Err(format!("'{extra}' cannot follow {action}")),
        [action, ..] => return unknown("action", action, &ACTIONS),
    };
    Ok(Command::Act(target, action))
}

fn scroll(words: &[&str]) -> Parsed<Command> {
    let arguments = Flags { switches: &[], with_value: &["--selector"] }.take_only("scroll", words)?;
    let ((x, y), rest) = match arguments.positional.as_slice() {
        ["up", rest @ ..] => ((0, -1), rest),
        ["left", rest @ ..] => ((-1, 0), rest),
        ["right", rest @ ..] => ((1, 0), rest),
        ["down", rest @ ..] | rest => ((0, 1), rest),
    };
    let pixels = match rest {
        [] => DEFAULT_SCROLL_PIXELS,
        [pixels] if is_digits(pixels) => integer(pixels)?,
        _ => return usage("scroll [up|down|left|right] [PIXELS] [-s SELECTOR]"),
    };
    let within = arguments.within()?.as_deref().map(Locator::css);
    Ok(Command::Scroll { dx: x * pixels.cast_signed(), dy: y * pixels.cast_signed(), within })
}

fn wait(words: &[&str]) -> Parsed<Wait> {
    match words {
        ["--text", text] => Ok(Wait::Visible(Locator::Text { value: (*text).to_owned(), exact: false })),
        ["--url", glob] => glob.parse().map(Wait::Url),
        ["--load", "load"] => Ok(Wait::Load(LoadState::Load)),
        ["--load", "domcontentloaded"] => Ok(Wait::Load(LoadState::DomContentLoaded)),
        ["--load", "networkidle"] => Ok(Wait::Load(LoadState::NetworkIdle)),
        ["--load", state] => unknown("load state", state, &["load", "domcontentloaded", "networkidle"]),
        [milliseconds] if is_digits(milliseconds) => integer(milliseconds).map(Wait::Milliseconds),
        [target] if !target.starts_with("--") => css(target).map(Wait::Visible),
        _ => usage("wait MILLISECONDS | SELECTOR | --text TEXT | --url GLOB | --load STATE"),
    }
}

fn screenshot(words: &[&str]) -> Parsed<Screenshot> {
    let arguments = Flags { switches: &["--full"], with_value: &["--outline"] }.take_only("screenshot", words)?;
    let (area, path) = match (arguments.positional.as_slice(), arguments.has("--full")) {
        ([path], false) => (ScreenshotArea::Viewport, path),
        ([path], true) => (ScreenshotArea::FullPage, path),
        ([target, path], false) => (ScreenshotArea::Element(css(target)?), path),
        ([_, _], true) => return Err("a screenshot shows one element or the --full page: choose one".into()),
        _ => return usage("screenshot [SELECTOR] NAME.png [--full] [--outline SELECTOR]"),
    };
    if !path.to_ascii_lowercase().ends_with(".png") {
        return Err(format!("a screenshot's name ends in .png, and '{path}' does not"));
    }
    let outlines = arguments.values("--outline").map(selector).collect::<Parsed<_>>()?;
    Ok(Screenshot { path: artifact_path(path)?, area, outlines })
}
