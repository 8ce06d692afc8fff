//! `/role-chain/api/table`, for the settings page. The host has authenticated a request before it gets here.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::engine::{Core, HttpCall, HttpReply};
use crate::flow::chain::Refusal;
use crate::flow::chain::arguments::RoleModels;
use crate::flow::chain::table::Amendment;
use crate::model::chain::TableReply;
use crate::model::{Code, Error, Extra, Result, decode};
use crate::ports::HostRequest;
use crate::store::table_path;

const LARGEST_BODY: usize = 64 << 10;

/// The status is that of the step which refused.
type Served<T> = Result<T, (u16, Refusal)>;

fn with<E: Into<Refusal>>(status: u16) -> impl Fn(E) -> (u16, Refusal) {
    move |error| (status, error.into())
}

fn read_body(call: &HttpCall) -> Result<(Option<String>, RoleModels)> {
    let text = call.body.as_deref().filter(|text| text.len() <= LARGEST_BODY);
    let text = text.ok_or_else(|| error!(TooLarge, "请求体最多 64 KiB", "A body holds at most 64 KiB"))?;
    let mut body: Extra = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| error!(BadArgs, "请求体不是 JSON 对象：{cause}", "The body is not a JSON object: {cause}"))?;
    Ok((decode(body.shift_remove("cwd").into())?, decode(body.into())?))
}

impl Core {
    /// The settings page asks under `/council/api` whether the chain is on, since another plugin may own our prefix.
    pub(in crate::engine) fn chain_state(&self) -> Value {
        json!({"off": *self.chain.off.lock(), "protocol": self.protocol_is_on()})
    }

    pub(in crate::engine) async fn serve_table(&self, call: &HttpCall) -> HttpReply {
        let (status, body) = match self.table_route(call).await {
            Ok(body) => (200, body),
            Err((status, refusal)) => {
                let message = json!(refusal.error.text.pick(call.lang()));
                (status, refusal.with("error", message).to_json())
            }
        };
        HttpReply::Json { status, body: body.to_string() }
    }

    async fn table_route(&self, call: &HttpCall) -> Served<Value> {
        let (path, query) = call.url.split_once('?').unwrap_or((&call.url, ""));
        if path.trim_end_matches('/') != "/role-chain/api/table" {
            return Err(with(404)(error!(NotFound, "没有 {path} 这个接口", "There is no route {path}")));
        }
        let named =
            url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "cwd").map(|(_, cwd)| cwd.into());
        let (cwd, asked) = match call.method.as_str() {
            "GET" => (named, None),
            "POST" if call.role_chain.as_deref() == Some("1") => {
                let (cwd, asked) = read_body(call).map_err(with(400))?;
                (cwd.or(named), Some(asked))
            }
            "POST" => {
                return Err(with(403)(error!(
                    BadArgs,
                    "缺少请求头 x-role-chain: 1", "The header x-role-chain: 1 is missing"
                )));
            }
            _ => return Err(with(405)(error!(BadArgs, "只接受 GET 和 POST", "Only GET and POST are served"))),
        };
        let known: Vec<PathBuf> = self.host.ask(HostRequest::Workspaces).await.map_err(with(500))?;
        let workspaces: Vec<_> = known.iter().filter_map(|dir| dir.canonicalize().ok()).collect();
        let cwd = self.choose_project(cwd, &workspaces).map_err(with(400))?;
        let mut document = None;
        if let Some(asked) = asked {
            let nothing = || with(400)(error!(BadArgs, "没有要写入的内容", "There is nothing to write"));
            let change = Amendment::of(&asked).map_err(with(409))?.ok_or_else(nothing)?;
            let written = self.write_table(&cwd, change, asked.skip_validation != Some(true)).await;
            let invalid = |refusal: &Refusal| matches!(refusal.error.code, Code::RouteUnknown | Code::StateCorrupt);
            document = Some(written.map_err(|refusal| (if invalid(&refusal) { 409 } else { 500 }, refusal))?);
        }
        let table = self.checked_table(&cwd).await;
        let mut reply = json!(TableReply {
            ok: true,
            config_path: table_path(&cwd),
            exists: table.exists,
            broken: table.broken,
            enabled: table.enabled(),
            effective_reuse: table.effective_reuse(),
            errors: table.errors.iter().map(|error| error.pick(call.lang()).into()).collect(),
            roles: table.roles,
            catalog: self.model_catalog().await.map_err(with(500))?,
            cwd,
            workspaces,
        });
        if let Some(document) = document {
            (reply["path"], reply["document"]) = (reply["configPath"].clone(), document.into());
        }
        Ok(reply)
    }

    fn choose_project(&self, named: Option<String>, workspaces: &[PathBuf]) -> Result<PathBuf, Error> {
        let Some(named) = named.filter(|named| !named.is_empty()) else {
            let latest = self.chain.latest.lock().clone().filter(|dir| workspaces.contains(dir));
            return latest
                .or(workspaces.first().cloned())
                .ok_or_else(|| error!(NotFound, "还没有工作区", "There is no workspace yet"));
        };
        let real = PathBuf::from(&named).canonicalize().ok().filter(|real| workspaces.contains(real));
        real.ok_or_else(|| error!(BadArgs, "{named} 不是 DSH 的工作区", "{named} is no workspace of DSH"))
    }
}
