//! Compares the example shop's two releases, as a release check written in Rust would.

use journeys::{Comparison, ImageMode};

fn main() -> journeys::Result<()> {
    let report =
        Comparison::new("prod", "edge").in_folder(env!("CARGO_MANIFEST_DIR")).image_diff(ImageMode::Fail).run()?;
    for change in &report.changes {
        println!("{:?}: {}", change.standing, change.summary);
    }
    report.assert_passed();
    Ok(())
}
