//! JUnit XML. "The sites differ" is a failure; "the run broke" is an error.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::phrases;
use crate::support::wording::cut;
use crate::verdict::model::{Criterion, Outcome, Report, Status};

const MAX_MESSAGE_CHARS: usize = 300;

/// One test case for each outcome and each criterion of a brief, and one each for the stale rules and the problems.
pub fn render(report: &Report) -> String {
    let reasons = phrases::reasons(report);
    let mut suite = TestSuite::new(xml_text(&format!("journeys {}", report.command)));
    let outcomes = phrases::outcomes_worst_first(report);
    suite.add_test_cases(outcomes.into_iter().map(|outcome| test_case(outcome, &reasons[outcome.id.as_str()])));
    if !report.stale_rules.is_empty() {
        let rules: Vec<_> = report.stale_rules.iter().map(|rule| format!("{}: {}", rule.location, rule.text)).collect();
        suite.add_test_case(named("stale rules", failing(NonSuccessKind::Failure, "stale", &rules)));
    }
    if !report.problems.is_empty() {
        let kind = if report.exit_code == 1 { NonSuccessKind::Failure } else { NonSuccessKind::Error };
        suite.add_test_case(named("the run as a whole", failing(kind, "problem", &report.problems)));
    }
    suite.add_test_cases(report.assessment.iter().flat_map(|assessment| &assessment.criteria).map(criterion_case));
    suite.timestamp = report.started.parse().ok();
    suite.time = Duration::try_from_secs_f64(report.seconds).ok();

    let mut junit = quick_junit::Report::new("journeys");
    junit.time = suite.time;
    junit.add_test_suite(suite);
    junit.to_string().expect("writing text to memory cannot fail")
}

fn test_case(outcome: &Outcome, reasons: &[String]) -> TestCase {
    let label = outcome.status.label();
    let status = match outcome.status {
        Status::Passed | Status::Flaky => TestCaseStatus::success(),
        Status::Failed => failing(NonSuccessKind::Failure, label, reasons),
        Status::Blocked | Status::Broken => failing(NonSuccessKind::Error, label, reasons),
        Status::Skipped => {
            let mut skipped = TestCaseStatus::skipped();
            skipped.set_message(xml_text(outcome.skip_reason.as_deref().unwrap_or(label)));
            skipped
        }
    };
    let mut case = named(&outcome.id, status);
    case.time = Duration::try_from_secs_f64(outcome.seconds).ok();
    if let Some(file) = &outcome.file {
        case.extra.insert("file".into(), xml_text(file).into());
    }
    if outcome.status == Status::Flaky {
        case.add_property(("flaky", "true")).set_system_out("flaky: passed on a retry");
    }
    case
}

fn criterion_case(Criterion { text, verdict, evidence }: &Criterion) -> TestCase {
    let status = match verdict.as_str() {
        "passed" => TestCaseStatus::success(),
        "failed" => failing(NonSuccessKind::Failure, verdict, evidence),
        _ => failing(NonSuccessKind::Error, verdict, evidence),
    };
    named(&format!("criterion: {text}"), status)
}

fn named(name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(xml_text(name), status);
    case.set_classname("journeys");
    case
}

fn failing(kind: NonSuccessKind, label: &str, reasons: &[String]) -> TestCaseStatus {
    let message = reasons.first().and_then(|reason| reason.lines().next()).unwrap_or(label);
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(xml_text(label)).set_message(xml_text(&cut(message, MAX_MESSAGE_CHARS)));
    status.set_description(xml_text(&reasons.join("\n")));
    status
}

/// XML 1.0 cannot hold control characters, U+FFFE or U+FFFF, even as references.
fn xml_text(text: &str) -> String {
    phrases::printable_lines(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use quick_xml::events::Event;

    use super::*;
    use crate::reports::fixture;

    /// How many test cases, failures, errors and skips a parser finds.
    fn counts(xml: &str) -> [usize; 4] {
        let (mut reader, mut counts) = (quick_xml::Reader::from_str(xml), [0; 4]);
        loop {
            match reader.read_event().unwrap() {
                Event::Start(tag) | Event::Empty(tag) => {
                    for (name, count) in ["testcase", "failure", "error", "skipped"].iter().zip(&mut counts) {
                        *count += usize::from(tag.name().as_ref() == name.as_bytes());
                    }
                }
                Event::Eof => return counts,
                _ => {}
            }
        }
    }

    #[test]
    fn each_status_has_its_element() {
        let statuses =
            [Status::Passed, Status::Flaky, Status::Failed, Status::Blocked, Status::Broken, Status::Skipped];
        let outcomes = statuses.map(|status| Outcome { id: status.label().into(), status, ..Outcome::default() });
        let xml = render(&Report { outcomes: outcomes.into(), ..Report::default() });
        assert_eq!(counts(&xml), [6, 1, 2, 1]);
        assert_eq!(xml.matches(r#"<property name="flaky""#).count(), 1);
    }

    #[test]
    fn stale_rules_and_problems_fail_a_run_whose_outcomes_pass() {
        let (stale_rules, problems) = (fixture::comparison().stale_rules, vec!["every page is a login form".into()]);
        let xml = render(&Report { stale_rules, problems, exit_code: 3, ..Report::default() });
        assert_eq!(counts(&xml), [2, 1, 1, 0]);
        assert!(xml.contains("rules/compare/home.differences:7: removed link"), "{xml}");
    }

    #[test]
    fn a_failure_names_its_steps_and_unexplained_changes_only() {
        let xml = render(&fixture::comparison());
        assert!(xml.contains("(on the target): expected") && xml.contains("Free shipping"), "{xml}");
        assert!(!xml.contains("Gifts"), "{xml}");
    }

    #[test]
    fn the_page_with_the_worst_change_comes_first() {
        let mut report = fixture::crawl(3, 3);
        report.changes.reverse();
        let xml = render(&report);
        let places = [2, 1, 0].map(|page| xml.find(&format!("page-0000{page}")).unwrap());
        assert!(places.is_sorted(), "{xml}");
    }

    #[test]
    fn any_text_gives_valid_xml() {
        let report = fixture::hostile();
        let xml = render(&report);
        let criteria = report.assessment.unwrap().criteria.len();
        assert_eq!(counts(&xml)[0], report.outcomes.len() + criteria + 2);
        assert!(!xml.contains(['\0', '\x1b', '\u{ffff}']) && !xml.contains("<img"), "{xml}");
    }
}
