use std::fmt::Display;
use std::path::Path;

use super::diagnostic::Diagnostic;

/// Why a command could not give a verdict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request makes no sense as given.
    #[error("{0}")]
    Usage(String),
    /// Files that do not parse, with every error in them.
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Invalid(Vec<Diagnostic>),
    /// The run itself broke: no browser, a file that cannot be read or written.
    #[error("{0}")]
    Broken(String),
}

/// The result of anything in this crate that can fail as a whole.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The process exit code that stands for this error.
    pub fn exit_code(&self) -> u8 {
        match self {
            Error::Usage(_) | Error::Invalid(_) => 2,
            Error::Broken(_) => 3,
        }
    }

    /// For `map_err`: "cannot VERB PATH: cause".
    pub(crate) fn file<E: Display>(verb: &'static str, path: &Path) -> impl FnOnce(E) -> Error {
        move |cause| Error::Broken(format!("cannot {verb} {}: {cause}", path.display()))
    }
}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Error::Invalid(diagnostics)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Error::Invalid(vec![diagnostic])
    }
}
