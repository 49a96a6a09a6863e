//! Compares two deployments of a website and says what a visitor will find different.
#![allow(dead_code)]

mod capture;
mod diff;
mod export;
mod pipeline;
mod reports;
mod sources;
mod support;
mod verdict;
