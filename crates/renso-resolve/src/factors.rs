//! A low-rank table of which candidates suit which nouns as their ノ.
//!
//! Each feature selects a row. A candidate's score is the dot product of the sum of the anaphor's rows and the sum of
//! its own, so the table generalises to pairs of words that were never observed together.

use renso_learn::combine_hashes;
use wide::{i8x16, i16x16};

use crate::mention::Mention;

pub const RANK: usize = 16;
pub const ROW_COUNT: usize = 1 << 16;
/// The first rows belong to the features of a pair, which are few and frequent. Words are hashed into the others.
pub const PAIR_ROW_COUNT: usize = 1 << 12;
/// The value of a component that stores 1.
pub const COMPONENT_UNIT: f32 = 1.0 / 32.0;
/// In an anaphor's vector, this component is the log odds that its ノ is omitted. It is 0 in a candidate's vector.
pub const OMISSION_COMPONENT: usize = 0;

pub type Factors = [[i8; RANK]; ROW_COUNT];

/// Returns factors that give every candidate a score of 0.
pub fn create_zero_factors() -> Box<Factors> {
    vec![[0; RANK]; ROW_COUNT].try_into().expect("the length is ROW_COUNT")
}

/// A sum of rows.
#[derive(Clone, Copy, Default)]
pub struct FactorVector(i16x16);

impl FactorVector {
    #[inline(always)]
    pub fn add_row(&mut self, factors: &Factors, row: usize) {
        self.0 += i16x16::from(i8x16::from_array(factors[row]));
    }

    #[inline(always)]
    pub fn sum_rows(factors: &Factors, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut vector = Self::default();
        rows.into_iter().for_each(|row| vector.add_row(factors, row));
        vector
    }

    #[inline(always)]
    pub fn compute_dot_product(&self, other: &Self) -> f32 {
        self.0.dot(other.0).reduce_add() as f32 * COMPONENT_UNIT * COMPONENT_UNIT
    }

    pub fn get_omission_log_odds(&self) -> f32 {
        f32::from(self.0.to_array()[OMISSION_COMPONENT]) * COMPONENT_UNIT
    }
}

impl std::ops::Add for FactorVector {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// The row of a pair's feature. `template` separates the features.
#[inline(always)]
pub fn get_pair_row(key: u32, template: u32) -> usize {
    combine_hashes(key, template) as usize % PAIR_ROW_COUNT
}

/// The rows of one base phrase's features, whose templates count from `first_template`.
#[inline(always)]
fn get_word_rows<const N: usize>(keys: [u32; N], first_template: u32) -> [usize; N] {
    std::array::from_fn(|index| {
        let hash = combine_hashes(keys[index], first_template + index as u32);
        PAIR_ROW_COUNT + hash as usize % (ROW_COUNT - PAIR_ROW_COUNT)
    })
}

/// The rows of a noun as an anaphor. `null_features` are the keys of its empty slot in the feature tables.
pub fn get_anaphor_rows(mentions: &[Mention], anaphor: usize, null_features: [u32; 11]) -> impl Iterator<Item = usize> {
    let mention = &mentions[anaphor];
    let child = mention.children.last().map(|&child| &mentions[child]);
    let parent = get_parent(mentions, mention);
    let keys = [
        child.map_or(0, |child| child.word),
        child.map_or(0, |child| combine_hashes(child.classes.0, child.marker as u32 + 1)),
        combine_hashes(mention.marker as u32, parent.map_or(99, |parent| parent.role as u32)),
        combine_hashes(mention.word, child.map_or(99, |child| child.marker as u32)),
    ];
    get_word_rows(null_features, 0).into_iter().chain(get_word_rows(keys, 16))
}

/// The rows of a base phrase as a candidate.
pub fn get_candidate_rows(mentions: &[Mention], phrase: usize) -> [usize; 8] {
    let mention = &mentions[phrase];
    let parent = get_parent(mentions, mention);
    let flags = [mention.is_prominent, mention.is_near_root, mention.opens_sentence, mention.sentence == 0];
    let flags = flags.into_iter().fold(0, |bits, flag| bits << 1 | u32::from(flag));
    let keys = [
        mention.word,
        combine_hashes(mention.classes.0, mention.pos as u32),
        mention.noun.chars().next_back().map_or(0, u32::from),
        combine_hashes(mention.marker as u32, flags),
        mention.ending,
        parent.map_or(0, |parent| parent.word),
        combine_hashes(mention.marker as u32, parent.map_or(0, |parent| parent.classes.0 ^ parent.role as u32)),
        mention.children.last().map_or(0, |&child| {
            combine_hashes(mentions[child].classes.0, mentions[child].marker as u32 * 2 + u32::from(mention.is_named))
        }),
    ];
    get_word_rows(keys, 32)
}

fn get_parent<'a>(mentions: &'a [Mention], mention: &Mention) -> Option<&'a Mention> {
    mentions.get(mention.ancestors[0].checked_sub(1)? as usize)
}
