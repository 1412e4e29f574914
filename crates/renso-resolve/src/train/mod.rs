//! Fits the resolver's weights to gold documents, by conditional maximum likelihood.

mod adaptation;
mod log_linear;
mod svm_solver;
mod tables;

use renso_doc::{Document, Gold, Link, Relation, Term};
use renso_parse::Given;

pub use self::adaptation::{AnnotatedDocument, Correction, Filler, SampleLinks, SlotAccuracy, fit_adaptation};
use self::log_linear::{AdaGrad, Example, TracedCandidate};
pub use self::tables::{LabelledDocument, fit_tables};
use crate::context::AnaphorContext;
use crate::decoder::SlotObserver;
use crate::slot::Slot;
use crate::weights::get_term_index;
use crate::worker::DecodeRequest;
use crate::{Engine, Error, ModelSize, Resolver, Settings, Weights, Worker};

const INTERPOLATION_EPOCHS: usize = 12;
const INTERPOLATION_LEARNING_RATE: f32 = 0.05;
/// The second pass over each document hides one word in this many from the encoder.
const MASKING_PERIOD: usize = 4;

struct ExampleCollector<'a> {
    gold: Gold<'a>,
    masked: &'a [bool],
    examples: Vec<Example>,
}

impl SlotObserver for ExampleCollector<'_> {
    fn record_slot(&mut self, context: &AnaphorContext, slot: &Slot) {
        // The pass that masks words trains only the weights of unknown words.
        if self.masked.get(context.anaphor) == Some(&false) {
            return;
        }
        let accepted = self.gold.accepted(context.anaphor, slot.relation);
        let mut referents = slot.candidates.iter().filter_map(|candidate| candidate.referent);
        let is_reachable = referents.any(|referent| accepted.contains(&referent));
        let candidates = slot.candidates.iter().map(|candidate| TracedCandidate {
            trace: candidate.trace.clone(),
            is_correct: candidate.referent.map_or(!is_reachable, |referent| accepted.contains(&referent)),
        });
        self.examples.push(candidates.collect());
    }
}

struct TrainingDocument<'a> {
    gold: &'a Document,
    parsed: Document,
    coreference: Vec<Link>,
}

impl<'a> TrainingDocument<'a> {
    fn new(worker: &mut Worker, gold: &'a Document) -> Self {
        let mut parsed = gold.clone();
        let coreference = worker.parse(&mut parsed, Given::Words);
        Self { gold, parsed, coreference }
    }

    /// Decodes the document as the resolver would, and returns its slots.
    fn collect_examples(
        &self,
        worker: &mut Worker,
        weights: &Weights,
        settings: Settings,
        masked: &[bool],
    ) -> Result<Vec<Example>, Error> {
        let mut collector = ExampleCollector { gold: Gold::new(self.gold), masked, examples: Vec::new() };
        let request = DecodeRequest::new(&self.parsed, Given::Words, &self.coreference, settings);
        worker.decode(DecodeRequest { weights: Some(weights), masked, ..request }, Some(&mut collector))?;
        Ok(collector.examples)
    }
}

/// Continues training the hybrid engine's weights for each model size, with those of `excluded_terms` fixed at zero
/// for ノ and the cases.
///
/// Neither the tables nor the encoders may have been trained on `gold`, or their weights would be too high.
pub fn fit_interpolation(
    resolver: &Resolver,
    weights: &mut Weights,
    gold: &[Document],
    excluded_terms: &[Term],
) -> Result<(), Error> {
    let mut worker = resolver.worker();
    let documents: Vec<_> = gold.iter().map(|gold| TrainingDocument::new(&mut worker, gold)).collect();
    for model_size in ModelSize::ALL {
        let settings = Settings { model_size, ..Settings::new(Engine::Hybrid) };
        let (mut random, mut examples) = (fastrand::Rng::with_seed(1), Vec::new());
        for document in &documents {
            let masked: Vec<_> =
                document.parsed.base_phrases.iter().map(|_| random.usize(..MASKING_PERIOD) == 0).collect();
            for masked in [&[][..], &masked] {
                examples.extend(document.collect_examples(&mut worker, weights, settings, masked)?);
            }
        }
        let interpolation = &mut weights.interpolation[model_size as usize];
        let mut optimizer = AdaGrad::new(interpolation.len(), INTERPOLATION_LEARNING_RATE);
        let relations = Relation::ALL.into_iter().filter(|&relation| relation != Relation::Coreference);
        for (relation, &term) in relations.flat_map(|relation| std::iter::repeat(relation).zip(excluded_terms)) {
            for index in [false, true].map(|is_in_vocabulary| get_term_index(relation, is_in_vocabulary, term)) {
                interpolation[index] = 0.0;
                optimizer.freeze(index);
            }
        }
        for _ in 0..INTERPOLATION_EPOCHS {
            random.shuffle(&mut examples);
            examples.iter().for_each(|example| optimizer.apply_gradient(interpolation, example));
        }
    }
    Ok(())
}
