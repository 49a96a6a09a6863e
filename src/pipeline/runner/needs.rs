//! Holds a script back until those that it `@needs` have ended.

use std::cell::RefCell;
use std::collections::HashMap;

use tokio::sync::Notify;

use crate::capture::model::FailureCause;
use crate::sources::script::Script;
use crate::verdict::model::Status;
use crate::verdict::unjudged::UnjudgedResult;

#[derive(Default)]
pub struct Needs {
    /// By id.
    progress: RefCell<HashMap<String, Progress>>,
    one_ended: Notify,
}

#[derive(Default)]
struct Progress {
    /// A script has a job for each window.
    jobs_left: usize,
    has_failed: bool,
}

impl Needs {
    /// For each job, before any begins. Jobs must begin in the suite's order.
    pub fn expect(&self, script: &Script) {
        self.progress.borrow_mut().entry(script.id.clone()).or_default().jobs_left += 1;
    }

    /// Why the script is to be skipped, if it is.
    pub async fn wait_for_those_of(&self, script: &Script) -> Option<String> {
        for id in script.needs() {
            while self.progress.borrow().get(id).is_some_and(|it| it.jobs_left > 0) {
                self.one_ended.notified().await;
            }
            if self.progress.borrow().get(id).is_none_or(|it| it.has_failed) {
                return Some(format!("@needs {id}, which did not pass"));
            }
        }
        None
    }

    /// Only its steps count. A difference must not keep the others from being compared, or from being recorded.
    pub fn note_end(&self, script: &Script, result: Option<&UnjudgedResult>) {
        let has_passed = result.is_some_and(|UnjudgedResult { outcome, .. }| {
            let mut causes = outcome.failures.iter().map(|failed| failed.failure.cause);
            outcome.status != Status::Skipped && causes.all(|cause| cause == Some(FailureCause::Unverified))
        });
        if let Some(progress) = self.progress.borrow_mut().get_mut(&script.id) {
            progress.jobs_left -= 1;
            progress.has_failed |= !has_passed;
        }
        self.one_ended.notify_waiters();
    }
}
