//! Runs the stages in order, once for each command.

pub mod image_files;
