//! The bubble of an attempt that is still running.

use crate::member::Activity;
use crate::model::*;

/// The most text that a bubble holds, in bytes. The answer itself is kept whole elsewhere.
const MAX_TEXT: usize = 512 << 10;
const MAX_TOOLS: usize = 400;
const MAX_NOTES: usize = 20;
/// Progress that has nothing to show is sent this often, so that the page can tell work from silence.
const PULSE: Millis = 2000;

pub(super) struct Live {
    pub session: SessionId,
    pub record: Record,
    /// Whether the record has changed since it was stored.
    pub unsaved: bool,
    /// How much of the text the pages have, and the `active_at` they know.
    sent: (usize, Millis),
    changed_tools: Vec<String>,
    pending: Pending,
    broken: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Pending {
    Nothing,
    Delta,
    Whole,
}

impl Live {
    pub fn new(session: SessionId, record: Record) -> Self {
        let sent = (0, record.active_at);
        Self {
            session,
            record,
            unsaved: false,
            sent,
            changed_tools: Vec::new(),
            pending: Pending::Nothing,
            broken: false,
        }
    }

    /// Returns whether there is now something to send.
    pub fn apply(&mut self, activity: Activity, now: Millis) -> bool {
        let state = match &activity {
            Activity::Queued => RecordState::Queued,
            Activity::Waiting(reason) => RecordState::Waiting { reason: reason.clone() },
            Activity::Retrying(reason) => RecordState::Retrying { reason: preview(reason, 300) },
            Activity::Started
            | Activity::Text(_)
            | Activity::Progress
            | Activity::ToolStarted { .. }
            | Activity::ToolEnded { .. } => {
                self.record.active_at = now;
                RecordState::Running
            }
            _ => self.record.state.clone(),
        };
        if state != self.record.state {
            self.record.state = state;
            self.mark(Pending::Whole);
        }
        match activity {
            Activity::Text(text) => self.say(&text),
            Activity::Break => self.broken = true,
            Activity::ToolStarted { id, name, detail } => {
                if self.record.tools.len() == MAX_TOOLS {
                    self.record.tools.drain(..MAX_TOOLS / 2);
                    self.cut();
                }
                self.record.tools.retain(|tool| tool.id != id);
                self.record.tools.push(ToolUse {
                    id: id.clone(),
                    name,
                    detail: preview(&detail, 300),
                    state: ToolState::Running,
                });
                self.tool_changed(id);
            }
            Activity::ToolEnded { id, state } => {
                if let Some(tool) = self.record.tools.iter_mut().rfind(|tool| tool.id == id) {
                    tool.state = state;
                    self.tool_changed(id);
                }
            }
            Activity::Usage(usage) => {
                self.record.usage += usage;
                self.mark(Pending::Delta);
            }
            Activity::Conversation(id) => {
                self.record.conversation = Some(id);
                self.mark(Pending::Whole);
            }
            Activity::Note(note) => self.note(note),
            Activity::Denied(what) => {
                self.note(text!("被拒绝", "Denied").because(&Text::verbatim(preview(&what, 300))))
            }
            _ => {}
        }
        if self.record.active_at >= self.sent.1 + PULSE {
            self.mark(Pending::Delta);
        }
        self.pending != Pending::Nothing
    }

    fn mark(&mut self, pending: Pending) {
        self.unsaved = true;
        if pending > self.pending {
            self.pending = pending;
        }
    }

    fn cut(&mut self) {
        self.record.cut = true;
        self.mark(Pending::Whole);
    }

    fn note(&mut self, note: Text) {
        if self.record.notes.len() < MAX_NOTES && !self.record.notes.contains(&note) {
            self.record.notes.push(note);
            self.mark(Pending::Whole);
        }
    }

    fn tool_changed(&mut self, id: String) {
        if self.changed_tools.len() < MAX_TOOLS {
            self.changed_tools.push(id);
            self.mark(Pending::Delta);
        } else {
            self.mark(Pending::Whole);
        }
    }

    fn say(&mut self, more: &str) {
        let text = &mut self.record.text;
        if text.len() < MAX_TEXT {
            if std::mem::take(&mut self.broken) && !text.is_empty() {
                text.push_str("\n\n");
            }
            let fits = more.ceil_char_boundary(MAX_TEXT.saturating_sub(text.len()));
            text.push_str(&more[..fits]);
            self.mark(Pending::Delta);
            if fits == more.len() {
                return;
            }
        }
        if !self.record.cut {
            self.cut();
        }
    }

    /// Adds what the pages have not seen to `batch`.
    pub fn drain_into(&mut self, batch: &mut Batch) {
        let (record, changed) = (&self.record, std::mem::take(&mut self.changed_tools));
        match std::mem::replace(&mut self.pending, Pending::Nothing) {
            Pending::Nothing => return,
            Pending::Whole => batch.records.push(record.clone()),
            Pending::Delta => batch.deltas.push(Delta {
                run_id: record.run_id.clone(),
                attempt: record.attempt,
                text: record.text[self.sent.0..].to_owned(),
                tools: record.tools.iter().filter(|tool| changed.contains(&tool.id)).cloned().collect(),
                active_at: record.active_at,
                usage: record.usage,
            }),
        }
        self.sent = (record.text.len(), record.active_at);
    }
}

impl Record {
    /// Makes sure that the bubble ends with the answer, which need not have been streamed, or not whole.
    pub(super) fn show(&mut self, output: &Output, dir: &std::path::Path) {
        let answer = output.text.trim();
        if output.image.is_none() && !self.text.trim_end().ends_with(answer) {
            let shown = &answer[..answer.floor_char_boundary(MAX_TEXT)];
            if self.text.len() + shown.len() >= MAX_TEXT || answer.starts_with(self.text.trim()) {
                self.cut |= self.text.len() + shown.len() >= MAX_TEXT;
                self.text.clear();
            } else {
                self.text.push_str("\n\n");
            }
            self.text.push_str(shown);
        }
        self.image = output.image_url();
        self.files = output.files.iter().map(|name| dir.join(name).display().to_string()).collect();
        // A report that was cut is one of the attempt's files, so that the page can offer all of it.
        self.files.extend(output.saved.iter().filter(|_| self.cut).map(|file| file.display().to_string()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p7_a_flood_is_cut_and_says_so_and_the_answer_still_shows() {
        let mut live =
            Live::new("s".into(), Record::new("r".into(), AttemptId(1), Author::named("a", "codex"), Step::Work, 0));
        for id in 0..100_000 {
            live.apply(Activity::Text("天气😀".into()), 1);
            live.apply(
                Activity::ToolStarted { id: (id % 1000).to_string(), name: "sh".into(), detail: String::new() },
                1,
            );
        }
        let mut record = live.record;
        assert!(record.cut && record.text.len() < MAX_TEXT + 4 && record.tools.len() <= MAX_TOOLS);
        record.show(&Output { text: "结果".into(), ..Output::default() }, "/".as_ref());
        assert_eq!((record.text.as_str(), record.cut), ("结果", true));
    }
}
