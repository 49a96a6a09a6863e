//! The steps of a monitor as code, with what they need around them.

/// What differs between the monitor of a journey and that of an `.http` file.
pub(super) struct MonitorScript {
    pub extension: &'static str,
    /// The script in `support/`, and the names to take from it.
    pub support: (&'static str, &'static str),
    /// The statements that come before the steps.
    pub opening: String,
    pub steps: Vec<String>,
}
