//! The embedding table that all the model sizes share. It is read in place, from the binary.

use std::ops::Range;
use std::sync::LazyLock;

use multiversion::multiversion;
use safetensors::Dtype;

use super::features::{FEATURE_COUNT, LEXICAL_FEATURE_COUNT, PhraseInput};
use super::weights::{TensorFile, WeightsError};

/// Features are indexed by this many high bits of their hash.
const BUCKET_BITS: u32 = 16;

pub struct EmbeddingTable {
    pub width: usize,
    /// The feature hashes, ascending as signed integers.
    features: &'static [[u8; 4]],
    /// For each feature, `width` signed bytes, and their scale.
    rows: &'static [u8],
    scales: &'static [[u8; 4]],
    /// The index of the first feature in each bucket, and the feature count.
    bucket_starts: Vec<u32>,
}

fn get_bucket(feature: u32) -> usize {
    ((feature ^ 1 << 31) >> (u32::BITS - BUCKET_BITS)) as usize
}

impl EmbeddingTable {
    pub fn get_bundled() -> Result<&'static Self, WeightsError> {
        static TABLE: LazyLock<Result<EmbeddingTable, WeightsError>> =
            LazyLock::new(|| EmbeddingTable::read(renso_store::bundled!("embeddings.safetensors")));
        TABLE.as_ref().map_err(Clone::clone)
    }

    fn read(bytes: &'static [u8]) -> Result<Self, WeightsError> {
        let file = TensorFile::new(bytes)?;
        let [row_count, width] = file.get_matrix_shape("embeddings")?;
        let features = file.get_bytes("features", Dtype::I32, &[row_count])?.as_chunks().0;
        let mut bucket_starts = vec![0; (1 << BUCKET_BITS) + 1];
        features.iter().for_each(|&feature| bucket_starts[get_bucket(u32::from_le_bytes(feature)) + 1] += 1);
        (1..bucket_starts.len()).for_each(|bucket| bucket_starts[bucket] += bucket_starts[bucket - 1]);
        let rows = file.get_bytes("embeddings", Dtype::I8, &[row_count, width])?;
        let scales = file.get_bytes("embeddings_scales", Dtype::F32, &[row_count])?.as_chunks().0;
        Ok(Self { width, features, rows, scales, bucket_starts })
    }

    /// The indices among which `feature` may be.
    #[inline]
    fn get_candidates(&self, feature: u32) -> Range<usize> {
        let bucket = get_bucket(feature);
        self.bucket_starts[bucket] as usize..self.bucket_starts[bucket + 1] as usize
    }

    #[inline(always)]
    fn find_row(&self, feature: u32, mut candidates: Range<usize>) -> Option<(&[u8], f32)> {
        let index = candidates.find(|&index| self.features[index] == feature.to_le_bytes())?;
        Some((&self.rows[index * self.width..][..self.width], f32::from_le_bytes(self.scales[index])))
    }

    /// A feature's signed bytes, and their scale.
    pub fn get_row(&self, feature: u32) -> Option<(&[u8], f32)> {
        self.find_row(feature, self.get_candidates(feature))
    }

    pub fn contains(&self, feature: u32) -> bool {
        self.get_row(feature).is_some()
    }

    /// For each input, the sum of its lexical features' rows, and then the sum of its other features' rows.
    pub fn embed<'a>(&self, inputs: impl IntoIterator<Item = &'a PhraseInput>) -> Vec<f32> {
        // Each pass prefetches for the next, so that the cache misses overlap.
        let mut lookups = Vec::new();
        for input in inputs {
            lookups.extend(input.features.iter().map(|&feature| (feature, self.get_candidates(feature))));
        }
        for (_, candidates) in &lookups {
            let entries = [self.features, self.scales].map(|column| column.get(candidates.start));
            entries.into_iter().flatten().for_each(renso_store::prefetch);
        }
        let prefetch_row = |(row, _): &(&[u8], f32)| row.iter().step_by(64).for_each(renso_store::prefetch);
        let find_row = |(feature, candidates)| self.find_row(feature, candidates).inspect(prefetch_row);
        sum_rows(&Vec::from_iter(lookups.into_iter().map(find_row)), self.width)
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn sum_rows(rows: &[Option<(&[u8], f32)>], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; rows.len() / FEATURE_COUNT * 2 * width];
    let groups = rows.chunks(FEATURE_COUNT).flat_map(|rows| <[_; 2]>::from(rows.split_at(LEXICAL_FEATURE_COUNT)));
    for (sum, rows) in sums.chunks_exact_mut(width).zip(groups) {
        for &(row, scale) in rows.iter().flatten() {
            sum.iter_mut().zip(row).for_each(|(sum, byte)| *sum += f32::from(byte.cast_signed()) * scale);
        }
    }
    sums
}
