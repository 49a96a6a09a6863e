//! What the user wrote: journeys, `.http` files, page lists and `journeys.toml`.

mod changes;
pub mod config;
pub mod context;
pub mod discovery;
pub mod git;
pub mod http;
pub mod journey;
pub mod markdown;
pub mod metadata;
pub mod moves;
pub mod needs;
pub mod page_list;
pub mod pages;
pub mod patterns;
pub mod project;
pub mod script;
pub mod site;
pub mod sitemap;
pub mod states;
pub mod window;
