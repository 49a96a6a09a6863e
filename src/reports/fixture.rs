//! Reports for the tests of every format.

use serde_json::{Value, json};

use crate::verdict::model::{Outcome, Report, Status};

pub fn comparison() -> Report {
    serde_json::from_str(include_str!("fixture.json")).unwrap()
}

pub fn tour() -> Report {
    serde_json::from_value(json!({
        "command": "tour", "target": "edge", "started": "2026-03-05T09:30:00Z", "seconds": 4.1,
        "outcomes": [{
            "id": "shop/buy", "file": "journeys/shop/buy.journey", "failures": comparison().outcomes[1].failures,
            "findings": [
                { "severity": "info", "place": "home, desktop", "message": "2 links share the name \"Delivery\"" },
                { "severity": "fail", "place": "home, phone", "message": "the page is 38 px wider than the screen" },
                { "severity": "warn", "place": "home, phone", "message": "axe failed, so nothing was audited" },
            ],
            "checkpoints": [
                { "name": "home", "viewport": "desktop", "screenshot": "shots/edge home.png",
                  "tree": "home.desktop.ax.txt", "axe": "home.desktop.axe.json" },
                { "name": "home", "viewport": "phone", "screenshot": "shots/phone.png", "tree": "home.phone.ax.txt" },
            ],
        }],
    }))
    .unwrap()
}

/// Every part of a report, with markup of every format in every text.
pub fn hostile() -> Report {
    with_text("</noscript></script>\"'><img src=x onerror=alert(1)> | `b` *c* [d](e)\x1b[2J\0\u{ffff}\n# ]]>&")
}

/// Every part of a report, with `text` wherever a user or a page chooses the words.
pub fn with_text(text: &str) -> Report {
    fn fill(value: &mut Value, text: &str) {
        const FIXED: [&str; 8] = ["rank", "command", "status", "trend", "side", "kind", "standing", "severity"];
        match value {
            Value::String(words) => *words = text.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| fill(item, text)),
            Value::Object(fields) => {
                let free = fields.iter_mut().filter(|(name, _)| !FIXED.contains(&name.as_str()));
                free.for_each(|(_, field)| fill(field, text));
            }
            _ => {}
        }
    }
    let mut report = comparison();
    report.outcomes.extend(tour().outcomes);
    report.outcomes[4].checkpoints.truncate(1);
    let mut report = json!(report);
    report["problems"] = json!([""]);
    report["edits"] = json!([""]);
    report["assessment"] = json!({
        "goal": "", "verdict": "", "summary": "", "criteria": [{ "text": "", "verdict": "", "evidence": [""] }],
    });
    fill(&mut report, text);
    report["changes"][1]["old"] = json!(format!("{text} before"));
    serde_json::from_value(report).unwrap()
}

/// A crawl in which every page has the first change, and the other changes are spread over the pages.
pub fn crawl(pages: usize, changes: usize) -> Report {
    let sample = comparison();
    let id = |page: usize| format!("/docs/page-{:05}.html", page % pages);
    let outcomes = (0..pages).map(|page| Outcome {
        id: id(page),
        file: None,
        status: Status::Failed,
        timeline: sample.outcomes[1].timeline.clone(),
        ..sample.outcomes[3].clone()
    });
    let changes = (0..changes).map(|index| {
        let mut change = sample.changes[0].clone();
        change.summary = format!("main > changed paragraph {index}");
        change.old = Some("status\n  text \"Free shipping on orders over £40\"".into());
        change.occurrences = vec![change.occurrences[0].clone(); if index == 0 { pages } else { 1 }];
        change.occurrences.iter_mut().zip(index..).for_each(|(occurrence, page)| occurrence.outcome = id(page));
        change
    });
    Report { outcomes: outcomes.collect(), changes: changes.collect(), ..comparison() }
}

pub fn markdown_to_html(markdown: &str) -> String {
    let mut html = String::new();
    let parser = pulldown_cmark::Parser::new_ext(markdown, pulldown_cmark::Options::ENABLE_TABLES);
    pulldown_cmark::html::push_html(&mut html, parser);
    html
}
