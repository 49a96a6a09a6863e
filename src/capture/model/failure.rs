use serde::{Deserialize, Serialize};

use crate::browser::BrowserError;

/// A step or request that could not be done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// What it means for the verdict.
    pub kind: FailureKind,
    /// The file with the step, if that is a set-up or clean-up file and not the journey itself.
    pub file: Option<String>,
    /// The step's line, or 0 where there is none.
    pub line: usize,
    /// The normalised command, or the request as written.
    pub step: String,
    /// What went wrong.
    pub message: String,
    /// Where the page was.
    pub url: Option<String>,
    /// Set for the causes that a run acts on.
    #[serde(default)]
    pub cause: Option<FailureCause>,
}

pub const INTERRUPTED: &str = "the run was interrupted";

impl Failure {
    /// One with no file, line or page.
    pub(crate) fn new(kind: FailureKind, step: &str, message: impl ToString) -> Failure {
        Failure {
            kind,
            file: None,
            line: 0,
            step: step.to_owned(),
            message: message.to_string(),
            url: None,
            cause: None,
        }
    }

    pub(crate) fn broken(step: &str, message: impl ToString) -> Failure {
        Failure::new(FailureKind::Broken, step, message)
    }

    pub(crate) fn in_browser(step: &str, error: BrowserError) -> Failure {
        let (kind, cause) = match error {
            BrowserError::Failed(_) | BrowserError::Refused(_) => (FailureKind::Step, None),
            BrowserError::Broken(_) => (FailureKind::Broken, None),
            BrowserError::Died => (FailureKind::Broken, Some(FailureCause::BrowserDied)),
        };
        Failure { cause, ..Failure::new(kind, step, error.into_message()) }
    }

    pub(crate) fn interrupted() -> Failure {
        Failure { cause: Some(FailureCause::Interrupted), ..Failure::broken("run", INTERRUPTED) }
    }

    pub(crate) fn is_interruption(&self) -> bool {
        self.cause == Some(FailureCause::Interrupted)
    }
}

/// A cause of failure that is not the site's doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureCause {
    /// The run was told to stop.
    Interrupted,
    /// The browser crashed or was killed.
    BrowserDied,
    /// There is no verified transcript that can be read.
    Unverified,
}

/// What a failure says about the site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The site answered, but not as the step needs. Exit 1.
    Step,
    /// A `@before` file failed, so the journey did not start. Exit 1.
    Blocked,
    /// The site could not be read: no answer, a crash, a redirect elsewhere. Exit 3.
    Broken,
}
