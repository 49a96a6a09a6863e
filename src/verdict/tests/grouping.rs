use super::*;
use crate::verdict::model::Standing;

#[test]
fn a_change_on_several_pages_is_told_once_with_its_counts() {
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
    let told: Vec<_> = changes.iter().map(|change| (&*change.summary, change.standing)).collect();
    let (fails, passes) = (Standing::Unexplained, Standing::Explained);
    assert_eq!(told, [("added image", fails), ("added link", fails), ("added alert", passes)]);
    assert!(changes[2].suggestion.is_none() && changes[2].explained_by[0].text == "added alert");
}

#[test]
fn a_rule_that_explains_very_much_has_the_rest_counted() {
    let links: Vec<String> = (0..205).map(|number| format!("link '{number}'")).collect();
    let changes = judge(&run_of([page("/a", "main", &format!("main({})", links.join("; ")))]), "added link").changes;
    assert_eq!((changes.len(), &*changes[200].summary), (201, "and 5 more differences"));
}
