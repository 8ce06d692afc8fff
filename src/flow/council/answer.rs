//! Takes in what planners, workers and reviewers answer.

use serde_json::Value;

use super::{Council, Reading, Report};
use crate::board::Spec;
use crate::flow::crew::Crew;
use crate::flow::plan::{self, Link, Plan};
use crate::flow::verdict;
use crate::model::*;

impl Council {
    pub(super) fn read_plan(&mut self, id: TaskId, report: Report, specs: &mut Option<Vec<Spec>>) -> Reading {
        let task = &mut self.run.tasks[id.0];
        task.conversation = report.conversation.or(task.conversation.take());
        let checked = report.result.and_then(|output| {
            let structured = report.structured.as_ref();
            let text = structured.map_or(output.text, Value::to_string);
            let checked = plan::read(structured, &text).and_then(|plan| self.check(plan));
            self.run.tasks[id.0].output = Some(Output { text, ..Output::default() });
            checked.map_err(|refusal| Fault { cause: Cause::Unreadable, text: refusal.text })
        });
        self.run.tasks[id.0].fault = checked.as_ref().err().cloned();
        match checked {
            Err(fault) => Reading::Failed(fault),
            Ok((plan, links, crew)) => {
                self.crew = crew;
                self.run.head.summary = plan.summary.unwrap_or_default();
                *specs = Some(self.add_work(plan.assignments, links));
                Reading::Plan { summary: self.run.head.summary.clone() }
            }
        }
    }

    /// Staffs a copy of the crew, so that a plan that is turned down hires nobody.
    fn check(&self, plan: Plan) -> Result<(Plan, Vec<Link>, Crew)> {
        let links = plan::link(&plan.assignments)?;
        let mut crew = self.crew.clone();
        plan.staffing.iter().flatten().for_each(|item| crew.staff(item));
        if let Some(stray) = plan.assignments.iter().find(|assignment| crew.assign(&assignment.member).is_none()) {
            let name = &stray.member;
            let known = crew.seats.iter().map(|seat| seat.member.name.as_str()).collect::<Vec<_>>().join(", ");
            return Err(error!(
                BadArgs,
                "「{name}」既不是成员也不是岗位。成员有：{known}",
                "\"{name}\" is neither a member nor a role. The members are: {known}"
            ));
        }
        Ok((plan, links, crew))
    }

    pub(super) fn read_work(&mut self, id: TaskId, report: Report) -> Reading {
        let task = &mut self.run.tasks[id.0];
        task.conversation = report.conversation.or(task.conversation.take());
        match report.result {
            Ok(output) => {
                (task.output, task.first_verdict, task.final_verdict, task.fault) = (Some(output), None, None, None);
                Reading::Work
            }
            Err(fault) => Reading::Failed(task.fault.insert(fault).clone()),
        }
    }

    pub(super) fn read_review(&mut self, id: TaskId, gate: Gate, report: Report) -> Reading {
        let (task, cast) = (&mut self.run.tasks[id.0], &mut self.casts[id.0]);
        let by = cast.seat(Step::Review { gate }).map(|seat| seat.member.name.clone()).unwrap_or_default();
        let work = task.output.as_ref().map_or("", |output| &output.text);
        let ruling = report.result.as_ref().map(|answer| verdict::read(report.structured.as_ref(), &answer.text, work));
        cast.review = report.conversation;
        task.fault = match &ruling {
            Ok(Some(_)) => None,
            Ok(None) => Some(fault!(Unreadable, "回答里读不出明确的结论", "The answer holds no clear verdict")),
            Err(fault) => Some((*fault).clone()),
        };
        let verdict = match ruling {
            Ok(Some(ruling)) => Verdict { ok: Some(ruling.ok), reason: ruling.reason, by },
            _ => Verdict { ok: None, reason: task.fault.iter().map(|fault| fault.text.zh.as_str()).collect(), by },
        };
        *match gate {
            Gate::First => &mut task.first_verdict,
            Gate::Final => &mut task.final_verdict,
        } = Some(verdict.clone());
        report.result.map_or_else(Reading::Failed, |_| Reading::Verdict(verdict))
    }
}
