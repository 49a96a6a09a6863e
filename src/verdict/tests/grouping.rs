use super::*;
use crate::capture::model::PageState;
use crate::verdict::model::Standing;

#[test]
fn a_change_on_several_pages_is_reported_once_with_its_counts() {
    let report = judge(&run_of([lost_buttons("/a", 1), unchanged("/b"), lost_buttons("/c", 2)]), "");
    let [change] = &report.changes[..] else { panic!("{:?}", report.changes) };
    let counts: Vec<_> = change.occurrences.iter().map(|it| (&*it.outcome, it.count)).collect();
    assert_eq!(counts, [("/a", 1), ("/c", 2)]);
}

#[test]
fn what_fails_comes_first_and_then_what_is_most_widespread() {
    let gained = |path, node| page(path, "separator", &format!("separator; {node}"));
    let run = run_of([gained("/a", "alert"), gained("/b", "link"), gained("/c", "image"), gained("/d", "image")]);
    let changes = judge(&run, "added alert").changes;
    let reported: Vec<_> = changes.iter().map(|change| (&*change.summary, change.standing)).collect();
    let (fails, passes) = (Standing::Unexplained, Standing::Explained);
    assert_eq!(reported, [("added image", fails), ("added link", fails), ("added alert", passes)]);
    assert!(changes[2].suggestion.is_none() && changes[2].explained_by[0].text == "added alert");
}

#[test]
fn a_rule_that_explains_very_much_has_the_rest_counted() {
    let links: Vec<String> = (0..205).map(|number| format!("link '{number}'")).collect();
    let changes = judge(&run_of([page("/a", "main", &format!("main({})", links.join("; ")))]), "added link").changes;
    assert_eq!((changes.len(), &*changes[200].summary), (201, "and 5 more differences"));
}

#[test]
fn an_occurrence_has_the_actions_that_led_to_it_on_the_target() {
    let after = |action: &str, tree: &str| {
        let mut capture = snapshot(tree);
        capture.sections[0].state = Some(PageState { actions: vec![action.into()], ..PageState::default() });
        capture
    };
    let differences = differences_of(&after("click #old", "main"), &after("click #menu", "main(link 'Teas')"));
    let report = judge(&run_of([UnjudgedResult { differences, ..unchanged("/a") }]), "");
    assert_eq!(report.changes[0].occurrences[0].actions, ["click #menu"]);
}
