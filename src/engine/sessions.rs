//! Which mode a session is in, and what follows from that.

use std::sync::Arc;

use super::handle::Handle;
use super::state::Snapshot;
use super::{Core, SessionSetup};
use crate::flow::course::Target;
use crate::flow::team;
use crate::flow::tools::{TOOLS, mandate};
use crate::model::*;
use crate::ports::HostRequest;

const DEFAULT_GROUP: &str = "g_default";

#[derive(Default)]
pub(super) struct Session {
    /// Set if the session began on the default group. A group bound to the session outranks it.
    mode: Option<Mode>,
    /// A group outranks this too.
    team: bool,
    pub tally: Tally,
}

impl Snapshot {
    fn default_group_id(&self) -> GroupId {
        self.settings.default_group.clone().unwrap_or(DEFAULT_GROUP.into())
    }
}

impl Core {
    /// The group that a session works with. In solo mode there is none.
    pub(super) fn group_of<'a>(&self, snapshot: &'a Snapshot, session: &SessionId) -> Option<&'a Group> {
        if self.chain.role_of(session).is_some() {
            return None;
        }
        snapshot.roster.bound_group(session).or_else(|| {
            self.sessions.lock().get(session)?.mode.filter(|mode| *mode == Mode::Council)?;
            snapshot.roster.group(&snapshot.default_group_id()).ok()
        })
    }

    pub(super) fn mode_of(&self, snapshot: &Snapshot, session: &SessionId) -> Mode {
        match self.group_of(snapshot, session) {
            Some(_) => Mode::Council,
            None if self.chain.role_of(session).is_some() => Mode::Solo,
            None if self.sessions.lock().get(session).is_some_and(|session| session.team) => Mode::Team,
            None => Mode::Solo,
        }
    }

    pub(super) fn session_view(&self, snapshot: &Snapshot, session: &SessionId) -> SessionView {
        let group = self.group_of(snapshot, session);
        SessionView {
            session_id: session.clone(),
            mode: self.mode_of(snapshot, session),
            role: self.chain.role_of(session),
            group_id: group.or(snapshot.roster.former_group(session)).map(|group| group.id.clone()),
        }
    }

    pub(super) fn setup(&self, session: &SessionId) -> SessionSetup {
        let snapshot = self.snapshot();
        let busy = self.runs_of(Some(session)).iter().any(Handle::is_busy);
        if self.mode_of(&snapshot, session) == Mode::Team {
            return SessionSetup { tools: team::offered(&snapshot.settings), prompt: team::MANDATE.into(), busy };
        }
        self.group_of(&snapshot, session).map_or(SessionSetup { busy, ..SessionSetup::default() }, |group| {
            SessionSetup {
                tools: TOOLS.iter().map(|(name, ..)| name.to_string()).collect(),
                prompt: mandate(&snapshot.roster, group, snapshot.settings.strict_delegate),
                busy,
            }
        })
    }

    pub(super) fn guard(&self, session: &SessionId, tool: &str, last_user_message: &str) -> Option<String> {
        let snapshot = self.snapshot();
        self.group_of(&snapshot, session)?;
        let mut sessions = self.sessions.lock();
        sessions.entry(session.clone()).or_default().tally.judge(
            tool,
            snapshot.settings.strict_delegate,
            last_user_message,
        )
    }

    /// Loads the session's stored mode. One in which nobody has spoken yet gets the default mode.
    pub(super) async fn open_session(self: &Arc<Self>, session: &SessionId, blank: bool) -> Result<()> {
        let (snapshot, id) = (self.fresh().await, session.clone());
        self.recall_role(session).await?;
        let (mode, team) = self.read(move |tables| Ok((tables.mode(&id)?, tables.team_mode(&id)?))).await?;
        if mode.is_some() || team.is_some() {
            let mut sessions = self.sessions.lock();
            let known = sessions.entry(session.clone()).or_default();
            (known.mode, known.team) = (mode, team == Some(true));
            return Ok(());
        }
        match snapshot.settings.default_mode {
            _ if !blank || snapshot.roster.former_group(session).is_some() => Ok(()),
            Mode::Solo => Ok(()),
            Mode::Council => self.join_default_group(session, Lang::Zh).await,
            Mode::Team => self.store_team_mode(session, true).await,
        }
    }

    async fn store_team_mode(&self, session: &SessionId, chosen: bool) -> Result<()> {
        let id = session.clone();
        self.write(move |tables| tables.set_team_mode(&id, chosen)).await?;
        self.sessions.lock().entry(session.clone()).or_default().team = chosen;
        self.announce();
        Ok(())
    }

    async fn join_default_group(self: &Arc<Self>, session: &SessionId, lang: Lang) -> Result<()> {
        let id = self.snapshot().default_group_id();
        self.edit(move |document| match document.roster.group(&id) {
            Err(_) if id.0 == DEFAULT_GROUP => {
                document.roster.add_starter_group(id, text!("默认小组", "Default group").pick(lang), lang);
                Ok(())
            }
            found => found
                .map(drop)
                .map_err(|error| Error { text: Text::verbatim("defaultGroup").because(&error.text), ..error }),
        })
        .await?;
        self.store_mode(session, Mode::Council).await
    }

    async fn store_mode(&self, session: &SessionId, mode: Mode) -> Result<()> {
        let id = session.clone();
        self.write(move |tables| tables.set_mode(&id, mode)).await?;
        self.sessions.lock().entry(session.clone()).or_default().mode = Some(mode);
        self.announce();
        Ok(())
    }

    /// Going solo keeps the group, and coming back finds it again.
    pub(super) async fn set_mode(self: &Arc<Self>, session: &SessionId, mode: Mode, lang: Lang) -> Result<()> {
        self.open_session(session, false).await?;
        if mode != Mode::Solo && self.chain.role_of(session).is_some() {
            return Err(error!(
                Conflict,
                "角色链的会话不能再进入别的模式。请新建一个会话",
                "A session of the role chain takes no other mode. Start a new session"
            ));
        }
        let was_team = self.sessions.lock().get(session).is_some_and(|session| session.team);
        self.set_group(session, mode, lang).await?;
        if was_team != (mode == Mode::Team) { self.store_team_mode(session, !was_team).await } else { Ok(()) }
    }

    /// `/team`, `/team <request>` or `/team off`
    pub(super) async fn team_command(self: &Arc<Self>, session: SessionId, input: &str) -> Result<String> {
        let off = input.eq_ignore_ascii_case("off") || input == "关闭";
        if !off || self.mode_of(&self.snapshot(), &session) == Mode::Team {
            self.set_mode(&session, if off { Mode::Solo } else { Mode::Team }, Lang::of(input)).await?;
        }
        if !off && !input.is_empty() {
            self.host
                .ask::<()>(HostRequest::Wake {
                    session_id: session.clone(),
                    summary: preview(input, 80),
                    text: input.into(),
                })
                .await?;
        }
        Ok(match (off, self.runs_of(Some(&session)).iter().any(Handle::is_busy)) {
            (false, _) => "已进入团队模式 · Team mode is on",
            (true, false) => "已退出团队模式 · Team mode is off",
            (true, true) => "已退出团队模式，但工作还在进行，可用 /team 回来停止它 · Team mode is off, but its work goes on. Return with /team to stop it",
        }
        .into())
    }

    async fn set_group(self: &Arc<Self>, session: &SessionId, mode: Mode, lang: Lang) -> Result<()> {
        let on_default = self.sessions.lock().get(session).is_some_and(|session| session.mode.is_some());
        if mode == Mode::Council && on_default && self.snapshot().roster.former_group(session).is_none() {
            return self.join_default_group(session, lang).await;
        }
        let id = session.clone();
        self.edit(move |document| {
            let roster = &mut document.roster;
            let group = roster.bound_group(&id).or(roster.former_group(&id)).map(|group| group.id.clone());
            match (mode, group) {
                (Mode::Solo | Mode::Team, group) => group.map_or(Ok(()), |group| roster.bind(&group, None)),
                (Mode::Council, Some(group)) => roster.bind(&group, Some(&id)),
                (Mode::Council, None) => {
                    let group = GroupId::random();
                    roster.add_starter_group(
                        group.clone(),
                        text!("本会话小组", "This session's group").pick(lang),
                        lang,
                    );
                    roster.bind(&group, Some(&id))
                }
            }
        })
        .await?;
        if mode != Mode::Council && on_default { self.store_mode(session, Mode::Solo).await } else { Ok(()) }
    }

    pub(super) async fn linger(&self, session: &SessionId) {
        while let Some(run) = self.runs_of(Some(session)).into_iter().find(Handle::is_busy) {
            run.at_rest().await;
        }
    }

    pub(super) async fn stop_session(&self, session: &SessionId) {
        let runs = self.runs_of(Some(session));
        for run in &runs {
            run.silence();
            // It changes nothing that is stored, and a run that has just ended needs no telling.
            let _ = run.offer(|course| Ok(std::mem::take(&mut course.run.head.notifies)), false).await;
        }
        futures_util::future::join_all(runs.iter().map(|run| run.cancel(Target::Run))).await;
    }

    pub(super) fn is_archived(&self, session: &SessionId) -> bool {
        self.archived.lock().contains(session)
    }

    pub(super) async fn follow_archive(self: &Arc<Self>, archived: Vec<SessionId>) -> Result<()> {
        self.archived.lock().clone_from(&archived);
        // A damaged file is reported where it is needed, and catches up with the next list.
        if self.fresh().await.problem.is_some() {
            return Ok(());
        }
        self.edit(move |document| {
            document.roster.follow_archive(&archived, now());
            Ok(())
        })
        .await
    }
}
