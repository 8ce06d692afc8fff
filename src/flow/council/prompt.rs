//! What the commander and the members of a group are told.

use crate::flow::course::{Course, Prompt};
use crate::model::*;

/// How many of the run's other tasks a member is told about.
const NEIGHBOURS: usize = 40;

pub(super) const PLAN_FORM: &str = "Answer with the plan alone, as structured output if you have it, otherwise as one JSON object: \
    {\"summary\": …, \"staffing\": [{\"role\": …, \"kind\": …}, …], \"assignments\": [{\"key\": …, \"member\": …, \"task\": …, \"after\": [key, …], \"checks\": [command, …]}, …]}";

impl Course {
    fn lacking(&self, role: Option<&Role>) -> String {
        let programs = role.and_then(|role| self.charter.missing.get(&role.id));
        programs.map_or(String::new(), |programs| format!(" Not installed here: {}.", programs.join(", ")))
    }

    pub(super) fn plan_prompt(&self, task: &TaskState) -> Prompt {
        let about = |role: &Role| format!("{}{}", preview(&role.prompt, 100), self.lacking(Some(role)));
        let members = self.crew.seats.iter().map(|Seat { member, role, .. }| match role {
            Some(role) if role.duty.is_some() => {
                format!("- {} ({}): reviews; give it no task", member.name, member.kind)
            }
            Some(role) => format!("- {} ({}, {}): {}", member.name, role.name, member.kind, about(role)),
            None => format!("- {} ({})", member.name, member.kind),
        });
        let held = |role: &&Role| self.crew.seats.iter().any(|seat| seat.member.role_id.as_ref() == Some(&role.id));
        let roles = self.crew.roles().iter().filter(|role| role.duty.is_none() && !held(role));
        let roles =
            roles.map(|role| format!("- {} ({}): {}", role.name, role.kind.unwrap_or(Kind::Deepseek), about(role)));
        let kinds = self.charter.kinds.iter().map(|(kind, models)| format!("\n- {kind} {}", models.join(", ")));
        let kinds = format!("- deepseek (the default){}", kinds.collect::<String>());
        self.with_terms(Prompt::new("# Plan the work"))
            .part("The members:", "members", &members.collect::<Vec<_>>().join("\n"))
            .part(
                "Roles nobody holds. Name one as a task's member and it is staffed:",
                "roles",
                &roles.collect::<Vec<_>>().join("\n"),
            )
            .part("Kinds that are set up. Use staffing only to choose one for a role:", "kinds", &kinds)
            .part("The project's checks, which run on every task's work:", "checks", &self.terms(task.cast.worker).checks.join("\n"))
            .say(
                "Split the request into tasks. You may read the workspace first, but you cannot change it.\n\
                 - Tasks run at the same time, even several of one member. Give them different files.\n\
                 - If a task needs another's result, put that task's key in its `after`.\n\
                 - Where a shell command can show that a task is done, put it in the task's `checks`. It must exit 0 on \
                 that task's work alone. Repeat a project check there only if it fails now and the task is to mend it.\n\
                 - An image member draws one picture per task from the task's words alone, writes no files, and has no checks.\n\
                 - Every result is reviewed, so add no task for reviewing.",
            )
    }

    pub(super) fn work_prompt(&self, task: &TaskState, opening: Prompt) -> Prompt {
        let prompt = self.with_inputs(self.with_terms(opening.part("", "task", &task.view.task)), task);
        let others =
            self.run.work().filter(|other| other.view.id != task.view.id && !task.view.after.contains(&other.view.id));
        let others = others
            .take(NEIGHBOURS)
            .map(|other| format!("- {}: {}", other.view.member.name, preview(&other.view.task, 160)));
        let role = task.cast.worker.and_then(|seat| self.seat(seat).role.as_ref());
        let prompt = self.with_checks(prompt, task);
        prompt.part("Other tasks of this run. Leave them to their members:", "others", &others.collect::<Vec<_>>().join("\n")).say(&format!(
            "Do your task in the working directory, and do not commit.{} Your last message goes to the reviewers and \
             the user: say what you did, which files you changed, what you ran and saw, and what is not done.",
            self.lacking(role)
        ))
    }
}
