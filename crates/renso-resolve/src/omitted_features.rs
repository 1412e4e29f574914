//! The features of a mention as a zero pronoun's antecedent, in groups by what they depend on.
//!
//! `is_nominal` is always that of the anaphor. Only the last two groups depend on the words of both phrases, so the
//! generative engine can sum the others in advance.

use renso_doc::{Marker, Relation, Term};
use renso_learn::combine_hashes;

use crate::discourse::{Discourse, Entity};
use crate::mention::{Mention, Role};

/// Sentence distances are capped, and so are below this.
pub const SENTENCE_DISTANCE_COUNT: usize = 4;
pub const PATH_COUNT: usize = 16;
pub const PHRASE_DISTANCE_COUNT: usize = 16;
pub const SURFACE_CASE_COUNT: usize = 2 * Marker::ALL.len();
pub const ZERO_DISTANCE_COUNT: usize = 4;
pub const LAST_ROLE_COUNT: usize = Relation::ALL.len() + 1;
pub const BRIDGING_BUCKET_COUNT: usize = 4;

/// A key into one table of cells, one template of factor rows, or both. Stored models depend on all the numbers.
#[derive(Clone, Copy)]
pub struct Feature {
    pub key: u32,
    /// The term, the table's family and its index in that family.
    pub table: Option<(Term, u32, u32)>,
    pub row_template: Option<u32>,
}

impl Feature {
    #[inline(always)]
    fn in_table(term: Term, family: u32, index: u32, key: u32) -> Self {
        Self { key, table: Some((term, family, index)), row_template: None }
    }

    #[inline(always)]
    fn in_location_table(index: u32, key: u32) -> Self {
        Self::in_table(Term::Location, 3, index, key)
    }

    #[inline(always)]
    fn in_surface_table(index: u32, key: u32) -> Self {
        Self::in_table(Term::Surface, 4, index, key)
    }

    #[inline(always)]
    fn in_word_table(index: u32, key: u32) -> Self {
        Self::in_table(Term::Surface, 5, index, key)
    }

    #[inline(always)]
    fn in_factors(template: u32, key: u32) -> Self {
        Self { key, table: None, row_template: Some(template) }
    }

    #[inline(always)]
    fn with_row(self, template: u32) -> Self {
        Self { row_template: Some(template), ..self }
    }
}

pub fn get_sentence_distance(sentence: u32, candidate: &Mention) -> usize {
    ((sentence - candidate.sentence) as usize).min(SENTENCE_DISTANCE_COUNT - 1)
}

pub fn get_surface_case(candidate: &Mention) -> usize {
    candidate.marker as usize * 2 + usize::from(candidate.is_prominent)
}

/// A base phrase and its [ancestors](Mention::ancestors), all counted from 1.
#[derive(Clone, Copy)]
pub struct TreePosition {
    pub number: u32,
    pub parent: u32,
    grandparent: u32,
}

impl TreePosition {
    pub fn new(phrase: usize, mention: &Mention) -> Self {
        Self { number: phrase as u32 + 1, parent: mention.ancestors[0], grandparent: mention.ancestors[1] }
    }

    /// The path and the distance from this anaphor to `other`, which is in the same sentence.
    #[inline(always)]
    pub fn locate_neighbour(self, other: Self) -> [usize; 2] {
        let paths = [
            self.grandparent == other.number,
            other.number > self.number,
            other.parent == self.parent,
            other.grandparent == self.number,
            other.parent == self.number,
            other.parent == self.grandparent,
            // Its arc spans the anaphor, as a topic's does.
            other.parent > self.number,
            true,
        ];
        // The index of the first true condition, found without unpredictable branches.
        let path = paths.iter().rev().fold(0, |bits, &is_true| bits << 1 | u32::from(is_true)).trailing_zeros();
        let distance = (self.number.abs_diff(other.number) | 1).ilog2() * 2 + u32::from(other.number > self.number);
        [path as usize, distance as usize]
    }
}

/// The path and the distance to a candidate in an earlier sentence.
pub fn locate_earlier(sentence_distance: usize, candidate: &Mention) -> [usize; 2] {
    // No neighbour is far enough to have the last distance.
    [8 + sentence_distance * 2 + usize::from(candidate.is_near_root), PHRASE_DISTANCE_COUNT - 1]
}

/// The properties of an entity that change when it fills a slot.
#[derive(Clone, Copy)]
pub struct EntityState {
    pub salience_bucket: usize,
    /// The number of sentences since its latest zero pronoun. The last value stands for none.
    pub zero_distance: usize,
    /// The last value stands for none.
    pub last_role: usize,
    pub bridging_bucket: usize,
    pub is_repeated: bool,
}

impl EntityState {
    #[inline(always)]
    pub fn new(discourse: &Discourse, entity: Entity, sentence: u32) -> Self {
        let (history, salience) = (discourse.history(entity), &discourse.salience);
        let zero_distance = history.latest_zero_sentence.map(|latest| sentence.abs_diff(latest).min(2) as usize);
        Self {
            salience_bucket: (salience.score(entity) / salience.max_score() * 4.0) as u32 as usize,
            zero_distance: zero_distance.unwrap_or(ZERO_DISTANCE_COUNT - 1),
            last_role: history.last_role.map_or(LAST_ROLE_COUNT - 1, |relation| relation as usize),
            bridging_bucket: usize::from(history.bridging_count).min(BRIDGING_BUCKET_COUNT - 1),
            is_repeated: history.is_repeated,
        }
    }
}

#[inline(always)]
pub fn extract_mention_features(candidate: &Mention, is_nominal: bool) -> [Feature; 4] {
    let flags = u32::from(candidate.is_named) * 2 + u32::from(candidate.is_compound);
    [
        Feature::in_surface_table(1, combine_hashes(candidate.pos as u32, is_nominal.into())),
        Feature::in_surface_table(2, combine_hashes(candidate.classes.0, is_nominal.into())),
        Feature::in_word_table(2, combine_hashes(candidate.word, is_nominal.into())),
        Feature::in_word_table(5, combine_hashes(flags, get_surface_case(candidate) as u32)),
    ]
}

/// `first_mention` is that of the candidate's entity, unless the entity is an exophor.
#[inline(always)]
pub fn extract_sentence_features(
    candidate: &Mention,
    first_mention: Option<&Mention>,
    sentence_distance: usize,
) -> [Feature; 3] {
    let first_mention = first_mention.map_or(0, |first| {
        (first.marker as u32 + 1) << 2 | u32::from(first.is_prominent) << 1 | u32::from(first.sentence == 0)
    });
    [
        Feature::in_location_table(4, combine_hashes(sentence_distance as u32, candidate.opens_sentence.into())),
        Feature::in_word_table(3, combine_hashes(candidate.ending, (sentence_distance > 0).into())),
        Feature::in_factors(17, first_mention),
    ]
}

#[inline(always)]
pub fn extract_salience_feature(bucket: usize, is_earlier: bool, is_nominal: bool) -> Feature {
    let key = combine_hashes(bucket as u32, combine_hashes(is_earlier.into(), is_nominal.into()));
    Feature::in_table(Term::Location, 8, 0, key).with_row(9)
}

pub fn extract_zero_distance_feature(zero_distance: usize, sentence_distance: usize) -> Feature {
    let zero_distance = if zero_distance == ZERO_DISTANCE_COUNT - 1 { 9 } else { zero_distance as u32 };
    Feature::in_location_table(3, combine_hashes(zero_distance, sentence_distance as u32)).with_row(12)
}

pub fn extract_history_features(
    last_role: usize,
    bridging_bucket: usize,
    is_repeated: bool,
    is_nominal: bool,
) -> [Feature; 3] {
    let role_key = if last_role == LAST_ROLE_COUNT - 1 { 99 } else { last_role as u32 * 2 + u32::from(is_nominal) };
    [
        // Nearby nouns often share their ノ.
        Feature::in_word_table(4, role_key).with_row(15),
        Feature::in_word_table(6, combine_hashes(is_repeated.into(), is_nominal.into())),
        Feature::in_factors(16, (bridging_bucket as u32) << 1 | u32::from(is_repeated)),
    ]
}

pub fn extract_role_feature(path: usize, anaphor_role: Role) -> Feature {
    Feature::in_location_table(0, combine_hashes(path as u32, anaphor_role as u32))
}

pub fn extract_surface_case_feature(path: usize, surface_case: usize, is_nominal: bool) -> Feature {
    let key = combine_hashes(combine_hashes(surface_case as u32, path as u32), is_nominal.into());
    Feature::in_surface_table(0, key).with_row(13)
}

pub fn extract_distance_feature(distance: usize) -> Feature {
    Feature::in_location_table(1, if distance == PHRASE_DISTANCE_COUNT - 1 { 99 } else { distance as u32 }).with_row(10)
}

/// `role_key` identifies a slot of the anaphor's ancestors that the entity fills, and is 0 if it fills none.
#[inline(always)]
pub fn extract_shared_role_feature(role_key: u32) -> Feature {
    Feature::in_location_table(2, role_key).with_row(11)
}

/// `is_inside_compound` is that of the candidate.
pub fn extract_same_word_feature(is_same_word: bool, is_inside_compound: bool) -> Feature {
    Feature::in_word_table(0, u32::from(!is_inside_compound) * (1 + u32::from(is_same_word))).with_row(14)
}

#[inline(always)]
pub fn extract_class_features(anaphor: &Mention, candidate_classes: u32) -> [Feature; 2] {
    [
        Feature::in_surface_table(3, combine_hashes(anaphor.classes.0, candidate_classes)),
        Feature::in_word_table(1, combine_hashes(anaphor.word, candidate_classes)),
    ]
}

/// All the groups together. `role_key` is as for [`extract_shared_role_feature`].
pub fn collect_features(
    mentions: &[Mention],
    discourse: &Discourse,
    [anaphor_phrase, phrase]: [usize; 2],
    entity: Entity,
    role_key: u32,
) -> Vec<Feature> {
    let (anaphor, candidate) = (&mentions[anaphor_phrase], &mentions[phrase]);
    let (is_nominal, state) = (anaphor.role.is_nominal(), EntityState::new(discourse, entity, anaphor.sentence));
    let sentence_distance = get_sentence_distance(anaphor.sentence, candidate);
    let [path, distance] = match sentence_distance {
        0 => TreePosition::new(anaphor_phrase, anaphor).locate_neighbour(TreePosition::new(phrase, candidate)),
        _ => locate_earlier(sentence_distance, candidate),
    };
    let single_features = [
        extract_salience_feature(state.salience_bucket, sentence_distance > 0, is_nominal),
        extract_zero_distance_feature(state.zero_distance, sentence_distance),
        extract_role_feature(path, anaphor.role),
        extract_surface_case_feature(path, get_surface_case(candidate), is_nominal),
        extract_distance_feature(distance),
        extract_shared_role_feature(role_key),
        extract_same_word_feature(anaphor.word == candidate.word, candidate.marker == Marker::Compound),
    ];
    [
        &single_features[..],
        &extract_mention_features(candidate, is_nominal),
        &extract_sentence_features(candidate, mentions.get(entity), sentence_distance),
        &extract_history_features(state.last_role, state.bridging_bucket, state.is_repeated, is_nominal),
        &extract_class_features(anaphor, candidate.classes.0),
    ]
    .concat()
}
