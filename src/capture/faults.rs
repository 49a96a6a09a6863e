//! What went wrong in one reading, and may not in the next.

use super::interstitial::interstitial_in;
use super::model::{Body, Capture, Content, Response, Section};
use crate::support::json::Json;

/// An API that answers 200 with an error has little else to say.
const LONGEST_ERROR_BODY: usize = 4096;

impl Capture {
    /// Each as the end of a sentence about the site, such as "answered 502".
    pub fn faults(&self) -> Vec<String> {
        let mut faults: Vec<String> = self.sections.iter().filter_map(fault_of).collect();
        faults.extend(interstitial_in(self).map(|interstitial| format!("showed {interstitial}")));
        faults.extend(self.lost_files.iter().map(|file| format!("did not deliver {}", file.address)));
        faults
    }
}

fn fault_of(section: &Section) -> Option<String> {
    let request = &section.heading;
    match &section.content {
        Content::Status(status @ 400..) => Some(format!("answered {status}")),
        Content::Response(Response { status_expected: true, .. }) => None,
        Content::Response(Response { status: status @ 400.., .. }) => Some(format!("answered {status} to {request}")),
        Content::Response(Response { body: Body::Json(body), .. }) if is_error(body) => {
            Some(format!("answered {request} with an error"))
        }
        _ => None,
    }
}

fn is_error(body: &str) -> bool {
    let Some(json) = Some(body).filter(|body| body.len() <= LONGEST_ERROR_BODY).and_then(Json::parse) else {
        return false;
    };
    let says_something = |value: &Json| match value {
        Json::Array(items) => !items.is_empty(),
        other => !matches!(&*other.text(), "" | "null" | "false" | "0"),
    };
    ["error", "errors"].iter().filter_map(|key| json.get(key)).any(says_something)
}
