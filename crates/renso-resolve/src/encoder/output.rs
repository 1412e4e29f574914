//! The output layer: each anaphor's log probabilities over the candidates of each relation.

use multiversion::multiversion;
use renso_doc::{Exophor, Relation};

use super::lanes::{self, LANE_COUNT, Lanes};
use super::pair_features::{DISTANCE_COUNT, FLAG_COUNT, NEXT_SENTENCE_DISTANCE, PairGroup, SAME_PHRASE_DISTANCE};
use super::weights::{EncoderConfig, SPECIAL_WIDTH};

/// The candidates before the base phrases: the empty slot, then the exophors.
const SPECIAL_CANDIDATE_COUNT: usize = 1 + Exophor::ALL.len();
const RELATION_COUNT: usize = Relation::ALL.len();
const MASK_LOGITS: Lanes = [-1e4; LANE_COUNT];

#[derive(Default)]
pub struct Scores {
    /// By group of anaphors, relation and candidate.
    lanes: Vec<Lanes>,
    candidate_count: usize,
}

impl Scores {
    /// The scores of the empty slot, the exophors and the window's base phrases, for the target with this index.
    #[inline]
    pub fn iter(&self, target: usize, relation: Relation) -> impl Iterator<Item = f32> {
        let start = (target / LANE_COUNT * RELATION_COUNT + relation as usize) * self.candidate_count;
        self.lanes[start..start + self.candidate_count].iter().map(move |lanes| lanes[target % LANE_COUNT])
    }

    /// `anaphors` has a row for each target and `keys` one for each base phrase, with a part for each relation.
    pub fn compute(
        config: &EncoderConfig,
        anaphors: &[f32],
        keys: &[f32],
        key_stride: usize,
        pair_groups: &[PairGroup],
    ) -> Self {
        let (key_width, anaphor_width) = (config.key_width, config.anaphor_width());
        let anaphor_stride = (RELATION_COUNT * anaphor_width).next_multiple_of(LANE_COUNT);
        let key_count = keys.len() / key_stride;
        let candidate_count = SPECIAL_CANDIDATE_COUNT + key_count;
        let mut logits = Vec::with_capacity(pair_groups.len() * RELATION_COUNT * candidate_count);
        let (mut anaphor, mut flagged, mut exponentials) =
            (vec![[0.0; LANE_COUNT]; anaphor_width], Vec::new(), Vec::new());
        for (rows, pairs) in anaphors.chunks(LANE_COUNT * anaphor_stride).zip(pair_groups) {
            flagged.clear();
            for pair in pairs.flagged.iter().filter(|pair| usize::from(pair.distance) != SAME_PHRASE_DISTANCE) {
                let (key, lane) = (pair.key as usize, usize::from(pair.lane) % LANE_COUNT);
                flagged.extend(crate::iter_set_bits(pair.flags.into()).map(|flag| (key, lane, flag)));
            }
            for (index, relation) in Relation::ALL.into_iter().enumerate() {
                lanes::transpose(&rows[index * anaphor_width..], anaphor_stride, 1.0, &mut anaphor);
                let (query, rest) = anaphor.split_at_mut(key_width);
                let (special, rest) = rest.split_at_mut(SPECIAL_WIDTH);
                let (by_flag, by_distance) = rest.split_at_mut(FLAG_COUNT);
                query.as_flattened_mut().iter_mut().for_each(|value| *value *= (key_width as f32).sqrt().recip());
                by_distance[SAME_PHRASE_DISTANCE] = MASK_LOGITS;
                by_distance[NEXT_SENTENCE_DISTANCE..].fill(MASK_LOGITS);
                if relation == Relation::Coreference {
                    by_distance[SAME_PHRASE_DISTANCE..].fill(MASK_LOGITS);
                    special[1..].fill(MASK_LOGITS);
                }
                let (start, by_distance) = (logits.len(), &by_distance[..DISTANCE_COUNT]);
                logits.extend_from_slice(&special[..SPECIAL_CANDIDATE_COUNT]);
                pairs.map_distances(&mut logits, |distance, lane| by_distance[distance.min(DISTANCE_COUNT - 1)][lane]);
                let phrase_start = start + SPECIAL_CANDIDATE_COUNT;
                let phrase_logits = &mut logits[phrase_start..];
                flagged.iter().for_each(|&(key, lane, flag)| phrase_logits[key][lane] += by_flag[flag][lane]);
                // Later sentences are masked.
                logits.truncate(phrase_start + pairs.visible_count);
                lanes::multiply(query.iter(), &keys[index * key_width..], [key_stride, 1], &mut logits[phrase_start..]);
                apply_log_softmax(&mut logits[start..], &mut exponentials);
                logits.resize(start + candidate_count, MASK_LOGITS);
            }
        }
        Self { lanes: logits, candidate_count }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn apply_log_softmax(logits: &mut [Lanes], buffer: &mut Vec<Lanes>) {
    logits.clone_into(buffer);
    let (maxima, sums) = lanes::exponentiate(buffer);
    let totals: Lanes = std::array::from_fn(|lane| maxima[lane] + sums[lane].ln());
    logits.iter_mut().for_each(|logit| *logit = std::array::from_fn(|lane| logit[lane] - totals[lane]));
}
