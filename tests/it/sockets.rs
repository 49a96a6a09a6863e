//! A WebSocket server on the sites' host.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_tungstenite::tungstenite::{Message, accept};

pub struct SocketServer {
    /// With no path.
    pub url: String,
    received: Arc<Mutex<Vec<String>>>,
}

impl SocketServer {
    /// Sends `greeting`, if there is one, to each client, and `answer` for each message, both after a pause.
    pub fn start(greeting: &'static str, answer: &'static str) -> SocketServer {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, received) =
            (format!("ws://{}", listener.local_addr().unwrap()), Arc::<Mutex<Vec<String>>>::default());
        let log = received.clone();
        let talk = move |stream| {
            let mut socket = accept(stream).ok()?;
            let mut next = greeting;
            loop {
                if !next.is_empty() {
                    std::thread::sleep(Duration::from_millis(300));
                    socket.send(next.into()).ok()?;
                }
                let Message::Text(text) = socket.read().ok()? else { return Some(()) };
                log.lock().unwrap().push(text.to_string());
                next = answer;
            }
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let talk = talk.clone();
                std::thread::spawn(move || talk(stream));
            }
        });
        SocketServer { url, received }
    }

    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.received.lock().unwrap())
    }
}
