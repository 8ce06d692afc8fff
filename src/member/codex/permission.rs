//! What Codex asks before it runs a command or applies a patch.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::tools::unwrapped;
use super::wire::Item;
use crate::member::Job;
use crate::member::permission::{Deed, Permit, Wish, destination};

#[derive(Default)]
pub struct Approvals {
    /// The files of each patch under way. A request names only its item.
    patches: HashMap<String, Vec<PathBuf>>,
    pub wishes: Vec<(Value, Wish)>,
}

impl Approvals {
    pub fn on_item(&mut self, item: &Item) {
        if let Item::FileChange { id, changes, .. } = item {
            let paths = changes.iter().flat_map(|change| [&change.path].into_iter().chain(&change.kind.move_path));
            self.patches.insert(id.clone(), paths.cloned().collect());
        }
    }

    /// Whether the request is one that a card can show.
    pub fn take(&mut self, job: &Job, id: &Value, method: &str, params: &Value) -> bool {
        let field = |name: &str| params[name].as_str().unwrap_or_default();
        let (deed, subject) = match (method, self.patches.remove(field("itemId"))) {
            ("item/commandExecution/requestApproval", _) => (Deed::Run, unwrapped(field("command"))),
            ("item/fileChange/requestApproval", Some(paths)) => {
                (Deed::Write, paths.iter().map(|path| destination(job, path)).collect::<Vec<_>>().join("\n"))
            }
            _ => return false,
        };
        if subject.is_empty() {
            return false;
        }
        let place = params["cwd"].as_str().map(|dir| format!("[{dir}] ")).unwrap_or_default();
        let wish = Wish { deed, subject, context: place + field("reason") };
        self.wishes.push((json!({"id": id, "item": params["itemId"]}), wish));
        true
    }
}

pub fn reply(request: &Value, permit: Permit) -> Value {
    json!({"id": request["id"], "result": {"decision": if permit.is_ok() { "accept" } else { "decline" }}})
}
