//! Usage, from what an agent tells during a turn and at its end.

use std::mem::take;

use super::wire::{Cost, Tokens};
use crate::model::Usage;

#[derive(Default)]
pub struct Meter {
    /// The session's cost when it was last counted. Unknown for a session that was resumed, until the agent tells it.
    counted: Option<f64>,
    /// Since the last reading. Its input is the sum of the context's sizes.
    seen: Usage,
}

impl Meter {
    pub fn new(is_new_session: bool) -> Self {
        Self { counted: is_new_session.then_some(0.0), ..Self::default() }
    }

    pub fn update(&mut self, used: u64, cost: Option<Cost>) {
        // An agent that does not know its model's price says 0.
        let total = cost.filter(|cost| cost.currency == "USD" && cost.amount > 0.0).map(|cost| cost.amount);
        let cost_usd = total.and_then(|total| Some(total - self.counted.replace(total)?)).filter(|more| *more > 0.0);
        self.seen += Usage { calls: (used > 0).into(), input: used, output: 0, cost_usd };
    }

    /// A turn that was cut short has no `tokens`, and counts as what was seen of it.
    pub fn read(&mut self, tokens: Option<Tokens>) -> Option<Usage> {
        let mut usage = take(&mut self.seen);
        if let Some(tokens) = tokens.filter(|tokens| tokens.input_tokens > 0 || tokens.output_tokens > 0) {
            usage.calls = usage.calls.max(1);
            usage.output = tokens.output_tokens.saturating_add(tokens.thought_tokens.unwrap_or(0));
            // Some agents leave cached tokens out of the input, and none leaves them out of the total.
            usage.input = tokens.input_tokens.max(tokens.total_tokens.saturating_sub(usage.output));
        }
        Some(usage).filter(|usage| *usage != Usage::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_counts_only_where_it_is_known_to_be_this_attempts() {
        let cost_of = |is_new, totals: &[(f64, &str)]| {
            let mut meter = Meter::new(is_new);
            totals.iter().for_each(|&(amount, unit)| meter.update(1, Some(Cost { amount, currency: unit.into() })));
            meter.read(None).unwrap().cost_usd
        };
        assert_eq!(cost_of(true, &[(1.0, "USD"), (3.0, "USD")]), Some(3.0));
        assert_eq!(cost_of(false, &[(1.0, "USD"), (3.0, "USD")]), Some(2.0));
        assert_eq!([cost_of(false, &[(3.0, "USD")]), cost_of(true, &[(0.0, "USD"), (3.0, "CNY")])], [None; 2]);
    }

    #[test]
    fn cached_tokens_count_once_as_input() {
        for input_tokens in [10, 100] {
            let tokens = Tokens { total_tokens: 125, input_tokens, output_tokens: 20, thought_tokens: Some(5) };
            assert_eq!(
                Meter::new(true).read(Some(tokens)),
                Some(Usage { calls: 1, input: 100, output: 25, cost_usd: None })
            );
        }
    }
}
