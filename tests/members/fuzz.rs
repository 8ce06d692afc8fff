//! Damaged streams, through the line reader and each kind's parser. `PROPTEST_CASES` asks for more of them.

use std::time::{Duration, Instant};

use dsh_council::member::Job;
use dsh_council::model::{CommandLine, Kind, Launch};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::rig::Rig;

#[derive(Clone, Debug)]
enum Damage {
    Drop,
    Repeat,
    MoveTo(Index),
    Cut(Index),
    Byte(Index, u8),
    /// One value in the line.
    Replace(Index, Value),
    /// Every number in the line.
    Numbers(Value),
}

fn damage() -> impl Strategy<Value = Damage> {
    let numbers = vec![json!(u64::MAX), json!(i64::MAX), json!(u32::MAX), json!(-1), json!(0), json!(1e308)];
    let others =
        [json!(null), json!(true), json!([]), json!({}), json!(""), json!("天😀\0".repeat(300)), json!([[{}], null])];
    prop_oneof![
        1 => Just(Damage::Drop),
        1 => Just(Damage::Repeat),
        1 => any::<Index>().prop_map(Damage::MoveTo),
        1 => any::<Index>().prop_map(Damage::Cut),
        1 => any::<(Index, u8)>().prop_map(|(at, byte)| Damage::Byte(at, byte)),
        6 => (any::<Index>(), select([&numbers[..], &others].concat())).prop_map(|(at, value)| Damage::Replace(at, value)),
        3 => select(numbers).prop_map(Damage::Numbers),
    ]
}

/// JSON pointers to all that `value` holds.
fn places(value: &Value, at: String) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Object(object) => object.iter().map(|(key, value)| (key.replace('/', "~1"), value)).collect(),
        Value::Array(list) => list.iter().enumerate().map(|(key, value)| (key.to_string(), value)).collect(),
        _ => Vec::new(),
    };
    let inner = inner.into_iter().flat_map(|(key, value)| places(value, format!("{at}/{key}")));
    inner.chain([at.clone()]).collect()
}

fn inflict(lines: &mut Vec<Vec<u8>>, at: Index, damage: Damage) {
    let at = at.index(lines.len());
    let (length, mut value) = (lines[at].len(), serde_json::from_slice(&lines[at]).unwrap_or_default());
    let places = places(&value, String::new());
    match damage {
        Damage::Drop => lines[at].clear(),
        Damage::Repeat => lines.insert(at, lines[at].clone()),
        Damage::MoveTo(other) => {
            let (other, line) = (other.index(lines.len()), lines.remove(at));
            lines.insert(other, line);
        }
        Damage::Cut(end) => lines[at].truncate(end.index(length + 1)),
        Damage::Byte(place, byte) => lines[at].insert(place.index(length + 1), byte),
        Damage::Replace(place, new) => {
            *value.pointer_mut(place.get::<String>(&places)).unwrap() = new;
            lines[at] = value.to_string().into();
        }
        Damage::Numbers(new) => {
            for place in &places {
                value.pointer_mut(place).filter(|old| old.is_number()).into_iter().for_each(|old| *old = new.clone());
            }
            lines[at] = value.to_string().into();
        }
    }
}

fn acp_stream() -> String {
    let update = |update| json!({"method": "session/update", "params": {"sessionId": "s", "update": update}});
    let call = json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "ls", "kind": "execute",
        "status": "pending", "rawInput": {"command": "ls"}, "locations": [{"path": "a.txt"}]});
    let options = json!([{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]);
    let usage =
        |used| json!({"sessionUpdate": "usage_update", "used": used, "cost": {"amount": 0.5, "currency": "USD"}});
    let tokens = json!({"totalTokens": 30, "inputTokens": 20, "outputTokens": 5, "thoughtTokens": 5});
    let lines = [
        json!({"id": "initialize", "result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": true}}}),
        json!({"id": "session/new", "result": {"sessionId": "s"}}),
        update(json!({"sessionUpdate": "agent_thought_chunk", "content": {"type": "text", "text": "Hm."}})),
        update(call.clone()),
        json!({"id": 1, "method": "session/request_permission", "params": {"toolCall": call, "options": options}}),
        update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "completed",
            "content": [{"type": "content", "content": {"type": "text", "text": "a.txt"}}], "rawOutput": {"exit": 0}})),
        update(usage(10)),
        update(json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "好了"}})),
        update(usage(30)),
        json!({"id": "session/prompt", "result": {"stopReason": "end_turn", "usage": tokens}}),
    ];
    lines.map(|line| format!("{line}\n")).concat()
}

fn streams(kind: Kind) -> Vec<String> {
    if kind == Kind::Acp {
        return vec![acp_stream()];
    }
    let files = std::fs::read_dir(format!("tests/fixtures/{kind}")).unwrap();
    let mut all: Vec<_> = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    all.sort();
    // The recordings number their requests, and we name ours.
    let name = |all: &String| {
        all.replace(r#"{"id":1,"#, r#"{"id":"initialize","#).replace(r#"{"id":2,"#, r#"{"id":"thread/start","#)
    };
    all.iter().map(name).collect()
}

/// Whether the line says, in the vendor's words, that the turn went well.
fn is_success(kind: Kind, line: &[u8]) -> bool {
    let line: Value = serde_json::from_slice(line).unwrap_or_default();
    match kind {
        Kind::Codex => line["method"] == "turn/completed" && line["params"]["turn"]["status"] == "completed",
        Kind::Claude => line["type"] == "result" && line["is_error"] == false,
        _ => line["id"] == "session/prompt" && line["result"]["stopReason"] == "end_turn",
    }
}

/// Returns whether the attempt gave an answer.
fn replay(kind: Kind, stream: &str, damages: Vec<(Index, Damage)>) -> bool {
    let mut lines: Vec<Vec<u8>> = stream.lines().map(Vec::from).collect();
    damages.into_iter().for_each(|(at, damage)| inflict(&mut lines, at, damage));
    let (bytes, began) = (lines.join(&b'\n'), Instant::now());
    let attempt = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let mut rig = Rig::new();
        let job = rig.stand_in(kind, &format!("exec cat '{}'", rig.write("stream", &bytes).display()));
        let command = Some(CommandLine::Line(rig.path("bin/cli").display().to_string()));
        let agent = Job { launch: Launch { command, ..Launch::default() }, model: None, endpoint: None, ..job.clone() };
        rig.run(if kind == Kind::Acp { &agent } else { &job }).await
    });
    assert!(attempt.usage().cost_usd.is_none_or(|cost| cost >= 0.0), "a budget would be paid back");
    assert!(began.elapsed() < Duration::from_secs(20));
    assert!(format!("{attempt:?}").len() < 10 * bytes.len() + 2000, "it holds far more than it was sent");
    assert!(attempt.result.is_err() || lines.iter().any(|line| is_success(kind, line)), "{attempt:?}");
    attempt.result.is_ok()
}

fn case() -> impl Strategy<Value = (Index, Vec<(Index, Damage)>)> {
    (any::<Index>(), prop::collection::vec((any::<Index>(), damage()), 1..24))
}

#[test]
fn each_kind_has_a_whole_stream_that_gives_an_answer() {
    for kind in [Kind::Codex, Kind::Claude, Kind::Acp] {
        assert!(streams(kind).iter().any(|stream| replay(kind, stream, Vec::new())), "{kind}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60, max_shrink_iters: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn codex_gives_no_false_answer((stream, damages) in case()) {
        replay(Kind::Codex, stream.get::<String>(&streams(Kind::Codex)), damages);
    }

    #[test]
    fn claude_gives_no_false_answer((stream, damages) in case()) {
        replay(Kind::Claude, stream.get::<String>(&streams(Kind::Claude)), damages);
    }

    #[test]
    fn an_acp_agent_gives_no_false_answer((_, damages) in case()) {
        replay(Kind::Acp, &acp_stream(), damages);
    }
}
