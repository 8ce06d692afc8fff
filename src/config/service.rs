//! What an endpoint says about itself, in the shapes of `GET /models`, `GET /usage` and `POST /config/test`.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Api, Endpoint, Failure, fetch_json, list_models};
use crate::model::{Fault, Kind, Millis, Text};

const PROBE: Duration = Duration::from_secs(10);

/// Model names by member kind.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct Catalog {
    pub codex: Vec<String>,
    pub claude: Vec<String>,
    pub deepseek: Vec<String>,
    pub image: Vec<String>,
    /// Why a list is missing, one line per kind.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct UsageReply {
    /// One for each key that is set.
    pub keys: Vec<KeyUsage>,
    pub at: Millis,
}

/// A relay's own figures for one key. What it does not report is `null`.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct KeyUsage {
    /// `gpt-llm`, `claude-llm` or `gpt-image`.
    pub id: String,
    pub label: String,
    pub ok: bool,
    pub error: Option<String>,
    pub valid: Option<bool>,
    pub balance: Option<f64>,
    pub today: Option<Spend>,
    pub totals: Option<Spend>,
    pub models: Vec<Value>,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
#[ts(export)]
pub struct Spend {
    pub date: Option<String>,
    pub requests: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct ConnectionTest {
    pub ok: bool,
    /// How many models the key reaches, or what is wrong and what to do.
    pub text: Text,
    pub ms: u64,
}

/// Tries the key without spending anything.
pub async fn test_connection(kind: Kind, endpoint: &Endpoint, proxy: Option<&str>) -> ConnectionTest {
    let began = Instant::now();
    let outcome = reachable_models(kind, endpoint, proxy).await;
    let (ok, ms) = (outcome.is_ok(), began.elapsed().as_millis() as u64);
    let text = match outcome {
        Ok(count) => text!("连接成功，可用模型 {count} 个", "Connected. Models available: {count}"),
        Err(fault) => fault.text,
    };
    ConnectionTest { ok, text, ms }
}

async fn reachable_models(kind: Kind, endpoint: &Endpoint, proxy: Option<&str>) -> Result<usize, Fault> {
    let count = list_models(kind, endpoint, proxy).await?.len();
    if kind == Kind::Codex {
        // An empty request is refused either way, and the refusal shows whether the route exists.
        let probe = Api::new(endpoint, proxy).await?.post("responses").json(&json!({})).timeout(PROBE);
        if fetch_json::<Value>(probe)
            .await
            .is_err_and(|refusal| Endpoint::lacks_responses(refusal.status, &refusal.words))
        {
            return Err(endpoint.chat_only_fault());
        }
    }
    Ok(count)
}

/// Asks in the two ways that relays know. The official APIs know neither.
pub async fn key_usage(kind: Kind, endpoint: &Endpoint, proxy: Option<&str>) -> KeyUsage {
    let (id, label) = match kind {
        Kind::Claude => ("claude-llm", "Claude"),
        Kind::Image => ("gpt-image", "GPT Image"),
        Kind::Codex | Kind::Deepseek | Kind::Acp | Kind::Gemini => ("gpt-llm", "GPT"),
    };
    let figures = match Api::new(endpoint, proxy).await {
        Err(fault) => Err(Failure::new(fault.text.en)),
        Ok(api) => match sub2api_usage(&api).await {
            Ok(figures) => Ok(figures),
            Err(first) => {
                one_api_usage(&api).await.map_err(|second| if second.status == Some(401) { second } else { first })
            }
        },
    };
    let figures = figures.unwrap_or_else(|failure| KeyUsage {
        error: Some(super::quote(Some(endpoint), &failure.words)),
        valid: (failure.status == Some(401)).then_some(false),
        ..KeyUsage::default()
    });
    KeyUsage { id: id.into(), label: label.into(), ok: figures.error.is_none(), ..figures }
}

/// Relays agree only on the validity and the balance. Any other figure counts if it is there and of the right type.
async fn sub2api_usage(api: &Api<'_>) -> Result<KeyUsage, Failure> {
    let reply: Value = fetch_json(api.get("usage")).await?;
    let spend = |period: &str| {
        let figures = &reply["usage"][period];
        let spend = Spend {
            date: figures["date"].as_str().map(Into::into),
            requests: figures["requests"].as_u64(),
            tokens: figures["total_tokens"].as_u64().or(figures["tokens"].as_u64()),
            cost: figures["actual_cost"].as_f64().or(figures["cost"].as_f64()),
        };
        (spend.requests.is_some() || spend.tokens.is_some() || spend.cost.is_some()).then_some(spend)
    };
    let usage = KeyUsage {
        valid: reply["isValid"].as_bool(),
        balance: ["/balance", "/remaining", "/quota/remaining"].into_iter().find_map(|at| reply.pointer(at)?.as_f64()),
        today: spend("today"),
        totals: spend("total"),
        models: reply["model_stats"].as_array().cloned().unwrap_or_default(),
        ..KeyUsage::default()
    };
    if usage.valid.is_none() && usage.balance.is_none() { Err(no_figures()) } else { Ok(usage) }
}

async fn one_api_usage(api: &Api<'_>) -> Result<KeyUsage, Failure> {
    let page = |name| fetch_json::<Value>(api.get(&format!("dashboard/billing/{name}")));
    let (plan, usage) = tokio::try_join!(page("subscription"), page("usage"))?;
    let (limit, cents) = plan["hard_limit_usd"].as_f64().zip(usage["total_usage"].as_f64()).ok_or_else(no_figures)?;
    let cost = cents / 100.0;
    let totals = Some(Spend { cost: Some(cost), ..Spend::default() });
    Ok(KeyUsage { valid: Some(true), balance: Some(limit - cost), totals, ..KeyUsage::default() })
}

fn no_figures() -> Failure {
    Failure::new("this endpoint reports no usage")
}
