//! Reads a site in real Chrome.
//!
//! chromiumoxide supplies the protocol's types. Its `Browser` and `Page` are not used: they intercept requests page by
//! page, which lets writes out of frames, workers and popups, and they have fixed time-outs.

mod actions;
mod activity;
mod audit;
mod ax_tree;
mod browser;
mod connection;
mod covered;
mod elements;
mod evidence;
mod expect;
mod fault;
mod guard;
mod har;
mod helpers;
mod keyboard;
mod later;
mod launch;
mod layout;
mod links;
mod lost_files;
mod messages;
mod navigation;
mod painting;
mod reads;
mod remote;
mod requests;
mod router;
mod screenshot;
mod scrollers;
mod session_state;
mod settings;
mod settle;
mod tab;
mod trust;
mod visit;

pub use audit::Violation;
pub use browser::Chrome;
pub use connection::BROWSER_DIED;
pub use evidence::check_video_is_possible;
pub use painting::Painting;
pub use screenshot::Twin;
pub use session_state::SignedIn;
pub use visit::{Evidence, Moment, Purpose, Visit, VisitSettings};
