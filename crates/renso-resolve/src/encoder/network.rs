//! The transformer's forward pass for one window.

use multiversion::multiversion;
use rten_gemm::GemmError;

use super::embeddings::EmbeddingTable;
use super::features::PhraseInput;
use super::lanes::{self, LANE_COUNT, Lanes};
use super::linear::LinearBuffers;
use super::output::Scores;
use super::pair_features::{PairGroup, compute_pair_features};
use super::quantization::Activation;
use super::weights::{AttentionBias, EncoderConfig, NetworkWeights, SENTENCE_POSITION_COUNT};

/// Follows each row of cached states. With a stride of a power of two, a column would occupy few sets of the cache.
const ROW_PADDING: usize = 16;

/// Where the keys and values of a window's base phrase come from.
#[derive(Clone, Copy, PartialEq)]
pub enum StateSource {
    Computed,
    /// This index of the previous window. Such a base phrase is attended to, but costs no matrix product.
    Previous(usize),
}

/// The input of one forward pass.
pub struct NetworkInput {
    pub phrases: Vec<PhraseInput>,
    sources: Vec<StateSource>,
    /// The indices whose source is [`StateSource::Computed`], and a row for each.
    computed: Vec<usize>,
    embeddings: Vec<f32>,
    target_count: usize,
}

impl NetworkInput {
    /// The last `target_count` base phrases are the anaphors. Their sources must be [`StateSource::Computed`].
    pub fn new(
        table: &EmbeddingTable,
        phrases: Vec<PhraseInput>,
        sources: Vec<StateSource>,
        target_count: usize,
    ) -> Self {
        let computed: Vec<_> = (0..phrases.len()).filter(|&index| sources[index] == StateSource::Computed).collect();
        let embeddings = table.embed(computed.iter().map(|&index| &phrases[index]));
        Self { phrases, sources, computed, embeddings, target_count }
    }

    /// The index, the features and the embedding of each base phrase whose states are computed.
    pub fn iter_embeddings_mut(&mut self) -> impl Iterator<Item = (usize, &PhraseInput, &mut [f32])> {
        let width = self.embeddings.len() / self.computed.len();
        let rows = self.computed.iter().zip(self.embeddings.chunks_mut(width));
        rows.map(|(&index, embedding)| (index, &self.phrases[index], embedding))
    }
}

/// Buffers, and the previous window's states.
#[derive(Default)]
pub struct Network {
    buffers: LinearBuffers,
    outputs: Vec<f32>,
    hidden: Vec<f32>,
    pair_groups: Vec<PairGroup>,
    attention: Attention,
    /// For each layer, a row of keys and values for each base phrase. The last entry has the output layer's keys.
    cached_states: Vec<Vec<f32>>,
    spare_states: Vec<f32>,
}

#[multiversion(targets("x86_64+avx2"))]
fn add_assign(states: &mut [f32], addend: &[f32]) {
    states.iter_mut().zip(addend).for_each(|(state, value)| *state += value);
}

/// Replaces the previous window's rows in `cache` with this window's. `computed` yields the rows that are new.
fn update_cache<'a>(
    cache: &mut Vec<f32>,
    spare: &mut Vec<f32>,
    sources: &[StateSource],
    row_width: usize,
    mut computed: impl Iterator<Item = &'a [f32]>,
) {
    spare.clear();
    let stride = row_width + ROW_PADDING;
    for source in sources {
        spare.extend_from_slice(match source {
            StateSource::Computed => computed.next().unwrap_or_default(),
            StateSource::Previous(index) => &cache[index * stride..][..row_width],
        });
        spare.extend([0.0; ROW_PADDING]);
    }
    std::mem::swap(cache, spare);
}

impl Network {
    pub fn run(&mut self, weights: &NetworkWeights, input: &NetworkInput) -> Result<Scores, GemmError> {
        let NetworkInput { phrases, sources, computed, embeddings, target_count } = input;
        let Self { buffers, outputs, hidden, pair_groups, attention, cached_states, spare_states } = self;
        let config @ &EncoderConfig { width, layer_count, .. } = &weights.config;
        let first_target = computed.len() - target_count;
        cached_states.resize_with(layer_count + 1, Vec::new);
        compute_pair_features(phrases, computed, pair_groups);
        let mut states = weights.input_projection.apply(embeddings, Activation::Identity, buffers, outputs)?.to_vec();
        for (state, &index) in states.chunks_mut(width).zip(computed) {
            let row = (phrases[index].sentence as usize).min(SENTENCE_POSITION_COUNT - 1);
            add_assign(state, &weights.sentence_embeddings[row * width..]);
        }
        for (block, cache) in weights.blocks.iter().zip(cached_states.iter_mut()) {
            let qkv = block.qkv_projection.apply(&states, Activation::Norm(&block.attention_norm), buffers, outputs)?;
            update_cache(cache, spare_states, sources, 2 * width, qkv.chunks(3 * width).map(|row| &row[width..]));
            let attended = attention.attend(width, &block.attention_biases, qkv, cache, pair_groups);
            add_assign(&mut states, block.output_projection.apply(attended, Activation::Identity, buffers, outputs)?);
            let hidden = block.ffn_up.apply(&states, Activation::Norm(&block.ffn_norm), buffers, hidden)?;
            add_assign(&mut states, block.ffn_down.apply(hidden, Activation::Relu, buffers, outputs)?);
        }
        let output_norm = Activation::Norm(&weights.output_norm);
        let keys = weights.antecedent_head.apply(&states, output_norm, buffers, outputs)?;
        let (key_cache, row_width) = (&mut cached_states[layer_count], weights.antecedent_head.get_output_width());
        update_cache(key_cache, spare_states, sources, row_width, keys.chunks(row_width));
        if first_target > 0 {
            compute_pair_features(phrases, &computed[first_target..], pair_groups);
        }
        let anaphors = weights.anaphor_head.apply(&states[first_target * width..], output_norm, buffers, outputs)?;
        Ok(Scores::compute(config, anaphors, key_cache, row_width + ROW_PADDING, pair_groups))
    }
}

#[derive(Default)]
struct Attention {
    query: Vec<Lanes>,
    logits: Vec<Lanes>,
    output: Vec<f32>,
}

impl Attention {
    /// Each row of `qkv` starts with a query. Each row of `keys_and_values` has a key and then a value.
    fn attend(
        &mut self,
        width: usize,
        biases: &[AttentionBias],
        qkv: &[f32],
        keys_and_values: &[f32],
        pair_groups: &[PairGroup],
    ) -> &[f32] {
        let Self { query, logits, output } = self;
        let (head_width, stride) = (width / biases.len(), 2 * width + ROW_PADDING);
        output.resize(qkv.len() / 3, 0.0);
        query.resize(head_width, [0.0; LANE_COUNT]);
        for (offset, AttentionBias { by_flags, by_distance }) in (0..).step_by(head_width).zip(biases) {
            let groups = qkv.chunks(LANE_COUNT * 3 * width).zip(output.chunks_mut(LANE_COUNT * width));
            for ((queries, output_rows), pairs) in groups.zip(pair_groups) {
                lanes::transpose(&queries[offset..], 3 * width, (head_width as f32).sqrt().recip(), query);
                logits.clear();
                pairs.map_distances(logits, |distance, _| by_distance[distance % by_distance.len()]);
                for pair in &pairs.flagged {
                    logits[pair.key as usize][usize::from(pair.lane) % LANE_COUNT] += by_flags[usize::from(pair.flags)];
                }
                lanes::multiply(query.iter(), &keys_and_values[offset..], [stride, 1], logits);
                let scales = lanes::exponentiate(logits).1.map(f32::recip);
                // Here the lanes are columns of the values. Those past the head's end are discarded.
                for column in (offset..offset + head_width).step_by(LANE_COUNT) {
                    let rows = keys_and_values.chunks_exact(stride);
                    let values = rows.map(|row| &row[width + column..].as_chunks().0[0]);
                    let contexts = &mut [[0.0; LANE_COUNT]; LANE_COUNT][..output_rows.len() / width];
                    lanes::multiply(values, logits.as_flattened(), [1, LANE_COUNT], contexts);
                    for ((row, context), scale) in output_rows.chunks_mut(width).zip(contexts).zip(scales) {
                        let part = &mut row[column..offset + head_width];
                        part.iter_mut().zip(context).for_each(|(value, context)| *value = *context * scale);
                    }
                }
            }
        }
        output
    }
}
