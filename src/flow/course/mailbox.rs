//! Messages between the session's agent, the user and the members: stored first, then delivered in order.
//!
//! A member is given its mail with its next turn at any work. One with nothing to do gets a turn for the mail alone,
//! an *aside*. A message about one task is steered into the attempt at it.

use std::collections::BTreeMap;

use super::{Course, Draft, Prompt};
use crate::board::{Command, Outcome, Phase};
use crate::model::*;

const MAX_UNREAD: usize = 64;
const MAX_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Mailbox {
    /// All that is not delivered, by recipient, in order.
    unread: BTreeMap<Party, Vec<Record>>,
    /// Up to this id, a message may have been delivered just before a restart.
    doubtful: Option<AttemptId>,
}

pub struct Letter {
    pub from: Party,
    pub to: Party,
    /// The task that it is about, if it cannot wait for the recipient's next turn.
    pub task: Option<TaskId>,
    pub asks: bool,
    pub text: String,
}

/// A message for the session's agent.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub id: AttemptId,
    pub summary: String,
    pub text: String,
    /// Whether the agent may have it already.
    pub doubtful: bool,
}

impl Letter {
    pub fn new(from: Party, to: Party, text: String) -> Self {
        Self { from, to, task: None, asks: false, text }
    }
}

fn state(letter: &Record) -> Postage {
    letter.envelope.as_ref().map_or(Postage::Delivered, |envelope| envelope.state)
}

fn sender(letter: &Record) -> Party {
    letter.envelope.as_ref().map_or(Party::Plugin, |envelope| envelope.from)
}

fn asks(letter: &Record) -> bool {
    letter.envelope.as_ref().is_some_and(|envelope| envelope.asks)
}

impl Course {
    pub fn name_of(&self, party: Party) -> String {
        self.author_of(party).name
    }

    pub fn author_of(&self, party: Party) -> Author {
        match party {
            Party::Seat(seat) => self.author(seat),
            Party::Parent => {
                Author::named(if self.run.head.view.way == Way::Team { "captain" } else { "parent" }, "parent")
            }
            Party::User => Author::named("user", "user"),
            Party::Plugin => Author::plugin(),
        }
    }

    pub fn unread(&self, party: Party) -> &[Record] {
        self.mailbox.unread.get(&party).map_or(&[], Vec::as_slice)
    }

    /// For a message that someone asks to send. The plugin's own are always taken.
    pub fn check_letter(&self, Letter { to, text, .. }: &Letter) -> Result<()> {
        let (name, bytes) = (self.name_of(*to), text.len());
        if text.trim().is_empty() {
            Err(error!(BadArgs, "消息是空的", "The message is empty"))
        } else if bytes > MAX_BYTES {
            Err(error!(
                MessageTooLarge,
                "消息有 {bytes} 字节，最多 {MAX_BYTES}。请写进文件，再发它的路径",
                "The message has {bytes} bytes, and at most {MAX_BYTES} fit. Put it in a file and send the path"
            ))
        } else if self.unread(*to).len() >= MAX_UNREAD {
            Err(error!(
                MailboxFull,
                "{name} 已有 {MAX_UNREAD} 条未读消息", "{name} has {MAX_UNREAD} unread messages already"
            ))
        } else {
            Ok(())
        }
    }

    /// Returns the message's id.
    pub fn post(&mut self, Letter { from, to, task, asks, text }: Letter) -> AttemptId {
        let envelope = Envelope { from, to, to_name: self.name_of(to), asks, state: Postage::Waiting };
        let letter =
            Record { task, envelope: Some(envelope), ..self.record(self.author_of(from), Step::Message, text) };
        if let Party::Seat(seat) = from
            && let Some(open) = self.board.holder(seat)
        {
            self.task_mut(open).progress.owes.retain(|party| *party != to);
        }
        let reading = task.filter(|id| self.acting(self.task(*id)).map(Party::Seat) == Some(to));
        if let Some(Phase::Active(_, attempt)) = reading.map(|id| self.board.task(id).phase) {
            let text = self.quote(Prompt::new("# Message"), &letter).say("Take it into account, and go on.");
            self.pending.steer.push((attempt, letter.attempt, text.into()));
        }
        task.into_iter().for_each(|id| self.board.apply(Command::Wake(id)));
        self.pending.records.push(letter.clone());
        self.mailbox.unread.entry(to).or_default().push(letter.clone());
        letter.attempt
    }

    /// Sets the state of those of `party`'s messages for which `change` gives one, and returns them.
    fn stamp(&mut self, party: Party, change: impl Fn(&Record) -> Option<Postage>) -> Vec<Record> {
        let Some(unread) = self.mailbox.unread.get_mut(&party) else { return Vec::new() };
        let mut changed = Vec::new();
        for letter in unread.iter_mut() {
            if let (Some(state), Some(envelope)) = (change(letter), &mut letter.envelope) {
                envelope.state = state;
                changed.push(letter.clone());
            }
        }
        unread.retain(|letter| !matches!(state(letter), Postage::Delivered | Postage::Returned));
        self.pending.records.extend(changed.iter().cloned());
        changed
    }

    pub fn mark_delivered(&mut self, party: Party, ids: &[AttemptId]) {
        self.stamp(party, |letter| ids.contains(&letter.attempt).then_some(Postage::Delivered));
    }

    fn quote(&self, prompt: Prompt, letter: &Record) -> Prompt {
        let (id, name) = (letter.attempt.0, &letter.author.name);
        let waits = if asks(letter) { ", who waits for an answer" } else { "" };
        prompt.part(&format!("Message m{id} from {name}{waits}:"), "message", &letter.text)
    }

    fn is_for(letter: &Record, task: TaskId, step: Step) -> bool {
        state(letter) == Postage::Waiting && letter.task.map_or(step.is_work(), |own| own == task)
    }

    /// The mail that goes with an attempt.
    pub(super) fn carry(&mut self, task: TaskId, attempt: AttemptId, seat: SeatId, step: Step) -> Prompt {
        let carried = |letter: &Record| Self::is_for(letter, task, step).then_some(Postage::Carried { by: attempt });
        let letters = self.stamp(Party::Seat(seat), carried);
        self.take_in(task, &letters);
        letters.iter().fold(Prompt::new(""), |prompt, letter| self.quote(prompt, letter))
    }

    pub fn carries_mail(&self) -> bool {
        self.mailbox.unread.values().flatten().any(|letter| matches!(state(letter), Postage::Carried { .. }))
    }

    /// For mail that a member has fetched itself, in mid-turn.
    pub(in crate::flow) fn read_mail(&mut self, seat: SeatId, task: TaskId, ids: &[AttemptId]) {
        let letters =
            self.stamp(Party::Seat(seat), |letter| ids.contains(&letter.attempt).then_some(Postage::Delivered));
        self.take_in(task, &letters);
    }

    fn take_in(&mut self, task: TaskId, letters: &[Record]) {
        let Progress { waits_for, owes, .. } = &mut self.task_mut(task).progress;
        for (from, asks) in letters.iter().map(|letter| (sender(letter), asks(letter))) {
            owes.extend(Some(from).filter(|from| asks && !owes.contains(from)));
            match waits_for.iter().position(|party| *party == from) {
                _ if matches!(from, Party::Parent | Party::User) => waits_for.clear(),
                Some(place) => _ = waits_for.remove(place),
                None => {}
            }
        }
    }

    /// Settles the mail of an attempt that has ended.
    pub(super) fn settle_mail(
        &mut self,
        id: TaskId,
        attempt: AttemptId,
        seat: SeatId,
        spoke: bool,
        heard: &[AttemptId],
    ) {
        // Mail whose own turn was stopped must not start another.
        let stopped = self.task(id).view.aside && self.task(id).acceptance().is_some();
        let unheard = if stopped { Postage::Returned } else { Postage::Waiting };
        self.stamp(Party::Seat(seat), |letter| match state(letter) {
            Postage::Carried { by } if by == attempt => Some(if spoke { Postage::Delivered } else { unheard }),
            _ => heard.contains(&letter.attempt).then_some(Postage::Delivered),
        });
    }

    /// Whoever asked the task's member something and was not written to gets its result, or why there is none.
    pub(super) fn close_mail(&mut self, id: TaskId) {
        let about = |letter: &Record| {
            (letter.task == Some(id) && state(letter) == Postage::Waiting).then_some(Postage::Returned)
        };
        for party in self.mailbox.unread.keys().copied().collect::<Vec<_>>() {
            self.stamp(party, about);
        }
        let task = self.task(id);
        let failure = task.fault.as_ref().filter(|_| !task.acceptance().is_some_and(Acceptance::accepted));
        let (failure, aside) =
            (failure.map(|fault| fault.text.en.clone()), task.cast.worker.filter(|_| task.view.aside));
        let result = task.output.iter().map(|output| output.text.clone());
        let words = result.chain(failure.iter().map(|why| format!("[It ended unfinished: {why}]"))).collect::<Vec<_>>();
        let returned = aside.zip(failure).map(|(seat, why)| self.bounce(seat, &why)).unwrap_or_default();
        self.task_mut(id).progress.owes.retain(|party| !returned.contains(party));
        self.answer_askers(id, &words.join("\n\n"));
    }

    pub(in crate::flow) fn answer_askers(&mut self, id: TaskId, text: &str) {
        let Some(seat) = self.task(id).cast.worker else { return };
        for to in std::mem::take(&mut self.task_mut(id).progress.owes) {
            self.post(Letter::new(
                Party::Seat(seat),
                to,
                if text.trim().is_empty() { "[No answer]" } else { text }.into(),
            ));
        }
    }

    /// What becomes of a turn that went well, if that is not the end of its step.
    pub(super) fn unfinished(&self, task: TaskId, seat: SeatId, step: Step) -> Option<Outcome> {
        if self.unread(Party::Seat(seat)).iter().any(|letter| letter.task == Some(task)) {
            return Some(Outcome::Again);
        }
        (step.is_work() && !self.task(task).progress.waits_for.is_empty()).then_some(Outcome::Park)
    }

    /// Gives a turn to a seat that has mail and would otherwise have none. Returns whether it did.
    pub(super) fn rouse(&mut self) -> bool {
        if self.run.head.view.cancelled {
            return false;
        }
        let waits = |letter: &Record| state(letter) == Postage::Waiting && letter.task.is_none();
        let seats = self.mailbox.unread.iter().filter_map(|(party, unread)| match party {
            Party::Seat(seat) if unread.iter().any(waits) => Some(*seat),
            _ => None,
        });
        for seat in seats.collect::<Vec<_>>() {
            match self.board.holder(seat) {
                Some(id) if matches!(self.board.task(id).phase, Phase::Parked(_)) => {
                    self.board.apply(Command::Wake(id))
                }
                None if self.board.is_idle(seat) => {
                    let first = self
                        .unread(Party::Seat(seat))
                        .first()
                        .map(|letter| (letter.attempt.0, preview(&letter.text, 200)));
                    let (id, task) = first.unwrap_or_default();
                    let (worker, lane) = (Some(seat), Lane::Of(seat));
                    let writes = self.seat(seat).changes_files() && self.seat(seat).kit.footing == Footing::Usual;
                    let checks = if writes { self.project_checks(worker) } else { Vec::new() };
                    let cast =
                        Cast { worker, lane, checks, max_rework: self.charter.group.reworks(), ..Cast::default() };
                    let spoke =
                        |task: &&TaskState| task.progress.speaker == Some(seat) && task.progress.stand_ins.is_empty();
                    // A seat with no standing conversation goes on from its last task's.
                    let last =
                        (self.seat(seat).member.persistent != Some(true)).then(|| self.run.tasks.iter().rfind(spoke));
                    let conversation = last.flatten().and_then(|task| task.conversation.clone());
                    let aside =
                        self.add([Draft { key: format!("m{id}"), task, cast, aside: true, ..Draft::default() }]);
                    let aside = self.task_mut(aside);
                    (aside.conversation, aside.progress.speaker) = (conversation, Some(seat));
                }
                _ => continue,
            }
            return true;
        }
        false
    }

    /// Takes a seat's mail out of its box, where it would be tried for ever. Returns the senders, who are told.
    pub(in crate::flow) fn bounce(&mut self, seat: SeatId, why: &str) -> Vec<Party> {
        let name = self.name_of(Party::Seat(seat));
        let unread = |letter: &Record| letter.task.is_none() && state(letter) == Postage::Waiting;
        let letters = self.stamp(Party::Seat(seat), |letter| unread(letter).then_some(Postage::Returned));
        for letter in &letters {
            let (id, to) = (letter.attempt.0, sender(letter));
            let text = format!("Message m{id} did not reach {name}: {why}\nIt read: {}", letter.text);
            // Only a sender that waits, or the session's agent, is worth a turn. Others may be failing too.
            if asks(letter) || to == Party::Parent {
                self.post(Letter::new(Party::Seat(seat), to, text));
            } else {
                self.note(Author::plugin(), text);
            }
        }
        letters.iter().map(sender).collect()
    }

    /// What the session's agent has yet to be given.
    pub fn notices(&self) -> Vec<Notice> {
        let notice = |letter: &Record| Notice {
            id: letter.attempt,
            summary: format!("{}: {}", letter.author.name, preview(&letter.text, 80)),
            text: match sender(letter) {
                Party::Plugin => letter.text.clone(),
                _ => self.quote(Prompt::new(""), letter).into(),
            },
            doubtful: Some(letter.attempt) <= self.mailbox.doubtful,
        };
        self.unread(Party::Parent).iter().map(notice).collect()
    }

    pub(super) fn restore_mail(&mut self, mail: Vec<(Record, Option<Record>)>) {
        for (letter, carrier) in mail {
            let Some(to) = letter.envelope.as_ref().map(|envelope| envelope.to) else { continue };
            let id = letter.attempt;
            self.mailbox.doubtful = Some(id);
            self.mailbox.unread.entry(to).or_default().push(letter);
            let state =
                if carrier.is_some_and(|record| record.spoke()) { Postage::Delivered } else { Postage::Waiting };
            self.stamp(to, |letter| (letter.attempt == id).then_some(state));
        }
    }
}
