//! `{{references}}` as JavaScript. Variables are filled in now; secrets and earlier answers when the monitor runs.

use std::collections::HashSet;

use super::script::{array, secret, string};
use crate::sources::http::environment::{Environment, Value};
use crate::sources::http::variables::{Definition, Variables};
use crate::sources::http::{
    DEFAULT_HOST_VARIABLE, DateFormat, Dynamic, HttpFile, Part, Reference, SecretName, Selector, Side, Source,
    Template, TimeUnit,
};
use crate::support::json::PathStep;

/// Stops variables that are defined in terms of themselves, or that double at each level.
const MAX_REFERENCES: usize = 500;

pub(super) struct TemplateScope<'a> {
    variables: Variables<'a>,
    /// The names of the requests so far.
    pub exchanges: HashSet<&'a str>,
    /// The variables that their handlers set.
    pub assigned: HashSet<&'a str>,
}

#[derive(Clone, PartialEq)]
pub(super) enum TemplatePiece {
    Text(String),
    Site,
    Code(String),
}

/// Text that is only whole when the monitor runs.
#[derive(Default)]
pub(super) struct Expansion {
    pub pieces: Vec<TemplatePiece>,
    references: usize,
}

impl Expansion {
    fn push_text(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(TemplatePiece::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.pieces.push(TemplatePiece::Text(text.to_owned())),
        }
    }

    /// The site is a whole URL, so it replaces the scheme and port in `https://{{host}}:{{port}}`.
    pub fn code(&self) -> String {
        let is_site =
            |index: Option<usize>| index.and_then(|index| self.pieces.get(index)) == Some(&TemplatePiece::Site);
        let terms = self.pieces.iter().enumerate().filter_map(|(index, piece)| match piece {
            TemplatePiece::Site => Some("visit.site".to_owned()),
            TemplatePiece::Code(code) => Some(code.clone()),
            TemplatePiece::Text(text) => {
                let mut text = text.as_str();
                if is_site(Some(index + 1)) {
                    text = text.trim_end_matches("https://").trim_end_matches("http://");
                }
                if let Some(port) = text.strip_prefix(':').filter(|_| is_site(index.checked_sub(1))) {
                    text = port.trim_start_matches(|c: char| c.is_ascii_digit());
                }
                (!text.is_empty()).then(|| string(text))
            }
        });
        terms.reduce(|sum, term| sum + " + " + &term).unwrap_or_else(|| string(""))
    }
}

impl<'a> TemplateScope<'a> {
    pub fn new(file: &'a HttpFile, environment: Environment) -> TemplateScope<'a> {
        let site_variable = file.site_variable(DEFAULT_HOST_VARIABLE);
        let variables = Variables { file, site_variable, given: &[], environment };
        TemplateScope { variables, exchanges: HashSet::new(), assigned: HashSet::new() }
    }

    pub fn expand(&self, template: &Template, line: usize) -> Result<Expansion, String> {
        let mut out = Expansion::default();
        self.append(template, line, &mut out)?;
        Ok(out)
    }

    fn append(&self, template: &Template, line: usize, out: &mut Expansion) -> Result<(), String> {
        for part in &template.0 {
            match part {
                Part::Text(text) => out.push_text(text),
                Part::Reference(reference) if reference.percent_encoded => {
                    let mut inner = Expansion { pieces: Vec::new(), references: out.references };
                    self.append_reference(reference, line, &mut inner)?;
                    out.references = inner.references;
                    out.pieces.push(TemplatePiece::Code(format!("encodeURIComponent({})", inner.code())));
                }
                Part::Reference(reference) => self.append_reference(reference, line, out)?,
            }
        }
        Ok(())
    }

    fn append_reference(&self, reference: &Reference, line: usize, out: &mut Expansion) -> Result<(), String> {
        out.references += 1;
        if out.references > MAX_REFERENCES {
            return Err(format!("the variables refer to themselves, or to over {MAX_REFERENCES} others"));
        }
        let code = match &reference.source {
            Source::Variable(name) => return self.append_variable(name, line, out),
            Source::Exchange { name, .. } if !self.exchanges.contains(name.as_str()) => {
                return Err(format!("no request above is named {name}"));
            }
            Source::Exchange { name, side, selector } => {
                let side = if *side == Side::Request { "request" } else { "response" };
                Some(select(&format!("visit.exchanges.get({}).{side}", string(name)), selector))
            }
            Source::ProcessEnv(SecretName::Literal(name)) | Source::Dotenv(SecretName::Literal(name)) => {
                Some(secret(name))
            }
            Source::ProcessEnv(_) | Source::Dotenv(_) => None,
            Source::Dynamic(value) => dynamic(value),
        };
        out.pieces.push(TemplatePiece::Code(code.ok_or_else(|| format!("monitors have no {}", reference.written))?));
        Ok(())
    }

    fn append_variable(&self, name: &str, line: usize, out: &mut Expansion) -> Result<(), String> {
        match self.variables.definition(name, line, self.assigned.contains(name)) {
            Some(Definition::Site) => out.pieces.push(TemplatePiece::Site),
            Some(Definition::Given(text)) => out.push_text(text),
            Some(Definition::Assigned) => {
                out.pieces.push(TemplatePiece::Code(format!("visit.assigned.get({})", string(name))))
            }
            Some(Definition::InFile(variable)) => self.append(&variable.value, variable.line, out)?,
            Some(Definition::InEnvironment(Ok(Value { text, is_secret: false }))) => out.push_text(&text),
            // The monitor reads a secret itself, so its provider need not be in reach here.
            Some(Definition::InEnvironment(_)) => out.pieces.push(TemplatePiece::Code(secret(name))),
            None => return Err(format!("the variable {name} is not defined")),
        }
        Ok(())
    }
}

pub(super) fn select(message: &str, selector: &Selector) -> String {
    match selector {
        Selector::Header(name) => format!("{message}.header({})", string(name)),
        Selector::WholeBody => format!("{message}.body"),
        Selector::Json(steps) => format!("{message}.texts({})[0]", path(steps)),
    }
}

pub(super) fn path(steps: &[PathStep]) -> String {
    array(steps.iter().map(|step| match step {
        PathStep::Key(key) => string(key),
        PathStep::Index(index) => index.to_string(),
        PathStep::AnyIndex => r#"{ any: "index" }"#.to_owned(),
        PathStep::AnyKey => r#"{ any: "key" }"#.to_owned(),
        PathStep::Descendant(key) => format!("{{ descendant: {} }}", string(key)),
    }))
}

fn dynamic(value: &Dynamic) -> Option<String> {
    match value {
        Dynamic::Uuid => Some("randomUUID()".to_owned()),
        Dynamic::Integer(range) => Some(format!("String(randomInt({}, {}))", range.start, range.end)),
        Dynamic::Date { format, is_local: false, offset } => {
            let time = match offset {
                Some((amount, unit)) => format!("Date.now() + {}", amount.checked_mul(milliseconds_in(*unit)?)?),
                None => "Date.now()".to_owned(),
            };
            match format {
                DateFormat::UnixSeconds => Some(format!("String(Math.floor(({time}) / 1000))")),
                DateFormat::IsoTimestamp | DateFormat::Iso8601 => Some(format!("new Date({time}).toISOString()")),
                DateFormat::Rfc1123 => Some(format!("new Date({time}).toUTCString()")),
                DateFormat::Pattern(_) => None,
            }
        }
        _ => None,
    }
}

fn milliseconds_in(unit: TimeUnit) -> Option<i64> {
    match unit {
        TimeUnit::Milliseconds => Some(1),
        TimeUnit::Seconds => Some(1000),
        TimeUnit::Minutes => Some(60_000),
        TimeUnit::Hours => Some(3_600_000),
        TimeUnit::Days => Some(24 * 3_600_000),
        TimeUnit::Weeks => Some(7 * 24 * 3_600_000),
        TimeUnit::Months | TimeUnit::Years => None,
    }
}
