//! A request's body, and the response handlers that JetBrains editors put after it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::block::{Line, Parser};
use super::grammar::{Rule, parse_all, parts, unquote};
use super::references::parse_template;
use super::syntax::{Assignment, BodyPart, Part, Request, Selector, Template};
use crate::support::json::parse_path;
use crate::support::regexes::expression;

const SCRIPT_ADVICE: &str = "scripts are not run, apart from client.global.set(\"name\", response.body.PATH): \
                             check a response with # @expect, and use its values as {{NAME.response.body.$.PATH}}";

static REQUEST_LINE: LazyLock<Regex> =
    LazyLock::new(|| expression(r"^\s*(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\s+(/|\{\{|https?://)"));

static FORM_ESCAPE: LazyLock<Regex> = LazyLock::new(|| expression("%[%&+=]"));

impl Parser {
    pub(super) fn body(&mut self, request: &mut Request, content_type: &str, lines: &[Line]) {
        let is_body = |line: &&Line| !line.text.starts_with('>') && !line.text.starts_with("<> ");
        let (mut body, handlers) = lines.split_at(lines.iter().take_while(is_body).count());
        self.handlers(request, handlers);

        request.is_form = content_type.starts_with("application/x-www-form-urlencoded");
        let (is_form, is_multipart) = (request.is_form, content_type.starts_with("multipart/"));
        // Only in plain text, or in a part that may be, can a line that looks like a comment be meant for the server.
        let is_text = content_type.starts_with("text/") && !content_type.contains("xml");
        while let Some((&last, rest)) = body.split_last() {
            if is_comment(last) {
                self.comment_below_request(last);
            }
            if !(is_blank(last) || is_comment(last) && !is_text) {
                break;
            }
            body = rest;
        }
        let (body, comments): (Vec<Line>, _) =
            body.iter().partition(|line| is_text || is_multipart || !is_comment(**line));
        comments.into_iter().for_each(|line| self.comment_below_request(line));
        let body = &body[body.iter().take_while(|line| is_blank(**line)).count()..];

        let holds_no_requests = content_type.is_empty() || content_type.contains("json") || is_form;
        if let Some(&stray) = body.iter().find(|line| holds_no_requests && REQUEST_LINE.is_match(line.text)) {
            return self.fail(stray, "this would be sent as the body of the request above: start a new one with ###");
        }
        let line_break = if is_multipart { "\r\n" } else { "\n" };
        for (index, &line) in body.iter().enumerate() {
            if index > 0 && !is_form {
                push_text(&mut request.body, Template(vec![Part::Text(line_break.to_owned())]));
            }
            match self.check(line, parse_file_line(line.text)) {
                Some(_) if body.len() > 1 && !is_multipart => {
                    self.fail(line, "a file must be the whole body, unless the Content-Type is multipart");
                }
                Some(file) => request.body.push(file),
                None => {
                    let text = if is_form { &form_line(line.text) } else { line.text };
                    push_text(&mut request.body, self.check(line, parse_template(text)));
                }
            }
        }
        if content_type.contains("ndjson") && matches!(request.body.last(), Some(BodyPart::Text(_))) {
            push_text(&mut request.body, Template(vec![Part::Text(line_break.to_owned())]));
        }
    }

    fn handlers(&mut self, request: &mut Request, mut lines: &[Line]) {
        while let Some(&line) = lines.first() {
            let mut length = 1;
            if line.text.strip_prefix('>').is_some_and(|rest| rest.trim_start().starts_with("{%")) {
                let Some(last) = lines.iter().position(|line| line.text.trim_end().ends_with("%}")) else {
                    return self.fail(line, "this {% is never closed by a line that ends in %}");
                };
                length = last + 1;
                self.script(request, &lines[..length]);
            } else if line.text.starts_with(">>") {
                self.fail(
                    line,
                    "responses are not saved to files: remove this line; `journeys test` keeps a transcript",
                );
            } else if is_comment(line) {
                self.comment_below_request(line);
            } else if line.text.starts_with('>') {
                self.fail(line, format!("a line that starts with > names a script, and {SCRIPT_ADVICE}"));
            } else if !is_blank(line) && !line.text.starts_with("<> ") {
                return self.fail(line, "the request has ended above this line: start the next one with ###");
            }
            lines = &lines[length..];
        }
    }

    fn script(&mut self, request: &mut Request, lines: &[Line]) {
        let text = lines.iter().map(|line| line.text).collect::<Vec<_>>().join("\n");
        let inside = text.split_once("{%").and_then(|(_, rest)| rest.trim_end().strip_suffix("%}"));
        for pair in inside.and_then(|inside| parse_all(Rule::script, inside)).into_iter().flatten() {
            let line = lines[pair.line_col().0.min(lines.len()) - 1];
            let mut inner = pair.clone().into_inner();
            match (pair.as_rule(), inner.next(), inner.next()) {
                (Rule::assignment, Some(variable), Some(value)) => {
                    let selector = match (value.as_rule(), parts(value)) {
                        (Rule::header_value, [name]) => Ok(Selector::Header(unquote(name).to_owned())),
                        (_, [""]) => Ok(Selector::WholeBody),
                        (_, [path]) => parse_path(&format!("${path}")).map(Selector::Json),
                    };
                    if let Some(selector) = self.check(line, selector.map(Some)) {
                        let variable = unquote(variable.as_str()).to_owned();
                        request.assignments.push(Assignment { line: line.number, variable, selector });
                    }
                }
                (Rule::statement, ..) => self.fail(line, SCRIPT_ADVICE),
                _ => {}
            }
        }
    }
}

fn is_blank(line: Line) -> bool {
    line.text.trim().is_empty()
}

pub(super) fn is_comment(line: Line) -> bool {
    let text = line.text.trim_start();
    text.starts_with('#') || text.starts_with("//")
}

/// JetBrains editors allow spaces around `=` and `&`, and escape these, `+` and `%` with a `%`.
fn form_line(line: &str) -> String {
    let unescaped = FORM_ESCAPE.replace_all(line, |found: &Captures| format!("%{:02X}", found[0].as_bytes()[1]));
    let fields = unescaped.split('&').map(|field| field.splitn(2, '=').map(str::trim).collect::<Vec<_>>().join("="));
    fields.collect::<Vec<_>>().join("&")
}

fn parse_file_line(line: &str) -> Result<Option<BodyPart>, String> {
    let Some(pairs) = line.starts_with('<').then(|| parse_all(Rule::file_line, line.trim_end())).flatten() else {
        return Ok(None);
    };
    let text_of = |rule| pairs.clone().find(|pair| pair.as_rule() == rule).map(|pair| pair.as_str());
    let path = text_of(Rule::rest).unwrap_or_default().to_owned();
    let encoding = match text_of(Rule::encoding) {
        None => return Ok(Some(BodyPart::File(path))),
        Some("") => encoding_rs::UTF_8,
        Some(label) => encoding_rs::Encoding::for_label(label.as_bytes())
            .ok_or_else(|| format!("'{label}' is not an encoding: write one such as utf-8 or latin1"))?,
    };
    Ok(Some(BodyPart::TemplateFile { path, encoding }))
}

/// Appends `text`, joining neighbours so that a long body is a few parts.
fn push_text(body: &mut Vec<BodyPart>, text: Template) {
    let Some(BodyPart::Text(Template(parts))) = body.last_mut() else { return body.push(BodyPart::Text(text)) };
    for part in text.0 {
        match (parts.last_mut(), part) {
            (Some(Part::Text(last)), Part::Text(next)) => last.push_str(&next),
            (_, part) => parts.push(part),
        }
    }
}
