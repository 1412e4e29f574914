//! The immutable models that all workers share.

use renso_frames::Frames;
use renso_lexicon::Lexicon;
use renso_parse::Analyser;

use crate::{Error, Weights};

/// The analyser, case frames and weights. Create a [`Worker`](crate::Worker) for each thread that uses them.
pub struct Resolver {
    pub(crate) analyser: Analyser,
    pub(crate) frames: Vec<Frames>,
    pub(crate) weights: Weights,
    pub(crate) lexicon: Lexicon,
}

impl Resolver {
    /// The bundled models, with these frame files. A word's frames from all the files compete.
    pub fn new(frames: Vec<Frames>) -> Result<Self, Error> {
        Self::with_models(frames, Analyser::bundled()?, Weights::bundled()?)
    }

    /// As [`new`](Self::new), with another analyser and other weights.
    pub fn with_models(frames: Vec<Frames>, analyser: Analyser, weights: Weights) -> Result<Self, Error> {
        Ok(Self { analyser, frames, weights, lexicon: Lexicon::bundled()? })
    }

    /// Replaces the analyser, and returns the previous one.
    pub fn replace_analyser(&mut self, analyser: Analyser) -> Analyser {
        std::mem::replace(&mut self.analyser, analyser)
    }

    /// The morphological analyser and parser.
    pub fn analyser(&self) -> &Analyser {
        &self.analyser
    }

    /// The feature tables and interpolation weights.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }
}
