//! `council.json`.

use std::collections::HashSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Value, json};

use super::{files, jsonc};
use crate::config::{Paths, Settings, is_blank};
use crate::model::*;

const VERSION: u64 = 1;
const NEW_FILE: &str = "{\n  \"version\": 1,\n  \"roles\": [],\n  \"members\": [],\n  \"groups\": []\n}\n";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub roster: Roster,
    /// The settings made in the page.
    pub config: Extra,
}

/// The file as it was read.
pub struct Source {
    pub document: Document,
    pub(super) bytes: Vec<u8>,
    pub(super) text: String,
    pub(super) value: Value,
}

/// Held from reading the file to saving it, against other DSH processes.
pub struct EditLock {
    _file: File,
}

impl EditLock {
    pub fn take(paths: &Paths) -> Result<Self> {
        let path = paths.owners().join("roster.flock");
        let file = files::open(&path).and_then(|file| file.lock().map(|()| file));
        let lock = Self { _file: file.map_err(|cause| files::failed(&path, cause))? };
        // With the lock held, a draft can only be a dead writer's. There is usually none.
        let _ = std::fs::remove_file(files::draft_of(&paths.roster()));
        Ok(lock)
    }
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound && !path.is_symlink() => NEW_FILE.into(),
            read => read.map_err(|cause| files::failed(path, cause))?,
        };
        Self::parse(bytes).map_err(|cause| {
            let path = path.display();
            let lead = text!(
                "{path} 无法读取，已保持原样。改好保存后会自动生效",
                "{path} cannot be read and is left as it is. It applies as soon as it is mended"
            );
            Error { code: Code::StateDamaged, text: lead.because(&cause) }
        })
    }

    fn parse(bytes: Vec<u8>) -> Result<Self, Text> {
        let text = jsonc::decode_text(&bytes)?;
        let value = jsonc::parse(&text)?;
        let Value::Object(fields) = &value else {
            return Err(text!("最外层必须是一个对象", "the top level must be an object"));
        };
        if let Some(version) = fields.get("version").filter(|version| version.as_f64() != Some(VERSION as f64)) {
            return Err(text!(
                "它的格式版本是 {version}，这个插件只认识 {VERSION}。请升级插件",
                "its format version is {version}, and this plugin knows only {VERSION}. Upgrade the plugin"
            ));
        }
        let mut roster: Roster = decode(without_blanks(fields)).map_err(|refusal| refusal.text)?;
        check(&roster)?;
        check_keys(fields, &roster).map_err(|refusal| refusal.text)?;
        roster.roles.iter_mut().for_each(Role::recognise);
        let config = match fields.get("config") {
            None | Some(Value::Null) => Extra::new(),
            Some(config @ Value::Object(_)) => decode(config.clone()).map_err(|refusal| refusal.text)?,
            Some(_) => return Err(text!("config 必须是一个对象", "config must be an object")),
        };
        Ok(Self { document: Document { roster, config }, bytes, text, value })
    }

    /// Whether the JavaScript plugin wrote it.
    pub fn needs_import(&self) -> bool {
        self.value.get("version").is_none()
    }

    pub fn save(&self, _: &EditLock, path: &Path, document: &Document) -> Result<()> {
        let shape = |document: &Document| {
            let mut value = json!(document.roster);
            value["config"] = json!(document.config);
            value
        };
        let (mut old, new) = (shape(&self.document), shape(document));
        // A duty that a role has by its name alone is written down, so that it outlasts a rename.
        for (place, role) in
            old["roles"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut).enumerate()
        {
            role.retain(|key, _| self.value["roles"][place].get(key).is_some() || key == "prompt");
        }
        self.save_as(path, &old, &new)
    }

    pub(super) fn save_as(&self, path: &Path, old: &Value, new: &Value) -> Result<()> {
        // What is written must read back: a file that we damaged would lock the user out.
        let text = jsonc::rewrite(&self.text, old, new).unwrap_or_default();
        Self::parse(text.clone().into_bytes()).map_err(|text| Error { code: Code::BadArgs, text })?;
        files::replace(path, text.as_bytes())
    }
}

/// The roster's part of the file. `""` and `null` mean "not set" in it, as they did for the JavaScript plugin.
fn without_blanks(fields: &Extra) -> Value {
    const OPTIONAL: [&str; 11] = [
        "kind",
        "model",
        "provider",
        "roleId",
        "cwd",
        "workspacePath",
        "sessionId",
        "reviewerId",
        "prompt",
        "memberIds",
        "color",
    ];
    let known = ["roles", "members", "groups", "activeGroupId"].into_iter();
    let mut roster: Extra =
        known.filter_map(|key| Some((key.into(), fields.get(key).filter(|it| !is_blank(it))?.clone()))).collect();
    for item in roster.values_mut().filter_map(Value::as_array_mut).flatten().filter_map(Value::as_object_mut) {
        item.retain(|key, value| !(is_blank(value) && OPTIONAL.contains(&key.as_str())));
    }
    Value::Object(roster)
}

fn check_keys(top: &Extra, roster: &Roster) -> Result<()> {
    check_spelling(top.keys(), &["version", "roles", "members", "groups", "config", "activeGroupId"])?;
    if let Some(name) = Settings::names().into_iter().find(|name| top.contains_key(name)) {
        return Err(error!(
            BadArgs,
            "{name} 是一项设置，要写在 config 里", "{name} is a setting, and belongs inside config"
        ));
    }
    check_spelling(roster.roles.iter().flat_map(|role| role.extra.keys()), &field_names::<Role>())?;
    check_spelling(roster.members.iter().flat_map(|member| member.extra.keys()), &field_names::<Member>())?;
    check_spelling(roster.groups.iter().flat_map(|group| group.extra.keys()), &field_names::<Group>())
}

fn check(Roster { roles, members, groups, .. }: &Roster) -> Result<(), Text> {
    let mut seen = HashSet::new();
    let ids = (roles.iter().map(|role| ("roles", &role.id.0)))
        .chain(members.iter().map(|member| ("members", &member.id.0)))
        .chain(groups.iter().map(|group| ("groups", &group.id.0)));
    if let Some((list, id)) = ids.into_iter().find(|id| !seen.insert(*id)) {
        return Err(text!("{list} 里的 id {id} 出现了两次", "the id {id} is in {list} twice"));
    }
    // `"C:\new"` is valid JSON, for a path with a line break in it.
    let mut paths =
        members.iter().flat_map(|member| &member.cwd).chain(groups.iter().flat_map(|group| &group.workspace_path));
    match paths.find(|path| path.to_string_lossy().contains(char::is_control)) {
        Some(path) => {
            Err(text!("路径 {path:?} 里的反斜杠要写两次", "each backslash in the path {path:?} must be written twice"))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "{\n  \"version\": 1,\n  \"roles\": [{\"id\": \"r\", \"name\": \"指挥\"}],\n  \"config\": {\"maxConcurrent\": 2}\n}\n";

    fn read(bytes: impl Into<Vec<u8>>) -> Result<Document, String> {
        Source::parse(bytes.into()).map(|source| source.document).map_err(|cause| cause.en)
    }

    #[test]
    fn d4_a_file_as_editors_save_it_reads_like_a_clean_one() {
        let utf16 = [0xff, 0xfe].into_iter().chain(CLEAN.encode_utf16().flat_map(u16::to_le_bytes)).collect::<Vec<_>>();
        let commented = CLEAN.replace("1,", "1, // 版本\n/* 名册 */").replace("2}", "2.0,},");
        for bytes in [format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into_bytes(), utf16, commented.into_bytes()] {
            assert_eq!(read(bytes), read(CLEAN));
        }
        let halves = read(CLEAN.replace("指挥", r"\ud83d \ud83d\ude00 \ude00 \\ud83d \\天")).unwrap();
        assert_eq!(halves.roster.roles[0].name, "\u{fffd} 😀 \u{fffd} \\ud83d \\天");
        assert_eq!(read(CLEAN).unwrap().roster.roles[0].duty, Some(Duty::Commander));
    }

    #[test]
    fn d4_a_file_with_no_one_meaning_is_refused_with_the_place_and_cause() {
        for (bytes, cause) in [
            (encoding_rs::GBK.encode(CLEAN).0.to_vec(), "line 3 is not UTF-8"),
            (CLEAN.replace("1,", "1，").into(), "line 2, column 15 (，)"),
            (CLEAN.replace("2}", "2, \"maxConcurrent\": 3}").into(), "line 4: maxConcurrent is given twice"),
            (
                CLEAN.replace("\"指挥\"", "\"指挥\", \"kind\": \"Codex\"").into(),
                "roles[0].kind: unknown variant `Codex`",
            ),
            (CLEAN.replace("}],", "}, {\"id\": \"r\", \"name\": \"b\"}],").into(), "the id r is in roles twice"),
            (
                CLEAN.replace("1,", r#"1, "groups": [{"id": "g", "name": "g", "workspacePath": "C:\new"}],"#).into(),
                "backslash",
            ),
            (CLEAN.replace(": 1", ": 2").into(), "format version is 2"),
            (CLEAN[..40].into(), "line 3"),
            (CLEAN.replace("roles", "Roles").into(), "\"Roles\" should be spelt \"roles\""),
            (CLEAN.replace("\"指挥\"", "\"指挥\", \"Prompt \": \"x\"").into(), "should be spelt \"prompt\""),
            (CLEAN.replace("1,", "1, \"strictDelegate\": false,").into(), "belongs inside config"),
            (" \n".into(), "empty"),
            ("[]".into(), "must be an object"),
        ] {
            let refusal = read(bytes).unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }

    #[test]
    fn a_save_keeps_comments_and_unknown_keys_and_writes_down_a_duty() {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths { home: home.path().into() };
        let lock = EditLock::take(&paths).unwrap();
        let before = "{\n  \"version\": 1, // 别动\n  \"mine\": [1e3],\n  \"roles\": [\n    // 老板\n    {\"id\": \"r\", \"name\": \"指挥\", \"x\": null}\n  ]\n}\n";
        std::fs::write(paths.roster(), before).unwrap();
        let source = Source::read(&paths.roster()).unwrap();
        let mut document = source.document.clone();
        document.roster.roles[0].name = "头儿\u{1}\"\\\n".into();
        document.roster.add_starter_group("g".into(), "组", Lang::Zh);
        document.config.insert("maxConcurrent".into(), json!(3));
        source.save(&lock, &paths.roster(), &document).unwrap();

        let saved = Source::read(&paths.roster()).unwrap();
        assert_eq!(saved.document, document);
        assert!(
            ["// 别动", "// 老板", "\"mine\": [1e3]", "\"x\": null"].iter().all(|kept| saved.text.contains(kept)),
            "{}",
            saved.text
        );
    }
}
