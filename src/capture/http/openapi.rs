//! Checks responses against an OpenAPI 3 document.

use std::collections::BTreeMap;
use std::path::Path;

use jsonschema::paths::LocationSegment;
use jsonschema::{Draft, Registry, Validator};
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::{Map, Value, json};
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
    /// The paths of the document's servers, with no final `/`.
    prefixes: Vec<String>,
    /// Those with the fewest parameters first, as `/users/me` beats `/users/{id}`.
    operations: Vec<Operation>,
}

pub(super) struct Operation {
    method: String,
    path: String,
    pattern: Regex,
    /// By status (`200`, `4XX`, `DEFAULT`), then by media type. Only JSON has a validator.
    responses: BTreeMap<String, BTreeMap<String, Option<Validator>>>,
}

impl OpenApi {
    /// Reads a document of version 3.0 or later: JSON if its name ends in `.json`, else YAML.
    pub fn load(path: &Path) -> Result<OpenApi> {
        let name = path.display().to_string();
        let text = read_text(path, &name).map_err(|error| Error::Usage(error.to_string()))?;
        let document = if name.ends_with(".json") {
            serde_json::from_str(&text).map_err(|error| error.to_string())
        } else {
            serde_saphyr::from_str(&text).map_err(|error| error.to_string())
        };
        document.and_then(OpenApi::compile).map_err(|cause| Error::Usage(format!("{name}: {cause}")))
    }

    fn compile(mut document: Value) -> Result<OpenApi, String> {
        let version = document["openapi"].to_string();
        match version.trim_matches('"') {
            version if version.starts_with("3.0") => upgrade_schemas(&mut document),
            version if version.starts_with("3.") => {}
            _ => return Err("this is not an OpenAPI 3 document: it needs a field such as openapi: 3.1.0".into()),
        }
        let registry = (Registry::new().add(DOCUMENT_URI, jsonschema::OpenApi::document(&document)))
            .and_then(|registry| registry.prepare())
            .map_err(|error| format!("{error}; bundle the document into one file"))?;
        let options = jsonschema::options().with_draft(Draft::Draft202012).with_registry(&registry);
        let build =
            |pointer: &str| options.build_at(DOCUMENT_URI, pointer).map_err(|error| format!("{pointer}: {error}"));

        let mut operations = Vec::new();
        let root = Place { document: &document, pointer: String::new(), value: &document };
        for (path, item) in root.children_of("paths")?.into_iter().filter(|(path, _)| path.starts_with('/')) {
            for method in METHODS.into_iter().filter(|method| item.value.get(method).is_some()) {
                let mut responses = BTreeMap::new();
                for (status, response) in item.child(method).children_of("responses")? {
                    let mut contents = BTreeMap::new();
                    for (media_type, content) in response.children_of("content")? {
                        let (media_type, schema) = (without_parameters(media_type), content.child("schema"));
                        let is_checked = !schema.value.is_null() && (is_json(&media_type) || media_type.ends_with('*'));
                        contents.insert(media_type, is_checked.then(|| build(&schema.pointer)).transpose()?);
                    }
                    responses.insert(status.to_ascii_uppercase(), contents);
                }
                let (method, pattern) = (method.to_ascii_uppercase(), path_pattern(path)?);
                operations.push(Operation { method, path: path.to_owned(), pattern, responses });
            }
        }
        operations.sort_by_key(|operation| operation.path.matches('{').count());
        let servers = document["servers"].as_array().into_iter().flatten();
        Ok(OpenApi { prefixes: servers.filter_map(server_path).collect(), operations })
    }

    /// The operation at `url`, whose path may start with the site's base path, a server's path, or both.
    pub(super) fn operation(&self, method: &str, url: &Url, site: &Site) -> Option<&Operation> {
        let whole = Some(url.path()).filter(|_| site.is_own_host(url))?;
        let below_base = whole.strip_prefix(site.base.path().trim_end_matches('/'));
        let prefixes = self.prefixes.iter().map(String::as_str).chain([""]);
        let mut paths =
            prefixes.flat_map(|prefix| [below_base, Some(whole)].map(|path| path?.strip_prefix(prefix))).flatten();
        paths.find_map(|path| {
            self.operations.iter().find(|operation| operation.method == method && operation.pattern.is_match(path))
        })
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
        let pointer = format!("{}/{}", self.pointer, key.replace('~', "~0").replace('/', "~1"));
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
            self.pointer =
                percent_decode_str(reference.strip_prefix('#').ok_or_else(missing)?).decode_utf8_lossy().into();
            self.value = self.document.pointer(&self.pointer).ok_or_else(missing)?;
        }
        Err(format!("the references at {} form a loop", self.pointer))
    }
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
    Some(Url::parse("http://localhost").ok()?.join(&url).ok()?.path().trim_end_matches('/').to_owned())
}

/// Rewrites what OpenAPI 3.0 says in its own way as JSON Schema.
fn upgrade_schemas(value: &mut Value) {
    let object = match value {
        Value::Array(items) => return items.iter_mut().for_each(upgrade_schemas),
        Value::Object(object) => object,
        _ => return,
    };
    // A property that is only ever written is not required of a response.
    let properties = object.get("properties").and_then(Value::as_object).into_iter().flatten();
    let written: Vec<Value> =
        properties.filter(|(_, it)| it["writeOnly"] == true).map(|(name, _)| json!(name)).collect();
    if let Some(Value::Array(required)) = object.get_mut("required") {
        required.retain(|name| !written.contains(name));
    }
    object.values_mut().for_each(upgrade_schemas);
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(is_exclusive) = object.get(flag).and_then(Value::as_bool) {
            match object.get(bound).cloned().filter(|_| is_exclusive) {
                Some(limit) => object.insert(flag.to_owned(), limit),
                None => object.remove(flag),
            };
        }
    }
    if object.get("nullable") == Some(&Value::Bool(true)) {
        let could_refuse_null = ["$ref", "allOf", "anyOf", "oneOf", "enum"].iter().any(|key| object.contains_key(*key));
        match object.get_mut("type") {
            Some(kind) if kind.is_string() && !could_refuse_null => *kind = json!([kind, "null"]),
            _ => *value = json!({ "if": { "type": "null" }, "else": object }),
        }
    }
}
