use std::fmt;

use serde::{Deserialize, Serialize};

use super::wording::{cut, printable};

/// A line of one of the user's files. `file` is relative to the root, with `/` separators.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    /// The file's path.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// An error in a file, shown as `file:line: message` above the source line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    /// Where the error is.
    pub location: Location,
    /// What is wrong, and what to write instead.
    pub message: String,
    /// The line as written; empty for an error about the whole file.
    pub source_line: String,
}

impl Diagnostic {
    pub(crate) fn new(file: &str, line: usize, message: impl Into<String>, source_line: &str) -> Self {
        Diagnostic {
            location: Location { file: file.to_owned(), line },
            message: message.into(),
            source_line: cut(source_line.trim_end(), 200),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&format!("{}: {}", self.location, self.message)))?;
        if !self.source_line.is_empty() {
            write!(f, "\n{:>5} | {}", self.location.line, printable(&self.source_line.replace('\t', " ")))?;
        }
        Ok(())
    }
}
