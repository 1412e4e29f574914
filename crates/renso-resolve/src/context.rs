//! What the decoder passes to an engine.

use renso_doc::{Document, Link, Referent, Relation};
use renso_parse::Given;

use crate::Settings;
use crate::adaptation::Adaptation;
use crate::case_frames::FrameLookup;
use crate::discourse::Discourse;
use crate::mention::Mention;
use crate::slot::ScoredCandidate;

/// The inputs that stay constant while a document is decoded.
pub struct DocumentContext<'a> {
    pub document: &'a Document,
    pub mentions: &'a [Mention],
    pub frame_lookup: FrameLookup<'a>,
    /// The parser's or the given coreference, and any given arguments, sorted by anaphor.
    pub input_links: &'a [Link],
    pub given: Given,
    pub settings: Settings,
    pub adaptation: &'a Adaptation,
}

impl DocumentContext<'_> {
    pub fn get_input_links(&self, anaphor: usize) -> impl Iterator<Item = &Link> {
        let start = self.input_links.partition_point(|link| link.anaphor < anaphor);
        self.input_links[start..].iter().take_while(move |link| link.anaphor == anaphor)
    }

    pub fn get_input_coreference(&self, anaphor: usize) -> Option<&Link> {
        self.get_input_links(anaphor).find(|link| link.relation == Relation::Coreference)
    }
}

/// One anaphor, with the discourse as far as it has been decoded.
#[derive(Clone, Copy)]
pub struct AnaphorContext<'a> {
    pub document: &'a Document,
    pub mentions: &'a [Mention],
    pub discourse: &'a Discourse,
    pub anaphor: usize,
    /// Whether この, その or あの modifies the anaphor.
    pub is_demonstrative: bool,
    /// Whether the anaphor has an earlier coreferent.
    pub is_coreferent: bool,
}

impl AnaphorContext<'_> {
    /// A candidate with no terms yet.
    #[inline]
    pub fn create_candidate(&self, referent: Option<Referent>) -> ScoredCandidate {
        ScoredCandidate::new(self.document, self.discourse, self.anaphor, referent)
    }
}
