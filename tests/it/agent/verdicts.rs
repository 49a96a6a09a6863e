use rmcp::model::GetPromptRequestParams;
use serde_json::{Value, json};

use super::client::Agent;
use crate::scene::{Scene, page};

fn briefed() -> Scene {
    let scene = Scene::new();
    let criteria = "criteria = ['It has a heading', 'It has a basket']";
    let brief = format!("goal = 'Buy tea'\nprofile = 'In a hurry'\n{criteria}\nsite = '{}'", scene.target.url);
    scene.write("brief.toml", brief);
    scene
}

fn verdict(overall: &str, criteria: &[(usize, &str, &[&str])]) -> Value {
    let criteria = criteria.iter().map(|it| json!({"number": it.0, "verdict": it.1, "evidence": it.2}));
    json!({"verdict": overall, "summary": "No <basket>.", "criteria": criteria.collect::<Vec<_>>()})
}

#[tokio::test]
async fn a_verdict_must_rest_on_evidence_and_is_reported_apart_from_the_run() {
    let scene = briefed();
    scene.serve("*", page("<h1>Teas</h1>"));
    let agent = Agent::start(&scene, &["--brief", "brief.toml", "--junit", "junit.xml"]).await;
    assert_eq!(scene.report().assessment.unwrap().verdict, "inconclusive");
    assert_eq!(agent.client.list_all_prompts().await.unwrap()[0].name, "brief");
    let prompt = agent.client.get_prompt(GetPromptRequestParams::new("brief")).await.unwrap();
    let prompt = &prompt.messages[0].content.as_text().unwrap().text;
    assert!(["Buy tea", "In a hurry", "2. It has a basket"].iter().all(|part| prompt.contains(part)), "{prompt}");

    agent.call("open_site", json!({})).await.works();
    let heading = agent.run("get text h1").await.works();
    let basket = agent.run("expect --timeout 50 visible #basket").await.fails("FAILED");
    let (heading, basket) = (&[heading.id()][..], &[basket.id()][..]);
    let first = (1, "passed", heading);
    for (given, cause) in [
        (verdict("passed", &[first]), "criterion 2 is not judged"),
        (verdict("passed", &[first, first, (3, "passed", heading)]), "more than once"),
        (verdict("passed", &[first, (2, "passed", heading), (3, "passed", heading)]), "no criterion 3"),
        (verdict("passed", &[first, (2, "passed", &[])]), "criterion 2 cites no evidence"),
        (verdict("passed", &[first, (2, "passed", &["e99"])]), "e99, which this server never gave"),
        (verdict("passed", &[first, (2, "passed", basket)]), "only steps that failed"),
        (verdict("passed", &[first, (2, "failed", basket)]), "make the verdict failed, not passed"),
    ] {
        agent.call("give_verdict", given).await.fails(cause);
    }
    agent.run("screenshot home.png").await.works();
    agent.call("give_verdict", verdict("failed", &[first, (2, "failed", basket)])).await.works();

    let report = scene.report();
    let assessment = report.assessment.unwrap();
    assert_eq!((report.exit_code, &*assessment.verdict), (0, "failed"));
    assert_eq!(assessment.criteria[0].evidence, ["[e3] ok: get text h1\nTeas"]);
    let screenshot = report.outcomes[0].timeline.iter().find_map(|event| event.file.as_ref()).unwrap();
    assert!(scene.root.join(".artifacts/journeys").join(screenshot).is_file());
    assert!(scene.read(".artifacts/journeys/report.html").contains("verdict: failed"));
    assert!(scene.read("junit.xml").contains(r#"tests="3" skipped="0" failures="1""#), "{}", scene.read("junit.xml"));
    agent.call("save_journey", json!({"name": "after"})).await.works();
    assert_eq!(agent.hang_up().await, Some(0));
}

#[tokio::test]
async fn a_site_that_is_down_breaks_the_run_and_no_verdict_is_inconclusive() {
    let mut scene = briefed();
    // Replacing the server ends it.
    scene.target = Scene::new().target;
    let agent = Agent::start(&scene, &["--brief", "brief.toml"]).await;
    agent.call("open_site", json!({})).await.fails("does not answer");
    assert_eq!(agent.hang_up().await, Some(3));
    assert_eq!(scene.report().assessment.unwrap().verdict, "inconclusive");
}

#[test]
fn a_bad_brief_is_refused_with_all_its_lines() {
    let scene = Scene::new();
    let serve = || scene.run(&["mcp", "--brief", "brief.toml"]).exits(2);
    serve().says("there is no file brief.toml");
    scene.write("brief.toml", "goal = 'Buy'\ncritera = []\n");
    serve().says("brief.toml:2: unknown field `critera`");
    scene.write("brief.toml", "\u{feff}goal = ' '\r\ncriteria = []\r\nsite = 'nowhere'\r\nsecrets = ['NOT_SET']\r\n");
    serve()
        .says("brief.toml:1: this text is empty")
        .says("brief.toml:2: a brief needs at least one criterion")
        .says("brief.toml:3: nowhere is not a URL")
        .says("brief.toml:4: the environment variable NOT_SET is not set");
}
