//! The role chain's files in a project's `.dsh/`. `project` is canonical.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{files, jsonc};
use crate::model::chain::ChainRound;
use crate::model::{Error, Extra, Result, Text};

pub fn table_path(project: &Path) -> PathBuf {
    project.join(".dsh").join("role-chain.json")
}

pub fn audit_path(project: &Path, round: &str) -> PathBuf {
    project.join(".dsh").join("rounds").join(format!("{round}.json"))
}

pub fn old_state_path(project: &Path) -> PathBuf {
    audit_path(project, "state")
}

pub fn unreadable(path: &Path, cause: &Text) -> Error {
    let path = path.display();
    let lead = text!(
        "{path} 无法读取，没有改动它。请修好或移走它",
        "{path} cannot be read, and is left as it is. Mend it or move it away"
    );
    Error { code: crate::model::Code::StateCorrupt, text: lead.because(cause) }
}

/// The file's text and its object, if there is a file.
pub fn read_object(path: &Path) -> Result<Option<(String, Extra)>> {
    const LARGEST: u64 = 64 << 20;
    let read = || match std::fs::metadata(path) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) && !path.is_symlink() => {
            Ok(None)
        }
        Ok(file) if !file.is_file() || file.len() > LARGEST => {
            Err(text!("它不是 64 MB 以内的普通文件", "it is no plain file of at most 64 MB"))
        }
        _ => {
            let text = jsonc::decode_text(&std::fs::read(path).map_err(|cause| Text::verbatim(cause.to_string()))?)?;
            match jsonc::parse(&text)? {
                Value::Object(fields) => Ok(Some((text, fields))),
                _ => Err(text!("内容不是 JSON 对象", "it holds no JSON object")),
            }
        }
    };
    read().map_err(|cause| unreadable(path, &cause))
}

/// We write with the user's rights, and a link that came with a clone must not aim that at their other files.
pub fn write_inside(project: &Path, path: &Path, text: &str) -> Result<()> {
    if !path.ancestors().find_map(|part| part.canonicalize().ok()).is_some_and(|real| real.starts_with(project)) {
        let path = path.display();
        return Err(error!(
            Storage,
            "{path} 链接到了项目之外，没有写入", "{path} leads out of the project, so it was not written"
        ));
    }
    files::replace(path, text.as_bytes())
}

/// Returns the new content. Comments and layout stay, and a file that cannot be read is refused.
pub fn amend_table(project: &Path, change: impl FnOnce(&mut Extra) -> Result<()>) -> Result<Extra> {
    let path = table_path(project);
    let (text, old) = read_object(&path)?.unwrap_or_default();
    let mut new = old.clone();
    change(&mut new)?;
    let (old, json) = (Value::Object(old), Value::Object(new.clone()));
    write_inside(project, &path, &jsonc::rewrite(&text, &old, &json).unwrap_or_else(|| format!("{json:#}\n")))?;
    Ok(new)
}

/// Returns the file's size.
pub fn write_audit(project: &Path, round: &ChainRound) -> Result<usize> {
    let text = serde_json::to_string_pretty(round)? + "\n";
    write_inside(project, &audit_path(project, &round.id), &text).map(|()| text.len())
}
