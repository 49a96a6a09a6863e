//! `a11y`: axe-core's violations.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use crate::browser::BrowserResult;
use crate::browser::downloads::axe_source;
use crate::capture::visit::Visit;
use crate::support::wording::count;

static AXE: OnceCell<String> = OnceCell::const_new();

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    pub id: String,
    pub impact: String,
    pub help: String,
    help_url: String,
    pub nodes: Vec<String>,
}

/// Sorted by rule.
pub async fn read(visit: &Visit<'_>, within: Option<&str>) -> BrowserResult<Vec<Violation>> {
    let axe = AXE.get_or_try_init(|| axe_source(&visit.access.resources.root)).await?;
    let mut violations: Vec<Violation> = visit.page.audit(axe, within).await?;
    for node in violations.iter_mut().flat_map(|violation| &mut violation.nodes) {
        *node = visit.excerpt(node, 100);
    }
    violations.sort_by(|one, other| one.id.cmp(&other.id));
    Ok(violations)
}

pub fn listing(violations: &[Violation]) -> String {
    let mut text = format!("violations: {}", violations.len());
    for Violation { id, impact, help, nodes, .. } in violations {
        write!(text, "\n[{impact}] {id}: {help} ({})", count(nodes.len(), "node")).expect("a string takes any text");
        text.extend(nodes.iter().map(|node| format!("\n  - {node}")));
    }
    text
}
