use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::mpsc;
use ts_rs::TS;

use super::HostRequest;
use crate::model::{Result, SessionId};

/// From the core to the host's side.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(export)]
pub enum Outbound {
    /// To be answered with exactly one `reply` or `failure`.
    Request {
        id: u32,
        request: HostRequest,
    },
    /// Something more for a request that is still open.
    Message {
        id: u32,
        message: Value,
    },
    /// Nobody waits for this request any more.
    Abandon {
        id: u32,
    },
    /// Bytes for an open `GET /events` response.
    Frame {
        stream: u32,
        text: String,
    },
    /// A session's mode may have changed, and with it the tools it should see.
    ModesChanged,
    Log {
        text: String,
    },
}

/// From the host's side, about one request.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(export)]
pub enum Inbound {
    Report { value: Value },
    Reply { value: Value },
    Failure { message: String },
}

#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    outbound: mpsc::UnboundedSender<Outbound>,
    open: Mutex<HashMap<u32, mpsc::UnboundedSender<Inbound>>>,
    last_id: AtomicU32,
    /// Each is held while its session has a card of ours up. The host shows the newest card, so a second one would
    /// take the place of the first while the user reads it or reaches for "Allow".
    screens: Mutex<HashMap<SessionId, Arc<tokio::sync::Mutex<()>>>>,
}

impl Host {
    /// The receiver is the host's end.
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Outbound>) {
        let (outbound, receiver) = mpsc::unbounded_channel();
        let (open, last_id, screens) = Default::default();
        (Self(Arc::new(Shared { outbound, open, last_id, screens })), receiver)
    }

    pub fn send(&self, outbound: Outbound) {
        // The host's end closes only when the plugin unloads, and then nobody is left to tell.
        let _ = self.0.outbound.send(outbound);
    }

    pub fn log(&self, text: impl Into<String>) {
        self.send(Outbound::Log { text: text.into() });
    }

    /// Hands the host's answer to whoever asked. One that comes after they gave up is dropped.
    pub fn receive(&self, id: u32, inbound: Inbound) {
        let mut open = self.0.open.lock();
        let sender = match inbound {
            Inbound::Report { .. } => open.get(&id).cloned(),
            Inbound::Reply { .. } | Inbound::Failure { .. } => open.remove(&id),
        };
        if let Some(sender) = sender {
            let _ = sender.send(inbound);
        }
    }

    /// Starts a request that reports as it goes.
    pub fn open(&self, request: HostRequest) -> Exchange {
        let id = self.0.last_id.fetch_add(1, Ordering::Relaxed);
        let (sender, inbound) = mpsc::unbounded_channel();
        self.0.open.lock().insert(id, sender);
        self.send(Outbound::Request { id, request });
        Exchange { id, host: self.clone(), inbound }
    }

    /// `T` is the reply type that the request's documentation names.
    pub async fn ask<T: DeserializeOwned>(&self, request: HostRequest) -> Result<T> {
        let _shown = match &request {
            HostRequest::Ask { session_id, .. } | HostRequest::Card { session_id, .. } => {
                let screen = self.0.screens.lock().entry(session_id.clone()).or_default().clone();
                Some(screen.lock_owned().await)
            }
            _ => None,
        };
        let mut exchange = self.open(request);
        loop {
            match exchange.next().await {
                Inbound::Report { .. } => {}
                Inbound::Reply { value } => return Ok(serde_json::from_value(value)?),
                Inbound::Failure { message } => return Err(error!(Host, "DSH：{message}", "DSH: {message}")),
            }
        }
    }
}

/// An open request. Dropping it before the reply abandons it.
pub struct Exchange {
    id: u32,
    host: Host,
    inbound: mpsc::UnboundedReceiver<Inbound>,
}

impl Exchange {
    pub async fn next(&mut self) -> Inbound {
        self.inbound.recv().await.unwrap_or_else(|| Inbound::Failure { message: "the request has ended".into() })
    }

    pub fn send(&self, message: Value) {
        self.host.send(Outbound::Message { id: self.id, message });
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if self.host.0.open.lock().remove(&self.id).is_some() {
            self.host.send(Outbound::Abandon { id: self.id });
        }
    }
}
