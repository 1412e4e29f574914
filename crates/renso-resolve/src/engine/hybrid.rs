//! The default engine: the encoder's scores, calibrated, and interpolated with the generative model's terms.

use std::ops::Range;

use renso_doc::{Link, Referent, Relation, Term};
use renso_parse::Given;

use super::interface::{EngineParameters, ScoringEngine, Thresholds};
use crate::case_frames::{Fillers, apply_frames};
use crate::context::{AnaphorContext, DocumentContext};
use crate::discourse::Discourse;
use crate::encoder::{Session, WindowPlanner};
use crate::feature_tables::TableScorer;
use crate::slot::{Location, ScoredCandidate, Slot};
use crate::weights::{INTERPOLATED_TERMS, InterpolationWeights, TABLE_TERMS, Tables, get_bias_index, get_term_index};
use crate::{Error, Weights, ZeroAnaphora};

const PARAMETERS: EngineParameters = EngineParameters {
    min_salience: 0.2,
    max_entities: 192,
    bridging: Thresholds { exophoric: 0.33, dependency: 0.3, zero: 0.25 },
    argument: Thresholds { exophoric: 0.27, dependency: 0.3, zero: 0.28 },
    coreference: Thresholds { exophoric: 1.0, dependency: 0.25, zero: 0.3 },
    demonstrative_bridging: 0.16,
};
/// A slot is skipped if the encoder's log probability that it is empty exceeds this.
const NULL_SLOT_LOG_PROBABILITY: f32 = -0.02;
/// A candidate is skipped if the encoder's log probability for it is below this.
const MIN_CANDIDATE_LOG_PROBABILITY: f32 = -6.5;
/// The encoder's term is at least this, so that the other terms can outweigh it.
const MIN_ENCODER_TERM: f32 = -8.5;
/// Lower scores belong to impossible candidates.
const MIN_UNMASKED_LOG_PROBABILITY: f32 = -1e3;
/// The encoder's term for an antecedent that the analyser proposes, and that is outside the window.
const DISTANT_ENCODER_TERM: f32 = -2.0;
/// For coreference, the `surface` term is the analyser's probability times this.
const PROPOSAL_SCALE: f32 = 4.0;

pub struct HybridEngine<'a> {
    context: &'a DocumentContext<'a>,
    tables: &'a Tables,
    weights: &'a InterpolationWeights,
    session: &'a mut Session,
    planner: WindowPlanner<'a>,
    masked: &'a [bool],
    is_observed: bool,
    fillers: Fillers<'a>,
}

fn create_candidate(context: &AnaphorContext, referent: Option<Referent>, encoder_score: f32) -> ScoredCandidate {
    let mut candidate = context.create_candidate(referent);
    candidate.terms[Term::Encoder as usize] = encoder_score.max(MIN_ENCODER_TERM);
    candidate
}

impl<'a> HybridEngine<'a> {
    pub fn new(
        context: &'a DocumentContext<'a>,
        weights: &'a Weights,
        session: &'a mut Session,
        masked: &'a [bool],
        is_observed: bool,
    ) -> Self {
        Self {
            context,
            tables: &weights.tables,
            weights: &weights.interpolation[context.settings.model_size as usize],
            session,
            planner: WindowPlanner::new(context.document, context.mentions),
            masked,
            is_observed,
            fillers: Fillers::default(),
        }
    }

    fn has_table_weights(&self, relation: Relation) -> bool {
        let has_weight = |term| {
            [false, true]
                .iter()
                .any(|&is_in_vocabulary| self.weights[get_term_index(relation, is_in_vocabulary, term)] != 0.0)
        };
        TABLE_TERMS.into_iter().any(has_weight)
    }

    fn is_open(&self, anaphor: usize, relation: Relation) -> bool {
        self.session.get_null_score(anaphor, relation) <= NULL_SLOT_LOG_PROBABILITY
            || self.context.adaptation.disables_pruning(self.context.mentions, anaphor, relation)
    }

    /// The salience filter. A document's opening names its subject, which stays a candidate unless α is 0.
    fn is_salient(&self, context: &AnaphorContext, phrase: usize, relation: Relation) -> bool {
        let AnaphorContext { mentions, discourse, anaphor, .. } = *context;
        let is_retained = self.planner.is_in_opening(phrase)
            || (relation == Relation::Coreference && mentions[phrase].word == mentions[anaphor].word);
        mentions[phrase].sentence == mentions[anaphor].sentence
            || (is_retained && self.context.settings.alpha > 0.0)
            || discourse.salience.score(discourse.entity(Referent::Phrase(phrase))) >= PARAMETERS.min_salience
            || self.context.adaptation.is_corrected(mentions, anaphor, relation)
    }

    fn select_candidates(&self, context: &AnaphorContext, relation: Relation) -> Vec<ScoredCandidate> {
        let AnaphorContext { document, discourse, anaphor, .. } = *context;
        let has_zero_anaphora =
            !relation.is_case() || self.context.settings.ablation.zero_anaphora != ZeroAnaphora::Off;
        let anaphor_entity = discourse.entity(Referent::Phrase(anaphor));
        let is_admitted = |referent: Referent| match referent {
            Referent::Exophor(_) => has_zero_anaphora,
            Referent::Phrase(phrase) if document.base_phrases[phrase].parent == Some(anaphor) => true,
            Referent::Phrase(phrase) => {
                // An entity cannot fill its own ノ slot, but a copula's subject often corefers with the copula's noun.
                let is_reflexive = relation == Relation::No
                    && discourse.entity(referent) == anaphor_entity
                    && !document.are_attached(anaphor, phrase);
                has_zero_anaphora && !is_reflexive && self.is_salient(context, phrase, relation)
            }
        };
        let scores = self.session.iter_scores(anaphor, relation);
        let is_unpruned = self.context.adaptation.disables_pruning(context.mentions, anaphor, relation);
        let min_score = if is_unpruned { MIN_UNMASKED_LOG_PROBABILITY } else { MIN_CANDIDATE_LOG_PROBABILITY };
        let admitted = scores.filter(|&(referent, score)| score > min_score && is_admitted(referent));
        admitted.map(|(referent, score)| create_candidate(context, Some(referent), score)).collect()
    }

    /// Appends the empty slot to `candidates`, unless it would be the only one.
    fn create_slot(
        &self,
        context: &AnaphorContext,
        relation: Relation,
        mut candidates: Vec<ScoredCandidate>,
    ) -> Option<Slot> {
        if candidates.is_empty() {
            return None;
        }
        candidates.push(create_candidate(context, None, self.session.get_null_score(context.anaphor, relation)));
        Some(Slot { relation, candidates, pruned_score: None })
    }

    /// Adds the salience term, applies the weights to all the terms, and normalises.
    fn apply_weights(&self, context: &AnaphorContext, slot: &mut Slot) {
        let is_in_vocabulary = self.session.is_in_vocabulary(context.anaphor);
        let term_indices = INTERPOLATED_TERMS.map(|term| get_term_index(slot.relation, is_in_vocabulary, term));
        for candidate in &mut slot.candidates {
            let ScoredCandidate { entity, location, terms, trace, .. } = candidate;
            if let Some(entity) = entity.filter(|_| *location == Location::Zero) {
                terms[Term::Salience as usize] = context.discourse.salience.score(entity).clamp(0.1, 8.0).ln();
            }
            let bias_index = get_bias_index(slot.relation, *location);
            if self.is_observed {
                *trace = term_indices.into_iter().zip(*terms).chain([(bias_index, 1.0)]).collect();
            }
            terms.iter_mut().zip(term_indices).for_each(|(term, index)| *term *= self.weights[index]);
            terms[Term::Fill as usize] += self.weights[bias_index];
        }
        slot.normalize();
    }
}

impl ScoringEngine for HybridEngine<'_> {
    fn parameters(&self) -> &EngineParameters {
        &PARAMETERS
    }

    fn begin_part(&mut self, discourse: &Discourse, phrases: Range<usize>) -> Result<(), Error> {
        if let Some(window) = self.planner.plan_window(phrases.start, discourse.earlier_mentions()) {
            self.session.encode(self.context, window, self.masked)?;
        }
        self.context.frame_lookup.prefetch(phrases);
        Ok(())
    }

    fn score_coreference(&mut self, context: &AnaphorContext) -> Option<Vec<Slot>> {
        if self.context.given == Given::Coreference {
            return None;
        }
        let (anaphor, relation) = (context.anaphor, Relation::Coreference);
        let proposal = self.context.get_input_coreference(anaphor);
        if proposal.is_none() && !self.is_open(anaphor, relation) {
            return Some(Vec::new());
        }
        let mut candidates = self.select_candidates(context, relation);
        if let Some(&Link { referent, probability, .. }) = proposal {
            if candidates.iter().all(|candidate| candidate.referent != Some(referent)) {
                let score = self.session.iter_scores(anaphor, relation).find(|(other, _)| *other == referent);
                candidates.push(create_candidate(
                    context,
                    Some(referent),
                    score.map_or(DISTANT_ENCODER_TERM, |pair| pair.1),
                ));
            }
            let entity = Some(context.discourse.entity(referent));
            for candidate in candidates.iter_mut().filter(|candidate| candidate.entity == entity) {
                candidate.terms[Term::Surface as usize] = PROPOSAL_SCALE * probability;
            }
        }
        let mut slots = Vec::from_iter(self.create_slot(context, relation, candidates));
        slots.iter_mut().for_each(|slot| self.apply_weights(context, slot));
        Some(slots)
    }

    fn score_slots(&mut self, context: &AnaphorContext) -> Vec<Slot> {
        let (frame_lookup, anaphor) = (&self.context.frame_lookup, context.anaphor);
        let is_open = |&relation: &Relation| relation != Relation::Coreference && self.is_open(anaphor, relation);
        let create_slot = |relation| self.create_slot(context, relation, self.select_candidates(context, relation));
        let mut slots: Vec<_> = Relation::ALL.into_iter().filter(is_open).filter_map(create_slot).collect();
        if slots.is_empty() {
            return slots;
        }
        let lexeme = frame_lookup.get_lexeme(anaphor, &context.mentions[anaphor]);
        let scorer = TableScorer::new(*context, &lexeme, self.tables, false);
        // The bundled weights give the tables no effect, but those of an older model directory may.
        for slot in slots.iter_mut().filter(|slot| self.is_observed || self.has_table_weights(slot.relation)) {
            slot.candidates.iter_mut().for_each(|candidate| scorer.add_table_terms(slot.relation, candidate));
        }
        apply_frames(&scorer, frame_lookup, &lexeme, &mut self.fillers, &mut slots);
        slots.iter_mut().for_each(|slot| self.apply_weights(context, slot));
        slots
    }
}
