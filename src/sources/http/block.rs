//! Splits a file into blocks at `###`, and reads each up to its body.

use super::body::is_comment;
use super::directives::{self, REQUEST_DIRECTIVES};
use super::grammar::{Rule, classify};
use super::references::parse_template;
use super::syntax::{Header, HttpFile, Request, Template, Variable};
use crate::sources::metadata;
use crate::support::diagnostic::Diagnostic;

const VERSIONS: [&str; 6] = ["1.0", "1.1", "2", "2.0", "3", "3.0"];
const MAX_ERRORS: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

pub(super) struct Parser {
    file: HttpFile,
    errors: Vec<Diagnostic>,
}

/// Parses `text`, which messages call `file`.
pub fn parse(text: &str, file: &str) -> Result<HttpFile, Vec<Diagnostic>> {
    let mut parser = Parser { file: HttpFile { name: file.to_owned(), ..HttpFile::default() }, errors: Vec::new() };
    let lines: Vec<Line> = (1..).zip(text.lines()).map(|(number, text)| Line { number, text }).collect();
    let is_separator = |line: &Line| line.text.trim_start().starts_with("###");
    for block in lines.chunk_by(|_, next| !is_separator(next)) {
        if is_separator(&block[0]) {
            parser.block(block[0].text.trim_start().trim_start_matches('#').trim(), &block[1..]);
        } else {
            parser.block("", block);
        }
    }
    parser.errors.sort();
    if parser.errors.is_empty() { Ok(parser.file) } else { Err(parser.errors) }
}

impl Parser {
    pub(super) fn fail(&mut self, line: Line, message: impl Into<String>) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(Diagnostic::new(&self.file.name, line.number, message, line.text));
        }
    }

    /// The value, or after noting the error a stand-in, so that the rest of the file is still checked.
    pub(super) fn check<T: Default>(&mut self, line: Line, result: Result<T, String>) -> T {
        result.map_err(|message| self.fail(line, message)).unwrap_or_default()
    }

    fn block(&mut self, title: &str, mut lines: &[Line]) {
        let mut request = Request { name: (!title.is_empty()).then(|| title.to_owned()), ..Request::default() };
        let mut waiting_directives = Vec::new();
        while let Some(&line) = lines.split_off_first() {
            let text = line.text.trim();
            if text.is_empty() {
                continue;
            }
            match classify(Rule::preamble_line, text) {
                (Rule::comment, _) => {}
                (Rule::directive, [name, value]) => {
                    waiting_directives.extend(REQUEST_DIRECTIVES.contains(&name).then_some(line));
                    let applied = self.directive(&mut request, name, value, line.number);
                    self.check(line, applied);
                }
                (Rule::variable, [name, value]) => {
                    let variable = Variable { line: line.number, value: self.check(line, parse_template(value)) };
                    self.file.variables.entry(name.to_owned()).or_default().push(variable);
                }
                (Rule::request, [url, ""]) => return self.request(request, line, "GET", url, lines),
                (Rule::request, [method, url]) => return self.request(request, line, method, url, lines),
                (Rule::foreign, _) => return self.fail(line, alternative_to(text)),
                _ if text.starts_with('@') => self.fail(line, "write a variable as @name = value"),
                _ => self.fail(line, "expected a request, such as GET {{host}}/path; a comment starts with #"),
            }
        }
        for line in waiting_directives {
            self.fail(line, "no request follows this directive before the next ### or the end of the file");
        }
    }

    fn directive(&mut self, request: &mut Request, name: &str, value: &str, line: usize) -> Result<(), String> {
        if REQUEST_DIRECTIVES.contains(&name) {
            directives::apply(request, name, value, line)
        } else if !metadata::DIRECTIVES.contains(&name) {
            directives::check_unknown(name)
        } else if self.file.requests.is_empty() {
            self.file.metadata.apply(name, value, line)
        } else {
            Err(format!("@{name} is about the whole file: move it above the first request"))
        }
    }

    fn request(&mut self, mut request: Request, line: Line, method: &str, url: &str, mut lines: &[Line]) {
        request.line = line.number;
        request.method = method.to_ascii_uppercase();
        request.heading = match &request.name {
            Some(name) => format!("{name}: {}", line.text.trim()),
            None => line.text.trim().to_owned(),
        };
        request.url = self.url_piece(&mut request, line, url);
        while let Some((&next, rest)) = lines.split_first() {
            if is_comment(next) {
                self.comment_below_request(next);
            } else if continues_url(next.text) {
                let piece = self.url_piece(&mut request, next, next.text.trim());
                request.url.0.extend(piece.0);
            } else {
                break;
            }
            lines = rest;
        }
        let is_header = |line: &&Line| !line.text.trim().is_empty() && !line.text.starts_with(['>', '<']);
        let (headers, body) = lines.split_at(lines.iter().take_while(is_header).count());
        let mut content_type = "";
        for &line in headers {
            match classify(Rule::header_line, line.text.trim()) {
                (Rule::header, [name, value]) => {
                    if name.eq_ignore_ascii_case("content-type") {
                        content_type = value;
                    }
                    let value = self.check(line, check_header(name, value).and_then(|()| parse_template(value)));
                    request.headers.push(Header { name: name.to_owned(), value });
                }
                (Rule::directive | Rule::comment, _) => self.comment_below_request(line),
                _ => {
                    self.fail(
                        line,
                        "expected a header, Name: value. A blank line starts a body, and ### a new request",
                    );
                    break;
                }
            }
        }
        self.body(&mut request, &content_type.to_ascii_lowercase(), body);
        self.file.requests.push(request);
    }

    fn url_piece(&mut self, request: &mut Request, line: Line, text: &str) -> Template {
        let text = text.strip_suffix("(Prior Knowledge)").map_or(text, str::trim_end);
        let versioned = text.rsplit_once([' ', '\t']).and_then(|(url, last)| Some((url, last.strip_prefix("HTTP/")?)));
        if let Some((_, version)) = versioned {
            request.is_http_1_0 = version == "1.0";
            if !VERSIONS.contains(&version) {
                self.fail(line, "the HTTP version is 1.0, 1.1, 2 or 3");
            }
        }
        self.check(line, parse_template(versioned.map_or(text, |(url, _)| url.trim_end())))
    }

    pub(super) fn comment_below_request(&mut self, line: Line) {
        if let (Rule::directive, [name]) = classify(Rule::header_line, line.text.trim())
            && directives::is_known(name)
        {
            self.fail(line, format!("@{name} has no effect here: move it above its request line"));
        }
    }
}

fn continues_url(line: &str) -> bool {
    let text = line.trim();
    line.starts_with([' ', '\t', '?', '&'])
        && match classify::<0>(Rule::header_line, text).0 {
            Rule::header => text.starts_with('&') || !text.contains(": "),
            Rule::other => !text.is_empty(),
            _ => false,
        }
}

fn check_header(name: &str, value: &str) -> Result<(), String> {
    let scheme = value.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
    match (name.to_ascii_lowercase().as_str(), scheme.as_str()) {
        ("x-request-type", "graphql") => Err(alternative_to("GRAPHQL").into()),
        ("authorization", "digest" | "aws" | "cognito") if !value.contains("response=") => {
            Err("only Basic credentials are worked out here: write Basic USER PASSWORD, or the finished header".into())
        }
        _ => Ok(()),
    }
}

/// What to write in place of a form that only an editor runs.
fn alternative_to(line: &str) -> &'static str {
    match line.split_whitespace().next().unwrap_or_default() {
        "import" | "run" => "import and run are not supported: name the other file in # @before PATH",
        "curl" => "curl commands are not supported: write METHOD URL, with the headers on the lines below",
        "GRAPHQL" => "GraphQL requests are not supported as such: POST a JSON body, {\"query\": \"...\"}",
        "WEBSOCKET" | "GRPC" => "only HTTP requests are supported: move this one to a file that is not run",
        _ if line.starts_with('<') => "scripts before a request are not run: use @name = value and dynamic values",
        _ => "a response handler goes below its request, before the next ###",
    }
}
