//! Collects an anaphor's candidates, and prunes them by their table scores before frames are consulted.

use std::sync::LazyLock;

use renso_doc::{Referent, Relation};

use crate::feature_tables::{CandidateFeatures, TableScorer, TableScores};
use crate::slot::Slot;
use crate::weights::CELL_UNIT;

/// A candidate this far below the beam, in cell units, does not count towards the slot's total probability.
const NEGLIGIBLE_MARGIN: usize = (3.0 / CELL_UNIT) as usize;
/// The mean amount by which frames would lower a pruned candidate's log score, as fitted on development data.
const PRUNED_DISCOUNT: f32 = 0.5;

/// By a pruned candidate's distance below the beam, its mass relative to the beam's edge. Both ends are 0.
static PRUNED_MASSES: LazyLock<[f32; NEGLIGIBLE_MARGIN + 2]> = LazyLock::new(|| {
    let is_counted = |distance| (1..=NEGLIGIBLE_MARGIN).contains(&distance);
    std::array::from_fn(|distance| if is_counted(distance) { (-(distance as f32) * CELL_UNIT).exp() } else { 0.0 })
});

/// Differences of log scores.
#[derive(Clone, Copy)]
pub struct BeamWidths {
    /// A candidate this far below the best is pruned.
    pub candidate: f32,
    /// A slot is pruned if all its candidates are this far below the empty slot.
    pub slot: f32,
}

impl BeamWidths {
    pub const UNLIMITED: Self = Self { candidate: f32::INFINITY, slot: f32::INFINITY };
}

/// Buffers that are reused for each anaphor.
#[derive(Default)]
pub struct CandidateBeam {
    /// By relation.
    candidates: [Vec<(Referent, TableScores)>; Relation::ALL.len()],
    /// For one slot, the indices of the candidates within the beam.
    retained: Vec<usize>,
}

impl CandidateBeam {
    pub fn clear(&mut self) {
        self.candidates.iter_mut().for_each(Vec::clear);
    }

    #[inline(always)]
    pub fn add_candidate(&mut self, relation: Relation, referent: Referent, scores: TableScores) {
        self.candidates[relation as usize].push((referent, scores));
    }

    /// The candidates within the beam, and last the empty slot, unless it is alone.
    pub fn build_slot(&mut self, scorer: &TableScorer, relation: Relation, widths: BeamWidths) -> Option<Slot> {
        let scored = &self.candidates[relation as usize];
        let best_score = scored.iter().map(|(_, scores)| scores.total()).max()?;
        let null_scores = scorer.sum_cells(relation, &CandidateFeatures::Null);
        let subtract_width = |score: i32, width: f32| score.saturating_sub((width / CELL_UNIT) as i32);
        let min_score = subtract_width(best_score.max(null_scores.total()), widths.candidate);
        if best_score < min_score.max(subtract_width(null_scores.total(), widths.slot)) {
            return None;
        }
        self.retained.resize(scored.len(), 0);
        let (retained, masses, mut retained_count, mut pruned_mass) = (&mut self.retained[..], &*PRUNED_MASSES, 0, 0.0);
        // Scores are unpredictable, so no branch depends on one.
        for (index, (_, scores)) in scored.iter().enumerate() {
            let distance = i64::from(min_score) - i64::from(scores.total());
            retained[retained_count] = index;
            retained_count += usize::from(distance <= 0);
            pruned_mass += masses[distance.clamp(0, masses.len() as i64 - 1) as usize];
        }
        let mut candidates = Vec::with_capacity(retained_count + 1);
        candidates.extend(retained[..retained_count].iter().map(|&index| {
            let (referent, scores) = scored[index];
            scorer.create_candidate(Some(referent), scores)
        }));
        candidates.push(scorer.create_candidate(None, null_scores));
        let pruned_score =
            (pruned_mass > 0.0).then(|| min_score as f32 * CELL_UNIT + f32::ln(pruned_mass) - PRUNED_DISCOUNT);
        Some(Slot { relation, candidates, pruned_score })
    }
}
