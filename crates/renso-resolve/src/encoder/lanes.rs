//! Arithmetic on pairs of base phrases, for several queries at once.
//!
//! The matrices are too small to amortise a library's packing. With one query or one column in each lane, no step needs
//! a sum across lanes, and every processor adds in the same order.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4, f32x16};

pub const LANE_COUNT: usize = 16;
pub type Lanes = [f32; LANE_COUNT];

/// Copies the first `output.len()` columns of each row into one lane. Unused lanes repeat the last row.
///
/// `output.len()` is a multiple of 4.
pub fn transpose(rows: &[f32], stride: usize, scale: f32, output: &mut [Lanes]) {
    let (last_row, width) = (rows.len().div_ceil(stride) - 1, output.len());
    dispatch!(Level::new(), simd => for lane in (0..LANE_COUNT).step_by(4) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|i| rows[(lane + i).min(last_row) * stride..][..width].as_chunks().0);
        for ((((output, &a), &b), &c), &d) in output.as_chunks_mut::<4>().0.iter_mut().zip(a).zip(b).zip(c).zip(d) {
            let (ac_low, ac_high) = f32x4::load_array(simd, a).interleave(c);
            let (bd_low, bd_high) = f32x4::load_array(simd, b).interleave(d);
            let ((first, second), (third, fourth)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
            for (output, column) in output.iter_mut().zip([first, second, third, fourth]) {
                (column * scale).store_slice(&mut output[lane..lane + 4]);
            }
        }
    });
}

/// Adds to each `output[i]` the sum over `j` of `matrix[i * strides[0] + j * strides[1]]` times item `j` of `terms`.
#[inline(always)]
pub fn multiply<'a>(
    terms: impl ExactSizeIterator<Item = &'a Lanes> + Clone,
    matrix: &[f32],
    strides: [usize; 2],
    output: &mut [Lanes],
) {
    // Independent sums hide the latency of addition.
    dispatch!(Level::new(), simd => for (index, output) in output.chunks_mut(6).enumerate() {
        let (terms, matrix) = (terms.clone(), &matrix[6 * index * strides[0]..]);
        match output.len() {
            1 => multiply_rows::<_, 1>(simd, terms, matrix, strides, output),
            2 => multiply_rows::<_, 2>(simd, terms, matrix, strides, output),
            3 => multiply_rows::<_, 3>(simd, terms, matrix, strides, output),
            4 => multiply_rows::<_, 4>(simd, terms, matrix, strides, output),
            5 => multiply_rows::<_, 5>(simd, terms, matrix, strides, output),
            _ => multiply_rows::<_, 6>(simd, terms, matrix, strides, output),
        }
    });
}

#[inline(always)]
fn multiply_rows<'a, S: Simd, const N: usize>(
    simd: S,
    terms: impl ExactSizeIterator<Item = &'a Lanes>,
    matrix: &[f32],
    [row_stride, column_stride]: [usize; 2],
    output: &mut [Lanes],
) {
    let length = terms.len().saturating_sub(1) * column_stride + 1;
    let (mut sums, mut factors) = ([f32x16::splat(simd, 0.0); N], [matrix; N]);
    for i in 0..N {
        (sums[i], factors[i]) = (f32x16::load_array(simd, output[i]), &matrix[i * row_stride..][..length]);
    }
    for (j, term) in terms.enumerate() {
        let term = f32x16::load_array_ref(simd, term);
        for (sum, factors) in sums.iter_mut().zip(&factors) {
            *sum = term.mul_add(factors[j * column_stride], *sum);
        }
    }
    for (sum, output) in sums.iter().zip(&mut output[..N]) {
        sum.store_array(output);
    }
}

/// Replaces each score by `exp(score - maximum)`. Returns each lane's maximum and sum.
pub fn exponentiate(scores: &mut [Lanes]) -> (Lanes, Lanes) {
    dispatch!(Level::new(), simd => {
        let (mut maxima, mut sums) = (f32x16::splat(simd, f32::MIN), f32x16::splat(simd, 0.0));
        for &score in &*scores {
            maxima = maxima.max(score);
        }
        for score in scores {
            let exponentials = exp(f32x16::load_array_ref(simd, score) - maxima);
            exponentials.store_array(score);
            sums += exponentials;
        }
        (maxima.to_array(), sums.to_array())
    })
}

/// For `x` up to 0, to one part in ten thousand: finer than the 8-bit products.
#[inline(always)]
fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // Adding this leaves a small number, rounded, in the low bits.
    const ROUNDING_CONSTANT: f32 = (3 << 22) as f32;
    // Lower powers would lead to subnormal numbers, which are slow.
    let power = x.max(-40.0) * std::f32::consts::LOG2_E;
    let rounded = power + ROUNDING_CONSTANT;
    let rest = power - (rounded - ROUNDING_CONSTANT);
    let mantissa = ((rest * 0.055_172 + 0.242_611) * rest + 0.693_261) * rest + 0.999_928;
    f32x16::from_bits(mantissa.to_bits() + (rounded.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_has_the_documented_precision() {
        for x in (0..4000).map(|step| step as f32 / -100.0) {
            let mut scores = [[x; LANE_COUNT], [0.0; LANE_COUNT]];
            exponentiate(&mut scores);
            assert!((scores[0][0] / x.exp() - 1.0).abs() < 1e-4, "{x}");
        }
    }

    #[test]
    fn transposes_and_repeats_the_last_row() {
        let (rows, mut output) = (Vec::from_iter((0..50).map(|n| n as f32)), [[0.0; LANE_COUNT]; 8]);
        transpose(&rows[2..], 10, 2.0, &mut output);
        assert_eq!(output, std::array::from_fn(|i| std::array::from_fn(|lane| 2.0 * rows[lane.min(4) * 10 + 2 + i])));
    }

    #[test]
    fn multiplies_by_rows_or_by_columns() {
        let matrix: Vec<f32> = (0..49).map(|n| n as f32).collect();
        let terms: Vec<Lanes> = (0..3).map(|j| std::array::from_fn(|lane| (lane * j + 1) as f32)).collect();
        for strides @ [row_stride, column_stride] in [[7, 1], [1, 7]] {
            let mut output = [[1.0; LANE_COUNT]; 7];
            multiply(terms.iter(), &matrix, strides, &mut output);
            let sum = |i: usize, lane: usize| {
                (0..3).map(|j| terms[j][lane] * matrix[i * row_stride + j * column_stride]).sum::<f32>()
            };
            assert_eq!(output, std::array::from_fn(|i| std::array::from_fn(|lane| 1.0 + sum(i, lane))));
        }
    }
}
