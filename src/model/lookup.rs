//! Making and finding roles, members and groups.

use super::{Group, GroupId, Kind, Member, MemberId, Result, Role, RoleId, Roster, SessionId};

impl Role {
    pub fn new(name: &str) -> Self {
        Self {
            id: RoleId::random(),
            name: name.into(),
            prompt: String::new(),
            color: None,
            kind: None,
            model: None,
            duty: None,
            needs: None,
            extra: Default::default(),
        }
    }
}

impl Member {
    /// Named after its role and of that role's kind. Where nobody chose a kind it is the host's own agent.
    pub fn new(role: Option<&Role>) -> Self {
        Self {
            id: MemberId::random(),
            name: role.map(|role| role.name.clone()).unwrap_or_default(),
            kind: role.and_then(|role| role.kind).unwrap_or(Kind::Deepseek),
            model: role.and_then(|role| role.model.clone()),
            provider: None,
            command: None,
            env: None,
            role_id: role.map(|role| role.id.clone()),
            cwd: None,
            cwd_by_model: None,
            avatar: None,
            persistent: None,
            mcp: None,
            fallbacks: None,
            ephemeral: None,
            updated_at: None,
            extra: Default::default(),
        }
    }
}

impl Group {
    pub fn new(id: GroupId, name: &str) -> Self {
        Self {
            id,
            name: name.into(),
            member_ids: Vec::new(),
            workspace_path: None,
            session_id: None,
            former_session_id: None,
            archived: None,
            archived_at: None,
            style: None,
            reviewer_id: None,
            max_rework: None,
            require_prelim: None,
            require_commander: None,
            standard: None,
            commander_prompt: None,
            auto_prune: None,
            approve_plan: None,
            budget: None,
            run_budget: None,
            extra: Default::default(),
        }
    }

    pub fn is_archived(&self) -> bool {
        self.archived == Some(true)
    }

    pub fn reworks(&self) -> u8 {
        self.max_rework.unwrap_or(1)
    }

    pub fn wants_first_review(&self) -> bool {
        self.require_prelim != Some(false)
    }

    pub fn wants_final_review(&self) -> bool {
        self.require_commander != Some(false)
    }
}

impl Roster {
    pub fn role(&self, id: &RoleId) -> Result<&Role> {
        let role = self.roles.iter().find(|role| role.id == *id);
        role.ok_or_else(|| error!(NotFound, "没有 id 为 {id} 的岗位", "No role has the id {id}"))
    }

    pub fn member(&self, id: &MemberId) -> Result<&Member> {
        let member = self.members.iter().find(|member| member.id == *id);
        member.ok_or_else(|| error!(NotFound, "没有 id 为 {id} 的成员", "No member has the id {id}"))
    }

    pub fn group(&self, id: &GroupId) -> Result<&Group> {
        Ok(&self.groups[self.place_of(id)?])
    }

    pub fn group_mut(&mut self, id: &GroupId) -> Result<&mut Group> {
        let place = self.place_of(id)?;
        Ok(&mut self.groups[place])
    }

    fn place_of(&self, id: &GroupId) -> Result<usize> {
        let place = self.groups.iter().position(|group| group.id == *id);
        place.ok_or_else(|| error!(NotFound, "没有 id 为 {id} 的小组", "No group has the id {id}"))
    }

    pub fn role_of(&self, member: &Member) -> Option<&Role> {
        self.role(member.role_id.as_ref()?).ok()
    }

    pub fn members_of<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a Member> {
        group.member_ids.iter().filter_map(|id| self.member(id).ok())
    }

    pub fn in_a_group(&self, id: &MemberId) -> bool {
        self.groups.iter().any(|group| group.member_ids.contains(id))
    }

    pub fn bound_group(&self, session: &SessionId) -> Option<&Group> {
        self.groups.iter().find(|group| group.session_id.as_ref() == Some(session) && !group.is_archived())
    }

    /// The group that the session had before it went solo or was archived.
    pub fn former_group(&self, session: &SessionId) -> Option<&Group> {
        self.groups.iter().find(|group| group.session_id.as_ref().or(group.former_session_id.as_ref()) == Some(session))
    }
}
