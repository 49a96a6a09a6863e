//! Runs the stages in order. Each command is the same pipeline with different ends.
//!
//! [`runner`] opens the sites and works through a queue of jobs. [`compare`], [`one_site`] and [`tour`] each say what
//! their jobs are, and [`output`] turns the results into files. The commands in [`offline`] visit no site.

pub mod compare;
pub mod offline;
pub mod one_site;
pub mod options;
pub mod output;
pub mod review;
pub mod runner;
pub mod tour;

pub use output::finish::Finished;

use crate::verdict::model::{Change, Outcome};

/// Hears of a run as it goes.
pub trait Observer {
    /// A line that is not about one journey.
    fn say(&self, _line: &str) {}
    /// How many journeys and pages there are, as far as is known by now.
    fn planned(&self, _total: usize) {}
    fn finished(&self, _outcome: &Outcome, _changes: &[Change]) {}
}

pub struct Silent;

impl Observer for Silent {}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` to its end, on threads with room for the deepest tree that is allowed.
pub fn block_on<T: Send>(work: impl AsyncFnOnce() -> T + Send) -> T {
    const STACK_BYTES: usize = 64 << 20;
    // An error says that the program has made the pool itself.
    let _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
    let run = || {
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build();
        let runtime = runtime.expect("the system can start threads");
        let result = runtime.block_on(work());
        runtime.shutdown_background();
        result
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run);
        thread.expect("the system can start threads").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
