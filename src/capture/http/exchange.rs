//! Requests and responses as later requests and expectations read them.

use std::collections::HashMap;

use reqwest::header::HeaderMap;

use super::headers::joined;
use crate::sources::http::Selector;
use crate::support::json::{Json, format_path};

pub struct Exchange {
    pub request: Message,
    pub response: Message,
}

pub struct Message {
    headers: HeaderMap,
    /// `None` if it is not text.
    body: Option<String>,
    /// So that many references to one value parse the body once.
    selected: HashMap<Selector, String>,
}

impl Message {
    pub fn new(headers: HeaderMap, body: Option<String>) -> Message {
        Message { headers, body, selected: HashMap::new() }
    }

    pub fn select(&mut self, selector: &Selector) -> Result<String, String> {
        if let Some(value) = self.selected.get(selector) {
            return Ok(value.clone());
        }
        let value = match selector {
            Selector::Header(name) => {
                joined(&self.headers, name).ok_or_else(|| format!("there is no header {name}"))?
            }
            Selector::WholeBody => self.body.clone().ok_or("the body is not text")?,
            Selector::Json(path) => {
                let json = self.body.as_deref().and_then(Json::parse).ok_or("the body is not JSON")?;
                let found = json.select(path);
                found
                    .first()
                    .ok_or_else(|| format!("the body has nothing at {}", format_path(path)))?
                    .text()
                    .into_owned()
            }
        };
        self.selected.insert(selector.clone(), value.clone());
        Ok(value)
    }
}
