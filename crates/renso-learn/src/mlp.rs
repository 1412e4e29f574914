//! Inference with a quantised multilayer perceptron.

use multiversion::multiversion;
use renso_store::{prefetch, prefetch_index};
use wide::{i16x16, i32x8};

use crate::features::Features;

/// The dimension of an embedding, whose bytes fill one cache line.
pub(crate) const EMBEDDING_DIMENSION: usize = 64;

const VECTOR_COUNT: usize = EMBEDDING_DIMENSION / 16;

/// A trained network, with embeddings quantised to bytes.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Network {
    /// Maps a feature's bucket to its row, or to row 0 (all zeros) if the feature did not occur in training. The high
    /// bits are a fingerprint of the feature, which makes collisions rare.
    pub(crate) index: Vec<u32>,
    pub(crate) rows: Vec<[i8; EMBEDDING_DIMENSION]>,
    pub(crate) output: Vec<[i16; EMBEDDING_DIMENSION]>,
    pub(crate) bias: Vec<f32>,
    pub(crate) scale: f32,
}

/// The low bits of an index entry are the row; the others are the fingerprint.
pub(crate) const ROW_BITS: u32 = 18;
pub(crate) const ROW_MASK: u32 = (1 << ROW_BITS) - 1;

#[inline]
pub(crate) fn get_bucket(id: u32, bucket_count: usize) -> usize {
    ((u64::from(id) * bucket_count as u64) >> 32) as usize
}

/// Returns the row in an index entry, or 0 if the entry's fingerprint does not match `id`.
#[inline]
pub(crate) fn decode_row(entry: u32, id: u32) -> u32 {
    std::hint::select_unpredictable(entry & !ROW_MASK == id << ROW_BITS, entry & ROW_MASK, 0)
}

/// The sum of some features' embeddings.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct EmbeddingSum([i16; EMBEDDING_DIMENSION]);

impl Default for EmbeddingSum {
    fn default() -> Self {
        Self([0; EMBEDDING_DIMENSION])
    }
}

impl EmbeddingSum {
    #[inline(always)]
    fn get_vectors(&self) -> [i16x16; VECTOR_COUNT] {
        std::array::from_fn(|index| i16x16::from_array(self.0.as_chunks().0[index]))
    }
}

impl std::ops::Add<&EmbeddingSum> for &EmbeddingSum {
    type Output = EmbeddingSum;

    #[inline]
    fn add(self, other: &EmbeddingSum) -> EmbeddingSum {
        EmbeddingSum(std::array::from_fn(|lane| self.0[lane].wrapping_add(other.0[lane])))
    }
}

/// The values of the hidden layer.
pub struct Activations([i16x16; VECTOR_COUNT]);

impl Activations {
    /// Applies the ReLU to the total of `sums`.
    #[inline(always)]
    pub fn new<const N: usize>(sums: [&EmbeddingSum; N]) -> Self {
        let mut total = [i16x16::splat(0); VECTOR_COUNT];
        for sum in sums {
            total.iter_mut().zip(sum.get_vectors()).for_each(|(total, vector)| *total += vector);
        }
        Self(total.map(|vector| vector.max(i16x16::splat(0))))
    }
}

/// Bags of features that are summed together. Most bags cause two cache misses, and batching overlaps them.
#[derive(Default)]
pub struct Batch {
    features: Vec<u32>,
    ends: Vec<usize>,
    sums: Vec<EmbeddingSum>,
}

impl ArchivedNetwork {
    /// Adds a bag of features to `batch`, and prefetches their index entries.
    #[inline]
    pub fn enqueue(&self, batch: &mut Batch, features: &[u32]) {
        let index = &self.index[..];
        features.iter().for_each(|&id| prefetch_index(index, get_bucket(id, index.len())));
        batch.features.extend_from_slice(features);
        batch.ends.push(batch.features.len());
    }

    /// Returns the embedding sum of each bag in `batch`, and empties it.
    pub fn sum_batch<'a>(&self, batch: &'a mut Batch) -> &'a [EmbeddingSum] {
        let Batch { features, ends, sums } = batch;
        if sums.len() < ends.len() {
            sums.resize(ends.len(), EmbeddingSum::default());
        }
        let sums = &mut sums[..ends.len()];
        sum_bags(self, features, ends, sums);
        features.clear();
        ends.clear();
        sums
    }

    /// Returns the scores of a candidate's first `LABEL_COUNT` labels.
    pub fn compute_scores<const LABEL_COUNT: usize>(&self, features: &Features) -> [f32; LABEL_COUNT] {
        self.compute_scores_from(&EmbeddingSum::default(), features)
    }

    /// As [`compute_scores`](Self::compute_scores), for a few cached `features` that are added to `sum`.
    #[inline(always)]
    pub fn compute_scores_from<const LABEL_COUNT: usize>(
        &self,
        sum: &EmbeddingSum,
        features: &Features,
    ) -> [f32; LABEL_COUNT] {
        self.compute_logits([&self.add_embeddings(sum, features.ids())])
    }

    /// Returns `sum` plus the embeddings of a few cached `features`.
    #[inline]
    pub fn add_embeddings(&self, sum: &EmbeddingSum, features: &[u32]) -> EmbeddingSum {
        add_features(self, sum, features)
    }

    /// Applies the ReLU and the output layer to the total of `sums`.
    #[inline(always)]
    pub fn compute_logits<const LABEL_COUNT: usize, const N: usize>(
        &self,
        sums: [&EmbeddingSum; N],
    ) -> [f32; LABEL_COUNT] {
        let (activations, mut logits) = (Activations::new(sums), [0.0; LABEL_COUNT]);
        for (label, logit) in logits.iter_mut().enumerate() {
            *logit = self.compute_logit(&activations, label);
        }
        logits
    }

    /// Returns the logit of one label, or 0 if the network has no such label.
    #[inline(always)]
    pub fn compute_logit(&self, activations: &Activations, label: usize) -> f32 {
        let (Some(weights), Some(bias)) = (self.output.get(label), self.bias.get(label)) else { return 0.0 };
        let mut total = i32x8::splat(0);
        for (values, weights) in activations.0.iter().zip(weights.as_chunks::<16>().0) {
            total += values.dot(i16x16::from_array(std::array::from_fn(|lane| weights[lane].to_native())));
        }
        total.reduce_add() as f32 * self.scale.to_native() + bias.to_native()
    }
}

/// Replaces `sums` with those of the bags of `features`. Overwrites `features` with their row indices.
#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn sum_bags(network: &ArchivedNetwork, features: &mut [u32], ends: &[usize], sums: &mut [EmbeddingSum]) {
    let (index, embeddings) = (&network.index[..], &network.rows[..]);
    for feature in features.iter_mut() {
        *feature = find_row(index, *feature);
        // A stored row may span two cache lines.
        if let Some([first, .., last]) = embeddings.get(*feature as usize) {
            prefetch(first);
            prefetch(last);
        }
    }
    let mut start = 0;
    for (&end, total) in ends.iter().zip(sums) {
        let mut sum = [0; EMBEDDING_DIMENSION];
        for row in features[start..end].iter().filter_map(|&row| embeddings.get(row as usize)) {
            add_row(&mut sum, row);
        }
        (total.0, start) = (sum, end);
    }
}

#[inline(always)]
fn find_row(index: &[rkyv::Archived<u32>], feature: u32) -> u32 {
    decode_row(index.get(get_bucket(feature, index.len())).map_or(0, |entry| entry.to_native()), feature)
}

#[inline(always)]
fn add_row(sum: &mut [i16; EMBEDDING_DIMENSION], row: &[i8; EMBEDDING_DIMENSION]) {
    for lane in 0..EMBEDDING_DIMENSION {
        sum[lane] = sum[lane].wrapping_add(row[lane].into());
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add_features(network: &ArchivedNetwork, sum: &EmbeddingSum, features: &[u32]) -> EmbeddingSum {
    let (index, embeddings, mut sum) = (&network.index[..], &network.rows[..], sum.0);
    for row in features.iter().filter_map(|&feature| embeddings.get(find_row(index, feature) as usize)) {
        add_row(&mut sum, row);
    }
    EmbeddingSum(sum)
}
