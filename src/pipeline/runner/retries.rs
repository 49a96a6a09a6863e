//! `--retries`.

use crate::capture::model::{Capture, Failure, FailureCause};

/// Reads again, while `read` fails, as often as `retries` allows; and once more if the browser died under it.
/// Gives the captures, and whether a retry was needed.
pub async fn with_retries<T: AsRef<[Capture]>>(retries: u32, read: impl AsyncFn() -> T) -> (T, bool) {
    let (mut attempt, mut may_restart) = (0, true);
    loop {
        let reading = read().await;
        let captures = reading.as_ref();
        let failures = || captures.iter().filter_map(|capture| capture.failure.as_ref());
        let lost_browser = failures().any(|failure| failure.cause == Some(FailureCause::BrowserDied))
            && !captures.iter().any(|it| it.wrote);
        if lost_browser && std::mem::take(&mut may_restart) {
            continue;
        }
        // Trying one site again would place the other's order twice.
        let is_done_on_one = captures.iter().any(|it| it.wrote && it.failure.is_none());
        if failures().next().is_none()
            || failures().any(Failure::is_interruption)
            || is_done_on_one
            || attempt == retries
        {
            return (reading, attempt > 0);
        }
        attempt += 1;
    }
}
