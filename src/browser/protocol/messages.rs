//! Console calls and uncaught errors, as the lines that `console` and `errors` print.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct ConsoleCall {
    r#type: String,
    args: Vec<RemoteValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RemoteValue {
    r#type: String,
    subtype: Option<String>,
    pub value: Value,
    description: Option<String>,
    preview: Option<Preview>,
    pub object_id: Option<String>,
    pub deep_serialized_value: Value,
}

#[derive(Deserialize)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    r#type: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thrown {
    pub exception_details: Exception,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exception {
    text: String,
    exception: Option<RemoteValue>,
    stack_trace: Option<Stack>,
    #[serde(default)]
    url: String,
    line_number: i64,
    column_number: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<StackFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StackFrame {
    url: String,
    line_number: i64,
    column_number: i64,
}

impl ConsoleCall {
    pub fn line(&self) -> String {
        format!("[{}] {}", self.r#type, self.args.iter().map(RemoteValue::text).collect::<Vec<_>>().join(" "))
    }

    /// The kind and URL of the file, if `lost_files.js` made this call.
    pub fn lost_file(&self) -> Option<(&str, &str)> {
        let [mark, kind, url] = &self.args[..] else { return None };
        kind.value.as_str().zip(url.value.as_str()).filter(|_| mark.value == "journeys: lost")
    }
}

impl RemoteValue {
    fn text(&self) -> String {
        match (self.r#type.as_str(), self.subtype.as_deref(), &self.preview) {
            ("string", ..) => self.value.as_str().unwrap_or_default().to_owned(),
            ("undefined", ..) => "undefined".into(),
            ("object", Some("array"), Some(preview)) => format!("[{}]", preview.items(false)),
            ("object", None, Some(preview)) => format!("{{{}}}", preview.items(true)),
            _ => self.description.clone().unwrap_or_else(|| self.value.to_string()),
        }
    }
}

impl Preview {
    fn items(&self, with_names: bool) -> String {
        let item = |Property { name, r#type, value }: &Property| {
            let value = if r#type == "string" { format!("\"{value}\"") } else { value.clone() };
            if with_names { format!("{name}: {value}") } else { value }
        };
        let more = self.overflow.then(|| "…".to_owned());
        self.properties.iter().map(item).chain(more).collect::<Vec<_>>().join(", ")
    }
}

impl Exception {
    pub fn message(&self) -> String {
        let description = self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteValue::text);
        description.lines().next().unwrap_or_default().trim().to_owned()
    }

    pub fn line(&self) -> String {
        // Our own page scripts have no URL.
        let mut frames = self.stack_trace.iter().flat_map(|stack| &stack.call_frames);
        let (url, line, column) = match frames.find(|frame| !frame.url.is_empty()) {
            Some(frame) => (&frame.url, frame.line_number, frame.column_number),
            None => (&self.url, self.line_number, self.column_number),
        };
        if url.is_empty() { self.message() } else { format!("{} ({url}:{}:{})", self.message(), line + 1, column + 1) }
    }
}
