//! Chrome's DevTools protocol.

pub mod connection;
pub mod messages;
