//! An `.http` file as parsed. Nothing here is expanded yet.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use crate::sources::metadata::Metadata;
use crate::support::json::PathStep;

#[derive(Clone, Debug, Default)]
pub struct HttpFile {
    /// What messages call the file.
    pub name: String,
    pub metadata: Metadata,
    /// The definitions of each name, from the top down.
    pub variables: BTreeMap<String, Vec<Variable>>,
    pub requests: Vec<Request>,
}

impl HttpFile {
    /// The last definition of `name` above `line`.
    pub fn variable_above(&self, name: &str, line: usize) -> Option<&Variable> {
        let definitions = self.variables.get(name)?;
        definitions[..definitions.partition_point(|variable| variable.line < line)].last()
    }

    /// The first definition of `name` below `line`, which counts only when nothing else defines it.
    pub fn variable_below(&self, name: &str, line: usize) -> Option<&Variable> {
        let definitions = self.variables.get(name)?;
        definitions.get(definitions.partition_point(|variable| variable.line <= line))
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub line: usize,
    pub value: Template,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub line: usize,
    /// `NAME: ` if it has a name, then the request line as written.
    pub heading: String,
    pub name: Option<String>,
    /// In upper case.
    pub method: String,
    pub url: Template,
    /// The request line ends in `HTTP/1.0`.
    pub is_http_1_0: bool,
    pub headers: Vec<Header>,
    /// Sent one after the other; the line breaks are in the text parts.
    pub body: Vec<BodyPart>,
    /// The text of the body is percent-encoded where it needs to be.
    pub is_form: bool,
    pub no_redirect: bool,
    pub no_cookie_jar: bool,
    pub timeout: Option<Duration>,
    pub readonly: bool,
    pub expectations: Vec<Expectation>,
    pub assignments: Vec<Assignment>,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub name: String,
    pub value: Template,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BodyPart {
    Text(Template),
    /// `< PATH`: the file's bytes.
    File(String),
    /// `<@ PATH`: the file's text, expanded.
    TemplateFile {
        path: String,
        encoding: &'static encoding_rs::Encoding,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template(pub Vec<Part>);

impl Template {
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.0.iter().filter_map(|part| match part {
            Part::Reference(reference) => Some(reference),
            Part::Text(_) => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Reference(Reference),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// With its braces, less the spaces inside them and any `%`.
    pub written: String,
    /// `{{%name}}`.
    pub percent_encoded: bool,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Variable(String),
    /// A value of the latest exchange that has this name.
    Exchange {
        name: String,
        side: Side,
        selector: Selector,
    },
    ProcessEnv(SecretName),
    Dotenv(SecretName),
    Dynamic(Dynamic),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Request,
    Response,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    Header(String),
    WholeBody,
    Json(Vec<PathStep>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SecretName {
    Literal(String),
    /// `%v`: the name is the value of the variable `v`.
    InVariable(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dynamic {
    Uuid,
    Integer(Range<i64>),
    Float(Range<f64>),
    /// `length` characters out of `alphabet`.
    Characters {
        alphabet: &'static str,
        length: usize,
    },
    Email,
    Date {
        format: DateFormat,
        is_local: bool,
        offset: Option<(i64, TimeUnit)>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum DateFormat {
    UnixSeconds,
    /// With milliseconds and `Z`.
    IsoTimestamp,
    Iso8601,
    Rfc1123,
    /// A .NET or Day.js pattern.
    Pattern(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeUnit {
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Days,
    Weeks,
    Months,
    Years,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub line: usize,
    /// What follows `@expect`.
    pub written: String,
    pub check: Check,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Status(Range<u16>),
    HeaderContains { name: String, value: String },
    JsonEquals { path: Vec<PathStep>, value: String },
    JsonContains { path: Vec<PathStep>, value: String },
}

/// `client.global.set("variable", response.body.a)` after a request.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub line: usize,
    pub variable: String,
    pub selector: Selector,
}

impl Request {
    pub fn expects_status(&self) -> bool {
        self.expectations.iter().any(|expected| matches!(expected.check, Check::Status(_)))
    }
}
