//! The requests of an `.http` file as steps on Playwright's HTTP client.

use super::http_templates::{TemplatePiece, TemplateScope, path, select};
use super::monitor_script::MonitorScript;
use super::script::{Code, array, call, if_true, object, step, string};
use super::{MonitorSource, SyntheticsOptions};
use crate::sources::http::environment::Environment;
use crate::sources::http::{BodyPart, Check, DEFAULT_HOST_VARIABLE, Expectation, HttpFile, Request};
use crate::sources::site::is_safe_method;
use crate::support::diagnostic::Diagnostic;
use crate::support::safety::is_credential;

pub(super) fn script(
    file: &HttpFile,
    source: &MonitorSource,
    options: &SyntheticsOptions,
    errors: &mut Vec<Diagnostic>,
) -> MonitorScript {
    let mut script = MonitorScript {
        extension: "http.journey.ts",
        support: ("http", "Visit, randomInt, randomUUID"),
        opening: "  const visit = new Visit(tools);\n".to_owned(),
        steps: Vec::new(),
    };
    if !file.depends_on_site(DEFAULT_HOST_VARIABLE) {
        errors.push(source.error(1, "no request goes to the site: start a URL with {{host}} or /"));
    }
    let mut scope = match Environment::load(&source.folder, &options.root, options.context.env.as_deref(), false) {
        Ok(environment) => TemplateScope::new(file, environment),
        Err(cause) => {
            errors.push(source.error(1, cause));
            return script;
        }
    };
    for request in &file.requests {
        match statements(request, &scope) {
            Ok(statements) => script.steps.push(step(&request.heading, &statements)),
            Err(reason) => errors.push(source.unexportable(request.line, &request.heading, &reason)),
        }
        scope.exchanges.extend(request.name.as_deref());
        scope.assigned.extend(request.assignments.iter().map(|assignment| assignment.variable.as_str()));
    }
    script
}

fn statements(request: &Request, scope: &TemplateScope) -> Result<Vec<String>, String> {
    if !is_safe_method(&request.method) && !request.readonly {
        return Err(format!("a monitor is read-only; if this {} changes nothing, mark it # @readonly", request.method));
    }
    let mut statements = vec![format!("const response = await {}", send(request, scope)?)];
    if !request.expects_status() {
        statements.push("expect(response.status).toBeLessThan(500)".to_owned());
        statements.push(r#"expect([401, 403, 407], "turned away").not.toContain(response.status)"#.to_owned());
    }
    statements.extend(request.expectations.iter().flat_map(assertions));
    statements.extend(request.assignments.iter().map(|assignment| {
        format!("visit.assigned.set({}, {})", string(&assignment.variable), select("response", &assignment.selector))
    }));
    Ok(statements)
}

fn send(request: &Request, scope: &TemplateScope) -> Code {
    let mut url = scope.expand(&request.url, request.line)?;
    match url.pieces.first() {
        Some(TemplatePiece::Text(text)) if text.starts_with('/') => url.pieces.insert(0, TemplatePiece::Site),
        Some(TemplatePiece::Text(text)) if !text.contains("://") => {
            url.pieces.insert(0, TemplatePiece::Text("http://".into()))
        }
        _ => {}
    }
    let fields = object([
        ("name", request.name.as_deref().map(string)),
        ("method", Some(string(&request.method))),
        ("url", Some(url.code())),
        ("headers", headers(request, scope, url.pieces.contains(&TemplatePiece::Site))?),
        ("credentials", credential_names(request)),
        ("body", body(request, scope)?),
        ("timeout", request.timeout.map(|timeout| timeout.as_millis().max(1).to_string())),
        ("noRedirect", if_true(request.no_redirect)),
        ("noCookieJar", if_true(request.no_cookie_jar)),
    ]);
    Ok(call("visit.send", [fields]))
}

fn headers(request: &Request, scope: &TemplateScope, goes_to_site: bool) -> Result<Option<String>, String> {
    let mut pairs = Vec::new();
    for header in &request.headers {
        let value = scope.expand(&header.value, request.line)?.code();
        let lower = value.to_ascii_lowercase();
        match header.name.to_ascii_lowercase().as_str() {
            "content-type" if lower.contains("charset") && !lower.contains("utf-8") => {
                return Err("a monitor sends UTF-8 only".into());
            }
            // The client works these out.
            "content-length" | "transfer-encoding" => {}
            "host" if goes_to_site => {}
            _ => pairs.push(array([string(&header.name), value])),
        }
    }
    Ok((!pairs.is_empty()).then(|| array(pairs)))
}

/// The headers that no redirect takes to another origin.
fn credential_names(request: &Request) -> Option<String> {
    let names = request.headers.iter().map(|header| &header.name).filter(|name| is_credential(&name.to_lowercase()));
    let names: Vec<String> = names.map(|name| string(name)).collect();
    (!names.is_empty()).then(|| array(names))
}

fn body(request: &Request, scope: &TemplateScope) -> Result<Option<String>, String> {
    match request.body.as_slice() {
        [] => Ok(None),
        [BodyPart::Text(template)] if request.is_form => {
            let text = scope.expand(template, request.line)?.code();
            Ok(Some(format!(r#"encodeURI({text}).replace(/%25(?=[0-9a-f]{{2}})/gi, "%")"#)))
        }
        [BodyPart::Text(template)] => Ok(Some(scope.expand(template, request.line)?.code())),
        _ => Err("a monitor has no files to send: write the body in place".into()),
    }
}

fn assertions(expectation: &Expectation) -> Vec<String> {
    let expect = |actual: &str| format!("expect({actual}, {})", string(&expectation.written));
    let status = expect("response.status");
    match &expectation.check {
        Check::Status(codes) if codes.len() == 1 => vec![format!("{status}.toBe({})", codes.start)],
        Check::Status(codes) => {
            vec![
                format!("{status}.toBeGreaterThanOrEqual({})", codes.start),
                format!("{status}.toBeLessThan({})", codes.end),
            ]
        }
        Check::HeaderContains { name, value } => {
            let header = expect(&format!("response.header({}).toLowerCase()", string(name)));
            vec![format!("{header}.toContain({})", string(&value.to_lowercase()))]
        }
        Check::JsonEquals { path: steps, value } => {
            vec![format!(
                "for (const text of response.texts({})) {}.toBe({})",
                path(steps),
                expect("text"),
                string(value)
            )]
        }
        Check::JsonContains { path: steps, value } => {
            vec![format!("{}.toBe(true)", expect(&format!("response.contains({}, {})", path(steps), string(value))))]
        }
    }
}
