//! The requests and the reply of the images API.

use reqwest::RequestBuilder;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::{Api, Failure};
use crate::member::picture::Picture;
use crate::model::Usage;

/// Only the model and the prompt are sent: every other parameter is refused by some model.
pub fn request(api: &Api, model: &str, prompt: &str, references: Vec<Picture>) -> Result<RequestBuilder, Failure> {
    if references.is_empty() {
        return Ok(api.post("images/generations").json(&json!({"model": model, "prompt": prompt})));
    }
    let field = if references.len() == 1 { "image" } else { "image[]" };
    let mut form = Form::new().text("model", model.to_owned()).text("prompt", prompt.to_owned());
    for (index, Picture { bytes, mime, extension }) in references.into_iter().enumerate() {
        form = form.part(field, Part::bytes(bytes).file_name(format!("reference-{index}.{extension}")).mime_str(mime)?);
    }
    Ok(api.post("images/edits").multipart(form))
}

#[derive(Deserialize)]
pub struct Reply {
    data: Option<Vec<Image>>,
    #[serde(default)]
    usage: Value,
    /// Some relays report a failure with status 200.
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Image {
    b64_json: Option<String>,
    url: Option<String>,
}

pub enum Source<'a> {
    Base64(&'a str),
    Url(&'a str),
}

impl Reply {
    pub fn usage(&self) -> Usage {
        let count = |name| self.usage[name].as_u64().unwrap_or(0);
        Usage { calls: 1, input: count("input_tokens"), output: count("output_tokens"), cost_usd: None }
    }

    /// Relays leave the unused field empty, and put `data:` URLs in either.
    pub fn source(&self) -> Result<Source<'_>, Failure> {
        let fields = self.data.iter().flatten().flat_map(|image| [&image.b64_json, &image.url]);
        match fields.flatten().find(|field| !field.is_empty()) {
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => Ok(Source::Url(url)),
            Some(data) => Ok(Source::Base64(data.rsplit(',').next().unwrap_or(data))),
            None => Err(Failure::new(self.error["message"].as_str().unwrap_or("the reply holds no image"))),
        }
    }
}
