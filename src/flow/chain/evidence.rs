//! The four layers of evidence: who writes each, and how it is held against what the plugin saw.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{commands, not_blank};
use crate::model::chain::*;
use crate::model::{Extra, Result, TreeId, decode};

const LARGEST_PAYLOAD: usize = 64 << 10;
const LISTED_FILES: usize = 200;
/// How "nothing is uncovered" is written.
const NOTHING: [&str; 4] = ["无", "none", "nothing", "n/a"];

/// A payload that its layer accepts.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Statement {
    Command { command: String, exit_code: i64 },
    Artifact { path: String, bytes: Option<u64>, sha256: Option<String> },
    SelfReport { text: String },
    Review { verdict: Judgement, scope: Vec<String>, uncovered: Vec<String> },
}

/// What the plugin sees when evidence is recorded.
#[derive(Default)]
pub struct Sight {
    pub project: std::path::PathBuf,
    /// The project's files. For a review: as they were when the reviewer began.
    pub fingerprint: Option<TreeId>,
    /// Since T0.
    pub changed: Vec<String>,
    /// The size and SHA-256 of an artifact that is there.
    pub file: Option<(u64, String)>,
}

impl Statement {
    pub fn read(layer: Layer, payload: &Extra, role: ChainRole) -> Result<Self> {
        let allowed = match layer {
            Layer::Command | Layer::Artifact => matches!(role, ChainRole::Work | ChainRole::Code),
            Layer::SelfReport => true,
            Layer::Review => role == ChainRole::Review,
        };
        if !allowed {
            return Err(error!(
                EvidenceLayerMismatch,
                "{role} 不能写 {layer} 层的证据", "{role} may not write {layer} evidence"
            ));
        }
        let tagged = json!({layer.to_string(): payload});
        if tagged.to_string().len() > LARGEST_PAYLOAD {
            return Err(error!(BadArgs, "payload 最多 64 KiB", "A payload holds at most 64 KiB"));
        }
        let statement = decode(tagged)?;
        match &statement {
            Self::Command { command, .. } => not_blank("payload.command", command),
            Self::Artifact { path, .. } => not_blank("payload.path", path),
            Self::SelfReport { text } => not_blank("payload.text", text),
            Self::Review { uncovered, .. } => not_blank("payload.uncovered", &uncovered.concat()),
        }?;
        Ok(statement)
    }
}

/// `uncovered` with `more`, which makes a "nothing" in it untrue.
pub(super) fn widen(mut uncovered: Vec<String>, more: Vec<String>) -> Vec<String> {
    if !more.is_empty() {
        uncovered.retain(|item| !more.contains(item) && !NOTHING.contains(&item.trim().to_lowercase().as_str()));
    }
    [uncovered, more].concat()
}

/// An entry of a review's scope is a file, or a folder with all that is in it.
fn in_scope(path: &str, scope: &[String], project: &Path) -> bool {
    scope.iter().filter(|entry| !entry.trim().is_empty()).any(|entry| {
        let entry = entry.trim().replace('\\', "/");
        let entry = Path::new(entry.strip_suffix("**").or(entry.strip_suffix("/*")).unwrap_or(&entry));
        let entry = entry.strip_prefix(project).or(entry.strip_prefix(".")).unwrap_or(entry);
        Path::new(path).starts_with(entry)
    })
}

impl Proof {
    /// A review that passed, or a command that was seen to.
    pub fn passes(&self) -> bool {
        let field = |name| self.payload.get(name).unwrap_or(&Value::Null);
        match self.layer {
            Layer::Review => field("verdict") == "pass",
            Layer::Command => self.verified == Some(true) && field("exitCode").as_f64() == Some(0.0),
            Layer::Artifact | Layer::SelfReport => false,
        }
    }

    /// The changed files that a review's scope left out.
    pub(super) fn unread(&self) -> Vec<String> {
        let listed = self.observed.as_ref().and_then(|seen| Vec::deserialize(&seen["outsideScope"]).ok());
        listed.unwrap_or_default()
    }
}

impl ChainRound {
    pub fn proofs(&self, layer: Layer) -> impl DoubleEndedIterator<Item = &Proof> {
        self.evidence.iter().filter(move |proof| proof.layer == layer)
    }

    pub fn latest_review(&self) -> Option<&Proof> {
        self.proofs(Layer::Review).next_back()
    }

    /// Appends a record. Without `by` it is the plugin's own.
    pub fn prove(
        &mut self,
        layer: Layer,
        payload: Extra,
        by: Option<&Actor>,
        sight: Sight,
        at: Moment,
    ) -> Result<&Proof> {
        let statement = Statement::read(layer, &payload, by.map_or(ChainRole::Work, |by| by.role))?;
        self.require_open()?;
        let mut proof = Proof {
            id: format!("{}#e{}", self.id, self.evidence.len() + 1),
            round_id: self.id.clone(),
            t0_id: self.t0()?.t0_id.clone(),
            layer,
            author_role: by.map_or("plugin".into(), |by| by.role.to_string()),
            author_session: by.map(|by| by.session.clone()),
            at,
            payload,
            verified: None,
            observed: None,
            fingerprint: sight.fingerprint,
        };
        match statement {
            Statement::Command { command, exit_code } => {
                let run = self.commands.iter().find(|run| run.command == commands::spaced(&command));
                proof.verified = Some(run.is_some_and(|run| run.exit_code.map(i64::from) == Some(exit_code)));
                if let Some(run) = run {
                    proof.observed = Some(json!({"exitCode": run.exit_code, "at": run.at, "output": run.output}));
                    proof.fingerprint.clone_from(&run.fingerprint);
                }
            }
            Statement::Artifact { bytes, sha256, .. } => {
                proof.verified = Some(sight.file.as_ref().is_some_and(|(size, hash)| {
                    bytes.is_none_or(|bytes| bytes == *size)
                        && sha256.is_none_or(|given| given.eq_ignore_ascii_case(hash))
                }));
                proof.observed = sight.file.map(|(bytes, sha256)| json!({"bytes": bytes, "sha256": sha256}));
            }
            Statement::Review { scope, uncovered, .. } => {
                let mut unread = sight.changed;
                unread.retain(|path| !in_scope(path, &scope, &sight.project));
                let unlisted = unread.split_off(unread.len().min(LISTED_FILES)).len();
                unread.extend((unlisted > 0).then(|| format!("(+{unlisted})")));
                proof.observed = Some(json!({"outsideScope": unread}));
                proof.payload.insert("uncovered".into(), json!(widen(uncovered, unread)));
                self.notice_fix(&proof);
            }
            Statement::SelfReport { .. } => {}
        }
        self.evidence.push(proof);
        Ok(&self.evidence[self.evidence.len() - 1])
    }

    /// Files that changed between a review that did not pass and the next one were a fix.
    fn notice_fix(&mut self, review: &Proof) {
        let mended = self.latest_review().filter(|last| !last.passes() && last.fingerprint != review.fingerprint);
        if let Some(signature) = mended.map(|last| last.id.clone()) {
            let (detail, at) = (Some("The files changed after a review that did not pass.".into()), review.at.clone());
            self.count_setback(SetbackRecord { kind: Setback::Fix, signature, detail, role: None, session: None, at });
        }
    }
}

/// Tells the author where a record shows less than it says.
pub fn caveat(proof: &Proof, current: Option<&TreeId>) -> Option<&'static str> {
    match (proof.layer, proof.verified, &proof.observed) {
        (Layer::Command, Some(false), None) => {
            Some("Not verified: this command was not seen to run. Give it exactly as you ran it.")
        }
        (Layer::Artifact, Some(false), None) => Some("Not verified: there is no such file in the project."),
        (_, Some(false), _) => Some("Not verified: the plugin observed something else."),
        (Layer::Command, ..)
            if proof.fingerprint.is_none()
                && proof.payload["command"].as_str().is_some_and(commands::hides_failure) =>
        {
            Some("This exit code is not the test's own, so it cannot support delivered. Run it with nothing after it.")
        }
        _ if proof.fingerprint.as_ref() != current => {
            Some("This is not about the files as they are now, so it cannot support delivered.")
        }
        _ => None,
    }
}
