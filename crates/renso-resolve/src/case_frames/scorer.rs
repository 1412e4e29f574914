//! Chooses the case frame under which a base phrase's slots are scored.

use renso_doc::{Referent, Relation};
use smallvec::SmallVec;

use super::cache::Frame;
use super::lookup::{Fillers, FrameLookup, Lexeme};
use crate::feature_tables::TableScorer;
use crate::slot::{ScoredCandidate, Slot};

/// After its overt arguments have ranked a predicate's senses, the second is also tried if its score ratio exceeds this.
const SECOND_SENSE_MIN_RATIO: f32 = 0.4966;

/// Adds the frames' terms: for ノ each candidate takes its best slot, and the cases together take the best sense.
pub fn apply_frames<'a>(
    tables: &TableScorer,
    frame_lookup: &FrameLookup<'a>,
    lexeme: &Lexeme<'a>,
    fillers: &mut Fillers<'a>,
    slots: &mut [Slot],
) {
    let (bridging, cases) = slots.split_at_mut(slots.partition_point(|slot| slot.relation == Relation::No));
    if let [bridging] = bridging {
        let mut phrases = Phrases::new();
        phrases.extend(bridging.candidates.iter().filter_map(|candidate| candidate.referent?.phrase()));
        frame_lookup.count_fillers(lexeme.nominal(), tables.context.mentions, &phrases, fillers);
        let scorer = FrameScorer { tables, frame_lookup, fillers, phrases: &phrases };
        let mut filler_indices = 0..;
        for candidate in &mut bridging.candidates {
            let filler = candidate.referent.and_then(Referent::phrase).and_then(|_| filler_indices.next());
            scorer.apply_best_slot(candidate, filler);
        }
    }
    if !cases.is_empty() {
        let mut phrases = Phrases::new();
        phrases.extend(tables.overt_arguments.iter().map(|&(_, child)| child));
        for phrase in
            cases.iter().flat_map(|slot| &slot.candidates).filter_map(|candidate| candidate.referent?.phrase())
        {
            if !phrases.contains(&phrase) {
                phrases.push(phrase);
            }
        }
        frame_lookup.count_fillers(lexeme.verbal, tables.context.mentions, &phrases, fillers);
        FrameScorer { tables, frame_lookup, fillers, phrases: &phrases }.apply_best_sense(cases);
    }
}

type Phrases = SmallVec<usize, 32>;

struct FrameScorer<'a, 'b> {
    tables: &'a TableScorer<'b>,
    frame_lookup: &'a FrameLookup<'a>,
    fillers: &'a Fillers<'a>,
    /// The base phrase of each entry of `fillers`.
    phrases: &'a [usize],
}

impl FrameScorer<'_, '_> {
    /// The index among the fillers of a candidate that is a mention.
    fn find_filler(&self, candidate: &ScoredCandidate) -> Option<usize> {
        let phrase = candidate.referent?.phrase()?;
        self.phrases.iter().position(|&other| other == phrase)
    }

    #[inline(always)]
    fn compute_ratios(&self, frame: Option<&Frame>, relation: Relation, filler: usize) -> [f32; 2] {
        self.frame_lookup.compute_ratios(self.tables.lexeme, frame, relation, self.fillers, filler)
    }

    fn apply_best_slot(&self, candidate: &mut ScoredCandidate, filler: Option<usize>) {
        let frames = self.tables.lexeme.nominal();
        let scored = frames.iter().enumerate().map(|(index, frame)| {
            let [word, class] =
                filler.map_or([1.0; 2], |filler| self.compute_ratios(Some(frame), Relation::No, filler));
            (index, [word, class], word * class * frame.proportion)
        });
        let best = scored.max_by(|a, b| a.2.total_cmp(&b.2));
        candidate.frame = best.map(|best| best.0);
        let Some(filler) = filler else { return };
        let log_ratios = match best {
            Some((index, ratios, _)) => ratios.map(|ratio| ratio.ln() + frames[index].prior / 2.0),
            None => self.compute_ratios(None, Relation::No, filler).map(f32::ln),
        };
        self.tables.add_preference(candidate, Relation::No, log_ratios);
    }

    /// P(CF | v) · P(DCA, IA | CF), from the arguments whose case marker is overt.
    fn score_overt_arguments(&self, frame: &Frame) -> f32 {
        // The overt arguments are the first entries of `fillers`.
        let arguments = self.tables.overt_arguments.iter().enumerate();
        let argument = |(filler, &(case, _)): (usize, &(Relation, usize))| {
            let [word, class] = self.compute_ratios(Some(frame), case, filler);
            (word * class).sqrt() * frame.slot(case).map_or(0.01, |slot| slot.fill())
        };
        frame.proportion * arguments.map(argument).product::<f32>()
    }

    fn apply_best_sense(&self, cases: &mut [Slot]) {
        let senses = self.tables.lexeme.verbal.iter().enumerate();
        let [best, second] = senses.fold([(None, 0.0); 2], |[best, second], (sense, frame)| {
            match (Some(sense), self.score_overt_arguments(frame)) {
                next if next.1 > best.1 => [next, best],
                next if next.1 > second.1 => [best, next],
                _ => [best, second],
            }
        });
        if second.1 <= best.1 * SECOND_SENSE_MIN_RATIO {
            self.apply_sense(best.0, cases);
            return;
        }
        let mut second_slots = cases.to_vec();
        if best.1.ln() + self.apply_sense(best.0, cases) < second.1.ln() + self.apply_sense(second.0, &mut second_slots)
        {
            cases.swap_with_slice(&mut second_slots);
        }
    }

    /// Returns log P(ICA | ENT, CF, DCA) of the best way to fill the slots that no overt argument does.
    fn apply_sense(&self, sense: Option<usize>, cases: &mut [Slot]) -> f32 {
        let (tables, mut score) = (self.tables, 0.0);
        let frame = sense.map(|sense| &tables.lexeme.verbal[sense]);
        for slot in cases {
            tables.add_fill_rate(slot, frame);
            for candidate in &mut slot.candidates {
                candidate.frame = sense;
                if let Some(filler) = self.find_filler(candidate) {
                    let log_ratios = self.compute_ratios(frame, slot.relation, filler).map(f32::ln);
                    tables.add_preference(candidate, slot.relation, log_ratios);
                }
            }
            if !tables.is_overt(slot.relation) {
                score += slot.candidates.iter().map(ScoredCandidate::score).fold(f32::MIN, f32::max)
                    - slot.candidates.last().map_or(0.0, ScoredCandidate::score);
            }
        }
        score
    }
}
