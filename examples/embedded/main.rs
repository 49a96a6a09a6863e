//! One program that carries its journeys and rules inside it: `embedded BASELINE TARGET`.

use include_dir::{Dir, include_dir};
use journeys::Comparison;

static PROJECT: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/embedded/project");

fn main() -> journeys::Result<()> {
    let mut sites = std::env::args().skip(1);
    let mut site = |release: &str| sites.next().unwrap_or(format!("examples/shop/{release}"));
    Comparison::new(site("prod"), site("edge")).embedded(&PROJECT).run()?.assert_passed();
    println!("Every difference is explained.");
    Ok(())
}
