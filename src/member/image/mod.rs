//! A member that draws: one request to an OpenAI-style images API.

mod wire;

use std::io;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio_util::sync::CancellationToken;
use wire::{Reply, Source};

use super::picture::Picture;
use super::{Activity, Answer, Job, Members, Sink};
use crate::config::{
    Api, Failure, create_private_dir, default_image_model, download, fetch_json, quote, write_private,
};
use crate::model::Fault;

pub async fn run(members: &Members, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Result<Answer, Fault> {
    let picture = stop.run_until_cancelled(draw(job, sink)).await.ok_or_else(Fault::cancelled)??;
    let dir = members.paths.images();
    let path = save(dir.clone(), picture).await.map_err(|cause| {
        let dir = dir.display();
        fault!(Setup, "图片无法保存到 {dir}：{cause}", "The image cannot be saved in {dir}: {cause}")
    })?;
    Ok(Answer { text: path.display().to_string(), structured: None, image: Some(path) })
}

async fn draw(job: &Job, sink: Sink<'_>) -> Result<Picture, Fault> {
    let endpoint = job.endpoint.as_ref().ok_or_else(|| {
        fault!(
            BadKey,
            "生图成员需要密钥。请在小组设置中填写 imageKey，或设置环境变量 COUNCIL_IMAGE_KEY。",
            "An image member needs a key. Set imageKey in the council's settings, or the variable COUNCIL_IMAGE_KEY."
        )
    })?;
    let (origin, proxy) = (endpoint.origin(), job.proxy.as_deref());
    let references = Picture::load_all(&job.images).await?;
    let api = Api::new(endpoint, proxy).await?;
    let model = match &job.model {
        Some(model) => model.clone(),
        None => default_image_model(&api).await?.ok_or_else(|| {
            fault!(
                Setup,
                "{origin} 的模型列表里没有生图模型。请给这个成员指定模型。",
                "{origin} lists no image model. Give this member a model by name."
            )
        })?,
    };

    let request = wire::request(&api, &model, &job.prompt, references).map_err(|failure| api.fault(failure))?;
    let reply: Reply = fetch_json(request).await.map_err(|failure| match failure.status {
        Some(408 | 504 | 524) => fault!(
            Timeout,
            "{origin} 的网关等不到图片，超时了。这次请求可能已计费，所以不会自动重试。",
            "The gateway of {origin} timed out waiting for the image. It may have been billed, so it is not retried."
        ),
        _ => api.fault(failure),
    })?;
    sink(Activity::Usage(reply.usage()));

    // The request has been paid for, so from here on no failure asks for another.
    receive(&reply, proxy).await.map_err(|failure| {
        let words = quote(Some(endpoint), &failure.words);
        fault!(
            Refused,
            "{origin} 没有给出可用的图片（{words}）。请检查这个中转是否支持模型 {model}。",
            "{origin} gave no usable image ({words}). Check that this relay supports the model {model}."
        )
    })
}

async fn receive(reply: &Reply, proxy: Option<&str>) -> Result<Picture, Failure> {
    let bytes = match reply.source()? {
        Source::Url(url) => download(url, proxy).await?,
        Source::Base64(data) => BASE64_STANDARD.decode(data.trim()).map_err(|cause| Failure::new(cause.to_string()))?,
    };
    Picture::new(bytes).ok_or_else(|| Failure::new("not a PNG, JPEG, WebP or GIF file"))
}

async fn save(dir: PathBuf, picture: Picture) -> io::Result<PathBuf> {
    let write = move || {
        let path = dir.join(format!("{}.{}", uuid::Uuid::new_v4(), picture.extension));
        create_private_dir(&dir)?;
        write_private(&path, &picture.bytes)?;
        // The run's record will name this file, and must not outlast it in a power cut.
        std::fs::File::options().write(true).open(&path)?.sync_all()?;
        Ok(path)
    };
    tokio::task::spawn_blocking(write).await?
}
