//! The rules for changing roles, members and groups. Routes and tools both come through here.

use std::path::Path;

use super::presets::{PRESETS, Preset};
use crate::model::*;

const MAX_NAME: usize = 80;
const MAX_REWORK: u8 = 10;

fn checked_name(name: Option<String>, old: &str) -> Result<String> {
    let Some(name) = name.or((!old.is_empty()).then(|| old.to_owned())).filter(|name| !name.trim().is_empty()) else {
        return Err(error!(BadArgs, "name 不能为空", "name cannot be empty"));
    };
    if name != old && (name.chars().count() > MAX_NAME || name.trim().contains(char::is_control)) {
        return Err(error!(
            BadArgs,
            "name 只能占一行，最多 {MAX_NAME} 个字", "name must be one line of at most {MAX_NAME} characters"
        ));
    }
    Ok(name.trim().to_owned())
}

/// For a role or a model, neither of which can give the command that an `acp` member needs.
pub fn check_kind(kind: Option<&Kind>) -> Result<()> {
    match kind {
        Some(Kind::Acp | Kind::Gemini) => Err(error!(
            BadArgs,
            "kind 只能是 codex、claude、deepseek 或 image", "kind must be codex, claude, deepseek or image"
        )),
        _ => Ok(()),
    }
}

fn check_directory(field: &str, path: &Patch<String>) -> Result<()> {
    match path.value() {
        Some(path) if !Path::new(path).is_absolute() || path.contains(char::is_control) => {
            Err(error!(BadArgs, "{field} 必须是绝对路径：{path}", "{field} must be an absolute path: {path}"))
        }
        _ => Ok(()),
    }
}

impl Roster {
    pub fn put_role(&mut self, edit: RoleEdit) -> Result<Role> {
        let mut role = match &edit.id {
            Some(id) => self.role(id)?.clone(),
            None => Role::new(""),
        };
        check_kind(edit.kind.value().filter(|kind| role.kind != Some(**kind)))?;
        role.name = checked_name(edit.name, &role.name)?;
        role.prompt = edit.prompt.unwrap_or(role.prompt);
        edit.color.apply(&mut role.color);
        edit.kind.apply(&mut role.kind);
        edit.model.apply(&mut role.model);
        edit.duty.apply(&mut role.duty);
        role.recognise();
        match self.roles.iter_mut().find(|old| old.id == role.id) {
            Some(old) => *old = role.clone(),
            None => self.roles.push(role.clone()),
        }
        Ok(role)
    }

    pub fn delete_role(&mut self, id: &RoleId) -> Result<()> {
        self.role(id)?;
        self.roles.retain(|role| role.id != *id);
        for member in &mut self.members {
            member.role_id.take_if(|role| role == id);
        }
        Ok(())
    }

    pub fn add_presets(&mut self, lang: Lang) {
        for preset in &PRESETS {
            self.preset_role(preset, lang);
        }
    }

    fn preset_role(&mut self, preset: &Preset, lang: Lang) -> Role {
        self.roles.iter().find(|role| preset.is(role)).cloned().unwrap_or_else(|| {
            let role = preset.role(lang);
            self.roles.push(role.clone());
            role
        })
    }

    pub fn put_member(&mut self, edit: MemberEdit) -> Result<Member> {
        let role = edit.role_id.value().map(|id| self.role(id)).transpose()?;
        let mut member = match &edit.id {
            Some(id) => self.member(id)?.clone(),
            None => Member::new(role),
        };
        member.name = checked_name(edit.name, &member.name)?;
        check_directory("cwd", &edit.cwd)?;
        if let Some(kind) = edit.kind.filter(|kind| *kind != member.kind) {
            check_kind(Some(&kind).filter(|kind| **kind != Kind::Acp))?;
            (member.command, member.env) = (None, None);
            // A model and a provider make sense only for the kind they were chosen for.
            (member.kind, member.model, member.provider) = (kind, None, None);
        }
        if edit.cwd != Patch::Keep && edit.cwd.value().map(Path::new) != member.cwd.as_deref() {
            member.cwd_by_model = None;
        }
        edit.model.apply(&mut member.model);
        edit.provider.apply(&mut member.provider);
        if edit.command != Patch::Keep || edit.env != Patch::Keep {
            edit.command.apply(&mut member.command);
            edit.env.apply(&mut member.env);
            member.launch().checked()?;
        }
        edit.role_id.apply(&mut member.role_id);
        edit.cwd.apply(&mut member.cwd);
        edit.avatar.apply(&mut member.avatar);
        edit.persistent.apply(&mut member.persistent);
        edit.mcp.apply(&mut member.mcp);
        for id in edit.fallbacks.value().into_iter().flatten() {
            let (name, speaks) = (&self.member(id)?.name, |member: &Member| Capabilities::of(member.kind).writes_text);
            if *id == member.id || speaks(self.member(id)?) != speaks(&member) {
                return Err(error!(
                    BadArgs,
                    "{name} 不能替补这个成员：要是另一位做同类工作的成员",
                    "{name} cannot stand in: a fallback is another member that does the same sort of work"
                ));
            }
        }
        edit.fallbacks.apply(&mut member.fallbacks);
        let active = self.active_group_id.clone().filter(|id| edit.id.is_none() && self.group(id).is_ok());
        self.enrol(member.clone(), edit.group_id.or(active).as_ref())?;
        Ok(member)
    }

    /// Adds or replaces a member, and puts it in `group`.
    pub fn enrol(&mut self, member: Member, group: Option<&GroupId>) -> Result<()> {
        if let Some(group) = group {
            let ids = &mut self.group_mut(group)?.member_ids;
            if !ids.contains(&member.id) {
                ids.push(member.id.clone());
            }
        }
        match self.members.iter_mut().find(|old| old.id == member.id) {
            Some(old) => *old = member,
            None => self.members.push(member),
        }
        Ok(())
    }

    /// Takes a member out of one group, or of all. It is deleted once no group has it.
    pub fn delete_member(&mut self, id: &MemberId, from: Option<&GroupId>) -> Result<()> {
        let name = self.member(id)?.name.clone();
        for group in self.groups.iter_mut().filter(|group| from.is_none_or(|from| group.id == *from)) {
            if group.member_ids == [id.clone()] {
                let group = &group.name;
                return Err(error!(
                    Conflict,
                    "{name} 是「{group}」的最后一名成员，不能删除", "{name} is the last member of \"{group}\""
                ));
            }
            group.member_ids.retain(|member| member != id);
            group.reviewer_id.take_if(|reviewer| reviewer == id);
        }
        if !self.in_a_group(id) {
            self.members.retain(|member| member.id != *id);
        }
        Ok(())
    }

    pub fn put_group(&mut self, edit: GroupEdit) -> Result<Group> {
        check_directory("workspacePath", &edit.workspace_path)?;
        for id in edit.member_ids.iter().flatten().chain(edit.reviewer_id.value()) {
            self.member(id)?;
        }
        let id = edit.id.unwrap_or_else(|| {
            let id = GroupId::random();
            self.groups.push(Group::new(id.clone(), "本会话小组"));
            self.active_group_id.insert(id).clone()
        });
        let group = self.group_mut(&id)?;
        group.name = checked_name(edit.name, &group.name)?;
        if let Some(mut ids) = edit.member_ids {
            let mut seen = std::collections::HashSet::new();
            ids.retain(|id| seen.insert(id.clone()));
            group.member_ids = ids;
        }
        edit.workspace_path.apply(&mut group.workspace_path);
        edit.style.apply(&mut group.style);
        group.extra.extend(edit.commander.map(|value| ("commander".into(), value)));
        edit.reviewer_id.apply(&mut group.reviewer_id);
        Ok(group.clone())
    }

    pub fn set_policy(&mut self, id: &GroupId, edit: PolicyEdit) -> Result<Group> {
        if edit.max_rework.is_some_and(|count| count > MAX_REWORK) {
            return Err(error!(
                BadArgs,
                "maxRework 只能是 0 到 {MAX_REWORK}", "maxRework must be from 0 to {MAX_REWORK}"
            ));
        }
        let group = self.group_mut(id)?;
        group.max_rework = edit.max_rework.or(group.max_rework);
        group.require_prelim = edit.require_prelim.or(group.require_prelim);
        group.require_commander = edit.require_commander.or(group.require_commander);
        group.auto_prune = edit.auto_prune.or(group.auto_prune);
        group.approve_plan = edit.approve_plan.or(group.approve_plan);
        edit.budget.apply(&mut group.budget);
        edit.run_budget.apply(&mut group.run_budget);
        edit.standard.apply(&mut group.standard);
        edit.commander_prompt.apply(&mut group.commander_prompt);
        Ok(group.clone())
    }

    /// Deletes a group, and returns those of its members that went with it: the ones in no other group.
    pub fn delete_group(&mut self, id: &GroupId) -> Result<Vec<Member>> {
        let mut leaving = self.group(id)?.member_ids.clone();
        self.groups.retain(|group| group.id != *id);
        self.active_group_id.take_if(|active| active == id);
        leaving.retain(|member| !self.in_a_group(member));
        Ok(self.members.extract_if(.., |member| leaving.contains(&member.id)).collect())
    }

    /// A group that works with nothing but the host's own model.
    pub fn add_starter_group(&mut self, id: GroupId, name: &str, lang: Lang) {
        if self.roles.is_empty() {
            self.add_presets(lang);
        }
        let mut group = Group::new(id, name);
        for preset in &PRESETS[..3] {
            let member = Member::new(Some(&self.preset_role(preset, lang)));
            group.member_ids.push(member.id.clone());
            self.members.push(member);
        }
        self.groups.push(group);
    }

    /// A session has one group at most, and a group one session. An unbound group remembers whose it was.
    pub fn bind(&mut self, id: &GroupId, session: Option<&SessionId>) -> Result<()> {
        self.group(id)?;
        for group in &mut self.groups {
            if session.is_some() {
                group.former_session_id.take_if(|former| Some(&*former) == session);
                group.session_id.take_if(|bound| Some(&*bound) == session);
            }
        }
        let group = self.group_mut(id)?;
        match session {
            Some(session) => {
                (group.session_id, group.former_session_id) = (Some(session.clone()), None);
                (group.archived, group.archived_at) = (group.archived.map(|_| false), None);
                self.active_group_id = Some(id.clone());
            }
            None => group.former_session_id = group.session_id.take().or(group.former_session_id.take()),
        }
        Ok(())
    }

    /// Groups follow their sessions into the archive and back.
    pub fn follow_archive(&mut self, archived: &[SessionId], now: Millis) {
        for group in &mut self.groups {
            let Some(session) = &group.session_id else { continue };
            let is = archived.contains(session);
            if is != group.is_archived() {
                (group.archived, group.archived_at) = (Some(is), is.then_some(now));
            }
        }
    }
}

impl Role {
    /// A role named like a preset gets that preset's duty and needs, and keeps them when it is renamed.
    pub fn recognise(&mut self) {
        if let Some(preset) = Preset::named(&self.name) {
            self.duty = self.duty.or(preset.duty);
            self.needs = self.needs.take().or_else(|| preset.needs());
        }
    }
}
