//! Words for a member in the middle of its turn.

use std::sync::Arc;

use dsh_council::member::{Activity, Job, Steer};
use dsh_council::model::{AttemptId, Cause, Kind};
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use crate::model::Model;
use crate::rig::{Attempt, Rig};

for_each_cli!(
    steers_join_the_turn_during_a_command_and_are_answered_during_the_last_reply,
    a_steer_that_the_model_did_not_get_is_not_heard
);

pub fn with_inbox(mut job: Job) -> (Job, UnboundedSender<Steer>) {
    let (sender, receiver) = unbounded_channel();
    job.outfit.inbox = Some(Arc::new(receiver.into()));
    (job, sender)
}

pub fn heard(attempt: &Attempt) -> Vec<u32> {
    attempt.activity.iter().filter_map(|it| if let Activity::Heard(id) = it { Some(id.0) } else { None }).collect()
}

async fn steers_join_the_turn_during_a_command_and_are_answered_during_the_last_reply(kind: Kind) {
    let script = "r.text.includes('WORD4') ? `got ${r.text.match(/WORD\\d/g)}`
        : r.text.includes('WORD2') ? say('closing words', {chunks: 4, delayMs: 200}) : shell('sleep 1')";
    let (rig, model) = (Rig::new(), Model::start(script).await);
    let ((job, inbox), rounds) = (with_inbox(rig.job(kind, &model.url)), Mutex::new(0));
    let steer = |activity: &Activity| {
        let mut rounds = rounds.lock();
        let ids = match (activity, *rounds) {
            (Activity::ToolStarted { .. }, 0) => [1, 2],
            (Activity::Text(_), 1) => [3, 4],
            _ => return,
        };
        *rounds += 1;
        for id in ids {
            inbox.send(Steer { id: AttemptId(id), text: format!("/usage WORD{id}") }).unwrap();
        }
    };
    let attempt = rig.run_with(&job, &CancellationToken::new(), steer).await;

    assert_eq!((attempt.text(), heard(&attempt)), ("got WORD1,WORD2,WORD3,WORD4", vec![1, 2, 3, 4]));
    assert_eq!(rig.processes(), [""; 0]);
}

async fn a_steer_that_the_model_did_not_get_is_not_heard(kind: Kind) {
    let (rig, model) = (Rig::new(), Model::start("r.text.includes('WORD') ? fail(400) : shell('sleep 1')").await);
    let (job, inbox) = with_inbox(rig.job(kind, &model.url));
    let steer = |activity: &Activity| {
        if matches!(activity, Activity::ToolStarted { .. }) {
            inbox.send(Steer { id: AttemptId(1), text: "WORD".into() }).unwrap();
        }
    };
    let attempt = rig.run_with(&job, &CancellationToken::new(), steer).await;
    attempt.fault(Cause::Refused);
    assert_eq!(heard(&attempt), [0; 0]);
}
