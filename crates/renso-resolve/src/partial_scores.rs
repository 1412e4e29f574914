//! Sums of an antecedent's features, for all the relations that can be omitted at once.

use std::array::from_fn;
use std::ops::Add;

use renso_doc::{Relation, Term};
use wide::i16x8;

use crate::Weights;
use crate::factors::{FactorVector, get_pair_row};
use crate::feature_tables::get_feature_cell;
use crate::mention::Role;
use crate::omitted_features::{
    BRIDGING_BUCKET_COUNT, EntityState, Feature, LAST_ROLE_COUNT, PATH_COUNT, PHRASE_DISTANCE_COUNT,
    SENTENCE_DISTANCE_COUNT, SURFACE_CASE_COUNT, ZERO_DISTANCE_COUNT, extract_distance_feature,
    extract_history_features, extract_role_feature, extract_salience_feature, extract_same_word_feature,
    extract_shared_role_feature, extract_surface_case_feature, extract_zero_distance_feature,
};

/// The relations that a zero pronoun can have. Each is at the index of its discriminant.
const OMITTED_RELATIONS: [Relation; 4] = [Relation::No, Relation::Ga, Relation::Wo, Relation::Ni];
/// Higher buckets are rare, and are summed on demand.
const SALIENCE_BUCKET_COUNT: usize = 24;

/// The `surface` term of each of [`OMITTED_RELATIONS`], and then the `location` term of each.
#[derive(Clone, Copy, Default)]
pub struct CellSums(i16x8);

impl CellSums {
    #[inline(always)]
    pub fn get_surface_and_location(&self, relation: Relation) -> [i32; 2] {
        let index = relation as usize % OMITTED_RELATIONS.len();
        let sums = self.0.as_array();
        [sums[index].into(), sums[index + OMITTED_RELATIONS.len()].into()]
    }
}

impl Add for CellSums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// The cells and the factor rows of some features.
#[derive(Clone, Copy, Default)]
pub struct PartialScore {
    pub cells: CellSums,
    pub vector: FactorVector,
}

impl PartialScore {
    #[inline(always)]
    pub fn sum_features<const N: usize>(weights: &Weights, features: [Feature; N]) -> Self {
        let (mut cells, mut vector) = ([0i16; 2 * OMITTED_RELATIONS.len()], FactorVector::default());
        for feature in features {
            for relation in OMITTED_RELATIONS {
                if let Some((term, cell)) = get_feature_cell(feature, relation) {
                    let offset = if term == Term::Surface { 0 } else { OMITTED_RELATIONS.len() };
                    let total = &mut cells[offset + relation as usize];
                    *total = total.wrapping_add(weights.tables[cell]);
                }
            }
            if let Some(template) = feature.row_template {
                vector.add_row(&weights.factors, get_pair_row(feature.key, template));
            }
        }
        Self { cells: CellSums(i16x8::from_array(cells)), vector }
    }
}

impl Add for PartialScore {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { cells: self.cells + other.cells, vector: self.vector + other.vector }
    }
}

/// The partial score of every value of the features that have few values. Fields are indexed in the order of their
/// comments, and a `bool` counts as 0 or 1.
#[derive(Clone)]
pub struct DenseScores {
    /// Whether the candidate is in an earlier sentence, bucket, whether the anaphor is nominal.
    salience: [[[PartialScore; 2]; SALIENCE_BUCKET_COUNT]; 2],
    /// Sentence distance, zero distance.
    zero_distance: [[PartialScore; ZERO_DISTANCE_COUNT]; SENTENCE_DISTANCE_COUNT],
    /// Last role, bridging bucket, whether the entity is repeated, whether the anaphor is nominal.
    history: [[[[PartialScore; 2]; 2]; BRIDGING_BUCKET_COUNT]; LAST_ROLE_COUNT],
    /// The anaphor's role, path. This feature has no factor row.
    pub role: [[CellSums; PATH_COUNT]; Role::ALL.len()],
    /// Whether the anaphor is nominal, surface case, path.
    pub surface_case: [[[PartialScore; PATH_COUNT]; SURFACE_CASE_COUNT]; 2],
    /// Whether the candidate is inside a compound, whether it has the anaphor's word, distance.
    pub distance: [[[PartialScore; PHRASE_DISTANCE_COUNT]; 2]; 2],
    /// For an entity that fills no slot of the anaphor's ancestors.
    pub no_shared_role: PartialScore,
}

impl DenseScores {
    pub fn new(weights: &Weights) -> Self {
        let get_score = |feature| PartialScore::sum_features(weights, [feature]);
        let get_surface_case_scores = |is_nominal| {
            from_fn(|case| from_fn(|path| get_score(extract_surface_case_feature(path, case, is_nominal))))
        };
        let get_distance_scores = |is_inside_compound, is_same_word| {
            let word_score = get_score(extract_same_word_feature(is_same_word, is_inside_compound));
            from_fn(|distance| word_score + get_score(extract_distance_feature(distance)))
        };
        let get_history_scores = |last_role, bucket| {
            tabulate_bool(|is_repeated| {
                tabulate_bool(|is_nominal| {
                    let features = extract_history_features(last_role, bucket, is_repeated, is_nominal);
                    PartialScore::sum_features(weights, features)
                })
            })
        };
        Self {
            salience: tabulate_bool(|is_earlier| from_fn(|bucket| sum_salience(weights, bucket, is_earlier))),
            zero_distance: from_fn(|sentence| from_fn(|zero| get_score(extract_zero_distance_feature(zero, sentence)))),
            history: from_fn(|last_role| from_fn(|bucket| get_history_scores(last_role, bucket))),
            role: Role::ALL.map(|role| from_fn(|path| get_score(extract_role_feature(path, role)).cells)),
            surface_case: tabulate_bool(get_surface_case_scores),
            distance: tabulate_bool(|is_inside| tabulate_bool(|is_same| get_distance_scores(is_inside, is_same))),
            no_shared_role: get_score(extract_shared_role_feature(0)),
        }
    }

    /// The scores of an entity's state, by whether the anaphor is nominal.
    #[inline(always)]
    pub fn sum_state(&self, weights: &Weights, state: EntityState, sentence_distance: usize) -> [PartialScore; 2] {
        let is_earlier = sentence_distance > 0;
        let salience = self.salience[usize::from(is_earlier)].get(state.salience_bucket).copied();
        let salience = salience.unwrap_or_else(|| sum_salience(weights, state.salience_bucket, is_earlier));
        let history = &self.history[state.last_role][state.bridging_bucket][usize::from(state.is_repeated)];
        from_fn(|index| salience[index] + history[index] + self.zero_distance[sentence_distance][state.zero_distance])
    }
}

#[inline(always)]
pub fn tabulate_bool<T>(get_value: impl Fn(bool) -> T) -> [T; 2] {
    [get_value(false), get_value(true)]
}

#[cold]
fn sum_salience(weights: &Weights, bucket: usize, is_earlier: bool) -> [PartialScore; 2] {
    tabulate_bool(|is_nominal| {
        PartialScore::sum_features(weights, [extract_salience_feature(bucket, is_earlier, is_nominal)])
    })
}
