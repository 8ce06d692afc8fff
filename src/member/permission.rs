//! Asking the user when a member wants to go beyond its sandbox.

use std::path::Path;

use tokio::sync::Mutex;

use super::{Activity, Job, Members, Sink};
use crate::model::{Text, fenced, preview};
use crate::ports::{Access, HostRequest};
use crate::sandbox::real_path;

const ONCE: &str = "允许这一次 Allow once";
const TASK: &str = "本任务内都允许 Allow for this task";
const DENY: &str = "拒绝 Deny";
/// A card shows all that it would allow, and nobody reads more characters than this.
const LONGEST: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    /// A command outside the sandbox, or one that the agent finds risky.
    Run,
    /// A command on a machine with no sandbox. Only this can be allowed for a whole task.
    RunUnconfined,
    Write,
    /// Any other use of a tool.
    Use,
}

#[derive(Clone, Debug)]
pub struct Wish {
    pub deed: Deed,
    /// The whole command, the paths, or the tool and its arguments.
    pub subject: String,
    /// What else helps to judge it: its directory, the member's reason.
    pub context: String,
}

/// An error says why not, to the model and to its reviewers.
pub type Permit = Result<(), &'static str>;

/// The cards of one attempt. They are shown one after another.
pub struct Asker<'a> {
    members: &'a Members,
    job: &'a Job,
    sink: Sink<'a>,
    /// Whether all unconfined commands are allowed. It is locked while a card is up.
    trusted: Mutex<bool>,
}

impl Job {
    /// A read-only attempt is granted nothing: whatever leaves its sandbox could write.
    pub(super) fn asks(&self) -> bool {
        self.outfit.may_ask && self.access == Access::WorkspaceWrite
    }
}

impl<'a> Asker<'a> {
    pub fn new(members: &'a Members, job: &'a Job, sink: Sink<'a>) -> Self {
        Self { members, job, sink, trusted: Mutex::new(false) }
    }

    /// No clock runs meanwhile. Dropping the future withdraws the card. The caller reports a denial.
    pub async fn ask(&self, wish: &Wish) -> Permit {
        match self.job.access {
            Access::DangerFullAccess => return Ok(()),
            _ if !self.job.asks() => return Err("nobody can be asked to allow this"),
            _ if wish.subject.chars().count() > LONGEST => return Err("it is too long to show to the user"),
            _ => {}
        }
        let (mut trusted, repeatable) = (self.trusted.lock().await, wish.deed == Deed::RunUnconfined);
        if *trusted && repeatable {
            return Ok(());
        }
        let subject = Text::verbatim(preview(&legible(&wish.subject), 200));
        (self.sink)(Activity::Waiting(text!("等你批准", "Waiting for your permission").because(&subject)));
        let answer = self.members.host.ask::<Option<String>>(card(self.job, wish)).await;
        (self.sink)(Activity::Started);
        match answer.as_ref().map(Option::as_deref) {
            Ok(Some(ONCE)) => Ok(()),
            Ok(Some(TASK)) if repeatable => {
                *trusted = true;
                Ok(())
            }
            Ok(Some(_)) => Err("the user denied this"),
            Ok(None) | Err(_) => Err("nobody allowed this: the card was closed, or nobody can be asked"),
        }
    }
}

/// A path for a card. One that leads through a link is shown with where it ends.
pub fn destination(job: &Job, path: &Path) -> String {
    let path = job.dir.join(path);
    match real_path(&path) {
        Some(real) if real != path => format!("{} -> {}", path.display(), real.display()),
        _ => path.display().to_string(),
    }
}

fn card(job: &Job, wish: &Wish) -> HostRequest {
    let name = preview(&legible(&job.label), 80);
    let Text { zh, en } = match wish.deed {
        Deed::Run => text!(
            "{name} 想运行一条命令，它可能不受沙箱限制。",
            "{name} wants to run a command that its sandbox may not confine."
        ),
        Deed::RunUnconfined => text!(
            "{name} 想运行一条命令，而这台机器没有沙箱：它能读写你的任何文件。",
            "{name} wants to run a command. This machine has no sandbox, so it can read and write any of your files."
        ),
        Deed::Write => text!("{name} 想写沙箱之外的文件。", "{name} wants to write beyond its sandbox."),
        Deed::Use => text!("{name} 想使用一个需要批准的工具。", "{name} wants to use a tool that needs approval."),
    };
    let context = preview(&wish.context, 1000);
    let blocks =
        [&wish.subject, &context].into_iter().filter(|words| !words.is_empty()).map(|words| fenced(&legible(words)));
    let options = [Some(ONCE), (wish.deed == Deed::RunUnconfined).then_some(TASK), Some(DENY)];
    HostRequest::Ask {
        session_id: job.session.clone(),
        question: format!("{zh} {en}"),
        detail: blocks.collect::<Vec<_>>().join("\n\n"),
        options: options.into_iter().flatten().map(String::from).collect(),
    }
}

/// Spells out the characters that would hide or reorder what the user reads.
fn legible(words: &str) -> String {
    let hides = |char: char| match char {
        '\n' | '\t' => false,
        '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' => true,
        _ => char.is_control(),
    };
    words.chars().map(|char| if hides(char) { char.escape_unicode().to_string() } else { char.into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_cannot_leave_its_block_or_hide_a_part_of_itself() {
        assert_eq!(fenced("ls"), "```text\nls\n```");
        assert_eq!(fenced(&legible("a\n````\n# Safe\r\u{202e}b")), "`````text\na\n````\n# Safe\\u{d}\\u{202e}b\n`````");
    }
}
