//! Sentences, morphemes, base phrases, dependencies, named entities and coreference, each in linear time.
//!
//! An [`Analyser`] is immutable and shared; each thread has its own [`Worker`]. The Cargo feature `train` adds
//! training.

#![deny(missing_docs)]

mod analyser;
mod chars;
mod chunk;
mod coreference;
mod dependency;
mod entity;
mod given;
mod lattice;
mod lexicon;
mod model;
mod passage;
mod ruby;
mod sentence;
pub mod shallow;
#[cfg(feature = "train")]
pub mod train;
mod trie;
mod user_dictionary;
mod word;

pub use analyser::{Analyser, Worker};
pub use given::Given;
pub use model::Model;
pub use passage::{MAX_PASSAGE_BYTES, SplitPassage};
pub use user_dictionary::{InvalidEntry, UserDictionary, UserDictionaryError};
