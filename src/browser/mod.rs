//! Drives Chrome, and offers the rest of the program a [`Page`]. It knows no journey and no comparison, and nothing
//! outside it names a type of Chrome's protocol.
//!
//! chromiumoxide supplies those types. Its `Browser` and `Page` are not used: they intercept requests page by page,
//! which lets writes out of frames, workers and popups, and they have fixed time-outs.

mod chrome;
pub mod data;
pub mod downloads;
mod error;
mod events;
mod guard;
mod instance;
pub(crate) mod launch;
mod page;
mod protocol;
mod router;
mod scripts;
mod tab;

pub use chrome::Chrome;
pub use error::{BrowserError, BrowserResult, unless_gone};
pub use events::activity::Message;
pub use events::requests::{Headers, Request, RequestState, Response};
pub use guard::policy::OffSite;
pub use launch::painting::Painting;
pub use page::*;
