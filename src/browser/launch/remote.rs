//! A browser that someone else started: a CDP endpoint, or a WebDriver server such as Selenium Grid.

use std::time::Duration;

use async_tungstenite::tokio::connect_async_with_config;
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use futures::StreamExt;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use url::Url;

use crate::browser::protocol::connection::Transport;
use crate::support::error::{Error, Result};
use crate::support::http_client::client_builder;
use crate::support::wording::root_cause;

/// A session that we created on a WebDriver server, and have to delete.
pub struct WebDriverSession {
    client: Client,
    url: String,
}

impl WebDriverSession {
    pub async fn delete(&self) {
        // A server that is gone has no session left.
        let _ = self.client.delete(&self.url).timeout(Duration::from_secs(10)).send().await;
    }
}

pub async fn connect(address: &Url, flags: &[String]) -> Result<(Transport, Option<WebDriverSession>)> {
    // The rest of the address may hold a token.
    let server = address.origin().ascii_serialization();
    let unusable = |cause: String| Error::Broken(format!("cannot use the browser at {server}: {cause}"));
    if matches!(address.scheme(), "ws" | "wss") {
        return Ok((open_socket(address.as_str()).await.map_err(unusable)?, None));
    }
    let client = client_builder().timeout(Duration::from_secs(300)).build().map_err(|e| unusable(root_cause(&e)))?;
    let base = address.as_str().trim_end_matches('/');
    if let Ok(socket) = debugger_socket(&client, base).await {
        return Ok((open_socket(&socket).await.map_err(unusable)?, None));
    }

    let wanted =
        json!({"capabilities": {"alwaysMatch": {"browserName": "chrome", "goog:chromeOptions": {"args": flags}}}});
    let created = ask(client.post(format!("{base}/session")).json(&wanted)).await.map_err(unusable)?["value"].take();
    let refusal = || created["message"].as_str().unwrap_or("it speaks neither CDP nor WebDriver").to_owned();
    let id = created["sessionId"].as_str().ok_or_else(|| unusable(refusal()))?;
    let session = WebDriverSession { client: client.clone(), url: format!("{base}/session/{id}") };
    let capabilities = &created["capabilities"];
    let attach = async {
        match (capabilities["se:cdp"].as_str(), capabilities["goog:chromeOptions"]["debuggerAddress"].as_str()) {
            (Some(socket), _) => open_socket(socket).await,
            (None, Some(host)) => open_socket(&debugger_socket(&client, &format!("http://{host}")).await?).await,
            (None, None) => Err("its session has no CDP address".to_owned()),
        }
    };
    match attach.await {
        Ok(transport) => Ok((transport, Some(session))),
        Err(cause) => {
            session.delete().await;
            Err(unusable(cause))
        }
    }
}

async fn ask(request: RequestBuilder) -> Result<Value, String> {
    async { request.send().await?.json().await }.await.map_err(|error| root_cause(&error))
}

async fn debugger_socket(client: &Client, base: &str) -> Result<String, String> {
    let version = ask(client.get(format!("{base}/json/version"))).await?;
    version["webSocketDebuggerUrl"].as_str().map(str::to_owned).ok_or_else(|| "it is not a CDP endpoint".to_owned())
}

pub async fn open_socket(address: &str) -> Result<Transport, String> {
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let (socket, _) = connect_async_with_config(address, Some(unlimited)).await.map_err(|error| root_cause(&error))?;
    let (mut writer, mut reader) = socket.split();
    let (outgoing, mut to_write) = mpsc::unbounded_channel::<String>();
    tokio::spawn(async move {
        while let Some(message) = to_write.recv().await {
            if writer.send(Message::text(message)).await.is_err() {
                break;
            }
        }
    });
    let (read, incoming) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(Ok(message)) = reader.next().await {
            if message.is_text() && read.send(message.into_data().into()).is_err() {
                break;
            }
        }
    });
    Ok(Transport { outgoing, incoming })
}
