//! Whose change is whose, where members write one directory at the same time.
//!
//! Comparing the directory before and after a task finds everyone's changes. A member's tool calls name the files
//! that it had in hand, and that is all there is to tell them apart by.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::model::*;

/// The most of one task's tool calls that is kept, in bytes.
const MAX_MENTIONS: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Writers(Mutex<HashMap<TaskId, Writer>>);

struct Writer {
    name: String,
    mentions: String,
    /// The tasks that were open at some time while this one was.
    company: Vec<TaskId>,
    open: Weak<()>,
}

impl Writer {
    fn names(&self, path: &str) -> bool {
        let name = Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path);
        let in_a_name = |char: char| char.is_alphanumeric() || "._-".contains(char);
        let whole = |at: usize| {
            !self.mentions[..at].ends_with(in_a_name) && !self.mentions[at + name.len()..].starts_with(in_a_name)
        };
        self.mentions.match_indices(name).any(|(at, _)| whole(at))
    }
}

impl Writers {
    /// The task counts as open until the result is dropped.
    pub fn begin(&self, task: TaskId, name: &str) -> Arc<()> {
        let (mut writers, mut company, open) = (self.0.lock(), Vec::new(), Arc::new(()));
        // A team may have thousands of tasks. One that has ended matters only to those that were open with it.
        let is_open = |writer: &Writer| writer.open.strong_count() > 0;
        let needed: HashSet<_> = writers.values().filter(|it| is_open(it)).flat_map(|it| it.company.clone()).collect();
        writers.retain(|id, writer| is_open(writer) || needed.contains(id));
        for (id, other) in writers.iter_mut().filter(|(_, other)| is_open(other)) {
            other.company.push(task);
            company.push(*id);
        }
        writers
            .insert(task, Writer { name: name.into(), mentions: String::new(), company, open: Arc::downgrade(&open) });
        open
    }

    pub fn mention(&self, task: TaskId, words: &str) {
        if let Some(writer) = self.0.lock().get_mut(&task).filter(|writer| writer.mentions.len() < MAX_MENTIONS) {
            writer.mentions.extend([head(words, 4096), "\n"]);
        }
    }

    /// Takes out of `changes` the files that only others named, and marks those that both did. Returns the files that
    /// are the task's own beyond doubt.
    pub fn attribute(&self, task: TaskId, changes: &mut Measured) -> Vec<String> {
        let writers = self.0.lock();
        let Some(own) = writers.get(&task) else { return Vec::new() };
        let mut sure = Vec::new();
        changes.files.retain(|FileChange { path, .. }| {
            let other = own.company.iter().filter_map(|id| writers.get(id)).find(|other| other.names(path));
            match (own.names(path), other) {
                (false, Some(_)) => return false,
                (true, Some(other)) => changes.overlaps.push(Overlap { path: path.clone(), with: other.name.clone() }),
                (false, None) if !own.company.is_empty() => changes.uncertain = true,
                (_, None) => sure.push(path.clone()),
            }
            true
        });
        sure
    }
}
