//! Which registry npm would install from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regex::Captures;

use crate::support::files::read_text;
use crate::support::regexes::expression;

const DEFAULT_REGISTRY: &str = "https://registry.npmjs.org/";

/// The environment wins over the project's `.npmrc`, and that over the user's.
pub(super) fn npm_registry(root: &Path, home: Option<&Path>, environment: &HashMap<String, String>) -> String {
    let from_environment = |name: &str| {
        let value = environment.get(name).or_else(|| environment.get(&name.to_uppercase()));
        value.filter(|value| !value.is_empty()).cloned()
    };
    let project = root.ancestors().find(|folder| folder.join("package.json").is_file()).unwrap_or(root);
    let user_file = from_environment("npm_config_userconfig").map(PathBuf::from).or(home.map(|h| h.join(".npmrc")));
    let mut files = std::iter::once(project.join(".npmrc")).chain(user_file);
    from_environment("npm_config_registry")
        .or_else(|| files.find_map(|file| registry_in(&read_text(&file, ".npmrc").ok()?, environment)))
        .unwrap_or_else(|| DEFAULT_REGISTRY.to_owned())
}

fn registry_in(npmrc: &str, environment: &HashMap<String, String>) -> Option<String> {
    let mut settings = npmrc.lines().filter_map(|line| line.split_once('='));
    let (_, value) = settings.rfind(|(key, _)| key.trim() == "registry")?;
    let value = value.split([';', '#']).next()?.trim().trim_matches(['"', '\'']);
    let variable = expression(r"\$\{(\w+)\??\}");
    Some(variable.replace_all(value, |name: &Captures| environment.get(&name[1]).cloned().unwrap_or_default()).into())
}
