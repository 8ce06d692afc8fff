//! The one callback into JavaScript.

use napi::Status;
use napi::threadsafe_function::ThreadsafeFunction;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::ports::{Host, Inbound, Outbound};

/// Takes a JSON array of [`Outbound`]. It is weak, so that an idle engine does not keep the host's process alive.
pub type Deliver = ThreadsafeFunction<String, (), String, Status, false, true>;

const BATCH: usize = 512;

/// One batch is with the host at a time. What comes meanwhile makes the next, so a busy host gets fewer, larger ones.
pub async fn pump(mut outbound: UnboundedReceiver<Outbound>, host: Host, deliver: Deliver) {
    let mut batch = Vec::new();
    while outbound.recv_many(&mut batch, BATCH).await > 0 {
        let items: Vec<String> = batch.drain(..).filter_map(|item| encode(&item, &host)).collect();
        // The callback catches its own errors, so this fails only when the host is exiting.
        let _ = deliver.call_async_catch(format!("[{}]", items.join(","))).await;
    }
}

/// A request that JSON cannot hold, such as one for a path that is not Unicode, fails instead of going unanswered.
fn encode(item: &Outbound, host: &Host) -> Option<String> {
    let json = serde_json::to_string(item);
    if let (Err(cause), Outbound::Request { id, .. }) = (&json, item) {
        host.receive(*id, Inbound::Failure { message: cause.to_string() });
    }
    json.ok()
}
