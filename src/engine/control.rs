//! What the user can do to runs beside stopping them: resume, tell a member, export.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Core, HttpReply, blocking};
use crate::flow::council::Order;
use crate::flow::course::Course;
use crate::flow::export;
use crate::flow::plan::Assignment;
use crate::model::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Tell {
    pub session_id: SessionId,
    pub text: String,
    /// Without it, `text` begins with `@name`, unless only one member is at work.
    pub member: Option<String>,
    pub run_id: Option<RunId>,
    pub task: Option<TaskId>,
}

pub(super) enum Told {
    /// The reply, which names the runs and tasks that it went to.
    Sent(Value),
    /// The member is idle, and this is its new turn.
    Idle(Order),
}

/// Whom a message is for, and the rest of it. Chinese puts no space after a name, so the longest that fits counts.
fn addressee(known: &[Author], member: Option<&str>, text: &str) -> Result<(MemberId, String)> {
    let (text, names) =
        (text.trim(), |author: &Author| [Some(author.id.0.clone()), Some(author.name.clone()), author.role.clone()]);
    let rest_after = |name: &str| match member {
        Some(member) => member.trim().eq_ignore_ascii_case(name).then_some(text),
        None => {
            let (start, rest) = text.strip_prefix(['@', '＠'])?.split_at_checked(name.len())?;
            let in_word = |char: char| char.is_ascii_alphanumeric();
            let whole = start.eq_ignore_ascii_case(name) && !(name.ends_with(in_word) && rest.starts_with(in_word));
            whole.then(|| rest.trim_start_matches([':', '：', ',', '，']).trim_start())
        }
    };
    let by = |rank: usize| {
        known.iter().filter_map(move |author| Some((rank, author, rest_after(names(author)[rank].as_ref()?)?)))
    };
    let found = (0..3).flat_map(by).min_by_key(|(rank, _, rest)| (rest.len(), *rank));
    match found {
        Some((_, _, "")) => Err(error!(BadArgs, "消息是空的", "The message is empty")),
        Some((_, author, rest)) => Ok((author.id.clone(), rest.into())),
        None => {
            let mut names: Vec<_> = known.iter().map(|author| format!("@{}", author.name)).collect();
            names.sort();
            names.dedup();
            let names = names.join(", ");
            Err(error!(UnknownMember, "请指明一位成员：{names}", "Name one of the members: {names}"))
        }
    }
}

impl Core {
    /// Steers a member that is at work in one of the session's runs.
    pub(super) async fn tell(self: &Arc<Self>, from: Party, asked: Tell) -> Result<Told> {
        let (session, snapshot) = (&asked.session_id, self.fresh().await);
        let mut runs: Vec<_> = self.runs_of(Some(session)).into_iter().map(|run| run.id).collect();
        let (own, named) = (session.clone(), asked.run_id.clone());
        let stored = self
            .read_runs(move |tables| named.map_or_else(|| tables.team_of(&own, "".as_ref()), |id| tables.head(&id)));
        match (stored.await?.map(|head| head.view).filter(|view| view.session_id == *session), &asked.run_id) {
            (None, Some(id)) => return Err(error!(NotFound, "这个会话没有任务 {id}", "This session has no run {id}")),
            (Some(view), Some(_)) if view.status == RunStatus::Done && view.way == Way::Council => runs.clear(),
            (Some(view), Some(_)) => runs = vec![view.run_id],
            (team, None) => runs.extend(team.map(|team| team.run_id).filter(|id| !runs.contains(id))),
        }
        if asked.task.is_some() && asked.run_id.is_none() {
            return Err(error!(BadArgs, "给了 task 就要给 runId", "A task needs its runId"));
        }
        let group = self.group_of(&snapshot, session);
        let seat = |member: &Member| Seat::new(member.clone(), snapshot.roster.role_of(member).cloned()).author();
        let (mut known, mut working) = (Vec::new(), BTreeSet::new());
        for id in &runs {
            let (present, acting) = self.look(id, |course| Ok(course.company())).await?;
            known.extend(present);
            working.extend(acting);
        }
        known.extend(group.iter().flat_map(|group| snapshot.roster.members_of(group)).map(seat));
        let only = working.pop_first().filter(|_| working.is_empty() && !asked.text.trim().starts_with(['@', '＠']));
        let named = asked.member.filter(|name| !name.trim().is_empty()).or(only.map(|id| id.0));
        let (member, text) = addressee(&known, named.as_deref(), &asked.text)?;
        let name = known.iter().find(|author| author.id == member).map_or("", |author| &author.name);

        let mut sent = Vec::new();
        for id in runs {
            let (member, text) = (member.clone(), text.clone());
            // A refusal, so that a stored run in which the member has no part is not taken up.
            let absent = error!(NotParticipant, "不在其中", "It has no part in it");
            match self.act(&id, move |course| course.tell(from, &member, asked.task, &text)?.ok_or(absent)).await {
                Ok(tasks) => sent.push(json!({"runId": id, "tasks": tasks})),
                Err(refusal) if refusal.code == Code::NotParticipant || !sent.is_empty() => {}
                Err(refusal) => return Err(refusal),
            }
        }
        if !sent.is_empty() {
            return Ok(Told::Sent(json!({"ok": true, "via": "mailbox", "memberName": name, "runs": sent})));
        }
        // One that was staffed for a run is staffed again by its role.
        let member = if snapshot.roster.member(&member).is_ok() { member.0 } else { name.into() };
        group.ok_or_else(|| {
            error!(Conflict, "{name} 现在没有任务可接收这条消息", "{name} has no task just now to take this message")
        })?;
        Ok(Told::Idle(Order {
            assignments: Some(vec![Assignment { member, task: text, ..Assignment::default() }]),
            staffing: None,
        }))
    }

    /// `POST /runs/tell`
    pub(super) async fn tell_as_user(self: &Arc<Self>, asked: Tell) -> Result<Value> {
        let (session, request) = (asked.session_id.clone(), asked.text.trim().to_owned());
        self.open_session(&session, false).await?;
        Ok(match self.tell(Party::User, asked).await? {
            Told::Sent(reply) => reply,
            Told::Idle(order) => {
                let head = RunHead::new(session.clone(), self.own_group(&session).await?.id, request, now());
                let run = self.begin(head, order, &self.closing).await?;
                json!({"ok": true, "via": "run", "runs": [{"runId": run.id, "tasks": ["t1"]}]})
            }
        })
    }

    /// With `autoResume`, takes up the runs that were cut short while it was on.
    pub(super) async fn resume_due(self: &Arc<Self>) {
        if self.headless || !self.snapshot().settings.auto_resume {
            return;
        }
        for id in self.read(|tables| tables.due_to_resume()).await.unwrap_or_default() {
            if let Err(cause) = self.act(&id, Course::resume).await {
                self.host.log(format!("{id} could not be resumed: {cause}"));
            }
        }
    }

    pub(super) async fn export(self: &Arc<Self>, id: RunId, format: &str, lang: Lang) -> Result<HttpReply> {
        let (is_json, content_type) = match format {
            "md" => (false, "text/markdown; charset=utf-8"),
            "json" => (true, "application/json; charset=utf-8"),
            _ => return Err(error!(BadArgs, "format 只能是 md 或 json", "format must be md or json")),
        };
        let wanted = id.clone();
        let round = self.read_runs(move |tables| tables.find_round(&wanted)).await?;
        let mut round = round.ok_or_else(|| error!(NotFound, "没有 id 为 {id} 的任务", "No run has the id {id}"))?;
        self.feed.refresh(&mut round.records);
        let text = blocking(move || {
            Ok(if is_json { format!("{:#}\n", export::json(&round)) } else { export::markdown(&round, lang) })
        });
        Ok(HttpReply::Download { name: format!("{id}.{format}"), content_type: content_type.into(), body: text.await? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_where_the_longest_known_one_does() {
        let known = ["代码", "代码审查", "al", "Al Smith"].map(|name| Author::named(name, "codex"));
        let read = |text| {
            addressee(&known, None, text).map(|(id, rest)| format!("{id}|{rest}")).map_err(|refusal| refusal.code)
        };
        for (text, expected) in
            [("@代码改一下", "代码|改一下"), ("＠代码审查：看看", "代码审查|看看"), ("@al smith, go", "Al Smith|go")]
        {
            assert_eq!(read(text), Ok(expected.into()));
        }
        assert_eq!(
            ["@alice hi", "hi", "@al "].map(read),
            [Code::UnknownMember, Code::UnknownMember, Code::BadArgs].map(Err)
        );
    }
}
