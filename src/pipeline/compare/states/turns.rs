//! Has pages claim shared states in the order in which they began, however quickly each loads.
//!
//! The page that a shared state is read on is then the same in every run, and so are the rules that are recorded for it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use tokio::sync::Notify;

#[derive(Default)]
pub struct Turns {
    taken: Cell<usize>,
    unfinished: RefCell<BTreeSet<usize>>,
    one_finished: Notify,
}

/// It is over when it is dropped.
pub struct Turn<'a> {
    turns: &'a Turns,
    number: usize,
}

impl Turns {
    pub fn take(&self) -> Turn<'_> {
        let number = self.taken.replace(self.taken.get() + 1);
        self.unfinished.borrow_mut().insert(number);
        Turn { turns: self, number }
    }
}

impl Turn<'_> {
    /// Until all earlier turns are over. Those may need a slot on the sites, so the caller must hold none.
    pub async fn wait(&self) {
        while self.turns.unfinished.borrow().first() != Some(&self.number) {
            self.turns.one_finished.notified().await;
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.unfinished.borrow_mut().remove(&self.number);
        self.turns.one_finished.notify_waiters();
    }
}
