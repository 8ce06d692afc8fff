//! Permission cards, with the test in the user's place.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use dsh_council::member::{Activity, Job};
use dsh_council::model::{Cause, Kind, ToolState};
use dsh_council::ports::{Access, Host, HostRequest, Inbound, Outbound};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;

use crate::model::{Model, shell, write};
use crate::rig::{Attempt, Rig};

for_each_cli!(
    e10_only_the_allow_option_allows_and_work_inside_the_sandbox_needs_no_card,
    e10_no_clock_runs_under_a_card_and_stop_withdraws_it,
    e10_without_leave_to_ask_or_when_read_only_there_is_no_card,
);

const ONCE: &str = "允许这一次 Allow once";
const TASK: &str = "本任务内都允许 Allow for this task";

struct Card {
    id: u32,
    words: String,
    options: Vec<String>,
}

struct User {
    host: Host,
    requests: UnboundedReceiver<Outbound>,
}

impl User {
    fn at(rig: &mut Rig) -> Self {
        let (host, requests) = Host::new();
        rig.members.host = host.clone();
        Self { host, requests }
    }

    async fn card(&mut self) -> Card {
        match self.requests.recv().await.unwrap() {
            Outbound::Request { id, request: HostRequest::Ask { question, detail, options, .. } } => {
                Card { id, words: format!("{question}\n{detail}"), options }
            }
            other => unreachable!("{other:?}"),
        }
    }

    /// Runs the job, and gives its cards. A host that cannot ask fails the request.
    async fn attend(&mut self, rig: &Rig, job: &Job, answer: impl Fn(&str) -> Option<Value>) -> (Attempt, Vec<Card>) {
        let mut cards = Vec::new();
        let answering = async {
            loop {
                let card = self.card().await;
                let failure = Inbound::Failure { message: "NO_PROVIDER".into() };
                self.host.receive(card.id, answer(&card.words).map_or(failure, |value| Inbound::Reply { value }));
                cards.push(card);
            }
        };
        let attempt = tokio::select! {
            attempt = rig.run(job) => attempt,
            never = answering => never,
        };
        (attempt, cards)
    }
}

fn escalated(command: &str) -> String {
    format!("escalate({})", Value::from(command))
}

fn asking(mut job: Job) -> Job {
    job.outfit.may_ask = true;
    job
}

async fn e10_only_the_allow_option_allows_and_work_inside_the_sandbox_needs_no_card(kind: Kind) {
    let mut rig = Rig::new();
    let mut user = User::at(&mut rig);
    let at_once =
        ["yes-1", "denied", "skipped", "headless", "unoffered"].map(|name| escalated(&format!("touch ../{name}")));
    let steps = [
        shell("for n in $(echo a b); do touch \"$n\"; done; touch ../sneaked"),
        write(rig.workspace().join("c")),
        format!("[{}]", at_once.join(",")),
        write(rig.path("yes-2")),
        write(rig.path("denied-2")),
        escalated("ls ../denied-3"),
    ];
    let model = Model::steps(&steps).await;
    let answers =
        [("yes-", json!(ONCE)), ("denied", json!("拒绝 Deny")), ("skipped", json!(null)), ("unoffered", json!(TASK))];
    let answer = |words: &str| answers.iter().find(|(name, _)| words.contains(name)).map(|(_, answer)| answer.clone());
    let (attempt, cards) = user.attend(&rig, &asking(rig.job(kind, &model.url)), answer).await;

    assert_eq!((attempt.text(), cards.len(), rig.listing().concat()), ("done", 8, "abc".into()));
    assert!(cards.iter().all(|card| card.words.contains("coder wants") && card.options == [ONCE, "拒绝 Deny"]));
    assert!(cards.iter().any(|card| card.words.contains("```text\ntouch ../yes-1\n```")));
    assert_eq!(crate::rig::output(&rig.path(""), "ls | xargs"), "dsh home my 项目 yes-1 yes-2\n");
    assert_eq!(attempt.tool_states(), [vec![ToolState::Ok; 3], vec![ToolState::Denied; 7]].concat());
    let said = |name: &str, why: &str| attempt.denials().iter().any(|it| it.contains(name) && it.contains(why));
    assert!(said("../denied", "the user denied") && said("../headless", "nobody can be asked"));
    assert!(attempt.commands().contains(&("touch ../denied", None, "")));
}

async fn e10_no_clock_runs_under_a_card_and_stop_withdraws_it(kind: Kind) {
    let (mut rig, model) = (Rig::new(), Model::steps(&[escalated("touch ../a")]).await);
    let (mut user, mut job, stop) = (User::at(&mut rig), asking(rig.job(kind, &model.url)), CancellationToken::new());
    job.limits.idle = Duration::from_secs(4);
    let ignore = async {
        let card = user.card().await;
        tokio::time::sleep(job.limits.idle + Duration::from_millis(500)).await;
        assert!(user.requests.is_empty());
        stop.cancel();
        card.id
    };
    let (attempt, card) = tokio::join!(rig.run_with(&job, &stop, |_| {}), ignore);

    attempt.fault(Cause::Cancelled);
    assert!(matches!(user.requests.try_recv(), Ok(Outbound::Abandon { id }) if id == card));
    assert!(
        attempt
            .activity
            .iter()
            .any(|it| matches!(it, Activity::Waiting(why) if why.en.ends_with("permission: touch ../a")))
    );
    assert_eq!((rig.path("a").exists(), rig.processes()), (false, vec![]));
}

async fn e10_without_leave_to_ask_or_when_read_only_there_is_no_card(kind: Kind) {
    let mut rig = Rig::new();
    let (mut user, model) = (User::at(&mut rig), Model::steps(&[escalated("touch ../a"), write(rig.path("b"))]).await);
    let job = rig.job(kind, &model.url);
    for job in [job.clone(), asking(Job { access: Access::ReadOnly, ..job })] {
        let (attempt, cards) = user.attend(&rig, &job, |_| Some(ONCE.into())).await;
        assert_eq!((attempt.text(), cards.len(), attempt.denials().len()), ("done", 0, 2));
        assert!(!rig.path("a").exists() && !rig.path("b").exists());
    }
}

#[tokio::test]
async fn e10_a_second_members_card_waits_until_the_first_is_answered() {
    let (mut rig, model) = (Rig::new(), Model::steps(&[escalated("echo ran >> ../log")]).await);
    let (mut user, waits) = (User::at(&mut rig), Semaphore::new(0));
    let run = async |kind| {
        let first = AtomicBool::new(true);
        let once = |it: &Activity| {
            _ = (matches!(it, Activity::Waiting(_)) && first.swap(false, Relaxed)).then(|| waits.add_permits(1))
        };
        rig.run_with(&asking(rig.job(kind, &model.url)), &CancellationToken::new(), once).await
    };
    let answer = async {
        waits.acquire_many(2).await.unwrap().forget();
        for _ in 0..2 {
            let card = user.card().await;
            assert!(user.requests.is_empty());
            user.host.receive(card.id, Inbound::Reply { value: ONCE.into() });
        }
    };
    tokio::join!(run(Kind::Codex), run(Kind::Claude), answer);
    assert_eq!(std::fs::read_to_string(rig.path("log")).unwrap(), "ran\nran\n");
}

#[tokio::test]
async fn e10_claude_without_bubblewrap_asks_for_each_command_until_the_task_is_allowed() {
    let mut rig = Rig::new();
    rig.program("bin/bwrap", "exit 1");
    rig.set("PATH", format!("{}:{}", rig.path("bin").display(), rig.members.env["PATH"]));
    let mut steps = ["ls", "touch a", "touch b", "touch c", "touch d"].map(shell).to_vec();
    steps.push(write(rig.path("outside")));
    let (mut user, model) = (User::at(&mut rig), Model::steps(&steps).await);
    let job = asking(rig.job(Kind::Claude, &model.url));
    let answer =
        |words: &str| Some(json!([("touch a", ONCE), ("touch c", TASK)].iter().find(|it| words.contains(it.0))?.1));
    let (attempt, cards) = user.attend(&rig, &job, answer).await;

    let offers: Vec<_> = cards.iter().map(|card| card.options.contains(&TASK.into())).collect();
    assert_eq!((offers, rig.listing().concat()), (vec![true, true, true, true, false], "acd".into()));
    assert!(attempt.notes().contains("each command needs your permission") && !rig.path("outside").exists());
    rig.run(&Job { access: Access::ReadOnly, ..job }).await.fault(Cause::NoSandbox);
}
