use std::sync::Arc;

use crate::capture::model::Node;
use crate::diff::pixels::{ImageDiff, diff_pictures, picture_from_png};
use crate::diff::{Difference, SectionName, check_count};
use crate::support::error::{Error, Result};
use crate::support::json::Json;

fn section(heading: &str) -> Arc<SectionName> {
    Arc::new(SectionName { heading: heading.to_owned(), ..SectionName::default() })
}

/// The differences between two accessibility trees. Rules find them under the heading `snapshot`.
///
/// ```
/// use journeys::{Node, diff_trees};
///
/// let menu = |names: &[&str]| [Node::new("navigation", "").with_children(names.iter().map(|name| Node::new("link", name)))];
/// let differences = diff_trees(&menu(&["Teas"]), &menu(&["Teas", "Gifts"]));
/// assert_eq!(differences[0].to_string(), r#"navigation > added link "Gifts""#);
/// ```
pub fn diff_trees(baseline: &[Node], target: &[Node]) -> Vec<Difference> {
    crate::diff::tree::diff_trees(&section("snapshot"), baseline, target)
}

/// The differences between two JSON texts. Rules find them under the heading `body`.
///
/// ```
/// let differences = journeys::diff_json(r#"{"price": 10, "stock": 2}"#, r#"{"stock": 2.0, "price": 11}"#)?;
/// assert_eq!(differences[0].to_string(), "changed body $.price 10 -> 11");
/// # Ok::<(), journeys::Error>(())
/// ```
///
/// # Errors
/// If either is not JSON, repeats a key, or is nested more than 256 deep, or if there are over a million differences.
pub fn diff_json(baseline: &str, target: &str) -> Result<Vec<Difference>> {
    let parse = |text, side| {
        Json::parse(text).ok_or_else(|| Error::Usage(format!("the {side} is not JSON that can be compared")))
    };
    let (baseline, target) = rayon::join(|| parse(baseline, "baseline"), || parse(target, "target"));
    let differences = crate::diff::json::diff_json(&section("body"), &baseline?, &target?);
    check_count(&differences).map_err(Error::Broken)?;
    Ok(differences)
}

/// Compares two PNG files pixel by pixel, seeing through shifts. `None` if they show the same.
///
/// `threshold` is the largest difference in a colour channel that counts as none.
///
/// ```no_run
/// let [old, new] = ["old.png", "new.png"].map(|path| std::fs::read(path).unwrap());
/// if let Some(diff) = journeys::diff_images(old, new, 0)? {
///     std::fs::write("diff.png", diff.png).unwrap();
/// }
/// # Ok::<(), journeys::Error>(())
/// ```
///
/// # Errors
/// If either is not a whole PNG file, or has over 400 million pixels.
pub fn diff_images(
    baseline: impl Into<Vec<u8>>,
    target: impl Into<Vec<u8>>,
    threshold: u8,
) -> Result<Option<ImageDiff>> {
    let compare = || diff_pictures(&picture_from_png(baseline.into())?, &picture_from_png(target.into())?, threshold);
    compare().map_err(Error::Broken)
}
