//! Three-way merges, made in the store. No file on disk takes part.

use std::collections::BTreeMap;

use super::files::Name;
use super::git::row;
use super::store::Store;
use super::tree::{Delta, Entry};
use crate::model::{ConflictKind, Result, TreeId};

/// Git labels markers and displaced files with the names of the branches, which is how ours are known again.
const OURS: &str = "council-workspace";
const THEIRS: &str = "council-member";

pub struct Outcome {
    /// With markers in it, if there are conflicts.
    pub tree: TreeId,
    pub conflicts: Vec<Conflict>,
}

pub struct Conflict {
    pub name: Name,
    pub kind: ConflictKind,
    pub theirs: Option<Entry>,
}

impl Conflict {
    /// Adds the member's version beside a file that cannot hold both.
    pub fn displaced(&self) -> Option<Delta> {
        let name = Name([&self.name.0, &b"~"[..], THEIRS.as_bytes()].concat());
        (self.kind == ConflictKind::Binary).then(|| Delta { name, old: None, new: self.theirs.clone() })
    }
}

pub fn merge(store: &Store, base: &TreeId, ours: &TreeId, theirs: &TreeId) -> Result<Outcome> {
    if base == ours || base == theirs || ours == theirs {
        return Ok(Outcome { tree: if base == ours { theirs } else { ours }.clone(), conflicts: Vec::new() });
    }
    let _branches = store.lock("merge")?;
    let root = store.call("commit-tree -m base").trees([base]).line()?;
    for (branch, tree) in [(OURS, ours), (THEIRS, theirs)] {
        let commit = store.call("commit-tree -m side -p").arg(&root).trees([tree]).line()?;
        store.point(format!("heads/{branch}"), &commit)?;
    }
    let (clean, output) = store.call("merge-tree --write-tree -z --no-messages").arg(OURS).arg(THEIRS).ask()?;
    let mut fields = output.split(|byte| *byte == 0);
    let tree = TreeId(Name::from(fields.next().unwrap_or_default()).text());
    let mut stages: BTreeMap<Name, [Option<Entry>; 3]> = BTreeMap::new();
    for (words, name) in fields.filter_map(row) {
        if let [mode, id, stage] = words[..]
            && let Some(stage) = ["1", "2", "3"].iter().position(|known| *known == stage)
        {
            stages.entry(name).or_default()[stage] = Some(Entry { mode: mode.into(), id: id.into() });
        }
    }
    if !clean && stages.is_empty() {
        return Err(error!(Workspace, "git 无法合并这些改动", "git could not merge these changes"));
    }
    let marked = if clean { Vec::new() } else { touching_markers(store, ours, &tree)? };
    let conflicts = stages.into_iter().map(|(name, sides)| {
        let kind = match &sides {
            _ if marked.contains(&name) => ConflictKind::Text,
            _ if is_displaced(&name) => ConflictKind::Path,
            [_, Some(_), Some(_)] => ConflictKind::Binary,
            [Some(_), None, Some(_)] => ConflictKind::DeletedInWorkspace,
            [Some(_), Some(_), None] => ConflictKind::DeletedByMember,
            _ => ConflictKind::Path,
        };
        let [_, _, theirs] = sides;
        Conflict { name, kind, theirs }
    });
    Ok(Outcome { conflicts: conflicts.collect(), tree })
}

/// Those of `deltas`, the changes from `base` to `tree`, that bring in a marker or a displaced file of ours.
pub fn unresolved(store: &Store, base: &TreeId, tree: &TreeId, deltas: &[Delta]) -> Result<Vec<Name>> {
    let suspects = if deltas.is_empty() { Vec::new() } else { touching_markers(store, base, tree)? };
    let count = |entry: &Option<Entry>| -> Result<usize> {
        let content = entry.as_ref().map_or(Ok(Vec::new()), |entry| store.read(entry))?;
        Ok(String::from_utf8_lossy(&content).lines().filter(|line| is_marker(line)).count())
    };
    let mut names = Vec::new();
    for Delta { name, old, new } in deltas {
        if (old.is_none() && is_displaced(name)) || (suspects.contains(name) && count(new)? > count(old)?) {
            names.push(name.clone());
        }
    }
    Ok(names)
}

fn touching_markers(store: &Store, old: &TreeId, new: &TreeId) -> Result<Vec<Name>> {
    let pattern = format!("-G^(<{{7,}} {OURS}|>{{7,}} {THEIRS})");
    store.call("diff-tree -r -z --name-only").arg(pattern).trees([old, new]).list()
}

/// How many lines look like the middle of a marker, beyond those that are in one.
pub fn bare_dividers(content: &[u8]) -> usize {
    let text = String::from_utf8_lossy(content);
    let dividers = text.lines().filter(|line| *line == "=======").count();
    dividers.saturating_sub(text.lines().filter(|line| is_end(line, '<', OURS)).count())
}

fn is_marker(line: &str) -> bool {
    is_end(line, '<', OURS) || is_end(line, '>', THEIRS)
}

fn is_end(line: &str, sign: char, label: &str) -> bool {
    let rest = line.trim_start_matches(sign);
    line.len() - rest.len() >= 7 && rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(label))
}

fn is_displaced(name: &Name) -> bool {
    [OURS, THEIRS].iter().any(|label| name.0.strip_suffix(label.as_bytes()).is_some_and(|rest| rest.ends_with(b"~")))
}
