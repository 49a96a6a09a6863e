//! What may keep a visitor from the page: a password field, or a modal dialog.

use super::Fact;
use crate::browser::BrowserResult;
use crate::capture::visit::Visit;

pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(read(visit)));

async fn read(Visit { page, capture, .. }: &mut Visit<'_>) -> BrowserResult {
    let (asks_for_password, is_covered) = tokio::try_join!(
        page.call_in_frames::<bool>("elements.asksForPassword", ()),
        page.call_in_frames::<bool>("covers.find", ()),
    )?;
    capture.asks_for_password = asks_for_password.contains(&true);
    capture.has_modal_dialog = is_covered.contains(&true);
    Ok(())
}
