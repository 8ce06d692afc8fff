//! Everything a member is given for one attempt.

use std::path::PathBuf;

use serde_json::Value;

use super::Council;
use super::prompt::{self, Prompt};
use crate::board::Try;
use crate::flow::crew::Seat;
use crate::flow::{plan, verdict};
use crate::model::*;

#[derive(Debug)]
pub struct Brief {
    pub task: TaskId,
    pub attempt: AttemptId,
    pub step: Step,
    pub again: bool,
    pub seat: Seat,
    pub author: Author,
    /// Whose directory it runs in. A reviewer goes to the work.
    pub place: Member,
    pub persona: String,
    /// The prompt that needs no earlier conversation.
    pub prompt: String,
    /// A conversation to continue in preference, and what to say in it.
    pub continued: Option<(ConversationId, String)>,
    pub images: Vec<PathBuf>,
    /// A picture to draw from, as the plan names it.
    pub reference: Option<String>,
    pub schema: Option<Value>,
    /// For the plugin's own steps: what to run, and the work to run it on.
    pub checks: Vec<Check>,
    pub work: Option<Work>,
}

impl Brief {
    /// Planners and reviewers only read.
    pub fn writes(&self) -> bool {
        self.step.is_work()
    }

    /// The prompt for a new conversation. A review starts with no memory at all.
    pub fn opening(&self, digest: Option<&str>) -> String {
        let remembers = self.seat.speaks() && !matches!(self.step, Step::Review { .. });
        let memory = digest.filter(|_| remembers).unwrap_or_default();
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

impl Council {
    pub(super) fn brief(&self, (id, attempt, current): (TaskId, AttemptId, Try)) -> Option<Brief> {
        let (task, cast, step) = (&self.run.tasks[id.0], &self.casts[id.0], current.step);
        let (seat, worker) = (cast.seat(step)?, cast.worker.as_ref()?);
        let fault = task.fault.as_ref().filter(|_| current.again());
        let (prompt, schema) = match step {
            Step::Plan => (self.plan_prompt(), Some(plan::schema())),
            Step::Review { gate } => (self.review_prompt(task, gate), Some(verdict::schema())),
            Step::Check | Step::Land => (Prompt::new(""), None),
            _ if !seat.speaks() => (self.image_prompt(task, seat), None),
            Step::Work => (self.work_prompt(task, Prompt::new("# Your task")), None),
            Step::Rework { .. } | Step::Resolve => (self.work_prompt(task, prompt::rework(task, step, true)), None),
        };
        let with_fault = |prompt: Prompt| match fault.filter(|_| seat.speaks()) {
            Some(fault) => {
                prompt.part("The previous try failed. It may have left files behind.", "error", &fault.text.en)
            }
            None => prompt,
        };
        let unreadable = fault.filter(|fault| fault.cause == Cause::Unreadable);
        let continued = match (step, unreadable) {
            (Step::Review { .. }, Some(fault)) => cast.review.clone().zip(Some(prompt::again(task, step, fault))),
            (Step::Review { .. }, None) | (Step::Check | Step::Land, _) => None,
            (_, Some(fault)) => task.conversation.clone().zip(Some(prompt::again(task, step, fault))),
            (Step::Rework { .. } | Step::Resolve, None) => {
                task.conversation.clone().zip(Some(with_fault(prompt::rework(task, step, false))))
            }
            (Step::Plan | Step::Work, None) => task.conversation.clone().zip(Some(with_fault(prompt.clone()))),
        };
        let (mut images, mut reference) = (Vec::new(), None);
        if matches!(step, Step::Review { .. }) {
            images.extend(task.output.iter().filter_map(|output| output.image.clone()));
        } else if let Some(name) = cast.assignment.reference.as_ref().filter(|name| !seat.speaks() && !name.is_empty())
        {
            match self
                .inputs(task)
                .find(|(input, _)| input.view.key == *name)
                .and_then(|(_, output)| output.image.clone())
            {
                Some(image) => images.push(image),
                None => reference = Some(name.clone()),
            }
        }
        let ours = matches!(step, Step::Check | Step::Land);
        Some(Brief {
            checks: cast.checks.clone(),
            work: task.kept.latest().filter(|_| ours).cloned(),
            task: id,
            attempt,
            step,
            again: current.again(),
            persona: self.persona(seat),
            seat: seat.clone(),
            author: if ours { Author::named("dsh-council", Author::PLUGIN) } else { self.charter.author(seat) },
            place: worker.member.clone(),
            prompt: with_fault(prompt).into(),
            continued: continued.map(|(conversation, prompt)| (conversation, prompt.into())),
            images,
            reference,
            schema,
        })
    }

    /// The accepted work that a task comes after.
    pub(super) fn inputs<'a>(&'a self, task: &'a TaskState) -> impl Iterator<Item = (&'a TaskState, &'a Output)> {
        task.view.after.iter().map(|id| &self.run.tasks[id.0]).filter_map(|input| Some((input, input.output.as_ref()?)))
    }
}
