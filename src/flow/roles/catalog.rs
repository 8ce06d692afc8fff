//! The nine roles, and the seat that the settings make of each.

use Grant::*;

use crate::config::Settings;
use crate::model::*;

pub const LEAD: &str = "team_lead";
pub const REVIEW: &str = "team_code_review";
pub const VISION: &str = "team_vision";

pub(super) struct Duty {
    /// For the caller.
    pub about: &'static str,
    persona: &'static str,
    grants: &'static [Grant],
    max_tokens: u32,
    continuable: bool,
}

const CODING: &[Grant] = &[Read, Search, Write, Shell, Lsp];

/// In the order of [`ROLE_TOOLS`].
pub(super) const DUTIES: [Duty; 9] = [
    Duty {
        about: "Have a subagent read files or web pages and sum them up.",
        persona: "You read material and sum it up. Say where each fact comes from, and keep what you infer apart from it.",
        grants: &[Read, Search, Web],
        max_tokens: 8192,
        continuable: false,
    },
    Duty {
        about: "Have a subagent find and explain code.",
        persona: "You find and explain code. Give paths and line numbers, and say what you did not read.",
        grants: &[Read, Search, Lsp],
        max_tokens: 8192,
        continuable: false,
    },
    Duty {
        about: "Have a subagent look at pictures. Give their paths.",
        persona: "You look at pictures and say what is in them. If you cannot see one, say so and do not guess.",
        grants: &[Images, Read],
        max_tokens: 4096,
        continuable: false,
    },
    Duty {
        about: "Have a subagent write files that are not code.",
        persona: "You write the files that you are asked for, and no others.",
        grants: &[Read, Search, Write],
        max_tokens: 16384,
        continuable: false,
    },
    Duty {
        about: "Have a subagent implement code. Runs in the background; continue it with team_send.",
        persona: "You implement code in the style of the project, with tests, and you run them.",
        grants: CODING,
        max_tokens: 32768,
        continuable: true,
    },
    Duty {
        about: "Have a subagent write documentation. Runs in the background; continue it with team_send.",
        persona: "You write documentation that is true of the code as it is. You change no code.",
        grants: &[Read, Search, Write],
        max_tokens: 16384,
        continuable: true,
    },
    Duty {
        about: "Have a subagent repair reported defects. Runs in the background; continue it with team_send.",
        persona: "You repair reported defects at their cause, and change nothing else. Say for each what you did.",
        grants: CODING,
        max_tokens: 32768,
        continuable: true,
    },
    Duty {
        about: "Have a fresh subagent review code. Returns a verdict and findings.",
        persona: "You review code for defects that matter: wrong results, lost data, security, missing tests. You change nothing.",
        grants: &[Read, Search, Lsp],
        max_tokens: 16384,
        continuable: false,
    },
    Duty {
        about: "Have a subagent split a job among the other roles. Runs in the background; continue it with team_send.",
        persona: "You split a job among the role tools and check what they return. They see only the prompt that you give \
                  them. You change no file yourself.",
        grants: &[Read, Search],
        max_tokens: 16384,
        continuable: true,
    },
];

fn duty(tool: &str) -> Option<&'static Duty> {
    DUTIES.get(ROLE_TOOLS.iter().position(|own| *own == tool)?)
}

pub fn is_continuable(tool: &str) -> bool {
    duty(tool).is_some_and(|duty| duty.continuable)
}

/// The roles that are switched on.
pub fn enabled(settings: &Settings) -> impl Iterator<Item = &'static str> {
    ROLE_TOOLS.into_iter().filter(|tool| settings.role(tool).enabled != Some(false))
}

/// `name` may lack the tool's prefix.
pub fn seat(name: &str, settings: &Settings, roster: &Roster) -> Result<Seat> {
    let found = role_tool(name).filter(|tool| enabled(settings).any(|own| own == *tool));
    let Some((tool, duty)) = found.and_then(|tool| Some((tool, duty(tool)?))) else {
        let (name, known) = (preview(name, 80), enabled(settings).collect::<Vec<_>>().join(", "));
        return Err(error!(
            BadArgs,
            "角色 {name} 不存在或已关闭（teamRoles）。可用的有：{known}",
            "The role {name} is unknown or switched off (teamRoles). There are: {known}"
        ));
    };
    let RoleSetting { member, kind, provider, model, reasoning_effort, max_tokens, .. } = settings.role(tool);
    let agent = match member.map(|id| roster.member(&id).cloned()) {
        None => Member { kind: kind.unwrap_or(Kind::Deepseek), ..Member::new(None) },
        Some(Ok(member)) if Capabilities::of(member.kind).writes_text => member,
        Some(_) => {
            return Err(error!(
                BadArgs,
                "teamRoles.{tool}.member 不是能写文字的成员",
                "teamRoles.{tool}.member names no member that writes text"
            ));
        }
    };
    let given = |value: Option<String>| value.filter(|text| !text.trim().is_empty());
    let (provider, model) = (given(provider).or(agent.provider.clone()), given(model).or(agent.model.clone()));
    // The id is the role's, so that its usage adds up. It has no conversation from one call to the next.
    let (id, name, persistent) = (tool.into(), tool.into(), Some(false));
    let member =
        Member { id, name, provider, model, persistent, cwd: None, cwd_by_model: None, role_id: None, ..agent };
    let mut served = vec!["team_note"];
    if tool == LEAD {
        served.extend(enabled(settings).filter(|other| *other != LEAD).chain(["team_run", "team_budget"]));
    }
    let kit = Kit {
        grants: Some(duty.grants.into()),
        max_tokens: Some(max_tokens.map_or(duty.max_tokens, Into::into)),
        effort: given(reasoning_effort),
        served: served.into_iter().map(String::from).collect(),
        footing: Footing::Usual,
        traced: tool == REVIEW || duty.grants.contains(&Write),
        routed_as: None,
    };
    Ok(Seat { member, role: Some(Role { id: tool.into(), prompt: duty.persona.into(), ..Role::new(tool) }), kit })
}
