//! A run as it is stored: what the page shows of it, and what the receipt needs besides.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub head: RunHead,
    /// In the order of their ids.
    pub tasks: Vec<TaskState>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunHead {
    pub view: RunView,
    /// The plan in the words of whoever made it.
    pub summary: String,
    /// Absent when the caller gave the assignments.
    pub planner: Option<Author>,
    pub plan_failure: Option<PlanFailure>,
    pub staffing: Vec<Text>,
    pub staffing_created: Vec<MemberId>,
    /// The names of the members that were staffed for this run alone.
    pub temporary: Vec<String>,
    /// Programs that a role lacks, and project settings that were not approved.
    pub warnings: Vec<Text>,
    pub tally: Tally,
    /// Whether it was cut short, other than by the user, while `autoResume` was on.
    #[serde(default)]
    pub due: bool,
    /// For a run of roles: whether nobody waits for it, so that the session's agent must be told of its end.
    #[serde(default)]
    pub notifies: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanFailure {
    pub raw: String,
    pub reason: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskState {
    pub view: TaskView,
    pub started_at: Option<Millis>,
    /// The latest work. A rework that fails leaves it, and its verdicts, as they were.
    pub output: Option<Output>,
    pub first_verdict: Option<Verdict>,
    pub self_reviewed: bool,
    pub final_verdict: Option<Verdict>,
    /// Why the latest attempt failed, or why none was made.
    pub fault: Option<Fault>,
    pub reworks: u8,
    /// Of the latest work.
    pub evidence: Evidence,
    pub kept: Kept,
    /// Where the work was done. Rework continues it.
    pub conversation: Option<ConversationId>,
    #[serde(default)]
    pub cast: Cast,
    #[serde(default)]
    pub progress: Progress,
    #[serde(default)]
    pub claim: Claim,
    /// The attempts that roles made at it.
    #[serde(default)]
    pub turns: Vec<RoleTurn>,
    /// Its latest code review.
    #[serde(default)]
    pub review: Option<CodeReview>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub text: String,
    /// A file that holds `text`, if it is long.
    pub saved: Option<PathBuf>,
    pub image: Option<PathBuf>,
    /// The files that it touched or names, from its directory.
    pub files: Vec<String>,
    /// For its reviewers. It is not stored, since the workspace can make it again.
    #[serde(skip)]
    pub diff: String,
    /// What the member tried and was refused.
    pub denied: Vec<String>,
}

/// What the session's own agent did while it should have been delegating.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Refusals by tool, since the plugin loaded.
    pub blocked: BTreeMap<String, u64>,
    /// Allowed calls since the last receipt.
    pub ran: SelfRan,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SelfRan {
    pub bash: u64,
    pub read_image: u64,
    pub read: u64,
}

pub const IMAGE_ROUTE: &str = "/council/api/image/";

impl Output {
    pub fn image_url(&self) -> Option<String> {
        Some(format!("{IMAGE_ROUTE}{}", self.image.as_ref()?.file_name()?.display()))
    }
}

impl RunHead {
    pub fn new(session_id: SessionId, group_id: GroupId, request: String, now: Millis) -> Self {
        let view = RunView {
            run_id: RunId::random(),
            session_id,
            group_id,
            number: 0,
            tool_call_id: None,
            turn: None,
            request,
            status: RunStatus::Running,
            started_at: now,
            ended_at: None,
            acceptance_status: None,
            cancelled: false,
            usage: Usage::default(),
            notes: Vec::new(),
            way: Way::Council,
            hold: None,
            proposal: None,
            team: None,
        };
        Self {
            view,
            summary: String::new(),
            planner: None,
            plan_failure: None,
            staffing: Vec::new(),
            staffing_created: Vec::new(),
            temporary: Vec::new(),
            warnings: Vec::new(),
            tally: Tally::default(),
            due: false,
            notifies: false,
        }
    }
}

impl RunHead {
    /// Whether a member outlasts the run, so that its usage and memory are worth storing.
    pub fn outlasts(&self, author: &Author) -> bool {
        let temporary = self.staffing_created.contains(&author.id) && self.temporary.contains(&author.name);
        !(temporary || [Author::PLUGIN, "parent", "user"].contains(&author.kind.as_str()))
    }
}

impl TaskState {
    pub fn new(run: &RunView, id: TaskId, key: String, task: String, member: Author) -> Self {
        let (run_id, since) = (run.run_id.clone(), run.started_at);
        Self {
            view: TaskView {
                run_id,
                id,
                planning: false,
                aside: false,
                key,
                task,
                member,
                after: Vec::new(),
                stage: Stage::Blocked,
                since,
                delivery: None,
            },
            started_at: None,
            output: None,
            first_verdict: None,
            self_reviewed: false,
            final_verdict: None,
            fault: None,
            reworks: 0,
            evidence: Evidence::default(),
            kept: Kept::default(),
            conversation: None,
            cast: Cast::default(),
            progress: Progress::default(),
            claim: Claim::default(),
            turns: Vec::new(),
            review: None,
        }
    }

    /// Absent until the task has ended.
    pub fn acceptance(&self) -> Option<Acceptance> {
        match self.view.stage {
            Stage::Ended { acceptance, .. } => Some(acceptance),
            _ => None,
        }
    }

    /// Notes what an attempt at the work left, however it ended.
    pub fn keep(
        &mut self,
        workspace: &Path,
        attempt: AttemptId,
        work: Option<Work>,
        evidence: &Evidence,
        isolated: bool,
    ) {
        let Some(changes) = &evidence.changes else { return };
        self.evidence.changes = Some(changes.clone());
        workspace.clone_into(&mut self.kept.workspace);
        self.kept.versions.extend(work.map(|work| (attempt, work)));
        self.progress.touched |= !isolated && !changes.is_empty();
        self.view.delivery = match isolated {
            true => self.kept.versions.iter().any(|(_, work)| work.can_land()).then_some(Delivery::Kept),
            false => self.progress.touched.then_some(Delivery::InPlace),
        };
    }

    /// Notes where an attempt that was cut short can be continued.
    fn recall(&mut self, record: &Record) {
        let speaker = self.cast.seat(record.step).filter(|_| record.step.is_work() || record.step == Step::Plan);
        if speaker.is_some()
            && record.conversation.is_some()
            && self.progress.step == Some(record.step)
            && self.progress.begun
        {
            (self.conversation, self.progress.speaker) = (record.conversation.clone(), speaker);
        }
        self.progress.touched |=
            record.step.is_work() && record.evidence.changes.is_none() && record.worktree.is_none();
        self.progress.slot =
            record.worktree.as_ref().map(|worktree| worktree.slot.clone()).or(self.progress.slot.take());
    }

    /// Whether that is known for sure. `writes`: its member has a tool that could.
    pub fn changed_nothing(&self, writes: bool) -> bool {
        !self.progress.touched && self.evidence.changes.as_ref().map_or(!writes, Measured::is_empty)
    }

    /// The verdict that kept the work from being accepted.
    pub fn objection(&self) -> Option<&Verdict> {
        [&self.first_verdict, &self.final_verdict].into_iter().flatten().find(|verdict| verdict.ok != Some(true))
    }
}

impl Run {
    /// The tasks of the graph, without the planning and the asides.
    pub fn work(&self) -> impl Iterator<Item = &TaskState> + Clone {
        self.tasks.iter().filter(|task| !task.view.planning && !task.view.aside)
    }

    /// Marks everything unfinished as cut short, at the last moment that the run is known to have been alive.
    /// Returns the records that this ended. Their usage now counts in the run's.
    pub fn interrupt(&mut self, records: &mut [Record]) -> Vec<Record> {
        let view = &mut self.head.view;
        let last = records.iter().map(|record| record.ended_at.unwrap_or(record.active_at)).max();
        let last = last.unwrap_or(view.started_at);
        (view.status, view.ended_at) = (RunStatus::Interrupted, Some(last));
        for task in self.tasks.iter_mut().filter(|task| task.acceptance().is_none()) {
            if !matches!(task.view.stage, Stage::Parked { .. } | Stage::Claimed) {
                (task.view.stage, task.view.since) = (Stage::Interrupted, last);
            }
        }
        let mut cut_short = Vec::new();
        for record in records.iter_mut().filter(|record| record.ended_at.is_none()) {
            record.end(RecordState::Interrupted, record.active_at);
            if let Some(task) = record.task.and_then(|id| self.tasks.get_mut(id.0)) {
                task.recall(record);
            }
            self.head.view.usage += record.usage;
            cut_short.push(record.clone());
        }
        cut_short
    }
}

impl Author {
    /// The kind of the author of checks and landings.
    pub const PLUGIN: &str = "plugin";

    pub fn plugin() -> Self {
        Self::named("dsh-council", Self::PLUGIN)
    }

    pub fn nobody() -> Self {
        Self::named("", "nobody")
    }

    /// Someone known by name alone.
    pub fn named(name: &str, kind: &str) -> Self {
        let (id, name, kind) = (name.into(), name.into(), kind.into());
        Self { id, name, kind, model: None, provider: None, role: None, color: None, avatar: None }
    }
}

impl Record {
    pub fn new(run_id: RunId, attempt: AttemptId, author: Author, step: Step, now: Millis) -> Self {
        Self {
            run_id,
            attempt,
            task: None,
            author,
            step,
            again: false,
            state: RecordState::Running,
            started_at: now,
            active_at: now,
            ended_at: None,
            text: String::new(),
            cut: false,
            tools: Vec::new(),
            notes: Vec::new(),
            verdict: None,
            image: None,
            files: Vec::new(),
            evidence: Evidence::default(),
            worktree: None,
            usage: Usage::default(),
            conversation: None,
            envelope: None,
            trace: None,
        }
    }

    /// The role tool whose attempt this is.
    pub fn role_tool(&self) -> Option<&'static str> {
        let role = self.author.role.as_deref().filter(|_| !matches!(self.step, Step::Message | Step::Note))?;
        ROLE_TOOLS.into_iter().find(|tool| *tool == role)
    }

    /// Whether the member's model gave any sign of having had the prompt.
    pub fn spoke(&self) -> bool {
        !self.text.is_empty() || !self.tools.is_empty() || self.usage.output > 0
    }

    pub fn end(&mut self, state: RecordState, at: Millis) {
        (self.state, self.ended_at) = (state, Some(at));
        for tool in self.tools.iter_mut().filter(|tool| tool.state == ToolState::Running) {
            tool.state = ToolState::Failed;
        }
    }
}

/// A run with its chat.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    pub run: Run,
    pub records: Vec<Record>,
}

impl Batch {
    pub fn add(&mut self, Round { run, records }: Round) {
        self.runs.push(run.head.view);
        self.tasks.extend(run.tasks.into_iter().map(|task| task.view));
        self.records.extend(records);
    }
}

/// How `GET /state` lists a run, in the shapes of the JavaScript plugin. An imported run keeps its own JSON here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub run: Option<serde_json::Value>,
    pub entry: Option<serde_json::Value>,
}
