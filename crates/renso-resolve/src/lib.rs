//! Resolves associative and zero anaphora together.
//!
//! The decoder processes each sentence from its end. For each noun and predicate, an [`Engine`] gives every candidate
//! of every slot a few named log scores ([`Term`]s), and the decoder assigns the slots jointly. A [`Resolver`] is
//! immutable and shared, and each thread has its own [`Worker`].

#![deny(missing_docs)]

mod adaptation;
mod assignment;
mod case_frames;
mod config;
mod context;
mod decoder;
pub mod demonstrative;
mod diagnostics;
mod discourse;
pub mod encoder;
mod engine;
mod error;
mod explanation;
mod factors;
mod feature_tables;
mod long_text;
mod mention;
mod null_features;
mod omitted_features;
mod partial_scores;
mod resolver;
mod salience;
mod slot;
mod topic;
#[cfg(feature = "train")]
pub mod train;
mod weights;
mod worker;

pub use renso_doc::Term;

pub use crate::config::{Ablation, Engine, InvalidSetting, ModelSize, Settings, ZeroAnaphora, validate_unit_interval};
pub use crate::diagnostics::BridgingCandidates;
pub use crate::error::Error;
pub use crate::resolver::Resolver;
pub use crate::weights::Weights;
pub use crate::worker::Worker;

/// The indices of the bits that are set, lowest first.
fn iter_set_bits(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
