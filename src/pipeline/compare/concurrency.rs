//! How many jobs may be on the sites at once.

use std::cell::Cell;

use tokio::sync::{Semaphore, SemaphorePermit};

/// With a site that takes this long to answer, a page waits for about as long as it keeps a core busy.
const BALANCED_LATENCY_MS: usize = 100;

/// Starts with as many slots as keep the cores busy if nothing is waited for, and adds some for a site that is slow.
pub struct AdaptiveConcurrency {
    semaphore: Semaphore,
    pub initial_slots: usize,
    most_slots: usize,
    slots: Cell<usize>,
    answers: Cell<usize>,
    total_latency_ms: Cell<usize>,
}

impl AdaptiveConcurrency {
    pub fn new(initial_slots: usize, most_slots: usize) -> AdaptiveConcurrency {
        AdaptiveConcurrency {
            semaphore: Semaphore::new(initial_slots),
            initial_slots,
            most_slots,
            slots: Cell::new(initial_slots),
            // As if a quick one had come, since the first is slowed by the browser's own start.
            answers: Cell::new(1),
            total_latency_ms: Cell::new(0),
        }
    }

    pub async fn slot(&self) -> SemaphorePermit<'_> {
        self.semaphore.acquire().await.expect("the semaphore is never closed")
    }

    pub fn note_latency(&self, milliseconds: u32) {
        self.answers.update(|answers| answers + 1);
        self.total_latency_ms.update(|total| total + milliseconds as usize);
        let mean = self.total_latency_ms.get() / self.answers.get();
        let wanted = self.initial_slots + self.initial_slots * mean / BALANCED_LATENCY_MS;
        if self.slots.get() < wanted.min(self.most_slots) {
            self.slots.update(|slots| slots + 1);
            self.semaphore.add_permits(1);
        }
    }
}

#[test]
fn slots_grow_with_the_latency_and_never_pass_the_most() {
    let slots_after = |latencies: &[u32]| {
        let concurrency = AdaptiveConcurrency::new(2, 8);
        latencies.iter().for_each(|latency| concurrency.note_latency(*latency));
        concurrency.semaphore.available_permits()
    };
    assert_eq!(slots_after(&[90, 5, 5, 60, 5]), 2);
    assert_eq!(slots_after(&[80; 20]), 3);
    assert_eq!(slots_after(&[2000; 20]), 8);
}
