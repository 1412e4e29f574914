//! What `renso train` learns: a sparse term that is added to each candidate's log score.
//!
//! Its features come from the text and the parse and never from an encoder, so it applies to any later encoder.

pub mod features;

use hashbrown::{HashMap, HashSet};
use renso_doc::{Relation, Term};

use self::features::{compute_context_key, compute_referent_key, compute_word_key, visit_features};
use crate::Engine;
use crate::context::AnaphorContext;
use crate::mention::Mention;
use crate::slot::Slot;

/// The term of a corrected slot's referent. It exceeds the range of the other terms.
const CORRECTED_TERM: f32 = 20.0;

#[derive(Clone, Default)]
pub struct Adaptation {
    /// By feature key.
    pub weights: HashMap<u64, f32>,
    /// The word keys of the slots whose candidates the encoder must not prune.
    pub unpruned_slots: HashSet<u64>,
    /// From the context key of each corrected slot to its referent key.
    pub corrected_slots: HashMap<u64, u64>,
}

/// The fields of [`Adaptation`], sorted so that a file is reproducible.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct StoredAdaptation {
    weights: Vec<(u64, f32)>,
    unpruned_slots: Vec<u64>,
    corrected_slots: Vec<(u64, u64)>,
}

impl From<&Adaptation> for StoredAdaptation {
    fn from(adaptation: &Adaptation) -> Self {
        let mut stored = Self {
            weights: Vec::from_iter(adaptation.weights.clone()),
            unpruned_slots: Vec::from_iter(adaptation.unpruned_slots.clone()),
            corrected_slots: Vec::from_iter(adaptation.corrected_slots.clone()),
        };
        stored.weights.sort_by_key(|&(key, _)| key);
        stored.unpruned_slots.sort();
        stored.corrected_slots.sort();
        stored
    }
}

impl From<&ArchivedStoredAdaptation> for Adaptation {
    fn from(stored: &ArchivedStoredAdaptation) -> Self {
        let weights = stored.weights.iter().map(|pair| (pair.0.to_native(), pair.1.to_native()));
        Self {
            weights: weights.filter(|(_, weight)| weight.is_finite()).collect(),
            unpruned_slots: stored.unpruned_slots.iter().map(|key| key.to_native()).collect(),
            corrected_slots: stored.corrected_slots.iter().map(|pair| (pair.0.into(), pair.1.into())).collect(),
        }
    }
}

impl Adaptation {
    /// Whether the user corrected this slot, in the same context.
    #[inline]
    pub fn is_corrected(&self, mentions: &[Mention], anaphor: usize, relation: Relation) -> bool {
        !self.corrected_slots.is_empty()
            && self.corrected_slots.contains_key(&compute_context_key(mentions, anaphor, relation))
    }

    /// Whether the term may select a candidate of this slot that the encoder would prune.
    #[inline]
    pub fn disables_pruning(&self, mentions: &[Mention], anaphor: usize, relation: Relation) -> bool {
        let is_unpruned = || self.unpruned_slots.contains(&compute_word_key(&mentions[anaphor], relation));
        (!self.unpruned_slots.is_empty() && is_unpruned()) || self.is_corrected(mentions, anaphor, relation)
    }

    /// Sets the correction term of each candidate, and normalises again.
    pub fn adapt_slots(&self, context: &AnaphorContext, engine: Engine, slots: &mut [Slot]) {
        // The baselines have no scores to correct.
        let is_baseline = !matches!(engine, Engine::Hybrid | Engine::Generative);
        if is_baseline || (self.weights.is_empty() && self.corrected_slots.is_empty()) {
            return;
        }
        let AnaphorContext { mentions, anaphor, .. } = *context;
        for slot in slots {
            let corrected_key = self.corrected_slots.get(&compute_context_key(mentions, anaphor, slot.relation));
            let mut is_changed = false;
            for candidate in &mut slot.candidates {
                let is_corrected = |&key: &u64| key == compute_referent_key(mentions, anaphor, candidate.referent);
                let mut term = if corrected_key.is_some_and(is_corrected) { CORRECTED_TERM } else { 0.0 };
                visit_features(context, engine, slot.relation, candidate, |_, key| {
                    term += self.weights.get(&key).unwrap_or(&0.0);
                });
                candidate.terms[Term::Correction as usize] = term;
                is_changed |= term != 0.0;
            }
            if is_changed {
                slot.normalize();
            }
        }
    }
}
