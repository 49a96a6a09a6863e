//! Which variable stands for the site, and whether any request goes there.

use std::collections::BTreeSet;

use super::syntax::{HttpFile, Part, Source, Template};

pub const DEFAULT_HOST_VARIABLE: &str = "host";
/// How the variable in Visual Studio's project template ends.
const TEMPLATE_SUFFIX: &str = "_HostAddress";
const SITE_MARK: char = '\0';
/// The references followed to see how one URL starts.
const MAX_REFERENCES: usize = 64;

impl HttpFile {
    /// `host_variable`; but in a file whose URLs do not use `host`, its only `..._HostAddress` variable.
    pub fn site_variable<'a>(&'a self, host_variable: &'a str) -> &'a str {
        let definitions = self.variables.values().flatten().map(|variable| &variable.value);
        let used: BTreeSet<&str> = (self.requests.iter().map(|request| &request.url).chain(definitions))
            .flat_map(Template::references)
            .filter_map(|reference| match &reference.source {
                Source::Variable(name) => Some(name.as_str()),
                _ => None,
            })
            .collect();
        let addresses: Vec<&str> = used.iter().copied().filter(|name| name.ends_with(TEMPLATE_SUFFIX)).collect();
        match addresses[..] {
            [address] if host_variable == DEFAULT_HOST_VARIABLE && !used.contains(host_variable) => address,
            _ => host_variable,
        }
    }

    /// Whether some request's URL is relative or starts with the site's variable, directly or through others.
    pub fn depends_on_site(&self, host_variable: &str) -> bool {
        let site_variable = self.site_variable(host_variable);
        self.requests.iter().any(|request| {
            let mut references_left = MAX_REFERENCES;
            let url = self.outline(&request.url, request.line, site_variable, &mut references_left);
            let after_scheme = url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?']));
            url.starts_with(['/', SITE_MARK]) || after_scheme.is_some_and(|(_, rest)| rest.starts_with(SITE_MARK))
        })
    }

    /// `template` with the file's variables filled in, a mark for the site, and `_` for what only a run knows.
    fn outline(&self, template: &Template, line: usize, site_variable: &str, references_left: &mut usize) -> String {
        let mut outline = String::new();
        for part in &template.0 {
            match part {
                Part::Text(text) => outline.push_str(text),
                Part::Reference(_) if *references_left == 0 => return outline + "_",
                Part::Reference(reference) => {
                    *references_left -= 1;
                    let name = if let Source::Variable(name) = &reference.source { name } else { "" };
                    match self.variable_above(name, line).or_else(|| self.variable_below(name, line)) {
                        _ if name == site_variable => outline.push(SITE_MARK),
                        Some(found) => {
                            outline += &self.outline(&found.value, found.line, site_variable, references_left)
                        }
                        None => outline.push('_'),
                    }
                }
            }
        }
        outline
    }
}
