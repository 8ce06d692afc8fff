//! Counts and limits. Counts only rise, from what the plugin sees and from what models report.

use serde_json::{Value, json};

use super::arguments::RecordFailure;
use super::{commands, filled};
use crate::model::chain::*;
use crate::model::{Result, head, preview, tail};

const DETAIL: usize = 500;
const REMEMBERED_COMMANDS: usize = 200;
const TOKENS: &str = "tokens";

impl Overrun {
    pub fn lines(all: &[Self]) -> Vec<String> {
        all.iter().map(|Self { what, count, limit }| format!("{what} {count}/{limit}")).collect()
    }

    pub fn is_tokens(&self) -> bool {
        self.what == TOKENS
    }

    /// Tokens rise with every request, the gate's own included, so approving them grants one more budget.
    fn covers(&self, later: &Self) -> bool {
        let room = if self.is_tokens() { self.limit } else { 0 };
        self.what == later.what && later.count <= self.count.saturating_add(room)
    }
}

impl SeenCommand {
    pub fn failed(&self) -> bool {
        self.exit_code != Some(0)
    }
}

impl ChainRound {
    pub fn tokens(&self) -> u64 {
        self.usage.input.saturating_add(self.usage.output)
    }

    pub fn exceeded(&self) -> Vec<Overrun> {
        let (limits, counts) = (self.budget, self.counters);
        let tests = self.failures.iter().map(|(name, test)| (format!("test:{name}"), test.count, limits.test_failures));
        let others = [
            ("fix", counts.fixes, limits.fixes),
            ("rerun", counts.reruns, limits.reruns),
            ("restart", counts.restarts, limits.restarts),
            (TOKENS, self.tokens(), limits.tokens),
        ];
        tests
            .chain(others.map(|(what, count, limit)| (what.into(), count, limit)))
            .filter(|(_, count, limit)| *limit > 0 && count >= limit)
            .map(|(what, count, limit)| Overrun { what, count, limit })
            .collect()
    }

    /// What each approved force gate showed the user.
    pub(super) fn forced(&self) -> impl Iterator<Item = &Vec<Overrun>> {
        self.gates.iter().filter(|gate| gate.approved).filter_map(|gate| gate.covers.as_ref())
    }

    /// The overruns that no force gate covers.
    pub fn blocking(&self) -> Vec<Overrun> {
        let mut overruns = self.exceeded();
        overruns.retain(|overrun| !self.forced().flatten().any(|shown| shown.covers(overrun)));
        overruns
    }

    pub fn require_within_limits(&self) -> Result<()> {
        let lines = Overrun::lines(&self.blocking()).join(", ");
        if lines.is_empty() {
            return Ok(());
        }
        Err(error!(
            LimitExceeded,
            "已到上限（{lines}），需要用户批准 force 门禁",
            "A limit is reached ({lines}). The user has to approve a force gate"
        ))
    }

    /// The signature under which `name` is counted, if it has failed before.
    fn known(&self, name: &str) -> Option<String> {
        let aliased = || self.failures.iter().find(|(_, test)| test.aliases.iter().any(|alias| alias == name));
        self.failures.get_key_value(name).or_else(aliased).map(|(signature, _)| signature.clone())
    }

    /// `checks` are the project's.
    pub(super) fn is_test(&self, command: &str, checks: &[String]) -> bool {
        commands::runs_tests(command)
            || self.known(&commands::signature(command)).is_some()
            || checks.iter().any(|check| commands::spaced(check) == command)
    }

    fn count_test(&mut self, name: &str, detail: Option<String>, at: &Moment) -> String {
        let signature = self.known(name).unwrap_or(name.into());
        let first = || TestFailure { signature: signature.clone(), first_at: at.clone(), ..TestFailure::default() };
        let test = self.failures.entry(signature.clone()).or_insert_with(first);
        (test.count, test.last_at) = (test.count + 1, at.clone());
        test.last_detail = detail.or(test.last_detail.take());
        signature
    }

    fn alias(&mut self, signature: &str, name: String) {
        if self.known(&name).is_none() {
            self.failures.entry(signature.into()).and_modify(|test| test.aliases.push(name));
        }
    }

    /// Takes note of a command that ended, and counts it if it is a test that failed.
    pub fn saw(&mut self, mut run: SeenCommand, checks: &[String]) {
        let name = commands::signature(&run.command);
        (run.command, run.output) = (commands::spaced(&run.command), tail(run.output.trim(), DETAIL).into());
        if run.failed() && self.is_test(&run.command, checks) {
            self.count_test(&name, filled(Some(run.output.clone())), &run.at);
        }
        // Such a success says nothing of the files. A check means whatever the user wrote.
        let is_check = self.checks(checks.into()).iter().any(|check| commands::spaced(check) == run.command);
        if !run.failed() && !is_check && commands::hides_failure(&run.command) {
            run.fingerprint = None;
        }
        run.command = head(&run.command, commands::LONGEST).into();
        self.commands.retain(|earlier| earlier.command != run.command);
        self.commands.push(run);
        self.commands.drain(..self.commands.len().saturating_sub(REMEMBERED_COMMANDS));
    }

    /// A report is about the reporter's last failed test, or else its last command if that failed. So one failure counts
    /// once, and a new name for it starts no new count.
    fn report_test(&mut self, name: &str, detail: Option<String>, by: &Actor, at: &Moment) -> String {
        let mut own = self.commands.iter().enumerate().rev().filter(|(_, run)| run.session == by.session);
        let counted = own.clone().find(|(_, run)| self.known(&commands::signature(&run.command)).is_some());
        let fresh = |(_, run): &(usize, &SeenCommand)| run.failed() && !run.reported;
        let Some((index, _)) = counted.filter(fresh).or(own.next().filter(fresh)) else {
            return self.count_test(name, detail, at);
        };
        self.commands[index].reported = true;
        let command = commands::signature(&self.commands[index].command);
        match self.known(&command) {
            Some(signature) if self.known(name).is_none_or(|own| own == signature) => {
                self.alias(&signature, name.into());
                signature
            }
            _ => {
                let signature = self.count_test(name, detail, at);
                self.alias(&signature, command);
                signature
            }
        }
    }

    /// A fix can be both noticed and reported, in either order, so the count is the larger of the two tallies.
    pub(super) fn count_setback(&mut self, record: SetbackRecord) {
        let tally = |reported| {
            self.setbacks.iter().filter(|known| known.kind == record.kind && known.role.is_some() == reported).count()
        };
        let more = u64::from(tally(record.role.is_some()) >= tally(record.role.is_none()));
        match record.kind {
            Setback::Fix => self.counters.fixes += more,
            Setback::Rerun => self.counters.reruns += more,
            Setback::Restart => self.counters.restarts += more,
            Setback::Test => {}
        }
        self.setbacks.push(record);
    }

    /// `chain_record_failure`.
    pub fn report(&mut self, asked: RecordFailure, by: &Actor, at: Moment) -> Result<Value> {
        let (kind, signature) = (asked.kind, filled(asked.signature).map(|name| preview(&name, 200)));
        if kind == Setback::Test && signature.is_none() {
            return Err(error!(BadArgs, "kind 为 test 时必须给 signature", "The kind test needs a signature"));
        }
        self.require_open()?;
        let signature = signature.unwrap_or("full".into());
        let detail = filled(asked.detail).map(|detail| head(&detail, DETAIL).to_owned());
        let counted_as = if kind == Setback::Test {
            Some(self.report_test(&signature, detail, by, &at))
        } else {
            let (role, session) = (Some(by.role), Some(by.session.clone()));
            self.count_setback(SetbackRecord { kind, signature: signature.clone(), detail, role, session, at });
            None
        };
        let count = counted_as.as_ref().and_then(|name| self.failures.get(name)).map_or(0, |test| test.count);
        let exceeded = match count >= self.budget.test_failures.max(1) {
            true => Some("test".into()),
            false => self.exceeded().into_iter().map(|overrun| overrun.what).find(|what| !what.starts_with("test:")),
        };
        let next = match self.blocking().is_empty() {
            true => "Go on.",
            false => "A limit is reached. Stop correcting and report: only the user's force gate lets the round go on.",
        };
        Ok(json!({
            "roundId": self.id, "kind": kind, "signature": signature, "countedAs": counted_as, "signatureCount": count,
            "counters": self.counters, "limits": self.budget, "exceeded": exceeded, "next": next,
        }))
    }
}
