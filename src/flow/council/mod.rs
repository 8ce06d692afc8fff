//! The council's way: plan, work in parallel, review, rework.

mod approval;
mod cast;
pub mod history;
pub mod progress;
mod prompt;
pub mod receipt;
pub mod result;
#[cfg(test)]
mod tests;

use serde_json::Value;

use super::course::{Course, Policy, Prompt, Reading, Report};
use super::crew::Crew;
use super::plan::{self, Assignment, Link, Plan, Staffing};
use super::verdict;
use crate::model::*;

/// What the caller asks for. Without assignments the commander plans the run's request.
#[derive(Debug, Default, serde::Deserialize)]
pub struct Order {
    pub assignments: Option<Vec<Assignment>>,
    pub staffing: Option<Vec<Staffing>>,
}

pub struct Council;

impl Policy for Council {
    fn work_prompt(&self, course: &Course, task: &TaskState, opening: Prompt) -> Prompt {
        course.work_prompt(task, opening)
    }

    fn question(&self, course: &Course, task: &TaskState, gate: Option<Gate>) -> Prompt {
        gate.map_or_else(|| course.plan_prompt(task), |gate| course.review_prompt(task, gate))
    }

    fn form(&self, gate: Option<Gate>) -> (&'static str, Value) {
        if gate.is_some() { (verdict::FORM, verdict::schema()) } else { (prompt::PLAN_FORM, plan::schema()) }
    }

    fn read_plan(&self, course: &mut Course, id: TaskId, mut report: Report) -> Reading {
        let checked = report.answer().and_then(|output| {
            let structured = report.structured.as_ref();
            let text = structured.map_or(output.text, Value::to_string);
            let checked = plan::read(structured, &text).and_then(|plan| check(&course.crew, plan));
            course.task_mut(id).output = Some(Output { text, ..Output::default() });
            checked.map_err(|refusal| Fault { cause: Cause::Unreadable, text: refusal.text })
        });
        course.task_mut(id).fault = checked.as_ref().err().cloned();
        checked.map_or_else(Reading::Failed, |(plan, links, crew)| {
            course.crew = crew;
            course.run.head.summary = plan.summary.unwrap_or_default();
            course.offer_work(plan.assignments, links);
            Reading::Plan { summary: course.run.head.summary.clone() }
        })
    }

    fn ended(&self, course: &mut Course, id: TaskId) {
        let task = course.task(id);
        if let (true, Stage::Ended { error: Some(reason), acceptance: Acceptance::Skipped }) =
            (task.view.planning, task.view.stage.clone())
        {
            let raw = task.output.iter().map(|output| output.text.as_str()).collect();
            course.run.head.plan_failure = Some(PlanFailure { raw, reason });
        }
    }
}

/// Staffs a copy of the crew, so that a plan that is turned down hires nobody.
fn check(crew: &Crew, plan: Plan) -> Result<(Plan, Vec<Link>, Crew)> {
    let (links, mut crew) = (plan::link(&plan.assignments)?, crew.clone());
    plan.staffing.iter().flatten().for_each(|item| crew.staff(item));
    if let Some(stray) = plan.assignments.iter().find(|assignment| crew.assign(&assignment.member).is_none()) {
        return Err(crew.stranger(&stray.member));
    }
    Ok((plan, links, crew))
}
