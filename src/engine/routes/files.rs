//! The routes that serve files: our own pictures, and those that a run's members made.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::Request;
use crate::engine::site::inside;
use crate::engine::{Core, HttpReply};
use crate::model::*;

const AVATARS: [&str; 3] = ["avatar-codex-small.png", "avatar-claude-small.png", "avatar-deepseek-small.png"];

/// Only pictures, sound and film show in the page. Anything that can hold a script is downloaded.
fn reply(file: Option<PathBuf>, asked: &str) -> Result<HttpReply> {
    let path = file
        .filter(|file| file.is_file())
        .ok_or_else(|| error!(NotFound, "没有这个文件：{asked}", "There is no such file: {asked}"))?;
    let kind = mime_guess::from_path(&path).first_or_octet_stream();
    let inline = ["image", "audio", "video"].contains(&kind.type_().as_str()) && kind.subtype() != "svg";
    Ok(HttpReply::File { path, content_type: kind.to_string(), inline })
}

impl Core {
    pub(super) fn image(&self, request: &Request) -> Result<HttpReply> {
        let (name, images) = (request.path.trim_start_matches("/image/"), self.paths.images());
        reply(inside(&images.join(name), &images).filter(|_| Path::new(name).file_name() == Some(name.as_ref())), name)
    }

    pub(super) fn avatars(&self) -> Value {
        json!({"files": AVATARS.into_iter().filter(|name| self.paths.images().join(name).is_file()).collect::<Vec<_>>()})
    }

    /// The path must be one that the run lists. In git it is served as that attempt left it, landed or not.
    pub(super) async fn member_file(self: &Arc<Self>, request: &Request) -> Result<HttpReply> {
        let (id, asked, attempt) =
            (RunId::from(request.param("runId")?), request.param("path")?, request.number("attempt")?.map(AttemptId));
        let round = self.read(move |tables| tables.find_round(&id)).await?;
        let lists = |record: &&Record| {
            attempt.is_none_or(|id| id == record.attempt)
                && record.files.iter().chain(&record.trace).any(|file| file == asked)
        };
        let Some((run, record)) =
            round.as_ref().and_then(|round| Some((&round.run, round.records.iter().rfind(lists)?)))
        else {
            return reply(None, asked);
        };
        let path = Path::new(asked);
        // One that has become a link since could lead anywhere.
        let on_disk =
            || path.canonicalize().ok().filter(|real| real == path).or_else(|| inside(path, &self.paths.reports()));
        reply(self.kept_file(run, record, path).await.or_else(on_disk), asked)
    }
}
