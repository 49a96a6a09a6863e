//! Calls and events over any transport that carries whole protocol messages.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use chromiumoxide::types::Command;
use regex::bytes::{Captures, Regex};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::browser::error::{BrowserError, BrowserResult};

const CALL_DEADLINE: Duration = Duration::from_secs(30);

/// Both directions of a transport. The browser has gone when `incoming` closes.
pub struct Transport {
    pub outgoing: mpsc::UnboundedSender<String>,
    pub incoming: mpsc::UnboundedReceiver<Vec<u8>>,
}

struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    waiting: Mutex<HashMap<u64, oneshot::Sender<Vec<u8>>>>,
    last_id: AtomicU64,
    closed: CancellationToken,
}

/// The browser itself, or one of its pages, frames or workers.
#[derive(Clone)]
pub struct Session {
    connection: Arc<Connection>,
    pub id: Option<String>,
    /// Cancelled when the target crashes or closes, which fails its calls at once.
    pub gone: CancellationToken,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RawEvent<'a> {
    pub method: &'a str,
    pub session_id: Option<&'a str>,
    #[serde(borrow)]
    params: &'a RawValue,
}

impl RawEvent<'_> {
    pub fn params<T: DeserializeOwned>(&self) -> Option<T> {
        parse(self.params.get().as_bytes()).ok()
    }
}

/// A command with its type erased, so that it can be kept and sent to targets that appear later.
#[derive(Clone)]
pub struct RawCommand {
    pub method: String,
    params: Box<RawValue>,
}

impl RawCommand {
    pub fn new(command: impl Command) -> RawCommand {
        RawCommand::raw(&command.identifier(), &command)
    }

    pub fn raw(method: &str, params: &impl Serialize) -> RawCommand {
        let params = serde_json::value::to_raw_value(params).expect("commands are plain data");
        RawCommand { method: method.to_owned(), params }
    }
}

impl Session {
    /// Starts reading. Events reach `on_event` in order, and before any reply that followed them.
    pub fn connect(transport: Transport, mut on_event: impl FnMut(&Session, RawEvent) + Send + 'static) -> Session {
        let Transport { outgoing, mut incoming } = transport;
        let closed = CancellationToken::new();
        let connection = Connection { outgoing, waiting: Mutex::default(), last_id: AtomicU64::new(0), closed };
        let browser = Session { gone: connection.closed.clone(), connection: Arc::new(connection), id: None };
        let reader = browser.clone();
        tokio::spawn(async move {
            while let Some(Some(message)) = reader.gone.run_until_cancelled(incoming.recv()).await {
                if let Some(id) = reply_id(&message) {
                    let caller = reader.connection.waiting.lock().expect("no panic under this lock").remove(&id);
                    caller.map(|caller| caller.send(message));
                } else if let Ok(event) = serde_json::from_slice(&message) {
                    on_event(&reader, event);
                }
            }
            reader.gone.cancel();
        });
        browser
    }

    pub fn child(&self, id: &str) -> Session {
        let connection = self.connection.clone();
        Session { gone: connection.closed.child_token(), connection, id: Some(id.to_owned()) }
    }

    /// Sends at once, so that several calls can be under way before the first is awaited.
    pub fn call<C: Command>(&self, command: C) -> impl Future<Output = BrowserResult<C::Response>> + use<C> {
        self.call_raw(&RawCommand::new(command))
    }

    /// Like [`Session::call`], into a smaller type that newer versions of Chrome cannot upset.
    pub fn call_as<T: DeserializeOwned, C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = BrowserResult<T>> + use<T, C> {
        self.call_raw(&RawCommand::new(command))
    }

    pub fn run(&self, command: &RawCommand) -> impl Future<Output = BrowserResult<IgnoredAny>> + use<> {
        self.call_raw(command)
    }

    pub fn call_raw<T: DeserializeOwned>(
        &self,
        command: &RawCommand,
    ) -> impl Future<Output = BrowserResult<T>> + use<T> {
        let (sender, reply) = oneshot::channel();
        let id = self.next_id();
        self.connection.waiting.lock().expect("no panic under this lock").insert(id, sender);
        self.write(id, command);
        let session = self.clone();
        async move {
            match tokio::time::timeout(CALL_DEADLINE, session.gone.run_until_cancelled(reply)).await {
                Ok(Some(Ok(message))) => read_reply(&message),
                Ok(_) => Err(session.loss()),
                Err(_) => Err(BrowserError::Broken(format!("the page did not respond for {CALL_DEADLINE:?}"))),
            }
        }
    }

    /// Sends a command whose reply does not matter.
    pub fn send(&self, command: impl Command) {
        self.send_raw(&RawCommand::new(command));
    }

    pub fn send_raw(&self, command: &RawCommand) {
        self.write(self.next_id(), command);
    }

    /// Chrome drops a command whose id is that of one still under way.
    fn next_id(&self) -> u64 {
        self.connection.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn loss(&self) -> BrowserError {
        match self.connection.closed.is_cancelled() {
            true => BrowserError::Died,
            false => BrowserError::Broken("the page crashed or closed".into()),
        }
    }

    fn write(&self, id: u64, RawCommand { method, params }: &RawCommand) {
        let session = self.id.as_ref().map(|id| format!(r#","sessionId":"{id}""#)).unwrap_or_default();
        // A closed transport shows as `gone`.
        let _ =
            self.connection.outgoing.send(format!(r#"{{"id":{id},"method":"{method}","params":{params}{session}}}"#));
    }
}

/// Chrome writes the id first, so a reply of many megabytes is parsed once, by its caller.
fn reply_id(message: &[u8]) -> Option<u64> {
    let rest = message.strip_prefix(br#"{"id":"#)?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    std::str::from_utf8(&rest[..digits]).ok()?.parse().ok()
}

fn read_reply<T: DeserializeOwned>(message: &[u8]) -> BrowserResult<T> {
    #[derive(Deserialize)]
    struct Reply<T> {
        result: Option<T>,
        error: Option<Refusal>,
    }
    #[derive(Deserialize)]
    struct Refusal {
        message: String,
    }
    match parse(message) {
        Ok(Reply { result: Some(result), .. }) => Ok(result),
        Ok(Reply { error, .. }) => Err(BrowserError::Refused(error.map(|error| error.message).unwrap_or_default())),
        Err(error) => Err(BrowserError::Broken(format!("cannot read Chrome's reply: {error}"))),
    }
}

/// Pages can hold half a surrogate pair, which JSON parsers refuse; it is read as U+FFFD.
fn parse<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..").expect("a valid expression"));
    serde_json::from_slice(json).or_else(|_| {
        let keep_whole = |found: &Captures| found.get(1).map_or(&br"\ufffd"[..], |whole| whole.as_bytes()).to_vec();
        serde_json::from_slice(&ESCAPES.replace_all(json, keep_whole))
    })
}

#[test]
fn lone_surrogates_are_replaced_and_pairs_kept() {
    assert_eq!(parse::<String>(br#""\ud83d \ud83d\ude00 \\ud83d""#).unwrap(), "\u{fffd} 😀 \\ud83d");
}
