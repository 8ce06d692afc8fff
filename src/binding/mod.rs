//! The Node addon: translation only.
//!
//! Everything crosses as JSON text, and every outcome as `{"Ok": …}` or `{"Err": …}`. Nothing is static, because the
//! host applies the plugin again without loading the addon again.

mod outbound;
mod outcome;
mod runtime;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use futures_util::FutureExt;
use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio_util::task::TaskTracker;

use self::outcome::{Promised, closed, encode, panicked, parse};
use crate::engine::Engine;
use crate::ports::{Host, Inbound};

/// How long calls and blocking work get to end once the engine has closed.
const GRACE: Duration = Duration::from_secs(2);

#[napi]
pub struct Core {
    host: Host,
    /// Absent from the moment `close` is called.
    runtime: Option<Runtime>,
    engine: Engine,
    calls: TaskTracker,
}

#[napi]
impl Core {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String, deliver: outbound::Deliver) -> napi::Result<Self> {
        let options = parse(&options).map_err(|error| napi::Error::from_reason(error.to_string()))?;
        let runtime = runtime::start()?;
        let (host, outbound) = Host::new();
        let engine = {
            let _context = runtime.enter();
            Engine::new(options, host.clone())
        };
        runtime.spawn(outbound::pump(outbound, host.clone(), deliver));
        Ok(Self { host, runtime: Some(runtime), engine, calls: TaskTracker::new() })
    }

    #[napi(catch_unwind)]
    pub fn call<'env>(&self, env: &'env Env, call: String) -> napi::Result<Object<'env>> {
        let (promised, promise) = Promised::new(env)?;
        if let Some(runtime) = &self.runtime {
            let engine = self.engine.clone();
            let work = AssertUnwindSafe(async move { engine.call(parse(&call)?).await }).catch_unwind();
            self.calls.spawn_on(work.map(|outcome| promised.keep(outcome.unwrap_or_else(panicked))), runtime.handle());
        }
        Ok(promise)
    }

    /// Still answers while the engine closes: members are guarded to their end.
    #[napi(catch_unwind)]
    pub fn query(&self, query: String) -> String {
        encode(&catch_unwind(AssertUnwindSafe(|| self.engine.query(parse(&query)?))).unwrap_or_else(panicked))
    }

    #[napi(catch_unwind)]
    pub fn receive(&self, id: u32, inbound: String) {
        self.host.receive(id, parse(&inbound).unwrap_or_else(|error| Inbound::Failure { message: error.to_string() }));
    }

    #[napi(catch_unwind)]
    pub fn close<'env>(&mut self, env: &'env Env) -> napi::Result<Object<'env>> {
        let (promised, promise) = Promised::new(env)?;
        let Some(runtime) = self.runtime.take() else {
            promised.keep(Err(closed()));
            return Ok(promise);
        };
        let (engine, calls) = (self.engine.clone(), self.calls.clone());
        // A runtime cannot wait for its own threads, and the host's thread has to go on serving the engine.
        std::thread::Builder::new().name("council-close".into()).spawn(move || {
            let outcome = runtime.block_on(async {
                let outcome = AssertUnwindSafe(engine.close()).catch_unwind().await;
                calls.close();
                // A call that outlasts this is dropped, which answers it.
                let _ = tokio::time::timeout(GRACE, calls.wait()).await;
                outcome
            });
            drop(engine);
            runtime.shutdown_timeout(GRACE);
            promised.keep(outcome.map_or_else(panicked, |()| Ok(Value::Null)));
        })?;
        Ok(promise)
    }
}

impl Drop for Core {
    /// Reached with a runtime only if the host exits without unloading us. Its thread must not block then.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
