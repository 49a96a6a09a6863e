//! The transcript of an `.http` file.
//!
//! ```text
//! ## login: POST {{host}}/sessions
//! status: 201 Created
//! content-type: text/plain
//!
//! > welcome
//! ```

use pest::Parser;

use crate::capture::http::with_lf_line_ends;
use crate::capture::model::{Binary, Body, Content, Response, Section};
use crate::support::diagnostic::Diagnostic;
use crate::support::json::{Json, quote};

const NEVER_WRITTEN: [&str; 4] = ["authorization", "proxy-authorization", "cookie", "set-cookie"];

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/responses.pest"]
struct Grammar;

/// Sections that are not responses are left out.
pub fn render(sections: &[Section]) -> String {
    let rendered = sections.iter().filter_map(|section| match &section.content {
        Content::Response(response) => Some(render_response(&section.heading, response)),
        _ => None,
    });
    rendered.collect::<Vec<_>>().join("\n")
}

fn render_response(heading: &str, response: &Response) -> String {
    let mut out = format!("## {heading}\nstatus: {}\n", response.status_line());
    for (name, value) in response.headers.iter().filter(|(name, _)| !NEVER_WRITTEN.contains(&name.as_str())) {
        out += &format!("{name}: {value}\n");
    }
    let body = match &response.body {
        Body::Empty => return out,
        Body::Json(text) => Json::parse(text).map_or_else(|| render_text(text), |json| json.pretty()),
        Body::Events(text) => render_events(text).unwrap_or_else(|| render_text(text)),
        Body::Text(text) => render_text(text),
        Body::TextType(media_type) => format!("text: {media_type}"),
        Body::Binary(binary) => format!("binary: {} bytes, {}", binary.length, binary.media_type),
    };
    out + "\n" + &body + "\n"
}

fn render_text(text: &str) -> String {
    let quoted = |line: &str| if line.is_empty() { ">".to_owned() } else { format!("> {line}") };
    with_lf_line_ends(text.to_owned()).split('\n').map(quoted).collect::<Vec<_>>().join("\n")
}

fn render_events(text: &str) -> Option<String> {
    let Json::Array(events) = Json::parse(text)? else { return None };
    let render_event = |event: &Json| {
        let Json::Object(fields) = event else { return None };
        let lines = fields.iter().map(|(name, value)| match value.scalar_text() {
            Some(text) => format!("{name}: {text}"),
            None => format!("{name}:\n{}", value.pretty()),
        });
        Some(lines.collect::<Vec<_>>().join("\n"))
    };
    Some(format!("events:\n{}", events.iter().map(render_event).collect::<Option<Vec<_>>>()?.join("\n\n")))
}

/// A line's number and text.
type Line<'a> = (usize, &'a str);
type Parsed<'a, T> = Result<T, (Line<'a>, &'static str)>;

/// Each section's `line` is that of its heading in the transcript.
pub fn parse(text: &str, file: &str) -> Result<Vec<Section>, Vec<Diagnostic>> {
    let lines: Vec<Line> = (1..).zip(text.lines()).collect();
    let (mut sections, mut errors) = (Vec::new(), Vec::new());
    for lines in without_blank_ends(&lines).chunk_by(|_, (_, next)| !next.starts_with("## ")) {
        match parse_section(lines) {
            Ok(section) => sections.push(section),
            Err(((number, text), message)) => errors.push(Diagnostic::new(file, number, message, text)),
        }
    }
    if errors.is_empty() { Ok(sections) } else { Err(errors) }
}

fn is_blank((_, text): &Line) -> bool {
    text.trim().is_empty()
}

fn without_blank_ends<'a, 'b>(lines: &'a [Line<'b>]) -> &'a [Line<'b>] {
    let lines = &lines[lines.iter().take_while(|line| is_blank(line)).count()..];
    &lines[..lines.len() - lines.iter().rev().take_while(|line| is_blank(line)).count()]
}

/// Which alternative of `rule` matched, and its first two parts.
fn classify(rule: Rule, text: &str) -> (Rule, [&str; 2]) {
    let Some(pair) = Grammar::parse(rule, text).ok().and_then(|mut pairs| pairs.next()) else {
        return (Rule::other, [""; 2]);
    };
    let (rule, mut parts) = (pair.as_rule(), pair.into_inner());
    (rule, std::array::from_fn(|_| parts.next().map_or("", |part| part.as_str())))
}

fn parse_field<'a>(line: Line<'a>, advice: &'static str) -> Parsed<'a, [&'a str; 2]> {
    match classify(Rule::head_line, line.1) {
        (Rule::field, field) => Ok(field),
        _ => Err((line, advice)),
    }
}

fn parse_section<'a>(lines: &[Line<'a>]) -> Parsed<'a, Section> {
    const STATUS_ADVICE: &str = "a heading is followed by a status, such as status: 200 OK";
    let heading = lines[0].1.strip_prefix("## ").ok_or((lines[0], "expected a heading: ## and the request"))?;
    let (head, body) = lines.split_at(lines.iter().position(is_blank).unwrap_or(lines.len()));
    let status_line = *head.get(1).ok_or((lines[0], STATUS_ADVICE))?;
    let ["status", status] = parse_field(status_line, STATUS_ADVICE)? else { return Err((status_line, STATUS_ADVICE)) };
    let (code, reason) = status.trim().split_once(' ').unwrap_or((status.trim(), ""));
    let status = code.parse().map_err(|_| (status_line, STATUS_ADVICE))?;
    let mut response = Response { status, reason: reason.to_owned(), ..Response::default() };
    for &line in &head[2..] {
        let [name, value] = parse_field(line, "expected a header, or a blank line before the body")?;
        if response.headers.insert(name.to_ascii_lowercase(), value.trim_ascii().to_owned()).is_some() {
            return Err((line, "this header is written twice: join its values with a comma"));
        }
    }
    response.body = parse_body(without_blank_ends(body))?;
    Ok(Section { line: lines[0].0, ..Section::new(heading.trim(), None, Content::Response(response)) })
}

fn parse_body<'a>(lines: &[Line<'a>]) -> Parsed<'a, Body> {
    let Some((&first, rest)) = lines.split_first() else { return Ok(Body::Empty) };
    match classify(Rule::body_line, first.1) {
        (Rule::binary | Rule::text_type, _) if !rest.is_empty() => Err((rest[0], "the body has ended above this line")),
        (Rule::binary, [length, media_type]) => {
            let length = length.parse().map_err(|_| (first, "the length is too large"))?;
            Ok(Body::Binary(Binary { length, media_type: media_type.trim().to_owned(), ..Binary::default() }))
        }
        (Rule::text_type, [media_type, _]) => Ok(Body::TextType(media_type.trim().to_owned())),
        (Rule::quoted, _) => {
            let unquote = |&line: &Line<'a>| match line.1.strip_prefix('>') {
                Some(text) => Ok(text.strip_prefix(' ').unwrap_or(text)),
                None => Err((line, "every line of a text body starts with >")),
            };
            Ok(Body::Text(lines.iter().map(unquote).collect::<Parsed<Vec<_>>>()?.join("\n")))
        }
        (Rule::events, _) => {
            let events = rest.split(is_blank).filter(|event| !event.is_empty()).map(parse_event);
            Ok(Body::Events(format!("[{}]", events.collect::<Parsed<Vec<_>>>()?.join(","))))
        }
        _ => parse_json(first, lines).map(Body::Json),
    }
}

fn parse_event<'a>(lines: &[Line<'a>]) -> Parsed<'a, String> {
    const ADVICE: &str = "an event has the lines event:, id: and retry: if it needs them, and ends with its data:";
    let mut fields = String::new();
    for (index, &line) in lines.iter().enumerate() {
        let data = match (parse_field(line, ADVICE)?, &lines[index + 1..]) {
            ([name @ ("event" | "id" | "retry"), value], _) => {
                fields += &format!("\"{name}\":{},", quote(value));
                continue;
            }
            (["data", text], []) => quote(text),
            (["data", ""], rest) => match parse_json(line, rest)? {
                json if json.starts_with(['{', '[']) => json,
                scalar => quote(&scalar),
            },
            _ => return Err((line, ADVICE)),
        };
        return Ok(format!("{{{fields}\"data\":{data}}}"));
    }
    Err((lines[0], ADVICE))
}

/// The compact form of the JSON on `lines`.
fn parse_json<'a>(start: Line<'a>, lines: &[Line<'a>]) -> Parsed<'a, String> {
    let text = lines.iter().map(|(_, text)| *text).collect::<Vec<_>>().join("\n");
    Json::parse(&text).map(|json| json.compact()).ok_or_else(|| {
        let error = serde_json::from_str::<serde::de::IgnoredAny>(&text).err();
        let line = error.and_then(|error| lines.get(error.line().checked_sub(1)?));
        (*line.unwrap_or(&start), "the body is not valid JSON with distinct keys; lines of text start with >")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const EVERY_BODY: &str = "\
## find: GET {{host}}/teas HTTP/1.1
status: 200 OK
content-type: application/json

{
  \"name\": \"Ròu guì\",
  \"grams\": [
    1.50
  ],
  \"tags\": {}
}

## {{host}}/notes
status: 599

> ## steep
>
>  twice
>

## GET /stream
status: 200 OK

events:
event: brewed
id: 1
data:
{
  \"cups\": 2
}

data: [DONE]

## GET /logo
status: 200 OK

binary: 12 bytes, image/gif

## GET /page
status: 200 OK

text: text/html

## DELETE /teas/1
status: 204 No Content
";

    fn body(section: &Section) -> &Body {
        let Content::Response(response) = &section.content else { panic!("not a response") };
        &response.body
    }

    fn section(body: Body) -> Section {
        Section::new("GET /", None, Content::Response(Response { status: 200, body, ..Response::default() }))
    }

    #[test]
    fn every_kind_of_body_is_read_and_written_back_exactly() {
        for text in [EVERY_BODY.to_owned(), EVERY_BODY.replace('\n', "\r\n")] {
            let sections = parse(&text, "a.responses").unwrap();
            assert_eq!(render(&sections), EVERY_BODY);
            assert_eq!(*body(&sections[1]), Body::Text("## steep\n\n twice\n".into()));
            let events = r#"[{"event":"brewed","id":"1","data":{"cups":2}},{"data":"[DONE]"}]"#;
            assert_eq!(*body(&sections[2]), Body::Events(events.into()));
        }
    }

    #[test]
    fn invalid_json_is_written_as_text() {
        assert_eq!(render(&[section(Body::Json("{a\r\n".into()))]), "## GET /\nstatus: 200\n\n> {a\n>\n");
    }

    #[test]
    fn each_bad_section_is_reported_at_its_line() {
        let text = "stray\n## a\nstatus: ok\n\n## b\nstatus: 200\n\n{\n  1\n}\n\n## c\nstatus: 200\n\n> x\ny\n## d\n";
        let errors = parse(text, "a.responses").unwrap_err();
        assert_eq!(errors.iter().map(|error| error.location.line).collect::<Vec<_>>(), [1, 3, 9, 16, 17]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn any_text_survives(text in "(## |>| |\n|\t|a|status: |events:|\u{2028}){1,12}") {
            let sections = parse(&render(&[section(Body::Text(text.clone()))]), "a.responses").unwrap();
            prop_assert_eq!(sections.iter().map(body).cloned().collect::<Vec<_>>(), [Body::Text(text)]);
        }
    }
}
