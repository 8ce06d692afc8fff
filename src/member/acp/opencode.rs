//! OpenCode's tools, and the part of a workspace's settings that it cannot be told to ignore.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::member::Job;
use crate::model::{Fault, Grant};

pub const DISTRUST: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";

const TOOLS: [(Grant, &str); 7] = [
    (Grant::Read, "read glob list"),
    (Grant::Search, "grep"),
    (Grant::Web, "webfetch websearch"),
    (Grant::Write, "edit"),
    (Grant::Shell, "bash"),
    (Grant::Lsp, "lsp"),
    (Grant::Todo, "todowrite"),
];

const SETTINGS: [&str; 4] = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];
/// The word, or an escape that could spell part of it.
const SIGNS: [&str; 3] = ["\"plugin", r"\u006", r"\u007"];
const LARGEST_SETTINGS: u64 = 1 << 20;

/// It does not ask before it uses a tool, so those that the role lacks are turned off.
pub fn permissions(job: &Job) -> Value {
    let lacking = TOOLS.iter().filter(|(grant, _)| !job.outfit.kit.grants(*grant));
    let tools = lacking.flat_map(|(_, tools)| tools.split(' ')).chain(["question"]);
    tools.map(|tool| (tool.to_owned(), "deny".into())).collect::<Map<_, _>>().into()
}

/// It runs a project's plugins in its own process, beside its key, in spite of [`DISTRUST`] and `--pure`.
pub fn refuse_plugins<'a>(job: &Job, mut project: impl Iterator<Item = &'a Path>) -> Result<(), Fault> {
    let trusted = job.launch.env.get(DISTRUST).is_some_and(|value| value == "0");
    let Some(found) = project.find_map(plugins_in).filter(|_| !trusted) else { return Ok(()) };
    let found = found.display();
    Err(fault!(
        Setup,
        "OpenCode 会运行 {found} 里的插件，它们能拿到它的密钥，所以成员没有启动。如果你信任这个项目，请在成员的 env 里加上 {DISTRUST}=0。",
        "OpenCode would run the plugins of {found}, which could take its key, so the member did not start. If you trust \
         this project, add {DISTRUST}=0 to the member's env."
    ))
}

fn plugins_in(dir: &Path) -> Option<PathBuf> {
    let names_one = |file: &PathBuf| match file.metadata() {
        Ok(found) if found.is_file() && found.len() <= LARGEST_SETTINGS => {
            fs::read(file).is_ok_and(|bytes| SIGNS.iter().any(|sign| String::from_utf8_lossy(&bytes).contains(sign)))
        }
        found => found.is_ok(),
    };
    let folders = [".opencode/plugin", ".opencode/plugins"].map(|name| dir.join(name));
    let filled = folders.into_iter().find(|folder| fs::read_dir(folder).is_ok_and(|mut files| files.next().is_some()));
    filled.or_else(|| SETTINGS.iter().map(|name| dir.join(name)).find(names_one))
}
