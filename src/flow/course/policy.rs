use serde_json::Value;

use super::{Course, Prompt, Reading, Report};
use crate::board::Outcome;
use crate::flow::verdict::{self, Ruling};
use crate::model::*;

/// Where the ways differ. A policy holds no state: that is in the run, where it is stored.
pub trait Policy: Sync {
    /// Whether the run stays open when its tasks have ended. A failed task then blocks its dependants until it is
    /// tried again, where otherwise they are skipped.
    fn lasts(&self) -> bool {
        false
    }

    /// A seat's standing instructions.
    fn persona(&self, course: &Course, seat: SeatId) -> String {
        course.persona(seat).into()
    }

    /// The whole task, after `opening`, for a conversation that knows nothing of it.
    fn work_prompt(&self, course: &Course, task: &TaskState, opening: Prompt) -> Prompt;

    /// Whether the task's work is itself an answer in that form.
    fn works_in_form(&self, _course: &Course, _task: &TaskState) -> bool {
        false
    }

    /// The prompt of a plan or a review.
    fn question(&self, course: &Course, task: &TaskState, gate: Option<Gate>) -> Prompt {
        course.review_prompt(task, gate.unwrap_or(Gate::First))
    }

    /// How to answer such a prompt: in words, and as a schema.
    fn form(&self, _gate: Option<Gate>) -> (&'static str, Value) {
        (verdict::FORM, verdict::schema())
    }

    /// Reads a reviewer's answer. Absent where it holds no clear verdict.
    fn ruling(&self, course: &mut Course, task: TaskId, structured: Option<&Value>, text: &str) -> Option<Ruling> {
        verdict::read(structured, text, course.task(task).output.as_ref().map_or("", |output| &output.text))
    }

    fn read_plan(&self, _course: &mut Course, _task: TaskId, _report: Report) -> Reading {
        Reading::Failed(fault!(Setup, "内部错误：这种任务没有拆解", "Internal error: this way has no planning"))
    }

    /// Called before each attempt. With an outcome, the step ends that way and no attempt is made.
    fn starting(&self, _course: &mut Course, _task: TaskId, _step: Step) -> Option<Outcome> {
        None
    }

    /// Called before a turn at the work is read, which it may amend. An outcome replaces the turn's own.
    fn worked(&self, _course: &mut Course, _task: TaskId, _report: &mut Report) -> Option<Outcome> {
        None
    }

    /// Called once each time a task ends.
    fn ended(&self, _course: &mut Course, _task: TaskId) {}

    /// Called at each change after which every task has ended and every attempt has reported.
    fn settled(&self, _course: &mut Course) {}

    /// Called before a task is moved back to its start, for this worker.
    fn reopening(&self, _course: &mut Course, _task: TaskId, _worker: Option<SeatId>) {}

    /// Called before the user's words go to a seat, about this task if about any.
    fn addressed(&self, _course: &mut Course, _seat: SeatId, _task: Option<TaskId>) {}

    /// Called when a stored run is taken up again, before anything starts.
    fn restored(&self, _course: &mut Course) {}

    /// Whether the session's agent has yet to hear that nothing is running.
    fn owes_rest_notice(&self, _course: &Course) -> bool {
        false
    }

    /// Posts that notice.
    fn announce_rest(&self, _course: &mut Course) {}
}
