//! What the endpoints and the host say about themselves: models, usage, balance, and whether a key works.

use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Core;
use crate::config::*;
use crate::model::*;
use crate::ports::{HostProvider, HostRequest, Wallet};

const MODELS_FOR: Millis = 600_000;
const USAGE_FOR: Millis = 60_000;
/// How many of a kind's models the commander is told about.
const MODELS_IN_PLAN: usize = 12;

#[derive(Default)]
pub(super) struct Caches {
    models: Mutex<Option<(Millis, Models)>>,
    usage: Mutex<Option<UsageReply>>,
}

/// Each kind's list, or why there is none.
pub(super) type Models = Vec<(Kind, Result<Vec<String>, Fault>)>;

impl Caches {
    pub fn clear(&self) {
        (*self.models.lock(), *self.usage.lock()) = (None, None);
    }

    /// Whatever is cached. A run never waits for a list.
    pub fn known_models(&self, kind: Kind) -> Vec<String> {
        let cached = self.models.lock();
        let lists = cached.iter().flat_map(|(_, lists)| lists).filter(|(own, _)| *own == kind);
        lists.flat_map(|(_, list)| list.iter().flatten()).take(MODELS_IN_PLAN).cloned().collect()
    }
}

pub(super) fn catalog(models: &Models, lang: Lang) -> Catalog {
    let list =
        |kind| models.iter().find(|(own, _)| *own == kind).and_then(|(_, list)| list.clone().ok()).unwrap_or_default();
    let errors =
        models.iter().filter_map(|(kind, list)| Some(format!("{kind}: {}", list.as_ref().err()?.text.pick(lang))));
    Catalog {
        codex: list(Kind::Codex),
        claude: list(Kind::Claude),
        deepseek: list(Kind::Deepseek),
        image: list(Kind::Image),
        error: errors.reduce(|all, one| format!("{all}\n{one}")),
    }
}

impl Core {
    /// A kind's endpoint and the proxy to reach it by. Absent where no key is set.
    async fn reach(self: &Arc<Self>, kind: Kind) -> Result<Option<(Endpoint, Option<String>)>, Fault> {
        // With a base that cannot be read, the key would go to the default one.
        let snapshot = self.fresh().await.sound()?;
        let Some(endpoint) = self.keyring(&snapshot).endpoint(kind, None).await? else { return Ok(None) };
        Ok(Some((endpoint, usable_proxy(snapshot.settings.proxy_url.as_deref(), &self.host).await)))
    }

    pub(super) async fn providers(&self) -> Result<Vec<HostProvider>> {
        self.host.ask(HostRequest::Providers).await
    }

    pub(super) async fn models(self: &Arc<Self>, refresh: bool) -> Models {
        let cached = self.caches.models.lock().clone();
        if let Some((_, models)) = cached.filter(|(at, _)| !refresh && now() < at + MODELS_FOR) {
            return models;
        }
        let list = async |kind| match self.reach(kind).await? {
            Some((endpoint, proxy)) => list_models(kind, &endpoint, proxy.as_deref()).await,
            None if kind == Kind::Deepseek => {
                let mut models: Vec<_> =
                    self.providers().await?.into_iter().flat_map(|provider| provider.models).collect();
                let mut seen = std::collections::HashSet::new();
                models.retain(|model| seen.insert(model.clone()));
                Ok(models)
            }
            None => Ok(Vec::new()),
        };
        let kinds = [Kind::Codex, Kind::Claude, Kind::Deepseek, Kind::Image];
        let models: Models = kinds.into_iter().zip(join_all(kinds.map(list)).await).collect();
        *self.caches.models.lock() = Some((now(), models.clone()));
        models
    }

    pub(super) async fn relay_usage(self: &Arc<Self>) -> UsageReply {
        let cached = self.caches.usage.lock().clone();
        if let Some(usage) = cached.filter(|usage| now() < usage.at + USAGE_FOR) {
            return usage;
        }
        let ask = async |kind| {
            let (endpoint, proxy) = self.reach(kind).await.ok()??;
            Some(key_usage(kind, &endpoint, proxy.as_deref()).await)
        };
        let keys = join_all(KEYS.map(|key| key.kind).map(ask)).await.into_iter().flatten().collect();
        self.caches.usage.lock().insert(UsageReply { keys, at: now() }).clone()
    }

    pub(super) async fn test_key(self: &Arc<Self>, kind: Kind) -> Result<ConnectionTest> {
        let key = KEYS.iter().find(|key| key.kind == kind);
        let name = key
            .ok_or_else(|| {
                error!(BadArgs, "kind 只能是 codex、claude 或 image", "kind must be codex, claude or image")
            })?
            .setting;
        let text = match self.reach(kind).await {
            Ok(Some((endpoint, proxy))) => return Ok(test_connection(kind, &endpoint, proxy.as_deref()).await),
            Ok(None) => text!("还没有填写 {name}", "{name} is not set"),
            Err(fault) => fault.text,
        };
        Ok(ConnectionTest { ok: false, text, ms: 0 })
    }

    pub(super) async fn balance(&self, lang: Lang) -> Value {
        let reason = match self.host.ask::<Option<Vec<Wallet>>>(HostRequest::Balance).await {
            Ok(Some(wallets)) => {
                return json!({"deepseek": {"wallets": wallets, "threshold": self.snapshot().settings.low_balance_threshold}});
            }
            Ok(None) => text!("没有登录 DeepSeek 账号", "No DeepSeek account is signed in"),
            Err(cause) => cause.text,
        };
        json!({"deepseek": null, "reason": reason.pick(lang)})
    }
}
