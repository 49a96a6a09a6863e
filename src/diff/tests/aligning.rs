use fastrand::Rng;

use super::*;
use crate::capture::model::Side;
use crate::diff::Verb;
use crate::diff::align::{Pairing, Traits, align};

#[test]
fn every_item_is_accounted_for_once_and_in_order() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let variety = rng.u64(1..40);
        let lists = [0; 2].map(|_| (0..rng.usize(..25)).map(|_| rng.u64(..variety)).collect::<Vec<_>>());
        let traits = |side: Side, index: usize| {
            let item = lists[side][index];
            Traits { kind: item % 2, features: vec![item / 3, 100 + item / 2], identity: None }
        };
        let (mut seen, mut in_place) = ([Vec::new(), Vec::new()], Vec::new());
        for pairing in align(&lists[Side::Baseline], &lists[Side::Target], traits) {
            let (old, new) = match pairing {
                Pairing::Same(i, j) | Pairing::Edited(i, j) => {
                    assert_eq!(
                        lists[Side::Baseline][i] == lists[Side::Target][j],
                        pairing == Pairing::Same(i, j),
                        "seed {seed}"
                    );
                    in_place.push(i);
                    (Some(i), Some(j))
                }
                Pairing::Moved(i, j) => (Some(i), Some(j)),
                Pairing::Removed(i) => (Some(i), None),
                Pairing::Added(j) => (None, Some(j)),
            };
            seen[Side::Baseline].extend(old);
            seen[Side::Target].extend(new);
        }
        seen[Side::Baseline].sort_unstable();
        assert_eq!(seen, lists.map(|list| (0..list.len()).collect::<Vec<_>>()), "seed {seed}");
        assert!(in_place.is_sorted(), "seed {seed}");
    }
}

fn menu(numbers: &[usize]) -> Capture {
    let links = numbers.iter().map(|number| Node::new("link", &format!("Tea {number}")));
    read("snapshot", Content::Tree(vec![Node::new("navigation", "").with_children(links)]))
}

#[test]
fn one_inserted_link_among_200_is_one_difference_even_among_repeats() {
    for (place, variety) in [0, 77, 200].into_iter().flat_map(|place| [(place, 200), (place, 3)]) {
        let before: Vec<usize> = (0..200).map(|number| number % variety).collect();
        let mut after = before.clone();
        after.insert(place, 999);
        assert_eq!(described(&menu(&before), &menu(&after)), [r#"navigation > added link "Tea 999""#]);
    }
}

#[test]
fn a_shuffle_is_nothing_but_moves_and_one_move_is_one() {
    let before: Vec<usize> = (0..60).collect();
    for seed in 0..100 {
        let (mut rng, mut after) = (Rng::with_seed(seed), before.clone());
        let taken = after.remove(rng.usize(..30));
        after.insert(rng.usize(30..60), taken);
        let verbs = |after: &[usize]| -> Vec<Verb> {
            let of_json = differences_of(&json(&format!("{before:?}")), &json(&format!("{after:?}")));
            differences_of(&menu(&before), &menu(after)).iter().chain(&of_json).map(Difference::verb).collect()
        };
        assert_eq!(verbs(&after), [Verb::Moved; 2]);
        rng.shuffle(&mut after);
        assert!(verbs(&after).iter().all(|verb| *verb == Verb::Moved));
    }
}

#[test]
fn a_node_under_another_parent_has_moved() {
    let (baseline, target) =
        (snapshot("banner(link 'Pay'; image); main(table)"), snapshot("banner(image); main(link 'Pay'; table)"));
    assert_eq!(described(&baseline, &target), [r#"header > moved link "Pay", now in main"#]);
}

#[test]
fn an_insertion_beside_an_edit_is_reported_as_that() {
    let baseline = json(r#"[{"id":1,"name":"Assam","cups":4}]"#);
    let target = json(r#"[{"id":0,"name":"Sencha","cups":1},{"id":1,"name":"Assam","cups":5}]"#);
    assert_eq!(
        described(&baseline, &target),
        [r#"added body $[0] {"id":0,"name":"Sencha","cups":1}"#, "changed body $[0].cups 4 -> 5"]
    );
}

#[test]
fn minified_markup_is_split_at_its_tags_and_plain_text_is_not() {
    let page = |heading, price| read(heading, Content::Text(format!("<ul><li>Assam</li><li>{price}</li></ul>")));
    assert_eq!(
        described(&page("get html ul", 4), &page("get html ul", 5)),
        [r#"changed text "<li>4</li>" -> "<li>5</li>""#]
    );
    assert!(described(&page("get text ul", 4), &page("get text ul", 5))[0].contains("Assam"));
}

#[test]
fn a_final_line_break_is_a_difference() {
    assert_eq!(described(&console("a"), &console("a\n")), [r#"changed text "a" -> "a\n""#]);
}

#[test]
fn a_lost_page_is_one_difference_but_a_page_that_opens_alike_is_compared_whole() {
    let page = |status, rest: Capture| {
        let mut capture = read("open", Content::Status(status));
        capture.append(rest);
        capture
    };
    let count = |target| {
        let options = DiffOptions { is_page: true, threshold: 0 };
        diff_captures(&page(200, snapshot("main; banner")), &target, options).unwrap().differences.len()
    };
    assert_eq!(count(page(404, snapshot("alert"))), 1);
    assert_eq!(count(page(200, Capture::default())), 1);
}

#[test]
fn a_wrapper_around_old_content_is_one_difference_beside_the_changes_in_it() {
    let bare = snapshot("link 'Home'; link 'Help'; form(group(button 'Save'; button 'Undo'))");
    let wrapped = snapshot("banner(link 'Home'; link 'Help'); main(form(group(button 'Save'; button 'Back')))");
    let changes = [
        r#"added header around link "Home" to link "Help""#,
        "added main around form",
        r#"form > changed button "Undo" -> "Back""#,
    ];
    assert_eq!(described(&bare, &wrapped), changes);
    assert_eq!(
        described(&wrapped, &bare)[1..],
        ["removed main around form", r#"main > form > changed button "Back" -> "Undo""#]
    );
}

#[test]
fn a_space_goes_unreported_beside_a_new_node_but_not_by_itself() {
    let one = snapshot("navigation(link 'Teas')");
    let two = snapshot("navigation(link 'Teas'; StaticText ' '; link 'Gifts')");
    assert_eq!(described(&one, &two), [r#"navigation > added link "Gifts""#]);
    assert_eq!(described(&snapshot("navigation(link 'Teas'; link 'Gifts')"), &two).len(), 1);
}
