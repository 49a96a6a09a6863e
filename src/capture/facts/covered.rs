//! The part of a page that a modal dialog keeps out of the accessibility tree. Behind a consent wall, that is all of it.

use std::collections::HashSet;

use super::{Fact, tree};
use crate::browser::BrowserResult;
use crate::capture::model::{Content, Node};
use crate::capture::visit::Visit;
use crate::sources::pages::page_snapshot;

/// A journey can close the dialog by a step, and a listed page cannot.
pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(read(visit)));

/// Adds what was covered to the page's tree. It changes the document, so nothing is read after it.
async fn read(visit: &mut Visit<'_>) -> BrowserResult {
    if !visit.capture.has_modal_dialog {
        return Ok(());
    }
    visit.page.call_in_frames::<()>("covers.lift", ()).await?;
    visit.page.unsettle();
    let uncovered = tree::read(visit, &page_snapshot()).await?;
    let document = Some(visit.page.document());
    // A timer may have led to another page since.
    for section in visit.capture.sections.iter_mut().filter(|section| section.document() == document) {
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

fn unseen(nodes: &[Node], seen: &HashSet<u32>) -> Vec<Node> {
    let is_seen = |node: &Node| node.dom == 0 || seen.contains(&node.dom);
    nodes
        .iter()
        .flat_map(|node| if is_seen(node) { unseen(&node.children, seen) } else { vec![node.clone()] })
        .collect()
}
