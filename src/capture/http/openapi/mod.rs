//! Checks responses against an OpenAPI 3 or Swagger 2 document.

mod schemas;

use std::collections::BTreeMap;
use std::path::Path;

use jsonschema::paths::LocationSegment;
use jsonschema::{Draft, Registry, Validator};
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::{Map, Value};
use url::Url;

use super::body::{is_json, without_parameters};
use crate::sources::site::Site;
use crate::support::error::{Error, Result};
use crate::support::files::read_text;
use crate::support::json::{PathStep, format_path};

const DOCUMENT_URI: &str = "urn:openapi";
const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const MAX_REFERENCE_HOPS: usize = 16;
const MAX_VIOLATIONS_SHOWN: usize = 5;

pub struct OpenApi {
    /// Those with the fewest parameters first, as `/users/me` beats `/users/{id}`.
    operations: Vec<Operation>,
}

pub(super) struct Operation {
    method: String,
    path: String,
    pattern: Regex,
    /// The paths of its servers, with no final `/`.
    prefixes: Vec<String>,
    /// By status (`200`, `4XX`, `DEFAULT`), then by media type. Only JSON has a validator.
    responses: BTreeMap<String, BTreeMap<String, Option<Validator>>>,
}

impl OpenApi {
    /// Reads a document of version 2.0 or later: JSON if its name ends in `.json`, else YAML.
    pub fn load(path: &Path) -> Result<OpenApi> {
        let name = path.display().to_string();
        let text = read_text(path, &name).map_err(|error| Error::Usage(error.to_string()))?;
        let document = if name.ends_with(".json") {
            serde_json::from_str(&text).map_err(|error| error.to_string())
        } else {
            // OpenAPI is YAML 1.2, in which `NO` and `y` are text.
            let options = serde_saphyr::options! { strict_booleans: true };
            serde_saphyr::from_str_with_options(&text, options).map_err(|error| error.to_string())
        };
        document.and_then(OpenApi::compile).map_err(|cause| Error::Usage(format!("{name}: {cause}")))
    }

    fn compile(mut document: Value) -> Result<OpenApi, String> {
        let version = document.get("openapi").unwrap_or(&document["swagger"]).to_string();
        let version = version.trim_matches('"');
        let is_swagger = document["swagger"].is_string() || document["swagger"].is_number();
        if !version.starts_with(if is_swagger { "2.0" } else { "3." }) {
            return Err("this is not an OpenAPI document: it needs a field such as openapi: 3.1.0".into());
        }
        if is_swagger || version.starts_with("3.0") {
            schemas::upgrade(&mut document);
        }
        schemas::excuse_write_only(&mut document);
        let registry = match is_swagger {
            true => Registry::new().add(DOCUMENT_URI, &document),
            false => Registry::new().add(DOCUMENT_URI, jsonschema::OpenApi::document(&document)),
        };
        let registry = registry
            .and_then(|registry| registry.prepare())
            .map_err(|error| format!("{error}; bundle the document into one file"))?;
        let options = jsonschema::options().with_draft(Draft::Draft202012).with_registry(&registry);
        let build =
            |pointer: &str| options.build_at(DOCUMENT_URI, pointer).map_err(|error| format!("{pointer}: {error}"));

        let mut operations = Vec::new();
        let root = Place { document: &document, pointer: String::new(), value: &document };
        for (path, item) in root.children_of("paths")?.into_iter().filter(|(path, _)| path.starts_with('/')) {
            for method in METHODS.into_iter().filter(|method| item.value.get(method).is_some()) {
                let operation = item.child(method);
                let nearest = |key: &str| [&operation, &item, &root].into_iter().find_map(|it| listed(&it.value[key]));
                let mut responses = BTreeMap::new();
                for (status, response) in operation.children_of("responses")? {
                    let schemas = match is_swagger {
                        true => swagger_schemas(&response, nearest("produces")),
                        false => (response.children_of("content")?.iter())
                            .map(|(key, it)| (*key, it.child("schema")))
                            .collect(),
                    };
                    let mut contents = BTreeMap::new();
                    for (media_type, schema) in schemas {
                        let media_type = without_parameters(media_type);
                        let is_checked = !schema.value.is_null() && (is_json(&media_type) || media_type.ends_with('*'));
                        contents.insert(media_type, is_checked.then(|| build(&schema.pointer)).transpose()?);
                    }
                    responses.insert(status.to_ascii_uppercase(), contents);
                }
                let servers = nearest("servers").into_iter().flatten().filter_map(server_path);
                let base_path = document["basePath"].as_str().map(|path| decoded(path.trim_end_matches('/')));
                operations.push(Operation {
                    method: method.to_ascii_uppercase(),
                    path: path.to_owned(),
                    pattern: path_pattern(&decoded(path))?,
                    prefixes: servers.chain(base_path).collect(),
                    responses,
                });
            }
        }
        operations.sort_by_key(|operation| operation.path.matches('{').count());
        Ok(OpenApi { operations })
    }

    /// The operation at `url`, whose path may start with the site's base path, a server's path, or both.
    pub(super) fn operation(&self, method: &str, url: &Url, site: &Site) -> Option<&Operation> {
        let whole = site.is_own_host(url).then(|| decoded(url.path()))?;
        let below_base = whole.strip_prefix(decoded(site.base.path()).trim_end_matches('/'));
        let paths = || below_base.into_iter().chain([whole.as_str()]);
        let candidates = || self.operations.iter().filter(|operation| operation.method == method);
        let is_on_a_server = |operation: &&Operation| {
            let mut below =
                operation.prefixes.iter().flat_map(|it| paths().filter_map(move |path| path.strip_prefix(it)));
            below.any(|path| operation.pattern.is_match(path))
        };
        (candidates().find(is_on_a_server))
            .or_else(|| paths().find_map(|path| candidates().find(|operation| operation.pattern.is_match(path))))
    }
}

impl Operation {
    pub(super) fn check(&self, status: u16, media_type: &str, text: Option<&str>) -> Result<(), String> {
        let name = format!("{} {}", self.method, self.path);
        let contents = ([status.to_string(), format!("{}XX", status / 100), "DEFAULT".to_owned()].iter())
            .find_map(|key| self.responses.get(key))
            .ok_or_else(|| format!("the OpenAPI document has no status {status} for {name}"))?;
        if contents.is_empty() || self.method == "HEAD" || matches!(status, 204 | 304) {
            return Ok(());
        }
        let family = format!("{}/*", media_type.split('/').next().unwrap_or_default());
        let validator = ([media_type, &family, "*/*"].iter().find_map(|key| contents.get(*key)))
            .ok_or_else(|| format!("the OpenAPI document has no content type '{media_type}' for {name} {status}"))?;
        let Some(validator) = validator.as_ref().filter(|_| is_json(media_type)) else { return Ok(()) };
        let body: Value = serde_json::from_str(text.unwrap_or_default())
            .map_err(|error| format!("the body is not the JSON that {name} promises: {error}"))?;
        let violations: Vec<String> = (validator.iter_errors(&body).take(MAX_VIOLATIONS_SHOWN))
            .map(|error| {
                let steps = error.instance_path().iter().map(|segment| match segment {
                    LocationSegment::Property(key) => PathStep::Key(key.into_owned()),
                    LocationSegment::Index(index) => PathStep::Index(index),
                });
                format!("{}: {}", format_path(&steps.collect::<Vec<_>>()), error.masked_with("the value"))
            })
            .collect();
        if violations.is_empty() {
            return Ok(());
        }
        Err(format!("the body breaks the schema of {name} {status} at {}", violations.join("; ")))
    }
}

/// A value of the document, with the JSON pointer that leads to it.
struct Place<'a> {
    document: &'a Value,
    pointer: String,
    value: &'a Value,
}

impl<'a> Place<'a> {
    fn child(&self, key: &str) -> Place<'a> {
        let pointer = pointer_below(&self.pointer, key);
        Place { document: self.document, pointer, value: &self.value[key] }
    }

    /// The members of the object under `key`, each with its `$ref` followed.
    fn children_of(&self, key: &str) -> Result<Vec<(&'a str, Place<'a>)>, String> {
        let parent = self.child(key);
        let keys = parent.value.as_object().into_iter().flat_map(Map::keys);
        keys.map(|key| Ok((key.as_str(), parent.child(key).resolved()?))).collect()
    }

    fn resolved(mut self) -> Result<Place<'a>, String> {
        for _ in 0..MAX_REFERENCE_HOPS {
            let Some(reference) = self.value["$ref"].as_str() else { return Ok(self) };
            let missing = || format!("{reference} is not in the document; bundle it into one file");
            self.pointer = pointer_of(reference).ok_or_else(missing)?;
            self.value = self.document.pointer(&self.pointer).ok_or_else(missing)?;
        }
        Err(format!("the references at {} form a loop", self.pointer))
    }
}

fn listed(value: &Value) -> Option<&Vec<Value>> {
    value.as_array().filter(|items| !items.is_empty())
}

/// In Swagger, a response has one schema for all that its operation produces.
fn swagger_schemas<'a>(response: &Place<'a>, produces: Option<&'a Vec<Value>>) -> Vec<(&'a str, Place<'a>)> {
    let media_types = produces.map_or(vec!["*/*"], |types| types.iter().filter_map(Value::as_str).collect());
    let schemas = media_types.into_iter().map(|media_type| (media_type, response.child("schema")));
    schemas.filter(|(_, schema)| !schema.value.is_null()).collect()
}

/// A path as a document would write it. An encoded slash stays, as it parts nothing.
fn decoded(path: &str) -> String {
    let segments = path.split('/').map(|segment| percent_decode_str(segment).decode_utf8_lossy().replace('/', "%2F"));
    segments.collect::<Vec<_>>().join("/")
}

fn path_pattern(path: &str) -> Result<Regex, String> {
    let literals: Vec<String> = path.trim_end_matches('/').split(['{', '}']).step_by(2).map(regex::escape).collect();
    Regex::new(&format!("^{}/?$", literals.join("[^/]+"))).map_err(|_| format!("the path {path} is too long"))
}

fn server_path(server: &Value) -> Option<String> {
    let mut url = server["url"].as_str()?.to_owned();
    for (name, variable) in server["variables"].as_object().into_iter().flatten() {
        url = url.replace(&format!("{{{name}}}"), variable["default"].as_str().unwrap_or_default());
    }
    Some(decoded(Url::parse("http://localhost").ok()?.join(&url).ok()?.path().trim_end_matches('/')))
}

/// Where a `$ref` leads, if it stays in the document.
fn pointer_of(reference: &str) -> Option<String> {
    Some(percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy().into())
}

fn pointer_below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}
