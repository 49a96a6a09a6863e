//! Every command of the journey language, in real Chrome.

mod actions;
mod beyond_the_page;
mod expectations;
mod locators;
mod reads;
mod secrets;
mod settings;

use crate::scene::Scene;

/// Runs a journey that must pass, and gives its transcript.
#[track_caller]
fn transcript(scene: &mut Scene, journey: &str) -> String {
    scene.write("journeys/steps.journey", journey);
    scene.env.push(("SNAPSHOT_ACCEPT", "1".into()));
    scene.run(&["test", &scene.target.url, "--only", "steps"]).exits(0);
    scene.read(".snapshots/journeys/steps.verified.journey")
}

/// The same without the `url:` lines and the empty ones.
#[track_caller]
fn reads(scene: &mut Scene, journey: &str) -> String {
    let whole = transcript(scene, journey);
    whole.lines().filter(|line| !line.is_empty() && !line.starts_with("url: ")).flat_map(|line| [line, "\n"]).collect()
}

#[track_caller]
fn passes(scene: &Scene, journey: &str) {
    scene.write("journeys/steps.journey", journey);
    scene.run(&["run", &scene.target.url, "--only", "steps"]).exits(0);
}

/// Each case is the steps of a journey on the page `/`, and a part of the message that its last step must fail with.
#[track_caller]
fn each_fails(scene: &Scene, cases: &[(&str, &str)]) {
    for (number, (steps, _)) in cases.iter().enumerate() {
        scene.write(&format!("journeys/failing/{number:02}.journey"), format!("open /\n{steps}\n"));
    }
    let ran = scene.run(&["run", &scene.target.url, "--area", "failing", "--parallel", "6"]);
    let outcomes = scene.report().outcomes;
    assert_eq!(outcomes.len(), cases.len());
    let wrong = outcomes.iter().zip(cases).filter_map(|(outcome, (steps, message))| {
        let found = outcome.failures.first().map(|it| (it.failure.line, &it.failure.message));
        let is_right = found.is_some_and(|(line, said)| line == 1 + steps.lines().count() && said.contains(message));
        (!is_right).then(|| format!("{steps}: wanted {message:?}, found {found:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
    ran.exits(1);
}
