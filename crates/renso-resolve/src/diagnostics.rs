//! Views of the decoder's candidates, for the experiments of the two papers.

use std::collections::BTreeMap;

use renso_doc::{Document, Link, Referent, Relation};
use renso_lexicon::bunrui::Bunrui;
use renso_parse::Given;

use crate::context::AnaphorContext;
use crate::decoder::{DecoderOutput, SlotObserver};
use crate::demonstrative::{Anaphor, LexicalResources};
use crate::slot::Slot;
use crate::worker::DecodeRequest;
use crate::{Engine, Error, Settings, Worker};

/// By base phrase: the candidates for its ノ, and whether it has a frame.
#[derive(Default)]
pub struct BridgingCandidates(pub BTreeMap<usize, (Vec<Referent>, bool)>);

impl SlotObserver for BridgingCandidates {
    fn record_slot(&mut self, context: &AnaphorContext, slot: &Slot) {
        if slot.relation == Relation::No {
            let referents = slot.candidates.iter().filter_map(|candidate| candidate.referent).collect();
            let has_frame = slot.candidates.iter().any(|candidate| candidate.frame.is_some());
            self.0.insert(context.anaphor, (referents, has_frame));
        }
    }
}

impl Worker<'_> {
    /// Links a parsed document with the hybrid engine, and extracts the features of its この, その and あの phrases.
    pub fn extract_demonstratives(
        &mut self,
        document: &mut Document,
        given: Given,
        input_links: &[Link],
        bunrui: Option<&Bunrui>,
    ) -> Result<Vec<Anaphor>, Error> {
        let request = DecodeRequest::new(document, given, input_links, Settings::new(Engine::Hybrid));
        let DecoderOutput { links, posteriors, mentions, .. } = self.decode(request, None)?;
        document.links = links;
        let resources = LexicalResources { lexicon: self.resolver.lexicon, bunrui };
        let extract = |(&phrase, posteriors)| Anaphor::new(document, &mentions, phrase, posteriors, resources);
        Ok(posteriors.iter().map(extract).collect())
    }

    /// The candidates that [`link`](Self::link) would score for the ノ of each noun, before beam pruning.
    pub fn collect_bridging_candidates(
        &mut self,
        document: &Document,
        given: Given,
        input_links: &[Link],
        settings: Settings,
    ) -> Result<BridgingCandidates, Error> {
        let mut candidates = BridgingCandidates::default();
        self.decode(DecodeRequest::new(document, given, input_links, settings), Some(&mut candidates))?;
        Ok(candidates)
    }
}
