//! What a member has for one attempt beyond its prompt and its sandbox.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use crate::model::{AttemptId, Kit};
use crate::ports::ChildTool;

#[derive(Clone, Debug, Default)]
pub struct Outfit {
    pub kit: Kit,
    pub toolbox: Option<Arc<dyn Toolbox>>,
    pub inbox: Option<Inbox>,
    /// Whether the user can be asked when the member wants to go beyond its sandbox. Otherwise that is denied.
    pub may_ask: bool,
    /// Whether someone else can take over, so that an endpoint's outage ends the attempt and is not waited out.
    pub has_fallback: bool,
}

/// Tools that the engine serves to one attempt. A call says nothing of who makes it: the toolbox knows.
pub trait Toolbox: Send + Sync + fmt::Debug {
    fn tools(&self) -> Vec<ChildTool>;

    /// Either text is for the model. A call may take hours, and must be awaited after `abort` too.
    fn call(
        &self,
        name: String,
        arguments: Value,
        abort: CancellationToken,
    ) -> BoxFuture<'static, Result<String, String>>;
}

/// Words for a member in the middle of its turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Steer {
    pub id: AttemptId,
    pub text: String,
}

/// A kind reports [`super::Activity::Heard`] for each that its model was given. The engine sends the rest again.
pub type Inbox = Arc<Mutex<mpsc::UnboundedReceiver<Steer>>>;
