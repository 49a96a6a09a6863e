//! The public API, and the example that the README starts with.

use include_dir::{Dir, include_dir};
use journeys::report::Standing;
use journeys::{Comparison, Error, ImageMode, Node, Rules, diff_trees};

use crate::scene::Scene;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_example_passes_with_its_pixels_explained_too() {
    let artifacts = tempfile::tempdir().unwrap();
    let comparison = Comparison::new("prod", "edge").in_folder(PROJECT).artifacts(artifacts.path());
    let report = comparison.image_diff(ImageMode::Fail).run().unwrap();
    report.assert_passed();
    assert!(report.changes.len() > 5 && report.changes.iter().all(|change| change.standing == Standing::Explained));
    assert!(artifacts.path().join("compare/home/home.diff.png").is_file());
}

#[tokio::test]
async fn embedded_journeys_run_from_any_folder_and_from_async_code() {
    static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/embedded/project");
    let scene = Scene::new();
    let [prod, edge] = ["prod", "edge"].map(|release| format!("{PROJECT}/examples/shop/{release}"));
    assert!(Comparison::new(&prod, &edge).in_folder(&scene.root).embedded(&FILES).run().unwrap().passed());
    let reversed = Comparison::new(&edge, &prod).in_folder(&scene.root).embedded(&FILES).run().unwrap();
    assert_eq!((reversed.exit_code, reversed.stale_rules.len()), (1, 1));
    assert!(matches!(Comparison::new("nowhere", &prod).in_folder(&scene.root).run(), Err(Error::Usage(_))));
}

#[test]
fn rules_are_recorded_applied_and_pruned() {
    let scene = Scene::new();
    let path = scene.root.join("menu.differences");
    let differences =
        diff_trees(&[Node::new("link", "Teas")], &[Node::new("link", "Teas"), Node::new("link", "Gifts *")]);
    assert_eq!(Rules::record(&path, &differences).unwrap(), 1);
    let applied = Rules::load(&path).unwrap().apply(&differences);
    assert!(applied.unexplained.is_empty() && applied.stale.is_empty());
    assert_eq!(Rules::prune(&path, &Rules::load(&path).unwrap().apply(&[]).stale).unwrap(), 1);
    assert_eq!(scene.read("menu.differences"), "");
}
