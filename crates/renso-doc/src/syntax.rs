//! Queries about a base phrase's dependencies, neighbours and links.

use std::collections::BTreeSet;

use crate::{Annotation, Demonstrative, Document, Link, Relation};

impl Document {
    /// Whether the base phrase carries は, alone or after a case particle.
    pub fn is_topic(&self, base_phrase: usize) -> bool {
        let mut words = self.function_words(base_phrase).iter().rev();
        words.find(|word| !word.tag.pos.is_punctuation()).is_some_and(|word| &self[word.surface] == "は")
    }

    /// Whether another base phrase follows in the same phrase.
    #[inline]
    pub fn is_inside_compound(&self, base_phrase: usize) -> bool {
        base_phrase + 1 < self.phrases[self.base_phrases[base_phrase].phrase].base_phrases.end
    }

    /// Whether the base phrase is the last of its sentence.
    #[inline]
    pub fn ends_sentence(&self, base_phrase: usize) -> bool {
        base_phrase + 1 == self.sentences[self.base_phrases[base_phrase].sentence].base_phrases.end
    }

    /// Whether one of the two base phrases depends on the other.
    #[inline]
    pub fn are_attached(&self, a: usize, b: usize) -> bool {
        self.base_phrases[a].parent == Some(b) || self.base_phrases[b].parent == Some(a)
    }

    /// Whether the link has no direct dependency between its anaphor and its referent.
    pub fn is_implicit(&self, link: &Link) -> bool {
        !link.referent.phrase().is_some_and(|antecedent| self.are_attached(link.anaphor, antecedent))
    }

    /// The first base phrase of the compound that ends in this one.
    pub fn compound_start(&self, base_phrase: usize) -> usize {
        // Longer runs are lists or noise, and quoting each in full would take quadratic space.
        const MAX_COMPOUND_LENGTH: usize = 8;
        let first = self.phrases[self.base_phrases[base_phrase].phrase].base_phrases.start;
        let joins =
            |&index: &usize| self.base_phrase_view(index).joins_within(&self.base_phrase_view(index + 1), base_phrase);
        (first..base_phrase).rev().take(MAX_COMPOUND_LENGTH - 1).take_while(joins).last().unwrap_or(base_phrase)
    }

    /// The base phrases that この, その or あの modifies, in text order.
    pub fn demonstrative_heads(&self) -> BTreeSet<usize> {
        let is_determiner = |index: &usize| matches!(&self[self.words(*index)[0].surface], "この" | "その" | "あの");
        (0..self.base_phrases.len()).filter(is_determiner).filter_map(|index| self.base_phrases[index].parent).collect()
    }

    /// The anaphora type of a base phrase under この, その or あの.
    pub fn demonstrative(&self, anaphor: usize) -> Option<&Demonstrative> {
        self.demonstratives
            .binary_search_by_key(&anaphor, |demonstrative| demonstrative.anaphor)
            .ok()
            .map(|index| &self.demonstratives[index])
    }

    /// The relation tags of one base phrase.
    pub fn annotations_of(&self, anaphor: usize) -> &[Annotation] {
        let rest = &self.annotations[self.annotations.partition_point(|tag| tag.anaphor < anaphor)..];
        &rest[..rest.partition_point(|tag| tag.anaphor == anaphor)]
    }

    /// The links of one base phrase.
    pub fn links_of(&self, anaphor: usize) -> &[Link] {
        let rest = &self.links[self.links.partition_point(|link| link.anaphor < anaphor)..];
        &rest[..rest.iter().take_while(|link| link.anaphor == anaphor).count()]
    }

    /// Returns the coreference link of one base phrase, even if it was filtered.
    pub(crate) fn find_coreference_link(&self, anaphor: usize) -> Option<&Link> {
        let index = self.filtered_links.binary_search_by_key(&anaphor, |link| link.anaphor);
        let filtered = index.ok().map(|index| &self.filtered_links[index]);
        filtered.or_else(|| self.links_of(anaphor).iter().find(|link| link.relation == Relation::Coreference))
    }

    /// Returns the result of [`find_coreference_link`](Self::find_coreference_link) for every base phrase.
    pub(crate) fn index_coreference_links(&self) -> Vec<Option<&Link>> {
        let mut links = vec![None; self.base_phrases.len()];
        for link in self.filtered_links.iter().chain(&self.links).filter(|link| link.relation == Relation::Coreference)
        {
            links.get_mut(link.anaphor).map(|indexed| indexed.get_or_insert(link));
        }
        links
    }

    /// Removes the links and demonstratives below `min_probability`. No entity or name changes.
    pub fn filter_by_probability(&mut self, min_probability: f32) {
        let removed = self.links.extract_if(.., |link| link.probability < min_probability);
        self.filtered_links.extend(removed.filter(|link| link.relation == Relation::Coreference));
        self.filtered_links.sort_by_key(|link| link.anaphor);
        self.demonstratives.retain(|demonstrative| demonstrative.probability >= min_probability);
    }

    /// Removes all links, including the filtered ones that still join entities.
    pub fn clear_links(&mut self) {
        self.links.clear();
        self.filtered_links.clear();
    }
}
