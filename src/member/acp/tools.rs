//! An agent's tool calls, and its requests for permission to make them.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Value, json};
use uuid::Uuid;

use super::wire::{Permission, ToolCall};
use crate::member::Activity;
use crate::member::cli::Report;
use crate::model::Grant;

/// Where agents put a command's exit code in `rawOutput`. The protocol leaves that open.
const EXIT_CODES: [&str; 3] = ["/metadata/exit", "/exit_code", "/exitCode"];

#[derive(Default)]
pub struct Calls {
    /// By the agent's id. One that has ended is `None`, so that it is reported once.
    known: HashMap<String, Option<ToolCall>>,
}

impl Calls {
    pub fn is_new(&self, call: &ToolCall) -> bool {
        self.known.get(&call.tool_call_id).is_none_or(|old| old.is_none() && call.status.as_deref() == Some("pending"))
    }

    pub fn update(&mut self, report: &mut Report, news: ToolCall) {
        report.send(Activity::Progress);
        let id = news.tool_call_id.clone();
        if !self.is_new(&news) && matches!(self.known.get(&id), Some(None)) {
            return;
        }
        let call = self.merge(news);
        match call.status.as_deref() {
            // Its arguments may still be on their way.
            None | Some("pending") if call.command().is_none() => {}
            Some(status @ ("completed" | "failed")) => {
                call.end(report, status == "completed");
                self.known.insert(id, None);
            }
            _ => call.start(report),
        }
    }

    /// The sandbox is around the whole agent and no answer widens it, so there is nothing for the user to decide.
    pub fn permit(&mut self, report: &mut Report, asked: Permission) -> Value {
        let (id, kit) = (asked.tool_call.tool_call_id.clone(), &report.job.outfit.kit);
        let call = self.merge(asked.tool_call);
        call.start(report);
        let allowed = call.grant().is_none_or(|grant| kit.grants(grant));
        if !allowed {
            report.denied(&call.tool_call_id, "this role does not have that tool");
            self.known.insert(id, None);
        }
        // An agent may store a standing answer, which would then hold for other roles.
        let kinds: &[&str] = if allowed { &["allow_once", "allow_always"] } else { &["reject_once"] };
        match kinds.iter().find_map(|kind| asked.options.iter().find(|option| option.kind == *kind)) {
            Some(option) => json!({"outcome": "selected", "optionId": option.option_id}),
            None => json!({"outcome": "cancelled"}),
        }
    }

    /// Ends the calls of a cancelled turn, of which an agent may say no more.
    pub fn abandon(&mut self, report: &mut Report) {
        for call in self.known.values_mut().filter_map(Option::take) {
            report.command_ended(&call.tool_call_id, None, "");
            report.tool_ended(&call.tool_call_id, false, None);
        }
    }

    fn merge(&mut self, news: ToolCall) -> &ToolCall {
        let slot = self.known.entry(news.tool_call_id).or_default();
        let old = slot.take().unwrap_or_else(|| {
            // Some relays give every call the same id.
            ToolCall { tool_call_id: Uuid::new_v4().to_string(), ..ToolCall::default() }
        });
        slot.insert(ToolCall {
            tool_call_id: old.tool_call_id,
            title: news.title.or(old.title),
            name: news.name.or(old.name),
            kind: old.kind.filter(|kind| kind != "other").or(news.kind),
            status: news.status.or(old.status),
            content: news.content.or(old.content),
            locations: news.locations.filter(|places| !places.is_empty()).or(old.locations),
            raw_input: news.raw_input.or(old.raw_input),
            raw_output: news.raw_output.or(old.raw_output),
        })
    }
}

impl ToolCall {
    fn grant(&self) -> Option<Grant> {
        match self.kind.as_deref()? {
            "read" => Some(Grant::Read),
            "search" => Some(Grant::Search),
            "edit" | "delete" | "move" => Some(Grant::Write),
            "execute" => Some(Grant::Shell),
            "fetch" => Some(Grant::Web),
            _ => None,
        }
    }

    fn command(&self) -> Option<&str> {
        self.raw_input.as_ref()?["command"].as_str()
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let diffs = self.content.iter().flatten().filter(|item| item["type"] == "diff");
        let located = self.locations.iter().flatten().map(|place| place.path.clone());
        located.chain(diffs.filter_map(|diff| diff["path"].as_str().map(PathBuf::from)))
    }

    fn detail(&self, report: &Report) -> String {
        let file = self.paths().next().filter(|_| matches!(self.grant(), Some(Grant::Read | Grant::Write)));
        let file = file.map(|file| file.strip_prefix(&report.job.dir).unwrap_or(&file).display().to_string());
        report.scrub(self.command().or(file.as_deref()).or(self.title.as_deref()).unwrap_or_default())
    }

    fn start(&self, report: &mut Report) {
        let name = self.name.as_deref().or(self.kind.as_deref()).filter(|name| *name != "other").unwrap_or("tool");
        let (id, detail) = (&self.tool_call_id, self.detail(report));
        match self.grant() {
            Some(Grant::Shell) => report.command_started(id, name, &detail),
            _ => report.tool_started(id, name, &detail),
        }
    }

    fn end(&self, report: &mut Report, completed: bool) {
        self.start(report);
        let texts: Vec<_> = self.content.iter().flatten().filter_map(|item| item["content"]["text"].as_str()).collect();
        let output = report.scrub(&texts.join("\n"));
        let ran = self.grant() == Some(Grant::Shell);
        let code = |place: &&str| self.raw_output.as_ref()?.pointer(place)?.as_i64()?.try_into().ok();
        let exit_code: Option<i32> = EXIT_CODES.iter().find_map(code).filter(|_| ran);
        let ok = completed && exit_code.is_none_or(|code| code == 0);
        // A file that was read may hold the words of a refusal.
        let refusal = report.refusal_in(&output, ok).filter(|_| ran || !ok);
        report.command_ended(&self.tool_call_id, exit_code, &output);
        // Without an exit code, a refusal is all that is known of how a command went.
        report.tool_ended(&self.tool_call_id, ok && (exit_code.is_some() || refusal.is_none()), refusal);
        if ok && self.grant() == Some(Grant::Write) {
            let mut paths: Vec<_> = self.paths().map(|path| report.job.dir.join(path)).collect();
            paths.dedup();
            paths.into_iter().for_each(|path| report.send(Activity::Wrote(path)));
        }
    }
}
