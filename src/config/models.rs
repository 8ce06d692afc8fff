//! An endpoint's list of models.

use std::cmp::Reverse;

use serde::Deserialize;
use serde_json::Value;

use super::{Api, Endpoint, fetch_json};
use crate::model::{Fault, Kind};

/// A relay that ignores `after_id` must not keep us for ever.
const MOST_PAGES: usize = 20;
const DRAWS: [&str; 8] = ["image", "dall-e", "flux", "stable-diffusion", "sdxl", "seedream", "cogview", "kolors"];
const CANNOT_CHAT: [&str; 9] =
    ["embed", "rerank", "whisper", "tts", "audio", "transcribe", "realtime", "moderation", "sora"];

#[derive(Deserialize)]
struct Page {
    data: Vec<Model>,
    has_more: Option<bool>,
    last_id: Option<String>,
}

#[derive(Deserialize)]
struct Model {
    id: String,
    shutdown_date: Option<Value>,
}

impl Model {
    /// The list gives nothing but names to tell by.
    fn suits(&self, kind: Kind) -> bool {
        let id = self.id.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| id.contains(word));
        has(&DRAWS) == (kind == Kind::Image) && !has(&CANNOT_CHAT)
    }

    fn gpt_image_version(&self) -> Option<Vec<u32>> {
        let version = self.id.strip_prefix("gpt-image-")?.split('-').next()?;
        version.split('.').map(|number| number.parse().ok()).collect()
    }
}

/// The models that a member of `kind` can use, sorted by name.
pub async fn list_models(kind: Kind, endpoint: &Endpoint, proxy: Option<&str>) -> Result<Vec<String>, Fault> {
    Ok(models(kind, &Api::new(endpoint, proxy).await?).await?.into_iter().map(|model| model.id).collect())
}

/// The newest GPT image model that is not being retired, else any that draws. A fixed name would be retired one day.
pub async fn default_image_model(api: &Api<'_>) -> Result<Option<String>, Fault> {
    let rank = |model: &Model| (model.shutdown_date.is_none(), model.gpt_image_version(), Reverse(model.id.len()));
    Ok(models(Kind::Image, api).await?.into_iter().max_by_key(rank).map(|model| model.id))
}

async fn models(kind: Kind, api: &Api<'_>) -> Result<Vec<Model>, Fault> {
    let mut models = Vec::new();
    let mut after: Option<String> = None;
    for _ in 0..MOST_PAGES {
        let request = match kind {
            Kind::Claude => api.get_anthropic("models?limit=1000").query(&[("after_id", &after)]),
            _ => api.get("models"),
        };
        let page: Page = fetch_json(request).await.map_err(|failure| api.fault(failure))?;
        models.extend(page.data.into_iter().filter(|model| model.suits(kind)));
        if kind != Kind::Claude || page.has_more != Some(true) || page.last_id.is_none() || page.last_id == after {
            break;
        }
        after = page.last_id;
    }
    models.sort_by(|a, b| a.id.cmp(&b.id));
    models.dedup_by(|a, b| a.id == b.id);
    Ok(models)
}
