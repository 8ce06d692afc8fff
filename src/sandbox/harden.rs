//! The host's sandbox knows one writable root and nothing else. This adds the rest of the [`Bounds`] to its options.

use std::ffi::OsString;
use std::path::Path;

use super::{Bounds, Checkout};
use crate::ports::Access;

const TEMP: &str = "/tmp";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Bubblewrap,
    Seatbelt,
    /// Landlock and Windows tokens only grant, so nothing can be taken out of what they allow.
    Other,
}

impl Backend {
    /// `wrapper` is what the host puts before the `--` that starts the command.
    pub fn of(wrapper: &[String]) -> Self {
        match wrapper {
            [.., flag, profile] if flag == "-p" && profile.starts_with("(version") => Self::Seatbelt,
            _ if wrapper.iter().any(|option| option == "--ro-bind") => Self::Bubblewrap,
            _ => Self::Other,
        }
    }
}

/// In both sandboxes a later rule overrides an earlier one.
pub fn harden(wrapper: &[String], bounds: &Bounds) -> Vec<OsString> {
    let mut argv: Vec<OsString> = wrapper.iter().map(Into::into).collect();
    let git = bounds.git();
    match Backend::of(wrapper) {
        Backend::Bubblewrap => {
            let mut add = |words: &[&str], paths: &[&Path]| {
                argv.extend(words.iter().map(Into::into).chain(paths.iter().map(Into::into)));
            };
            // Started by root, a command would keep the right to undo these mounts.
            add(&["--cap-drop", "CAP_SYS_ADMIN"], &[]);
            // The host gives a reader no temp folder, and hides a repository that is in a writer's.
            add(&["--tmpfs", TEMP, "--setenv", "TMPDIR", TEMP], &[]);
            for Checkout { top, .. } in Checkout::around(&bounds.dir).filter(|it| it.top.starts_with(TEMP)) {
                add(&["--ro-bind"], &[&top, &top]);
            }
            if bounds.dir.starts_with(TEMP) {
                let bind = if bounds.access == Access::ReadOnly { "--ro-bind" } else { "--bind" };
                add(&[bind], &[&bounds.dir, &bounds.dir]);
            }
            git.for_each(|git| add(&["--ro-bind-try"], &[&git, &git]));
            for secret in bounds.secrets() {
                if secret.is_dir() {
                    add(&["--tmpfs"], &[&secret]);
                } else if secret.exists() {
                    add(&["--ro-bind", "/dev/null"], &[&secret]);
                }
            }
        }
        Backend::Seatbelt => {
            let rules = git.map(|git| deny("file-write*", &git));
            let rules = rules.chain(bounds.secrets().map(|secret| deny("file-read* file-write*", &secret)));
            if let Some(profile) = argv.last_mut() {
                profile.push(rules.collect::<String>());
            }
        }
        Backend::Other => {}
    }
    argv
}

/// Opens `dir`, and nothing around it, to the hardened `argv`. False where the sandbox has no way to.
pub fn lend(wrapper: &[String], argv: &mut Vec<OsString>, dir: &Path) -> bool {
    match (Backend::of(wrapper), argv.last_mut()) {
        (Backend::Bubblewrap, _) => argv.extend(["--bind".into(), dir.into(), dir.into()]),
        (Backend::Seatbelt, Some(profile)) => {
            // The way there may lead through a hidden folder, and a process may start in the last of it.
            let way: String = dir.ancestors().map(|step| format!(" (literal {})", quoted(step))).collect();
            profile.push(format!(" (allow file-read*{way}) (allow file-read* file-write* (subpath {}))", quoted(dir)));
        }
        // Landlock's launcher.
        _ if wrapper.iter().any(|option| option == "--ro") => argv.extend(["--rw".into(), dir.into()]),
        _ => return false,
    }
    true
}

fn deny(operations: &str, path: &Path) -> String {
    format!(" (deny {operations} (subpath {}))", quoted(path))
}

fn quoted(path: &Path) -> String {
    format!(r#""{}""#, path.to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;
    use crate::config::Paths;

    #[test]
    fn a_seatbelt_profile_gains_quoted_rules_and_an_unknown_sandbox_is_left_alone() {
        let bounds = Bounds::new(Path::new("/a \"b\""), Access::WorkspaceWrite, &Paths { home: "/dsh".into() });
        let argv = harden(&["sandbox-exec", "-p", "(version 1)"].map(String::from), &bounds);
        let expected = r#"(version 1) (deny file-write* (subpath "/a \"b\"/.git")) (deny file-read* file-write* (subpath "/dsh/.credentials.yaml"))"#;
        assert!(argv[2].to_string_lossy().starts_with(expected), "{argv:?}");
        assert_eq!(harden(&["landlock-run", "--ro", "/"].map(String::from), &bounds), ["landlock-run", "--ro", "/"]);
    }

    #[test]
    fn a_folder_is_lent_in_each_sandboxs_own_words_or_not_at_all() {
        let lent = |wrapper: &[&str]| {
            let mut argv = wrapper.iter().map(Into::into).collect();
            let wrapper: Vec<_> = wrapper.iter().map(ToString::to_string).collect();
            lend(&wrapper, &mut argv, Path::new("/a")).then(|| argv.join(" ".as_ref()))
        };
        let rules = r#"(allow file-read* (literal "/a") (literal "/")) (allow file-read* file-write* (subpath "/a"))"#;
        assert_eq!(
            lent(&["sandbox-exec", "-p", "(version 1)"]),
            Some(format!("sandbox-exec -p (version 1) {rules}").into())
        );
        assert_eq!(lent(&["landlock-run", "--ro", "/"]), Some("landlock-run --ro / --rw /a".into()));
        assert_eq!(lent(&["runner.exe", "--mode", "read-only"]), None);
    }
}
