//! Selects the base phrases of each forward pass.

use std::ops::Range;

use hashbrown::HashMap;
use renso_doc::{Document, Sentence};
use renso_parse::MAX_PASSAGE_BYTES;

use crate::mention::Mention;

/// A document, or a sentence, of up to this many base phrases is one window's targets.
pub const MAX_TARGETS: usize = 128;
/// After the first window, the targets are whole sentences of up to this many base phrases.
const WINDOW_STRIDE: usize = 64;
/// The number of base phrases before the targets that a window includes.
const CONTEXT_LENGTH: usize = 32;
/// From further back, it includes this much of the first sentence, this many mentions of salient entities, and this
/// many nouns that a target repeats.
const MAX_OPENING_LENGTH: usize = 32;
const MAX_SALIENT_MENTIONS: usize = 8;
const MAX_REPEATED_MENTIONS: usize = 24;

/// The base phrases of one forward pass.
#[derive(Clone, Default, PartialEq)]
pub struct Window {
    /// In text order. The targets are the last ones, and the others are context.
    pub phrases: Vec<usize>,
    /// The base phrases that are scored as anaphors.
    pub targets: Range<usize>,
    /// Whether this window follows another of the same run, whose states it may reuse.
    pub is_continuation: bool,
}

/// Plans one document's windows, in order.
pub struct WindowPlanner<'a> {
    document: &'a Document,
    mentions: &'a [Mention],
    /// The base phrases before this one are the document's opening.
    opening_end: usize,
    targets: Range<usize>,
    /// The latest noun with each word, among the first `indexed_count` base phrases.
    latest_by_word: HashMap<u32, usize>,
    indexed_count: usize,
}

impl<'a> WindowPlanner<'a> {
    pub fn new(document: &'a Document, mentions: &'a [Mention]) -> Self {
        // From its third passage on, a document no longer has the analysis of its first sentence.
        let is_opening = |sentence: &&Sentence| document.span(sentence.morphemes.clone()).start < MAX_PASSAGE_BYTES / 2;
        let opening = document.sentences.first().filter(is_opening);
        let opening_end = opening.map_or(0, |sentence| sentence.base_phrases.end.min(MAX_OPENING_LENGTH));
        Self { document, mentions, opening_end, targets: 0..0, latest_by_word: HashMap::new(), indexed_count: 0 }
    }

    pub fn is_in_opening(&self, phrase: usize) -> bool {
        phrase < self.opening_end
    }

    /// The window whose targets begin at `start`, unless the last window has that target.
    ///
    /// `salient` lists earlier mentions, those of the most salient entity first.
    pub fn plan_window(&mut self, start: usize, salient: &[usize]) -> Option<Window> {
        if self.targets.contains(&start) {
            return None;
        }
        let (document, mentions, is_continuation) = (self.document, self.mentions, !self.targets.is_empty());
        self.targets = start..self.find_targets_end(start);
        let context_start = start.saturating_sub(CONTEXT_LENGTH);
        let is_noun = |&phrase: &usize| mentions[phrase].role.is_nominal();
        let unindexed = self.indexed_count..context_start;
        self.latest_by_word.extend(unindexed.filter(is_noun).map(|phrase| (mentions[phrase].word, phrase)));
        self.indexed_count = context_start;

        let salient = salient.iter().copied().filter(|phrase| *phrase < context_start && is_noun(phrase));
        let repeated =
            self.targets.clone().filter_map(|phrase| self.latest_by_word.get(&mentions[phrase].word).copied());
        let distant = salient.take(MAX_SALIENT_MENTIONS).chain(repeated.take(MAX_REPEATED_MENTIONS));
        let mut phrases: Vec<_> = distant.flat_map(|phrase| document.compound_start(phrase)..=phrase).collect();
        phrases.extend((0..self.opening_end.min(context_start)).chain(context_start..self.targets.end));
        phrases.sort_unstable();
        phrases.dedup();
        Some(Window { phrases, targets: self.targets.clone(), is_continuation })
    }

    fn find_targets_end(&self, start: usize) -> usize {
        let sentences = &self.document.sentences[self.document.base_phrases[start].sentence..];
        let limit = if start == 0 { MAX_TARGETS } else { WINDOW_STRIDE };
        let ends = sentences.iter().map(|sentence| sentence.base_phrases.end);
        let end = ends.take_while(|&end| end - start <= limit).last();
        end.unwrap_or(sentences[0].base_phrases.end.min(start + MAX_TARGETS))
    }
}

#[cfg(test)]
mod tests {
    use renso_parse::{Analyser, Given};

    use super::*;
    use crate::mention::collect_mentions;

    #[test]
    fn only_a_sentence_of_the_first_passage_is_the_opening() {
        let analyser = Analyser::bundled().unwrap();
        for (offset, expected) in [(0, true), (MAX_PASSAGE_BYTES / 2, false)] {
            let mut document = Document::new("", " ".repeat(offset) + "港に着いた。");
            analyser.worker().parse(&mut document, Given::Text);
            assert_eq!(WindowPlanner::new(&document, &collect_mentions(&document)).is_in_opening(0), expected);
        }
    }
}
