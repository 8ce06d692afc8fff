//! From a brief to a member's job, and from its answer to a report.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::attempt::{Context, Ended};
use super::blocking;
use super::budget::Allowance;
use super::chain::Witness;
use super::desk::Desk;
use super::served::{Caller, Post, Served};
use super::site::{inside, real_directory};
use crate::config::usable_proxy;
use crate::member::{Activity, Answer, Job, Limits, Outfit};
use crate::model::*;
use crate::ports::Access;
use crate::sandbox::Bounds;
use crate::store::{Memory, files};

/// A report longer than this many bytes is also saved as a file.
const LONG_REPORT: usize = 16_000;
const MAX_FILES: usize = 100;
const MAX_DENIALS: usize = 20;
/// Room for both the command and the reason, which comes last.
const DENIAL_CHARS: usize = 500;
const MAX_COMMANDS: usize = 200;

/// What an attempt reports that its bubble does not hold.
#[derive(Default)]
struct Seen {
    conversation: Option<ConversationId>,
    wrote: Vec<PathBuf>,
    denied: Vec<String>,
    heard: Vec<AttemptId>,
    commands: VecDeque<CommandRun>,
}

impl Context<'_> {
    pub(super) async fn ask_member(&self, desk: &mut Desk, ended: &mut Ended) -> Result<(), Fault> {
        let seat = &self.brief.seat;
        let _lead = match seat.member.kind == Kind::Deepseek && seat.kit.served.iter().any(|tool| tool == "team_run") {
            true => {
                self.show(Activity::Queued);
                self.stop.run_until_cancelled(self.core.leads.acquire()).await
            }
            false => None,
        };
        let allowance = Allowance::take(self).await;
        let done = match allowance.stop.is_cancelled() {
            true => Err(Fault::cancelled()),
            false => self.take_turn(desk, ended, &allowance).await,
        };
        ended.report.paused = done.as_ref().is_err_and(|fault| allowance.explains(fault));
        done
    }

    async fn take_turn(&self, desk: &mut Desk, ended: &mut Ended, allowance: &Allowance<'_>) -> Result<(), Fault> {
        let (brief, report) = (self.brief, &mut ended.report);
        let standing = self.setting.standing;
        let (mut job, memory) = self.stop.run_until_cancelled(self.prepare()).await.ok_or_else(Fault::cancelled)??;
        let witness = self.chain_witness().await;
        let writes_files = self.may_write() && brief.seat.speaks() && !self.site.read_only;
        if writes_files {
            desk.open(self, memory.slot.as_deref().filter(|_| standing)).await?;
        }
        let root = desk.dir(self);
        let folder = root.join(self.folder);
        // A folder with no file that git sees is not in a worktree. If it cannot be made, the next line says so.
        let _ = tokio::fs::create_dir_all(&folder).await;
        (job.dir, job.env) = (real_directory(&folder)?, desk.env(self));
        if job.dir != folder {
            let folder = self.folder.display();
            return Err(fault!(Setup, "{folder} 变成了一个链接", "{folder} has become a link"));
        }
        let (fit, slot) = (Some(fit_of(&job, brief.standing)), desk.slot.as_ref().map(|slot| slot.name().to_owned()));
        let own = memory.conversation.filter(|_| standing && memory.fit == fit);

        let mut continued = brief.continued.clone().or(own.zip(Some(brief.prompt.clone())));
        if let Some((grounds, more)) = Box::pin(self.ground(&mut job)).await {
            continued.iter_mut().for_each(|(_, prompt)| prompt.extend(["\n\n", &more]));
            report.grounds = Some(grounds);
        }
        let (answer, seen) = self.converse(&job, allowance, continued, witness.as_ref()).await;
        if let Some(witness) = &witness {
            witness.finish().await;
        }
        report.conversation.clone_from(&seen.conversation);
        ended.memory = Memory { conversation: seen.conversation.clone(), fit, slot, ..Memory::default() };
        (report.heard, report.evidence.commands) = (seen.heard, seen.commands.into());
        if writes_files {
            desk.measure(self, report).await?;
        }
        let (Answer { text, structured, image }, diff) = (answer?, std::mem::take(&mut report.output.diff));
        (report.structured, report.output) =
            (structured, Output { text, image, diff, denied: seen.denied, ..Output::default() });
        if brief.step.is_work() {
            let changed = report.evidence.changes.iter().flat_map(|changes| {
                changes.files.iter().map(|file| &file.path).chain(changes.ignored.iter().map(|file| &file.path))
            });
            let touched = changed.map(|path| root.join(path)).chain(seen.wrote).collect();
            let (output, bounds) =
                (std::mem::take(&mut report.output), Bounds::new(&job.dir, job.access, &self.core.paths));
            let (file, in_slot) =
                (self.core.paths.reports().join(format!("{}-{}.md", self.key.0, brief.attempt.0)), desk.slot.is_some());
            report.output = blocking(move || complete(output, touched, &bounds, &root, in_slot, file)).await?;
        }
        Ok(())
    }

    /// Continues a conversation if there is one and the member's agent still has it. Otherwise `job` starts a new one.
    async fn converse(
        &self,
        job: &Job,
        allowance: &Allowance<'_>,
        continued: Option<(ConversationId, String)>,
        witness: Option<&Witness>,
    ) -> (Result<Answer, Fault>, Seen) {
        let (members, seen) = (&self.core.members, Mutex::new(Seen::default()));
        let mention = |words: &str| self.brief.writes().then(|| self.site.writers.mention(self.brief.task, words));
        let sink = |activity: Activity| {
            witness.inspect(|witness| witness.see(&activity));
            match &activity {
                Activity::Conversation(id) => seen.lock().conversation = Some(id.clone()),
                Activity::ToolStarted { detail, .. } => _ = mention(detail),
                Activity::Wrote(path) => {
                    mention(&path.to_string_lossy());
                    push_new(&mut seen.lock().wrote, path.clone(), MAX_FILES);
                }
                Activity::Denied(what) => push_new(&mut seen.lock().denied, preview(what, DENIAL_CHARS), MAX_DENIALS),
                Activity::Heard(id) => seen.lock().heard.push(*id),
                Activity::Ran { command, exit_code, .. } => {
                    let commands = &mut seen.lock().commands;
                    commands.push_back(CommandRun { command: head(command, 1000).into(), exit_code: *exit_code });
                    commands.drain(..commands.len().saturating_sub(MAX_COMMANDS));
                }
                _ => {}
            }
            allowance.hear(&activity);
            self.show(activity);
        };
        if let Some((conversation, prompt)) = continued {
            seen.lock().conversation = Some(conversation.clone());
            let answer = members
                .run(&Job { conversation: Some(conversation), prompt, ..job.clone() }, &sink, &allowance.stop)
                .await;
            if !answer.as_ref().is_err_and(|fault| fault.cause == Cause::UnknownConversation) {
                return (answer, seen.into_inner());
            }
            seen.lock().conversation = None;
            self.show(Activity::Note(text!(
                "原来的会话已无法继续，已带着摘要重新开始",
                "The earlier conversation cannot be continued, so the member starts afresh with its digest"
            )));
        }
        let answer = members.run(job, &sink, &allowance.stop).await;
        (answer, seen.into_inner())
    }

    /// Where no copy can be made, a member that may change only a copy changes nothing.
    fn may_write(&self) -> bool {
        self.brief.writes() && (self.brief.footing != Footing::Throwaway || self.isolated().is_some())
    }

    fn outfit(&self) -> Outfit {
        let (brief, kit) = (self.brief, self.brief.seat.kit.clone());
        let post =
            brief.seat_id.map(|seat| Post { run: self.key.0.clone(), task: brief.task, attempt: brief.attempt, seat });
        let caller = Caller { session: self.scene.session.clone(), call_id: None, turn: None, member: post };
        let served = Served { core: self.core.clone(), caller, names: kit.served.clone() };
        let (settings, works) =
            (&self.site.settings, brief.step.is_work() && brief.seat.speaks() && !self.site.read_only);
        Outfit {
            toolbox: (!kit.served.is_empty()).then(|| Arc::new(served) as _),
            inbox: Some(self.setting.inbox.clone()),
            may_ask: self.may_write()
                && brief.footing != Footing::Throwaway
                && !self.core.headless
                && settings.permission_cards,
            has_fallback: brief.has_fallback,
            patience: settings.endpoint_patience(),
            mcp: settings.mcp_servers.chosen(brief.seat.member.mcp.iter().flatten().filter(|_| works)),
            kit,
        }
    }

    /// The job as for a new conversation in the site itself, and what the member remembers.
    async fn prepare(&self) -> Result<(Job, Memory), Fault> {
        let (core, brief, settings) = (self.core, self.brief, &self.site.settings);
        let (member, kind) = (&brief.seat.member, brief.seat.member.kind);
        let access = if self.may_write() { self.access().await? } else { Access::ReadOnly };
        let endpoint = core.keyring(&core.snapshot()).endpoint(kind, brief.author.provider.as_deref()).await?;
        let wire = &settings.codex_wire_api;
        if kind == Kind::Codex && endpoint.is_some() && wire != "responses" {
            return Err(fault!(
                Setup,
                "Codex 只支持 responses 协议，而 codexWireApi 是 {wire}。只支持 chat completions 的中转站，请在 DSH 里添加为提供方，再让 deepseek（内建）成员使用它",
                "Codex speaks only the responses protocol, but codexWireApi is {wire}. Add a chat completions relay to DSH as a provider, and use a deepseek (built-in) member on it"
            ));
        }
        let (id, session) = (member.id.clone(), self.scene.session.clone());
        let memory = match brief.remembers || self.setting.standing {
            true => core.write(move |tables| tables.recall(&id, &session)).await?,
            false => Memory::default(),
        };
        let reference = brief.reference.as_ref().map(|name| self.reference(name)).transpose()?;
        let job = Job {
            kind,
            label: member.name.clone(),
            session: self.scene.session.clone(),
            model: brief.author.model.clone(),
            provider: brief.author.provider.clone(),
            endpoint,
            launch: member.launch(),
            login_home: settings.codex_home.clone(),
            proxy: usable_proxy(settings.proxy_url.as_deref().filter(|_| kind != Kind::Deepseek), &core.host).await,
            persona: brief.persona.clone(),
            prompt: brief.opening(memory.digest.as_deref().filter(|_| settings.memory_inject)),
            images: brief.images.iter().cloned().chain(reference).collect(),
            schema: brief.schema.clone(),
            dir: self.site.dir.clone(),
            env: Default::default(),
            access,
            conversation: None,
            outfit: self.outfit(),
            limits: Limits {
                idle: settings.idle_limit(),
                hard: settings.hard_limit(),
                deadline: match (kind, brief.step) {
                    (Kind::Image, _) => Some(settings.image_deadline()),
                    (_, Step::Review { .. }) => Some(settings.review_deadline()),
                    _ => None,
                },
            },
        };
        Ok((job, memory))
    }

    /// A reference is uploaded, so it must be one of our own pictures or a file in the member's directory.
    fn reference(&self, name: &str) -> Result<PathBuf, Fault> {
        let (images, dir) = (self.core.paths.images(), &self.site.dir);
        let own = images.join(name.rsplit_once(IMAGE_ROUTE).map_or(name, |(_, file)| file));
        inside(&own, &images).or_else(|| inside(&dir.join(name), dir)).filter(|file| file.is_file()).ok_or_else(|| {
            fault!(
                Setup,
                "参考图 {name} 既不是之前生成的图片，也不是工作目录里的文件",
                "The reference {name} is neither a generated picture nor a file in the working directory"
            )
        })
    }
}

/// A CLI's conversation goes on under any model and in any directory. A host subagent follows its member there only
/// where the conversation is all that the member is, and to another provider only where the user routes it.
fn fit_of(job: &Job, anywhere: bool) -> String {
    match job.kind {
        Kind::Deepseek if job.outfit.kit.routed_as.is_some() => job.kind.to_string(),
        Kind::Deepseek if anywhere => format!("deepseek {:?}", job.provider),
        Kind::Deepseek => format!("deepseek {:?} {:?} {}", job.provider, job.model, job.dir.display()),
        kind => kind.to_string(),
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T, most: usize) {
    if list.len() < most && !list.contains(&item) {
        list.push(item);
    }
}

/// Lists the files that the member touched or names, and saves a long report.
fn complete(
    mut output: Output,
    touched: Vec<PathBuf>,
    bounds: &Bounds,
    root: &Path,
    in_slot: bool,
    file: PathBuf,
) -> Result<Output> {
    if in_slot {
        // The slot's path means nothing to anyone else, and holds another task's files tomorrow.
        output.text = output.text.replace(&format!("{}{}", root.display(), std::path::MAIN_SEPARATOR), "");
    }
    let words = head(&output.text, 50_000)
        .split(|char: char| char.is_whitespace() || "`'\"()[]<>*,;:，。；：、（）「」“”".contains(char));
    let named =
        words.map(|word| Path::new(word.trim_end_matches('.'))).filter(|word| word.extension().is_some()).take(500);
    for path in
        touched.iter().map(PathBuf::as_path).chain(named).filter_map(|path| inside(&bounds.dir.join(path), root))
    {
        if let Some(name) = path.strip_prefix(root).ok().filter(|_| path.is_file() && bounds.check_read(&path).is_ok())
        {
            push_new(&mut output.files, name.display().to_string(), MAX_FILES);
        }
    }
    if output.text.len() > LONG_REPORT {
        files::replace(&file, output.text.as_bytes())?;
        output.saved = Some(file);
    }
    Ok(output)
}
