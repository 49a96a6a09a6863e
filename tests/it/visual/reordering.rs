//! Items that change places.

use super::{scene_with, strictly};
use crate::scene::page;

#[test]
fn each_item_of_a_reversed_list_is_shown_in_its_own_place_and_one_rule_explains_them_all() {
    let items: Vec<String> = (1..=30).map(|number| format!("<li>Tea {number}")).collect();
    let reversed: String = items.iter().rev().map(String::as_str).collect();
    let list = |items: &str| page(&format!("<ul style='line-height:40px'>{items}</ul>"));
    let scene = scene_with(list(&items.concat()), list(&reversed));
    strictly(&scene).exits(1);
    let changes = scene.report().changes;
    assert_eq!((changes.len(), &*changes[0].summary), (1, "moved 29 listitems"));
    // If each move had the regions of the others too, they would add up to many times the list.
    let regions = &changes[0].occurrences[0].regions;
    let height: i32 = regions.iter().map(|region| region.height).sum();
    assert!((29..=29 * 80).contains(&height), "{regions:?}");
    scene.rules("moved listitem");
    strictly(&scene).exits(0);
}
