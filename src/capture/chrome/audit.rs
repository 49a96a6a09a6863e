//! `a11y`: axe-core's violations.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::fault::Outcome;
use super::helpers::HELPERS;
use super::visit::Visit;
use crate::capture::downloads::axe_source;
use crate::support::error::Result;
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

impl Visit<'_> {
    /// Sorted by rule.
    pub(super) async fn audit(&mut self, within: Option<&str>) -> Outcome<Vec<Violation>> {
        let axe = AXE.get_or_try_init(|| axe_source(self.settings.root)).await?;
        // axe measures colours, so a fade must be over; and it must not register with the page's module loader.
        let script = format!(
            "(() => {{ const define = undefined, module = undefined; {HELPERS}.settling.finishAnimations(Infinity);\n\
             {axe}\n{}\nreturn audit(window.axe, {HELPERS}.elements, {}); }})()",
            include_str!("scripts/audit.js"),
            serde_json::Value::from(within),
        );
        let mut violations: Vec<Violation> = self.tab.evaluate(script).await?;
        for node in violations.iter_mut().flat_map(|violation| &mut violation.nodes) {
            *node = self.excerpt(node, 100);
        }
        violations.sort_by(|one, other| one.id.cmp(&other.id));
        Ok(violations)
    }

    /// The whole page's violations, for a tour.
    pub async fn violations(&mut self) -> Result<Vec<Violation>> {
        Ok(self.audit(None).await?)
    }
}

pub fn listing(violations: &[Violation]) -> String {
    let mut text = format!("violations: {}", violations.len());
    for Violation { id, impact, help, nodes, .. } in violations {
        write!(text, "\n[{impact}] {id}: {help} ({})", count(nodes.len(), "node")).expect("a string takes any text");
        text.extend(nodes.iter().map(|node| format!("\n  - {node}")));
    }
    text
}
