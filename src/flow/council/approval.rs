//! A plan that the user sees, edits and approves before any of it starts.

use serde::Deserialize;

use crate::flow::course::Course;
use crate::flow::plan::{self, Assignment, Link};
use crate::model::*;

const MAX_MODEL_NAME: usize = 200;

/// `POST /runs/plan`
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanEdit {
    /// All the tasks, in place of the present ones.
    pub assignments: Option<Vec<Assignment>>,
    pub members: Option<Vec<ModelChoice>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelChoice {
    pub member: String,
    /// Blank: the default of the member's kind.
    pub model: Option<String>,
}

impl From<ProposedTask> for Assignment {
    fn from(ProposedTask { key, member, task, after, checks, style, reference }: ProposedTask) -> Self {
        Self { key: Some(key), member, task, after: Some(after), checks: Some(checks), style, reference, mcp: None }
    }
}

impl Course {
    /// Adds the work, or proposes it if the group wants that.
    pub(super) fn offer_work(&mut self, assignments: Vec<Assignment>, links: Vec<Link>) {
        if self.charter.group.approve_plan != Some(true) {
            return self.add_work(assignments, links);
        }
        let workers: Vec<_> = assignments.iter().map(|assignment| self.crew.assign(&assignment.member)).collect();
        self.propose(1, assignments, &links, workers);
        self.hold(Some(Hold::Plan));
    }

    fn propose(&mut self, revision: u32, all: Vec<Assignment>, links: &[Link], workers: Vec<Option<SeatId>>) {
        let task = |((given, link), worker): ((Assignment, &Link), Option<SeatId>)| ProposedTask {
            key: link.key.clone(),
            member: worker.map_or(given.member, |seat| self.seat(seat).member.id.to_string()),
            task: given.task,
            after: link.after.iter().map(|place| links[*place].key.clone()).collect(),
            checks: given.checks.into_iter().flatten().filter(|command| !command.trim().is_empty()).collect(),
            style: given.style,
            reference: given.reference,
        };
        let vacant = |role: &&Role| self.seats().iter().all(|seat| seat.member.role_id.as_ref() != Some(&role.id));
        self.run.head.view.proposal = Some(Proposal {
            revision,
            tasks: all.into_iter().zip(links).zip(workers).map(task).collect(),
            members: (0..self.seats().len()).map(|seat| self.author(SeatId(seat))).collect(),
            roles: self.crew.roles().iter().filter(vacant).map(|role| role.name.clone()).collect(),
        });
    }

    /// `seen` is the revision that the user is looking at, if they say.
    fn proposal(&self, seen: Option<u32>) -> Result<Proposal> {
        let RunView { run_id: id, proposal, .. } = &self.run.head.view;
        match proposal {
            None => Err(error!(Conflict, "{id} 没有等待批准的计划", "{id} has no plan that waits for approval")),
            Some(proposal) if seen.is_some_and(|seen| seen != proposal.revision) => {
                Err(error!(Conflict, "计划刚被改过，请再看一遍", "The plan has just been changed. Look at it again"))
            }
            Some(proposal) => Ok(proposal.clone()),
        }
    }

    pub fn edit_plan(&mut self, seen: Option<u32>, edit: PlanEdit) -> Result<Option<Proposal>> {
        let Proposal { revision, tasks, .. } = self.proposal(seen)?;
        let assignments = edit.assignments.unwrap_or_else(|| tasks.iter().cloned().map(Assignment::from).collect());
        let (links, mut crew) = (plan::link(&assignments)?, self.crew.clone());
        let mut workers = Vec::new();
        for (Assignment { member, .. }, link) in assignments.iter().zip(&links) {
            // A name that the caller got wrong may stay for now, so that two of them can be mended one at a time.
            let as_before = tasks.iter().any(|task| (&task.key, &task.member) == (&link.key, member));
            let worker = crew.borrow_for_run(member);
            workers.push(if as_before { worker } else { Some(worker.ok_or_else(|| crew.stranger(member))?) });
        }
        for ModelChoice { member, model } in edit.members.into_iter().flatten() {
            let seat = crew.borrow_for_run(&member).ok_or_else(|| crew.stranger(&member))?;
            let model = model.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
            if model.as_ref().is_some_and(|name| name.len() > MAX_MODEL_NAME || name.contains(char::is_control)) {
                return Err(error!(
                    BadArgs,
                    "模型名要写在一行里，最多 {MAX_MODEL_NAME} 字节",
                    "A model's name is one line of at most {MAX_MODEL_NAME} bytes"
                ));
            }
            crew.set_model_for_run(seat, model);
        }
        self.crew = crew;
        self.propose(revision + 1, assignments, &links, workers);
        Ok(self.run.head.view.proposal.clone())
    }

    pub fn approve_plan(&mut self, seen: Option<u32>) -> Result<()> {
        let Proposal { revision, tasks, .. } = self.proposal(seen)?;
        let assignments: Vec<_> = tasks.into_iter().map(Assignment::from).collect();
        let (plan, links, crew) = super::check(&self.crew, plan::Plan { assignments, ..Default::default() })?;
        let count = plan.assignments.len();
        let line = match revision {
            1 => text!("批准了计划（{count} 个任务）", "Approved the plan (tasks: {count})"),
            _ => text!("修改并批准了计划（{count} 个任务）", "Edited and approved the plan (tasks: {count})"),
        };
        if revision > 1 {
            // For the receipt: the caller must not take a task that the user removed for one that was done.
            let warning =
                text!("用户修改过计划，以实际的任务为准", "The user edited the plan, so its tasks may differ");
            self.run.head.warnings.push(warning);
        }
        self.remark(Party::User, line);
        (self.crew, self.run.head.view.proposal) = (crew, None);
        self.add_work(plan.assignments, links);
        self.hold(None);
        Ok(())
    }

    /// Returns how many tasks were proposed.
    pub(in crate::flow) fn decline_plan(&mut self) -> usize {
        let Some(proposal) = self.run.head.view.proposal.take() else { return 0 };
        let line = text!("计划没有获得批准，任何任务都没有开始", "The plan was not approved, and none of it began");
        self.run.head.warnings.push(line);
        self.run.head.view.cancelled = true;
        self.hold(None);
        proposal.tasks.len()
    }
}
