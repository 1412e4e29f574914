//! Predicts the embedding of a noun that neither the encoder nor the dictionary knows, from its case frames.
//!
//! The prediction is linear in a profile of the frames. `renso-models frame-projection` fits it on known nouns.

use std::sync::LazyLock;

use hashbrown::HashMap;
use renso_doc::Document;
use renso_frames::{CLASS_COUNT, Entry};

use super::embeddings::EmbeddingTable;
use super::features::{PhraseInput, extract_document_inputs, hash_word_feature};
use super::weights::{TensorFile, WeightsError};
use crate::Error;

/// The name of the matrix in `frame_projection.safetensors`: a row for each value of a profile.
pub const PROJECTION_TENSOR: &str = "projection";
/// The means in a profile are smoothed towards zero by this many examples.
const SMOOTHING_COUNT: f32 = 2.0;
/// With this many examples, the prediction and the noun's own characters and tags have equal weight.
const HALF_WEIGHT_EXAMPLE_COUNT: f32 = 10.0;
/// Below this rate of "A の", the prediction's weight falls in proportion: such frames say little about their noun.
const FULL_WEIGHT_MODIFIED_RATE: f32 = 0.25;
const MAX_CACHED_NOUNS: usize = 1 << 12;

fn count_examples(entry: Entry) -> f32 {
    entry.all_slots().map(|slot| slot.total() as f32).sum()
}

/// The mean embedding of a noun's examples, their class rates, functions of its rate of "A の", and a constant.
fn compute_profile(table: &EmbeddingTable, entry: Entry) -> Vec<f32> {
    let (mut profile, mut weight_sum) = (vec![0.0; table.width], SMOOTHING_COUNT);
    for (word, count) in entry.all_slots().flat_map(|slot| slot.examples()) {
        if let Some((row, scale)) = table.get_row(hash_word_feature(word)) {
            let weight = (count as f32).sqrt();
            weight_sum += weight;
            profile.iter_mut().zip(row).for_each(|(sum, byte)| *sum += weight * scale * f32::from(byte.cast_signed()));
        }
    }
    profile.iter_mut().for_each(|sum| *sum /= weight_sum);
    let count_class = |class| entry.all_slots().map(|slot| slot.rate(class) * slot.total() as f32).sum::<f32>();
    let example_count = count_examples(entry) + SMOOTHING_COUNT;
    profile.extend((0..CLASS_COUNT).map(|class| count_class(class) / example_count));
    let rate = entry.modified_rate().min(1.0);
    profile.extend([rate, rate.sqrt(), 1.0]);
    profile
}

/// A known noun, as a training example for the projection.
pub struct ProjectionExample {
    /// The input of the projection. Its last value is 1.
    pub profile: Vec<f32>,
    /// The sum of the embeddings of the features that the noun determines.
    pub embedding: Vec<f32>,
    /// The number of examples in the noun's slots.
    pub example_count: f32,
}

impl ProjectionExample {
    /// `document` is parsed, and starts with the headword of `entry`. Returns `None` if that is not a known noun.
    pub fn new(entry: Entry, document: &Document) -> Result<Option<Self>, Error> {
        let (table, word) = (EmbeddingTable::get_bundled()?, hash_word_feature(entry.headword().word));
        let is_known = |input: &&PhraseInput| input.features[0] == word && table.contains(word);
        Ok(extract_document_inputs(document).first().filter(is_known).map(|input| Self {
            profile: compute_profile(table, entry),
            embedding: table.embed([&input.select_word_features()]),
            example_count: count_examples(entry),
        }))
    }
}

fn get_projection() -> Result<&'static [f32], WeightsError> {
    static PROJECTION: LazyLock<Result<Vec<f32>, WeightsError>> = LazyLock::new(|| {
        let width = EmbeddingTable::get_bundled()?.width;
        TensorFile::new(renso_store::bundled!("frame_projection.safetensors"))?
            .get_floats(PROJECTION_TENSOR, &[width + CLASS_COUNT + 3, 2 * width])
    });
    PROJECTION.as_deref().map_err(Clone::clone)
}

/// One worker's predictions, by headword.
#[derive(Default)]
pub struct FrameEmbeddings(HashMap<String, Vec<f32>>);

impl FrameEmbeddings {
    /// Moves `embedding`, which is that of `input`, towards the prediction for `entry`.
    pub fn adjust(&mut self, entry: Entry, input: &PhraseInput, embedding: &mut [f32]) -> Result<(), WeightsError> {
        let (table, projection) = (EmbeddingTable::get_bundled()?, get_projection()?);
        if self.0.len() > MAX_CACHED_NOUNS {
            self.0.clear();
        }
        let predicted = self.0.entry_ref(entry.headword().word).or_insert_with(|| {
            let mut sums = vec![0.0; embedding.len()];
            for (value, row) in compute_profile(table, entry).into_iter().zip(projection.chunks(embedding.len())) {
                sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += value * weight);
            }
            sums
        });
        let example_count = count_examples(entry);
        let weight = example_count / (example_count + HALF_WEIGHT_EXAMPLE_COUNT)
            * (entry.modified_rate() / FULL_WEIGHT_MODIFIED_RATE).min(1.0);
        let own = table.embed([&input.select_word_features()]);
        for ((value, predicted), own) in embedding.iter_mut().zip(predicted).zip(own) {
            *value += weight * (*predicted - own);
        }
        Ok(())
    }
}
