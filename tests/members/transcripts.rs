//! Output recorded from Codex 0.177 and Claude Code 2.1, beside the activity that it should become.

use dsh_council::member::Activity::{self, Break, Conversation, Started, Text, ToolEnded, ToolStarted, Wrote};
use dsh_council::model::{Cause, Kind, ToolState, Usage};

use crate::rig::{Attempt, Rig};

async fn replay(kind: Kind, name: &str) -> Attempt {
    let mut rig = Rig::new();
    // The recordings number their requests, and we name ours.
    let rename = r#"s/^{"id":1,/{"id":"initialize",/; s/^{"id":2,/{"id":"thread\/start",/"#;
    let transcript = std::path::absolute(format!("tests/fixtures/{kind}/{name}.jsonl")).unwrap();
    let job = rig.stand_in(kind, &format!("sed '{rename}' '{}'", transcript.display()));
    rig.run(&job).await
}

fn started(id: &str, name: &str, detail: &str) -> Activity {
    ToolStarted { id: id.into(), name: name.into(), detail: detail.into() }
}

fn ended(id: &str, state: ToolState) -> Activity {
    ToolEnded { id: id.into(), state }
}

fn without_usage(attempt: &Attempt) -> Vec<Activity> {
    attempt.activity.iter().filter(|activity| !matches!(activity, Activity::Usage(_))).cloned().collect()
}

#[tokio::test]
async fn e3_a_codex_turn_streams_text_and_tools_and_has_no_cost() {
    let attempt = replay(Kind::Codex, "tools-two-turns").await;
    let expected = [
        Started,
        Conversation("01a2d607-b444-7771-996d-04beb41e574b".into()),
        Text("Writing ".into()),
        Text("the file".into()),
        Text(".".into()),
        started("call_1", "apply_patch", "/workspace/hello.txt"),
        Wrote("/workspace/hello.txt".into()),
        ended("call_1", ToolState::Ok),
        started("call_2", "shell", "cat hello.txt; exit 3"),
        Activity::ran("cat hello.txt; exit 3", Some(3), "hello"),
        ended("call_2", ToolState::Failed),
        Break,
        Text("Wrote he".into()),
        Text("llo.txt.".into()),
    ];
    assert_eq!((without_usage(&attempt), attempt.text()), (expected.into(), "Wrote hello.txt."));
    assert_eq!(attempt.usage(), Usage { calls: 3, input: 300, output: 60, cost_usd: None });
}

#[tokio::test]
async fn a_claude_turn_streams_text_and_tools_and_counts_cached_tokens() {
    let attempt = replay(Kind::Claude, "tools-partial").await;
    let expected = [
        Started,
        Conversation("36d919e3-b586-4a0d-8b4d-eee05dbc6b50".into()),
        Text("Writing ".into()),
        Text("the file".into()),
        Text(".".into()),
        started("toolu_1", "Write", "/workspace/hello.txt"),
        Wrote("/workspace/hello.txt".into()),
        ended("toolu_1", ToolState::Ok),
        started("toolu_2", "Edit", "/workspace/hello.txt"),
        Wrote("/workspace/hello.txt".into()),
        ended("toolu_2", ToolState::Ok),
        started("toolu_3", "Bash", "cat hello.txt; exit 3"),
        Activity::ran("cat hello.txt; exit 3", Some(3), "hi"),
        ended("toolu_3", ToolState::Failed),
        Break,
        Text("Wrote he".into()),
        Text("llo.txt.".into()),
    ];
    assert_eq!((without_usage(&attempt), attempt.text()), (expected.into(), "Wrote hello.txt."));
    assert_eq!(attempt.usage(), Usage { calls: 4, input: 600, output: 80, cost_usd: Some(0.002598) });
}

#[tokio::test]
async fn a_resumed_codex_turn_is_not_charged_for_earlier_ones() {
    let codex = replay(Kind::Codex, "resume").await;
    assert_eq!(codex.usage(), Usage { calls: 1, input: 100, output: 20, cost_usd: None });
}

#[tokio::test]
async fn a_retry_shows_as_such_and_the_answer_still_arrives() {
    for kind in [Kind::Codex, Kind::Claude] {
        let attempt = replay(kind, "retry-then-ok").await;
        assert_eq!((attempt.retries(), attempt.text()), (1, "Recovered."));
        assert!(attempt.streamed().ends_with("Recovered."));
    }
}

#[tokio::test]
async fn each_failure_has_its_cause_and_is_not_shown_as_speech() {
    for (kind, name, cause) in [
        (Kind::Codex, "error-500", Cause::Endpoint),
        (Kind::Claude, "error-429", Cause::RateLimited),
        (Kind::Claude, "error-404", Cause::Refused),
        (Kind::Claude, "error-nokey", Cause::BadKey),
        (Kind::Claude, "empty-answer", Cause::Crashed),
    ] {
        let attempt = replay(kind, name).await;
        attempt.fault(cause);
        assert_eq!(attempt.streamed(), "");
    }
}

#[tokio::test]
async fn a_denied_call_is_reported_once() {
    let attempt = replay(Kind::Claude, "mcp-denied").await;
    assert_eq!((attempt.tool_states(), attempt.denials().len()), (vec![ToolState::Denied; 2], 2));
}
