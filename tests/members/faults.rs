//! CLIs that misbehave. The loop that reads them is the same for both kinds.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dsh_council::member::{Activity, Job};
use dsh_council::model::{Cause, Kind};
use tokio_util::sync::CancellationToken;

use crate::model::Model;
use crate::rig::{KEY, Rig, TOOLS};

for_each_cli!(p9_a_cmd_shim_under_a_path_with_spaces_starts_the_real_program);

const RESULT: &str = r#"echo '{"type":"result","result":"done"}'"#;

fn delta(text: &str) -> String {
    format!(r#"'{{"type":"stream_event","event":{{"type":"content_block_delta","delta":{{"text":"{text}"}}}}}}'"#)
}

#[tokio::test]
async fn p4_retries_pings_and_stderr_end_at_the_idle_limit() {
    let mut rig = Rig::new();
    let noise = r#"while sleep 0.05; do
        echo '{"type":"system","subtype":"api_retry","error_status":529,"error":"overloaded"}'
        echo '{"type":"stream_event","event":{"type":"ping"}}'
        echo '{"type":"tool_progress","heartbeat":true}'
        echo working >&2
    done"#;
    let mut job = rig.stand_in(Kind::Claude, noise);
    job.limits.idle = Duration::from_secs(2);
    let attempt = rig.run(&job).await;
    assert!(attempt.fault(Cause::IdleTimeout).contains("memberIdleMinutes"));
    assert!(attempt.activity.contains(&Activity::Retrying("529 overloaded".into())));
    assert_eq!(rig.processes(), [""; 0]);
}

#[tokio::test]
async fn p5_a_result_counts_without_an_exit_and_an_exit_does_not_without_a_result() {
    let mut rig = Rig::new();
    let job = rig.stand_in(Kind::Claude, &format!("trap '' TERM; {RESULT}; sleep 1000"));
    assert_eq!(rig.run(&job).await.text(), "done");
    assert_eq!(rig.processes(), [""; 0]);

    for kind in [Kind::Codex, Kind::Claude] {
        let job = rig.stand_in(kind, &format!("sleep 1000 & echo 'bad config: {KEY}' >&2"));
        assert!(rig.run(&job).await.fault(Cause::Crashed).contains("without a result (exit 0: bad config: [key])"));
    }
}

#[tokio::test]
async fn p7_a_huge_result_is_kept_after_a_flood_junk_and_a_line_that_is_too_long() {
    let mut rig = Rig::new();
    let script = format!(
        r#"yes {} | head -n 100000; echo 'not JSON'; head -c 70000000 /dev/zero; echo
        printf '{{"type":"result","result":"'; head -c 20000000 /dev/zero | tr '\0' a; echo '"}}'"#,
        delta(&"x".repeat(1000))
    );
    let job = rig.stand_in(Kind::Claude, &script);
    let (streamed, notes) = (AtomicUsize::new(0), parking_lot::Mutex::new(Vec::new()));
    let sink = |activity| match activity {
        Activity::Text(text) => _ = streamed.fetch_add(text.len(), Ordering::Relaxed),
        Activity::Note(note) => notes.lock().push(note.en),
        _ => {}
    };
    let answer = rig.members.run(&job, &sink, &CancellationToken::new()).await.unwrap();
    assert_eq!((answer.text.len(), streamed.into_inner()), (20_000_000, 100_000_000));
    assert_eq!(notes.into_inner(), ["A line of 66 MiB from claude was skipped: the limit is 64 MiB"]);
}

#[tokio::test]
async fn p7_stop_and_the_hard_limit_get_through_a_flood() {
    let mut rig = Rig::new();
    let mut job = rig.stand_in(Kind::Claude, &format!("yes >&2 & yes {}", delta("天😀")));
    let stop = CancellationToken::new();
    let stopped = rig
        .run_with(&job, &stop, |activity| {
            if matches!(activity, Activity::Text(_)) {
                stop.cancel()
            }
        })
        .await;
    stopped.fault(Cause::Cancelled);
    assert!(stopped.activity.len() < 200 && stopped.streamed().replace("天😀", "").is_empty());

    job.limits.hard = Some(Duration::from_millis(500));
    rig.run(&job).await.fault(Cause::HardLimit);
    assert_eq!(rig.processes(), [""; 0]);
}

#[tokio::test]
async fn p9_a_missing_cli_is_named_with_its_variable() {
    let mut rig = Rig::new();
    rig.set("PATH", rig.path("home"));
    let fault = rig.run(&rig.job(Kind::Codex, "")).await.result.unwrap_err();
    assert_eq!(fault.text.zh, "未找到 codex CLI（codex）。安装 Codex，或用环境变量 COUNCIL_CODEX_BIN 指定绝对路径。");
    rig.set("COUNCIL_CLAUDE_BIN", rig.path("gone"));
    let attempt = rig.run(&rig.job(Kind::Claude, "")).await;
    assert!(attempt.fault(Cause::MissingCli).contains("gone). Install Claude Code, or set COUNCIL_CLAUDE_BIN"));
}

async fn p9_a_cmd_shim_under_a_path_with_spaces_starts_the_real_program(kind: Kind) {
    let (mut rig, model) = (Rig::new(), Model::steps(&[]).await);
    let real = fs::canonicalize(format!("{}/{kind}", TOOLS[0])).unwrap();
    let name = real.file_name().unwrap().display();
    let shim = rig.program("Program Files/cli.cmd", &format!("@\"%dp0%\\package\\{name}\" %*\r"));
    symlink(real.parent().unwrap(), shim.with_file_name("package")).unwrap();
    rig.set(&format!("COUNCIL_{}_BIN", kind.to_string().to_uppercase()), shim);
    assert_eq!(rig.run(&rig.job(kind, &model.url)).await.text(), "done");
}

#[tokio::test]
async fn a_missing_directory_is_not_blamed_on_the_cli() {
    let mut rig = Rig::new();
    let job = Job { dir: rig.path("nowhere"), ..rig.stand_in(Kind::Claude, RESULT) };
    assert!(rig.run(&job).await.fault(Cause::Setup).contains("nowhere does not exist"));
}
