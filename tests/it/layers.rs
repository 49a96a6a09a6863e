//! The source keeps to the layers that ARCHITECTURE.md draws.

use std::path::Path;

const LAYERS: [&str; 14] = [
    "support", "sources", "archive", "browser", "capture", "diff", "rules", "verdict", "reports", "export", "pipeline",
    "mcp", "api", "cli",
];

/// The files of a layer that hold `text`. Tests may use any layer.
fn files_with(layer: &str, text: &str) -> Vec<String> {
    let files = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
    let paths = files.map(|file| file.unwrap().path().display().to_string());
    let sources = paths.filter(|path| path.ends_with(".rs") && !path.rsplit("src").next().unwrap().contains("tests"));
    sources
        .filter(|path| std::fs::read_to_string(path).unwrap().split("mod tests {").next().unwrap().contains(text))
        .collect()
}

#[test]
fn no_import_runs_upward() {
    for (index, layer) in LAYERS.iter().enumerate() {
        for higher in &LAYERS[index + 1..] {
            assert_eq!(files_with(layer, &format!("use crate::{higher}")), [""; 0], "{layer} uses {higher}");
        }
    }
}

#[test]
fn only_the_browser_knows_its_protocol() {
    for layer in LAYERS {
        assert_eq!(files_with(layer, "chromiumoxide").is_empty(), layer != "browser", "{layer}");
    }
}
