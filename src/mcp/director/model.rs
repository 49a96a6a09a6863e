//! A model at its provider: the address, the key, and what is worth asking again.

use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{CacheControl, ChatOptions, ChatRequest, ChatResponse};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget, webc};
use serde_json::Value;
use url::Url;

use crate::support::error::{Error, Result};
use crate::support::http_client::client_builder;
use crate::support::secrets::Secrets;
use crate::support::wording::{cut, root_cause};

const MAX_RETRIES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MAX_ANSWER_TOKENS: u32 = 8000;
const MAX_CAUSE_CHARS: usize = 500;

struct Provider {
    name: &'static str,
    /// The first is used for a model that `genai` does not know to need another.
    protocols: &'static [AdapterKind],
    address: Option<&'static str>,
    key_variables: &'static [&'static str],
}

const PROVIDERS: [Provider; 4] = [
    Provider {
        name: "anthropic",
        protocols: &[AdapterKind::Anthropic],
        address: Some("https://api.anthropic.com/v1"),
        key_variables: &["ANTHROPIC_API_KEY"],
    },
    Provider {
        name: "openai",
        protocols: &[AdapterKind::OpenAI, AdapterKind::OpenAIResp],
        address: Some("https://api.openai.com/v1"),
        key_variables: &["OPENAI_API_KEY"],
    },
    Provider {
        name: "google",
        protocols: &[AdapterKind::Gemini, AdapterKind::GeminiIx],
        address: Some("https://generativelanguage.googleapis.com/v1beta"),
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
    // It has a variable of its own, so that a key for OpenAI goes to no other server.
    Provider {
        name: "compatible",
        protocols: &[AdapterKind::OpenAI],
        address: None,
        key_variables: &["JOURNEYS_MODEL_KEY"],
    },
];

pub struct Model {
    /// As `PROVIDER/NAME`.
    pub name: String,
    client: Client,
    target: ServiceTarget,
    secrets: Secrets,
}

pub enum ModelError {
    /// It answered, but not with anything that can be used, as when a call's arguments are not JSON.
    Unreadable,
    Failed(String),
}

impl Model {
    pub fn named(name: &str, address: Option<&Url>) -> Result<Model> {
        let found = name.split_once('/').filter(|(_, model)| !model.is_empty());
        let found = found.and_then(|(provider, model)| Some((PROVIDERS.iter().find(|it| it.name == provider)?, model)));
        let (provider, model) = found.ok_or_else(|| {
            let providers = PROVIDERS.map(|provider| provider.name).join(", ");
            Error::Usage(format!("--model is PROVIDER/NAME, where PROVIDER is one of {providers}"))
        })?;
        let address = (address.map(Url::as_str).or(provider.address)).ok_or_else(|| {
            Error::Usage("give the server's address, as in --model-url http://localhost:8080/v1".into())
        })?;

        let secrets = Secrets::default();
        let read =
            |variable: &&str| Some(std::env::var(variable).ok()?.trim().to_owned()).filter(|key| !key.is_empty());
        let key = provider.key_variables.iter().find_map(read).inspect(|key| secrets.hide(key, "{{model key}}"));
        let key = (key.or_else(|| provider.address.is_none().then(|| "none".into())))
            .ok_or_else(|| Error::Usage(format!("set {} to use {name}", provider.key_variables[0])))?;

        let protocol = AdapterKind::from_model(model).ok().filter(|kind| provider.protocols.contains(kind));
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(format!("{}/", address.trim_end_matches('/'))),
            auth: AuthData::from_single(key),
            model: ModelIden::new(protocol.unwrap_or(provider.protocols[0]), model),
        };
        let mut options = ChatOptions::default().with_max_tokens(MAX_ANSWER_TOKENS);
        // The others cache a conversation's start by themselves.
        if protocol == Some(AdapterKind::Anthropic) {
            options = options.with_cache_control(CacheControl::Ephemeral);
        }
        // A redirect would take the key along.
        let http = client_builder().redirect(reqwest::redirect::Policy::none()).build();
        let http = http.map_err(|error| Error::Broken(root_cause(&error)))?;
        let client = Client::builder().with_reqwest(http).with_chat_options(options).build();
        let client = client.map_err(|error| Error::Broken(error.to_string()))?;
        Ok(Model { name: name.to_owned(), client, target, secrets })
    }

    pub(super) async fn answer(&self, request: &ChatRequest) -> Result<ChatResponse, ModelError> {
        let mut retries = 0;
        loop {
            let error = match self.client.exec_chat(self.target.clone(), request.clone(), None).await {
                Ok(response) => return Ok(response),
                Err(genai::Error::WebModelCall { webc_error, .. }) => webc_error,
                Err(genai::Error::ChatResponseGeneration { .. }) => return Err(ModelError::Unreadable),
                Err(other) => return Err(self.failure(&other.to_string())),
            };
            if retries == MAX_RETRIES || !may_pass(&error) {
                return Err(self.failure(&describe(&error)));
            }
            let backoff = (FIRST_WAIT * 2u32.pow(retries)).mul_f64(1.0 + fastrand::f64() / 2.0);
            tokio::time::sleep(wait_asked_for(&error).unwrap_or(backoff)).await;
            retries += 1;
        }
    }

    fn failure(&self, cause: &str) -> ModelError {
        ModelError::Failed(format!("cannot use {}: {}", self.name, cut(&self.secrets.redact(cause), MAX_CAUSE_CHARS)))
    }
}

/// The `error` object, which all three providers send.
fn details(error: &webc::Error) -> Value {
    match error {
        webc::Error::ResponseFailedStatus { body, .. } => {
            serde_json::from_str::<Value>(body).ok().and_then(|it| it.get("error").cloned()).unwrap_or_default()
        }
        _ => Value::Null,
    }
}

fn header<'a>(error: &'a webc::Error, name: &str) -> Option<&'a str> {
    error.headers()?.get(name)?.to_str().ok()
}

fn may_pass(error: &webc::Error) -> bool {
    match (header(error, "x-should-retry"), error.status()) {
        (Some(advice), _) => advice == "true",
        // OpenAI says 429 also when the money has run out.
        _ if details(error)["code"] == "insufficient_quota" => false,
        (None, Some(status)) => matches!(status.as_u16(), 408 | 409 | 429) || status.is_server_error(),
        (None, None) => matches!(error, webc::Error::Reqwest(_)),
    }
}

/// Google says it in the body, and the others in a header.
fn wait_asked_for(error: &webc::Error) -> Option<Duration> {
    let number = |text: &str| text.trim_end_matches('s').parse::<f64>().ok();
    let details = details(error);
    let seconds = (header(error, "retry-after-ms").and_then(number).map(|milliseconds| milliseconds / 1000.0))
        .or_else(|| number(header(error, "retry-after")?))
        .or_else(|| details["details"].as_array()?.iter().find_map(|it| number(it["retryDelay"].as_str()?)));
    Duration::try_from_secs_f64(seconds?).ok()
}

fn describe(error: &webc::Error) -> String {
    match error {
        webc::Error::ResponseFailedStatus { status, body, .. } => {
            format!("it answers {status}: {}", details(error)["message"].as_str().unwrap_or(body))
        }
        webc::Error::Reqwest(error) => root_cause(error),
        _ => "its answer is not JSON. Check --model-url".into(),
    }
}
