use super::*;
use crate::diff::noise::{Judgement, MOST_READINGS, Variation, judge};

/// The differences between the sites' first readings that the later readings do not show to be noise.
fn beyond_noise(kind: fn(&str) -> Capture, baseline: &[&str], target: &[&str]) -> Vec<String> {
    let variations = [baseline, target].map(|readings| {
        let mut variation = Variation::default();
        readings[1..].iter().for_each(|later| variation.learn(&differences_of(&kind(readings[0]), &kind(later))));
        variation
    });
    let mut differences = differences_of(&kind(baseline[0]), &kind(target[0]));
    assert!(!differences.is_empty());
    differences.retain_mut(|difference| judge(difference, variations.each_ref()) != Judgement::Noise);
    differences.iter().map(ToString::to_string).collect()
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_word_that_varies_on_both_sites_is_noise_and_the_word_beside_it_is_not() {
    let baseline = ["quote a1 costs 10", "quote b2 costs 10"];
    assert_eq!(beyond_noise(console, &baseline, &["quote c3 costs 10", "quote d4 costs 10"]), NOTHING);
    assert_eq!(beyond_noise(console, &baseline, &["quote c3 costs 11", "quote d4 costs 11"]).len(), 1);
}

#[test]
fn what_varies_on_one_site_only_is_not_noise() {
    assert_eq!(beyond_noise(console, &["at 17", "at 18"], &["at NaN", "at NaN"]).len(), 1);
    assert_eq!(beyond_noise(snapshot, &["main", "main"], &["main(alert 'Oops')", "main"]).len(), 1);
}

#[test]
fn a_random_number_that_became_a_string_has_changed() {
    assert_eq!(beyond_noise(json, &["[1]", "[2]"], &["[3]", "[4]"]), NOTHING);
    assert_eq!(beyond_noise(json, &["[1]", "[2]"], &[r#"["3"]"#, r#"["4"]"#]).len(), 1);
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
    let baseline = ["home help pay a", "home help pay b"];
    assert_eq!(beyond_noise(list, &baseline, &["home help pay c", "home help pay d"]), NOTHING);
    assert_eq!(beyond_noise(list, &baseline, &["home help c", "home help d"]), [r#"removed link "pay""#]);
    assert_eq!(
        beyond_noise(list, &baseline, &["pay home help c", "pay home help d"]),
        [r#"moved link "pay", now first"#]
    );
}

#[test]
fn a_shuffled_list_hides_no_lost_member() {
    assert_eq!(beyond_noise(json, &["[1,2,3,4]", "[4,3,2,1]"], &["[2,1,4,3]", "[1,2,3,4]"]), NOTHING);
    assert_eq!(beyond_noise(json, &["[1,2,3,4]", "[2,3,4,1]"], &["[3,2,4]", "[4,3,2]"]), ["removed body $[0] 1"]);
    assert_eq!(beyond_noise(console, &["a\nb\nc\nd", "d\nc\nb\na"], &["b\na\nd\nc", "a\nb\nc\nd"]), NOTHING);
    assert_eq!(beyond_noise(console, &["a\nb\nc\nd", "b\nc\nd\na"], &["c\nb\nd", "d\nc\nb"]), [r#"removed text "a""#]);
}

#[test]
fn a_shuffled_list_hides_no_change_in_a_member() {
    let teas = |reading: &str| {
        let tea =
            |word: &str| format!(r#"{{"id":"{0}","name":"{0}","kind":"{0}","price":{1}}}"#, &word[..1], &word[1..]);
        json(&format!("[{}]", reading.split(' ').map(tea).collect::<Vec<_>>().join(",")))
    };
    let found = beyond_noise(teas, &["a1 b2 c3", "b2 c3 a1"], &["a9 b2 c3", "b2 c3 a9"]);
    assert_eq!(found, ["changed body $[0].price 1 -> 9"]);
}

#[test]
fn a_status_is_never_noise() {
    let opened = |status: &str| read("open /", Content::Status(status.parse().unwrap()));
    assert_eq!(beyond_noise(opened, &["200", "500"], &["500", "200"]).len(), 1);
}

/// Reads two sites as often as a comparison would, and gives what is left.
fn left_after_confirming(mut read: impl FnMut(usize) -> Capture) -> Vec<String> {
    let first = [read(0), read(1)];
    let (mut doubts, mut variations) = (differences_of(&first[0], &first[1]), [(); 2].map(|()| Variation::default()));
    for reading in 1..=MOST_READINGS {
        (0..2).for_each(|side| variations[side].learn(&differences_of(&first[side], &read(side))));
        let mut is_unclear = false;
        doubts.retain_mut(|difference| {
            let judgement = judge(difference, variations.each_ref());
            is_unclear |= judgement == Judgement::Unclear;
            judgement != Judgement::Noise
        });
        if reading >= 2 && !is_unclear {
            break;
        }
    }
    doubts.iter().map(ToString::to_string).collect()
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
