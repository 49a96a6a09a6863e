//! A comparison's `summary.md`, short enough for a comment on a pull request.

use super::phrases;
use crate::support::wording::{count, cut, printable};
use crate::verdict::model::{Report, Standing};

const MAX_ITEMS: usize = 10;
const MAX_ITEM_CHARS: usize = 160;

pub fn render(report: &Report) -> String {
    let sites = format!("{} → {}", code(report.baseline.as_deref().unwrap_or_default()), code(&report.target));
    let (verdict, headline, tally) = (phrases::verdict(report), phrases::headline(report), phrases::tally(report));
    let mut text = format!("### {verdict}: {headline}\n\n{sites} · {tally}\n\n");

    let mut items: Vec<String> =
        report.problems.iter().map(|problem| format!("**Problem** {}", code(problem))).collect();
    for outcome in &report.outcomes {
        let failures = outcome.failures.iter().map(phrases::failure);
        items.extend(failures.map(|failure| format!("**Failed step** {} in {}", code(&failure), code(&outcome.id))));
    }
    for change in phrases::unexplained(report) {
        items.push(format!(
            "**{}** {} in {}",
            change.rank.label(),
            code(&change.summary),
            code(&phrases::places(change))
        ));
    }
    for rule in &report.stale_rules {
        items.push(format!("**Stale rule** {} at {}", code(&rule.text), code(&rule.location.to_string())));
    }
    text.extend(items.iter().take(MAX_ITEMS).map(|item| format!("- {item}\n")));
    if items.len() > MAX_ITEMS {
        text += &format!("- and {} more, in the report\n", items.len() - MAX_ITEMS);
    }

    let changes = |standing| report.changes.iter().filter(|change| change.standing == standing).count();
    let not_failing = phrases::counts([
        (changes(Standing::Explained), "explained change"),
        (changes(Standing::Reported), "visual change"),
        (changes(Standing::Noise), "noisy value"),
        (report.inherited_rules.len(), "inherited stale rule"),
    ]);
    if !not_failing.is_empty() {
        text += &format!("\nNot failing: {not_failing}.\n");
    }
    if !report.not_covered.is_empty() {
        text += &format!("\nNot covered: {}, listed in the report.\n", count(report.not_covered.len(), "item"));
    }
    if let Some(file) = &report.rule_file {
        text +=
            &format!("\nAccept what is meant in the report or with `journeys review`, and commit {}.\n", code(file));
    }
    text
}

/// A code span, in which GitHub neither renders markup nor notifies an `@name` nor links a `#12`.
fn code(text: &str) -> String {
    let text = cut(&printable(text), MAX_ITEM_CHARS);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    if longest_run == 0 && !text.is_empty() { format!("`{text}`") } else { format!("{fence} {text} {fence}") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reports::fixture;

    #[test]
    fn it_is_short_however_much_changed() {
        let comment = render(&fixture::crawl(500, 300));
        assert!(comment.lines().count() < 25 && comment.contains("- and 291 more"), "{comment}");
        assert!(comment.contains("- **Content** `main > changed paragraph 0` in `500 places`"), "{comment}");
    }

    #[test]
    fn page_text_stays_text() {
        let html = fixture::markdown_to_html(&render(&fixture::hostile()));
        assert!(html.contains("&lt;img src=x onerror=alert(1)&gt; | `b` *c* [d](e)"), "{html}");
        assert!(!html.contains("<img") && !html.contains("<a "), "{html}");
    }
}
