//! A journey's steps as Playwright's.

use url::Url;

use super::browser_expects::{expectation, glob, requests};
use super::browser_locators::{first, press, ready, shown};
use super::monitor_script::MonitorScript;
use super::script::{Code, array, call, comment, object, step, string, strings, text_or_secret};
use super::{MonitorSource, SyntheticsOptions};
use crate::sources::journey::{
    Action, Command, ElementRead, Expect, HistoryMove, Journey, LoadState, Locator, Log, Matcher, Read, Screenshot,
    ScreenshotArea, Setting, SnapshotOptions, State, Viewport, Wait,
};
use crate::support::diagnostic::Diagnostic;

/// No statements means that the step only records, which a monitor has no use for.
type Statements = Result<Vec<String>, String>;

pub(super) fn script(
    journey: &Journey,
    source: &MonitorSource,
    options: &SyntheticsOptions,
    errors: &mut Vec<Diagnostic>,
) -> MonitorScript {
    let asks_about_document =
        |command: &Command| matches!(command, Command::Expect(Expect { matcher: Matcher::SameDocument, .. }));
    let tracks_document = journey.steps.iter().any(|step| asks_about_document(&step.command));
    let expects = journey.steps.iter().any(|step| matches!(step.command, Command::Expect(_)));
    let mut writer =
        StepWriter { base: &options.url, expects, tracks_document, offline: false, user_agent_is_set: false };
    let mut steps = Vec::new();
    for written in &journey.steps {
        let heading = &written.heading;
        if let Some(unmet) = written.block.and_then(|at| options.context.first_unmet(&journey.blocks[at].conditions)) {
            steps.push(comment(&format!("Needs {unmet}: {heading}")));
            continue;
        }
        match writer.statements(&written.command) {
            Ok(statements) if statements.is_empty() => steps.push(comment(&format!("Nothing to check: {heading}"))),
            Ok(statements) => steps.push(step(heading, &statements)),
            Err(reason) => errors.push(source.unexportable(written.line, heading, &reason)),
        }
    }
    let host = options.url.host_str().unwrap_or_default();
    let hosts = object([
        ("domain", Some(string(options.url.domain().and_then(psl::domain_str).unwrap_or(host)))),
        ("allow", (!journey.allow.is_empty()).then(|| strings(journey.allow.iter().map(ToString::to_string)))),
    ]);
    let visit = call("new Visit", [Some("tools".into()), hosts]);
    MonitorScript {
        extension: "journey.ts",
        support: ("browser", "Visit, containing, ready, shown"),
        opening: format!("  const {{ context, page }} = tools;\n  const visit = {visit};\n"),
        steps,
    }
}

struct StepWriter<'a> {
    base: &'a Url,
    /// With no `expect`, nothing but its status would show that a page is an error page.
    expects: bool,
    tracks_document: bool,
    offline: bool,
    /// A device does not replace a user agent that the journey chose.
    user_agent_is_set: bool,
}

impl StepWriter<'_> {
    fn statements(&mut self, command: &Command) -> Statements {
        let mark = self.tracks_document.then(|| "visit.sameDocument = true".to_owned());
        let navigation = |code: String| [code].into_iter().chain(mark.clone()).collect();
        let action = |code: String| mark.clone().into_iter().chain([code]).collect();
        Ok(match command {
            Command::Open(link) => navigation(self.open(link)?),
            Command::History(HistoryMove::Back) => navigation("await page.goBack()".into()),
            Command::History(HistoryMove::Forward) => navigation("await page.goForward()".into()),
            Command::History(HistoryMove::Reload) => navigation("await page.reload()".into()),
            Command::Act(target, what) => action(act(target, what)?),
            Command::Drag { from, to } => {
                action(format!("await {}.dragTo({}, {{ steps: 5 }})", ready(from)?, shown(to)?))
            }
            Command::Scroll { dx, dy, within } => {
                let within = within.as_ref().map(shown).transpose()?;
                action(call("await visit.scroll", [Some(format!("{dx}, {dy}")), within]))
            }
            Command::Press(chord) => action(press(chord)?),
            Command::TypeKeys(text) => action(format!("await page.keyboard.type({})", text_or_secret(text))),
            Command::InsertText(text) => action(format!("await page.keyboard.insertText({})", text_or_secret(text))),
            Command::Wait(condition) => vec![wait(condition)?],
            Command::Set(setting) => self.set(setting),
            Command::Expect(expect) => vec![expectation(expect)?],
            Command::AcceptDialog(text) => {
                let accept = call("dialog.accept", [text.as_deref().map(text_or_secret)]);
                vec![format!("page.once(\"dialog\", (dialog) => {accept})")]
            }
            Command::If(_) => return Err("a monitor has no `if`".into()),
            Command::Tab(_) => return Err("a monitor has no `tab`".into()),
            Command::Read(what) => read(what)?,
            Command::Clear(Log::Requests) => vec!["visit.traffic.clear()".into()],
            Command::Screenshot(Screenshot { area: ScreenshotArea::Element(target), .. }) => vec![is_shown(target)?],
            Command::Clear(Log::Console | Log::Errors)
            | Command::Screenshot(_)
            | Command::HarStart
            | Command::HarStop(_)
            | Command::Checkpoint(_) => Vec::new(),
        })
    }

    fn open(&self, link: &str) -> Code {
        match self.base.join(link) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => {
                let load = format!("await page.goto(visit.url({}))", string(link));
                Ok(if self.expects { load } else { format!("expect(({load})?.status() ?? 200).toBeLessThan(400)") })
            }
            _ => Err("a monitor opens http and https URLs only".into()),
        }
    }

    fn set(&mut self, setting: &Setting) -> Vec<String> {
        let set_user_agent = |text: &str| format!("await visit.setUserAgent({})", string(text));
        let statement = match setting {
            Setting::Device(device) => {
                let user_agent = device.user_agent.filter(|_| !self.user_agent_is_set).map(set_user_agent);
                return [emulate(device.viewport, device.mobile)].into_iter().chain(user_agent).collect();
            }
            Setting::Geolocation { latitude, longitude } => {
                let position =
                    format!("await context.setGeolocation({{ latitude: {latitude}, longitude: {longitude} }})");
                return vec![position, "await context.grantPermissions([\"geolocation\"])".into()];
            }
            Setting::Viewport(viewport) => emulate(*viewport, false),
            Setting::ColorScheme(scheme) => format!("await page.emulateMedia({{ colorScheme: \"{scheme}\" }})"),
            Setting::Print => "await page.emulateMedia({ media: \"print\" })".into(),
            Setting::Offline(state) => {
                self.offline = state.unwrap_or(!self.offline);
                format!("await context.setOffline({})", self.offline)
            }
            Setting::Headers(headers) => {
                format!("await page.setExtraHTTPHeaders({})", headers.iter().cloned().collect::<serde_json::Value>())
            }
            Setting::UserAgent(text) => {
                self.user_agent_is_set = true;
                set_user_agent(text)
            }
            Setting::Credentials { user, password } => {
                format!("await visit.setCredentials({}, {})", text_or_secret(user), text_or_secret(password))
            }
        };
        vec![statement]
    }
}

fn emulate(Viewport { width, height, scale }: Viewport, mobile: bool) -> String {
    format!("await visit.emulate({{ width: {width}, height: {height}, deviceScaleFactor: {scale}, mobile: {mobile} }})")
}

fn act(target: &Locator, action: &Action) -> Code {
    let (element, method, argument) = match action {
        Action::Click => (ready(target)?, "click", None),
        Action::DoubleClick => (ready(target)?, "dblclick", None),
        Action::Hover => (shown(target)?, "hover", None),
        Action::SetChecked(true) => (ready(target)?, "check", None),
        Action::SetChecked(false) => (ready(target)?, "uncheck", None),
        Action::Fill(text) => (ready(target)?, "fill", Some(text_or_secret(text))),
        Action::Type(text) => (ready(target)?, "pressSequentially", Some(text_or_secret(text))),
        Action::Select(values) => {
            (ready(target)?, "selectOption", Some(array(values.iter().map(|value| text_or_secret(value)))))
        }
        Action::Focus => (shown(target)?, "focus", None),
        Action::ScrollIntoView => (first(target)?, "scrollIntoViewIfNeeded", None),
        Action::Upload(_) => return Err("a monitor has no files to upload".into()),
    };
    Ok(call(&format!("await {element}.{method}"), [argument]))
}

fn is_shown(target: &Locator) -> Code {
    Ok(format!("await expect({}).toBeVisible()", shown(target)?))
}

fn wait(condition: &Wait) -> Code {
    let load_state = |name: &str| format!("await page.waitForLoadState(\"{name}\")");
    Ok(match condition {
        Wait::Milliseconds(milliseconds) => format!("await page.waitForTimeout({milliseconds})"),
        Wait::Visible(target) => is_shown(target)?,
        Wait::Url(pattern) => format!("await page.waitForURL({})", glob(pattern, false)),
        Wait::Load(LoadState::DomContentLoaded) => load_state("domcontentloaded"),
        Wait::Load(LoadState::Load) => load_state("load"),
        Wait::Load(LoadState::NetworkIdle) => load_state("networkidle"),
    })
}

/// A monitor keeps no transcript, so of a read it keeps what can fail.
fn read(read: &Read) -> Statements {
    let is_attached = |target: &Locator| Ok(vec![format!("await expect({}).toBeAttached()", first(target)?)]);
    match read {
        Read::A11y { strict: true, .. } => Err("a monitor has no axe-core to judge --strict with".into()),
        Read::Links { strict: true, .. } => Err("a monitor does not check links".into()),
        Read::Performance { budgets, .. } if !budgets.is_empty() => {
            Err("a monitor has no budgets; Elastic measures each step itself".into())
        }
        Read::Requests { filter, strict: true } => {
            Ok(vec![format!("expect({}).toEqual([])", requests("finished", filter)?)])
        }
        Read::Element(_, ElementRead::Count | ElementRead::Is(State::Visible | State::Enabled)) => Ok(Vec::new()),
        Read::Element(target, _) => is_attached(target),
        Read::Snapshot(SnapshotOptions { within: Some(selector), .. })
        | Read::A11y { within: Some(selector), .. }
        | Read::Links { within: Some(selector), .. } => is_attached(&Locator::css(selector)),
        _ => Ok(Vec::new()),
    }
}
