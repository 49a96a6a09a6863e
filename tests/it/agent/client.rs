//! A coding agent with no model: rmcp's client on `journeys mcp`.

use std::process::Stdio;

use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::scene::Scene;

pub struct Agent {
    pub client: RunningService<RoleClient, ()>,
    server: tokio::process::Child,
}

impl Agent {
    pub async fn start(scene: &Scene, flags: &[&str]) -> Agent {
        let mut command = tokio::process::Command::from(scene.command(&[&["mcp"], flags].concat()));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
        Agent { client: ().serve(pipes).await.unwrap(), server }
    }

    pub async fn call(&self, tool: &'static str, arguments: Value) -> Told {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.client.call_tool(request).await.unwrap();
        let texts: Vec<&str> = result.content.iter().filter_map(|block| Some(&*block.as_text()?.text)).collect();
        Told { text: texts.join("\n"), result }
    }

    pub async fn run(&self, commands: &str) -> Told {
        self.call("run_commands", json!({ "commands": commands })).await
    }

    /// Gives the server's exit code.
    pub async fn hang_up(mut self) -> Option<i32> {
        self.client.cancel().await.unwrap();
        self.server.wait().await.unwrap().code()
    }
}

pub struct Told {
    pub text: String,
    pub result: CallToolResult,
}

impl Told {
    #[track_caller]
    pub fn works(self) -> Told {
        assert_ne!(self.result.is_error, Some(true), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn fails(self, cause: &str) -> Told {
        assert_eq!(self.result.is_error, Some(true), "{}", self.text);
        self.says(cause)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Told {
        assert!(self.text.contains(text), "no {text:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Told {
        assert!(!self.text.contains(text), "{text:?} in:\n{}", self.text);
        self
    }

    /// The first evidence id.
    pub fn id(&self) -> &str {
        self.text[1..].split_once(']').unwrap().0
    }
}
