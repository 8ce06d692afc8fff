//! From a job to the subagent that does it.

use std::path::PathBuf;

use super::ending::setup_fault;
use super::tools::{STRUCTURED, host_tools, own_tools};
use crate::member::picture::Picture;
use crate::member::{Activity, Job, Sink};
use crate::model::{Fault, Grant, SessionId, Text};
use crate::ports::{Access, ChildImage, ChildTurn, Host, HostProvider, HostRequest, HostSession};

pub async fn first_turn(host: &Host, job: &Job, sink: Sink<'_>) -> Result<ChildTurn, Fault> {
    let (provider, model) = route(host, job).await?;
    let child = job.conversation.as_ref().map_or_else(|| uuid::Uuid::new_v4().to_string(), |known| known.0.clone());
    let mut persona = job.persona.clone();
    if job.schema.is_some() {
        persona += &format!("\n\nGive your final answer by calling the `{STRUCTURED}` tool.");
    }
    Ok(ChildTurn {
        session_id: job.session.clone(),
        child_id: SessionId(child),
        resume: job.conversation.is_some(),
        label: job.label.clone(),
        provider,
        model,
        effort: job.outfit.kit.effort.clone(),
        max_tokens: job.outfit.kit.max_tokens,
        routed_as: job.outfit.kit.routed_as,
        persona,
        permissions: permissions(job),
        prompt: job.prompt.clone(),
        images: images(&job.images, sink).await,
        dir: job.dir.clone(),
        access: job.access,
        host_tools: host_tools(job),
        own_tools: own_tools(job),
    })
}

/// The session's provider and model, unless the job names its own. Another provider's default is its first model.
pub async fn route(host: &Host, job: &Job) -> Result<(String, String), Fault> {
    let id = &job.session;
    let session: Option<HostSession> =
        host.ask(HostRequest::Session { session_id: id.clone() }).await.map_err(setup_fault)?;
    let session = session.ok_or_else(|| fault!(Setup, "会话 {id} 不存在", "There is no session {id}"))?;
    let provider = job.provider.clone().or(session.provider.clone());
    let provider = provider.ok_or_else(|| fault!(Setup, "该会话还没有选择模型", "The session has no model yet"))?;
    let inherited = session.model.filter(|_| session.provider.as_ref() == Some(&provider));
    if let Some(model) = job.model.clone().or(inherited) {
        return Ok((provider, model));
    }
    let providers: Vec<HostProvider> = host.ask(HostRequest::Providers).await.map_err(setup_fault)?;
    match providers.into_iter().filter(|listed| listed.id == provider).flat_map(|listed| listed.models).next() {
        Some(model) => Ok((provider, model)),
        None => Err(fault!(
            Setup,
            "DSH 的提供方 {provider} 不存在或没有列出模型。请为该成员选择提供方和模型",
            "DSH has no provider {provider}, or it lists no model. Choose a provider and a model for this member"
        )),
    }
}

fn permissions(job: &Job) -> String {
    let dir = job.dir.display();
    match job.access {
        Access::ReadOnly if !job.outfit.kit.grants(Grant::Shell) => "You cannot change any file.".into(),
        Access::ReadOnly => "You can read files and run commands, but you cannot change any file.".into(),
        Access::WorkspaceWrite => format!(
            "You can change files only in {dir}. Its git directory is read-only: leave your changes uncommitted."
        ),
        Access::DangerFullAccess => format!("No sandbox limits you. Keep your changes in {dir}."),
    }
}

/// A picture that cannot be shown does not stop the work.
async fn images(paths: &[PathBuf], sink: Sink<'_>) -> Vec<ChildImage> {
    let mut images = Vec::new();
    for path in paths {
        match Picture::load(path).await {
            Ok(picture) => images.push(ChildImage { path: path.clone(), media_type: picture.mime.into() }),
            Err(Fault { text: Text { zh, en }, .. }) => {
                sink(Activity::Note(text!("成员看不到一张图片：{zh}", "The member is not shown a picture: {en}")));
            }
        }
    }
    images
}
