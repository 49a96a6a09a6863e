//! The part of a page that a modal dialog keeps out of the accessibility tree. Behind a consent wall, that is all of it.

use std::collections::HashSet;

use super::fault::Outcome;
use super::visit::Visit;
use crate::capture::model::{Content, Node};
use crate::sources::pages::page_snapshot;

impl Visit<'_> {
    /// A journey can close the dialog by a step, and a listed page cannot.
    pub(super) async fn is_covered(&self) -> Outcome<bool> {
        Ok(self.is_page() && self.tab.ask_frames::<bool>("covers.find", ()).await?.contains(&true))
    }

    /// Adds to the page's tree what [`Self::is_covered`] found. It changes the document, so nothing is read after it.
    pub(super) async fn read_what_is_covered(&mut self) -> Outcome {
        self.tab.ask_frames::<()>("covers.lift", ()).await?;
        self.unsettle();
        let uncovered = self.snapshot(&page_snapshot()).await?;
        // A timer may have led to another page since.
        for section in self.capture.sections.iter_mut().filter(|section| section.document == self.tab.document()) {
            let Content::Tree(tree) = &mut section.content else { continue };
            let seen = tree.iter().flat_map(Node::descendants).map(|node| node.dom).collect();
            let covered = unseen(&uncovered, &seen);
            if !covered.is_empty() {
                // In a group, so that a page that became hidden from screen readers differs from one that is not.
                tree.insert(0, Node::new("group", "behind the dialog").with_children(covered));
            }
        }
        Ok(())
    }
}

fn unseen(nodes: &[Node], seen: &HashSet<u32>) -> Vec<Node> {
    let is_seen = |node: &Node| node.dom == 0 || seen.contains(&node.dom);
    nodes
        .iter()
        .flat_map(|node| if is_seen(node) { unseen(&node.children, seen) } else { vec![node.clone()] })
        .collect()
}
