//! Who is in a run: the group's members as they were when it began, and those staffed since.
//!
//! A temporary member exists only here, so it is gone when the run ends, however that happens.

use serde_json::json;

use super::plan::Staffing;
use crate::model::*;

impl Seat {
    fn holds(&self, role: &Role) -> bool {
        self.member.role_id.as_ref() == Some(&role.id)
    }
}

#[derive(Clone, Debug)]
pub struct Crew {
    pub seats: Vec<Seat>,
    roster: Roster,
    member_ids: Vec<MemberId>,
    keeps_everyone: bool,
    /// What staffing did, a line each.
    pub lines: Vec<Text>,
    pub created: Vec<Member>,
    /// Members that join the group for good. The engine takes them from here and stores them.
    pub hired: Vec<Member>,
}

fn same_name(a: &str, b: &str) -> bool {
    a.trim().eq_ignore_ascii_case(b.trim())
}

impl Crew {
    pub fn of(roster: &Roster, group: &Group) -> Self {
        let seat = |member: &Member| Seat::new(member.clone(), roster.role_of(member).cloned());
        Self {
            seats: roster.members_of(group).map(seat).collect(),
            roster: roster.clone(),
            member_ids: group.member_ids.clone(),
            keeps_everyone: group.auto_prune == Some(false),
            lines: Vec::new(),
            created: Vec::new(),
            hired: Vec::new(),
        }
    }

    /// Puts a stored run's seats back. A member that is still in the roster is as it is there now, so that a key or a
    /// model mended since then counts. It keeps its directory, where the work is.
    pub fn refill(&mut self, seats: Vec<Seat>) {
        let renew = |seat: Seat| match self.roster.member(&seat.member.id) {
            Ok(now) if Capabilities::of(now.kind).writes_text == seat.speaks() => {
                let Member { cwd, cwd_by_model, role_id, .. } = seat.member;
                Seat { member: Member { cwd, cwd_by_model, role_id, ..now.clone() }, ..seat }
            }
            _ => seat,
        };
        self.seats = seats.into_iter().map(renew).collect();
    }

    /// Anyone in the roster.
    pub fn member(&self, id: &MemberId) -> Option<&Member> {
        self.roster.member(id).ok()
    }

    pub fn roles(&self) -> &[Role] {
        &self.roster.roles
    }

    pub fn find(&self, wanted: impl Fn(&Seat) -> bool) -> Option<SeatId> {
        self.seats.iter().position(wanted).map(SeatId)
    }

    pub fn on_duty(&self, duty: Duty) -> Option<SeatId> {
        self.find(|seat| seat.duty() == Some(duty) && seat.speaks())
    }

    /// By id, then role name, then member name. A role that nobody holds is staffed.
    pub fn assign(&mut self, name: &str) -> Option<SeatId> {
        let named = |seat: &&Seat| same_name(&seat.member.name, name);
        let in_role = |seat: &&Seat| seat.role.as_ref().is_some_and(|role| same_name(&role.name, name));
        let seats = || self.seats.iter();
        // A member that is in the group but has no seat has a stand-in, which has its name and role.
        let replaced = self.roster.member(&name.into()).ok().filter(|member| self.member_ids.contains(&member.id));
        let stands_in = |seat: &&Seat| {
            replaced.is_some_and(|member| (&member.name, &member.role_id) == (&seat.member.name, &seat.member.role_id))
        };
        let found = (seats().find(|seat| seat.member.id.0 == name))
            .or_else(|| seats().find(stands_in))
            .or_else(|| seats().filter(in_role).find(named))
            .or_else(|| seats().find(in_role))
            .or_else(|| seats().find(named));
        let seat = match found {
            Some(seat) => seat.clone(),
            None => self.seat(self.role_named(name)?, None, None, false),
        };
        self.find(|own| *own == seat)
    }

    /// The refusal of a name that [`Self::assign`] does not know.
    pub fn stranger(&self, name: &str) -> Error {
        let known = self.seats.iter().map(|seat| seat.member.name.as_str()).collect::<Vec<_>>().join(", ");
        error!(
            BadArgs,
            "「{name}」既不是成员也不是岗位。成员有：{known}",
            "\"{name}\" is neither a member nor a role. The members are: {known}"
        )
    }

    /// As [`Self::assign`], but nobody joins the group for good.
    pub fn borrow_for_run(&mut self, name: &str) -> Option<SeatId> {
        let keeps = std::mem::take(&mut self.keeps_everyone);
        let seat = self.assign(name);
        self.keeps_everyone = keeps;
        seat
    }

    /// A stand-in takes the seat, so that the member's own model and conversation stay as they are.
    pub fn set_model_for_run(&mut self, seat: SeatId, model: Option<String>) {
        let member = &mut self.seats[seat.0].member;
        if member.model == model {
            return;
        }
        if member.ephemeral != Some(true) || self.roster.member(&member.id).is_ok() {
            (member.id, member.ephemeral) = (MemberId::random(), Some(true));
            self.created.push(member.clone());
        }
        member.model = model;
    }

    pub fn staff(&mut self, item: &Staffing) {
        let name = &item.role;
        let Some(role) = self.role_named(name) else {
            return self.lines.push(text!("跳过：没有「{name}」这个岗位", "Skipped: there is no role \"{name}\""));
        };
        let given =
            |value: &Option<String>| value.as_deref().map(str::trim).filter(|it| !it.is_empty()).map(String::from);
        let kind = match given(&item.kind).map(|kind| (decode::<Kind>(json!(kind.to_lowercase())), kind)) {
            None => None,
            Some((Ok(kind), _)) if !matches!(kind, Kind::Acp | Kind::Gemini) => Some(kind),
            Some((_, kind)) => {
                return self.lines.push(text!(
                    "跳过「{name}」：没有 {kind} 这种框架",
                    "Skipped \"{name}\": there is no kind {kind}"
                ));
            }
        };
        self.seat(role, kind, given(&item.model), item.persistent == Some(true));
    }

    fn role_named(&self, name: &str) -> Option<Role> {
        self.roles().iter().find(|role| role.id.0 == name || same_name(&role.name, name)).cloned()
    }

    /// The role's holder, else a member of any group named like the role, else a new member.
    fn seat(&mut self, role: Role, kind: Option<Kind>, model: Option<String>, persistent: bool) -> Seat {
        let fits =
            |member: &Member| kind.is_none_or(|kind| kind == member.kind) && (model.is_none() || model == member.model);
        if let Some(seat) = self.seats.iter().find(|seat| seat.holds(&role) && fits(&seat.member)) {
            return seat.clone();
        }
        let holder = self.seats.iter().position(|seat| seat.holds(&role));
        let keep = persistent || self.keeps_everyone && holder.is_none();
        // One with a directory of its own stays where the user put it.
        let namesake = self.roster.members.iter().find(|member| {
            let free = member.role_id.as_ref().is_none_or(|id| *id == role.id) && member.cwd.is_none();
            holder.is_none() && same_name(&member.name, &role.name) && free && fits(member)
        });
        let mut member = match (holder, namesake) {
            (_, Some(namesake)) => Member { role_id: Some(role.id.clone()), ..namesake.clone() },
            // A holder changes for good only on request. Otherwise a stand-in takes its seat for this run.
            (Some(holder), _) if keep => self.seats[holder].member.clone(),
            (Some(holder), _) => Member { id: MemberId::random(), ..self.seats[holder].member.clone() },
            (None, None) => Member::new(Some(&role)),
        };
        if let Some(kind) = kind.filter(|kind| *kind != member.kind) {
            (member.kind, member.model, member.provider) = (kind, None, None);
        }
        member.model = model.or(member.model);
        if self.roster.member(&member.id).is_err() {
            member.ephemeral = (!keep).then_some(true);
            self.created.push(member.clone());
        }
        let name = &member.name;
        let setup = member.model.iter().fold(member.kind.to_string(), |kind, model| format!("{kind} / {model}"));
        self.lines.push(if keep {
            self.hired.push(member.clone());
            text!("{name}（{setup}）加入小组", "{name} ({setup}) joins the group")
        } else {
            text!("{name}（{setup}）临时加入本次任务", "{name} ({setup}) joins for this run")
        });
        let seat = Seat::new(member, Some(role));
        match holder {
            Some(holder) => self.seats[holder] = seat.clone(),
            None => self.seats.push(seat.clone()),
        }
        seat
    }
}
