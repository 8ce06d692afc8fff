//! What the settings page asks of an endpoint, and the proxy.

use std::time::{Duration, Instant};

use dsh_council::config::{key_usage, list_models, test_connection, usable_proxy};
use dsh_council::model::Kind;
use dsh_council::ports::{Host, Outbound};
use serde_json::{Value, json};

use crate::rig::{KEY, endpoint};
use crate::stub::{Reply, Stub};

fn page(ids: &[&str], has_more: bool) -> Reply {
    let data: Vec<_> = ids.iter().map(|id| json!({"id": id})).collect();
    Reply::Json(200, json!({"data": data, "has_more": has_more, "last_id": ids.last()}))
}

fn not_found() -> Reply {
    Reply::Json(404, json!({"error": {"message": "Invalid URL"}}))
}

#[tokio::test]
async fn models_are_paged_and_told_apart() {
    let api = Stub::start(|target| match target {
        "GET /v1/models" => page(&["gpt-image-2", "gpt-5.5", "text-embedding-3", "dall-e-3"], false),
        "GET /v1/models?limit=1000" => page(&["claude-b"], true),
        "GET /v1/models?limit=1000&after_id=claude-b" => page(&["claude-a"], false),
        _ => not_found(),
    });
    let api = api.await;
    let endpoint = endpoint(&api.url, KEY);
    assert_eq!(list_models(Kind::Claude, &endpoint, None).await.unwrap(), ["claude-a", "claude-b"]);
    assert_eq!(list_models(Kind::Codex, &endpoint, None).await.unwrap(), ["gpt-5.5"]);
    assert_eq!(list_models(Kind::Image, &endpoint, None).await.unwrap(), ["dall-e-3", "gpt-image-2"]);
    assert!(api.requests()[0].headers.contains(&format!("x-api-key: {KEY}")));
}

#[tokio::test]
async fn e11_the_connection_test_tells_a_relay_that_codex_cannot_use() {
    let relay = |responses: u16| {
        Stub::start(move |target| match target {
            "POST /v1/responses" => Reply::Json(responses, json!({})),
            _ => page(&["gpt-5.5"], false),
        })
    };
    let good = test_connection(Kind::Codex, &endpoint(&relay(400).await.url, KEY), None).await;
    assert_eq!((good.ok, good.text.en.as_str()), (true, "Connected. Models available: 1"));
    let chat_only = test_connection(Kind::Codex, &endpoint(&relay(404).await.url, KEY), None).await;
    assert!(!chat_only.ok && chat_only.text.en.contains("only chat completions"));
}

#[tokio::test]
async fn e3_a_balance_is_read_in_either_convention_and_is_otherwise_unknown() {
    let figures = async |answer: fn(&str) -> Reply| {
        let usage = key_usage(Kind::Codex, &endpoint(&Stub::start(answer).await.url, KEY), None).await;
        json!([usage.ok, usage.valid, usage.balance, usage.totals.and_then(|totals| totals.cost)])
    };
    let sub2api =
        |_: &str| Reply::Json(200, json!({"isValid": true, "remaining": 4.5, "usage": {"total": {"cost": 1.5}}}));
    let one_api = |target: &str| match target {
        "GET /v1/dashboard/billing/subscription" => Reply::Json(200, json!({"hard_limit_usd": 10})),
        "GET /v1/dashboard/billing/usage" => Reply::Json(200, json!({"total_usage": 250})),
        _ => not_found(),
    };
    assert_eq!(figures(sub2api).await, json!([true, true, 4.5, 1.5]));
    assert_eq!(figures(one_api).await, json!([true, true, 7.5, 2.5]));
    assert_eq!(figures(|_| not_found()).await, json!([false, null, null, null]));
    assert_eq!(figures(|_| Reply::Json(401, Value::Null)).await, json!([false, false, null, null]));
}

#[tokio::test]
async fn e3_figures_in_an_unknown_shape_are_left_out_and_the_balance_stays() {
    let reply = json!({"balance": 3.0, "usage": {"today": null, "total": {"cost": "a lot"}}, "model_stats": 7});
    let relay = Stub::start(move |_| Reply::Json(200, reply.clone())).await;
    let usage = key_usage(Kind::Codex, &endpoint(&relay.url, KEY), None).await;
    assert_eq!(json!([usage.balance, usage.today, usage.totals, usage.models]), json!([3.0, null, null, []]));
}

#[tokio::test]
async fn e4_a_proxy_that_is_down_is_skipped_within_a_second_and_logged() {
    // Bound but not listening, so the port is ours and refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (address, (host, mut outbound), began) = (closed.local_addr().unwrap(), Host::new(), Instant::now());

    assert_eq!(usable_proxy(Some(&format!("http://me:hunter2@{address}")), &host).await, None);
    assert!(began.elapsed() < Duration::from_secs(1));
    let Ok(Outbound::Log { text }) = outbound.try_recv() else { unreachable!() };
    assert_eq!(text, format!("The proxy {address} is down; connecting directly."));
}

#[tokio::test]
async fn e4_a_proxy_that_is_up_carries_all_but_loopback() {
    let proxy = Stub::start(|_| page(&["proxied"], false)).await;
    let local = Stub::start(|_| page(&["direct"], false)).await;
    let usable = usable_proxy(Some(&proxy.url), &Host::new().0).await;
    for (base, expected) in [("http://relay.invalid", "proxied"), (&local.url, "direct")] {
        assert_eq!(list_models(Kind::Codex, &endpoint(base, KEY), usable.as_deref()).await.unwrap(), [expected]);
    }
}
