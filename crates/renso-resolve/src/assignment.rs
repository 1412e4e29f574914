//! Fills a base phrase's slots jointly, so that no entity fills two.

use renso_doc::Relation;

use crate::discourse::Entity;
use crate::iter_set_bits;

/// The number of entities that are tried for each slot.
const BEAM_WIDTH: usize = 3;
const SLOT_COUNT: usize = Relation::ALL.len();
const _: () = assert!(BEAM_WIDTH * SLOT_COUNT <= u32::BITS as usize);

/// One way to fill one slot.
#[derive(Clone, Copy, Default)]
pub struct SlotCandidate {
    pub slot_index: usize,
    pub candidate_index: usize,
    /// `None` if several slots may share the referent, such as 不特定:人.
    pub exclusive_entity: Option<Entity>,
    pub probability: f32,
    /// The minimum probability at which the link is reported.
    pub threshold: f32,
}

/// An exhaustive search over the assignments of one base phrase's slots. An assignment is a bit set of candidates.
#[derive(Default)]
pub struct AssignmentSearch {
    /// Each with the total probability of the assignments so far that contain it.
    candidates: Vec<(SlotCandidate, f32)>,
    best_gain: f32,
    best_assignment: u32,
    total_probability: f32,
}

impl AssignmentSearch {
    /// Less probable candidates are not tried.
    pub const MIN_PROBABILITY: f32 = 0.03;

    /// Starts a new search.
    pub fn clear(&mut self) {
        self.candidates.clear();
        (self.best_gain, self.best_assignment, self.total_probability) = (0.0, 0, 0.0);
    }

    /// Adds one slot's candidates, in descending order of probability.
    pub fn add_slot(&mut self, candidates: impl IntoIterator<Item = SlotCandidate>) {
        self.candidates.extend(candidates.into_iter().take(BEAM_WIDTH).map(|candidate| (candidate, 0.0)));
    }

    /// The selected candidates, each with its marginal probability over all consistent assignments.
    pub fn find_best_assignment(&mut self) -> impl Iterator<Item = (SlotCandidate, f32)> {
        // Otherwise no assignment has a gain above 1.
        if self.candidates.iter().any(|(candidate, _)| candidate.probability >= candidate.threshold) {
            self.extend_assignment(0, 0, 1.0, 1.0);
        }
        let selected = iter_set_bits(self.best_assignment).map(|index| self.candidates[index]);
        selected.map(|(candidate, mass)| (candidate, (mass / self.total_probability).min(1.0)))
    }

    /// Tries each way to extend `assignment` from candidate `start` on. `gain` is 1 for leaving every slot empty.
    fn extend_assignment(&mut self, start: usize, assignment: u32, probability: f32, gain: f32) {
        let Some(slot_index) = self.candidates.get(start).map(|(candidate, _)| candidate.slot_index) else {
            self.total_probability += probability;
            iter_set_bits(assignment).for_each(|index| self.candidates[index].1 += probability);
            if gain > self.best_gain {
                (self.best_gain, self.best_assignment) = (gain, assignment);
            }
            return;
        };
        let end =
            start + self.candidates[start..].iter().take_while(|(other, _)| other.slot_index == slot_index).count();
        let mut null_probability = 1.0;
        for index in start..end {
            let SlotCandidate { exclusive_entity, probability: factor, threshold, .. } = self.candidates[index].0;
            null_probability -= factor;
            let has_same_entity = |other: usize| self.candidates[other].0.exclusive_entity == exclusive_entity;
            if exclusive_entity.is_none() || !iter_set_bits(assignment).any(has_same_entity) {
                self.extend_assignment(end, assignment | 1 << index, probability * factor, gain * factor / threshold);
            }
        }
        self.extend_assignment(end, assignment, probability * null_probability.max(1e-4), gain);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From each slot's entities and probabilities, the selected entities and their marginal probabilities.
    fn assign_slots(slots: &[&[(Entity, f32)]]) -> Vec<(Entity, f32)> {
        let mut search = AssignmentSearch::default();
        for (slot_index, candidates) in slots.iter().enumerate() {
            search.add_slot(candidates.iter().map(|&(entity, probability)| SlotCandidate {
                slot_index,
                candidate_index: entity,
                exclusive_entity: Some(entity),
                probability,
                threshold: 0.3,
            }));
        }
        search.find_best_assignment().map(|(selected, probability)| (selected.candidate_index, probability)).collect()
    }

    #[test]
    fn assigns_a_shared_entity_to_one_slot() {
        let selected = assign_slots(&[&[(1, 0.55), (2, 0.45)], &[(1, 0.9)]]);
        assert_eq!(selected.iter().map(|&(entity, _)| entity).collect::<Vec<_>>(), [2, 1]);
        assert!(selected[0].1 > 0.8);
    }

    #[test]
    fn leaves_a_slot_empty_below_its_threshold() {
        assert_eq!(assign_slots(&[&[(1, 0.2)]]), []);
    }
}
