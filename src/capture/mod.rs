//! Reads a site, in the browser or over plain HTTP, into a [`model::Capture`].
//!
//! [`reader::SiteReader`] starts a [`run::ScriptRun`] for a script and a [`plan::ReadPlan`]. A journey's `steps` and the
//! `facts` that it reads work on a `Visit`, which is a [`Page`](crate::browser::Page) and what has been read from it.

pub mod archiving;
pub mod client;
pub mod crawl;
pub mod css;
mod evidence;
pub mod facts;
mod faults;
pub mod http;
pub mod interstitial;
pub mod linked_files;
pub mod links;
pub mod live;
mod locate;
pub mod model;
pub mod plan;
pub mod probe;
mod program;
pub mod reader;
pub mod resources;
pub mod robots;
pub mod run;
pub mod serve;
pub mod served;
pub mod states;
mod steps;
pub mod transcript;
pub mod video;
pub mod visit;
