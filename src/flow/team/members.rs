//! Founding and disbanding a team, its members, and their mail.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use icu_normalizer::ComposingNormalizerBorrowed;
use serde_json::{Value, json};

use super::tools::{SHARED, SendMessage};
use super::{CAPTAIN, CAPTAIN_LANE, Who};
use crate::board::{Command, Intake, Phase};
use crate::flow::course::{Course, Letter, Target};
use crate::model::*;

const MAX_MEMBERS: usize = 8;
const MAX_NAME: usize = 200;
const MAX_KEY: usize = 48;
const MAX_ROLE: usize = 20_000;

/// Names that differ only in case, punctuation or Unicode form are one name.
pub fn key_of(name: &str) -> Result<String> {
    let folded = ComposingNormalizerBorrowed::new_nfc().normalize(name).to_lowercase();
    let words = folded.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty());
    let key = words.collect::<Vec<_>>().join("-");
    if key.is_empty() || name.chars().nth(MAX_NAME).is_some() {
        return Err(error!(
            BadArgs,
            "名字要含有字母、汉字或数字，最多 {MAX_NAME} 个字符",
            "A name needs a letter or a digit, and has at most {MAX_NAME} characters"
        ));
    }
    let (start, mut hasher) = (head(&key, MAX_KEY), DefaultHasher::new());
    key.hash(&mut hasher);
    Ok(if start.len() == key.len() { key } else { format!("{start}-{:08x}", hasher.finish() as u32) })
}

/// A member to be added, with its model already settled.
pub struct Recruit {
    pub seat: Seat,
    /// What the captain wrote as its role, where that names no known one.
    pub duty: Option<String>,
}

impl Course {
    pub fn found_team(&mut self, name: &str, workspace: PathBuf, headless: bool) -> Result<String> {
        let (id, name, (members, untold)) = (key_of(name)?, preview(name, MAX_NAME), Default::default());
        let team = TeamView { id: id.clone(), name, workspace, headless, members, tasks: 0, completed: 0, untold };
        self.run.head.view.team = Some(team);
        self.open_lanes();
        Ok(id)
    }

    pub(super) fn open_lanes(&mut self) {
        let intake = |mate: &Mate| (mate.seat, if mate.removed || mate.benched { Intake::None } else { Intake::Any });
        let lanes: Vec<_> = self.mates().iter().map(intake).chain([(CAPTAIN_LANE, Intake::None)]).collect();
        lanes.into_iter().for_each(|(lane, intake)| self.board.apply(Command::Admit(lane, intake)));
    }

    pub(super) fn bench(&mut self, seat: SeatId, benched: bool) {
        if let Some(mate) = self.mate_mut(seat).filter(|mate| mate.benched != benched) {
            mate.benched = benched;
            self.open_lanes();
        }
    }

    /// A present member, or the captain.
    pub(super) fn party_named(&self, name: &str) -> Result<Party> {
        let (key, present) = (key_of(name).ok(), || self.mates().iter().filter(|mate| !mate.removed));
        if key.as_deref() == Some(CAPTAIN) {
            return Ok(Party::Parent);
        }
        let found = present().find(|mate| mate.author.id.0 == name || key_of(&mate.author.name).ok() == key);
        found.map(|mate| Party::Seat(mate.seat)).ok_or_else(|| {
            let known = present().map(|mate| mate.author.name.as_str()).chain([CAPTAIN]).collect::<Vec<_>>().join(", ");
            let name = preview(name, MAX_NAME);
            error!(
                UnknownMember,
                "没有叫「{name}」的成员。有：{known}", "No member is called \"{name}\". There are: {known}"
            )
        })
    }

    pub fn add_mate(&mut self, Recruit { mut seat, duty }: Recruit) -> Result<Value> {
        self.admit(Who::Captain)?;
        let (key, name) = (key_of(&seat.member.name)?, preview(&seat.member.name, MAX_NAME));
        if key == CAPTAIN || self.mates().iter().any(|mate| key_of(&mate.author.name).as_ref() == Ok(&key)) {
            return Err(error!(
                NameTaken,
                "「{name}」已被使用。名字不能重用", "\"{name}\" is taken. A name is never reused"
            ));
        }
        if self.mates().iter().filter(|mate| !mate.removed).count() >= MAX_MEMBERS {
            return Err(error!(
                MemberLimit,
                "团队最多 {MAX_MEMBERS} 名成员", "A team has at most {MAX_MEMBERS} members"
            ));
        }
        if duty.as_ref().is_some_and(|duty| duty.len() > MAX_ROLE) {
            return Err(error!(TooLarge, "role 最多 {MAX_ROLE} 字节", "A role holds at most {MAX_ROLE} bytes"));
        }
        let described = duty.filter(|duty| !duty.trim().is_empty());
        seat.role = seat.role.or(described.map(|duty| Role { prompt: duty.clone(), ..Role::new(&preview(&duty, 40)) }));
        (seat.member.id, seat.member.name, seat.member.persistent) = (MemberId::random(), name, Some(true));
        seat.kit.served.retain(|name| name != "team_note");
        seat.kit.served.extend(SHARED.into_iter().chain(["team_note"]).map(String::from));
        let (effort, seat) = (seat.kit.effort.clone(), self.add_seat(seat));
        let author = self.author(seat);
        let mate = Mate { seat, author: author.clone(), removed: false, benched: false, reserved: None };
        self.run.head.view.team.iter_mut().for_each(|team| team.members.push(mate.clone()));
        self.open_lanes();
        self.follow();
        Ok(without_nulls(json!({
            "member_name": author.name, "member_id": author.id, "kind": author.kind, "provider": author.provider,
            "model": author.model, "reasoning_effort": effort, "status": self.mate_status(&mate),
        })))
    }

    pub fn remove_mate(&mut self, name: &str) -> Result<Value> {
        self.admit(Who::Captain)?;
        let Party::Seat(seat) = self.party_named(name)? else {
            return Err(error!(
                BadArgs,
                "队长不能移除自己。解散团队用 team_delete", "The captain cannot be removed. Use team_delete"
            ));
        };
        let name = self.name_of(Party::Seat(seat));
        // Work that is landing is as good as done, and its files may be half written.
        let landing = |task: &TaskState| matches!(task.view.stage, Stage::Active { step: Step::Land, .. });
        let own = self
            .run
            .tasks
            .iter()
            .filter(|task| task.cast.worker == Some(seat) && task.acceptance().is_none() && !landing(task));
        let mut tasks: Vec<_> = own.map(|task| task.view.id).collect();
        tasks.iter().for_each(|id| self.take_back(*id));
        tasks.retain(|id| !self.task(*id).view.aside);
        self.mate_mut(seat).into_iter().for_each(|mate| mate.removed = true);
        self.open_lanes();
        self.bounce(seat, "it was removed from the team");
        let requeued: Vec<_> = tasks.iter().map(|id| &self.task(*id).view.key).collect();
        Ok(json!({"member_name": name, "status": "removed", "requeued_tasks": requeued}))
    }

    /// From a member that is leaving.
    pub(super) fn take_back(&mut self, id: TaskId) {
        let TaskView { aside, member, .. } = &self.task(id).view;
        if *aside {
            self.board.apply(Command::End(vec![id], Acceptance::Cancelled));
        } else {
            self.reopen(id, None, Lane::Pool, &format!("{} was removed from the team.", member.name));
        }
    }

    /// Tasks that start from now on are held to these.
    pub fn renew_checks(&mut self, checks: Vec<String>) {
        self.charter.sites.entry(None).and_modify(|terms| terms.checks = checks);
    }

    pub fn disband(&mut self) -> Result<Value> {
        self.admit(Who::Captain)?;
        self.cancel(&Target::Run);
        Ok(json!({"deleted": true, "team_name": self.run.head.view.team.as_ref().map(|team| &team.name)}))
    }

    pub fn send(&mut self, who: Who, SendMessage { to, content, wait_for_reply, from }: SendMessage) -> Result<Value> {
        self.check_current(who)?;
        let (me, to) = (who.party(), self.party_named(&to)?);
        if from.is_some_and(|from| self.party_named(&from) != Ok(me)) {
            return Err(error!(BadArgs, "from 只能是你自己", "from can only be yourself"));
        }
        if to == me {
            return Err(error!(BadArgs, "不能给自己发消息", "You cannot write to yourself"));
        }
        let held = |party| if let Party::Seat(seat) = party { self.board.holder(seat) } else { None };
        let answers = held(to).is_some_and(|id| self.task(id).progress.waits_for.contains(&me))
            || held(me).is_some_and(|id| self.task(id).progress.owes.contains(&to));
        // Unless it says: a captain wants to hear back, and a member does if it asks a question.
        let asks = wait_for_reply.unwrap_or(!answers && (me == Party::Parent || content.contains(['?', '？'])));
        let free = held(to).is_none_or(|id| matches!(self.board.task(id).phase, Phase::Parked(_)));
        let letter = Letter { asks, ..Letter::new(me, to, content) };
        self.check_letter(&letter)?;
        let mut note = None;
        if let (true, Who::Member { task, attempt, .. }) = (asks, who)
            && self.is_current(task, attempt)
        {
            let waits_for = &mut self.task_mut(task).progress.waits_for;
            waits_for.extend(Some(to).filter(|to| !waits_for.contains(to)));
            note = Some(
                "When you have done what you can, end your turn. Your task stays open, and the answer starts your next turn.",
            );
        }
        let delivered = match to {
            Party::Seat(seat) => {
                self.bench(seat, false);
                if free { "wake" } else { "mailbox" }
            }
            _ => "live",
        };
        let id = self.post(letter).0;
        Ok(without_nulls(json!({
            "message_id": format!("m{id}"), "from": self.name_of(me), "to": self.name_of(to), "delivered": delivered, "note": note,
        })))
    }
}
