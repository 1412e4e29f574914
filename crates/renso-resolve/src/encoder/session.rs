//! One worker's use of the encoder: its thread, its buffers, and the scores of the current window.

use std::sync::{Arc, mpsc};

use rayon::{ThreadPool, ThreadPoolBuilder};
use renso_doc::{Exophor, Referent, Relation};

use super::embeddings::EmbeddingTable;
use super::features::{MASKED_FEATURE, PhraseInput, WORD_FEATURE_COUNT, extract_inputs};
use super::frame_embedding::FrameEmbeddings;
use super::network::{Network, NetworkInput, StateSource};
use super::output::Scores;
use super::weights::{NetworkWeights, WeightsError};
use super::window::Window;
use crate::context::DocumentContext;
use crate::{Error, ModelSize};

#[derive(Default)]
pub struct Session {
    /// One thread, since the matrix library would otherwise parallelise products that are too small to gain from it.
    pool: Option<Arc<ThreadPool>>,
    network: Network,
    frame_embeddings: FrameEmbeddings,
    window: Window,
    /// What `scores` were computed from. A sweep repeats a short document's input at each decay rate.
    input: Option<(ModelSize, Vec<PhraseInput>)>,
    scores: Scores,
    /// By target.
    is_in_vocabulary: Vec<bool>,
}

fn create_error(cause: impl ToString) -> Error {
    Error::Encoder(cause.to_string())
}

impl From<WeightsError> for Error {
    fn from(error: WeightsError) -> Self {
        create_error(error)
    }
}

impl Session {
    pub fn get_pool(&mut self) -> Result<Arc<ThreadPool>, Error> {
        let create_pool = || ThreadPoolBuilder::new().num_threads(1).panic_handler(drop).build().map(Arc::new);
        let pool = self.pool.take().map_or_else(create_pool, Ok).map_err(create_error)?;
        Ok(self.pool.insert(pool).clone())
    }

    pub fn clear_cache(&mut self) {
        self.input = None;
    }

    /// Scores the targets of `window`. `masked` is indexed by base phrase, and is true where the word is masked.
    pub fn encode(&mut self, context: &DocumentContext, window: Window, masked: &[bool]) -> Result<(), Error> {
        let (DocumentContext { document, mentions, .. }, model_size) = (context, context.settings.model_size);
        let mut inputs = extract_inputs(document, mentions, &window.phrases);
        for (input, _) in
            inputs.iter_mut().zip(&window.phrases).filter(|&(_, &phrase)| masked.get(phrase) == Some(&true))
        {
            input.features[..WORD_FEATURE_COUNT].fill(MASKED_FEATURE);
        }
        let is_cached = |(size, cached): &(ModelSize, Vec<_>)| (*size, cached) == (model_size, &inputs);
        if window == self.window && self.input.as_ref().is_some_and(is_cached) {
            return Ok(());
        }
        let previous = if window.is_continuation { &self.window.phrases[..] } else { &[] };
        let find_source = |phrase| previous.binary_search(phrase).map_or(StateSource::Computed, StateSource::Previous);
        let sources: Vec<_> = window.phrases.iter().map(find_source).collect();
        self.clear_cache();
        let table = EmbeddingTable::get_bundled()?;
        let targets = &inputs[inputs.len() - window.targets.len()..];
        self.is_in_vocabulary = targets.iter().map(|input| table.contains(input.features[0])).collect();
        let mut network_input = NetworkInput::new(table, inputs, sources, window.targets.len());
        for (index, input, embedding) in network_input.iter_embeddings_mut() {
            let phrase = window.phrases[index];
            // A lemma's embedding or a dictionary category is better evidence than frames are.
            let is_known = |&feature: &u32| feature == MASKED_FEATURE || table.contains(feature);
            if document.head(phrase).categories.0 == 0 && !input.features[..2].iter().any(is_known) {
                let lexeme = context.frame_lookup.get_lexeme(phrase, &mentions[phrase]);
                let frames = lexeme.nominal().iter();
                if let Some(frame) = frames.max_by_key(|frame| frame.slot(Relation::No).map(|slot| slot.total())) {
                    self.frame_embeddings.adjust(frame.entry, input, embedding)?;
                }
            }
        }
        let (weights, mut network) = (NetworkWeights::get_bundled(model_size)?, std::mem::take(&mut self.network));
        let run_network = move || (network.run(weights, &network_input), network, network_input.phrases);
        let (scores, network, inputs) = self.run_on_pool(run_network)?;
        self.scores = scores.map_err(create_error)?;
        (self.network, self.window, self.input) = (network, window, Some((model_size, inputs)));
        Ok(())
    }

    /// Unlike [`ThreadPool::install`], this blocks a caller that is a thread of another rayon pool. That thread would
    /// otherwise start other jobs while it waits, with the caller's locks held.
    fn run_on_pool<T: Send + 'static>(&mut self, job: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
        let pool = self.get_pool()?;
        if pool.current_thread_index().is_some() {
            return Ok(job());
        }
        let (sender, receiver) = mpsc::sync_channel(1);
        pool.spawn(move || _ = sender.send(job()));
        receiver.recv().map_err(|_| create_error("the encoder's thread panicked"))
    }

    /// Whether a target's word has an embedding.
    pub fn is_in_vocabulary(&self, anaphor: usize) -> bool {
        self.is_in_vocabulary[anaphor - self.window.targets.start]
    }

    /// The log probability that a target's slot is empty.
    #[inline]
    pub fn get_null_score(&self, anaphor: usize, relation: Relation) -> f32 {
        self.scores.iter(anaphor - self.window.targets.start, relation).next().unwrap_or(0.0)
    }

    /// The referents of a target's slot, with their log probabilities.
    pub fn iter_scores(&self, anaphor: usize, relation: Relation) -> impl Iterator<Item = (Referent, f32)> {
        let phrases = self.window.phrases.iter().copied().map(Referent::Phrase);
        let referents = Exophor::ALL.into_iter().map(Referent::Exophor).chain(phrases);
        referents.zip(self.scores.iter(anaphor - self.window.targets.start, relation).skip(1))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_rayon_thread_starts_no_other_job_while_it_waits() {
        let has_started = AtomicBool::new(false);
        ThreadPoolBuilder::new().num_threads(1).build().unwrap().scope(|scope| {
            scope.spawn(|_| has_started.store(true, Ordering::Relaxed));
            Session::default().run_on_pool(|| std::thread::sleep(Duration::from_millis(20))).unwrap();
            assert!(!has_started.load(Ordering::Relaxed));
        });
    }
}
