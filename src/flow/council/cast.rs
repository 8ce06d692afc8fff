//! Turns assignments into tasks, and says who works on each and who reviews it.

use super::Order;
use crate::config::Authority;
use crate::flow::course::{Course, Draft};
use crate::flow::plan::{self, Assignment, Link};
use crate::model::*;

impl Course {
    /// Gives a new council run its first tasks.
    pub fn convene(&mut self, order: Order) -> Result<()> {
        order.staffing.iter().flatten().for_each(|item| self.crew.staff(item));
        match order.assignments.filter(|assignments| !assignments.is_empty()) {
            None => self.add_planning(),
            Some(assignments) => plan::link(&assignments).map(|links| self.offer_work(assignments, links)),
        }
    }

    fn add_planning(&mut self) -> Result<()> {
        if self.run.head.view.request.trim().is_empty() {
            return Err(error!(
                BadArgs,
                "需要 request（用户的需求）或 assignments（分工）", "Give a request, or assignments"
            ));
        }
        let Some(commander) = self.crew.on_duty(Duty::Commander) else {
            let reason = text!(
                "小组里没有担任「指挥」的成员。请在「小组」页指定一位，或直接给出 assignments",
                "No member of the group is its commander. Choose one in the Council tab, or give assignments"
            );
            self.run.head.plan_failure = Some(PlanFailure { raw: String::new(), reason });
            return Ok(());
        };
        self.run.head.planner = Some(self.author(commander));
        let cast = Cast { worker: Some(commander), ..Cast::default() };
        self.add([Draft { key: "plan".into(), cast, planning: true, ..Draft::default() }]);
        Ok(())
    }

    pub(super) fn add_work(&mut self, assignments: Vec<Assignment>, links: Vec<Link>) {
        let first = self.run.tasks.len();
        let workers: Vec<_> = assignments.iter().map(|assignment| self.crew.assign(&assignment.member)).collect();
        let mut drafts = Vec::new();
        for ((assignment, Link { key, after }), worker) in assignments.iter().zip(links).zip(workers) {
            let after = after.into_iter().map(|place| TaskId(first + place)).collect();
            let cast = self.cast(&key, assignment, worker);
            drafts.push(Draft { key, task: assignment.task.clone(), after, cast, ..Draft::default() });
        }
        self.add(drafts);
        for (task, Assignment { member: name, .. }) in self.run.tasks[first..].iter_mut().zip(assignments) {
            let reviews_itself = |worker| task.cast.reviewers.contains(&(Gate::First, worker));
            task.self_reviewed = task.cast.worker.is_some_and(reviews_itself);
            if task.cast.worker.is_none() {
                task.view.member = Author::named(&name, "unknown");
                task.fault =
                    Some(fault!(Setup, "小组里没有「{name}」（member not found）", "member not found: {name}"));
            }
        }
    }

    fn cast(&mut self, key: &str, assignment: &Assignment, worker: Option<SeatId>) -> Cast {
        let mut checks = self.checks_with(worker, assignment.checks.as_deref().unwrap_or_default());
        if worker.is_some_and(|seat| !self.seat(seat).speaks()) {
            let warning = text!(
                "「{key}」只出图、不改文件，没有运行它的 checks",
                "\"{key}\" draws a picture and changes no file, so its checks were not run"
            );
            self.run
                .head
                .warnings
                .extend(checks.iter().any(|check| check.source == CheckSource::Task).then_some(warning));
            checks.clear();
        }
        worker.into_iter().for_each(|worker| self.warn_of_missing_programs(worker));
        Cast {
            worker,
            reviewers: self.reviewers(worker),
            checks,
            max_rework: self.charter.group.reworks(),
            style: assignment.style.clone(),
            reference: assignment.reference.clone(),
            ..Cast::default()
        }
    }

    /// A task that names nobody has reviewers too, for when the user gives it a member.
    fn reviewers(&self, worker: Option<SeatId>) -> Vec<(Gate, SeatId)> {
        let (group, crew) = (&self.charter.group, &self.crew);
        let commander = crew.on_duty(Duty::Commander).filter(|_| group.wants_final_review());
        let reviewer = crew.on_duty(Duty::Reviewer);
        let first = if worker.is_none_or(|seat| self.seat(seat).speaks()) {
            reviewer.or(worker)
        } else {
            let chosen = crew.find(|seat| group.reviewer_id.as_ref() == Some(&seat.member.id) && seat.speaks());
            chosen.or(reviewer).or(crew.find(|seat| seat.member.kind == Kind::Claude))
        };
        let overruled = commander.is_some() && self.charter.settings.authoritative_reviewer == Authority::Commander;
        let first = first.filter(|_| group.wants_first_review() && !overruled);
        [(Gate::First, first), (Gate::Final, commander)]
            .into_iter()
            .filter_map(|(gate, seat)| Some((gate, seat?)))
            .collect()
    }

    fn warn_of_missing_programs(&mut self, worker: SeatId) {
        let Some(role) = &self.seat(worker).role else { return };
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
