//! Reading `.dsh/rounds/state.json`, where dsh-workflow keeps its rounds.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::model::chain::ChainRound;
use crate::model::{Text, decode};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct State {
    version: Option<u64>,
    active_round_id: Option<String>,
    rounds: BTreeMap<String, ChainRound>,
}

/// The rounds, oldest first, each with whether it is the open one. The file's agents are that plugin's, and are left.
pub fn rounds(mut file: Value) -> Result<Vec<(ChainRound, bool)>, Text> {
    let rounds =
        file.get_mut("rounds").and_then(Value::as_object_mut).into_iter().flat_map(|rounds| rounds.values_mut());
    for budget in rounds.filter_map(|round| round.get_mut("budget")?.as_object_mut()) {
        budget.retain(|_, limit| !limit.is_null());
    }
    let State { version, active_round_id: active, rounds } = decode(file).map_err(|refusal| refusal.text)?;
    if let Some(version) = version.filter(|version| *version != 1) {
        return Err(text!("不认识的 version {version}", "version {version} is unknown"));
    }
    // An id becomes the name of a file.
    let is_plain = |id: &String| !id.is_empty() && id.chars().all(|char| char.is_ascii_alphanumeric() || char == '-');
    if let Some(id) = rounds.keys().find(|id| !is_plain(id) || id.eq_ignore_ascii_case("state")) {
        return Err(text!("{id} 不是轮次的 id", "{id} is no id of a round"));
    }
    if let Some(id) = active.as_ref().filter(|id| !rounds.contains_key(*id)) {
        return Err(text!("rounds 里没有 activeRoundId {id}", "the activeRoundId {id} is not among the rounds"));
    }
    let mark = |(id, round): (String, ChainRound)| {
        let open = active.as_ref() == Some(&id) && round.closed_at.is_none();
        (ChainRound { id, imported: true, ..round }, open)
    };
    let mut rounds: Vec<_> = rounds.into_iter().map(mark).collect();
    rounds.sort_by(|(a, _), (b, _)| a.opened_at.cmp(&b.opened_at));
    Ok(rounds)
}
