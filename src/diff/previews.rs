//! The differences that a preview has from production for good. They still need a rule, since in a release they would
//! be faults.

use super::difference::{Difference, Verb};

pub fn is_usual_for_a_preview(difference: &Difference) -> bool {
    let Some(field) = difference.node().map(|subject| &subject.node).filter(|_| difference.section.has_fields) else {
        return false;
    };
    let [old, new] = [&difference.old, &difference.new].map(|value| value.as_ref().map_or("", |value| &value.text));
    let bars_everything = |robots: &str| robots.split("; ").any(|rule| rule == "Disallow: /");
    match (&*field.role, &*field.name) {
        ("meta", "robots" | "googlebot") | ("http-header", "x-robots-tag") => {
            new.contains("noindex") && !old.contains("noindex")
        }
        ("file", "/robots.txt") => bars_everything(new) && !bars_everything(old),
        ("script", "analytics") => difference.verb == Verb::Removed,
        // These come from the CDN.
        ("http-header", "cache-control" | "strict-transport-security") => true,
        _ => false,
    }
}
