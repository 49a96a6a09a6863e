//! Server-sent events as JSON, so that rules can name a field of an event.

use crate::support::json::{Json, quote};

const FIELDS: [&str; 3] = ["event", "id", "retry"];

/// `None` if the list would lose something of the stream, which is then compared as text.
pub fn events_as_json(stream: &str) -> Option<String> {
    let events = stream.split("\n\n").map(|event| event.trim_matches('\n')).filter(|event| !event.is_empty());
    let events = events.map(event_as_json).collect::<Option<Vec<_>>>()?;
    let list = format!("[{}]", events.join(","));
    (!events.is_empty() && Json::parse(&list).is_some()).then_some(list)
}

fn event_as_json(event: &str) -> Option<String> {
    let (mut fields, mut data_lines) = ([None; FIELDS.len()], Vec::new());
    for line in event.split('\n') {
        let (name, value) = line.split_once(':')?;
        let value = Some(value.strip_prefix(' ').unwrap_or(value)).filter(|value| !value.is_empty())?;
        if name == "data" {
            data_lines.push(value);
        } else if fields[FIELDS.iter().position(|field| *field == name)?].replace(value).is_some() {
            return None;
        }
    }
    let data = data_lines.join("\n");
    // A scalar stays text, or the data `"a"` and the data `a` would be equal.
    let data = match Json::parse(&data) {
        Some(json @ (Json::Array(_) | Json::Object(_))) => json.compact(),
        _ if data_lines.len() == 1 => quote(&data),
        _ => return None,
    };
    let fields = FIELDS.iter().zip(fields).filter_map(|(name, value)| Some(format!("\"{name}\":{},", quote(value?))));
    Some(format!("{{{}\"data\":{data}}}", fields.collect::<String>()))
}
