//! A tour's `summary.md`: what to act on first, then what the tour saw.

use super::phrases::{self, link, markdown};
use crate::verdict::model::{Checkpoint, Report};

/// Markdown for a file in the artifacts folder.
pub fn render(report: &Report) -> String {
    let mut text = format!("# Tour of {}\n\n{}\n", markdown(&report.target), phrases::tally(report));
    text += &findings(report);
    text += &list("Failures", failures(report));
    let skipped = report.outcomes.iter().filter_map(|one| Some((one.id.as_str(), one.skip_reason.as_deref()?)));
    text += &list("Skipped", skipped.map(|(id, reason)| (id, reason.into())));
    text += &list("Not covered", report.not_covered.iter().map(|gap| (gap.note.kind.label(), gap.note.detail.clone())));
    for outcome in &report.outcomes {
        for views in phrases::checkpoints(outcome) {
            text += &checkpoint(&outcome.id, &views);
        }
    }
    text
}

fn findings(report: &Report) -> String {
    let all = report.outcomes.iter().flat_map(|outcome| outcome.findings.iter().map(move |one| (&outcome.id, one)));
    let mut findings: Vec<_> = all.collect();
    if findings.is_empty() {
        return "\n## Findings\n\nNone.\n".into();
    }
    findings.sort_by_key(|(_, finding)| finding.severity);
    let runs = findings.chunk_by(|(_, one), (_, other)| one.severity == other.severity);
    let counts: Vec<_> = runs.map(|run| format!("{} {}", run.len(), phrases::severity(&run[0].1.severity))).collect();
    let rows = findings.into_iter().map(|(id, finding)| {
        let cells = [&finding.message, id, &finding.place].map(|text| markdown(text));
        format!("| **{}** | {} |\n", phrases::severity(&finding.severity), cells.join(" | "))
    });
    let (counts, rows) = (counts.join(", "), rows.collect::<String>());
    format!("\n## Findings\n\n{counts}\n\n| Severity | Finding | Journey | Where |\n|-|-|-|-|\n{rows}")
}

fn failures(report: &Report) -> impl Iterator<Item = (&str, String)> {
    let steps = report.outcomes.iter().flat_map(|outcome| {
        outcome.failures.iter().map(|failed| {
            let place = failed.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
            (outcome.id.as_str(), phrases::failure(failed) + &place)
        })
    });
    report.problems.iter().map(|problem| ("the run", problem.clone())).chain(steps)
}

fn list<'a>(heading: &str, items: impl Iterator<Item = (&'a str, String)>) -> String {
    let items: String = items.map(|(name, text)| format!("- **{}**: {}\n", markdown(name), markdown(&text))).collect();
    if items.is_empty() { items } else { format!("\n## {heading}\n\n{items}") }
}

fn checkpoint(journey: &str, views: &[&Checkpoint]) -> String {
    let row = |cell: &dyn Fn(&Checkpoint) -> String| {
        format!("| {} |\n", views.iter().map(|view| cell(view)).collect::<Vec<_>>().join(" | "))
    };
    let name = markdown(&views[0].name);
    [
        format!("\n## {}: {name}\n\n", markdown(journey)),
        row(&|view| markdown(&view.viewport)),
        row(&|_| "-".into()),
        row(&|view| format!("![{name} on {}]({})", markdown(&view.viewport), link(&view.screenshot))),
        row(&|view| {
            let axe = view.axe.as_deref().map_or("axe failed".into(), |path| format!("[axe]({})", link(path)));
            format!("[tree]({}) · {axe}", link(&view.tree))
        }),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reports::fixture;

    #[test]
    fn findings_come_first_by_severity_then_failures_then_checkpoints() {
        let text = render(&fixture::tour());
        let marks = ["**fail**", "**warn**", "**info**", "## Failures", "## shop/buy: home"];
        assert!(marks.map(|mark| text.find(mark).expect(mark)).is_sorted(), "{text}");
    }

    #[test]
    fn a_checkpoint_shows_both_viewports_in_one_row_and_admits_a_failed_audit() {
        let text = render(&fixture::tour());
        assert!(text.contains("| ![home on desktop](shots/edge%20home.png) | ![home on phone](shots/phone.png) |"));
        assert!(text.contains("[tree](home.phone.ax.txt) · axe failed"), "{text}");
    }

    #[test]
    fn page_text_stays_text() {
        let html = fixture::markdown_to_html(&render(&fixture::hostile()));
        assert_eq!(html.matches("<img").count(), 1, "only the checkpoint's screenshot: {html}");
        assert!(!html.contains("</script>") && !html.contains("<em>") && !html.contains('\x1b'), "{html}");
    }
}
