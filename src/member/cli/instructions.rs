//! A CLI that ignores the workspace's settings also skips its `AGENTS.md` or `CLAUDE.md`, so we pass them on.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::Confinement;
use crate::member::Job;
use crate::process::Clip;

/// The most that is taken from one file, in bytes.
const LARGEST: usize = 64 << 10;

/// The persona, then the project's files called `names`, from the top of its work tree down to the job's directory.
pub fn standing_instructions(job: &Job, confinement: &Confinement, names: &[&str]) -> String {
    let top = confinement.trees.first().unwrap_or(&job.dir);
    let dirs: Vec<_> = job.dir.ancestors().take_while(|dir| dir.starts_with(top)).collect();
    let mut files = Vec::new();
    for file in dirs.iter().rev().flat_map(|dir| names.iter().filter_map(|name| fs::canonicalize(dir.join(name)).ok()))
    {
        // We read outside the sandbox, so a link must not lead us out of the project or to a key.
        let allowed = file.starts_with(top) && !confinement.hidden.iter().any(|secret| file.starts_with(secret));
        if allowed && file.is_file() && !files.contains(&file) {
            files.push(file);
        }
    }
    let sections = files.iter().filter_map(|file| section(file));
    let parts: Vec<_> = [job.persona.clone()].into_iter().chain(sections).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

fn section(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(16 * LARGEST as u64).read_to_end(&mut bytes).ok()?;
    let mut clip = Clip::new(LARGEST, 0);
    clip.push(&bytes);
    Some(format!("# Project instructions from {}\n\n{}", file.display(), clip.text()))
}
