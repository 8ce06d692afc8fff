//! The variables that a member's settings give its agent. They are the only way a secret gets there.

use std::path::Path;

use secrecy::{ExposeSecret, SecretString};

use crate::config::Env;
use crate::member::{Job, Members};
use crate::model::{Fault, references};
use crate::ports::HostRequest;
use crate::process::environment;

#[derive(Default)]
pub struct Given {
    pub env: Env,
    /// What must not be shown.
    pub secrets: Vec<SecretString>,
}

impl Given {
    pub async fn resolve(members: &Members, job: &Job, state: &Path) -> Result<Self, Fault> {
        let (mut given, public) = (Self::default(), environment(&members.env));
        given.secrets.extend(job.endpoint.iter().map(|endpoint| endpoint.key.clone()));
        for (variable, template) in &job.launch.env {
            let mut value = String::new();
            for (text, name) in references(template) {
                value.push_str(text);
                let Some(name) = name else { continue };
                let found = match name {
                    "state" => Some(state.display().to_string()),
                    "provider.base" => job.endpoint.as_ref().map(|endpoint| endpoint.base.clone()),
                    "provider.key" => job.endpoint.as_ref().map(|endpoint| endpoint.key.expose_secret().into()),
                    _ if public.contains_key(name) => public.get(name).cloned(),
                    _ => secret(members, name).await?.inspect(|found| given.secrets.push(found.as_str().into())),
                };
                value.push_str(&found.ok_or_else(|| unknown(variable, name))?);
            }
            given.env.insert(variable.clone(), value);
        }
        Ok(given)
    }
}

/// The host is asked, because the environment that we have from it holds the project's `.env` too.
pub async fn secret(members: &Members, name: &str) -> Result<Option<String>, Fault> {
    let found: Option<String> = members.host.ask(HostRequest::UserSecret { name: name.into() }).await?;
    Ok(found.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()))
}

fn unknown(variable: &str, name: &str) -> Fault {
    if name.starts_with("provider.") {
        return fault!(
            Setup,
            "env.{variable} 引用了 {name}。请给成员选一个 DSH 提供方，它提供 provider.base 和 provider.key。",
            "env.{variable} names {name}. Choose a DSH provider for the member, which gives provider.base and provider.key."
        );
    }
    fault!(
        BadKey,
        "env.{variable} 引用了 {name}，但 DSH 的凭据和环境变量里都没有它。",
        "env.{variable} names {name}, which is neither among DSH's credentials nor in its environment."
    )
}
