use crate::support::error::Error;

/// Why something could not be done.
#[derive(Clone, Debug)]
pub enum BrowserError {
    /// The page is not as the caller needs.
    Failed(String),
    /// Chrome refused a call, most often because the document that it was about has gone.
    Refused(String),
    /// The site or the browser does not work.
    Broken(String),
    /// The browser has gone, which is no fault of the page and worth another try.
    Died,
}

pub type BrowserResult<T = ()> = Result<T, BrowserError>;

impl BrowserError {
    pub fn into_message(self) -> String {
        match self {
            BrowserError::Failed(message) | BrowserError::Refused(message) | BrowserError::Broken(message) => message,
            BrowserError::Died => "the browser died".into(),
        }
    }
}

impl From<String> for BrowserError {
    fn from(message: String) -> Self {
        BrowserError::Failed(message)
    }
}

impl From<Error> for BrowserError {
    fn from(error: Error) -> Self {
        BrowserError::Broken(error.to_string())
    }
}

impl From<BrowserError> for Error {
    fn from(error: BrowserError) -> Self {
        Error::Broken(error.into_message())
    }
}

/// Turns a refusal into `None`, for calls about something that may have gone meanwhile.
pub fn unless_gone<T>(outcome: BrowserResult<T>) -> BrowserResult<Option<T>> {
    match outcome {
        Err(BrowserError::Refused(_)) => Ok(None),
        other => other.map(Some),
    }
}
