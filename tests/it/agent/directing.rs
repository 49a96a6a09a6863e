//! `journeys direct`, against a scripted model on loopback.

use serde_json::{Value, json};

use crate::scene::{Ran, Reply, Scene, json as json_reply, page};

const KEY: &str = "sk-0123456789abcdef";
const BRIEF: &str = "goal = 'Tea can be found'\ncriteria = ['The heading is Teas']\nsite = 'edge'\n";

#[derive(Clone, Copy)]
struct Provider {
    model: &'static str,
    variable: &'static str,
    path: &'static str,
    key_header: &'static str,
    calling: fn(&str, Value) -> Value,
}

const ANTHROPIC: Provider = Provider {
    model: "anthropic/claude-test",
    variable: "ANTHROPIC_API_KEY",
    path: "/v1/messages",
    key_header: "x-api-key",
    calling: |name, input| {
        let content = json!([{"type": "tool_use", "id": "c1", "name": name, "input": input}]);
        json!({"content": content, "stop_reason": "tool_use", "usage": {"input_tokens": 100, "output_tokens": 10}})
    },
};
const OPENAI: Provider = Provider {
    model: "openai/gpt-4o",
    variable: "OPENAI_API_KEY",
    path: "/v1/chat/completions",
    key_header: "authorization",
    calling: |name, arguments| {
        let arguments = arguments.as_str().map_or(arguments.to_string(), str::to_owned);
        let calls = json!([{"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}]);
        let choice = json!({"message": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"});
        json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}})
    },
};
const OPENAI_RESPONSES: Provider = Provider {
    model: "openai/gpt-5",
    path: "/v1/responses",
    calling: |name, arguments| {
        let call = json!({"type": "function_call", "call_id": "c1", "name": name, "arguments": arguments.to_string()});
        let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
        json!({"id": "r1", "status": "completed", "model": "gpt-5", "output": [call], "usage": usage})
    },
    ..OPENAI
};
const GOOGLE: Provider = Provider {
    model: "google/gemini-test",
    variable: "GEMINI_API_KEY",
    path: "/v1/models/gemini-test:generateContent",
    key_header: "x-goog-api-key",
    calling: |name, args| {
        let content = json!({"role": "model", "parts": [{"functionCall": {"name": name, "args": args}}]});
        let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110});
        json!({"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage})
    },
};
const COMPATIBLE: Provider = Provider { model: "compatible/local", variable: "JOURNEYS_MODEL_KEY", ..OPENAI };

impl Provider {
    fn calls(&self, name: &str, arguments: Value) -> Reply {
        json_reply(&(self.calling)(name, arguments).to_string())
    }

    fn opens(&self) -> Reply {
        self.calls("open_site", json!({}))
    }

    fn runs(&self, commands: &str) -> Reply {
        self.calls("run_commands", json!({"commands": commands}))
    }

    fn judges(&self, verdict: &str, evidence: &str) -> Reply {
        let criteria = json!([{"number": 1, "verdict": verdict, "evidence": [evidence]}]);
        self.calls("give_verdict", json!({"verdict": verdict, "summary": "Seen.", "criteria": criteria}))
    }

    fn directs(&self, scene: &mut Scene, script: &[Reply], arguments: &[&str]) -> Ran {
        scene.env.push((self.variable, KEY.into()));
        scene.third.serve_in_turn(self.path, script);
        let url = format!("{}/v1", scene.third.url);
        scene.run(&[&["direct", "--model", self.model, "--model-url", &url], arguments].concat())
    }
}

fn shop() -> Scene {
    let scene = Scene::new();
    scene.serve("/", page("<h1>Teas</h1><button onclick=\"fetch('/order', {method: 'POST'})\">Order</button>"));
    scene.write("journeys.toml", format!("[sites.edge]\nurl = '{}'", scene.target.url));
    scene.write("briefs/tea.toml", BRIEF);
    scene
}

fn refusal(status: u16, error: Value) -> Reply {
    json_reply(&json!({"error": error}).to_string()).status(status)
}

#[test]
fn each_provider_walks_a_brief_to_a_verdict_and_a_journey() {
    for model in [ANTHROPIC, OPENAI, OPENAI_RESPONSES, GOOGLE] {
        let mut scene = shop();
        let script = [
            refusal(429, json!({"details": [{"retryDelay": "0.01s"}]})),
            model.calls("record_rules", json!({})),
            model.calls("run_commands", json!({"command": 1})),
            model.opens(),
            refusal(529, json!({})).header("retry-after", "0"),
            model.runs("expect text h1 Teas\nscreenshot home.png"),
            model.judges("passed", "e99"),
            model.judges("passed", "e3"),
        ];
        let ran = model.directs(&mut scene, &script, &["briefs/tea.toml"]);
        ran.exits(0)
            .says("6 steps, and 600 tokens in and 60 out")
            .says("saved as journeys/tea.journey")
            .never_says(KEY);

        let requests = scene.third.take_requests();
        assert!(requests.iter().all(|it| it.header(model.key_header).ends_with(KEY) && !it.body.contains(KEY)));
        for told in ["no such tool", "unknown field `command`", "<untrusted-", "never gave", "iVBORw0KGgo"] {
            assert!(requests.last().unwrap().body.contains(told), "{}: {told}", model.model);
        }
        let assessment = scene.report().assessment.unwrap();
        assert_eq!(assessment.criteria[0].evidence, ["[e3] ok: expect text h1 Teas"]);
        assert!(scene.read(".artifacts/journeys/report.html").contains("600 tokens"));
        scene.run(&["run", "edge"]).exits(0).says("1 passed");
    }
}

#[test]
fn the_brief_of_the_example_shop_becomes_a_journey() {
    let (mut scene, examples) = (Scene::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples"));
    scene.write("journeys.toml", format!("[sites.edge]\npath = '{examples}/shop/edge'"));
    scene.write("basket.toml", std::fs::read(format!("{examples}/briefs/basket.toml")).unwrap());
    let steps = "open teas.html\nfind role link click --name 'Spring Sencha'\nclick #add\nopen basket.html\n\
                 expect text '#basket tbody th' 'Spring Sencha'";
    let criteria =
        [(1, "e3"), (2, "e7")].map(|(number, id)| json!({"number": number, "verdict": "passed", "evidence": [id]}));
    let verdict = json!({"verdict": "passed", "summary": "It is in the basket.", "criteria": criteria});
    let script = [COMPATIBLE.opens(), COMPATIBLE.runs(steps), COMPATIBLE.calls("give_verdict", verdict)];
    COMPATIBLE.directs(&mut scene, &script, &["basket.toml"]).exits(0).says("saved as journeys/basket.journey");
    assert!(scene.read(".artifacts/journeys/report.html").contains("It is in the basket."));
    scene.run(&["run", "edge", "--only", "basket"]).exits(0).says("1 passed");
}

#[test]
fn running_out_is_inconclusive() {
    let text = json_reply(r#"{"choices": [{"message": {"role": "assistant", "content": "It passed."}}]}"#);
    let not_json = COMPATIBLE.calls("open_site", json!("{oops"));
    for (script, limit, value) in [
        (vec![text, not_json], "--max-steps", "3"),
        (vec![COMPATIBLE.calls("open", json!({}))], "--max-tokens", "200"),
        (vec![refusal(429, json!({})).header("retry-after", "3600")], "--max-time", "1s"),
    ] {
        let mut scene = shop();
        let ran = COMPATIBLE.directs(&mut scene, &script, &["briefs", limit, value]);
        ran.exits(1).says("verdict is inconclusive").says(&format!("reached {limit}"));
        assert!(scene.third.take_requests().len() <= 3);
    }
}

#[test]
fn a_model_that_cannot_be_used_breaks_the_run_and_its_key_is_not_shown() {
    let mut scene = shop();
    for (status, code) in [(401, "invalid_api_key"), (429, "insufficient_quota")] {
        let script = [refusal(status, json!({"code": code, "message": format!("No luck with {KEY}")}))];
        OPENAI.directs(&mut scene, &script, &["briefs"]).exits(3).says("No luck with").never_says(KEY);
        assert_eq!(scene.third.take_requests().len(), 1);
        assert!(!scene.read(".artifacts/journeys/report.json").contains(KEY));
    }
    scene.env = vec![("ANTHROPIC_API_KEY", String::new())];
    scene.run(&["direct", "briefs", "--model", "anthropic/claude"]).exits(2).says("set ANTHROPIC_API_KEY");
    scene.run(&["direct", "briefs", "--model", "claude"]).exits(2).says("PROVIDER/NAME");
}

#[test]
fn briefs_share_a_profile_have_their_hooks_and_cannot_write() {
    let mut scene = shop();
    scene.write(
        "briefs/order.toml",
        format!("# @before seed.http\n# @after //sweep.http\n{BRIEF}journey = 'shop/order'"),
    );
    scene.write("briefs/seed.http", "GET /seed");
    scene.write("sweep.http", "GET /sweep");
    scene.write("tester.txt", "Reads nothing twice");
    scene.write("journeys/tea.journey", "open ./mine");
    let model = COMPATIBLE;
    let script = [
        model.opens(),
        model.runs("click button"),
        model.judges("blocked", "e3"),
        model.opens(),
        model.runs("screenshot a.png"),
        model.judges("passed", "e2"),
    ];
    let ran = model.directs(&mut scene, &script, &["briefs", "--profile", "tester.txt", "--text-only"]);
    ran.exits(1).says("verdict is blocked").says("verdict is passed").says("briefs/tea/report.html");

    let sent = scene.third.take_requests();
    assert!(sent.iter().all(|it| it.body.contains("Reads nothing twice") && !it.body.contains("iVBORw0KGgo")));
    let requests = scene.target.take_requests();
    assert!(requests.iter().all(|request| request.method != "POST"));
    let hooks: Vec<_> = requests.iter().map(|it| &it.path).filter(|path| path.starts_with("/s")).collect();
    assert_eq!(hooks, ["/seed", "/sweep", "/seed", "/sweep"]);
    assert!(
        scene.read("journeys/shop/order.journey").starts_with("# @before //briefs/seed.http\n# @after //sweep.http\n")
    );
    assert_eq!(scene.read("journeys/tea.journey"), "open ./mine");
}

#[test]
fn a_walk_that_does_not_replay_fails_and_is_not_saved() {
    let mut scene = shop();
    scene.target.serve_in_turn("/once", &[page("<h1>Teas</h1>"), page("<h1>Gone</h1>")]);
    let steps = COMPATIBLE.runs("open once\nexpect --timeout 100 text h1 Teas");
    let script = [COMPATIBLE.opens(), steps, COMPATIBLE.judges("passed", "e4")];
    COMPATIBLE.directs(&mut scene, &script, &["briefs"]).exits(1).says("did not replay");
    assert!(!scene.root.join("journeys/tea.journey").exists());
    assert!(scene.read(".artifacts/journeys/walked.journey").contains("open once"));
}
