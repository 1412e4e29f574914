//! The model of Sasano and Kurohashi (2009): feature tables and case frames, over the salient entities.

use std::ops::Range;

use renso_doc::{Exophor, Referent, Relation, RelationSet, Term};

use super::antecedents::{AntecedentFilter, Antecedents};
use super::beam::{BeamWidths, CandidateBeam};
use super::interface::{EngineParameters, ScoringEngine, Thresholds};
use crate::case_frames::{Fillers, Frame, apply_frames};
use crate::context::{AnaphorContext, DocumentContext};
use crate::discourse::Discourse;
use crate::factors::FactorVector;
use crate::feature_tables::TableScorer;
use crate::slot::Slot;
use crate::{Error, Weights, ZeroAnaphora};

const PARAMETERS: EngineParameters = EngineParameters {
    min_salience: 1.0,
    max_entities: 48,
    bridging: Thresholds { exophoric: 0.2, dependency: 0.27, zero: 0.15 },
    argument: Thresholds { exophoric: 0.27, dependency: 0.27, zero: 0.24 },
    // Unused: coreference is the analyser's.
    coreference: Thresholds { exophoric: 1.0, dependency: 1.0, zero: 1.0 },
    demonstrative_bridging: 0.16,
};
/// An omitted ヲ or ニ needs a sense whose log prior and whose fill rate for that case exceed these.
const MIN_SENSE_LOG_PRIOR: f32 = -2.0;
const MIN_CASE_FILL_RATE: f32 = 0.08;
/// Frames score only the candidates within these beams. They have more effect on ノ than on cases.
const BRIDGING_BEAM_WIDTHS: BeamWidths = BeamWidths { candidate: 5.0, slot: 3.0 };
const CASE_BEAM_WIDTHS: BeamWidths = BeamWidths { candidate: 3.5, slot: 2.0 };
/// If the factors give an omitted ノ lower log odds, no antecedent is scored for it.
const MIN_OMISSION_LOG_ODDS: f32 = -3.0;
/// General text has almost no noun above this fill rate, so the fitted weight of frames is too low for one. In a user's
/// frames it is a domain noun, of which the factors know nothing, and its frame's terms are multiplied by the scale.
const DOMAIN_NOUN_FILL_RATE: f32 = 0.8;
const DOMAIN_NOUN_FRAME_SCALE: f32 = 3.0;

pub struct GenerativeEngine<'a> {
    context: &'a DocumentContext<'a>,
    weights: &'a Weights,
    antecedents: Antecedents<'a>,
    is_observed: bool,
    beam: CandidateBeam,
    fillers: Fillers<'a>,
}

impl<'a> GenerativeEngine<'a> {
    pub fn new(context: &'a DocumentContext<'a>, weights: &'a Weights, is_observed: bool) -> Self {
        Self {
            context,
            weights,
            antecedents: Antecedents::new(weights, context.mentions),
            is_observed,
            beam: CandidateBeam::default(),
            fillers: Fillers::default(),
        }
    }

    /// The nouns that have no dependency with the anaphor and pass the salience filter.
    pub fn iter_zero_candidates(context: &AnaphorContext) -> impl Iterator<Item = usize> {
        let candidates = context.discourse.iter_unattached(context.document, context.anaphor, PARAMETERS.min_salience);
        candidates.filter(|&phrase| context.mentions[phrase].role.is_nominal())
    }

    /// Fills the beam with the candidates of each slot.
    fn collect_candidates(&mut self, scorer: &TableScorer, open_relations: RelationSet, is_pruned: bool) {
        const BRIDGING: RelationSet = RelationSet::new(&[Relation::No]);
        let AnaphorContext { document, mentions, anaphor, .. } = scorer.context;
        let has_zero_anaphora = self.context.settings.ablation.zero_anaphora != ZeroAnaphora::Off;
        let unmarked_relations = if has_zero_anaphora { open_relations } else { open_relations.intersection(BRIDGING) };
        let anaphor_rows = open_relations.contains(Relation::No).then(|| scorer.get_anaphor_rows());
        let anaphor_vector =
            &anaphor_rows.map(|rows| FactorVector::sum_rows(&self.weights.factors, rows)).unwrap_or_default();
        self.beam.clear();
        for phrase in Discourse::iter_attached(document, mentions, anaphor) {
            let is_child = document.base_phrases[phrase].parent == Some(anaphor);
            let relations = if is_child { open_relations } else { unmarked_relations };
            self.add_candidate(scorer, anaphor_vector, Referent::Phrase(phrase), relations);
        }
        let omitted_relations = unmarked_relations.filter(|relation| may_be_omitted(scorer, relation));
        if omitted_relations.is_empty() {
            return;
        }
        let is_bridging_probable = !is_pruned
            || scorer.lexeme.has_obligatory_slot()
            || anaphor_vector.get_omission_log_odds() >= MIN_OMISSION_LOG_ODDS;
        if omitted_relations.contains(Relation::No) && is_bridging_probable {
            let filter = AntecedentFilter { min_salience: 0.0, admits_compound_parts: true };
            self.antecedents.add_candidates::<true>(scorer, anaphor_vector, BRIDGING, filter, &mut self.beam);
        }
        let cases = omitted_relations.difference(BRIDGING);
        if !cases.is_empty() {
            // Part of a compound is rarely an omitted argument.
            let filter = AntecedentFilter { min_salience: PARAMETERS.min_salience, admits_compound_parts: !is_pruned };
            self.antecedents.add_candidates::<false>(scorer, anaphor_vector, cases, filter, &mut self.beam);
        }
        for exophor in Exophor::ALL {
            self.add_candidate(scorer, anaphor_vector, Referent::Exophor(exophor), omitted_relations);
        }
    }

    /// Adds an attached base phrase or an exophor to the slots of `relations`.
    #[inline(always)]
    fn add_candidate(
        &mut self,
        scorer: &TableScorer,
        anaphor_vector: &FactorVector,
        referent: Referent,
        relations: RelationSet,
    ) {
        let features = scorer.extract_features(Some(referent));
        for relation in relations.iter() {
            let mut scores = scorer.sum_cells(relation, &features);
            if relation == Relation::No {
                let get_vector = |phrase| self.antecedents.get_candidate_vector(scorer.context.mentions, phrase);
                let mut vector = referent.phrase().map(get_vector).unwrap_or_default();
                scorer.visit_pair_rows(&features, |row| vector.add_row(&self.weights.factors, row));
                let factor_term = scorer.weight_factor_score(anaphor_vector.compute_dot_product(&vector));
                scores.surface = scores.surface.wrapping_add(factor_term);
            }
            self.beam.add_candidate(relation, referent, scores);
        }
    }
}

/// Whether a zero pronoun may fill a slot.
fn may_be_omitted(scorer: &TableScorer, relation: Relation) -> bool {
    let has_case = |frame: &Frame| {
        frame.prior > MIN_SENSE_LOG_PRIOR && frame.slot(relation).is_some_and(|slot| slot.fill() > MIN_CASE_FILL_RATE)
    };
    match relation {
        Relation::No => !scorer.context.is_coreferent,
        Relation::Ga => !scorer.is_overt(relation),
        Relation::Wo | Relation::Ni => !scorer.is_overt(relation) && scorer.lexeme.verbal.iter().any(has_case),
        _ => false,
    }
}

impl ScoringEngine for GenerativeEngine<'_> {
    fn parameters(&self) -> &EngineParameters {
        &PARAMETERS
    }

    fn begin_part(&mut self, _discourse: &Discourse, phrases: Range<usize>) -> Result<(), Error> {
        self.context.frame_lookup.prefetch(phrases.clone());
        self.antecedents.begin_part(phrases);
        Ok(())
    }

    fn score_slots(&mut self, context: &AnaphorContext) -> Vec<Slot> {
        let (frame_lookup, mention) = (&self.context.frame_lookup, &context.mentions[context.anaphor]);
        let open_relations: RelationSet = mention.role.relations().iter().copied().collect();
        if open_relations.is_empty() {
            return Vec::new();
        }
        let lexeme = frame_lookup.get_lexeme(context.anaphor, mention);
        lexeme.prefetch_examples();
        let scorer = TableScorer::new(*context, &lexeme, &self.weights.tables, self.is_observed);
        // The anaphora type classifier needs the probabilities of all the candidates.
        let is_pruned = !self.is_observed && !context.is_demonstrative;
        self.collect_candidates(&scorer, open_relations, is_pruned);
        let get_beam_widths = |relation: Relation| {
            let widths = match relation {
                _ if !is_pruned => BeamWidths::UNLIMITED,
                Relation::No if lexeme.has_obligatory_slot() => BeamWidths::UNLIMITED,
                Relation::No => BRIDGING_BEAM_WIDTHS,
                _ => CASE_BEAM_WIDTHS,
            };
            // A correction can outweigh the best score.
            let may_be_corrected =
                self.context.adaptation.disables_pruning(context.mentions, context.anaphor, relation);
            if may_be_corrected { BeamWidths::UNLIMITED } else { widths }
        };
        let slots = open_relations
            .iter()
            .filter_map(|relation| self.beam.build_slot(&scorer, relation, get_beam_widths(relation)));
        let mut slots: Vec<_> = slots.collect();
        if self.is_observed {
            slots.iter_mut().for_each(|slot| scorer.trace_cells(slot));
        }
        apply_frames(&scorer, frame_lookup, &lexeme, &mut self.fillers, &mut slots);
        if lexeme.rates.is_some_and(|(fill_rate, _)| fill_rate > DOMAIN_NOUN_FILL_RATE) {
            let bridging = slots.iter_mut().filter(|slot| slot.relation == Relation::No);
            for candidate in bridging.flat_map(|slot| &mut slot.candidates) {
                for term in [Term::Word, Term::Class] {
                    candidate.terms[term as usize] *= DOMAIN_NOUN_FRAME_SCALE;
                }
            }
        }
        slots.iter_mut().for_each(Slot::normalize);
        slots
    }
}
