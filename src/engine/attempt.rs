//! From a brief to a member's job, and from its answer to a report.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Core, blocking};
use crate::config::{Settings, usable_proxy};
use crate::flow::council::{Brief, Report};
use crate::member::{Activity, Answer, Job, Limits};
use crate::model::*;
use crate::ports::{Access, HostRequest, HostSession};
use crate::sandbox::Bounds;
use crate::store::{Memory, files};

/// A report longer than this many bytes is also saved as a file.
const LONG_REPORT: usize = 16_000;
const MAX_FILES: usize = 100;
const MAX_DENIALS: usize = 20;

/// What all attempts of a run share.
pub(super) struct Scene {
    pub run: RunId,
    pub session: SessionId,
    /// Absent for a run that a script started outside any session of the host.
    pub workspace: Option<PathBuf>,
    /// The directory of members that have none of their own.
    pub dir: PathBuf,
    pub settings: Settings,
}

pub(super) struct Ended {
    pub report: Report,
    /// What its conversation was started with.
    pub fit: Option<String>,
}

/// What an attempt reports that its bubble does not hold.
#[derive(Clone, Default)]
struct Seen {
    conversation: Option<ConversationId>,
    wrote: Vec<PathBuf>,
    denied: Vec<String>,
}

impl Core {
    /// With `standing`, the attempt may continue the member's own conversation in this session.
    pub(super) async fn attempt(
        self: &Arc<Self>,
        scene: &Scene,
        brief: &Brief,
        standing: bool,
        stop: &CancellationToken,
    ) -> Ended {
        let (key, seen) = ((scene.run.clone(), brief.attempt), Mutex::new(Seen::default()));
        let sink = |activity: Activity| match activity {
            Activity::Conversation(id) => seen.lock().conversation = Some(id),
            Activity::Wrote(path) => push_new(&mut seen.lock().wrote, path, MAX_FILES),
            activity => {
                if let Activity::Denied(what) = &activity {
                    push_new(&mut seen.lock().denied, preview(what, 300), MAX_DENIALS);
                }
                self.feed.report(&key, activity);
            }
        };
        let (mut fit, mut structured) = (None, None);
        let result = async {
            let (mut job, memory) =
                stop.run_until_cancelled(self.prepare(scene, brief)).await.ok_or_else(Fault::cancelled)??;
            let afresh = std::mem::take(&mut job.prompt);
            let own = memory.conversation.filter(|_| standing && memory.fit == Some(fit_of(&job)));
            let continued = brief.continued.clone().or_else(|| own.zip(Some(brief.prompt.clone())));
            fit = Some(fit_of(&job));
            let mut answer = None;
            if let Some((conversation, prompt)) = continued {
                seen.lock().conversation = Some(conversation.clone());
                let job = Job { conversation: Some(conversation), prompt, ..job.clone() };
                answer = Some(self.members.run(&job, &sink, stop).await);
                if answer
                    .take_if(|answer| answer.as_ref().is_err_and(|fault| fault.cause == Cause::UnknownConversation))
                    .is_some()
                {
                    seen.lock().conversation = None;
                    sink(Activity::Note(text!(
                        "原来的会话已无法继续，已带着摘要重新开始",
                        "The earlier conversation cannot be continued, so the member starts afresh with its digest"
                    )));
                }
            }
            job.prompt = afresh;
            let mut answer = match answer {
                Some(answer) => answer?,
                None => self.members.run(&job, &sink, stop).await?,
            };
            structured = answer.structured.take();
            let Seen { wrote, denied, .. } = seen.lock().clone();
            let (bounds, works) = (Bounds::new(&job.dir, job.access, &self.paths), brief.writes());
            let file = self.paths.reports().join(format!("{}-{}.md", scene.run, brief.attempt.0));
            Ok(blocking(move || gather(answer, works.then_some(&wrote), denied, &bounds, file)).await?)
        }
        .await;
        Ended { report: Report { conversation: seen.lock().conversation.take(), structured, result }, fit }
    }

    /// The job as for a new conversation, and what the member remembers.
    async fn prepare(self: &Arc<Self>, scene: &Scene, brief: &Brief) -> Result<(Job, Memory), Fault> {
        let (member, settings, kind) = (&brief.seat.member, &scene.settings, brief.seat.member.kind);
        // Asked for each attempt, so that a mode narrowed during the run holds from the next one.
        let session: Option<HostSession> =
            self.host.ask(HostRequest::Session { session_id: scene.session.clone() }).await?;
        let access = match session {
            _ if !brief.writes() => Access::ReadOnly,
            Some(session) => session.access,
            None if scene.workspace.is_some() => {
                return Err(fault!(Setup, "会话已不存在", "The session no longer exists"));
            }
            None => Access::WorkspaceWrite,
        };
        let dir = directory(scene, &brief.place)?;
        let endpoint = self.keyring(&self.snapshot()).endpoint(kind, brief.author.provider.as_deref()).await?;
        let wire = &settings.codex_wire_api;
        if kind == Kind::Codex && endpoint.is_some() && wire != "responses" {
            return Err(fault!(
                Setup,
                "Codex 只支持 responses 协议，而 codexWireApi 是 {wire}。只支持 chat completions 的中转站，请在 DSH 里添加为提供方，再让 deepseek（内建）成员使用它",
                "Codex speaks only the responses protocol, but codexWireApi is {wire}. Add a chat completions relay to DSH as a provider, and use a deepseek (built-in) member on it"
            ));
        }
        let (id, session) = (member.id.clone(), scene.session.clone());
        let memory = self.write(move |tables| tables.recall(&id, &session)).await?;
        let reference = brief.reference.as_ref().map(|name| self.reference(name, &dir)).transpose()?;
        let job = Job {
            kind,
            label: member.name.clone(),
            session: scene.session.clone(),
            model: brief.author.model.clone(),
            provider: brief.author.provider.clone(),
            endpoint,
            login_home: settings.codex_home.clone(),
            proxy: if kind == Kind::Deepseek {
                None
            } else {
                usable_proxy(settings.proxy_url.as_deref(), &self.host).await
            },
            persona: brief.persona.clone(),
            prompt: brief.opening(memory.digest.as_deref().filter(|_| settings.memory_inject)),
            images: brief.images.iter().cloned().chain(reference).collect(),
            schema: brief.schema.clone(),
            dir,
            access,
            conversation: None,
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
    fn reference(&self, name: &str, dir: &Path) -> Result<PathBuf, Fault> {
        let images = self.paths.images();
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

/// The real path of `path`, if that is in `root`.
pub(super) fn inside(path: &Path, root: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| root.canonicalize().is_ok_and(|root| real.starts_with(root)))
}

fn directory(scene: &Scene, member: &Member) -> Result<PathBuf, Fault> {
    let dir = member.cwd.as_ref().unwrap_or(&scene.dir);
    let shown = dir.display();
    let real = dir.canonicalize().ok().filter(|real| dir.is_absolute() && real.is_dir());
    let real = real.ok_or_else(|| {
        fault!(
            Setup,
            "工作目录 {shown} 不存在。请创建它，或在「小组」页改掉",
            "The working directory {shown} does not exist. Create it, or change it in the group page"
        )
    })?;
    if member.cwd_by_model == Some(true) && scene.workspace.as_ref().and_then(|root| inside(dir, root)).is_none() {
        return Err(fault!(
            Setup,
            "{shown} 在会话的工作区之外，只能由用户在「小组」页指定",
            "{shown} is outside the session's workspace, so only the user can choose it, in the group page"
        ));
    }
    Ok(real)
}

/// A CLI's conversation goes on under any model and in any directory. A host subagent keeps those it was born with.
fn fit_of(job: &Job) -> String {
    match job.kind {
        Kind::Deepseek => format!("deepseek {:?} {:?} {}", job.provider, job.model, job.dir.display()),
        kind => kind.to_string(),
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T, most: usize) {
    if list.len() < most && !list.contains(&item) {
        list.push(item);
    }
}

/// `wrote` is absent for planners and reviewers, whose answers are read at once and not handed on.
fn gather(
    answer: Answer,
    wrote: Option<&Vec<PathBuf>>,
    denied: Vec<String>,
    bounds: &Bounds,
    file: PathBuf,
) -> Result<Output> {
    let mut output =
        Output { text: answer.text, image: answer.image, dir: bounds.dir.clone(), denied, ..Output::default() };
    let Some(wrote) = wrote else { return Ok(output) };
    let words = head(&output.text, 50_000)
        .split(|char: char| char.is_whitespace() || "`'\"()[]<>*,;:，。；：、（）「」“”".contains(char));
    let named =
        words.map(|word| Path::new(word.trim_end_matches('.'))).filter(|word| word.extension().is_some()).take(500);
    for path in
        wrote.iter().map(PathBuf::as_path).chain(named).filter_map(|path| inside(&bounds.dir.join(path), &bounds.dir))
    {
        if path.is_file() && bounds.check_read(&path).is_ok() {
            push_new(&mut output.files, path.display().to_string(), MAX_FILES);
        }
    }
    if output.text.len() > LONG_REPORT {
        files::replace(&file, output.text.as_bytes())?;
        output.saved = Some(file);
    }
    Ok(output)
}
