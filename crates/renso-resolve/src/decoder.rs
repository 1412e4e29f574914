//! The loop that all engines share: joins mentions into entities, and assigns each base phrase's slots.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use renso_doc::{Exophor, Link, Referent, Relation};

use crate::assignment::{AssignmentSearch, SlotCandidate};
use crate::context::{AnaphorContext, DocumentContext};
use crate::demonstrative::SlotPosteriors;
use crate::discourse::Discourse;
use crate::encoder::MAX_TARGETS;
use crate::engine::{AnaphorLinks, EngineParameters, ScoringEngine};
use crate::explanation::explain_link;
use crate::mention::Mention;
use crate::slot::{ScoredCandidate, Slot};
use crate::{Error, ZeroAnaphora};

/// The number of salient entities that `explain` lists after each sentence.
const EXPLAINED_ENTITY_COUNT: usize = 12;

/// Receives each scored slot before its assignment, with the discourse at that time.
pub trait SlotObserver {
    fn record_slot(&mut self, context: &AnaphorContext, slot: &Slot);

    /// Whether the engine must keep every candidate, with the weights behind its score.
    fn needs_traces(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub struct DecoderOutput {
    pub links: Vec<Link>,
    /// By each base phrase that この, その or あの modifies.
    pub posteriors: BTreeMap<usize, SlotPosteriors>,
    pub mentions: Vec<Mention>,
    /// As [`renso_doc::Document::salience`].
    pub salience: Vec<Vec<(Referent, f32)>>,
}

pub struct Decoder<'a, 'o> {
    context: &'a DocumentContext<'a>,
    engine: Box<dyn ScoringEngine + 'a>,
    observer: Option<&'o mut dyn SlotObserver>,
    state: DecoderState,
    assigner: SlotAssigner,
}

/// Separate from [`Decoder`], so that the engine can be borrowed mutably while it reads this.
struct DecoderState {
    discourse: Discourse,
    /// By base phrase, whether it has an earlier coreferent.
    is_coreferent: Vec<bool>,
    output: DecoderOutput,
}

impl DecoderState {
    fn get_anaphor_context<'a>(&'a self, context: &DocumentContext<'a>, anaphor: usize) -> AnaphorContext<'a> {
        AnaphorContext {
            document: context.document,
            mentions: context.mentions,
            discourse: &self.discourse,
            anaphor,
            is_demonstrative: self.output.posteriors.contains_key(&anaphor),
            is_coreferent: self.is_coreferent.get(anaphor) == Some(&true),
        }
    }
}

impl<'a, 'o> Decoder<'a, 'o> {
    pub fn new(
        context: &'a DocumentContext<'a>,
        engine: Box<dyn ScoringEngine + 'a>,
        observer: Option<&'o mut dyn SlotObserver>,
    ) -> Self {
        let phrase_count = context.mentions.len();
        let heads = context.document.demonstrative_heads();
        let posteriors = heads.into_iter().map(|head| (head, SlotPosteriors::default())).collect();
        let state = DecoderState {
            discourse: Discourse::new(context.document, context.settings.alpha, engine.parameters().max_entities),
            is_coreferent: Vec::with_capacity(phrase_count),
            output: DecoderOutput { links: Vec::with_capacity(phrase_count), posteriors, ..DecoderOutput::default() },
        };
        Self { context, engine, observer, state, assigner: SlotAssigner::default() }
    }

    /// The document's links before `first_sentence` are final, and are only replayed.
    pub fn decode(
        mut self,
        first_sentence: usize,
        cancellation_flag: Option<&AtomicBool>,
    ) -> Result<DecoderOutput, Error> {
        let context = self.context;
        let (replayed, sentences) = context.document.sentences.split_at(first_sentence);
        replayed.iter().for_each(|sentence| self.replay_links(sentence.base_phrases.clone()));
        self.state.output.posteriors = self.state.output.posteriors.split_off(&self.state.is_coreferent.len());
        for sentence in sentences {
            let first_link = self.state.output.links.len();
            self.state.discourse.begin_sentence(sentence.base_phrases.clone());
            // A sentence that is too long for the encoder is decoded in parts.
            for start in sentence.base_phrases.clone().step_by(MAX_TARGETS) {
                if cancellation_flag.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
                    return Err(Error::Stopped);
                }
                let part = start..sentence.base_phrases.end.min(start + MAX_TARGETS);
                self.engine.begin_part(&self.state.discourse, part.clone())?;
                for phrase in part.clone() {
                    let antecedent = self.resolve_coreference(phrase);
                    self.add_mention(phrase, antecedent);
                }
                part.rev().for_each(|anaphor| self.fill_slots(anaphor));
            }
            let DecoderState { discourse, output, .. } = &mut self.state;
            // Sorting each sentence needs no second copy of a long document's links.
            output.links[first_link..].sort_by_key(|link| (link.anaphor, link.relation));
            if context.settings.explain {
                output.salience.push(discourse.get_most_salient(context.mentions, EXPLAINED_ENTITY_COUNT));
            }
        }
        Ok(self.state.output)
    }

    /// Restores the state of the discourse after a sentence, from its final links.
    fn replay_links(&mut self, sentence: Range<usize>) {
        let document = self.context.document;
        let is_coreference = |link: &&Link| link.relation == Relation::Coreference;
        self.state.discourse.begin_sentence(sentence.clone());
        for phrase in sentence.clone() {
            let coreference = document.links_of(phrase).iter().find(is_coreference);
            self.add_mention(phrase, coreference.and_then(|link| link.referent.phrase()));
        }
        for link in sentence.rev().flat_map(|phrase| document.links_of(phrase)).filter(|link| !is_coreference(link)) {
            self.state.discourse.add_link(document, link);
        }
    }

    fn add_mention(&mut self, phrase: usize, antecedent: Option<usize>) {
        self.state.is_coreferent.push(antecedent.is_some());
        self.state.discourse.add_mention(phrase, &self.context.mentions[phrase], antecedent);
    }

    fn resolve_coreference(&mut self, anaphor: usize) -> Option<usize> {
        let document = self.context.document;
        // `Document::resolve_persons` links these by turn.
        if !document.metadata.turns.is_empty() && document.classify_personal_pronoun(anaphor).is_some() {
            return None;
        }
        let context = self.state.get_anaphor_context(self.context, anaphor);
        let link = match self.engine.score_coreference(&context) {
            Some(mut slots) => {
                self.context.adaptation.adapt_slots(&context, self.context.settings.engine, &mut slots);
                let link = self.assigner.assign_slots(self.context, self.engine.parameters(), &context, &slots).pop();
                self.record_slots(anaphor, &slots);
                link?
            }
            None => self.context.get_input_coreference(anaphor)?.clone(),
        };
        let antecedent = link.referent.phrase();
        self.state.output.links.push(link);
        antecedent
    }

    fn fill_slots(&mut self, anaphor: usize) {
        let context = self.state.get_anaphor_context(self.context, anaphor);
        let mut slots = self.engine.score_slots(&context);
        self.context.adaptation.adapt_slots(&context, self.context.settings.engine, &mut slots);
        let mut links = self.assigner.assign_slots(self.context, self.engine.parameters(), &context, &slots);
        self.engine.revise_links(&context, &mut links);
        if self.context.settings.ablation.zero_anaphora == ZeroAnaphora::Given {
            links.retain(|link| link.relation == Relation::No);
            links.extend(self.context.get_input_links(anaphor).filter(|link| link.relation.is_case()).cloned());
        }
        self.record_slots(anaphor, &slots);
        let (DecoderState { discourse, output, .. }, document) = (&mut self.state, self.context.document);
        if let Some(posteriors) = output.posteriors.get_mut(&anaphor) {
            posteriors.collect_candidates(document, discourse, self.context.mentions, anaphor);
        }
        for link in links {
            discourse.add_link(document, &link);
            output.links.push(link);
        }
    }

    fn record_slots(&mut self, anaphor: usize, slots: &[Slot]) {
        for slot in slots {
            if let Some(observer) = &mut self.observer {
                observer.record_slot(&self.state.get_anaphor_context(self.context, anaphor), slot);
            }
            if let Some(posteriors) = self.state.output.posteriors.get_mut(&anaphor) {
                posteriors.add_slot(slot);
            }
        }
    }
}

/// Converts scored slots to links, with buffers that are reused for each anaphor.
#[derive(Default)]
struct SlotAssigner {
    search: AssignmentSearch,
    ranked: Vec<(usize, f32)>,
}

impl SlotAssigner {
    fn assign_slots(
        &mut self,
        DocumentContext { frame_lookup, settings, .. }: &DocumentContext,
        parameters: &EngineParameters,
        context: &AnaphorContext,
        slots: &[Slot],
    ) -> AnaphorLinks {
        if slots.is_empty() {
            return AnaphorLinks::new();
        }
        let AnaphorContext { document, discourse, anaphor, .. } = *context;
        let unspecified = [Exophor::Somebody, Exophor::Something].map(|exophor| Some(Referent::Exophor(exophor)));
        let Self { search, ranked } = self;
        search.clear();
        for (slot_index, slot) in slots.iter().enumerate() {
            let create_candidate = |&(candidate_index, probability): &(usize, f32)| {
                let ScoredCandidate { referent, entity, location, .. } = slot.candidates[candidate_index];
                referent.map(|_| SlotCandidate {
                    slot_index,
                    candidate_index,
                    exclusive_entity: entity.filter(|_| !unspecified.contains(&referent)),
                    probability,
                    threshold: parameters.get_threshold(slot.relation, location, context.is_demonstrative),
                })
            };
            slot.rank_entities(AssignmentSearch::MIN_PROBABILITY, ranked);
            search.add_slot(ranked.iter().filter_map(create_candidate));
        }
        let create_link = |(selected, probability): (SlotCandidate, f32)| {
            let slot = &slots[selected.slot_index];
            let candidate = &slot.candidates[selected.candidate_index];
            let explain = || Box::new(explain_link(context, frame_lookup, slot, candidate));
            Some(Link {
                anaphor,
                relation: slot.relation,
                referent: discourse.select_reported_mention(document, anaphor, candidate.referent?),
                probability,
                explanation: settings.explain.then(explain),
            })
        };
        search.find_best_assignment().filter_map(create_link).collect()
    }
}
