//! The bundled sample: short texts of many genres, which a model wrote for this purpose.

use std::collections::{BTreeMap, BTreeSet};

use renso_doc::{Document, Referent, Relation};
use renso_parse::Given;

use super::{AnnotatedDocument, map_with_workers};
use crate::{Engine, Error, ModelSize, Resolver, Settings};

/// Lines alternate between anchors and the texts that measure change, which training must not have seen.
const SAMPLE: &str = include_str!("sample.txt");

pub fn create_anchor_documents() -> Vec<AnnotatedDocument> {
    SAMPLE.lines().step_by(2).map(|text| AnnotatedDocument::Partial(Document::new("", text), Vec::new())).collect()
}

/// The hybrid engine's links on a bundled sample of general text.
pub struct SampleLinks(
    /// From a text's index, the end of an anaphor and a relation to the referent, whose index is also a byte offset.
    BTreeMap<(usize, usize, Relation), Referent>,
);

impl SampleLinks {
    /// Resolves the sample.
    pub fn resolve(resolver: &Resolver, model_size: ModelSize) -> Result<Self, Error> {
        let texts: Vec<_> = SAMPLE.lines().enumerate().skip(1).step_by(2).collect();
        let links = map_with_workers(resolver, &texts, |worker, &(index, text)| {
            let mut document = Document::new("", text);
            worker.resolve(&mut document, Given::Text, Settings { model_size, ..Settings::new(Engine::Hybrid) })?;
            // A refitted analyser may number the base phrases differently.
            let get_end = |phrase| document.span(document.content(phrase)).end;
            let links = document.links.iter().map(|link| {
                let referent = link.referent.phrase().map_or(link.referent, |phrase| Referent::Phrase(get_end(phrase)));
                ((index, get_end(link.anaphor), link.relation), referent)
            });
            Ok(links.collect::<Vec<_>>())
        })?;
        Ok(Self(links.into_iter().flatten().collect()))
    }

    /// The number of links.
    pub fn count_links(&self) -> usize {
        self.0.len()
    }

    /// The number of links that `other` adds, removes or gives another referent.
    pub fn count_changes(&self, other: &Self) -> usize {
        let slots: BTreeSet<_> = self.0.keys().chain(other.0.keys()).collect();
        slots.into_iter().filter(|slot| self.0.get(slot) != other.0.get(slot)).count()
    }
}
