//! What the user wrote: journeys, `.http` files, page lists and `journeys.toml`.

pub mod context;
pub mod http;
pub mod journey;
pub mod markdown;
pub mod metadata;
pub mod patterns;
pub mod site;
