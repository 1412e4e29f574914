//! The nouns that may be the antecedent of a zero pronoun, with the part of their scores that no anaphor affects.

use std::ops::Range;

use renso_doc::{Marker, Referent, Relation, RelationSet};

use super::beam::CandidateBeam;
use crate::Weights;
use crate::context::AnaphorContext;
use crate::discourse::{Discourse, Entity};
use crate::factors::{FactorVector, get_candidate_rows};
use crate::feature_tables::{TableScorer, TableScores, get_feature_cell};
use crate::mention::Mention;
use crate::omitted_features::{
    EntityState, PATH_COUNT, PHRASE_DISTANCE_COUNT, TreePosition, extract_class_features, extract_mention_features,
    extract_sentence_features, extract_shared_role_feature, get_sentence_distance, get_surface_case, locate_earlier,
};
use crate::partial_scores::{CellSums, DenseScores, PartialScore, tabulate_bool};

/// An entity of an earlier sentence is not a candidate below this salience, even for ノ.
const MIN_SALIENCE: f32 = 0.5;

struct Antecedent {
    position: TreePosition,
    entity: Entity,
    salience: f32,
    sentence_distance: usize,
    /// The path and the distance, if it is in an earlier sentence.
    earlier_location: [usize; 2],
    surface_case: usize,
    is_inside_compound: bool,
    word: u32,
    classes: u32,
    /// Without the entity's state. These arrays are by whether the anaphor is nominal.
    constant_scores: [PartialScore; 2],
    scores: [PartialScore; 2],
}

/// Which antecedents a slot admits.
pub struct AntecedentFilter {
    pub min_salience: f32,
    pub admits_compound_parts: bool,
}

pub struct Antecedents<'a> {
    weights: &'a Weights,
    dense_scores: &'a DenseScores,
    /// By base phrase, the features that never change: their factor rows, and their cells by whether the anaphor is
    /// nominal.
    mention_scores: Vec<(FactorVector, [CellSums; 2])>,
    /// The base phrases whose slots are being filled.
    part: Range<usize>,
    /// The neighbours of `part` in text order, and then the mentions of earlier sentences.
    antecedents: Vec<Antecedent>,
    neighbour_count: usize,
    /// How many of [`Discourse::linked_entities`] the scores include. `None` until they are computed for `part`.
    link_count: Option<usize>,
    /// Indices in `antecedents`, for one anaphor.
    selected: Vec<usize>,
}

impl<'a> Antecedents<'a> {
    pub fn new(weights: &'a Weights, mentions: &[Mention]) -> Self {
        let sum_features = |(phrase, mention): (usize, &Mention)| {
            if !mention.role.is_nominal() {
                return Default::default();
            }
            let vector = FactorVector::sum_rows(&weights.factors, get_candidate_rows(mentions, phrase));
            let get_cells =
                |is_nominal| PartialScore::sum_features(weights, extract_mention_features(mention, is_nominal)).cells;
            (vector, tabulate_bool(get_cells))
        };
        Self {
            weights,
            dense_scores: weights.get_dense_scores(),
            mention_scores: mentions.iter().enumerate().map(sum_features).collect(),
            part: 0..0,
            antecedents: Vec::new(),
            neighbour_count: 0,
            link_count: None,
            selected: Vec::new(),
        }
    }

    /// The sum of a base phrase's factor rows as a candidate.
    pub fn get_candidate_vector(&self, mentions: &[Mention], phrase: usize) -> FactorVector {
        match mentions[phrase].role.is_nominal() {
            true => self.mention_scores[phrase].0,
            false => FactorVector::sum_rows(&self.weights.factors, get_candidate_rows(mentions, phrase)),
        }
    }

    pub fn begin_part(&mut self, part: Range<usize>) {
        (self.part, self.link_count) = (part, None);
    }

    fn collect_antecedents(&mut self, context: &AnaphorContext) {
        let AnaphorContext { document, mentions, discourse, anaphor, .. } = *context;
        let [first, last] = [self.part.start, self.part.end - 1].map(|end| Discourse::get_neighbours(document, end));
        let (sentence, is_nominal) = (mentions[anaphor].sentence, |&phrase: &usize| mentions[phrase].role.is_nominal());
        let Self { weights, dense_scores, mention_scores, antecedents, .. } = self;
        let create_antecedent = |phrase: usize| {
            let (mention, entity) = (&mentions[phrase], discourse.entity(Referent::Phrase(phrase)));
            let sentence_distance = get_sentence_distance(sentence, mention);
            let features = extract_sentence_features(mention, mentions.get(entity), sentence_distance);
            let sentence_score = PartialScore::sum_features(weights, features);
            let (vector, cells) = mention_scores[phrase];
            let mut antecedent = Antecedent {
                position: TreePosition::new(phrase, mention),
                entity,
                salience: 0.0,
                sentence_distance,
                earlier_location: locate_earlier(sentence_distance, mention),
                surface_case: get_surface_case(mention),
                is_inside_compound: mention.marker == Marker::Compound,
                word: mention.word,
                classes: mention.classes.0,
                constant_scores: cells.map(|cells| PartialScore { cells, vector } + sentence_score),
                scores: Default::default(),
            };
            antecedent.update_scores(weights, dense_scores, discourse, sentence);
            antecedent
        };
        antecedents.clear();
        antecedents.extend((first.start..last.end).filter(is_nominal).map(&create_antecedent));
        self.neighbour_count = antecedents.len();
        antecedents.extend(discourse.iter_earlier(MIN_SALIENCE).filter(is_nominal).map(create_antecedent));
    }

    /// Brings the scores up to date with the links so far.
    fn update_scores(&mut self, context: &AnaphorContext) {
        let AnaphorContext { mentions, discourse, anaphor, .. } = *context;
        let (linked_entities, sentence) = (discourse.linked_entities(), mentions[anaphor].sentence);
        let Some(link_count) = self.link_count.replace(linked_entities.len()) else {
            return self.collect_antecedents(context);
        };
        for &entity in &linked_entities[link_count..] {
            let mut is_listed = false;
            for antecedent in self.antecedents.iter_mut().filter(|antecedent| antecedent.entity == entity) {
                antecedent.update_scores(self.weights, self.dense_scores, discourse, sentence);
                is_listed = true;
            }
            // The link may have raised it to `MIN_SALIENCE`.
            if !is_listed && discourse.has_only_earlier_mentions(entity) {
                return self.collect_antecedents(context);
            }
        }
    }

    /// Selects the antecedents that pass `filter`, and returns how many of them are in the anaphor's sentence.
    fn select_antecedents(&mut self, context: &AnaphorContext, filter: AntecedentFilter) -> usize {
        let AnaphorContext { document, mentions, discourse, anaphor, .. } = *context;
        let position = TreePosition::new(anaphor, &mentions[anaphor]);
        let (entity, neighbours) =
            (discourse.entity(Referent::Phrase(anaphor)), Discourse::get_neighbours(document, anaphor));
        // These conditions are unpredictable, so none is a branch.
        let is_admitted = |antecedent: &Antecedent| {
            (antecedent.entity != entity)
                & (antecedent.salience >= filter.min_salience)
                & (filter.admits_compound_parts | !antecedent.is_inside_compound)
        };
        self.selected.resize(self.antecedents.len(), 0);
        let (selected, mut count) = (&mut self.selected[..], 0);
        for (index, antecedent) in self.antecedents[..self.neighbour_count].iter().enumerate() {
            let other = antecedent.position;
            let is_near = (other.number as usize - 1).wrapping_sub(neighbours.start) < neighbours.len();
            let is_attached = (other.parent == position.number) | (position.parent == other.number);
            selected[count] = index;
            count += usize::from(is_admitted(antecedent) & is_near & !is_attached);
        }
        let neighbour_count = count;
        for (index, antecedent) in self.antecedents.iter().enumerate().skip(self.neighbour_count) {
            selected[count] = index;
            count += usize::from(is_admitted(antecedent) & (antecedent.salience >= MIN_SALIENCE));
        }
        self.selected.truncate(count);
        neighbour_count
    }

    /// Adds the antecedents that pass `filter` to the slots of `relations`: only ノ if `IS_BRIDGING`, or else cases.
    pub fn add_candidates<const IS_BRIDGING: bool>(
        &mut self,
        scorer: &TableScorer,
        anaphor_vector: &FactorVector,
        relations: RelationSet,
        filter: AntecedentFilter,
        beam: &mut CandidateBeam,
    ) {
        self.update_scores(&scorer.context);
        let neighbour_count = self.select_antecedents(&scorer.context, filter);
        let (weights, dense_scores) = (self.weights, self.dense_scores);
        let anaphor = &scorer.context.mentions[scorer.context.anaphor];
        let (position, is_nominal) = (TreePosition::new(scorer.context.anaphor, anaphor), anaphor.role.is_nominal());
        let (role_cells, case_scores) =
            (&dense_scores.role[anaphor.role as usize], &dense_scores.surface_case[usize::from(is_nominal)]);
        for (rank, antecedent) in self.selected.iter().map(|&index| &self.antecedents[index]).enumerate() {
            let [path, distance] = match rank < neighbour_count {
                true => position.locate_neighbour(antecedent.position),
                false => antecedent.earlier_location,
            };
            let distance_scores = &dense_scores.distance[usize::from(antecedent.is_inside_compound)];
            let PartialScore { cells, vector } = antecedent.scores[usize::from(is_nominal)]
                + case_scores[antecedent.surface_case][path % PATH_COUNT]
                + distance_scores[usize::from(antecedent.word == anaphor.word)][distance % PHRASE_DISTANCE_COUNT]
                + match scorer.find_shared_role(antecedent.entity) {
                    0 => dense_scores.no_shared_role,
                    role_key => PartialScore::sum_features(weights, [extract_shared_role_feature(role_key)]),
                };
            let cells = cells + role_cells[path % PATH_COUNT];
            let class_features = extract_class_features(anaphor, antecedent.classes);
            let mut add_candidate = |relation, factor_term: i32| {
                let [mut surface, location] = cells.get_surface_and_location(relation);
                for (_, cell) in class_features.into_iter().filter_map(|feature| get_feature_cell(feature, relation)) {
                    surface += i32::from(weights.tables[cell]);
                }
                let scores = TableScores { fill: 0, surface: surface.wrapping_add(factor_term), location };
                beam.add_candidate(relation, Referent::Phrase(antecedent.position.number as usize - 1), scores);
            };
            if IS_BRIDGING {
                add_candidate(Relation::No, scorer.weight_factor_score(anaphor_vector.compute_dot_product(&vector)));
                continue;
            }
            for relation in [Relation::Ga, Relation::Wo, Relation::Ni] {
                if relations.contains(relation) {
                    add_candidate(relation, 0);
                }
            }
        }
    }
}

impl Antecedent {
    #[inline(always)]
    fn update_scores(&mut self, weights: &Weights, dense_scores: &DenseScores, discourse: &Discourse, sentence: u32) {
        let state = EntityState::new(discourse, self.entity, sentence);
        let state_scores = dense_scores.sum_state(weights, state, self.sentence_distance);
        self.scores = std::array::from_fn(|index| self.constant_scores[index] + state_scores[index]);
        self.salience = discourse.salience.score(self.entity);
    }
}

#[cfg(test)]
mod tests {
    use renso_doc::{Document, Term};
    use renso_parse::Given;

    use super::*;
    use crate::case_frames::Lexeme;
    use crate::decoder::SlotObserver;
    use crate::slot::{Location, Slot};
    use crate::weights::CELL_UNIT;
    use crate::worker::DecodeRequest;
    use crate::{Engine, Resolver, Settings};

    /// Compares each slot's antecedents and their scores with those that are computed from scratch.
    struct ScoreChecker<'a> {
        weights: &'a Weights,
        checked_count: usize,
    }

    impl SlotObserver for ScoreChecker<'_> {
        fn record_slot(&mut self, context: &AnaphorContext, slot: &Slot) {
            if slot.candidates.iter().all(|candidate| candidate.location != Location::Exophoric) {
                return;
            }
            let (AnaphorContext { document, mentions, discourse, anaphor, .. }, lexeme) = (*context, Lexeme::default());
            let get_entity = |phrase| discourse.entity(Referent::Phrase(phrase));
            let expected_phrases = discourse.iter_unattached(document, anaphor, MIN_SALIENCE).filter(|&phrase| {
                let is_salient = slot.relation == Relation::No || discourse.salience.score(get_entity(phrase)) >= 1.0;
                mentions[phrase].role.is_nominal() && get_entity(phrase) != get_entity(anaphor) && is_salient
            });
            let antecedents = slot.candidates.iter().filter(|candidate| candidate.location == Location::Zero);
            let phrases = Vec::from_iter(antecedents.clone().filter_map(|candidate| candidate.referent?.phrase()));
            assert_eq!(phrases, Vec::from_iter(expected_phrases));
            let (scorer, factors) =
                (TableScorer::new(*context, &lexeme, &self.weights.tables, false), &self.weights.factors);
            for (actual, phrase) in antecedents.zip(phrases) {
                let features = scorer.extract_features(actual.referent);
                let mut expected = scorer.sum_cells(slot.relation, &features);
                if slot.relation == Relation::No {
                    let mut vector = FactorVector::sum_rows(factors, get_candidate_rows(mentions, phrase));
                    scorer.visit_pair_rows(&features, |row| vector.add_row(factors, row));
                    let anaphor_vector = FactorVector::sum_rows(factors, scorer.get_anaphor_rows());
                    expected.surface += scorer.weight_factor_score(anaphor_vector.compute_dot_product(&vector));
                }
                assert_eq!(
                    [Term::Surface, Term::Location].map(|term| actual.terms[term as usize]),
                    [expected.surface, expected.location].map(|sum| sum as f32 * CELL_UNIT)
                );
                self.checked_count += 1;
            }
        }
    }

    #[test]
    fn cached_scores_equal_sums_of_features() {
        let phrases =
            ["私は", "家の", "屋根を", "市長が", "東京に", "調査", "白い", "見て、", "その", "作った。", "本だ。"];
        let (resolver, mut random) = (Resolver::new(Vec::new()).unwrap(), fastrand::Rng::with_seed(1));
        let (mut worker, mut checker) =
            (resolver.worker(), ScoreChecker { weights: resolver.weights(), checked_count: 0 });
        for index in 0..12 {
            // Without the last two phrases, the text is one sentence, which is decoded in parts.
            let phrase_count = if index % 4 == 0 { phrases.len() - 2 } else { phrases.len() };
            let text: String = (0..200).map(|_| phrases[random.usize(..phrase_count)]).collect();
            let mut document = Document::new("", text);
            let links = worker.parse(&mut document, Given::Text);
            let settings = Settings { alpha: [0.3, 0.5, 1.0][index % 3], ..Settings::new(Engine::Generative) };
            worker.decode(DecodeRequest::new(&document, Given::Text, &links, settings), Some(&mut checker)).unwrap();
        }
        assert!(checker.checked_count > 10_000);
    }
}
