//! Decides which of a noun's slots are kept, from their phrases and from the links of resolved text.

use std::fmt;

use renso_frames::SlotType;

use crate::observation::{CERTAIN_LINK_COUNT, Fact};

/// In resolved text, a slot's score is its link rate plus this multiple of its phrase rate.
const PHRASE_RATE_WEIGHT: f32 = 0.5;
/// Without resolved text, a slot's score is estimated as this multiple of its phrase rate.
const PHRASE_RATE_FACTOR: f32 = 2.5;
/// With this many resolved occurrences, the two estimates have equal weight.
const SMOOTHING_COUNT: f32 = 10.0;

/// How often a noun's slot must be filled for it to be kept.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// Multiplies every minimum proportion.
    pub scale: f32,
    /// The minimum number of examples of a slot, from phrases and implicit links.
    pub count: u64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { scale: 1.0, count: 3 }
    }
}

impl Thresholds {
    /// Returns the thresholds if `scale` is finite and not negative.
    pub fn validate(self) -> Result<Self, crate::Error> {
        if (0.0..f32::INFINITY).contains(&self.scale) {
            Ok(self)
        } else {
            Err(crate::Error::InvalidThreshold(self.scale))
        }
    }

    fn get_min_phrase_rate(&self, kind: SlotType) -> f32 {
        self.scale
            * match kind {
                SlotType::Dictionary | SlotType::Case => 0.01,
                SlotType::Relationship | SlotType::Affiliation => 0.04,
                SlotType::Obligatory => 0.05,
                SlotType::Agent | SlotType::Possession | SlotType::Place => 0.02,
                SlotType::Other => 0.1,
            }
    }

    fn get_min_resolved_score(&self, kind: SlotType) -> f32 {
        self.scale
            * match kind {
                SlotType::Agent | SlotType::Possession => 0.05,
                SlotType::Place => 0.1,
                _ => 0.08,
            }
    }

    /// The minimum size of a slot relative to the noun's largest. It is lower for the specific roles.
    fn get_min_ratio_to_largest(&self, kind: SlotType) -> f32 {
        let is_specific = matches!(kind, SlotType::Dictionary | SlotType::Relationship | SlotType::Affiliation);
        (self.scale * if is_specific { 0.15 } else { 0.5 }).min(1.0)
    }
}

impl fmt::Display for Thresholds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scale {}, count {}", self.scale, self.count)
    }
}

/// What supports one slot.
#[derive(Clone, Copy, Default)]
pub struct SlotEvidence {
    /// "A の B" phrases in all the text.
    pub phrase_count: u64,
    /// The counts of the links in resolved text, and of the implicit ones among them.
    pub link_count: u64,
    pub implicit_count: u64,
}

impl SlotEvidence {
    pub fn merge_from(&mut self, other: Self) {
        self.phrase_count += other.phrase_count;
        self.link_count += other.link_count;
        self.implicit_count += other.implicit_count;
    }
}

/// The occurrences of a headword.
#[derive(Clone, Copy)]
pub struct Occurrences {
    pub total: u64,
    pub resolved: u64,
}

impl Occurrences {
    pub fn new(total: u64, facts: &[(Fact, u64)]) -> Self {
        Self { total, resolved: facts.iter().find(|(fact, _)| matches!(fact, Fact::Resolved)).map_or(0, |fact| fact.1) }
    }

    /// The weight of the resolved text against the phrases, from 0 to 1.
    fn compute_link_weight(self) -> f32 {
        self.resolved as f32 / (self.resolved as f32 + SMOOTHING_COUNT)
    }

    /// The proportion of the resolved occurrences that links with a total count of `link_count` fill.
    fn compute_link_rate(self, link_count: u64) -> f32 {
        (link_count as f32 / (CERTAIN_LINK_COUNT * self.resolved.max(1)) as f32).min(1.0)
    }

    /// As `compute_link_rate`, and shrunk towards 0 if there are few occurrences.
    pub fn estimate_link_rate(self, link_count: u64) -> f32 {
        self.compute_link_weight() * self.compute_link_rate(link_count)
    }

    pub fn compute_phrase_rate(self, evidence: SlotEvidence) -> f32 {
        evidence.phrase_count as f32 / self.total as f32
    }

    /// Interpolates between a score in resolved text and the phrase rate that stands in for it.
    fn interpolate(self, resolved_score: f32, phrase_rate: f32) -> f32 {
        let weight = self.compute_link_weight();
        weight * resolved_score + (1.0 - weight) * PHRASE_RATE_FACTOR * phrase_rate
    }

    fn compute_score(self, evidence: SlotEvidence) -> f32 {
        let phrase_rate = self.compute_phrase_rate(evidence);
        self.interpolate(self.compute_link_rate(evidence.link_count) + PHRASE_RATE_WEIGHT * phrase_rate, phrase_rate)
    }
}

impl Thresholds {
    /// Keeps the slots that are filled often enough. `describe` gives a slot's type, evidence and example count.
    pub(crate) fn select_slots<T>(
        &self,
        slots: &mut Vec<T>,
        occurrences: Occurrences,
        describe: impl Fn(&T) -> (SlotType, SlotEvidence, u64),
    ) {
        let compute_score = |slot: &T| occurrences.compute_score(describe(slot).1);
        slots.retain(|slot| {
            let (kind, _, example_count) = describe(slot);
            let min_score = occurrences.interpolate(self.get_min_resolved_score(kind), self.get_min_phrase_rate(kind));
            example_count >= self.count && compute_score(slot) >= min_score
        });
        // A slot that is much smaller than the largest is usually a spurious match.
        let max_score = slots.iter().map(compute_score).fold(0.0, f32::max);
        slots.retain(|slot| compute_score(slot) >= self.get_min_ratio_to_largest(describe(slot).0) * max_score);
    }
}
