//! The ways to fill one slot, and their scores.

use renso_doc::{Document, Referent, Relation, Term};
use smallvec::SmallVec;

use crate::discourse::{Discourse, Entity};

pub type Terms = [f32; Term::ALL.len()];

/// Where a candidate is, relative to its anaphor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Null,
    Exophoric,
    Dependency,
    Zero,
}

impl Location {
    pub const COUNT: usize = 4;
}

/// One way to fill a slot: a mention, an exophor or nothing.
#[derive(Clone)]
pub struct ScoredCandidate {
    pub referent: Option<Referent>,
    pub entity: Option<Entity>,
    pub location: Location,
    pub terms: Terms,
    /// The frame behind the lexical terms, as an index among the lexeme's nominal or verbal frames.
    pub frame: Option<usize>,
    pub probability: f32,
    /// Only while training: each weight that went into the score, and its feature value.
    pub trace: Vec<(usize, f32)>,
}

impl ScoredCandidate {
    /// A candidate with no terms yet.
    #[inline]
    pub fn new(document: &Document, discourse: &Discourse, anaphor: usize, referent: Option<Referent>) -> Self {
        let location = match referent {
            None => Location::Null,
            Some(Referent::Exophor(_)) => Location::Exophoric,
            Some(Referent::Phrase(phrase)) if document.are_attached(anaphor, phrase) => Location::Dependency,
            Some(Referent::Phrase(_)) => Location::Zero,
        };
        Self {
            referent,
            entity: referent.map(|referent| discourse.entity(referent)),
            location,
            terms: Default::default(),
            frame: None,
            probability: 0.0,
            trace: Vec::new(),
        }
    }

    pub fn score(&self) -> f32 {
        self.terms.iter().sum()
    }
}

#[derive(Clone)]
pub struct Slot {
    pub relation: Relation,
    pub candidates: Vec<ScoredCandidate>,
    /// The log score of the candidates that were pruned, which keep their share of the probability.
    pub pruned_score: Option<f32>,
}

impl Slot {
    /// Sets the candidates' probabilities.
    pub fn normalize(&mut self) {
        let mut scores = SmallVec::<f32, 32>::new();
        scores.extend(self.candidates.iter().map(ScoredCandidate::score));
        scores.extend(self.pruned_score);
        renso_learn::softmax(&mut scores);
        self.candidates
            .iter_mut()
            .zip(&scores)
            .for_each(|(candidate, &probability)| candidate.probability = probability);
    }

    /// The probability that no base phrase fills the slot.
    pub fn unlinked_probability(&self) -> f32 {
        let unlinked = self
            .candidates
            .iter()
            .filter(|candidate| matches!(candidate.location, Location::Null | Location::Exophoric));
        unlinked.map(|candidate| candidate.probability).sum()
    }

    /// Replaces `ranked` with each entity's most probable candidate and the entity's total, if that is above
    /// `min_probability`, in descending order.
    pub fn rank_entities(&self, min_probability: f32, ranked: &mut Vec<(usize, f32)>) {
        ranked.clear();
        // One bit for each entity so far. Few have two candidates, so this saves most searches.
        let mut entity_bitset = 0u64;
        for (index, candidate) in
            self.candidates.iter().enumerate().filter(|(_, candidate)| candidate.probability > 1e-3)
        {
            let bit = candidate.entity.map_or(0, |entity| 1 << (entity % 64));
            let may_be_ranked = entity_bitset & bit != 0;
            entity_bitset |= bit;
            let is_same_entity = |(other, _): &&mut (usize, f32)| self.candidates[*other].entity == candidate.entity;
            match may_be_ranked.then(|| ranked.iter_mut().find(is_same_entity)).flatten() {
                Some((other, total)) => {
                    *total += candidate.probability;
                    if candidate.probability > self.candidates[*other].probability {
                        *other = index;
                    }
                }
                None => ranked.push((index, candidate.probability)),
            }
        }
        ranked.retain(|&(_, total)| total > min_probability);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    }
}
