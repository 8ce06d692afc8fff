//! Everything a member is given for one attempt.

use std::path::PathBuf;

use serde_json::Value;

use super::Course;
use super::prompt::{self, Prompt};
use crate::board::Try;
use crate::model::*;

#[derive(Debug)]
pub struct Brief {
    pub task: TaskId,
    pub attempt: AttemptId,
    pub step: Step,
    pub again: bool,
    pub seat: Seat,
    /// Absent for the plugin's own steps.
    pub seat_id: Option<SeatId>,
    /// Whether the seat has one conversation, which all its tasks continue.
    pub standing: bool,
    pub has_fallback: bool,
    /// Whether a new conversation starts with the member's digest.
    pub remembers: bool,
    pub author: Author,
    /// Whose directory it runs in. A reviewer goes to the work.
    pub place: Member,
    pub footing: Footing,
    /// The worktree that the task was last in.
    pub slot: Option<String>,
    pub persona: String,
    /// The prompt that needs no earlier conversation.
    pub prompt: String,
    /// A conversation to continue in preference, and what to say in it.
    pub continued: Option<(ConversationId, String)>,
    pub images: Vec<PathBuf>,
    /// A picture to draw from, as the plan names it.
    pub reference: Option<String>,
    pub schema: Option<Value>,
    pub checks: Vec<Check>,
    /// The task's latest work.
    pub work: Option<Work>,
}

impl Brief {
    /// Planners and reviewers only read, and so does a role with no tool that writes.
    pub fn writes(&self) -> bool {
        self.step.is_work() && (self.seat.changes_files() || !self.seat.speaks())
    }

    /// The prompt for a new conversation.
    pub fn opening(&self, digest: Option<&str>) -> String {
        let memory = digest.filter(|_| self.remembers).unwrap_or_default();
        Prompt::from(self.prompt.clone()).part("Your previous work for this group, in brief:", "memory", memory).into()
    }
}

/// What a member remembers of its last work: its start and its end, on one line.
pub fn digest(text: &str, accepted: bool) -> String {
    let line = preview(text, usize::MAX);
    let mark = if accepted { "" } else { "（未通过验收）" };
    if line.chars().nth(800).is_none() {
        return format!("{mark}{line}");
    }
    format!("{mark}{} … {}", head(&line, 600), tail(&line, 200))
}

impl Course {
    pub(super) fn brief(&mut self, id: TaskId, attempt: AttemptId, current: Try) -> Option<Brief> {
        let (step, seat_id) = (current.step, self.task(id).cast.seat(current.step)?);
        let ours = matches!(step, Step::Check | Step::Land);
        let mail: String = if ours { String::new() } else { self.carry(id, attempt, seat_id, step).into() };
        let task = self.task(id);
        let seat = &self.actor(task, seat_id);
        let (cast, worker) = (&task.cast, self.seat(task.cast.worker?));
        let gate = if let Step::Review { gate } = step { Some(gate) } else { None };
        let (form, schema) = self.policy.form(gate);
        let prompt = match step {
            _ if ours => Prompt::new(""),
            Step::Plan | Step::Review { .. } => self.policy.question(self, task, gate).say(form),
            _ if !seat.speaks() => self.image_prompt(task, seat),
            Step::Work if task.view.aside => prompt::aside().handover_note(task),
            Step::Work => self.policy.work_prompt(self, task, Prompt::new("# Your task")).handover(task),
            _ => self.policy.work_prompt(self, task, prompt::rework(task, step, true)).handover_note(task),
        };
        let fault = task.fault.as_ref().filter(|_| current.again());
        let complete = |prompt: Prompt| {
            let error = fault.filter(|_| seat.speaks()).map_or("", |fault| &fault.text.en);
            prompt.say(&mail).part("The previous try failed. It may have left files behind.", "error", error)
        };
        let own = task.conversation.clone().filter(|_| task.progress.speaker == Some(seat_id));
        let continued = match (step, fault.filter(|fault| fault.cause == Cause::Unreadable)) {
            (Step::Review { .. }, Some(fault)) => {
                task.progress.review.clone().zip(Some(prompt::again(task, form, fault).say(&mail)))
            }
            (Step::Review { .. }, None) if current.continues && task.progress.review_paused => {
                task.progress.review.clone().zip(Some(complete(prompt.clone().cut_short(true))))
            }
            (Step::Review { .. }, None) | (Step::Check | Step::Land, _) => None,
            (_, Some(fault)) => own.zip(Some(prompt::again(task, form, fault).say(&mail))),
            (Step::Rework { .. } | Step::Resolve, None) => own.zip(Some(complete(prompt::rework(task, step, false)))),
            // An agent that was cut short may not have stored the task, so only an answered one is not told again.
            (Step::Work, None) if current.continues && task.output.is_some() && task.progress.handover.is_none() => {
                own.zip(Some(complete(prompt::go_on(task))))
            }
            (_, None) => own.zip(Some(complete(prompt.clone().cut_short(current.continues)))),
        };
        let (mut images, mut reference) = (Vec::new(), None);
        if matches!(step, Step::Review { .. }) {
            images.extend(task.output.iter().filter_map(|output| output.image.clone()));
        } else if let Some(name) = cast.reference.as_ref().filter(|name| !seat.speaks() && !name.is_empty()) {
            match self
                .inputs(task)
                .find(|(input, _)| input.view.key == *name)
                .and_then(|(_, output)| output.image.clone())
            {
                Some(image) => images.push(image),
                None => reference = Some(name.clone()),
            }
        }
        let standing = cast.lane == Lane::Of(seat_id) && seat.member.persistent == Some(true);
        Some(Brief {
            checks: cast.checks.clone(),
            work: task.kept.latest().cloned(),
            task: id,
            attempt,
            step,
            again: current.again(),
            persona: self.policy.persona(self, seat_id),
            seat: seat.clone(),
            seat_id: (!ours).then_some(seat_id),
            standing,
            has_fallback: self.fallback(task, seat_id).is_some(),
            // A review starts with no memory at all.
            remembers: seat.speaks() && gate.is_none() && (standing || self.run.head.view.way == Way::Council),
            author: if ours { Author::plugin() } else { self.charter.author(seat) },
            place: worker.member.clone(),
            footing: worker.kit.footing,
            slot: task.progress.slot.clone(),
            prompt: complete(prompt.cut_short(current.continues && step.is_work() && seat.speaks())).into(),
            continued: continued.map(|(conversation, prompt)| (conversation, prompt.into())),
            images,
            reference,
            schema: (step == Step::Plan || gate.is_some() || self.policy.works_in_form(self, task)).then_some(schema),
        })
    }

    /// The accepted work that a task comes after.
    pub fn inputs<'a>(&'a self, task: &'a TaskState) -> impl Iterator<Item = (&'a TaskState, &'a Output)> {
        task.view.after.iter().map(|id| &self.run.tasks[id.0]).filter_map(|input| Some((input, input.output.as_ref()?)))
    }
}
