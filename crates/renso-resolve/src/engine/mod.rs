//! The engines, each of which selects and scores the candidates of a slot in its own way.

mod antecedents;
mod baseline;
mod beam;
mod generative;
mod hybrid;
mod interface;

use renso_lexicon::Lexicon;

use self::baseline::{BaselineEngine, Strategy};
use self::generative::GenerativeEngine;
use self::hybrid::HybridEngine;
pub use self::interface::{AnaphorLinks, EngineParameters, ScoringEngine};
use crate::context::DocumentContext;
use crate::encoder::Session;
use crate::{Engine, Weights};

/// What an engine may need besides the document.
pub struct EngineInputs<'a> {
    pub weights: &'a Weights,
    pub lexicon: Lexicon,
    pub session: &'a mut Session,
    /// By base phrase, whether its word is hidden from the encoder.
    pub masked: &'a [bool],
    /// An observer needs every candidate, with the weights behind its score.
    pub is_observed: bool,
}

pub fn create_engine<'a>(context: &'a DocumentContext<'a>, inputs: EngineInputs<'a>) -> Box<dyn ScoringEngine + 'a> {
    let EngineInputs { weights, lexicon, session, masked, is_observed } = inputs;
    let create_generative = || GenerativeEngine::new(context, weights, is_observed);
    let strategy = match context.settings.engine {
        Engine::Hybrid => return Box::new(HybridEngine::new(context, weights, session, masked, is_observed)),
        Engine::Generative => return Box::new(create_generative()),
        Engine::Salience => Strategy::Salience,
        Engine::Random => Strategy::create_random(context.document, context.settings.seed),
        Engine::Murata => Strategy::Murata(lexicon),
    };
    Box::new(BaselineEngine::new(context, create_generative(), strategy))
}
