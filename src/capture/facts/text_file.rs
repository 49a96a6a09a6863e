//! `content`: a listed or crawled address that is a text, JSON or XML file. Drawing it would show nothing more.

use super::Fact;
use crate::browser::{BrowserError, BrowserResult};
use crate::capture::http::{CookieJar, MAX_BODY_BYTES, Payload, get_with, media_type, read_payload, with_lf_line_ends};
use crate::capture::linked_files::without_the_build;
use crate::capture::model::{Binary, Content, SectionKind};
use crate::capture::visit::{OpenedFile, Visit};
use crate::support::json::Json;

const HEADING: &str = "content";
pub const FACT: Fact = Fact::of_any_answer(|visit| Box::pin(record(visit)));

pub fn is_a_text_file(media_type: &str) -> bool {
    let is_drawn = matches!(media_type, "text/html" | "application/xhtml+xml" | "image/svg+xml" | "text/event-stream");
    let is_text =
        media_type.starts_with("text/") || ["json", "xml", "javascript"].iter().any(|it| media_type.ends_with(it));
    is_text && !is_drawn
}

async fn record(visit: &mut Visit<'_>) -> BrowserResult {
    let Some(OpenedFile::Text(url)) = visit.file.clone() else { return Ok(()) };
    let cookies = CookieJar::new(visit.page.cookies().await?).header_for(&url);
    let read = |mut response: reqwest::Response, _| async move {
        Ok((media_type(response.headers()), read_payload(&mut response, MAX_BODY_BYTES).await?))
    };
    let fetched = get_with(visit.access.site, &visit.client, url, Some(&cookies), read).await;
    let (media_type, payload) = fetched.map_err(BrowserError::Broken)?;
    let text = match payload {
        Payload::Text(text) if media_type.ends_with("json") => json_lines(&text).unwrap_or(text),
        Payload::Text(text) => without_the_build(&with_lf_line_ends(text), &[]),
        Payload::Binary(Binary { length, digest, .. }) => {
            format!("{length} bytes, sha256 {}", digest.unwrap_or_default())
        }
    };
    let kind = if media_type.ends_with("xml") { SectionKind::Html } else { SectionKind::Plain };
    visit.record(HEADING, 0, kind, Content::Text(text));
    Ok(())
}

/// A line for each value, the same in any spacing and order of keys.
fn json_lines(text: &str) -> Option<String> {
    fn sort_keys(json: &mut Json) {
        match json {
            Json::Array(items) => items.iter_mut().for_each(sort_keys),
            Json::Object(members) => {
                members.sort_by(|one, other| one.0.cmp(&other.0));
                members.iter_mut().for_each(|(_, value)| sort_keys(value));
            }
            _ => {}
        }
    }
    let mut json = Json::parse(text)?;
    sort_keys(&mut json);
    Some(Vec::from_iter(json.pretty().lines().map(|line| line.trim_start().trim_end_matches(','))).join("\n"))
}
