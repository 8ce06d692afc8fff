//! Reading a project's settings, and the user's answers about them.

use std::io::ErrorKind;
use std::path::Path;

use rusqlite::params;

use super::{Sql, Tables, files, jsonc};
use crate::config::Project;
use crate::model::*;

/// The settings of the project in `dir`, and the text that they were read from.
pub fn read_project(dir: &Path) -> Result<(Project, String)> {
    let path = dir.join(".dsh").join("council.json");
    let bytes = match std::fs::read(&path) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) && !path.is_symlink() => {
            return Ok(Default::default());
        }
        read => read.map_err(|cause| files::failed(&path, cause))?,
    };
    let read = jsonc::decode_text(&bytes).and_then(|text| {
        let project = decode(jsonc::parse(&text)?).and_then(Project::checked);
        Ok((project.map_err(|refusal| refusal.text)?, text))
    });
    let path = path.display();
    read.map_err(|cause| Error {
        code: Code::BadArgs,
        text: text!("{path} 无法读取", "{path} cannot be read").because(&cause),
    })
}

impl Tables<'_> {
    /// What the user said to this very content of the project's file, if they were asked.
    pub fn approval(&self, dir: &str, content: &str) -> Sql<Option<bool>> {
        Ok(self
            .rows("SELECT approved FROM approvals WHERE dir = ? AND content = ?", [dir, content], |row| row.get(0))?
            .pop())
    }

    pub fn set_approval(&self, dir: &str, content: &str, approved: bool) -> Sql<()> {
        self.run("REPLACE INTO approvals VALUES (?, ?, ?)", params![dir, content, approved])
    }
}
