use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::flow::course::{Brief, Changes, Charter, Report, Stored, Target};
use crate::flow::crew::Crew;

/// A team at work, with the test playing the engine and every member.
struct Play {
    course: Course,
    open: Vec<Brief>,
    letters: Vec<Record>,
}

fn charter() -> Charter {
    let (dir, settings, missing, kinds, sites, session_route) = Default::default();
    Charter { group: Group::new("".into(), ""), dir, settings, missing, kinds, sites, session_route }
}

impl Play {
    fn new(names: &[&str]) -> Self {
        let mut head = RunHead::new("s".into(), "".into(), "目标".into(), 0);
        head.view.way = Way::Team;
        let mut course = Course::new(head, charter(), Crew::of(&Roster::default(), &charter().group), &Team);
        course.found_team("队", "/w".into(), false).unwrap();
        let mut play = Self { course, open: Vec::new(), letters: Vec::new() };
        names.iter().for_each(|name| drop(play.call(Who::Captain, "add", json!({"name": name})).unwrap()));
        play
    }

    fn commit(&mut self) {
        let Changes { start, records, .. } = self.course.changes();
        self.open.extend(start);
        for record in records {
            self.letters.retain(|old| old.attempt != record.attempt);
            self.letters.push(record);
        }
        self.letters.sort_by_key(|letter| letter.attempt);
    }

    /// Every refusal is checked to have changed nothing.
    fn call(&mut self, who: Who, tool: &str, arguments: Value) -> Result<Value, Code> {
        let (course, name) = (&mut self.course, arguments["name"].as_str().unwrap_or_default().to_owned());
        let before = course.run.clone();
        let member = Member { name: name.clone(), ..Member::new(None) };
        let reply = match tool {
            "add" => course.add_mate(Recruit { seat: Seat::new(member, None), duty: None }),
            "remove" => course.remove_mate(&name),
            "task" => course.create_task(decode(arguments).unwrap()),
            "claim" => course.claim_task(who, decode(arguments).unwrap()),
            "update" => course.update_task(who, decode(arguments).unwrap()),
            "send" => course.send(who, decode(arguments).unwrap()),
            "status" => course.team_status(who, &decode(arguments).unwrap()),
            _ => course.reassign_task(decode(arguments).unwrap()).and_then(|(id, was)| course.reassigned(id, was)),
        };
        if reply.is_err() {
            let changes = course.changes();
            assert_eq!((&course.run, changes.tasks.len(), changes.records.len()), (&before, 0, 0), "{tool} {reply:?}");
        }
        self.commit();
        reply.map_err(|refusal| refusal.code)
    }

    fn captain(&mut self, tool: &str, arguments: Value) -> Result<Value, Code> {
        self.call(Who::Captain, tool, arguments)
    }

    fn task(&mut self, arguments: Value) {
        self.captain("task", arguments).unwrap();
    }

    fn who(&self, place: usize) -> Who {
        let Brief { seat_id, task, attempt, .. } = self.open[place];
        seat_id.map_or(Who::Captain, |seat| Who::Member { seat, task, attempt })
    }

    fn end(&mut self, place: usize, result: Result<&str, Fault>) -> Brief {
        let brief = self.open.remove(place);
        let output = Output { text: result.clone().unwrap_or_default().into(), ..Output::default() };
        let evidence = Evidence { changes: Some(Measured::default()), ..Evidence::default() };
        let report =
            Report { conversation: Some("c".into()), fault: result.err(), output, evidence, ..Report::default() };
        self.course.finish(brief.task, brief.attempt, brief.seat_id, report);
        self.commit();
        brief
    }

    fn token(&self, task: usize) -> Value {
        json!(self.course.run.work().nth(task - 1).and_then(|task| task.claim.token.clone()))
    }

    fn statuses(&self) -> Vec<String> {
        self.course.run.work().map(|task| task.status().to_string()).collect()
    }

    /// What the captain is told, once its turn is over.
    fn wake(&mut self) -> Vec<String> {
        self.course.announce_rest();
        let notices = self.course.notices();
        self.course.mark_delivered(Party::Parent, &notices.iter().map(|notice| notice.id).collect::<Vec<_>>());
        self.commit();
        notices.into_iter().map(|notice| notice.text).collect()
    }

    /// The host dies, and the team is taken up from what was stored.
    fn restart(&mut self) {
        let (mut run, last_attempt) = (self.course.run.clone(), self.course.board.next_id());
        run.interrupt(&mut []);
        let open = |letter: &&Record| {
            letter.envelope.iter().any(|it| matches!(it.state, Postage::Waiting | Postage::Carried { .. }))
        };
        let mail = self.letters.iter().filter(open).map(|letter| (letter.clone(), None)).collect();
        self.course =
            Course::restore(Stored { run, mail, last_attempt }, charter(), self.course.crew.clone(), &Team, 1);
        self.open.clear();
        self.commit();
    }
}

#[test]
fn m4_a_turn_that_ends_completes_its_task_and_the_captain_is_woken_once() {
    let mut play = Play::new(&["甲", "乙"]);
    play.task(json!({"subject": "一"}));
    play.task(json!({"subject": "二", "dependencies": ["t1"], "assignee": "乙"}));
    assert_eq!(
        (play.statuses(), play.end(0, Ok("结果一")).author.name),
        (vec!["claimed".into(), "pending".into()], "甲".into())
    );
    assert_eq!(play.wake(), [""; 0]);
    let second = play.end(0, Ok("结果二"));
    assert!(second.author.name == "乙" && second.prompt.contains("t1 by 甲:\n结果一"));
    assert!(matches!(&play.wake()[..], [notice] if notice.contains("结果二") && notice.contains(r#"{"completed":2}"#)));
    assert_eq!(play.wake(), [""; 0]);
}

#[test]
fn a_failure_blocks_its_dependants_and_a_broken_member_takes_no_more() {
    let mut play = Play::new(&["甲"]);
    [json!([]), json!(["t1"]), json!([])]
        .into_iter()
        .for_each(|after| play.task(json!({"subject": "x", "dependencies": after})));
    play.end(0, Err(fault!(BadKey, "密钥有误", "wrong key")));
    assert_eq!((play.statuses(), play.open.len()), (["failed", "pending", "pending"].map(String::from).into(), 0));
    assert!(matches!(&play.wake()[..], [notice] if notice.contains("t1 failed") && notice.contains("wrong key")));
    assert_eq!(play.captain("status", json!({})).unwrap()["tasks"][1]["blocked_by"], json!(["t1"]));
    let retry = play.captain("reassign", json!({"task_id": "t1", "assignee": "甲", "reason": "修好了"})).unwrap();
    assert_eq!(retry["previous_assignee"], "甲");
    assert!(play.end(0, Ok("好")).prompt.contains("It ended with: wrong key\n修好了"));
    (0..2).for_each(|_| drop(play.end(0, Ok("好"))));
    assert_eq!(play.statuses(), ["completed"; 3]);
}

#[test]
fn m3_a_reassigned_attempt_can_no_longer_report() {
    let mut play = Play::new(&["甲", "乙"]);
    play.task(json!({"subject": "一"}));
    play.task(json!({"subject": "二", "dependencies": ["t1"]}));
    let (old, token) = (play.who(0), play.token(1));
    play.captain("reassign", json!({"task_id": "t1", "assignee": "乙"})).unwrap();
    assert_eq!(play.open.len(), 1, "the new owner waits until the old one is gone");
    assert_eq!(play.captain("reassign", json!({"task_id": "t1", "assignee": "甲"})), Err(Code::Reassigning));
    let late = json!({"task_id": "t1", "attempt_id": token, "status": "completed", "output": "旧结果"});
    assert_eq!(play.call(old, "update", late.clone()), Err(Code::StaleAttempt));
    play.end(0, Ok("旧结果"));
    assert_eq!(play.call(play.who(0), "update", late), Err(Code::StaleAttempt));
    play.end(0, Ok("新结果"));
    assert!(play.open[0].prompt.contains("新结果") && !play.open[0].prompt.contains("旧结果"));
}

#[test]
fn a_question_parks_its_task_until_the_answer_even_across_a_restart() {
    let mut play = Play::new(&["甲", "乙"]);
    play.task(json!({"subject": "一"}));
    let token = play.token(1);
    play.call(play.who(0), "send", json!({"to": "captain", "content": "用哪个库？"})).unwrap();
    play.end(0, Ok("在等"));
    play.restart();
    assert!(play.open.is_empty() && play.wake()[0].contains("用哪个库？"));
    assert_eq!(play.captain("send", json!({"to": "甲", "content": "SQLite"})).unwrap()["delivered"], "wake");
    assert_eq!(play.token(1), token);

    // A member that answers only in its last words still answers.
    play.call(play.who(0), "send", json!({"to": "乙", "content": "端口", "wait_for_reply": true})).unwrap();
    assert!(play.end(0, Ok("又在等")).continued.unwrap().1.contains("SQLite"));
    assert!(play.end(0, Ok("8080")).prompt.starts_with("# Message"));
    assert!(play.end(0, Ok("完成")).continued.unwrap().1.contains("from 乙:\n<message>\n8080"));
    assert_eq!((play.statuses(), play.wake().len(), play.open.len()), (vec!["completed".into()], 1, 0));
}

#[test]
fn m2_mail_that_meets_the_end_of_a_turn_or_a_restart_is_delivered_once_and_in_order() {
    let mut play = Play::new(&["甲"]);
    play.task(json!({"subject": "一"}));
    let note = |text: &str| json!({"to": "甲", "content": text, "wait_for_reply": false});
    assert_eq!(play.captain("send", note("第一")).unwrap()["delivered"], "mailbox");
    play.end(0, Ok("好"));
    play.captain("send", note("第二")).unwrap();
    play.restart();
    let prompt = play.end(0, Ok("收到")).prompt;
    assert_eq!(prompt.split("<message>\n").skip(1).map(|rest| head(rest, 2)).collect::<Vec<_>>(), ["第一", "第二"]);
    play.restart();
    assert!(play.open.is_empty());
}

#[test]
fn those_who_keep_the_books_by_hand_still_can() {
    let mut play = Play::new(&["甲"]);
    (0..3).for_each(|_| play.task(json!({"subject": "x"})));
    let me = play.who(0);
    assert_eq!(play.call(me, "claim", json!({"task_id": "t1"})).unwrap()["attempt_id"], play.token(1));
    assert_eq!(play.call(me, "claim", json!({"task_id": "t2"})), Err(Code::MemberBusy));
    let update = |task: &str, token: &Value, status: &str| json!({"task_id": task, "attempt_id": token, "status": status, "output": task});
    let first = play.token(1);
    assert_eq!(play.captain("update", update("t1", &first, "failed")), Err(Code::NotAssignee));
    assert_eq!(play.call(me, "update", update("t1", &first, "pending")), Err(Code::BadTransition));
    for _ in 0..2 {
        assert_eq!(play.call(me, "update", update("t1", &first, "completed")).unwrap()["status"], "completed");
    }
    assert_eq!(play.call(me, "update", update("t1", &first, "failed")), Err(Code::TaskTerminal));
    let second = play.call(me, "claim", json!({"task_id": "t2"})).unwrap()["attempt_id"].take();
    play.call(me, "update", update("t2", &second, "completed")).unwrap();
    let third = play.captain("claim", json!({"task_id": "t3"})).unwrap()["attempt_id"].take();
    play.end(0, Ok("两个都好了"));
    play.captain("update", update("t3", &third, "completed")).unwrap();
    let results: Vec<_> = play.course.run.work().map(|task| (task.status(), task.result().unwrap())).collect();
    assert_eq!((results, play.open.len()), (["t1", "t2", "t3"].map(|text| (TaskStatus::Completed, text)).into(), 0));
    assert_eq!(play.captain("reassign", json!({"task_id": "t1", "assignee": "甲"})), Err(Code::TaskTerminal));
}

#[test]
fn work_in_place_is_checked_again_although_its_retry_changes_nothing() {
    let mut play = Play::new(&["甲"]);
    play.course.charter.sites.insert(None, Default::default());
    play.task(json!({"subject": "看看"}));
    play.course.renew_checks(vec!["make".into()]);
    play.task(json!({"subject": "改"}));
    play.end(0, Ok("没改"));
    let Brief { task, attempt, seat_id, .. } = play.open.remove(0);
    let file =
        decode(json!({"path": "a", "status": "added", "binary": false, "added": 0, "removed": 0, "isTest": false}));
    let evidence = Evidence { changes: Some(Measured::of_files(vec![file.unwrap()])), ..Evidence::default() };
    let fault = Some(fault!(IdleTimeout, "静默", "silent"));
    play.course.finish(task, attempt, seat_id, Report { evidence, fault, ..Report::default() });
    play.commit();
    play.captain("reassign", json!({"task_id": "t2"})).unwrap();
    play.end(0, Ok("看着没问题"));
    assert_eq!((play.open[0].step, play.open[0].checks[0].command.as_str()), (Step::Check, "make"));
}

#[test]
fn nobody_is_left_waiting_for_a_member_that_is_broken_gone_or_stopped() {
    let mut play = Play::new(&["甲", "乙", "丙"]);
    (0..2).for_each(|_| play.task(json!({"subject": "x"})));
    play.call(play.who(0), "send", json!({"to": "乙", "content": "端口？"})).unwrap();
    play.end(0, Ok("在等"));
    play.end(0, Err(fault!(BadKey, "密钥有误", "wrong key")));
    assert!(play.end(0, Ok("自己定了")).prompt.contains("did not reach 乙"));
    assert!(play.wake()[0].contains("乙 is out of order"));

    play.captain("remove", json!({"name": "乙"})).unwrap();
    play.course.retry(TaskId(1), None, "").unwrap();
    play.commit();
    assert_eq!(play.end(0, Ok("好")).author.name, "甲");

    play.captain("send", json!({"to": "丙", "content": "在吗"})).unwrap();
    play.course.cancel(&Target::Member("丙".into()));
    play.commit();
    play.end(0, Err(Fault::cancelled()));
    assert!(play.open.is_empty(), "a stopped turn does not start again");
}

#[test]
fn m1_refusals_name_their_cause() {
    let mut play = Play::new(&["Café Bot", "乙"]);
    let refusal = play.course.party_named("丙").unwrap_err();
    assert_eq!(refusal.text.en, "No member is called \"丙\". There are: Café Bot, 乙, captain");
    play.task(json!({"subject": "一", "assignee": "CAFE\u{301}_bot"}));
    play.task(json!({"subject": "二", "dependencies": ["t1"]}));
    assert_eq!(play.captain("remove", json!({"name": "乙"})).unwrap()["requeued_tasks"], json!([]));
    for (tool, arguments, code) in [
        ("add", json!({"name": "乙"}), Code::NameTaken),
        ("add", json!({"name": "Captain"}), Code::NameTaken),
        ("add", json!({"name": "!!"}), Code::BadArgs),
        ("task", json!({"subject": "x", "dependencies": ["t9"]}), Code::UnknownDependency),
        ("task", json!({"subject": "x", "assignee": "乙"}), Code::UnknownMember),
        ("claim", json!({"task_id": "t3"}), Code::UnknownTask),
        ("claim", json!({"task_id": "t1"}), Code::AlreadyClaimed),
        ("claim", json!({"task_id": "t2"}), Code::TaskBlocked),
        ("reassign", json!({"task_id": "t2", "assignee": "captain"}), Code::TaskBlocked),
        ("reassign", json!({"task_id": "t2", "assignee": "café bot"}), Code::MemberBusy),
        ("update", json!({"task_id": "t1", "status": "cancelled"}), Code::StaleAttempt),
        ("send", json!({"to": "café bot", "content": "x".repeat(70_000)}), Code::MessageTooLarge),
        ("send", json!({"to": "café bot", "content": "x", "from": "café bot"}), Code::BadArgs),
    ] {
        assert_eq!(play.captain(tool, arguments), Err(code), "{tool}");
    }
    let sent: Vec<_> = (0..65).map(|_| play.captain("send", json!({"to": "café bot", "content": "x"})).err()).collect();
    assert_eq!(sent[63..], [None, Some(Code::MailboxFull)]);
    let added: Vec<_> = (0..8).map(|n| play.captain("add", json!({"name": n.to_string()})).err()).collect();
    assert_eq!(added[6..], [None, Some(Code::MemberLimit)]);
}

#[test]
fn a_page_of_a_large_team_is_small_and_shows_what_needs_attention_first() {
    let mut play = Play::new(&["甲"]);
    for _ in 0..5000 {
        play.course.create_task(decode(json!({"subject": "任务".repeat(200)})).unwrap()).unwrap();
    }
    play.commit();
    (0..100).for_each(|_| drop(play.end(0, Ok(&"结果".repeat(2000)))));
    let status = play.captain("status", json!({})).unwrap();
    assert_eq!([&status["tasks"][0]["task_id"], &status["next_offset"]], [&json!("t101"), &json!(50)]);
    assert_eq!(status["counts"], json!({"claimed": 1, "pending": 4899, "completed": 100}));
    let done = play.captain("status", json!({"status": "completed", "offset": 50})).unwrap();
    assert!(done["tasks"][0]["task_id"] == "t51" && done.to_string().chars().count() < 40_000);
    assert_eq!(play.captain("status", json!({"task_id": "t7"})).unwrap()["tasks"][0]["output"], "结果".repeat(2000));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_calls_failures_and_restarts_keep_the_promises_and_the_work_can_be_finished(
        moves in prop::collection::vec((0..16, any::<Index>(), 1..9usize, select(vec!["a", "b", "c", "captain"]), select(vec!["in_progress", "completed", "failed", "cancelled"])), 0..80),
    ) {
        let mut play = Play::new(&["a", "b", "c"]);
        for (kind, pick, number, name, status) in moves {
            let (before, task) = (play.course.run.clone(), format!("t{number}"));
            let place = (!play.open.is_empty()).then(|| pick.index(play.open.len()));
            let who = place.filter(|_| number % 3 > 0).map_or(Who::Captain, |place| play.who(place));
            match (kind, place) {
                (0, _) => drop(play.captain("task", json!({"subject": "x", "assignee": name}))),
                (1, _) => drop(play.captain("task", json!({"subject": "x"}))),
                (2, _) => drop(play.captain("task", json!({"subject": "x", "dependencies": [task]}))),
                (3, _) => drop(play.call(who, "claim", json!({"task_id": task}))),
                (4 | 5, _) => drop(play.call(who, "update", json!({"task_id": task, "attempt_id": play.token(number), "status": status}))),
                (6, _) => drop(play.captain("reassign", json!({"task_id": task, "assignee": name}))),
                (7, _) => drop(play.call(who, "send", json!({"to": name, "content": "x", "wait_for_reply": number % 2 == 0}))),
                (8, _) if name == "c" => drop(play.captain("remove", json!({"name": name}))),
                (9, _) => play.restart(),
                (10, Some(place)) => drop(play.end(place, Err(fault!(Crashed, "崩了", "crashed")))),
                (11, _) => drop(play.call(who, "status", json!({}))),
                (_, Some(place)) => drop(play.end(place, Ok("好"))),
                _ => {}
            }
            let run = &play.course.run;
            for (old, new) in before.work().zip(run.work()).filter(|(old, _)| old.status() == TaskStatus::Completed) {
                prop_assert_eq!((old.status(), old.result()), (new.status(), new.result()));
            }
            for (place, brief) in play.open.iter().enumerate() {
                prop_assert!(play.open[..place].iter().all(|other| other.seat_id != brief.seat_id && other.task != brief.task));
                prop_assert_eq!(play.course.blocked_by(brief.task).count(), 0);
            }
            let completed = run.work().filter(|task| task.status() == TaskStatus::Completed).count();
            prop_assert_eq!(run.head.view.team.as_ref().unwrap().completed, completed);
        }
        // A captain who answers, and retries what is not done, gets everything done.
        play.restart();
        for _ in 0..200 {
            while !play.open.is_empty() {
                play.end(0, Ok("好"));
            }
            let undone = play.course.run.work().find(|task| task.status() != TaskStatus::Completed).map(|task| task.view.key.clone());
            let Some(key) = undone else { break };
            if play.captain("reassign", json!({"task_id": key, "assignee": "a"})).is_err() {
                play.captain("send", json!({"to": "a", "content": "继续"})).unwrap();
            }
        }
        prop_assert!(play.statuses().iter().all(|status| status == "completed"), "{:?}", play.statuses());
    }
}
