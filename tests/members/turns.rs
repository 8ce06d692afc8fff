//! Whole turns of the real CLIs.

use std::fs;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use dsh_council::member::{Activity, Job};
use dsh_council::model::{Cause, Kind, ToolState};
use dsh_council::ports::Access;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::model::{Model, shell, write};
use crate::rig::{Rig, output, png};

for_each_cli!(
    a_turn_streams_writes_and_leaves_no_process,
    p6_a_long_prompt_with_a_slash_and_a_mention_arrives_as_text,
    p12_two_conversations_run_at_once_and_each_resumes_with_its_own_usage,
    p13_an_unknown_conversation_is_told_apart,
    a_reviewer_sees_pictures_and_answers_in_a_schema,
    an_empty_answer_fails_unless_work_was_done,
    p1_stop_ends_a_command_and_its_daemon_and_the_conversation_goes_on,
    p3_what_a_running_command_prints_is_progress,
);

async fn a_turn_streams_writes_and_leaves_no_process(kind: Kind) {
    let rig = Rig::new();
    let file = rig.workspace().join("天气.txt");
    let first = format!("[say('On it 😀', {{chunks: 3}}), {}]", write(&file));
    let model = Model::steps(&[first, shell("cat 天气.txt"), shell("exit 3")]).await;
    let attempt = rig.run(&rig.job(kind, &model.url)).await;

    assert_eq!((attempt.text(), attempt.streamed().as_str()), ("done", "On it 😀done"));
    assert_eq!(attempt.tool_states(), [ToolState::Ok, ToolState::Ok, ToolState::Failed]);
    assert!(attempt.activity.contains(&Activity::Wrote(file.clone())));
    assert_eq!(fs::read_to_string(file).unwrap(), "hi\n");
    let usage = attempt.usage();
    assert_eq!((usage.calls, usage.input, usage.output, usage.cost_usd.is_some()), (4, 400, 80, kind == Kind::Claude));
    assert!(model.requests()[0].system.contains("You are the PERSONA."));
    assert_eq!(rig.processes(), [""; 0]);
}

#[tokio::test]
async fn a_code_mode_model_uses_tools_and_is_refused_like_any_other() {
    let rig = Rig::new();
    let model =
        Model::steps(&[write("a.txt"), shell("cp a.txt b.txt"), shell("exit 3"), shell("touch ../c.txt")]).await;
    let attempt = rig.run(&Job { model: Some("gpt-6.1-sol".into()), ..rig.job(Kind::Codex, &model.url) }).await;

    assert!(model.requests()[0].tools.contains(&"exec".into()));
    assert_eq!(
        (attempt.text(), attempt.tool_states()),
        ("done", vec![ToolState::Ok, ToolState::Ok, ToolState::Failed, ToolState::Denied])
    );
    assert_eq!(fs::read_to_string(rig.workspace().join("b.txt")).unwrap(), "hi\n");
}

#[tokio::test]
async fn e3_the_price_that_claude_makes_up_for_an_unknown_model_is_no_cost() {
    let (rig, model) = (Rig::new(), Model::steps(&[]).await);
    let usage = rig.run(&Job { model: Some("glm-9".into()), ..rig.job(Kind::Claude, &model.url) }).await.usage();
    assert_eq!((usage.input, usage.cost_usd), (100, None));
}

async fn p6_a_long_prompt_with_a_slash_and_a_mention_arrives_as_text(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::steps(&[]).await);
    let mentioned = rig.write("notes.txt", "INLINED");
    let prompt = format!("/usage @{} {}end", mentioned.display(), "'a' \"天\" $(b) `c` \\\n".repeat(15_000));
    let job = Job { prompt, persona: "PERSONA ".repeat(20_000), ..rig.job(kind, &model.url) };
    assert_eq!(rig.run(&job).await.text(), "done");

    let request = &model.requests()[0];
    assert!(request.text.contains(&job.prompt) && request.system.contains(job.persona.trim()));
    assert!(!request.body.to_string().contains("INLINED"));
}

async fn p12_two_conversations_run_at_once_and_each_resumes_with_its_own_usage(kind: Kind) {
    // Neither first turn is answered until both have asked.
    let both = "new Promise((go) => (globalThis.waiting ??= []).push(go) > 1 && waiting.forEach((go) => go()))";
    let (rig, model) = (Rig::new(), Model::start(&format!("{both}.then(() => r.prompts.join('+'))")).await);
    let job = |prompt: &str, conversation| Job { prompt: prompt.into(), conversation, ..rig.job(kind, &model.url) };
    let (a, b) = (job("a", None), job("b", None));
    let (a, b) = tokio::join!(rig.run(&a), rig.run(&b));

    for (first, expected) in [(a, "a+more"), (b, "b+more")] {
        let second = rig.run(&job("more", first.conversation())).await;
        assert_eq!(
            (second.text(), second.conversation(), second.usage()),
            (expected, first.conversation(), first.usage())
        );
    }
}

async fn p13_an_unknown_conversation_is_told_apart(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::steps(&[]).await);
    for id in ["99991111-2222-4333-8444-555555555555", "--help"] {
        let attempt = rig.run(&Job { conversation: Some(id.into()), ..rig.job(kind, &model.url) }).await;
        attempt.fault(Cause::UnknownConversation);
    }
    assert_eq!(model.requests().len(), 0);
}

async fn a_reviewer_sees_pictures_and_answers_in_a_schema(kind: Kind) {
    #[derive(schemars::JsonSchema, serde::Serialize)]
    struct Verdict {
        ok: bool,
        scores: Vec<Score>,
    }
    #[derive(schemars::JsonSchema, serde::Serialize)]
    struct Score {
        points: Option<u8>,
    }
    let verdict = json!(Verdict { ok: true, scores: vec![Score { points: Some(7) }] });
    let script = format!("r.text.includes('shaped') && r.schema ? structured({verdict}) : 'VERDICT: PASS'");
    let (rig, model) = (Rig::new(), Model::start(&script).await);
    let job = |prompt: &str| Job {
        prompt: prompt.into(),
        schema: Some(schemars::schema_for!(Verdict).to_value()),
        images: vec![rig.write("icon", png())],
        access: Access::ReadOnly,
        ..rig.job(kind, &model.url)
    };

    let shaped = rig.run(&job("shaped")).await.result.unwrap();
    assert_eq!((shaped.text, shaped.structured), (verdict.to_string(), Some(verdict)));
    assert_eq!(model.requests()[0].images.len(), 1);
    let plain = rig.run(&job("plain")).await.result.unwrap();
    assert_eq!((plain.text.as_str(), plain.structured), ("VERDICT: PASS", None));
}

async fn an_empty_answer_fails_unless_work_was_done(kind: Kind) {
    let (rig, model) =
        (Rig::new(), Model::start("r.prompt === 'work' && r.step === 0 ? shell('touch a') : say('')").await);
    let job = |prompt: &str| Job { prompt: prompt.into(), ..rig.job(kind, &model.url) };
    assert!(rig.run(&job("idle")).await.fault(Cause::Crashed).contains("empty answer"));
    assert!(rig.run(&job("work")).await.text().contains("successful tool calls: 1"));
}

async fn p1_stop_ends_a_command_and_its_daemon_and_the_conversation_goes_on(kind: Kind) {
    let command = shell(r#"(setsid sh -c 'trap "" TERM; touch ready; sleep 1000' &); sleep 1000"#);
    let model = Model::start(&format!("r.prompt.endsWith('again') ? r.text : {command}")).await;
    for (access, setup) in
        [(Access::WorkspaceWrite, ":"), (Access::WorkspaceWrite, "git init -q"), (Access::DangerFullAccess, ":")]
    {
        let rig = Rig::new();
        output(&rig.workspace(), setup);
        let expected = [rig.listing(), vec!["ready".into()]].concat();
        let job = Job { access, ..rig.job(kind, &model.url) };
        let stopped = rig.run_until_file(&job, "ready").await;
        stopped.fault(Cause::Cancelled);
        assert_eq!((rig.processes(), rig.listing()), (vec![], expected));

        let again = Job { prompt: "again".into(), conversation: stopped.conversation(), ..job };
        assert!(rig.run(&again).await.text().contains("Do the task."));
    }
}

/// The watchdog's own tests show that progress keeps an attempt alive.
async fn p3_what_a_running_command_prints_is_progress(kind: Kind) {
    let command = shell("touch began; until [ -e enough ]; do echo working; sleep 0.05; done; touch ended");
    let (rig, model) = (Rig::new(), Model::steps(&[command]).await);
    let (job, seen) = (rig.job(kind, &model.url), AtomicUsize::new(0));
    let count = |activity: &Activity| {
        if *activity == Activity::Progress && job.dir.join("began").exists() && seen.fetch_add(1, Relaxed) == 2 {
            rig.write(job.dir.join("enough"), "");
        }
    };
    assert_eq!(rig.run_with(&job, &CancellationToken::new(), count).await.text(), "done");
    assert!(job.dir.join("ended").exists());
}

#[tokio::test]
async fn p4_a_stream_of_pings_ends_at_the_idle_limit() {
    let (rig, model) = (Rig::new(), Model::start("pings()").await);
    let end = async |kind| {
        let mut job = rig.job(kind, &model.url);
        job.limits.idle = Duration::from_secs(3);
        rig.run(&job).await.fault(Cause::IdleTimeout);
    };
    tokio::join!(end(Kind::Codex), end(Kind::Claude));
    assert_eq!(rig.processes(), [""; 0]);
}
