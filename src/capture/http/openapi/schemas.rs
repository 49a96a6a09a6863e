//! Rewrites a document's schemas as plain JSON Schema for responses.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::{pointer_below, pointer_of};

/// Rewrites what OpenAPI 3.0 and Swagger say in their own way.
pub fn upgrade(document: &mut Value) {
    let mut wrapped = HashSet::new();
    for_each_object(document, "", &mut |object, pointer| {
        if object.get("$ref").is_some_and(Value::is_string) {
            return object.retain(|key, _| key == "$ref");
        }
        upgrade_bounds(object);
        if object.get("type") == Some(&json!("file")) {
            object.remove("type");
        }
        if ["nullable", "x-nullable"].iter().any(|key| object.get(*key) == Some(&json!(true))) {
            let could_refuse_null = ["allOf", "anyOf", "oneOf", "enum"].iter().any(|key| object.contains_key(*key));
            match object.get_mut("type") {
                Some(kind) if kind.is_string() && !could_refuse_null => *kind = json!([kind, "null"]),
                _ => {
                    let rest = std::mem::take(object);
                    object.extend([("if".to_owned(), json!({"type": "null"})), ("else".to_owned(), rest.into())]);
                    wrapped.insert(pointer.to_owned());
                }
            }
        }
    });
    // What lay inside such a schema now lies under its `else`.
    for_each_object(document, "", &mut |object, _| {
        let Some(Value::String(reference)) = object.get_mut("$ref") else { return };
        let ends: Vec<usize> = reference.rmatch_indices('/').map(|(end, _)| end).collect();
        for end in ends {
            if pointer_of(&reference[..end]).is_some_and(|pointer| wrapped.contains(&pointer)) {
                reference.insert_str(end, "/else");
            }
        }
    });
}

fn upgrade_bounds(schema: &mut Map<String, Value>) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(is_exclusive) = schema.get(flag).and_then(Value::as_bool) {
            match schema.get(bound).cloned().filter(|_| is_exclusive) {
                Some(limit) => schema.insert(flag.to_owned(), limit),
                None => schema.remove(flag),
            };
        }
    }
}

/// A property that is only ever written is not required of a response.
pub fn excuse_write_only(document: &mut Value) {
    let original = document.clone();
    for_each_object(document, "", &mut |object, pointer| {
        let Some(Value::Array(required)) = object.get_mut("required") else { return };
        let parts = parts_of(original.pointer(whole_schema(pointer)).unwrap_or(&Value::Null), &original);
        let is_write_only = |name: &str| {
            let mut declarations = parts.iter().flat_map(|part| parts_of(&part["properties"][name], &original));
            declarations.any(|declaration| declaration["writeOnly"] == true)
        };
        required.retain(|name| !name.as_str().is_some_and(is_write_only));
    });
}

/// The schema that `pointer` is, or is a part of by `allOf`.
fn whole_schema(mut pointer: &str) -> &str {
    while let Some(whole) = pointer.rsplit_once('/').and_then(|(list, _)| list.strip_suffix("/allOf")) {
        pointer = whole;
    }
    pointer
}

/// `schema`, and all that holds with it.
fn parts_of<'a>(schema: &'a Value, document: &'a Value) -> Vec<&'a Value> {
    let (mut parts, mut pending, mut followed) = (Vec::new(), vec![schema], HashSet::new());
    while let Some(part) = pending.pop() {
        let reference = part["$ref"].as_str().filter(|reference| followed.insert(*reference));
        pending.extend(reference.and_then(pointer_of).and_then(|pointer| document.pointer(&pointer)));
        pending.extend(part["allOf"].as_array().into_iter().flatten());
        pending.extend(part.get("else").filter(|_| part["if"] == json!({"type": "null"})));
        parts.push(part);
    }
    parts
}

/// The innermost first.
fn for_each_object(value: &mut Value, pointer: &str, visit: &mut impl FnMut(&mut Map<String, Value>, &str)) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                for_each_object(item, &format!("{pointer}/{index}"), visit);
            }
        }
        Value::Object(object) => {
            for (key, member) in object.iter_mut() {
                for_each_object(member, &pointer_below(pointer, key), visit);
            }
            visit(object, pointer);
        }
        _ => {}
    }
}
