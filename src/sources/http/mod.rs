//! `.http` files: requests as Visual Studio, VS Code and JetBrains editors write them.

mod block;
mod body;
mod directives;
mod dotenv;
pub mod environment;
mod grammar;
mod references;
mod site_variable;
mod syntax;
#[cfg(test)]
mod tests;
pub mod variables;

pub use block::parse;
pub use references::parse_template;
pub use site_variable::DEFAULT_HOST_VARIABLE;
pub use syntax::*;
