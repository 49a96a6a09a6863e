//! What the server tells an agent: redacted, bounded, fenced where it came from a site, and numbered for citing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};

use crate::reports::phrases::printable_lines;
use crate::support::error::Error;
use crate::support::secrets::Secrets;
use crate::support::wording::cut;

/// Of the site's text in one answer.
const MAX_ANSWER_CHARS: usize = 40_000;
/// What a step may still say once those are used up, so that a failure always has its cause.
const MIN_STEP_CHARS: usize = 500;
/// Of one piece of evidence in the reports.
const MAX_CITED_CHARS: usize = 2000;
pub const MAX_IMAGE_BYTES: usize = 3 << 20;
pub const MAX_IMAGE_SIDE: u32 = 8000;

/// The result of one call.
#[derive(Default)]
pub struct Answer {
    blocks: Vec<ContentBlock>,
    chars_used: usize,
    pub has_failed: bool,
}

impl Answer {
    /// `text` must be the server's own.
    pub fn saying(text: String) -> Answer {
        let mut answer = Answer::default();
        answer.say(text);
        answer
    }

    pub fn say(&mut self, text: String) {
        self.blocks.push(ContentBlock::text(text));
    }

    pub fn show(&mut self, png: &[u8]) {
        self.blocks.push(ContentBlock::image(STANDARD.encode(png), "image/png"));
    }

    pub fn into_result(self) -> CallToolResult {
        if self.has_failed { CallToolResult::error(self.blocks) } else { CallToolResult::success(self.blocks) }
    }
}

pub struct Piece {
    /// As the reports show it.
    pub text: String,
    pub has_worked: bool,
}

pub struct EvidenceLog {
    secrets: Secrets,
    pieces: Vec<Piece>,
}

impl EvidenceLog {
    pub fn new(secrets: Secrets) -> EvidenceLog {
        EvidenceLog { secrets, pieces: Vec::new() }
    }

    /// Adds to `answer` what was done and what the site gave. Returns its id.
    pub fn give(&mut self, answer: &mut Answer, done: &str, has_worked: bool, from_site: &str) -> String {
        let id = format!("e{}", self.pieces.len() + 1);
        let outcome = if has_worked { "ok" } else { "FAILED" };
        let heading = format!("[{id}] {outcome}: {}", cut(&self.redact(done), MIN_STEP_CHARS));
        // Redacted before it is cut, or half a secret would remain.
        let from_site = printable_lines(&self.redact(from_site));
        let room = MAX_ANSWER_CHARS.saturating_sub(answer.chars_used).max(MIN_STEP_CHARS);
        answer.chars_used += from_site.chars().count();
        answer.has_failed |= !has_worked;
        answer.say(if from_site.is_empty() {
            heading.clone()
        } else {
            format!("{heading}\n{}", fence(&from_site, room))
        });
        let text = format!("{heading}\n{}", cut(&from_site, MAX_CITED_CHARS)).trim_end().to_owned();
        self.pieces.push(Piece { text, has_worked });
        id
    }

    pub fn find(&self, id: &str) -> Option<&Piece> {
        self.pieces.get(id.strip_prefix('e')?.parse::<usize>().ok()?.checked_sub(1)?)
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact(text)
    }

    /// Only a run that broke can have a site's words in its message.
    pub fn explain(&self, error: &Error) -> String {
        let message = printable_lines(&self.redact(&error.to_string()));
        match error {
            Error::Broken(_) => fence(&message, MAX_ANSWER_CHARS),
            Error::Usage(_) | Error::Invalid(_) => cut(&message, MAX_ANSWER_CHARS),
        }
    }
}

/// The tag is drawn after the text was read, so no page can know how to close it.
fn fence(text: &str, limit: usize) -> String {
    let tag = format!("untrusted-{}", &uuid::Uuid::new_v4().simple().to_string()[..12]);
    let fenced = format!("<{tag}>\n{}\n</{tag}>", cut(text, limit));
    match text.chars().count().saturating_sub(limit) {
        0 => fenced,
        rest => format!("{fenced}\n{rest} more characters were cut. Ask for less, as with `snapshot -i -s SELECTOR`."),
    }
}
