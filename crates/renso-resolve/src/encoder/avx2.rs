//! The 8-bit matrix product for processors that have AVX2 but not AVX-512 VNNI.
//!
//! The library widens every product to 32 bits, which takes a second multiplication. This kernel widens once for each
//! block of [`BLOCK_WIDTH`] inputs. It is exact because the quantiser keeps a block's sums within 16 bits.

use std::arch::x86_64::{
    __m256i, _mm256_add_epi16, _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16, _mm256_set1_epi8,
    _mm256_set1_epi16, _mm256_set1_epi32, _mm256_sub_epi16,
};

use bytemuck::Zeroable;
use fearless_simd::{Avx2, kernel};

use super::lanes::LANE_COUNT;
use super::linear::Products;
use super::quantization::{BLOCK_WIDTH, ZERO_POINT};

/// Four weights, two 16-bit sums or one 32-bit sum, for each of [`LANE_COUNT`] outputs.
type Vectors = [__m256i; 2];
/// A row's inputs in one block, in groups of four.
pub type Block = [[u8; 4]; BLOCK_STEP_COUNT];
const BLOCK_STEP_COUNT: usize = BLOCK_WIDTH / 4;
/// The sums of this many rows fill the registers.
const TILE_HEIGHT: usize = 6;

/// A matrix in panels of [`LANE_COUNT`] outputs.
pub struct PackedWeights {
    avx2: Avx2,
    /// By panel and group of four inputs.
    steps: Vec<Vectors>,
    /// By panel and block: the wrapped 16-bit sums that cancel the zero point.
    initial_sums: Vec<Vectors>,
    step_count: usize,
}

impl PackedWeights {
    /// `rows` has the weights of each output.
    pub fn new(avx2: Avx2, rows: &[&[i8]]) -> Self {
        let step_count = rows[0].len() / 4;
        let mut steps = vec![Vectors::zeroed(); rows.len().div_ceil(LANE_COUNT) * step_count];
        let mut initial_sums = Vec::new();
        for (panel, rows) in steps.chunks_mut(step_count).zip(rows.chunks(LANE_COUNT)) {
            let groups: &mut [[[i8; 4]; LANE_COUNT]] = bytemuck::cast_slice_mut(panel);
            for (lane, row) in rows.iter().enumerate() {
                groups.iter_mut().zip(row.as_chunks().0).for_each(|(groups, &group)| groups[lane] = group);
            }
            initial_sums.extend(panel.chunks(BLOCK_STEP_COUNT).map(|steps| compute_initial_sums(avx2, steps)));
        }
        Self { avx2, steps, initial_sums, step_count }
    }

    /// Calls `on_tile` with a first row, a panel's index, and the products of a few rows. `blocks` is scratch space.
    pub fn multiply(
        &self,
        rows: &[u8],
        blocks: &mut Vec<Block>,
        mut on_tile: impl FnMut(Avx2, usize, usize, &[Products]),
    ) {
        let Self { avx2, step_count, .. } = *self;
        let (rows, block_count) = (rows.as_chunks().0, step_count.div_ceil(BLOCK_STEP_COUNT));
        // By tile, block and row, so that one pointer addresses a tile's inputs.
        blocks.clear();
        for tile in rows.chunks(TILE_HEIGHT * step_count) {
            for start in (0..step_count).step_by(BLOCK_STEP_COUNT) {
                blocks.extend(tile.chunks(step_count).map(|row| copy_block(&row[start..])));
            }
        }
        let panels = self.steps.chunks(step_count).zip(self.initial_sums.chunks(block_count));
        let row_count = rows.len() / step_count;
        for (panel_index, (panel, initial_sums)) in panels.enumerate() {
            for (tile_index, tile) in blocks.chunks(TILE_HEIGHT * block_count).enumerate() {
                let first_row = tile_index * TILE_HEIGHT;
                let (position, on_tile) = ([first_row, panel_index], &mut on_tile);
                match row_count - first_row {
                    1 => multiply_tile::<1>(avx2, tile, panel, initial_sums, position, on_tile),
                    2 => multiply_tile::<2>(avx2, tile, panel, initial_sums, position, on_tile),
                    3 => multiply_tile::<3>(avx2, tile, panel, initial_sums, position, on_tile),
                    4 => multiply_tile::<4>(avx2, tile, panel, initial_sums, position, on_tile),
                    5 => multiply_tile::<5>(avx2, tile, panel, initial_sums, position, on_tile),
                    _ => multiply_tile::<TILE_HEIGHT>(avx2, tile, panel, initial_sums, position, on_tile),
                }
            }
        }
    }
}

/// The first block of `groups`. The padding of a short one is never read.
#[inline(always)]
fn copy_block(groups: &[[u8; 4]]) -> Block {
    groups.first_chunk().copied().unwrap_or_else(|| {
        let mut block = Block::zeroed();
        block[..groups.len()].copy_from_slice(groups);
        block
    })
}

kernel! {
    fn compute_initial_sums(_avx2: Avx2, steps: &[Vectors]) -> Vectors {
        let (mut sums, zero_points) = (Vectors::zeroed(), _mm256_set1_epi8(ZERO_POINT.cast_signed()));
        for weights in steps {
            for (sum, &weights) in sums.iter_mut().zip(weights) {
                *sum = _mm256_sub_epi16(*sum, _mm256_maddubs_epi16(zero_points, weights));
            }
        }
        sums
    }
}

kernel! {
    fn multiply_tile<const HEIGHT: usize>(
        avx2: Avx2,
        tile: &[Block],
        panel: &[Vectors],
        initial_sums: &[Vectors],
        position: [usize; 2],
        on_tile: &mut impl FnMut(Avx2, usize, usize, &[Products]),
    ) {
        let mut products = [Vectors::zeroed(); HEIGHT];
        let blocks = tile.as_chunks::<HEIGHT>().0.iter().zip(panel.chunks(BLOCK_STEP_COUNT));
        for ((rows, steps), &initial_sums) in blocks.zip(initial_sums) {
            let mut sums = [initial_sums; HEIGHT];
            for (step, weights) in steps.iter().enumerate() {
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let inputs = _mm256_set1_epi32(i32::from_ne_bytes(row[step]));
                    for (sum, &weights) in sums.iter_mut().zip(weights) {
                        *sum = _mm256_add_epi16(*sum, _mm256_maddubs_epi16(inputs, weights));
                    }
                }
            }
            for (product, &sum) in products.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                *product = _mm256_add_epi32(*product, _mm256_madd_epi16(sum, _mm256_set1_epi16(1)));
            }
        }
        on_tile(avx2, position[0], position[1], bytemuck::cast_slice(&products));
    }
}
