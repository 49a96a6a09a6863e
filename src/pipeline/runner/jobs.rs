//! Where a run's jobs come from.

use std::collections::VecDeque;

use crate::verdict::unjudged::UnjudgedResult;

/// A queue may grow while it is worked through, as a crawl's does.
pub trait JobQueue {
    type Job;
    type Output;

    /// `None` for now, until more jobs are complete.
    fn next_job(&mut self) -> Option<Self::Job>;

    /// Gives the job's result, if it has one.
    fn complete(&mut self, job: Self::Job, output: Self::Output) -> Option<UnjudgedResult>;

    /// How many results there will be, as far as is known by now.
    fn planned(&mut self) -> usize;

    fn weight(&self, _job: &Self::Job) -> usize {
        1
    }

    /// Called when nothing is under way and there is no next job. Returns whether to ask again.
    fn refill(&mut self) -> bool {
        false
    }
}

/// Jobs that are all known at the start.
pub struct JobList<J> {
    pub waiting: VecDeque<J>,
    pub planned: usize,
}

impl<J> JobQueue for JobList<J> {
    type Job = J;
    type Output = Option<UnjudgedResult>;

    fn next_job(&mut self) -> Option<J> {
        self.waiting.pop_front()
    }

    fn complete(&mut self, _job: J, output: Option<UnjudgedResult>) -> Option<UnjudgedResult> {
        output
    }

    fn planned(&mut self) -> usize {
        self.planned
    }
}
