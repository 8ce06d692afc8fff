//! Reading and changing `.dsh/role-chain.json`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::arguments::{Budget, RoleModels};
use super::filled;
use crate::model::chain::*;
use crate::model::{Error, Extra, Result, Text, check_spelling, decode};

const MODELS: &str = "roleModels";
const SECTIONS: [&str; 4] = ["enabled", MODELS, "reuse", "limits"];
const ROUTE_FIELDS: [&str; 4] = ["kind", "provider", "model", "reasoningEffort"];

fn under(name: &str, error: Error) -> Error {
    Error { text: Text::verbatim(name).because(&error.text), ..error }
}

fn role(name: &str) -> Result<ChainRole> {
    ChainRole::named(name).ok_or_else(|| {
        error!(BadArgs, "角色只有 plan、work、code 和 review", "The roles are plan, work, code and review")
    })
}

fn route(name: &str, value: &Value) -> Result<(ChainRole, RoleRoute)> {
    let role = role(name)?;
    check_spelling(value.as_object().into_iter().flat_map(Extra::keys), &ROUTE_FIELDS)?;
    let RoleRoute { kind, provider, model, reasoning_effort } = decode(value.clone())?;
    let route = RoleRoute {
        kind,
        provider: filled(provider),
        model: filled(model),
        reasoning_effort: filled(reasoning_effort),
    };
    match route.is_cli() {
        true if matches!(role, ChainRole::Plan | ChainRole::Work) => Err(error!(
            BadArgs,
            "只有 code 和 review 可以用 Codex 或 Claude", "Only code and review can be Codex or Claude"
        )),
        false if route.provider.is_none() || route.model.is_none() => {
            Err(error!(BadArgs, "需要 provider 和 model", "A provider and a model are needed"))
        }
        _ => Ok((role, route)),
    }
}

fn policy(name: &str, value: &Value) -> Result<(ChainRole, Reuse)> {
    match role(name)? {
        ChainRole::Plan => Err(error!(BadArgs, "plan 不会被派发", "plan is never dispatched")),
        role => Ok((role, decode(value.clone())?)),
    }
}

/// Each entry of a section, read or refused by its name. A leading mark is how people switch a key off.
fn entries<'a, T>(
    section: &'a str,
    fields: &'a Extra,
    read: impl Fn(&str, &Value) -> Result<T> + 'a,
) -> impl Iterator<Item = Result<T>> + 'a {
    let live = fields.iter().filter(|(name, value)| !name.starts_with(['_', '/', '#', '$']) && !value.is_null());
    live.map(move |(name, value)| read(name, value).map_err(|error| under(&format!("{section}.{name}"), error)))
}

impl Table {
    /// `file` is the file's JSON if there is a file, or why it cannot be read.
    pub fn read(file: Result<Option<&Extra>, &Error>) -> Self {
        let file = match file {
            Ok(Some(file)) => file,
            Ok(None) => return Self::default(),
            Err(error) => {
                return Self { exists: true, broken: true, errors: vec![error.text.clone()], ..Self::default() };
            }
        };
        let mut errors: Vec<_> = check_spelling(file.keys(), &SECTIONS).err().into_iter().collect();
        let mut section = |name| {
            let read = decode::<Option<Extra>>(json!(file.get(name)));
            read.map_err(|error| errors.push(under(name, error))).ok().flatten().unwrap_or_default()
        };
        let (mut models, reuse, given) = (section(MODELS), section("reuse"), section("limits"));
        if !file.contains_key(MODELS) {
            let is_entry = |name: &str, value: &Value| role(name).is_ok() || value.get("model").is_some();
            models.extend(file.clone().into_iter().filter(|(name, value)| is_entry(name, value)));
        }
        let mut keep = |error| errors.push(error);
        let roles = entries(MODELS, &models, route).filter_map(|read| read.map_err(&mut keep).ok()).collect();
        let reuse = entries("reuse", &reuse, policy).filter_map(|read| read.map_err(&mut keep).ok()).collect();
        let limits = entries("limits", &given, |name, value| decode::<Budget>(json!({name: value})))
            .filter_map(|read| read.map_err(&mut keep).ok())
            .fold(RoundLimits::default(), |limits, one| one.over(limits));
        // Whoever wrote something else than `true` there did not mean routing to go on.
        let enabled = decode::<Option<bool>>(json!(file.get("enabled"))).map_err(|error| keep(under("enabled", error)));
        let paused = !matches!(enabled, Ok(None | Some(true)));
        let errors = errors.into_iter().map(|error| error.text).collect();
        Self { exists: true, broken: false, paused, roles, reuse, limits, errors }
    }

    pub fn effective_reuse(&self) -> BTreeMap<ChainRole, Reuse> {
        [ChainRole::Work, ChainRole::Code, ChainRole::Review].map(|role| (role, self.policy(role))).into()
    }
}

/// A change to the file, all of whose parts are well formed.
#[derive(Debug)]
pub struct Amendment {
    pub set: BTreeMap<ChainRole, RoleRoute>,
    clear: Vec<ChainRole>,
    enabled: Option<bool>,
    reuse: BTreeMap<ChainRole, Reuse>,
    limits: Option<Budget>,
}

impl Amendment {
    /// `None` if nothing is to be written.
    pub fn of(asked: &RoleModels) -> Result<Option<Self>> {
        let none = Extra::new();
        let cleared = asked.clear.iter().flatten().map(|name| role(name).map_err(|error| under(name, error)));
        let change = Self {
            set: entries("set", asked.set.as_ref().unwrap_or(&none), route).collect::<Result<_>>()?,
            clear: cleared.collect::<Result<_>>()?,
            enabled: asked.enabled,
            reuse: entries("reuse", asked.reuse.as_ref().unwrap_or(&none), policy).collect::<Result<_>>()?,
            limits: asked.limits.clone(),
        };
        let parts = change.set.len() + change.clear.len() + change.reuse.len();
        Ok((parts > 0 || change.enabled.is_some() || change.limits.is_some()).then_some(change))
    }

    /// Keys that it does not name stay as they are, and a file with its roles at the top keeps them there.
    pub fn apply(&self, file: &mut Extra) -> Result<()> {
        let would_be_lost = |name: &&str| file.get(*name).is_some_and(|value| !value.is_object() && !value.is_null());
        if let Some(name) = [MODELS, "reuse", "limits"].into_iter().find(would_be_lost) {
            return Err(error!(
                StateCorrupt,
                "role-chain.json 里的 {name} 不是对象，文件没有改动。请先修好它",
                "{name} in role-chain.json is no object, so the file is unchanged. Mend it first"
            ));
        }
        let flat = !file.contains_key(MODELS) && file.keys().any(|name| role(name).is_ok());
        let models = if flat { Some(&mut *file) } else { section(file, MODELS) };
        if let Some(models) = models {
            models.retain(|name, _| !role(name).is_ok_and(|role| self.clear.contains(&role)));
            for (role, route) in &self.set {
                if let (Some(entry), Value::Object(fields)) = (section(models, &spelling(models, *role)), json!(route))
                {
                    entry.retain(|name, _| fields.contains_key(name) || !ROUTE_FIELDS.contains(&name.as_str()));
                    entry.extend(fields);
                }
            }
        }
        if let Some(enabled) = self.enabled {
            file.insert("enabled".into(), enabled.into());
        }
        for (role, policy) in &self.reuse {
            section(file, "reuse").map(|reuse| reuse.insert(spelling(reuse, *role), json!(policy)));
        }
        if let Some((given, limits)) = self.limits.as_ref().and_then(|given| Some((given, section(file, "limits")?))) {
            let Budget { tokens, fixes, reruns, restarts, test_failures } = *given;
            let named = [
                ("tokens", tokens),
                ("fixes", fixes),
                ("reruns", reruns),
                ("restarts", restarts),
                ("testFailures", test_failures),
            ];
            limits.extend(named.into_iter().filter_map(|(name, limit)| Some((name.into(), limit?.into()))));
        }
        Ok(())
    }
}

/// The key under which `fields` has, or would get, the role.
fn spelling(fields: &Extra, role: ChainRole) -> String {
    fields.keys().rfind(|name| ChainRole::named(name) == Some(role)).cloned().unwrap_or(role.to_string())
}

/// The object under `name`, which replaces anything else there.
fn section<'a>(fields: &'a mut Extra, name: &str) -> Option<&'a mut Extra> {
    let value = fields.entry(name).or_insert(Value::Null);
    if !value.is_object() {
        *value = json!({});
    }
    value.as_object_mut()
}
