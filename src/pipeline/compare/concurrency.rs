//! How many jobs may be on the sites at once.

use std::cell::Cell;

use tokio::sync::{Semaphore, SemaphorePermit};

/// A site that takes this long to answer leaves the cores idle.
const SLOW_ANSWER_MS: u32 = 200;

/// Starts with few slots, and adds one for each slow answer up to a maximum.
pub struct AdaptiveConcurrency {
    slots: Semaphore,
    pub initial_slots: usize,
    slots_to_add: Cell<usize>,
}

impl AdaptiveConcurrency {
    pub fn new(initial_slots: usize, most_slots: usize) -> AdaptiveConcurrency {
        let slots_to_add = Cell::new(most_slots - initial_slots);
        AdaptiveConcurrency { slots: Semaphore::new(initial_slots), initial_slots, slots_to_add }
    }

    pub async fn slot(&self) -> SemaphorePermit<'_> {
        self.slots.acquire().await.expect("the semaphore is never closed")
    }

    pub fn note_latency(&self, milliseconds: u32) {
        if milliseconds >= SLOW_ANSWER_MS && self.slots_to_add.get() > 0 {
            self.slots_to_add.update(|left| left - 1);
            self.slots.add_permits(1);
        }
    }
}
