//! Fits sparse additions to fixed log scores: multinomial logistic regression with an elastic-net penalty, by
//! coordinate descent.

use hashbrown::HashMap;

use crate::adaptation::features::FeatureScope;

const SWEEP_COUNT: usize = 30;
/// The features with weight zero are visited only in one sweep out of this many.
const FULL_SWEEP_PERIOD: usize = 5;
/// Bounds a Newton step, which is too long where a probability is near 0 or 1.
const MAX_STEP: f64 = 1.0;

/// Returns the L1 and L2 coefficients. The L1 coefficient is about the number of errors that a feature must explain
/// before it gets a weight.
fn get_penalties(scope: FeatureScope) -> (f64, f64) {
    match scope {
        FeatureScope::Structure => (15.0, 5.0),
        FeatureScope::FillRate => (2.0, 3.0),
        FeatureScope::Word => (1.0, 0.3),
        FeatureScope::WordPair => (0.2, 0.15),
    }
}

pub struct Candidate {
    /// The probability before fitting.
    pub probability: f64,
    /// The probability that fitting aims for.
    pub target: f32,
    pub features: Vec<(FeatureScope, u64)>,
}

/// The contribution of one slot to the loss.
#[derive(Clone, Copy, Default)]
pub struct SlotWeight {
    pub value: f64,
    /// Only the features of a labelled slot are fitted. The other slots restrain them.
    pub is_labelled: bool,
}

struct IndexedCandidate {
    slot: usize,
    probability: f64,
    target: f32,
}

struct Feature {
    key: u64,
    scope: FeatureScope,
    /// Ascending indices in [`Problem::candidates`].
    candidates: Vec<u32>,
}

/// Slots, as an inverted index from features to candidates.
#[derive(Default)]
pub struct Problem {
    slot_count: usize,
    candidates: Vec<IndexedCandidate>,
    features: Vec<Feature>,
    feature_indices: HashMap<u64, usize>,
}

pub struct Solution {
    /// The features whose weight is not zero.
    pub weights: Vec<(u64, f32)>,
    /// By slot, the fitted probability of the candidates with a positive target.
    pub target_probabilities: Vec<f64>,
}

impl Problem {
    pub fn add_slot(&mut self, candidates: Vec<Candidate>) {
        for Candidate { probability, target, features } in candidates {
            for (scope, key) in features {
                let index = *self.feature_indices.entry(key).or_insert_with(|| {
                    self.features.push(Feature { key, scope, candidates: Vec::new() });
                    self.features.len() - 1
                });
                self.features[index].candidates.push(self.candidates.len() as u32);
            }
            self.candidates.push(IndexedCandidate { slot: self.slot_count, probability, target });
        }
        self.slot_count += 1;
    }

    /// Minimises the weighted cross-entropy with the targets. `slot_weights` is in the order of `add_slot`.
    ///
    /// Each of `stages` fits the features of some scopes, with the weights of the earlier stages fixed.
    pub fn solve(&self, slot_weights: &[SlotWeight], stages: &[&[FeatureScope]]) -> Solution {
        let masses = self.candidates.iter().map(|candidate| candidate.probability).collect();
        let mut state = State { problem: self, slot_weights, masses, totals: vec![1.0; self.slot_count] };
        let is_labelled = |&index: &u32| slot_weights[self.candidates[index as usize].slot].is_labelled;
        let mut weights = Vec::new();
        for scopes in stages {
            let is_fitted = |it: &&Feature| scopes.contains(&it.scope) && it.candidates.iter().any(is_labelled);
            let mut fitted: Vec<_> = self.features.iter().filter(is_fitted).map(|feature| (feature, 0.0)).collect();
            for sweep in 0..SWEEP_COUNT {
                for (feature, weight) in &mut fitted {
                    if *weight != 0.0 || sweep.is_multiple_of(FULL_SWEEP_PERIOD) {
                        *weight += state.apply_newton_step(feature, *weight);
                    }
                }
            }
            fitted.retain(|&(_, weight)| weight != 0.0);
            weights.extend(fitted.into_iter().map(|(feature, weight)| (feature.key, weight as f32)));
        }
        let mut target_probabilities = vec![0.0; self.slot_count];
        for (candidate, mass) in self.candidates.iter().zip(state.masses).filter(|(it, _)| it.target > 0.0) {
            target_probabilities[candidate.slot] += mass / state.totals[candidate.slot];
        }
        Solution { weights, target_probabilities }
    }
}

/// The unnormalised probabilities under the current weights.
struct State<'a> {
    problem: &'a Problem,
    slot_weights: &'a [SlotWeight],
    /// By candidate.
    masses: Vec<f64>,
    /// By slot.
    totals: Vec<f64>,
}

impl State<'_> {
    /// Takes a proximal Newton step on one feature, whose current value is `weight`, and returns the step.
    fn apply_newton_step(&mut self, feature: &Feature, weight: f64) -> f64 {
        let get_candidate = |&index: &u32| &self.problem.candidates[index as usize];
        let (l1, l2) = get_penalties(feature.scope);
        let (mut gradient, mut curvature) = (l2 * weight, l2);
        for group in feature.candidates.chunk_by(|a, b| get_candidate(a).slot == get_candidate(b).slot) {
            let slot = get_candidate(&group[0]).slot;
            let probability = group.iter().map(|&index| self.masses[index as usize]).sum::<f64>() / self.totals[slot];
            let target: f32 = group.iter().map(|index| get_candidate(index).target).sum();
            gradient += self.slot_weights[slot].value * (probability - f64::from(target));
            curvature += self.slot_weights[slot].value * probability * (1.0 - probability);
        }
        let unpenalized = weight - gradient / curvature;
        let shrunk = (unpenalized.abs() - l1 / curvature).max(0.0).copysign(unpenalized);
        let step = (shrunk - weight).clamp(-MAX_STEP, MAX_STEP);
        let growth = step.exp_m1();
        for index in feature.candidates.iter().filter(|_| step != 0.0) {
            let mass = &mut self.masses[*index as usize];
            self.totals[get_candidate(index).slot] += *mass * growth;
            *mass += *mass * growth;
        }
        step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fits one feature of the second candidate to `error_count` labels and `anchor_count` unchanged slots.
    fn fit_weight(scope: FeatureScope, probability: f64, error_count: usize, anchor_count: usize) -> (f64, f64) {
        let (mut problem, mut slot_weights) = (Problem::default(), Vec::new());
        for is_labelled in (0..error_count + anchor_count).map(|index| index < error_count) {
            let target = if is_labelled { 1.0 } else { probability as f32 };
            problem.add_slot(vec![
                Candidate { probability: 1.0 - probability, target: 1.0 - target, features: Vec::new() },
                Candidate { probability, target, features: vec![(scope, 7)] },
            ]);
            slot_weights.push(SlotWeight { value: 1.0, is_labelled });
        }
        let solution = problem.solve(&slot_weights, &[&[scope]]);
        (solution.weights.first().map_or(0.0, |&(_, weight)| weight.into()), solution.target_probabilities[0])
    }

    #[test]
    fn solution_is_a_stationary_point() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let scope = [FeatureScope::Structure, FeatureScope::Word, FeatureScope::WordPair][rng.usize(..3)];
            let (initial, error_count, anchor_count) = ((-8.0 * rng.f64()).exp(), rng.usize(1..40), rng.usize(..200));
            let ((weight, fitted), (l1, l2)) =
                (fit_weight(scope, initial, error_count, anchor_count), get_penalties(scope));
            let gradient = error_count as f64 * (fitted - 1.0) + anchor_count as f64 * (fitted - initial) + l2 * weight;
            let residual = if weight == 0.0 { (gradient.abs() - l1).max(0.0) } else { gradient + l1 };
            assert!(residual.abs() < 1e-2, "{scope:?} {initial} {error_count} {anchor_count}: {residual}");
        }
    }

    #[test]
    fn one_error_changes_only_its_word_pair() {
        assert_eq!(fit_weight(FeatureScope::Structure, 0.1, 1, 0).0, 0.0);
        assert_eq!(fit_weight(FeatureScope::Word, 0.1, 1, 0).0, 0.0);
        assert!(fit_weight(FeatureScope::WordPair, 0.1, 1, 0).1 > 0.3);
    }
}
