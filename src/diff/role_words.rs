//! The words that a reviewer has for the roles of an accessibility tree. Rules keep Chrome's.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::capture::model::{Node, TEXT_ROLE};
use crate::support::regexes::expression;

pub fn spoken_role(role: &str) -> &str {
    match role {
        TEXT_ROLE => "text",
        "banner" => "header",
        "contentinfo" => "footer",
        "complementary" => "sidebar",
        "sectionheader" => "section header",
        "sectionfooter" => "section footer",
        "LabelText" => "label",
        "LayoutTable" => "table",
        "LayoutTableRow" => "row",
        "LayoutTableCell" => "cell",
        other => other,
    }
}

/// For a text made of headlines, such as `in banner > list "Menu"`. What stands in quotes is the page's own.
pub fn with_spoken_roles(text: &str) -> String {
    static NAME_OR_WORD: LazyLock<Regex> = LazyLock::new(|| expression(r#""(?:[^"\\]|\\.)*"|\w+"#));
    NAME_OR_WORD.replace_all(text, |found: &Captures| spoken_role(&found[0]).to_owned()).into_owned()
}

impl Node {
    pub(crate) fn spoken_headline(&self) -> String {
        with_spoken_roles(&self.headline())
    }
}
