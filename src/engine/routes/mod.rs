//! `/council/api`. The host has authenticated a request before it gets here.

mod budget;
mod files;
mod roster;
mod runs;
mod state;

use std::collections::HashMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::services::catalog;
use super::{Core, ErrorReply, HttpCall, HttpReply, MAX_BODY, MissingReply, closed};
use crate::model::*;

struct Request {
    /// Without the prefix.
    path: String,
    query: HashMap<String, String>,
    body: Value,
    lang: Lang,
}

impl Request {
    fn read(call: &HttpCall) -> Result<Self> {
        let (path, query) = call.url.split_once('?').unwrap_or((&call.url, ""));
        let query =
            url::form_urlencoded::parse(query.as_bytes()).into_owned().filter(|(_, value)| !value.is_empty()).collect();
        let megabytes = MAX_BODY >> 20;
        let text = call
            .body
            .as_deref()
            .ok_or_else(|| error!(TooLarge, "请求体最多 {megabytes} MB", "A body holds at most {megabytes} MB"))?;
        // A web page elsewhere can send a form or plain text without the browser asking us first.
        let is_json = |kind: &String| kind.to_ascii_lowercase().starts_with("application/json");
        if call.method == "POST" && !call.content_type.as_ref().map_or(text.is_empty(), is_json) {
            return Err(error!(
                BadArgs,
                "content-type 必须是 application/json", "The content-type must be application/json"
            ));
        }
        let body: Extra = match text.trim_start_matches('\u{feff}').trim() {
            "" => Extra::new(),
            text => serde_json::from_str(text).map_err(|cause| {
                error!(BadArgs, "请求体不是 JSON 对象：{cause}", "The body is not a JSON object: {cause}")
            })?,
        };
        let path = path.strip_prefix("/council/api").unwrap_or(path).trim_end_matches('/').to_owned();
        Ok(Self { path, query, body: body.into(), lang: call.lang() })
    }

    fn body<T: DeserializeOwned>(&self) -> Result<T> {
        decode(self.body.clone())
    }

    /// One field of the body. An absent one reads as `null`.
    fn field<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(&self.body[name]).map_err(|cause| match self.body.get(name) {
            None => error!(BadArgs, "缺少 {name}", "{name} is missing"),
            Some(_) => error!(BadArgs, "{name} 有误：{cause}", "{name} is wrong: {cause}"),
        })
    }

    fn param(&self, name: &str) -> Result<&str> {
        self.query.get(name).map(String::as_str).ok_or_else(|| error!(BadArgs, "缺少 ?{name}=", "?{name}= is missing"))
    }

    fn number<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        let number = self.query.get(name).map(|text| text.parse()).transpose();
        number.map_err(|_| error!(BadArgs, "{name} 必须是整数", "{name} must be a whole number"))
    }

    fn flag(&self, name: &str) -> bool {
        self.query.get(name).is_some_and(|value| value == "1" || value == "true")
    }

    fn session(&self) -> Option<SessionId> {
        self.param("sessionId").ok().or(self.body["sessionId"].as_str().filter(|id| !id.is_empty())).map(Into::into)
    }
}

impl Core {
    pub(super) async fn serve(self: &Arc<Self>, call: HttpCall) -> HttpReply {
        self.route(&call).await.unwrap_or_else(|Error { code, text }| HttpReply::Json {
            status: code.http_status(),
            body: json!(ErrorReply { error: text.pick(call.lang()).into(), code }).to_string(),
        })
    }

    async fn route(self: &Arc<Self>, call: &HttpCall) -> Result<HttpReply> {
        let request = Request::read(call)?;
        let (method, path) = (call.method.as_str(), request.path.as_str());
        let value = match (method, path) {
            ("GET", "/events") => {
                let seen =
                    call.last_event_id.as_deref().or(request.param("lastEventId").ok()).and_then(|id| id.parse().ok());
                self.subscribe(call.stream, request.param("sessionId")?.into(), seen).await?;
                return Ok(HttpReply::Events);
            }
            ("GET" | "HEAD", "/file") => return self.member_file(&request).await,
            ("GET" | "HEAD", _) if path.starts_with("/image/") => return self.image(&request),
            ("GET", "/chain") => self.chain_state(),
            ("GET", _) if path.starts_with("/runs/") && path.ends_with("/export") => {
                let id = path.trim_start_matches("/runs/").trim_end_matches("/export");
                return self.export(id.into(), request.param("format").unwrap_or("md"), request.lang).await;
            }
            ("GET", "/budget") => self.read_budget(&request).await?,
            ("POST", "/budget") => self.edit_budget(&request).await?,
            ("POST", "/runs/plan") => self.edit_plan(&request).await?,
            ("POST", "/runs/approve") => self.approve_plan(&request).await?,
            ("GET", "/avatars") => self.avatars(),
            ("GET", "/state") => self.state(&request, json!({})).await?,
            ("GET", "/config") => json!({"config": self.config_view().await}),
            ("POST", "/config") => {
                self.configure(request.body()?).await?;
                json!({"config": self.config_view().await})
            }
            ("GET", "/roles/missing") => {
                let missing = self.missing_programs(&self.fresh().await.roster);
                json!(MissingReply {
                    missing: missing.into_iter().map(|(role, programs)| (role.0, programs)).collect()
                })
            }
            _ => {
                let asked =
                    self.closing.run_until_cancelled(self.service_route(method, &request)).await.ok_or_else(closed)?;
                match asked? {
                    Some(value) => value,
                    None => match self.run_route(method, &request).await? {
                        Some(value) => value,
                        None => self.roster_route(method, &request).await?,
                    },
                }
            }
        };
        Ok(HttpReply::Json { status: 200, body: value.to_string() })
    }

    /// The routes that wait for someone else. They change nothing, so unloading does not wait for them.
    async fn service_route(self: &Arc<Self>, method: &str, request: &Request) -> Result<Option<Value>> {
        let lang = request.lang;
        Ok(Some(match (method, request.path.as_str()) {
            ("GET", "/models") => json!(catalog(&self.models(request.flag("refresh")).await, lang)),
            ("POST", "/models/refresh") => {
                let models = self.models(true).await;
                let errors = models
                    .iter()
                    .filter_map(|(kind, list)| Some((kind.to_string(), json!(list.as_ref().err()?.text.pick(lang)))));
                json!({"catalog": catalog(&models, lang), "errors": errors.collect::<Extra>(), "at": now()})
            }
            ("GET", "/providers") | ("POST", "/providers/refresh") => json!({"providers": self.providers().await?}),
            ("GET", "/usage") => json!(self.relay_usage().await),
            ("GET", "/balance") => self.balance(lang).await,
            ("POST", "/config/test") => json!(self.test_key(request.field("kind")?).await?),
            _ => return Ok(None),
        }))
    }
}
