use crate::capture::model::FailureKind;
use crate::support::error::Error;

/// Why a step could not be done.
#[derive(Clone, Debug)]
pub enum Fault {
    /// The page is not as the step needs.
    Step(String),
    /// Chrome refused a call, most often because the document that it was about has gone.
    Refused(String),
    /// The site or the browser does not work.
    Broken(String),
}

pub type Outcome<T = ()> = Result<T, Fault>;

impl Fault {
    pub fn into_parts(self) -> (FailureKind, String) {
        match self {
            Fault::Step(message) | Fault::Refused(message) => (FailureKind::Step, message),
            Fault::Broken(message) => (FailureKind::Broken, message),
        }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Fault::Step(message)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Fault::Broken(error.to_string())
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Error::Broken(fault.into_parts().1)
    }
}

/// Turns a refusal into `None`, for calls about something that may have gone meanwhile.
pub fn unless_gone<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(Fault::Refused(_)) => Ok(None),
        other => other.map(Some),
    }
}
