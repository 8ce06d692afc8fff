//! Whose change is whose, where members write one directory at the same time.
//!
//! Comparing the directory before and after an attempt finds everyone's changes. A member's tool calls name the files
//! that it had in hand, and that is all there is to tell them apart by.

use std::collections::HashMap;
use std::path::Path;

use parking_lot::Mutex;

use crate::model::*;

/// The most of one attempt's tool calls that is kept, in bytes.
const MAX_MENTIONS: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Writers(Mutex<HashMap<AttemptId, Writer>>);

struct Writer {
    name: String,
    mentions: String,
    /// The attempts that were writing at some time while this one was.
    company: Vec<AttemptId>,
    writing: bool,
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
    pub fn begin(&self, attempt: AttemptId, name: &str) {
        let mut writers = self.0.lock();
        let mut company = Vec::new();
        for (id, other) in writers.iter_mut().filter(|(_, other)| other.writing) {
            other.company.push(attempt);
            company.push(*id);
        }
        writers.insert(attempt, Writer { name: name.into(), mentions: String::new(), company, writing: true });
    }

    pub fn mention(&self, attempt: AttemptId, words: &str) {
        if let Some(writer) = self.0.lock().get_mut(&attempt).filter(|writer| writer.mentions.len() < MAX_MENTIONS) {
            writer.mentions.extend([head(words, 4096), "\n"]);
        }
    }

    /// Ends the attempt. Takes out of `changes` the files that only others named, and marks those that both did.
    /// Returns the files that are its own beyond doubt.
    pub fn end(&self, attempt: AttemptId, changes: Option<&mut Measured>) -> Vec<String> {
        let mut writers = self.0.lock();
        writers.entry(attempt).and_modify(|writer| writer.writing = false);
        let (Some(own), Some(changes)) = (writers.get(&attempt), changes) else { return Vec::new() };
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
