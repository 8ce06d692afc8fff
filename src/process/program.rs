//! From a program's name to the arguments that start it without a shell.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Env;

/// Finds `program`, a path or a name in the `PATH` of `env`, and gives the start of its argv. An npm `.cmd` shim is
/// seen through: only `cmd.exe` runs one, and it would reinterpret the arguments.
pub fn find_program(program: &Path, env: &Env) -> Option<Vec<OsString>> {
    let path =
        env.iter().find(|(name, _)| if cfg!(windows) { name.eq_ignore_ascii_case("PATH") } else { *name == "PATH" });
    // A relative entry would be looked up in a directory that members write to.
    let dirs = std::env::split_paths(path.map_or("", |(_, path)| path)).filter(|dir| dir.is_absolute());
    let dirs = std::env::join_paths(dirs).ok().filter(|dirs| !dirs.is_empty());
    let find = |program: &Path| which::which_in_global(program, dirs.as_ref()).ok()?.next();

    let found = if program.is_absolute() { which::which(program).ok()? } else { find(program)? };
    if !has_extension(&found, &["cmd", "bat"]) {
        return Some(vec![found.into()]);
    }
    let target = shim_target(&found, &fs::read_to_string(&found).ok()?).filter(|target| target.is_file())?;
    if !has_extension(&target, &["js", "cjs", "mjs"]) {
        return Some(vec![target.into()]);
    }
    let node =
        Some(found.with_file_name("node.exe")).filter(|node| node.is_file()).or_else(|| find(Path::new("node")))?;
    Some(vec![node.into(), target.into()])
}

/// The shims of npm, pnpm and Yarn end in a line that passes `%*` to a quoted path under their own directory.
fn shim_target(shim: &Path, script: &str) -> Option<PathBuf> {
    let call = script.lines().rfind(|line| line.contains("%*"))?;
    let relative =
        call.rsplit('"').find_map(|part| part.strip_prefix("%dp0%").or_else(|| part.strip_prefix("%~dp0")))?;
    Some(shim.parent()?.join(relative.split('\\').collect::<PathBuf>()))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}
