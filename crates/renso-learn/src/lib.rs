//! The classifier of the analyser: a multilayer perceptron over hashed features.
//!
//! A candidate is a bag of hashed features. Their embeddings are summed, passed through a ReLU and projected to one
//! score per label, so the network learns feature conjunctions while reading one or two cache lines per feature.
//!
//! The Cargo feature `train` adds training.

#![deny(missing_docs)]

mod features;
mod math;
mod mlp;
#[cfg(feature = "train")]
mod train;

pub use features::{Features, combine_hashes, hash};
pub use math::{argmax, softmax};
pub use mlp::{Activations, ArchivedNetwork, Batch, EmbeddingSum, Network};
#[cfg(feature = "train")]
pub use train::{Examples, TrainingConfig};
