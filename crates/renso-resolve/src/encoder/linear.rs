//! Linear layers with 8-bit products.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};
use rten_gemm::{GemmError, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_tensor::NdTensorView;

#[cfg(target_arch = "x86_64")]
use super::avx2;
use super::lanes::{LANE_COUNT, Lanes};
use super::quantization::{Activation, QuantizedMatrix, ZERO_POINT, compute_max_input_norm};

pub type Products = [i32; LANE_COUNT];

thread_local!(static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new());

/// Weights in the layout of the kernel that multiplies them. The kernels give the same products.
enum PackedWeights {
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::PackedWeights),
    Library(PackedBMatrix<i8>),
}

impl PackedWeights {
    fn new(rows: &[&[i8]]) -> Self {
        #[cfg(target_arch = "x86_64")]
        if !is_x86_feature_detected!("avx512vnni")
            && let Some(avx2) = Level::new().as_avx2()
        {
            return Self::Avx2(avx2::PackedWeights::new(avx2, rows));
        }
        Self::pack_for_library(rows)
    }

    fn pack_for_library(rows: &[&[i8]]) -> Self {
        let (shape, mut values) = ([rows.len().next_multiple_of(LANE_COUNT), rows[0].len()], rows.concat());
        values.resize(shape[0] * shape[1], 0);
        Self::Library(GEMM.with(|gemm| gemm.prepack_b(NdTensorView::from_data(shape, &values[..]).transposed())))
    }
}

/// Its outputs are padded with zeros to a multiple of [`LANE_COUNT`].
pub struct Linear {
    weights: PackedWeights,
    input_width: usize,
    max_input_norm: f32,
    /// By output.
    scales: Vec<Lanes>,
    bias: Vec<Lanes>,
}

/// Scratch space for [`Linear::apply`].
#[derive(Default)]
pub struct LinearBuffers {
    inputs: QuantizedMatrix,
    #[cfg(target_arch = "x86_64")]
    blocks: Vec<avx2::Block>,
    products: Vec<Products>,
}

impl Linear {
    /// `rows` has each output's weights, of at most 7 bits. Their length is a multiple of [`LANE_COUNT`].
    pub fn new(rows: &[&[i8]], scales: &[f32], bias: &[f32]) -> Self {
        Self {
            weights: PackedWeights::new(rows),
            input_width: rows[0].len(),
            max_input_norm: compute_max_input_norm(rows),
            scales: bytemuck::pod_collect_to_vec(scales),
            bias: bytemuck::pod_collect_to_vec(bias),
        }
    }

    pub fn get_output_width(&self) -> usize {
        self.bias.len() * LANE_COUNT
    }

    /// Applies `activation` and then this layer to `rows`. Returns the part of `output` that holds the result.
    pub fn apply<'a>(
        &self,
        rows: &[f32],
        activation: Activation,
        buffers: &mut LinearBuffers,
        output: &'a mut Vec<f32>,
    ) -> Result<&'a [f32], GemmError> {
        buffers.inputs.load(rows, self.input_width, activation, self.max_input_norm);
        let QuantizedMatrix { values, scales, .. } = &buffers.inputs;
        let length = scales.len() * self.get_output_width();
        // The buffers never shrink, since growing them again would write zeros that are not needed.
        output.resize(length.max(output.len()), 0.0);
        let (output_lanes, panel_count) = (output[..length].as_chunks_mut().0, self.bias.len());
        match &self.weights {
            #[cfg(target_arch = "x86_64")]
            PackedWeights::Avx2(weights) => weights.multiply(
                values,
                &mut buffers.blocks,
                #[inline(always)]
                |avx2, first_row, panel, products| {
                    let (row_scales, output) =
                        (&scales[first_row..][..products.len()], &mut output_lanes[first_row * panel_count..]);
                    self.dequantize(avx2, panel, products.iter(), row_scales, output);
                },
            ),
            PackedWeights::Library(weights) => {
                buffers.products.resize(output_lanes.len().max(buffers.products.len()), [0; LANE_COUNT]);
                let products = &mut buffers.products[..output_lanes.len()];
                let inputs =
                    GemmInputA::Unpacked(NdTensorView::from_data([scales.len(), self.input_width], &values[..]));
                let zero_point = &vec![ZERO_POINT; scales.len()];
                let options = GemmOptions { a_quant: Some(QuantParams { zero_point }), ..Default::default() };
                GEMM.with(|gemm| gemm.gemm(products.as_flattened_mut(), inputs, GemmInputB::Packed(weights), options))?;
                dispatch!(Level::new(), simd => for panel in 0..panel_count {
                    let panel_products = products.iter().skip(panel).step_by(panel_count);
                    self.dequantize(simd, panel, panel_products, scales, output_lanes);
                });
            }
        }
        Ok(&output[..length])
    }

    /// Writes one panel of [`LANE_COUNT`] outputs in each of the first rows of `output`.
    #[inline(always)]
    fn dequantize<'a, S: Simd>(
        &self,
        simd: S,
        panel: usize,
        products: impl Iterator<Item = &'a Products>,
        row_scales: &[f32],
        output: &mut [Lanes],
    ) {
        let (scales, bias) = (f32x16::load_array(simd, self.scales[panel]), f32x16::load_array(simd, self.bias[panel]));
        for (row, (products, &row_scale)) in products.zip(row_scales).enumerate() {
            let products: f32x16<S> = i32x16::load_array_ref(simd, products).to_float();
            (products * (scales * row_scale) + bias).store_array(&mut output[row * self.bias.len() + panel]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply_layer(layer: &Linear, rows: &[f32]) -> Vec<f32> {
        layer.apply(rows, Activation::Identity, &mut LinearBuffers::default(), &mut Vec::new()).unwrap().to_vec()
    }

    #[test]
    fn approximates_the_exact_product() {
        const WIDTH: usize = 2 * LANE_COUNT;
        let mut random = fastrand::Rng::with_seed(1);
        let weights = [(); 3].map(|()| [(); WIDTH].map(|()| random.i8(-63..64)));
        let (scales, bias) = ([0.01, 0.02, 0.03], [1.0, 2.0, 3.0]);
        let layer = Linear::new(&weights.each_ref().map(|row| &row[..]), &scales, &bias);
        // A row around zero, a positive row, a negative row, and a row of zeros.
        let rows = [(1.0, -0.5), (1.0, 0.0), (-1.0, 0.0), (0.0, 0.0)]
            .map(|(scale, shift)| [(); WIDTH].map(|()| scale * random.f32() + shift));
        for (row, outputs) in rows.iter().zip(apply_layer(&layer, rows.as_flattened()).chunks(LANE_COUNT)) {
            for (index, (weights, actual)) in weights.iter().zip(outputs).enumerate() {
                let product: f32 = row.iter().zip(weights).map(|(x, &weight)| x * f32::from(weight)).sum();
                assert!((product * scales[index] + bias[index] - actual).abs() < 0.06);
            }
        }
    }

    #[test]
    fn the_selected_kernel_equals_the_library_on_the_largest_sums() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let (width, output_count) = (LANE_COUNT * random.usize(1..14), random.usize(1..40));
            let min_magnitude = random.i8(0..64);
            let mut draw_weight = || random.i8(min_magnitude..64) * if random.bool() { 1 } else { -1 };
            let weights = Vec::from_iter(std::iter::repeat_with(&mut draw_weight).take(width * output_count));
            let weight_rows = Vec::from_iter(weights.chunks(width));
            // An input that is parallel to an output's weights attains the bound on their partial sums.
            let mut rows = Vec::new();
            for _ in 0..random.usize(1..20) {
                let (parallel, factor) = (weight_rows[random.usize(..output_count)], random.f32() - 0.5);
                rows.extend(parallel.iter().map(|&weight| factor * f32::from(weight)));
            }
            let mut layer = Linear::new(&weight_rows, &vec![1.0; output_count], &vec![0.5; output_count]);
            let actual = apply_layer(&layer, &rows);
            layer.weights = PackedWeights::pack_for_library(&weight_rows);
            assert_eq!(actual, apply_layer(&layer, &rows), "width {width}, {output_count} outputs");
        }
    }
}
