//! Results and failures as data.

use std::any::Any;

use napi::bindgen_prelude::Object;
use napi::{Env, JsDeferred};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::{Error, Result};

type Resolver = Box<dyn FnOnce(Env) -> napi::Result<String> + Send>;

/// Our end of a JavaScript promise. It keeps the host's process alive until it is kept, and never rejects: dropped,
/// it answers that the engine has closed.
pub struct Promised(Option<JsDeferred<String, Resolver>>);

impl Promised {
    pub fn new(env: &Env) -> napi::Result<(Self, Object<'_>)> {
        let (deferred, promise) = env.create_deferred()?;
        Ok((Self(Some(deferred)), promise))
    }

    pub fn keep(mut self, outcome: Result<Value>) {
        self.resolve(|| outcome);
    }

    fn resolve(&mut self, outcome: impl FnOnce() -> Result<Value>) {
        if let Some(deferred) = self.0.take() {
            let json = encode(&outcome());
            deferred.resolve(Box::new(|_| Ok(json)));
        }
    }
}

impl Drop for Promised {
    fn drop(&mut self) {
        self.resolve(|| Err(closed()));
    }
}

pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| error!(BadArgs, "内容有误：{cause}", "Invalid input: {cause}"))
}

pub fn encode(outcome: &Result<Value>) -> String {
    // A `Value` and an `Error` hold nothing that JSON cannot.
    serde_json::to_string(outcome).unwrap_or_default()
}

pub fn closed() -> Error {
    error!(Closed, "小组插件已卸载", "The council plugin has been unloaded")
}

pub fn panicked(panic: Box<dyn Any + Send>) -> Result<Value> {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let cause = cause.unwrap_or("panic");
    Err(error!(Internal, "小组插件内部出错：{cause}", "The council plugin failed: {cause}"))
}
