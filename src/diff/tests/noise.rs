use super::*;
use crate::capture::model::Side;
use crate::diff::noise::{Judgement, Variation, judge, needs_another_reading};

/// The differences between the sites' first readings, judged by all the later ones.
fn judged(kind: fn(&str) -> Capture, baseline: &[&str], target: &[&str]) -> Vec<Difference> {
    let variations = [baseline, target].map(|readings| {
        let mut variation = Variation::default();
        for later in &readings[1..] {
            variation.learn(&kind(readings[0]), &kind(later), 0).unwrap();
        }
        variation
    });
    let mut differences = differences_of(&kind(baseline[0]), &kind(target[0]));
    assert!(!differences.is_empty());
    for difference in &mut differences {
        judge(difference, variations.each_ref());
    }
    differences
}

fn beyond_noise(kind: fn(&str) -> Capture, baseline: &[&str], target: &[&str]) -> Vec<String> {
    judged(kind, baseline, target).iter().filter(|it| !it.is_noise()).map(ToString::to_string).collect()
}

fn why_another_page(first: &Capture, later: &Capture) -> Option<String> {
    Variation::default().learn(first, later, 0).unwrap().pop().map(|(_, reason)| reason)
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_word_that_varies_on_both_sites_is_noise_and_the_word_beside_it_is_not() {
    let baseline = ["quote a1 costs 10", "quote b2 costs 10", "quote e5 costs 10"];
    let target = |price| ["c3", "d4", "f6"].map(|id| format!("quote {id} costs {price}"));
    assert_eq!(beyond_noise(console, &baseline, &target(10).each_ref().map(String::as_str)), NOTHING);
    assert_eq!(beyond_noise(console, &baseline, &target(11).each_ref().map(String::as_str)).len(), 1);
}

#[test]
fn noise_has_a_reason_with_the_values_that_were_seen() {
    let found = judged(console, &["in 3 ms", "in 5 ms", "in 1 ms"], &["in 4 ms", "in 6 ms", "in 4 ms"]);
    assert_eq!(found[0].noise_reason.as_deref(), Some("took 3, 5 and 1 on the baseline, and 4 and 6 on the target"));
}

#[test]
fn what_both_sites_show_in_place_of_a_value_makes_no_noise_of_it() {
    let is_a_change = |later: [&str; 3], others: [&str; 3]| {
        let baseline = [&["Sencha costs 4"], &later[..]].concat();
        let target = [&["Sencha costs 40"], &others[..]].concat();
        assert_eq!(beyond_noise(console, &baseline, &target).len(), 1, "{later:?}");
    };
    is_a_change(["Try later"; 3], ["Try later"; 3]);
    is_a_change(["Sencha costs nothing"; 3], ["Sencha costs little"; 3]);
    is_a_change(
        ["Blocked, ray 1a", "Blocked, ray 2b", "Blocked, ray 3c"],
        ["Blocked, ray 4d", "Blocked, ray 5e", "Blocked, ray 6f"],
    );
    is_a_change(
        ["Sencha costs 0", "Sencha costs 4", "Sencha costs 0"],
        ["Sencha costs 0", "Sencha costs 40", "Sencha costs 0"],
    );
    is_a_change(["Ray 1a", "Sencha costs 4", "Ray 2b"], ["Ray 3c", "Sencha costs 40", "Ray 4d"]);
}

#[test]
fn an_error_between_the_usual_links_makes_no_noise_of_a_lost_member() {
    let page = |content: &str| {
        let links = ["Home", "Teas", "Pots", "Gifts", "Help"].map(|name| format!("link '{name}' [url=/{name}];"));
        snapshot(&format!("{}{content}", links.concat()))
    };
    let (baseline, target) = ("button 'Buy'; button 'Save'", "button 'Save'");
    let errors = ["alert 'Went wrong, 1a'", "alert 'Went wrong, 2b'", "alert 'Went wrong, 3c'"];
    let lost = [r#"removed button "Buy""#];
    assert_eq!(beyond_noise(page, &[baseline, "", ""], &[target, "", ""]), lost);
    assert_eq!(beyond_noise(page, &[baseline, "", baseline, ""], &[target, "", target, ""]), lost);
    assert_eq!(beyond_noise(page, &[baseline, errors[0], errors[1]], &[target, errors[2], errors[0]]), lost);
}

#[test]
fn a_reading_that_is_another_page_is_distinguished_from_one_with_other_values() {
    let shop =
        snapshot("navigation(link 'Home' [url=/]); main(heading 'Teas' [level=1]; paragraph(StaticText 'Sencha'))");
    let why = |later: &str| why_another_page(&shop, &snapshot(later));
    assert_eq!(
        why("navigation(link 'Home' [url=/]); main(heading 'Pots' [level=1]; paragraph(StaticText 'Clay'))"),
        None
    );
    assert_eq!(why("navigation(link 'Home' [url=/]); main(alert 'Busy')").unwrap(), "showed another page");
    assert_eq!(why("heading 'Checking your browser' [level=1]").unwrap(), "showed a bot challenge");
    assert_eq!(why("").unwrap(), "showed an empty page");

    let why = |later: &str| why_another_page(&json(r#"{"teas":[{"id":1,"price":4}]}"#), &json(later));
    assert_eq!(why(r#"{"teas":[{"id":7,"price":9},{"id":8,"price":2}]}"#), None);
    assert!(why(r#"{"errors":["THROTTLED"]}"#).is_some() && why(r#"{"teas":[]}"#).is_some());
}

#[test]
fn what_varies_on_one_site_only_is_not_noise() {
    assert_eq!(beyond_noise(console, &["at 17", "at 18", "at 19"], &["at NaN"; 3]).len(), 1);
    assert_eq!(beyond_noise(snapshot, &["main", "main"], &["main(alert 'Oops')", "main"]).len(), 1);
}

#[test]
fn a_random_number_that_became_a_string_has_changed() {
    assert_eq!(beyond_noise(json, &["[1]", "[2]", "[5]"], &["[3]", "[4]", "[6]"]), NOTHING);
    assert_eq!(beyond_noise(json, &["[1]", "[2]", "[5]"], &[r#"["3"]"#, r#"["4"]"#, r#"["6"]"#]).len(), 1);
}

#[test]
fn a_minute_that_turned_is_noise_but_a_fault_that_passed_is_not() {
    assert_eq!(beyond_noise(console, &["at 9:59", "at 10:00"], &["at 10:00", "at 10:00"]), NOTHING);
    assert_eq!(beyond_noise(console, &["at 9:59", "at 9:59"], &["at NaN", "at 9:59"]).len(), 1);
    assert_eq!(beyond_noise(console, &["total 4", "total 4"], &["total 4 undefined", "total 4"]).len(), 1);
}

#[test]
fn members_that_come_and_go_on_both_sites_are_noise_and_a_steady_one_is_not() {
    let list = |names: &str| {
        let links = names.split(' ').map(|name| format!("link '{name}' [url=/{name}]"));
        snapshot(&links.collect::<Vec<_>>().join(";"))
    };
    let baseline = ["home help pay a", "home help pay b", "home help pay e"];
    assert_eq!(beyond_noise(list, &baseline, &["home help pay c", "home help pay d", "home help pay f"]), NOTHING);
    assert_eq!(
        beyond_noise(list, &baseline, &["home help c", "home help d", "home help f"]),
        [r#"removed link "pay""#]
    );
    assert_eq!(
        beyond_noise(list, &baseline, &["pay home help c", "pay home help d", "pay home help f"]),
        [r#"moved link "pay", now first"#]
    );
}

#[test]
fn a_shuffled_list_hides_no_lost_member() {
    let baseline = ["[1,2,3,4]", "[4,3,2,1]", "[2,3,4,1]"];
    assert_eq!(beyond_noise(json, &baseline, &["[2,1,4,3]", "[1,2,3,4]", "[3,4,1,2]"]), NOTHING);
    assert_eq!(beyond_noise(json, &baseline, &["[3,2,4]", "[4,3,2]", "[2,4,3]"]), ["removed body $[0] 1"]);
    let lines = |letters: &str| console(&letters.replace(' ', "\n"));
    let baseline = ["a b c d", "d c b a", "b c d a"];
    assert_eq!(beyond_noise(lines, &baseline, &["b a d c", "a b c d", "c d a b"]), NOTHING);
    assert_eq!(beyond_noise(lines, &baseline, &["c b d", "d c b", "b d c"]), [r#"removed text "a""#]);
}

#[test]
fn a_shuffled_list_hides_no_change_in_a_member() {
    let teas = |reading: &str| {
        let tea =
            |word: &str| format!(r#"{{"id":"{0}","name":"{0}","kind":"{0}","price":{1}}}"#, &word[..1], &word[1..]);
        json(&format!("[{}]", reading.split(' ').map(tea).collect::<Vec<_>>().join(",")))
    };
    let found = beyond_noise(teas, &["a1 b2 c3", "b2 c3 a1", "c3 a1 b2"], &["a9 b2 c3", "b2 c3 a9", "c3 a9 b2"]);
    assert_eq!(found, ["changed body $[0].price 1 -> 9"]);
}

#[test]
fn a_status_is_never_noise() {
    let opened = |status: &str| read("open /", Content::Status(status.parse().unwrap()));
    assert_eq!(beyond_noise(opened, &["200", "500"], &["500", "200"]).len(), 1);
}

/// Reads two sites as often as a comparison would, and gives what is left.
fn left_after_confirming(mut read: impl FnMut(Side) -> Capture) -> Vec<String> {
    let first = Side::BOTH.map(&mut read);
    let mut left = differences_of(&first[Side::Baseline], &first[Side::Target]);
    let (mut variations, mut is_unclear) = (<[Variation; 2]>::default(), false);
    while needs_another_reading(variations[Side::Target].readings, is_unclear, false) {
        for side in Side::BOTH {
            variations[side].learn(&first[side], &read(side), 0).unwrap();
        }
        let judgements: Vec<_> = left.iter_mut().map(|it| judge(it, variations.each_ref())).collect();
        is_unclear = judgements.contains(&Judgement::Unclear);
        left.retain(|difference| !difference.is_noise());
    }
    left.iter().map(ToString::to_string).collect()
}

const TEAS: [&str; 12] =
    ["Assam", "Sencha", "Oolong", "Matcha", "Chai", "Mint", "Earl", "Rooibos", "Jasmine", "Ceylon", "Nilgiri", "Puerh"];

/// A way in which a shop shows some teas, each with its price.
type Shelf = fn(&[(&str, usize)]) -> Capture;

const SHELVES: [Shelf; 3] = [
    |teas| {
        let item = |(name, price): &(&str, usize)| {
            format!(r#"{{"id":"{name}","price":{price},"sale":{},"stocked":true}}"#, name.len() == 4)
        };
        json(&format!("[{}]", teas.iter().map(item).collect::<Vec<_>>().join(",")))
    },
    |teas| {
        let card = |(name, price): &(&str, usize)| {
            let sale = if name.len() == 4 { "StaticText 'Sale';" } else { "" };
            format!(
                "listitem(link '{name}' [url=/{name}]; heading '{name} tea'; {sale} paragraph(StaticText '${price}.00'))"
            )
        };
        snapshot(&format!("heading 'Shop'; list({})", teas.iter().map(card).collect::<String>()))
    },
    |teas| {
        let card = |(name, price): &(&str, usize)| {
            format!("link '{name}' [url=/{name}]; heading '{name} tea'; paragraph(StaticText '${price}.00')")
        };
        snapshot(&format!("heading 'Shop'; {}", teas.iter().map(card).collect::<String>()))
    },
];

fn four_teas(random: &mut fastrand::Rng) -> Vec<(&'static str, usize)> {
    let mut teas = TEAS.map(|name| (name, name.len()));
    random.shuffle(&mut teas);
    teas[..4].to_vec()
}

#[test]
fn a_random_choice_of_products_is_noise_but_for_rare_runs_of_luck() {
    let mut random = fastrand::Rng::with_seed(1);
    for shelf in SHELVES {
        let alarms = (0..100).filter(|_| !left_after_confirming(|_| shelf(&four_teas(&mut random))).is_empty());
        assert!(alarms.count() <= 2);
    }
}

#[test]
fn a_change_beside_a_random_choice_is_not_noise_although_the_choice_shows_the_same_values() {
    let mut random = fastrand::Rng::with_seed(2);
    let own =
        |price, button| format!("heading 'Gyokuro'; paragraph(StaticText '${price}.00'); {button} heading 'More';");
    for target in [own(5, "button 'Buy';"), own(7, "")] {
        let pages = [own(7, "button 'Buy';"), target];
        for _ in 0..100 {
            let card = |(name, price)| format!("heading '{name}'; paragraph(StaticText '${price}.00'); button 'Buy';");
            let left = left_after_confirming(|side| {
                snapshot(&four_teas(&mut random).into_iter().map(card).fold(pages[side].clone(), |all, it| all + &it))
            });
            assert!(!left.is_empty(), "{}", pages[1]);
        }
    }
}

#[test]
fn a_shuffle_of_products_is_noise_but_for_rare_runs_of_luck() {
    let mut random = fastrand::Rng::with_seed(3);
    for shelf in SHELVES {
        let mut teas = four_teas(&mut random);
        let mut shuffled = |_| {
            random.shuffle(&mut teas);
            shelf(&teas)
        };
        assert!((0..100).filter(|_| !left_after_confirming(&mut shuffled).is_empty()).count() <= 2);
    }
}
