//! Rate limits and outages.

use std::time::{Duration, Instant};

use dsh_council::member::{Activity, Job};
use dsh_council::model::{Cause, Kind};
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use crate::model::Model;
use crate::rig::{Attempt, Rig};

for_each_cli!(
    e2_members_share_one_wait_until_the_reset_and_go_on_in_their_own_conversations,
    e2_a_long_limit_ends_a_member_with_a_fallback_and_one_that_cannot_wait_so_long,
    an_outage_is_waited_out_and_stop_ends_the_wait,
);

fn patient(mut job: Job, prompt: &str) -> Job {
    (job.prompt, job.outfit.patience) = (prompt.into(), Duration::from_secs(60));
    job
}

fn waited(attempt: &Attempt, why: &str) -> bool {
    let shows =
        |it: &Activity| matches!(it, Activity::Waiting(text) if text.en.contains("until") && text.en.contains(why));
    attempt.activity.iter().any(shows)
}

async fn e2_members_share_one_wait_until_the_reset_and_go_on_in_their_own_conversations(kind: Kind) {
    // Three members each run a command, and are then limited together. Whoever asks before the reset is refused for good.
    let script = "r.prompt.startsWith('# Continue') || r.prompt === 'late'
        ? (Date.now() < globalThis.reset ? fail(400, 'too early') : `finished ${r.prompts[0]}`)
        : r.step === 0 ? shell('echo ran >> log')
        : new Promise((go) => (globalThis.held ??= []).push(go) === 3 && held.forEach((go) => go()))
            .then(() => (globalThis.reset = Date.now() + 5900, fail(429, 'slow down', {'retry-after': '6'})))";
    let (rig, model, limited) = (Rig::new(), Model::start(script).await, CancellationToken::new());
    let run = async |name| {
        let mut job = patient(rig.job(kind, &model.url), name);
        job.limits.idle = Duration::from_secs(if name == "late" { 5 } else { 60 });
        if name == "late" {
            limited.cancelled().await;
        }
        let see = |it: &Activity| _ = matches!(it, Activity::Waiting(_)).then(|| limited.cancel());
        (name, rig.run_with(&job, &CancellationToken::new(), see).await)
    };
    for (name, attempt) in join_all(["a", "b", "c", "late"].map(run)).await {
        assert_eq!(attempt.text(), format!("finished {name}"));
        assert!(waited(&attempt, "limiting requests") && attempt.notes().contains("Waited for the endpoint"));
    }
    assert_eq!(
        (model.requests().len(), std::fs::read_to_string(rig.workspace().join("log")).unwrap()),
        (10, "ran\n".repeat(3))
    );
}

async fn e2_a_long_limit_ends_a_member_with_a_fallback_and_one_that_cannot_wait_so_long(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::start("fail(429, 'slow down', {'retry-after': '240'})").await);
    let (job, began) = (patient(rig.job(kind, &model.url), "task"), Instant::now());
    let mut covered = job.clone();
    covered.outfit.has_fallback = true;
    for _ in 0..2 {
        rig.run(&covered).await.fault(Cause::RateLimited);
        assert_eq!(model.requests().len(), 1);
    }
    assert!(rig.run(&job).await.fault(Cause::RateLimited).contains("endpointWaitMinutes"));
    assert!(model.requests().len() == 2 && began.elapsed() < Duration::from_secs(30));
}

async fn an_outage_is_waited_out_and_stop_ends_the_wait(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::start("r.prompt === 'other' ? 'back' : fail(529, 'overloaded')").await);
    let stop = CancellationToken::new();
    let press = |it: &Activity| _ = matches!(it, Activity::Waiting(_)).then(|| stop.cancel());
    let stopped = rig.run_with(&patient(rig.job(kind, &model.url), "task"), &stop, press).await;
    stopped.fault(Cause::Cancelled);
    assert!(stopped.retries() > 0 && waited(&stopped, "could not be reached"));

    let other = rig.run(&patient(rig.job(kind, &model.url), "other")).await;
    assert!(other.text() == "back" && waited(&other, "could not be reached"));
}
