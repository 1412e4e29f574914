//! A network's dimensions and weights, from the safetensors file that `scripts/encoder/export.py` writes.

use std::sync::OnceLock;

use renso_doc::Relation;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::linear::Linear;
use super::pair_features::{DISTANCE_COUNT, FLAG_COUNT};
use super::quantization::LayerNorm;
use crate::ModelSize;

/// The outputs for the empty slot and the exophors are padded to this width.
pub const SPECIAL_WIDTH: usize = 8;
/// The first sentences of a document each have an embedding. Later sentences share the last.
pub const SENTENCE_POSITION_COUNT: usize = 4;

#[derive(Clone, Debug, thiserror::Error)]
pub enum WeightsError {
    #[error("invalid header: {0}")]
    Header(String),
    #[error("expected a tensor {name} of shape {shape:?}")]
    Tensor { name: String, shape: Vec<usize> },
    #[error("the model has no relation {0}")]
    Relation(&'static str),
}

#[derive(Deserialize)]
pub struct EncoderConfig {
    pub width: usize,
    pub layer_count: usize,
    pub head_count: usize,
    pub ffn_width: usize,
    /// The width of the output layer's queries and keys.
    pub key_width: usize,
    /// In the order of the output layer's rows.
    relations: Vec<String>,
}

impl EncoderConfig {
    /// An anaphor's outputs for one relation: a query, the special candidates' logits, and pair feature weights.
    pub fn anaphor_width(&self) -> usize {
        self.key_width + SPECIAL_WIDTH + FLAG_COUNT + DISTANCE_COUNT
    }
}

pub struct NetworkWeights {
    pub config: EncoderConfig,
    pub input_projection: Linear,
    pub sentence_embeddings: Vec<f32>,
    pub blocks: Vec<Block>,
    pub output_norm: LayerNorm,
    /// The outputs of these two are in the order of [`Relation::ALL`].
    pub anaphor_head: Linear,
    pub antecedent_head: Linear,
}

pub struct Block {
    pub attention_norm: LayerNorm,
    pub qkv_projection: Linear,
    /// By head.
    pub attention_biases: Vec<AttentionBias>,
    pub output_projection: Linear,
    pub ffn_norm: LayerNorm,
    pub ffn_up: Linear,
    pub ffn_down: Linear,
}

/// What one head adds to the attention logit of a pair. The lengths are powers of two, to avoid bounds checks.
pub struct AttentionBias {
    pub by_flags: [f32; 1 << FLAG_COUNT],
    pub by_distance: [f32; DISTANCE_COUNT.next_power_of_two()],
}

impl AttentionBias {
    fn new(weights: &[f32]) -> Self {
        let (by_flag, by_distance) = weights.split_at(FLAG_COUNT);
        Self {
            by_flags: std::array::from_fn(|flags| crate::iter_set_bits(flags as u32).map(|flag| by_flag[flag]).sum()),
            by_distance: std::array::from_fn(|distance| by_distance.get(distance).copied().unwrap_or(0.0)),
        }
    }
}

pub struct TensorFile<'a> {
    bytes: &'a [u8],
    tensors: SafeTensors<'a>,
}

fn create_header_error(cause: impl ToString) -> WeightsError {
    WeightsError::Header(cause.to_string())
}

impl<'a> TensorFile<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, WeightsError> {
        Ok(Self { bytes, tensors: SafeTensors::deserialize(bytes).map_err(create_header_error)? })
    }

    fn read_config(&self) -> Result<EncoderConfig, WeightsError> {
        let (_, header) = SafeTensors::read_metadata(self.bytes).map_err(create_header_error)?;
        let config = header.metadata().as_ref().and_then(|metadata| metadata.get("config"));
        serde_json::from_str(config.map_or("{}", String::as_str)).map_err(create_header_error)
    }

    pub fn get_matrix_shape(&self, name: &str) -> Result<[usize; 2], WeightsError> {
        self.tensors.tensor(name).map_err(create_header_error)?.shape().try_into().map_err(create_header_error)
    }

    pub fn get_bytes(&self, name: &str, dtype: Dtype, shape: &[usize]) -> Result<&'a [u8], WeightsError> {
        let tensor = self.tensors.tensor(name).ok().filter(|tensor| (tensor.dtype(), tensor.shape()) == (dtype, shape));
        Ok(tensor.ok_or_else(|| WeightsError::Tensor { name: name.into(), shape: shape.into() })?.data())
    }

    pub fn get_floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, WeightsError> {
        Ok(bytemuck::pod_collect_to_vec(self.get_bytes(name, Dtype::F32, shape)?))
    }

    fn read_norm(&self, name: &str, width: usize) -> Result<LayerNorm, WeightsError> {
        let [weight, bias] = ["weight", "bias"].map(|kind| self.get_floats(&format!("{name}.{kind}"), &[width]));
        Ok(LayerNorm { weight: bytemuck::pod_collect_to_vec(&weight?), bias: bytemuck::pod_collect_to_vec(&bias?) })
    }

    /// `shape` is the outputs and inputs. The outputs are divided into equal groups, which are taken in `group_order`.
    fn read_linear(
        &self,
        name: &str,
        shape: [usize; 2],
        (group_count, group_order): (usize, &[usize]),
    ) -> Result<Linear, WeightsError> {
        fn reorder<T: Copy>(values: &[T], group_count: usize, order: &[usize]) -> Vec<T> {
            let length = values.len() / group_count;
            order.iter().map(|group| &values[group * length..][..length]).collect::<Vec<_>>().concat()
        }
        let weights: &[i8] = bytemuck::cast_slice(self.get_bytes(&format!("{name}.weight"), Dtype::I8, &shape)?);
        let [scales, bias] = ["weight_scales", "bias"].map(|kind| {
            Ok(reorder(&self.get_floats(&format!("{name}.{kind}"), &shape[..1])?, group_count, group_order))
        });
        let rows = reorder(&Vec::from_iter(weights.chunks(shape[1])), group_count, group_order);
        Ok(Linear::new(&rows, &scales?, &bias?))
    }
}

impl NetworkWeights {
    /// Each size is loaded once for the process, on first use.
    pub fn get_bundled(size: ModelSize) -> Result<&'static Self, WeightsError> {
        static WEIGHTS: [OnceLock<Result<NetworkWeights, WeightsError>>; ModelSize::ALL.len()] =
            [const { OnceLock::new() }; _];
        let bytes: &[u8] = match size {
            // A size that is not bundled selects the largest that is.
            ModelSize::Tiny | ModelSize::Base | ModelSize::Large => renso_store::bundled!("tiny.safetensors"),
        };
        WEIGHTS[size as usize].get_or_init(|| Self::read(bytes)).as_ref().map_err(Clone::clone)
    }

    fn read(bytes: &[u8]) -> Result<Self, WeightsError> {
        let file = TensorFile::new(bytes)?;
        let config @ EncoderConfig { width, layer_count, head_count, ffn_width, .. } = file.read_config()?;
        let read_linear = |name: &str, shape| file.read_linear(name, shape, (1, &[0]));
        let bias_width = FLAG_COUNT + DISTANCE_COUNT;
        let biases = file.get_floats("attention_biases", &[layer_count * head_count, bias_width])?;
        let read_block = |(layer, biases): (usize, &[f32])| {
            let get_name = |module: &str| format!("blocks.{layer}.{module}");
            Ok(Block {
                attention_norm: file.read_norm(&get_name("attention_norm"), width)?,
                qkv_projection: read_linear(&get_name("qkv_projection"), [3 * width, width])?,
                attention_biases: biases.chunks(bias_width).map(AttentionBias::new).collect(),
                output_projection: read_linear(&get_name("output_projection"), [width, width])?,
                ffn_norm: file.read_norm(&get_name("ffn_norm"), width)?,
                ffn_up: read_linear(&get_name("ffn_up"), [ffn_width, width])?,
                ffn_down: read_linear(&get_name("ffn_down"), [width, ffn_width])?,
            })
        };
        let find_relation = |relation: &Relation| {
            config
                .relations
                .iter()
                .position(|name| name == relation.name())
                .ok_or(WeightsError::Relation(relation.name()))
        };
        let order = Relation::ALL.iter().map(find_relation).collect::<Result<Vec<_>, _>>()?;
        let read_head = |name: &str, group_width: usize| {
            let group_count = config.relations.len();
            file.read_linear(name, [group_count * group_width, width], (group_count, &order))
        };
        Ok(Self {
            input_projection: read_linear("input_projection", file.get_matrix_shape("input_projection.weight")?)?,
            sentence_embeddings: file.get_floats("sentence_embeddings", &[SENTENCE_POSITION_COUNT, width])?,
            blocks: biases.chunks(head_count * bias_width).enumerate().map(read_block).collect::<Result<_, _>>()?,
            output_norm: file.read_norm("output_norm", width)?,
            anaphor_head: read_head("relation_head.anaphor", config.anaphor_width())?,
            antecedent_head: read_head("relation_head.antecedent", config.key_width)?,
            config,
        })
    }
}
