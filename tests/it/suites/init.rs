use crate::scene::{Scene, page};

#[test]
fn init_writes_a_project_that_compares_and_overwrites_nothing() {
    let scene = Scene::new();
    scene.serve("/", page("<h1>Teas</h1>"));
    scene.run(&["init", &scene.baseline.url, &scene.target.url]).exits(0).says("wrote journeys.toml");
    scene.run(&["compare"]).exits(0);
    scene.journey("open ./ # edited");
    scene.run(&["init"]).exits(0).says("kept journeys.toml").never_says("wrote");
    assert!(scene.read("journeys/compare/home.journey").contains("edited"));
    assert!(scene.read(".github/workflows/journeys.yml").contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn init_refuses_a_password_and_a_host_without_its_scheme() {
    let scene = Scene::new();
    scene.run(&["init", "https://ann:sesame@shop.example"]).exits(2).never_says("sesame");
    scene.run(&["init", "localhost:3000"]).exits(2).says("http://localhost:3000");
    assert_eq!(scene.files(), [""; 0]);
    scene.run(&["init", "old", "./site.new"]).exits(0);
    assert!(scene.read("journeys.toml").contains("path = \"./site.new\""));
}
