//! What the protocol leaves to each agent: where it keeps its state, and how it is told to ignore a workspace's settings.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{gemini, opencode};
use crate::config::{Env, Paths, create_private_dir};
use crate::member::Job;
use crate::ports::Access;

/// Every agent gets these, since a script of the user's may start either program.
const DISTRUST: [(&str, &str); 2] = [(gemini::TRUST, "false"), (opencode::DISTRUST, "1")];

const RUNNERS: [&str; 5] = ["npx", "pnpx", "pnpm", "bunx", "node"];

const XDG: [(&str, &str); 4] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("XDG_CACHE_HOME", ".cache"),
];

/// What the member's commands would lose with the user's home.
const IN_HOME: [(&str, &str); 3] =
    [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup"), ("GIT_CONFIG_GLOBAL", ".gitconfig")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Gemini,
    OpenCode,
    Other,
}

pub struct Agent {
    pub vendor: Vendor,
    /// Where its process starts. In the workspace, `npx agent` or `node agent.js` would run the project's files.
    pub home: PathBuf,
    /// What it may write. For Gemini this is below `home`, so that it cannot turn our way to its settings into a link.
    pub state: PathBuf,
}

impl Vendor {
    /// Also sees the program behind `npx` or `node`.
    fn of(words: &[String]) -> Self {
        let is_runner =
            words.first().is_some_and(|word| RUNNERS.iter().any(|runner| Path::new(word).ends_with(runner)));
        let mut programs = words.iter().filter(|word| !word.starts_with('-')).take(if is_runner { 3 } else { 1 });
        let known =
            programs.find_map(|word| match Path::new(word).file_name()?.to_str()?.split(['@', '.']).next()? {
                "gemini" | "gemini-cli" => Some(Self::Gemini),
                "opencode" | "opencode-ai" => Some(Self::OpenCode),
                _ => None,
            });
        known.unwrap_or(Self::Other)
    }
}

impl Agent {
    /// Members that are started alike share a home, so a stand-in has the login of the member it stands in for.
    pub fn settle(paths: &Paths, job: &Job, words: &[String]) -> io::Result<Self> {
        let vendor = Vendor::of(words);
        // What a confined command left in the folder, such as a plugin, must never run unconfined.
        let unconfined = job.access == Access::DangerFullAccess;
        let id = fingerprint(json!([words, job.launch.env, job.provider, unconfined]).to_string().as_bytes());
        create_private_dir(&paths.acp_homes())?;
        let home = std::fs::canonicalize(paths.acp_homes())?.join(id);
        let state = if vendor == Vendor::Gemini { home.join(".gemini") } else { home.clone() };
        create_private_dir(&state.join("tmp"))?;
        Ok(Self { vendor, home, state })
    }

    /// Adds to the variables that any child gets.
    pub fn direct(&self, env: &mut Env, job: &Job) {
        let user = env.get("HOME").or(env.get("USERPROFILE")).map(PathBuf::from);
        let of_user = |name: &str| Some(user.as_ref()?.join(name));
        let mut paths = Vec::new();
        match self.vendor {
            Vendor::Gemini => paths.push(("GEMINI_CLI_HOME", self.home.clone())),
            Vendor::OpenCode => {
                let config = env.get("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| of_user(".config"));
                let files =
                    ["jsonc", "json"].map(|end| Some(config.as_ref()?.join(format!("opencode/opencode.{end}"))));
                let own = files.into_iter().flatten().find(|file| file.is_file());
                paths.extend(own.map(|file| ("OPENCODE_CONFIG", file)));
                env.insert("OPENCODE_DISABLE_AUTOUPDATE".into(), "1".into());
                env.insert("OPENCODE_PERMISSION".into(), opencode::permissions(job).to_string());
            }
            Vendor::Other => {
                let unset = IN_HOME.into_iter().filter(|(variable, _)| !env.contains_key(*variable));
                paths.extend(
                    unset.filter_map(|(variable, name)| Some((variable, of_user(name).filter(|it| it.exists())?))),
                );
                paths.push((if cfg!(windows) { "USERPROFILE" } else { "HOME" }, self.state.clone()));
            }
        }
        if self.vendor != Vendor::Gemini {
            paths.extend(XDG.map(|(variable, name)| (variable, self.state.join(name))));
        }
        if job.access == Access::ReadOnly {
            // Only bubblewrap gives a reader a temp folder, and it sets this again.
            paths.push(("TMPDIR", self.state.join("tmp")));
        }
        env.extend(paths.into_iter().map(|(variable, path)| (variable.into(), path.display().to_string())));
        env.extend(DISTRUST.map(|(variable, value)| (variable.into(), value.into())));
    }

    /// The project's files of instructions, which an agent skips along with the workspace's settings.
    pub fn instruction_files(&self) -> &'static [&'static str] {
        if self.vendor == Vendor::Gemini { &["AGENTS.md", "GEMINI.md"] } else { &["AGENTS.md"] }
    }

    /// The variables under which the agent's own login, made in a terminal, lands where it will look.
    pub fn login(&self) -> String {
        let home = self.home.display();
        match self.vendor {
            Vendor::Gemini => format!("GEMINI_CLI_HOME=\"{home}\" gemini"),
            Vendor::OpenCode => format!("XDG_DATA_HOME=\"{home}/.local/share\" opencode auth login"),
            Vendor::Other => format!("HOME=\"{home}\""),
        }
    }
}

/// Where an agent may look for a workspace's settings: `dir` and the folders above it, but not the user's own home.
pub fn project_folders<'a>(dir: &'a Path, host: &Env) -> impl Iterator<Item = &'a Path> {
    let is_home =
        |dir: &Path| ["HOME", "USERPROFILE"].iter().any(|name| host.get(*name).is_some_and(|home| dir == home));
    dir.ancestors().filter(move |folder| *folder == dir || !is_home(folder))
}

/// FNV-1a. It is stored, so it cannot be the standard library's hash, which may change.
pub fn fingerprint(bytes: &[u8]) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.iter().fold(0xcbf2_9ce4_8422_2325, step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_known_by_its_program_and_not_by_its_options() {
        let of = |line: &str| Vendor::of(&line.split(' ').map(String::from).collect::<Vec<_>>());
        let lines = ["npx -y @google/gemini-cli@1.2 --acp", "/bin/opencode.exe acp", "agent --model gemini"];
        assert_eq!(lines.map(of), [Vendor::Gemini, Vendor::OpenCode, Vendor::Other]);
        assert_eq!(fingerprint(b"a"), "af63dc4c8601ec8c");
    }
}
