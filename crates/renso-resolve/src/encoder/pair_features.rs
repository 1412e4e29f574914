//! The relative position and syntax of two base phrases, as `scripts/encoder/scoring.py` defines them.

use multiversion::multiversion;

use super::features::PhraseInput;
use super::lanes::{LANE_COUNT, Lanes};

/// Six kinds of path in the tree, the same word, and the same last character.
pub const FLAG_COUNT: usize = 8;
/// Six ranges of earlier sentences, fifteen offsets in the same sentence, and three later sentences.
pub const DISTANCE_COUNT: usize = 24;
pub const SAME_PHRASE_DISTANCE: usize = 13;
pub const NEXT_SENTENCE_DISTANCE: usize = 21;

/// The features of up to [`LANE_COUNT`] querying base phrases with each key. Unused lanes repeat the last query.
#[derive(Default)]
pub struct PairGroup {
    /// Each run of keys with equal distances, and the index of its end. Distant keys form long runs.
    distance_runs: Vec<([u8; LANE_COUNT], usize)>,
    /// The few pairs that have a flag, by key. They exclude the unused lanes.
    pub flagged: Vec<FlaggedPair>,
    /// The number of keys up to the end of the last query's sentence.
    pub visible_count: usize,
}

#[derive(Clone, Copy)]
pub struct FlaggedPair {
    pub key: u32,
    pub lane: u8,
    pub distance: u8,
    /// One bit for each flag.
    pub flags: u8,
}

impl PairGroup {
    /// Appends `get_value` of the distance and the lane, for each key.
    #[inline(always)]
    pub fn map_distances(&self, output: &mut Vec<Lanes>, get_value: impl Fn(usize, usize) -> f32) {
        let start = output.len();
        for (distances, end) in &self.distance_runs {
            output.resize(start + end, std::array::from_fn(|lane| get_value(distances[lane].into(), lane)));
        }
    }
}

/// Replaces `output` with the features of each group of [`LANE_COUNT`] `queries` with each of the `inputs`.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn compute_pair_features(inputs: &[PhraseInput], queries: &[usize], output: &mut Vec<PairGroup>) {
    let get_parent = |index: i32| inputs.get(index as usize).map_or(-1, |input| input.parent);
    output.resize_with(queries.len().div_ceil(LANE_COUNT), PairGroup::default);
    for (group, PairGroup { distance_runs, flagged, visible_count }) in queries.chunks(LANE_COUNT).zip(output) {
        distance_runs.clear();
        flagged.clear();
        let indices: [i32; LANE_COUNT] = std::array::from_fn(|lane| group[lane.min(group.len() - 1)] as i32);
        let gather = |get_field: fn(&PhraseInput) -> i32| indices.map(|index| get_field(&inputs[index as usize]));
        let [sentences, words] = [gather(|input| input.sentence), gather(|input| input.word)];
        let [parents, last_chars] = [gather(|input| input.parent), gather(|input| input.last_char)];
        // Two base phrases without a parent are not siblings.
        let [parents, grandparents] =
            [parents, parents.map(get_parent)].map(|lanes| lanes.map(|index| if index < 0 { -2 } else { index }));
        *visible_count = inputs.partition_point(|input| input.sentence <= sentences[LANE_COUNT - 1]);
        for (index, &PhraseInput { sentence, parent, word, last_char, .. }) in (0..).zip(inputs) {
            let (mut distances, mut flag_sets, grandparent) = ([0; LANE_COUNT], [0; LANE_COUNT], get_parent(parent));
            for lane in 0..LANE_COUNT {
                let lag = sentences[lane] - sentence;
                distances[lane] = match lag {
                    0 => SAME_PHRASE_DISTANCE as i32 + (index - indices[lane]).clamp(-7, 7),
                    1.. => 6 - lag.min(4) - i32::from(lag >= 6) - i32::from(lag >= 10),
                    _ => NEXT_SENTENCE_DISTANCE as i32 - 1 - lag.max(-3),
                } as u8;
                let flags = [
                    parents[lane] == index,
                    indices[lane] == parent,
                    parents[lane] == parent,
                    grandparents[lane] == index,
                    indices[lane] == grandparent,
                    grandparents[lane] == parent,
                    words[lane] == word,
                    last_chars[lane] == last_char,
                ];
                flag_sets[lane] = flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag));
            }
            distance_runs.pop_if(|(previous, _)| *previous == distances);
            distance_runs.push((distances, index as usize + 1));
            let flagged_lanes = flag_sets.iter().rev().fold(0, |lanes, &flags| lanes << 1 | u32::from(flags != 0));
            flagged.extend(crate::iter_set_bits(flagged_lanes).take_while(|&lane| lane < group.len()).map(|lane| {
                FlaggedPair { key: index as u32, lane: lane as u8, distance: distances[lane], flags: flag_sets[lane] }
            }));
        }
    }
}
