//! Applies an activation to the input of a linear layer, and rounds it to 8 bits.
//!
//! Each row's scale keeps every *partial sum* within 16 bits: the sum of products over the even pairs, or over the odd
//! pairs, of a block's inputs. By the Cauchy–Schwarz inequality, it is enough to bound the norms of those inputs and
//! their weights. Only the AVX2 kernel needs this, but every processor uses the same scale, to give the same result.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4, f32x8, f32x16, i32x16, u16x16};

use super::lanes::{LANE_COUNT, Lanes};

/// A wider block is faster to multiply, but leaves the inputs fewer levels.
pub const BLOCK_WIDTH: usize = 64;
/// The byte that represents 0.
pub const ZERO_POINT: u8 = 128;

pub struct LayerNorm {
    pub weight: Vec<Lanes>,
    pub bias: Vec<Lanes>,
}

/// What is applied to each row before it is quantised.
#[derive(Clone, Copy)]
pub enum Activation<'a> {
    Identity,
    Relu,
    Norm(&'a LayerNorm),
}

/// A row-major matrix with one scale for each row.
#[derive(Default)]
pub struct QuantizedMatrix {
    pub values: Vec<u8>,
    pub scales: Vec<f32>,
    normalized: Vec<Lanes>,
}

/// The largest norm, before rounding, that the inputs of a partial sum with `weight_rows` may have.
pub fn compute_max_input_norm(weight_rows: &[&[i8]]) -> f32 {
    let (mut floats, mut max_norm) = (Vec::new(), 1.0_f32);
    dispatch!(Level::new(), simd => for row in weight_rows {
        floats.resize(row.len(), 0.0);
        floats.iter_mut().zip(*row).for_each(|(float, &weight)| *float = weight.into());
        max_norm = max_norm.max(measure_row(simd, floats.as_chunks().0, f32::MIN).1);
    });
    // Rounding changes each input by up to a half. The further 1 covers floating-point error.
    f32::from(i16::MAX) / max_norm - 0.5 * ((BLOCK_WIDTH / 2) as f32).sqrt() - 1.0
}

/// The largest magnitude in `row`, and the largest norm of a partial sum's operands. Values are raised to `minimum`.
#[inline(always)]
fn measure_row<S: Simd>(simd: S, row: &[Lanes], minimum: f32) -> (f32, f32) {
    let (mut magnitudes, mut max_squares) = (f32x16::splat(simd, 0.0), f32x4::splat(simd, 0.0));
    for block in row.chunks(BLOCK_WIDTH / LANE_COUNT) {
        let mut squares = f32x8::splat(simd, 0.0);
        for lanes in block {
            let values = f32x16::load_array_ref(simd, lanes).max(minimum);
            magnitudes = magnitudes.max(values.abs());
            let (low, high) = (values * values).split();
            squares += low + high;
        }
        let (low, high) = squares.split();
        // Lane 0 receives the sum over the even pairs, and lane 2 the sum over the odd pairs.
        max_squares = max_squares.max((low + high) + (low + high).rotate_elements_left::<1>());
    }
    (magnitudes.reduce_max(), max_squares[0].max(max_squares[2]).sqrt())
}

impl LayerNorm {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, row: &[Lanes], output: &mut [Lanes]) {
        const EPSILON: f32 = 1e-5;
        let (mut sums, mut squares) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
        for lanes in row {
            sums += f32x16::load_array_ref(simd, lanes);
        }
        let inverse_width = 1.0 / (row.len() * LANE_COUNT) as f32;
        let mean = sums.reduce_sum() * inverse_width;
        for lanes in row {
            let deviations = f32x16::load_array_ref(simd, lanes) - mean;
            squares += deviations * deviations;
        }
        let scale = (squares.reduce_sum() * inverse_width + EPSILON).sqrt().recip();
        for (((output, lanes), &weight), &bias) in output.iter_mut().zip(row).zip(&self.weight).zip(&self.bias) {
            let standardized = (f32x16::load_array_ref(simd, lanes) - mean) * scale;
            (standardized * f32x16::load_array(simd, weight) + f32x16::load_array(simd, bias)).store_array(output);
        }
    }
}

impl QuantizedMatrix {
    /// Replaces the matrix. `width` is a multiple of [`LANE_COUNT`], and `max_norm` is from [`compute_max_input_norm`].
    pub fn load(&mut self, rows: &[f32], width: usize, activation: Activation, max_norm: f32) {
        self.values.resize(rows.len(), 0);
        let (rows, row_length) = (rows.as_chunks().0, width / LANE_COUNT);
        dispatch!(Level::new(), simd => self.quantize(simd, rows, row_length, activation, max_norm));
    }

    /// Each pass is over all the rows, so that the latencies of their reductions overlap.
    #[inline(always)]
    fn quantize<S: Simd>(&mut self, simd: S, rows: &[Lanes], row_length: usize, activation: Activation, max_norm: f32) {
        let Self { values, scales, normalized } = self;
        let (rows, minimum) = match activation {
            Activation::Identity => (rows, f32::MIN),
            Activation::Relu => (rows, 0.0),
            Activation::Norm(norm) => {
                normalized.resize(rows.len(), [0.0; LANE_COUNT]);
                for (row, output) in rows.chunks(row_length).zip(normalized.chunks_mut(row_length)) {
                    norm.apply(simd, row, output);
                }
                (&normalized[..], f32::MIN)
            }
        };
        scales.clear();
        for row in rows.chunks(row_length) {
            let (magnitude, norm) = measure_row(simd, row, minimum);
            scales.push((magnitude / f32::from(i8::MAX)).max(norm / max_norm).max(f32::EPSILON));
        }
        let byte_rows = values.as_chunks_mut::<LANE_COUNT>().0.chunks_mut(row_length);
        for ((bytes, row), scale) in byte_rows.zip(rows.chunks(row_length)).zip(scales) {
            let inverse_scale = scale.recip();
            for (bytes, lanes) in bytes.iter_mut().zip(row) {
                let levels = f32x16::load_array_ref(simd, lanes).max(minimum) * inverse_scale;
                let (low, high) = (levels + (f32::from(ZERO_POINT) + 0.5)).to_int::<i32x16<S>>().split();
                let (low, high) = low.saturating_narrow(high).bitcast::<u16x16<S>>().split();
                low.narrow(high).store_array(bytes);
            }
        }
    }
}
