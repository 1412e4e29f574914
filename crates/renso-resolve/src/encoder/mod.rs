//! The context encoder: a transformer over base phrases, run on consecutive windows of a document.
//!
//! `scripts/encoder/network.py` defines the same network for training.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod embeddings;
mod features;
mod frame_embedding;
mod lanes;
mod linear;
mod network;
mod output;
mod pair_features;
#[cfg(test)]
mod parity_tests;
mod quantization;
mod session;
mod weights;
mod window;

pub use features::{FEATURE_COUNT, PhraseInput, extract_document_inputs};
pub use frame_embedding::{PROJECTION_TENSOR, ProjectionExample};
pub(crate) use session::Session;
pub(crate) use window::{MAX_TARGETS, WindowPlanner};
