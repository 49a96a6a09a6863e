//! A browser that someone else started: a CDP endpoint, or a WebDriver server such as Selenium Grid.

use std::time::Duration;

use async_tungstenite::tokio::connect_async_with_config;
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::client::IntoClientRequest;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use futures::StreamExt;
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE};
use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use url::Url;

use crate::browser::protocol::connection::Transport;
use crate::sources::site::Credentials;
use crate::support::error::{Error, Result};
use crate::support::http_client::client_builder;
use crate::support::wording::root_cause;

/// A session that we created on a WebDriver server, and have to delete.
pub struct WebDriverSession {
    client: Client,
    url: Url,
}

impl WebDriverSession {
    pub async fn delete(&self) {
        // A server that is gone has no session left.
        let _ = self.client.delete(self.url.clone()).timeout(Duration::from_secs(10)).send().await;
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
    if let Ok(socket) = debugger_socket(&client, address).await {
        return Ok((open_socket(&socket).await.map_err(unusable)?, None));
    }

    let wanted =
        json!({"capabilities": {"alwaysMatch": {"browserName": "chrome", "goog:chromeOptions": {"args": flags}}}});
    // Selenium Grid refuses JSON that does not name its charset.
    let request = client.post(below(address, &["session"])).header(CONTENT_TYPE, "application/json; charset=utf-8");
    let created = ask(request.json(&wanted)).await.map_err(unusable)?["value"].take();
    let refusal = || created["message"].as_str().unwrap_or("it speaks neither CDP nor WebDriver").to_owned();
    let id = created["sessionId"].as_str().ok_or_else(|| unusable(refusal()))?;
    let session = WebDriverSession { client: client.clone(), url: below(address, &["session", id]) };
    let capabilities = &created["capabilities"];
    let attach = async {
        match (capabilities["se:cdp"].as_str(), capabilities["goog:chromeOptions"]["debuggerAddress"].as_str()) {
            (Some(socket), _) => open_socket(&socket_at(socket, address)?).await,
            (None, Some(host)) => {
                let endpoint = Url::parse(&format!("http://{host}")).map_err(|error| error.to_string())?;
                open_socket(&debugger_socket(&client, &endpoint).await?).await
            }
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

/// With the query of `base`, which may hold a token.
fn below(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

async fn ask(request: RequestBuilder) -> Result<Value, String> {
    let response = request.send().await.map_err(|error| root_cause(&error))?;
    let status = response.status();
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        return Err(format!(
            "it answers {status}. Give its credentials in the address, as in http://USER:PASSWORD@HOST"
        ));
    }
    response.json().await.map_err(|_| format!("it answers {status}, and speaks neither CDP nor WebDriver"))
}

async fn debugger_socket(client: &Client, server: &Url) -> Result<String, String> {
    let version = ask(client.get(below(server, &["json", "version"]))).await?;
    socket_at(version["webSocketDebuggerUrl"].as_str().ok_or("it is not a CDP endpoint")?, server)
}

/// A socket on the server that named it takes the same credentials and token.
fn socket_at(socket: &str, server: &Url) -> Result<String, String> {
    let mut socket = Url::parse(socket).map_err(|error| format!("its CDP address is not a URL: {error}"))?;
    if (socket.host(), socket.port_or_known_default()) == (server.host(), server.port_or_known_default()) {
        if socket.username().is_empty() {
            socket.set_username(server.username()).and(socket.set_password(server.password())).ok();
        }
        if socket.query().is_none() {
            socket.set_query(server.query());
        }
    }
    Ok(socket.into())
}

pub async fn open_socket(address: &str) -> Result<Transport, String> {
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let mut request = address.into_client_request().map_err(|error| root_cause(&error))?;
    if let Some(url) = Url::parse(address).ok().filter(|url| !url.username().is_empty()) {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login =
            Credentials { user: decoded(url.username()), password: decoded(url.password().unwrap_or_default()) };
        let value = format!("Basic {}", login.basic_token()).parse().expect("base64 suits a header");
        request.headers_mut().insert(AUTHORIZATION, value);
    }
    let (socket, _) = connect_async_with_config(request, Some(unlimited)).await.map_err(|error| root_cause(&error))?;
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
