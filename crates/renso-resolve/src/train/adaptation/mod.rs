//! Fits the correction term to a user's documents, while anchors hold the resolver's other behaviour in place.
//!
//! An anchor is an unlabelled slot whose target is the resolver's current distribution.

mod examples;
mod labels;
mod sample;
mod solver;

use hashbrown::HashMap;
use rayon::prelude::*;

use self::examples::{Example, LabelledDocument};
pub use self::labels::{AnnotatedDocument, Correction, Filler};
pub use self::sample::SampleLinks;
use self::solver::{Problem, SlotWeight};
use crate::adaptation::Adaptation;
use crate::adaptation::features::FeatureScope::{FillRate, Structure, Word, WordPair};
use crate::{Engine, Error, ModelSize, Resolver, Settings, Worker};

/// The number of folds of the cross-validation.
const FOLD_COUNT: usize = 5;
/// The weight of an anchor of the bundled sample, relative to a labelled slot.
const SAMPLE_WEIGHT: f64 = 2.0;
/// With more KNP documents than this, the sample's weight falls: they cover general text themselves.
const FULLY_ANCHORED_COUNT: f64 = 50.0;
/// The encoder may prune a candidate that is less probable than this.
const MAX_PRUNED_PROBABILITY: f64 = 0.03;
/// A less probable candidate is rarely linked.
const MIN_LINKED_PROBABILITY: f64 = 0.2;

/// The hybrid engine's accuracy on the labelled slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct SlotAccuracy {
    /// The labelled slots. A KNP document's untagged slot counts only if a model fills it.
    pub slot_count: usize,
    /// The slots that are correct before training.
    pub correct_before: usize,
    /// The slots that a model which was trained on the other documents gets right. `None` for a single text.
    pub correct_held_out: Option<usize>,
    /// The slots that are correct after training on all documents.
    pub correct_after: usize,
}

/// Applies `job` to each item in parallel, with one worker for each thread.
fn map_with_workers<I: Sync, T: Send>(
    resolver: &Resolver,
    items: &[I],
    job: impl Fn(&mut Worker, &I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let chunks = items.par_chunks(items.len().div_ceil(rayon::current_num_threads()).max(1));
    let map_chunk = |chunk: &[I]| {
        let mut worker = resolver.worker();
        chunk.iter().map(|item| job(&mut worker, item)).collect::<Vec<_>>()
    };
    chunks.flat_map_iter(map_chunk).collect()
}

/// What [`TrainingSet::fit`] needs to know about a slot of the [`Problem`].
struct SlotInfo {
    /// `None` for the bundled sample.
    fold: Option<usize>,
    weight: SlotWeight,
    /// The word key, if the encoder may prune the correct candidate.
    pruned_key: Option<u64>,
}

/// The slots of one engine.
#[derive(Default)]
struct TrainingSet {
    problem: Problem,
    slots: Vec<SlotInfo>,
    /// The number of documents in which every slot is labelled.
    complete_count: usize,
}

impl TrainingSet {
    /// `documents` are paired with their folds.
    fn collect(
        resolver: &Resolver,
        documents: &[(LabelledDocument, Option<usize>)],
        settings: Settings,
    ) -> Result<Self, Error> {
        let complete_count = documents.iter().filter(|(document, _)| document.labels.is_complete).count();
        let mut set = Self { complete_count, ..Self::default() };
        // The inverted index is much smaller than the examples, so only one batch of them is kept.
        for batch in documents.chunks(256) {
            let examples = map_with_workers(resolver, batch, |worker, it| it.0.collect_examples(worker, settings))?;
            for (examples, &(_, fold)) in examples.into_iter().zip(batch) {
                let labelled_count = examples.iter().filter(|example| example.is_labelled).count();
                let anchor_weight = match fold {
                    None => SAMPLE_WEIGHT * (FULLY_ANCHORED_COUNT / complete_count as f64).min(1.0),
                    // A long document with few corrections must not outweigh them.
                    Some(_) => labelled_count as f64 / examples.len() as f64,
                };
                examples.into_iter().for_each(|example| set.add_example(example, fold, anchor_weight, settings.engine));
            }
        }
        Ok(set)
    }

    fn add_example(&mut self, example: Example, fold: Option<usize>, anchor_weight: f64, engine: Engine) {
        let Example { candidates, is_labelled, word_key } = example;
        let probability: f64 = candidates.iter().filter(|it| it.target > 0.0).map(|it| it.probability).sum();
        let pruned_key = (engine == Engine::Hybrid && probability < MAX_PRUNED_PROBABILITY).then_some(word_key);
        let weight = SlotWeight { value: if is_labelled { 1.0 } else { anchor_weight }, is_labelled };
        self.slots.push(SlotInfo { fold, weight, pruned_key });
        self.problem.add_slot(candidates);
    }

    /// Adds to `adaptation` the weights that are fitted on all folds but `held_out_fold`.
    fn fit(&self, held_out_fold: Option<usize>, adaptation: &mut Adaptation) {
        let is_used = |slot: &SlotInfo| held_out_fold.is_none() || slot.fold != held_out_fold;
        let weights = self.slots.iter().map(|slot| if is_used(slot) { slot.weight } else { SlotWeight::default() });
        // Complete annotations are an unbiased sample of slots, so a pattern in them is a convention of all words.
        let stages: &[&[_]] = match self.complete_count {
            0 => &[&[Structure, FillRate, Word, WordPair]],
            _ => &[&[Structure, FillRate], &[Word, WordPair]],
        };
        let solution = self.problem.solve(&weights.collect::<Vec<_>>(), stages);
        for (key, weight) in solution.weights {
            *adaptation.weights.entry(key).or_default() += weight;
        }
        let slots = self.slots.iter().zip(solution.target_probabilities);
        let fixed = slots.filter(|&(slot, probability)| is_used(slot) && probability >= MIN_LINKED_PROBABILITY);
        adaptation.unpruned_slots.extend(fixed.filter_map(|(slot, _)| slot.pruned_key));
    }
}

/// Adds what `sources` teach to the correction term of `resolver`, for the hybrid and the generative engine.
///
/// The term corrects the errors of the encoder of `model_size`, and applies to every size.
pub fn fit_adaptation(
    resolver: &mut Resolver,
    sources: &[AnnotatedDocument],
    model_size: ModelSize,
) -> Result<SlotAccuracy, Error> {
    let settings = Settings { model_size, ..Settings::new(Engine::Hybrid) };
    let label =
        |sources: &[_]| map_with_workers(resolver, sources, |worker, it| LabelledDocument::new(worker, it, settings));
    let (mut documents, mut text_indices) = (Vec::new(), HashMap::new());
    for labelled in label(sources)? {
        // Copies of a text share a fold, or the held-out accuracy would be too high.
        let next_index = text_indices.len();
        let text_index = *text_indices.entry(labelled.document.text.clone()).or_insert(next_index);
        documents.push((labelled, Some(text_index % FOLD_COUNT)));
    }
    documents.extend(label(&sample::create_anchor_documents())?.into_iter().map(|anchor| (anchor, None)));
    let user_documents = &documents[..sources.len()];

    let initial = resolver.weights.adaptation.clone();
    let error_keys = user_documents.iter().flat_map(|(document, _)| document.collect_error_keys());
    resolver.weights.adaptation.unpruned_slots.extend(error_keys);
    let hybrid_set = TrainingSet::collect(resolver, &documents, settings)?;
    let generative_set = TrainingSet::collect(resolver, &documents, Settings::new(Engine::Generative))?;

    let mut fit_and_find_errors = |held_out_fold: Option<usize>| {
        let (training, evaluated): (Vec<_>, Vec<_>) = match held_out_fold {
            Some(_) => user_documents.iter().partition(|(_, fold)| *fold != held_out_fold),
            None => (user_documents.iter().collect(), user_documents.iter().collect()),
        };
        let mut adaptation = initial.clone();
        adaptation.corrected_slots.extend(training.iter().flat_map(|(document, _)| document.collect_corrected_slots()));
        hybrid_set.fit(held_out_fold, &mut adaptation);
        if held_out_fold.is_none() {
            generative_set.fit(None, &mut adaptation);
        }
        resolver.weights.adaptation = adaptation;
        map_with_workers(resolver, &evaluated, |worker, (document, _)| {
            Ok(document.labels.find_errors(&document.resolve(worker, settings)?))
        })
    };
    let fold_count = if text_indices.len() > 1 { text_indices.len().min(FOLD_COUNT) } else { 0 };
    let mut errors_by_fold = Vec::new();
    for fold in 0..fold_count {
        errors_by_fold.push(fit_and_find_errors(Some(fold))?.into_iter());
    }
    let (mut slot_count, mut error_counts) = (0, [0; 3]);
    for ((labelled, fold), errors_after) in user_documents.iter().zip(fit_and_find_errors(None)?) {
        let held_out_errors = fold.and_then(|fold| errors_by_fold.get_mut(fold)?.next()).unwrap_or_default();
        let errors = [labelled.labels.find_errors(&labelled.document), held_out_errors, errors_after];
        slot_count +=
            hashbrown::HashSet::<_>::from_iter(labelled.labels.slots.keys().chain(errors.iter().flatten())).len();
        error_counts.iter_mut().zip(errors).for_each(|(count, errors)| *count += errors.len());
    }
    let [correct_before, correct_held_out, correct_after] = error_counts.map(|count| slot_count - count);
    let correct_held_out = (fold_count > 0).then_some(correct_held_out);
    Ok(SlotAccuracy { slot_count, correct_before, correct_held_out, correct_after })
}
