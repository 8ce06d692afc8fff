//! What may be spent, and what has been.

use std::collections::BTreeMap;
use std::ops::{Add, AddAssign, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::*;

/// What is absent is left to a weaker layer. 0 is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(deny_unknown_fields)]
#[ts(export, optional_fields)]
pub struct Cap {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    #[serde(default, deserialize_with = "some_dollars", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<f64>")]
    #[ts(as = "Option<f64>")]
    pub usd: Option<f64>,
}

/// In dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(export)]
pub struct Price {
    #[serde(deserialize_with = "dollars")]
    #[ts(as = "f64")]
    pub input: f64,
    #[serde(deserialize_with = "dollars")]
    #[ts(as = "f64")]
    pub output: f64,
}

fn dollars<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    not_negative(f64::deserialize(deserializer)?)
}

fn some_dollars<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    Option::deserialize(deserializer)?.map(not_negative).transpose()
}

fn not_negative<E: serde::de::Error>(usd: f64) -> Result<f64, E> {
    if usd < 0.0 { Err(E::custom("an amount cannot be negative")) } else { Ok(usd) }
}

/// A total, or a change to one. A change can be negative: a reported cost replaces an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Spent {
    pub tokens: i64,
    /// The part of the cost that is known.
    pub usd: f64,
    /// The tokens whose cost is not known. With any, `usd` is partial.
    pub unpriced: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Scope {
    Run,
    Group,
    /// All team-mode runs of a session.
    Team,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Account {
    pub scope: Scope,
    /// Of the run, the group or the session.
    pub id: String,
}

/// What is stored of an account.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Book {
    pub spent: Spent,
    /// A group's is in `council.json` instead.
    pub cap: Cap,
    pub slots: Option<usize>,
    /// By role tool.
    pub max_tokens: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Meter {
    pub account: Account,
    pub cap: Cap,
    pub spent: Spent,
    pub reached: bool,
}

impl Cap {
    pub fn or(self, weaker: Self) -> Self {
        Self { tokens: self.tokens.or(weaker.tokens), usd: self.usd.or(weaker.usd) }
    }

    /// Those of its limits that `spent` has reached. This is the one check of every budget.
    fn reached(self, spent: Spent) -> Self {
        Self {
            tokens: self.tokens.filter(|cap| (1..=spent.tokens.max(0).unsigned_abs()).contains(cap)),
            usd: self.usd.filter(|cap| *cap > 0.0 && spent.usd >= *cap),
        }
    }

    pub fn words(self) -> String {
        let tokens = self.tokens.filter(|cap| *cap > 0).map(|cap| format!("{cap} tokens"));
        let usd = self.usd.filter(|cap| *cap > 0.0).map(money);
        Some(tokens.into_iter().chain(usd).collect::<Vec<_>>().join(" / "))
            .filter(|it| !it.is_empty())
            .unwrap_or("∞".into())
    }
}

fn money(usd: f64) -> String {
    format!("${usd:.*}", if usd < 0.1 { 4 } else { 2 })
}

impl Add for Spent {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_add(more.tokens),
            usd: (self.usd + more.usd).min(f64::MAX),
            unpriced: self.unpriced.saturating_add(more.unpriced),
        }
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        *self = *self + more;
    }
}

impl Sub for Spent {
    type Output = Self;

    fn sub(self, less: Self) -> Self {
        self + Self { tokens: -less.tokens, usd: -less.usd, unpriced: -less.unpriced }
    }
}

impl Spent {
    /// A correction may come after the total was reset.
    pub fn floored(self) -> Self {
        Self { usd: self.usd.max(0.0), unpriced: self.unpriced.max(0), ..self }
    }
}

/// Turns one attempt's usage into charges. An agent reports a cost late, for all that it has used since the last.
#[derive(Default)]
pub struct Tab {
    pub price: Option<Price>,
    unreported: Spent,
}

impl Tab {
    pub fn charge(&mut self, usage: Usage) -> Spent {
        let tokens = i64::try_from(usage.input.saturating_add(usage.output)).unwrap_or(i64::MAX);
        if let Some(usd) = usage.cost_usd {
            return Spent { tokens, usd, unpriced: 0 } - std::mem::take(&mut self.unreported);
        }
        let guess = match self.price {
            Some(Price { input, output }) => {
                Spent { usd: (usage.input as f64 * input + usage.output as f64 * output) / 1e6, ..Spent::default() }
            }
            None => Spent { unpriced: tokens, ..Spent::default() },
        };
        self.unreported += guess;
        Spent { tokens, ..guess }
    }
}

impl Account {
    pub fn new(scope: Scope, id: &str) -> Self {
        Self { scope, id: if scope == Scope::Team { SessionId::from(id).bare().into() } else { id.into() } }
    }

    /// Those that pay for a run, the widest first.
    pub fn all_of(run: &RunView) -> Vec<Self> {
        let team = run.way.in_team_mode().then(|| Self::new(Scope::Team, &run.session_id.0));
        let group = (!run.group_id.0.is_empty()).then(|| Self::new(Scope::Group, &run.group_id.0));
        team.into_iter().chain(group).chain([Self::new(Scope::Run, &run.run_id.0)]).collect()
    }

    pub fn name(&self) -> Text {
        match self.scope {
            Scope::Run => text!("本轮预算", "The run's budget"),
            Scope::Group => text!("小组预算", "The group's budget"),
            Scope::Team => text!("团队预算", "The team's budget"),
        }
    }
}

impl Meter {
    pub fn new(account: Account, cap: Cap, spent: Spent) -> Self {
        Self { account, cap, spent, reached: cap.reached(spent) != Cap::default() }
    }

    /// The cap that allows as much again of whatever has run out.
    pub fn raised(&self) -> Cap {
        let Cap { tokens, usd } = self.cap.reached(self.spent);
        let tokens = tokens.map(|cap| cap.saturating_add(self.spent.tokens.unsigned_abs()));
        Cap { tokens, usd: usd.map(|cap| ((cap + self.spent.usd) * 1e4).ceil() / 1e4) }.or(self.cap)
    }

    /// For one that is reached.
    pub fn complaint(&self) -> Text {
        let (Text { zh, en }, cap) = (self.account.name(), self.cap.reached(self.spent));
        let tokens = cap.tokens.map(|_| self.spent.tokens.unsigned_abs());
        let (used, cap) = (Cap { tokens, usd: cap.usd.map(|_| self.spent.usd) }.words(), cap.words());
        text!("{zh}已用完（已用 {used}，上限 {cap}）", "{en} is used up ({used} of {cap})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used(input: u64, output: u64, cost_usd: Option<f64>) -> Usage {
        Usage { calls: 1, input, output, cost_usd }
    }

    #[test]
    fn a_reported_cost_replaces_an_estimate_and_an_unknown_one_is_not_zero() {
        for (price, before) in [
            (None, Spent { tokens: 1_500_000, usd: 0.0, unpriced: 1_500_000 }),
            (Some(Price { input: 2.0, output: 8.0 }), Spent { tokens: 1_500_000, usd: 6.0, unpriced: 0 }),
        ] {
            let mut tab = Tab { price, ..Tab::default() };
            let total = tab.charge(used(1_000_000, 500_000, None));
            assert_eq!(total, before);
            assert_eq!(total + tab.charge(used(0, 0, Some(4.5))), Spent { usd: 4.5, unpriced: 0, ..before });
            assert_eq!(tab.charge(used(1_000_000, 500_000, None)), before);
        }
    }

    #[test]
    fn a_cap_is_reached_at_either_limit_and_a_raise_always_frees_it() {
        let account = Account::new(Scope::Run, "r");
        for (tokens, usd) in [None, Some(0), Some(1), Some(100), Some(101)]
            .into_iter()
            .flat_map(|tokens| [None, Some(0.0), Some(1e-7), Some(2.0), Some(2.5)].map(|usd| (tokens, usd)))
        {
            let meter = Meter::new(account.clone(), Cap { tokens, usd }, Spent { tokens: 100, usd: 2.0, unpriced: 0 });
            assert_eq!(meter.reached, matches!(tokens, Some(1 | 100)) || usd == Some(1e-7) || usd == Some(2.0));
            assert!(!Meter::new(account.clone(), meter.raised(), meter.spent).reached);
            assert!(meter.reached || meter.raised() == meter.cap);
        }
    }
}
