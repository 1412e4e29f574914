//! A slot's examples while it is being made.

use hashbrown::HashMap;
use renso_doc::Relation;
use renso_frames::{CLASS_COUNT, SlotDraft, SlotType};

use crate::observation::Example;

/// Examples listed for one slot. The rest still count in its total and its class rates.
const MAX_EXAMPLES: usize = 2000;
/// In a slot with more distinct examples than this, examples with a count of 1 are discarded.
const MAX_EXAMPLES_WITH_SINGLETONS: usize = 40;

#[derive(Clone, Default)]
pub struct Examples<'a> {
    counts: HashMap<Example<'a>, u64>,
    pub total: u64,
}

impl<'a> Examples<'a> {
    pub fn add(&mut self, example: Example<'a>, count: u64) {
        if count > 0 {
            *self.counts.entry(example).or_default() += count;
            self.total += count;
        }
    }

    pub fn merge_from(&mut self, other: Self) {
        other.counts.into_iter().for_each(|(example, count)| self.add(example, count));
    }

    /// Adds `other`, with its counts scaled down if their total exceeds `max_total`.
    pub fn merge_scaled(&mut self, other: Self, max_total: u64) {
        let scale = (max_total as f64 / other.total as f64).min(1.0);
        other.counts.into_iter().for_each(|(example, count)| self.add(example, (count as f64 * scale).round() as u64));
    }

    /// Most frequent first, then in lexicographic order.
    pub fn ranked(&self) -> Vec<(Example<'a>, u64)> {
        let mut ranked: Vec<_> = self.counts.iter().map(|(&example, &count)| (example, count)).collect();
        ranked.sort_unstable_by_key(|&(example, count)| (std::cmp::Reverse(count), example));
        ranked
    }

    pub fn draft(&self, relation: Relation, kind: SlotType, label: String, fill: f32) -> SlotDraft<'a> {
        let (mut rates, mut words) = ([0.0; CLASS_COUNT], HashMap::<_, u64>::new());
        for (example, count) in self.ranked() {
            let proportion = count as f32 / (self.total as f32 * example.classes.iter().count() as f32);
            example.classes.iter().for_each(|class| rates[class] += proportion);
            *words.entry(example.word).or_default() += count;
        }
        let mut examples: Vec<_> = words.into_iter().collect();
        examples.sort_unstable_by_key(|&(word, count)| (std::cmp::Reverse(count), word));
        if examples.len() > MAX_EXAMPLES_WITH_SINGLETONS && examples[0].1 > 1 {
            examples.retain(|&(_, count)| count > 1);
        }
        examples.truncate(MAX_EXAMPLES);
        SlotDraft { relation, kind, label, total: self.total, fill, implicit_rate: 0.0, rates, examples }
    }
}
