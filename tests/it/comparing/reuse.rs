use super::*;

#[test]
fn a_kept_baseline_is_not_visited_until_a_request_or_the_settings_change() {
    let scene = without_differences();
    let visits_baseline = |flags: &[&str], code| {
        scene.compare(&[&["--reuse-baseline"], flags].concat()).exits(code);
        !scene.baseline.take_requests().is_empty()
    };
    assert!(visits_baseline(&[], 0));
    assert!(scene.report().not_covered.is_empty());
    assert!(!visits_baseline(&[], 0));
    assert!(scene.report().not_covered[0].note.detail.ends_with("UTC was reused"));
    scene.target.serve("/teas", json(r#"{"price":5}"#));
    assert!(!visits_baseline(&[], 1));
    assert!(!visits_baseline(&["--shapes"], 0));
    scene.write("journeys/compare/teas.http", "GET /teas\nAccept: application/json");
    assert!(visits_baseline(&["--shapes"], 0));
    assert!(!visits_baseline(&["--shapes"], 0));
    scene.write(".artifacts/journeys/.kept/5d41402abc4b2a76", "");
    assert!(visits_baseline(&["--shapes", "--header", "x-variant: b"], 0));
    assert_eq!(Vec::from_iter(scene.files().into_iter().filter(|it| it.contains(".kept"))).len(), 1);
}

#[test]
fn a_baseline_kept_from_another_site_is_not_used() {
    let scene = without_differences();
    scene.compare(&[]).exits(0);
    scene.third.serve("/teas", json(r#"{"price":9}"#));
    scene.run(&["compare", &scene.third.url, &scene.target.url, "--reuse-baseline"]).exits(1).says("9 -> 4");
}

#[test]
fn rejudging_applies_the_rules_of_today_and_visits_nothing() {
    let scene = with_new_price();
    scene.compare(&[]).exits(1);
    let _ = (scene.baseline.take_requests(), scene.target.take_requests());
    scene.compare(&["--rejudge"]).exits(1).says("$.price 4 -> 5");
    scene.write(SIDECAR, "changed body $.price");
    scene.compare(&["--rejudge"]).exits(0);
    scene.write(SIDECAR, "");
    scene.compare(&["--rejudge", "--record"]).exits(0).says("recorded 1 rule");
    scene.run(&["compare", &scene.target.url, &scene.baseline.url, "--rejudge"]).exits(2);
    assert!(scene.baseline.take_requests().is_empty() && scene.target.take_requests().is_empty());
}

#[test]
fn a_baseline_kept_with_other_variables_is_not_used() {
    let scene = without_differences();
    scene.serve("/pots", json(r#"{"price":30}"#));
    scene.write("journeys/compare/teas.http", "GET /{{kind}}");
    for kind in ["teas", "pots"] {
        scene.write("http-client.env.json", format!(r#"{{"$shared":{{"kind":"{kind}"}}}}"#));
        scene.compare(&["--reuse-baseline"]).exits(0);
    }
}

#[test]
fn a_site_that_was_upgraded_in_place_is_never_read_as_its_own_baseline() {
    let scene = without_differences();
    let compare = |flags: &[&str]| scene.run(&[&["compare", &scene.target.url, &scene.target.url], flags].concat());
    compare(&[]).exits(0);
    scene.target.serve("/teas", json("{}").status(500));
    compare(&["--reuse-baseline"]).exits(1).says("500");
    scene.target.serve("/teas", json(r#"{"price":40}"#));
    compare(&["--reuse-baseline"]).exits(1).says("4 -> 40");
    scene.write("journeys/compare/teas.http", "GET /teas\nAccept: application/json");
    compare(&["--reuse-baseline"]).exits(3).says("has no answer to GET");
}
