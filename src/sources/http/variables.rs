//! Which definition of a `{{variable}}` counts. A run and an exported monitor both ask here.

use super::environment::{Environment, Value};
use super::syntax::{HttpFile, Variable};

/// The definitions that are known before the first request.
pub struct Variables<'a> {
    pub file: &'a HttpFile,
    pub site_variable: &'a str,
    /// From `--var`. Of two with one name the later counts.
    pub given: &'a [(String, String)],
    pub environment: Environment,
}

/// In order of precedence, but for the `@name` lines below a use, which come last.
pub enum Definition<'a> {
    Site,
    Given(&'a str),
    /// By the `client.global.set` of an earlier request.
    Assigned,
    InFile(&'a Variable),
    /// An error is about a secret that its provider could not give.
    InEnvironment(Result<Value, String>),
}

impl<'a> Variables<'a> {
    /// What `name` means on `line`.
    pub fn definition(&self, name: &str, line: usize, is_assigned: bool) -> Option<Definition<'a>> {
        if name == self.site_variable {
            Some(Definition::Site)
        } else if let Some((_, value)) = self.given.iter().rfind(|(given, _)| given == name) {
            Some(Definition::Given(value))
        } else if is_assigned {
            Some(Definition::Assigned)
        } else if let Some(variable) = self.file.variable_above(name, line) {
            Some(Definition::InFile(variable))
        } else if let Some(value) = self.environment.get(name).transpose() {
            Some(Definition::InEnvironment(value))
        } else {
            self.file.variable_below(name, line).map(Definition::InFile)
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.file.variables.keys().map(String::as_str).chain(self.environment.names()).chain([self.site_variable])
    }
}
