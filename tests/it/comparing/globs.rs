use super::*;

#[test]
fn a_glob_passes_over_ignored_files_unless_it_starts_in_their_folder() {
    let scene = without_differences();
    scene.write(".gitignore", "/dist\n");
    for folder in ["suite", "suite/deep", "dist", "dist/suite"] {
        scene.write(&format!("{folder}/teas.http"), "GET /teas");
    }
    let files = |pattern| {
        scene.compare(&["--journeys", pattern]).exits(0);
        scene.report().outcomes.into_iter().filter_map(|outcome| outcome.file).collect::<Vec<_>>()
    };
    assert_eq!(files("**/suite/**/*.http"), ["suite/deep/teas.http", "suite/teas.http"]);
    assert_eq!(files("*/*.http"), ["suite/teas.http"]);
    assert_eq!(files("dist/*.http"), ["dist/teas.http"]);
}
