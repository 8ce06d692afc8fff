//! Turns assignments into tasks, and says who works on each and who reviews it.

use super::{Council, Terms};
use crate::board::Spec;
use crate::config::Authority;
use crate::flow::crew::Seat;
use crate::flow::plan::{Assignment, Link};
use crate::model::*;

/// Who has a part in a task.
pub(super) struct Cast {
    /// Absent when the assignment names nobody.
    pub worker: Option<Seat>,
    pub assignment: Assignment,
    pub terms: Terms,
    pub checks: Vec<Check>,
    pub reviewers: Vec<(Gate, Seat)>,
    /// The conversation of the latest review, in case its verdict must be asked for again.
    pub review: Option<ConversationId>,
}

impl Cast {
    pub fn seat(&self, step: Step) -> Option<&Seat> {
        match step {
            Step::Plan | Step::Work | Step::Rework { .. } | Step::Resolve | Step::Check | Step::Land => {
                self.worker.as_ref()
            }
            Step::Review { gate } => self.reviewers.iter().find(|(own, _)| *own == gate).map(|(_, seat)| seat),
        }
    }
}

impl Council {
    fn push_task(&mut self, key: String, worker: Option<Seat>, assignment: Assignment) -> (&mut TaskState, &mut Cast) {
        let id = self.casts.len();
        let author = worker
            .as_ref()
            .map_or_else(|| Author::named(&assignment.member, "unknown"), |seat| self.charter.author(seat));
        self.run.tasks.push(TaskState::new(&self.run.head.view, TaskId(id), key, assignment.task.clone(), author));
        let mut terms =
            worker.as_ref().and_then(|seat| self.charter.sites.get(&seat.member.cwd)).cloned().unwrap_or_default();
        // A project's check that the task names too is the task's to make pass, even if it fails beforehand.
        let mut own: Vec<_> = assignment.checks.iter().flatten().filter(|command| !command.trim().is_empty()).collect();
        if worker.as_ref().is_some_and(|seat| !seat.speaks()) {
            let key = &self.run.tasks[id].view.key;
            let warning = text!(
                "「{key}」只出图、不改文件，没有运行它的 checks",
                "\"{key}\" draws a picture and changes no file, so its checks were not run"
            );
            self.run.head.warnings.extend((!own.is_empty()).then_some(warning));
            (terms.isolated, terms.checks, own) = (false, Vec::new(), Vec::new());
        }
        let project =
            terms.checks.iter().filter(|command| !own.contains(command)).map(|command| (command, CheckSource::Project));
        let checks = project.chain(own.iter().map(|command| (*command, CheckSource::Task)));
        let checks = checks.map(|(command, source)| Check { command: command.clone(), source }).collect();
        self.casts.push(Cast { worker, assignment, terms, checks, reviewers: Vec::new(), review: None });
        (&mut self.run.tasks[id], &mut self.casts[id])
    }

    pub(super) fn add_planning(&mut self) -> Result<Vec<Spec>> {
        if self.run.head.view.request.trim().is_empty() {
            return Err(error!(
                BadArgs,
                "需要 request（用户的需求）或 assignments（分工）", "Give a request, or assignments"
            ));
        }
        let Some(commander) = self.crew.on_duty(Duty::Commander).cloned() else {
            let reason = text!(
                "小组里没有担任「指挥」的成员。请在「小组」页指定一位，或直接给出 assignments",
                "No member of the group is its commander. Choose one in the Council tab, or give assignments"
            );
            self.fail_plan(String::new(), reason);
            return Ok(Vec::new());
        };
        self.run.head.planner = Some(self.charter.author(&commander));
        self.push_task("plan".into(), Some(commander), Assignment::default()).0.view.planning = true;
        Ok(vec![Spec { first: Some(Step::Plan), after: Vec::new(), gates: Vec::new(), max_rework: 0 }])
    }

    pub(super) fn add_work(&mut self, assignments: Vec<Assignment>, links: Vec<Link>) -> Vec<Spec> {
        let (first, max_rework) = (self.casts.len(), self.charter.group.reworks());
        let workers: Vec<_> = assignments.iter().map(|assignment| self.crew.assign(&assignment.member)).collect();
        let mut specs = Vec::new();
        for ((assignment, link), worker) in assignments.into_iter().zip(links).zip(workers) {
            let reviewers = worker.as_ref().map(|worker| self.reviewers(worker)).unwrap_or_default();
            worker.iter().for_each(|worker| self.warn_of_missing_programs(worker));
            let (task, cast) = self.push_task(link.key, worker, assignment);
            task.view.after = link.after.into_iter().map(|place| TaskId(first + place)).collect();
            task.self_reviewed =
                reviewers.iter().any(|(gate, seat)| *gate == Gate::First && seat.member.id == task.view.member.id);
            if cast.worker.is_none() {
                let name = &cast.assignment.member;
                task.fault =
                    Some(fault!(Setup, "小组里没有「{name}」（member not found）", "member not found: {name}"));
            }
            // A task in a worktree may take on the checks of work that lands before it.
            let check = (!cast.checks.is_empty() || cast.terms.isolated).then_some(Step::Check);
            let reviews = reviewers.iter().map(|(gate, _)| Step::Review { gate: *gate });
            specs.push(Spec {
                first: cast.worker.as_ref().map(|_| Step::Work),
                after: task.view.after.clone(),
                gates: check.into_iter().chain(reviews).chain(cast.terms.isolated.then_some(Step::Land)).collect(),
                max_rework,
            });
            cast.reviewers = reviewers;
        }
        specs
    }

    fn reviewers(&self, worker: &Seat) -> Vec<(Gate, Seat)> {
        let (group, seats) = (&self.charter.group, &self.crew.seats);
        let commander = self.crew.on_duty(Duty::Commander).filter(|_| group.wants_final_review());
        let reviewer = self.crew.on_duty(Duty::Reviewer);
        let first = if worker.speaks() {
            reviewer.or(Some(worker))
        } else {
            let chosen = seats.iter().find(|seat| group.reviewer_id.as_ref() == Some(&seat.member.id) && seat.speaks());
            chosen.or(reviewer).or(seats.iter().find(|seat| seat.member.kind == Kind::Claude))
        };
        let overruled = commander.is_some() && self.charter.settings.authoritative_reviewer == Authority::Commander;
        let first = first.filter(|_| group.wants_first_review() && !overruled);
        [(Gate::First, first), (Gate::Final, commander)]
            .into_iter()
            .filter_map(|(gate, seat)| Some((gate, seat?.clone())))
            .collect()
    }

    fn warn_of_missing_programs(&mut self, worker: &Seat) {
        let Some(role) = &worker.role else { return };
        let Some(programs) = self.charter.missing.get(&role.id) else { return };
        let (role, programs) = (&role.name, programs.join(", "));
        let warning = text!(
            "「{role}」需要的 {programs} 没有安装（不在 PATH 里），相关步骤会做不了",
            "{role} needs {programs}, which is not on PATH, so the steps that use it cannot be done"
        );
        if !self.run.head.warnings.contains(&warning) {
            self.run.head.warnings.push(warning);
        }
    }
}
