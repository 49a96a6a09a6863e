//! Fills in the `{{references}}` of a template.

use std::collections::HashMap;
use std::ops::Range;

use percent_encoding::utf8_percent_encode;

use super::HttpRun;
use super::dynamic::draw;
use super::exchange::Exchange;
use crate::sources::http::environment::Environment;
use crate::sources::http::variables::{Definition, Variables};
use crate::sources::http::{DEFAULT_HOST_VARIABLE, HttpFile, Part, Reference, SecretName, Side, Source, Template};
use crate::support::digest::quick_hash;
use crate::support::secrets::{MIN_SECRET_LENGTH, Secrets};
use crate::support::spellings::URL_COMPONENT;
use crate::support::wording::did_you_mean;

const MAX_DEPTH: usize = 64;
const MAX_REFERENCES: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 128 << 20;

/// Everything that references can name, as of the request being prepared.
pub struct Scope<'a> {
    pub run: &'a HttpRun<'a>,
    pub secrets: Secrets,
    pub exchanges: HashMap<String, Exchange>,
    /// What `client.global.set` has kept.
    pub assigned: HashMap<String, String>,
    variables: Variables<'a>,
    random: fastrand::Rng,
}

#[derive(Default)]
pub struct Expansion {
    pub text: String,
    /// Where in `text` the site's URL stands.
    pub site_spans: Vec<Range<usize>>,
    /// It goes into a credential header, so what it takes from a response is a secret.
    is_credential: bool,
    references: usize,
    depth: usize,
}

impl<'a> Scope<'a> {
    pub fn new(file: &'a HttpFile, run: &'a HttpRun<'a>, secrets: Secrets) -> Result<Scope<'a>, String> {
        let variables = Variables {
            file,
            site_variable: file.site_variable(run.options.host_variable.as_deref().unwrap_or(DEFAULT_HOST_VARIABLE)),
            given: &run.options.variables,
            environment: Environment::load(run.folder, run.root, run.site.env.as_deref(), run.options.env_required)?,
        };
        Ok(Scope {
            run,
            secrets,
            exchanges: HashMap::new(),
            assigned: HashMap::new(),
            variables,
            // Two files that create something under a random name must not draw the same one.
            random: fastrand::Rng::with_seed(quick_hash((run.seed, &file.name))),
        })
    }

    /// Expands a template that stands on `line`.
    pub fn expand(&mut self, template: &Template, line: usize, is_credential: bool) -> Result<Expansion, String> {
        let mut out = Expansion { is_credential, ..Expansion::default() };
        self.append(template, line, &mut out)?;
        Ok(out)
    }

    fn append(&mut self, template: &Template, line: usize, out: &mut Expansion) -> Result<(), String> {
        for part in &template.0 {
            match part {
                Part::Text(text) => out.text.push_str(text),
                Part::Reference(reference) if reference.percent_encoded => {
                    let value = out.aside(|inner| self.append_reference(reference, line, inner))?;
                    out.text.extend(utf8_percent_encode(&value, URL_COMPONENT));
                }
                Part::Reference(reference) => self.append_reference(reference, line, out)?,
            }
            if out.references > MAX_REFERENCES || out.text.len() > MAX_TEXT_BYTES {
                return Err(format!(
                    "the variables expand past {MAX_REFERENCES} references or {} MB",
                    MAX_TEXT_BYTES >> 20
                ));
            }
        }
        Ok(())
    }

    fn append_reference(&mut self, reference: &Reference, line: usize, out: &mut Expansion) -> Result<(), String> {
        out.references += 1;
        let written = &reference.written;
        let value = match &reference.source {
            Source::Variable(name) => return self.append_variable(name, line, out),
            Source::Dynamic(dynamic) => draw(dynamic, &mut self.random, self.run.now),
            Source::Exchange { name, side, selector } => {
                let value = match (self.exchanges.get_mut(name), side) {
                    (Some(exchange), Side::Request) => exchange.request.select(selector),
                    (Some(exchange), Side::Response) => exchange.response.select(selector),
                    (None, _) => {
                        let hint = did_you_mean(name, self.exchanges.keys().map(String::as_str));
                        Err(format!("no request named {name} has run yet{hint}"))
                    }
                };
                value.inspect(|value| self.hide_if_credential(value, written, out))
            }
            Source::ProcessEnv(name) => {
                let name = self.secret_name(name, line, out)?;
                let value = std::env::var(&name).ok().filter(|value| !value.is_empty());
                let value = value.ok_or_else(|| format!("the environment variable {name} is not set"));
                value.and_then(|value| self.keep_secret(value, written))
            }
            Source::Dotenv(name) => {
                let name = self.secret_name(name, line, out)?;
                self.variables.environment.dotenv(&name).and_then(|value| self.keep_secret(value, written))
            }
        };
        out.text += &value.map_err(|cause| format!("{written}: {cause}"))?;
        Ok(())
    }

    fn append_variable(&mut self, name: &str, line: usize, out: &mut Expansion) -> Result<(), String> {
        let written = || ["{{", name, "}}"].concat();
        match self.variables.definition(name, line, self.assigned.contains_key(name)) {
            Some(Definition::Site) => out.append_site(self.run.site.base.as_str().trim_end_matches('/')),
            Some(Definition::Given(value)) => out.text += value,
            Some(Definition::Assigned) => {
                let value = &self.assigned[name];
                self.hide_if_credential(value, &written(), out);
                out.text += value;
            }
            Some(Definition::InFile(variable)) => self.append_definition(name, &variable.value, variable.line, out)?,
            Some(Definition::InEnvironment(value)) => {
                let value = value?;
                let text = if value.is_secret { self.keep_secret(value.text, &written()) } else { Ok(value.text) };
                out.text += &text.map_err(|cause| format!("{}: {cause}", written()))?;
            }
            None => {
                let hint = did_you_mean(name, self.variables.names().filter(|known| *known != name));
                return Err(format!(
                    "{} is not defined: add @{name} = VALUE or pass --var {name}=VALUE{hint}",
                    written()
                ));
            }
        }
        Ok(())
    }

    fn append_definition(
        &mut self,
        name: &str,
        value: &Template,
        line: usize,
        out: &mut Expansion,
    ) -> Result<(), String> {
        if out.depth == MAX_DEPTH {
            return Err(format!("@{name} is defined in terms of itself, or over {MAX_DEPTH} variables deep"));
        }
        out.depth += 1;
        self.append(value, line, out)?;
        out.depth -= 1;
        Ok(())
    }

    fn secret_name(&mut self, name: &SecretName, line: usize, out: &mut Expansion) -> Result<String, String> {
        match name {
            SecretName::Literal(name) => Ok(name.clone()),
            SecretName::InVariable(variable) => out.aside(|inner| self.append_variable(variable, line, inner)),
        }
    }

    fn keep_secret(&self, value: String, written: &str) -> Result<String, String> {
        self.run.site.check_may_get_secrets()?;
        if value.chars().count() < MIN_SECRET_LENGTH {
            return Err(format!(
                "the value has under {MIN_SECRET_LENGTH} characters, too few to keep out of the output"
            ));
        }
        self.secrets.hide(&value, written);
        Ok(value)
    }

    fn hide_if_credential(&self, value: &str, written: &str, out: &Expansion) {
        if out.is_credential {
            self.secrets.hide(value, written);
            // A server may hand out a whole header value, and show the bare token elsewhere.
            if let Some(token) = value.strip_prefix("Bearer ") {
                self.secrets.hide(token, written);
            }
        }
    }
}

impl Expansion {
    /// The site's URL replaces a scheme written before it, as in `https://{{host}}`.
    fn append_site(&mut self, url: &str) {
        let before = ["https://", "http://"].iter().find_map(|scheme| self.text.strip_suffix(scheme));
        let start = before.map_or(self.text.len(), str::len);
        self.text.replace_range(start.., url);
        self.site_spans.push(start..self.text.len());
    }

    /// Expands something into a text of its own, within the same limits.
    fn aside(&mut self, expand: impl FnOnce(&mut Expansion) -> Result<(), String>) -> Result<String, String> {
        let mut inner = Expansion { text: String::new(), site_spans: Vec::new(), ..*self };
        expand(&mut inner)?;
        self.references = inner.references;
        Ok(inner.into_text())
    }

    /// The text, less any port written after the site's URL, as in `{{host}}:{{port}}`.
    pub fn into_text(self) -> String {
        if self.site_spans.is_empty() {
            return self.text;
        }
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for span in &self.site_spans {
            text += self.text.get(copied..span.end).unwrap_or_default();
            let port = self.text[span.end..].strip_prefix(':').unwrap_or_default();
            let digits = port.bytes().take_while(u8::is_ascii_digit).count();
            copied = span.end + if digits > 0 { digits + 1 } else { 0 };
        }
        text + &self.text[copied..]
    }
}
