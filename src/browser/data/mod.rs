//! What a page gives, as plain data that any browser could fill in.

mod layout;
mod node;
mod note;
mod picture;

use serde::{Deserialize, Serialize};

pub use layout::*;
pub use node::*;
pub use note::*;
pub use picture::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostFile {
    /// Chrome's resource type, such as `Stylesheet`.
    pub kind: String,
    pub address: String,
    /// With the first cause that was seen.
    pub message: String,
}

#[derive(Clone, Default, PartialEq)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// As Chrome writes it: with a leading dot if hosts below it get the cookie too.
    pub domain: String,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
    /// `Strict`, `Lax` or `None`.
    pub same_site: Option<String>,
    /// In Unix seconds; a session cookie has none.
    pub expires: Option<f64>,
}
