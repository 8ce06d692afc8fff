//! What the user's repository says of its commits. It is only read.

use super::Workspace;
use super::git::fields;
use crate::model::Result;
use crate::model::chain::{Revision, RevisionMode};

impl Workspace {
    /// Changes under `.dsh/` or outside the workspace do not make it dirty.
    pub async fn revision(&self) -> Result<Revision> {
        self.with(|site| {
            let Some(commit) = site.repository.head()? else { return Ok(Revision::default()) };
            let call = |words| site.repository.git.call(&site.dir, words);
            let mut status =
                call("status --porcelain -z --untracked-files=normal --ignore-submodules=dirty -- . :(exclude).dsh");
            // `git status` runs the repository's filters, which anyone who can write `.git` may have put there.
            let (_, filters) =
                call("config -z --name-only --get-regexp").arg(r"^filter\..*\.(clean|process|required)$").ask()?;
            for (index, key) in fields(&filters).enumerate() {
                status = status.env(&format!("GIT_CONFIG_KEY_{index}"), super::files::native(key));
                status = status.env(&format!("GIT_CONFIG_VALUE_{index}"), "");
            }
            let dirty = !status.env("GIT_CONFIG_COUNT", fields(&filters).count().to_string()).run()?.is_empty();
            Ok(Revision { commit: Some(commit), dirty: Some(dirty), mode: RevisionMode::Git })
        })
        .await
    }

    /// The commit that `name` stands for.
    pub async fn resolve(&self, name: &str) -> Result<Option<String>> {
        let name = format!("{name}^{{commit}}");
        self.with(move |site| {
            // Git ends with an error of its own on some names, such as a reflog entry that is not there.
            let found = site.repository.call("rev-parse -q --verify --end-of-options").arg(name).line().ok();
            Ok(found.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())))
        })
        .await
    }
}
