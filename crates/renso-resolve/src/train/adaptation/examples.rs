//! Decodes documents as the resolver does, and collects their slots for the solver.

use renso_doc::{Document, Link, Referent};
use renso_parse::Given;

use super::labels::{AnnotatedDocument, Labels, SlotId};
use super::solver::Candidate;
use crate::adaptation::features::{compute_context_key, compute_referent_key, compute_word_key, visit_features};
use crate::context::AnaphorContext;
use crate::decoder::SlotObserver;
use crate::mention::{Mention, collect_mentions};
use crate::slot::{ScoredCandidate, Slot};
use crate::topic::TitledDocument;
use crate::worker::DecodeRequest;
use crate::{Engine, Error, Settings, Worker};

/// One slot, with the distribution that fitting aims for.
pub struct Example {
    pub candidates: Vec<Candidate>,
    /// Otherwise the targets are the current probabilities.
    pub is_labelled: bool,
    pub word_key: u64,
}

/// A parsed document, with its labels and its links before training.
pub struct LabelledDocument {
    pub document: Document,
    pub labels: Labels,
    given: Given,
    coreference: Vec<Link>,
    /// What the decoder reads instead of `document`, if that has a topic.
    titled: Option<TitledDocument>,
}

impl LabelledDocument {
    pub fn new(worker: &mut Worker, source: &AnnotatedDocument, settings: Settings) -> Result<Self, Error> {
        let given = if matches!(source, AnnotatedDocument::Complete(_)) { Given::Words } else { Given::Text };
        let mut document = source.document().clone();
        let coreference = worker.parse(&mut document, given);
        worker.link(&mut document, given, &coreference, settings)?;
        let labels = match source {
            AnnotatedDocument::Complete(gold) => Labels::from_gold(gold),
            AnnotatedDocument::Partial(_, corrections) => Labels::from_corrections(&document, corrections),
        };
        let titled = TitledDocument::new(&document, &mut worker.resolver.analyser.worker());
        Ok(Self { document, labels, given, coreference, titled })
    }

    /// Resolves a copy of the document.
    pub fn resolve(&self, worker: &mut Worker, settings: Settings) -> Result<Document, Error> {
        let mut document = self.document.clone();
        worker.link(&mut document, self.given, &self.coreference, settings).map(|()| document)
    }

    fn get_decoded_document(&self) -> &Document {
        self.titled.as_ref().map_or(&self.document, |titled| &titled.document)
    }

    /// The number of base phrases that the decoder reads before those of `document`.
    fn get_title_length(&self) -> usize {
        self.get_decoded_document().base_phrases.len() - self.document.base_phrases.len()
    }

    fn collect_mentions(&self) -> Vec<Mention> {
        collect_mentions(self.get_decoded_document())
    }

    /// The word keys of the slots that were wrong before training.
    pub fn collect_error_keys(&self) -> Vec<u64> {
        let (mentions, errors) = (self.collect_mentions(), self.labels.find_errors(&self.document));
        let compute_key =
            |(anaphor, relation)| compute_word_key(&mentions[anaphor + self.get_title_length()], relation);
        errors.into_iter().map(compute_key).collect()
    }

    /// The context key and the referent key of each corrected slot.
    pub fn collect_corrected_slots(&self) -> Vec<(u64, u64)> {
        let (mentions, title_length) = (self.collect_mentions(), self.get_title_length());
        let import_referent = |referent| match referent {
            Referent::Phrase(phrase) => Referent::Phrase(phrase + title_length),
            Referent::Exophor(renso_doc::Exophor::Topic) if title_length > 0 => Referent::Phrase(title_length - 1),
            exophor => exophor,
        };
        let slots = self.labels.slots.iter().filter(|_| !self.labels.is_complete);
        let compute_keys =
            |(&(anaphor, relation), fillers): (&SlotId, &std::collections::BTreeSet<Option<Referent>>)| {
                // Of several alternatives, the last mention is the likeliest to be a candidate.
                let is_earlier =
                    |filler: &&Option<Referent>| matches!(filler, Some(Referent::Phrase(it)) if *it < anaphor);
                let filler = fillers.iter().rfind(is_earlier).or(fillers.first())?.map(import_referent);
                let anaphor = anaphor + title_length;
                Some((
                    compute_context_key(&mentions, anaphor, relation),
                    compute_referent_key(&mentions, anaphor, filler),
                ))
            };
        slots.filter_map(compute_keys).collect()
    }

    pub fn collect_examples(&self, worker: &mut Worker, settings: Settings) -> Result<Vec<Example>, Error> {
        let mut collector = ExampleCollector { source: self, engine: settings.engine, examples: Vec::new() };
        let links =
            self.titled.as_ref().map_or_else(|| self.coreference.clone(), |it| it.import_links(&self.coreference));
        let request = DecodeRequest {
            first_sentence: self.titled.as_ref().map_or(0, |titled| titled.title_sentence_count),
            ..DecodeRequest::new(self.get_decoded_document(), self.given, &links, settings)
        };
        worker.decode(request, Some(&mut collector))?;
        Ok(collector.examples)
    }

    /// As [`Labels::check_filler`], with the indices of the decoded document.
    fn check_candidate(&self, (anaphor, relation): SlotId, referent: Option<Referent>) -> Option<bool> {
        let slot = (anaphor - self.get_title_length(), relation);
        match referent.zip(self.titled.as_ref()).map(|(referent, titled)| titled.export_referent(referent)) {
            // A part of the title that is not the topic is never correct.
            Some(None) => self.labels.check_filler(slot, None).map(|_| false),
            exported => self.labels.check_filler(slot, exported.unwrap_or(referent)),
        }
    }
}

struct ExampleCollector<'a> {
    source: &'a LabelledDocument,
    engine: Engine,
    examples: Vec<Example>,
}

impl SlotObserver for ExampleCollector<'_> {
    fn needs_traces(&self) -> bool {
        false
    }

    fn record_slot(&mut self, context: &AnaphorContext, slot: &Slot) {
        let slot_id = (context.anaphor, slot.relation);
        let is_labelled = self.source.check_candidate(slot_id, None).is_some();
        // The stored probabilities of unlikely candidates underflow.
        let scores = || slot.candidates.iter().map(ScoredCandidate::score).chain(slot.pruned_score).map(f64::from);
        let total: f64 = scores().map(f64::exp).sum();
        let create_candidate = |(index, score): (usize, f64)| {
            let (candidate, mut features) = (slot.candidates.get(index), Vec::new());
            candidate.inspect(|candidate| {
                visit_features(context, self.engine, slot.relation, candidate, |scope, key| {
                    features.push((scope, key));
                });
            });
            let is_correct =
                candidate.is_some_and(|it| self.source.check_candidate(slot_id, it.referent) == Some(true));
            let probability = score.exp() / total;
            Candidate {
                probability,
                target: if is_correct || !is_labelled { probability as f32 } else { 0.0 },
                features,
            }
        };
        let mut candidates: Vec<_> = scores().enumerate().map(create_candidate).collect();
        let target_total: f32 = candidates.iter().map(|candidate| candidate.target).sum();
        // Otherwise no candidate is correct, and no weight could fix the slot.
        if target_total.is_normal() {
            candidates.iter_mut().for_each(|candidate| candidate.target /= target_total);
            let word_key = compute_word_key(&context.mentions[context.anaphor], slot.relation);
            self.examples.push(Example { candidates, is_labelled, word_key });
        }
    }
}
