use std::sync::Arc;

use super::*;
use crate::capture::model::{Content, Node};
use crate::diff::SectionName;
use crate::diff::tests::{json, read};

fn summaries(run: &UnjudgedRun, rules: &str) -> Vec<String> {
    judge(run, rules).changes.into_iter().map(|change| change.summary).collect()
}

fn zones(names: impl Iterator<Item = String>) -> String {
    format!("combobox 'Zone'({})", names.map(|name| format!("option '{name}'")).collect::<Vec<_>>().join("; "))
}

#[test]
fn a_link_to_the_page_itself_has_one_rule_that_fits_no_other_page() {
    let with_link = |path, to: &str| page(path, "main", &format!("main(link 'Top' [url={{origin}}{to}#top])"));
    let rules = suggested(&run_of(["/", "/a", "/a/b"].map(|path| with_link(path, path))));
    assert_eq!(rules.lines().nth(1), Some(r#"added main link "Top" [url={origin}{path}#top] exactly (once)"#));
    assert_eq!(rules.lines().count(), 2);
    assert_eq!(judge(&run_of([with_link("/", "/"), with_link("/a", "/a/b")]), &rules).exit_code, 1);
    let as_once_recorded = "## /a: snapshot\nadded main link \"Top\" [url={origin}/a#top] exactly";
    assert_eq!(judge(&run_of([with_link("/a", "/a")]), as_once_recorded).exit_code, 0);
}

#[test]
fn a_new_link_in_the_menu_is_the_same_on_the_page_that_it_leads_to() {
    let run = run_of(["/a", "/b"].map(|path| page(path, "main", "main(link 'A' [url={origin}/a])")));
    assert_eq!(suggested(&run), "## *: snapshot (on /a /b)\nadded main link \"A\" [url={origin}/a] exactly (once)\n");
}

#[test]
fn a_value_with_the_title_of_its_page_has_one_rule() {
    let titled = |path, title: &str, shared: &str| {
        let mut result = page(path, "main", &format!("main(button 'Share {shared}')"));
        let section = &mut result.differences[0].section;
        *section = Arc::new(SectionName { page_title: title.into(), ..SectionName::clone(section) });
        result
    };
    let run = run_of([titled("/a", "Assam", "Assam"), titled("/b", "Sencha", "Sencha")]);
    assert_eq!(summaries(&run, ""), [r#"main > added button "Share {title}""#]);
    let other = run_of([titled("/a", "Assam", "Assam"), titled("/b", "Sencha", "Assam")]);
    assert_eq!(judge(&other, &suggested(&run)).exit_code, 1);
}

#[test]
fn many_options_have_one_rule_that_fits_only_those_very_changes() {
    let with = |name: &dyn Fn(usize) -> String| {
        run_of([page("/a", &zones((0..30).map(|n| format!("Zone {n}"))), &zones((0..30).map(name)))])
    };
    let run = with(&|n| format!("Zone {n} at +{n}"));
    assert_eq!(summaries(&run, ""), [r#"combobox "Zone" > changed 30 options"#]);
    assert_eq!(judge(&run, "").changes[0].folded[1], r#"changed option "Zone 1" -> "Zone 1 at +1""#);
    let rules = suggested(&run);
    assert!(rules.contains("\nchanged combobox \"Zone\" option [name] (30 times as sha256:"), "{rules}");
    assert_eq!(summaries(&run, &rules).len(), 1);

    for odd in ["Zone 7 at +8", "Zone 7"] {
        let other = with(&|n| if n == 7 { odd.into() } else { format!("Zone {n} at +{n}") });
        assert_eq!(judge(&other, &rules).exit_code, 1);
        assert!(summaries(&other, &rules)[0].ends_with("(not the ones that rules:2 stands for)"));
    }
    let one_by_one =
        (0..30).map(|n| format!("changed combobox \"Zone\" option \"Zone {n}\" -> \"Zone {n} at +{n}\"\n"));
    assert_eq!(judge(&run, &one_by_one.collect::<String>()).exit_code, 0);
}

#[test]
fn prices_that_changed_alike_do_not_split_their_list() {
    let priced = |factor: usize| zones((0..30).map(|n| format!("Tea n{n} at {}", (n % 3 + 40) * factor)));
    assert_eq!(suggested(&run_of([page("/a", &priced(1), &priced(2))])).lines().count(), 2);
}

#[test]
fn each_page_has_its_own_digest() {
    let filled = |path, word: &str| page(path, "combobox 'Zone'", &zones((0..12).map(|n| format!("{word} {n}"))));
    let rules = suggested(&run_of([filled("/a", "North"), filled("/b", "South")]));
    assert_eq!(rules.lines().count(), 2, "{rules}");
    assert_eq!(judge(&run_of([filled("/a", "South"), filled("/b", "North")]), &rules).exit_code, 1);
}

#[test]
fn the_prices_in_an_array_have_one_rule() {
    let prices = |step: usize| {
        let teas: Vec<String> = (0..20).map(|id| format!(r#"{{"id":{id},"price":{}}}"#, (id + 1) * step)).collect();
        json(&format!("[{}]", teas.join(",")))
    };
    let run_with = |step| {
        let compared_file = Some(ComparedFile { file: "teas.http".into(), dialect: Dialect::Http });
        let differences = differences_of(&prices(3), &prices(step));
        run_of([UnjudgedResult { compared_file, differences, page: None, window: None, ..unchanged("teas") }])
    };
    let [change] = &judge(&run_with(5), "").changes[..] else { panic!("not one change") };
    assert_eq!(change.summary, "changed 20 values at $[*].price");
    let rule = &change.suggestion.as_ref().unwrap().rule;
    let rules = RuleSet::new(Dialect::Http, RuleSet::from_text(rule, "rules").unwrap().rules);
    assert_eq!([5, 7].map(|step| judge_by(&run_with(step), &rules).exit_code), [0, 1]);
}

#[test]
fn one_substitution_in_many_texts_and_reads_has_one_rule() {
    let release = |path: &str, version: &str, more: &str| {
        let topic = path.to_uppercase();
        let capture = |version: &str, more: &str| {
            let mut capture =
                snapshot(&format!("heading '{topic} in v{version}{more}'; link 'Old' [url=/{version}/x]"));
            capture.append(read("get title", Content::Text(format!("{version} has {topic}, 16.3 has not"))));
            capture
        };
        UnjudgedResult { differences: differences_of(&capture("6.3", ""), &capture(version, more)), ..unchanged(path) }
    };
    let run = run_of([release("/a", "7.0", ""), release("/b", "7.0", "")]);
    assert_eq!(summaries(&run, ""), [r#"changed "6.3" -> "7.0" in 5 texts"#]);
    let rules = suggested(&run);
    assert!(rules.starts_with("## *: * (on /a /b)\nchanged words \"6.3\" -> \"7.0\" (3 times as sha256:"), "{rules}");
    for other in [release("/b", "7.1", ""), release("/b", "7.0", " beta")] {
        let run = run_of([release("/a", "7.0", ""), other]);
        assert_eq!(judge(&run, &rules).exit_code, 1);
        assert_eq!(judge(&run, r#"changed words "6.3" -> "7.0""#).exit_code, 1);
    }
    assert!(RuleSet::from_text(r#"changed words "6.*" -> "7.0""#, "rules").is_err());
}

#[test]
fn rows_are_paired_by_the_column_that_stayed() {
    let in_cells = |tea: String, price: String| {
        Node::new("row", "").with_children([Node::new("cell", &tea), Node::new("cell", &price)])
    };
    let in_one_text = |tea: String, price: String| {
        Node::new("listitem", "").with_children([Node::new("StaticText", &format!("{tea} {price}"))])
    };
    for row in [in_cells, in_one_text] {
        let table = |step: usize| {
            let rows = (0..500).map(|n| row(format!("Tea {n}"), format!("{}.50", (n + 1) * step)));
            read("snapshot", Content::Tree(vec![Node::new("table", "").with_children(rows)]))
        };
        let differences = differences_of(&table(3), &table(7));
        assert_eq!(differences.len(), 500);
        assert!(differences.iter().all(|it| it.tree_paths[0] == it.tree_paths[1]));
    }
}
