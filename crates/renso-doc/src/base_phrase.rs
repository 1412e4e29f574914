//! A base phrase split into content and function words, and the properties that follow from them.

use std::ops::Range;

use crate::{DependencyType, Document, Marker, Morpheme, Pos};

/// The voice of a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    /// No voice suffix.
    Active,
    /// With れる or られる.
    Passive,
    /// With せる or させる.
    Causative,
}

/// A base phrase split into content and function words. Reuse one view to query several properties.
#[derive(Clone, Copy)]
pub struct BasePhraseView<'a> {
    /// The document of the base phrase.
    pub document: &'a Document,
    /// The index in [`Document::base_phrases`].
    pub base_phrase: usize,
    /// As [`Document::content`]. Never empty.
    pub content: &'a [Morpheme],
    /// The morphemes after the content.
    pub function_words: &'a [Morpheme],
}

/// The properties of a base phrase that take a loop over its words, for passes that would each compute them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BasePhraseSummary {
    /// As [`Document::content`].
    pub content: Range<usize>,
    /// The length of [`BasePhraseView::function_words`].
    pub function_word_count: usize,
    /// As [`BasePhraseView::marker`].
    pub marker: Marker,
    /// As [`BasePhraseView::is_nominal`].
    pub is_nominal: bool,
    /// As [`BasePhraseView::is_predicate`].
    pub is_predicate: bool,
    /// The negation of [`BasePhraseView::is_inside_compound`].
    pub ends_phrase: bool,
}

impl BasePhraseSummary {
    /// Summarises the base phrase at index `base_phrase`.
    #[inline(always)]
    pub fn new(document: &Document, base_phrase: usize) -> Self {
        let view = document.base_phrase_view(base_phrase);
        let end = document.base_phrases[base_phrase].morphemes.end - view.function_words.len();
        let (is_nominal, is_predicate) = (view.is_nominal(), view.is_predicate());
        Self {
            content: end - view.content.len()..end,
            function_word_count: view.function_words.len(),
            marker: view.find_marker(is_predicate),
            is_nominal,
            is_predicate,
            ends_phrase: !view.is_inside_compound(),
        }
    }

    /// Returns the view of the base phrase that this summarises.
    #[inline]
    pub fn get_view<'a>(&self, document: &'a Document, base_phrase: usize) -> BasePhraseView<'a> {
        let words = &document.morphemes[self.content.start..self.content.end + self.function_word_count];
        let (content, function_words) = words.split_at(self.content.len());
        BasePhraseView { document, base_phrase, content, function_words }
    }
}

#[inline(always)]
fn find_content_range(words: &[Morpheme]) -> Range<usize> {
    let pos = |index: usize| words[index].tag.pos;
    // Most base phrases start with their only content word. One test for that is easier to predict than the loops.
    if let [first, ..] = words {
        let second = words[usize::from(words.len() > 1)].tag.pos;
        let may_continue = (words.len() > 1) & (second.is_nominal_suffix() | second.is_noun());
        if !(first.tag.pos.is_punctuation() | first.tag.pos.is_prefix() | may_continue) {
            return 0..1;
        }
    }
    let start = (0..words.len()).find(|&index| !pos(index).is_punctuation()).unwrap_or(0);
    // A symbol that takes a particle, as in 🍣を, is the content.
    if start > 0 && pos(start).is_particle() && pos(start - 1) == Pos::Symbol {
        return start - 1..start;
    }
    let head = (start..words.len()).find(|&index| !pos(index).is_prefix()).unwrap_or(start);
    let continues = |index: usize| {
        pos(index).is_nominal_suffix() || (pos(head).is_noun() && pos(index).is_noun() && pos(index) != Pos::FormalNoun)
    };
    start..(head + 1..words.len()).find(|&index| !continues(index)).unwrap_or(words.len())
}

impl Document {
    /// The morphemes that carry a base phrase's meaning: its content word with prefixes and nominal suffixes.
    #[inline]
    pub fn content(&self, base_phrase: usize) -> Range<usize> {
        let (first, within) =
            (self.base_phrases[base_phrase].morphemes.start, find_content_range(self.words(base_phrase)));
        first + within.start..first + within.end
    }

    /// Splits a base phrase into content and function words.
    #[inline(always)]
    pub fn base_phrase_view(&self, base_phrase: usize) -> BasePhraseView<'_> {
        let words = self.words(base_phrase);
        let content = find_content_range(words);
        BasePhraseView { document: self, base_phrase, function_words: &words[content.end..], content: &words[content] }
    }

    /// The last morpheme of [`content`](Self::content).
    pub fn head(&self, base_phrase: usize) -> &Morpheme {
        self.base_phrase_view(base_phrase).head()
    }

    /// The morphemes after the content.
    pub fn function_words(&self, base_phrase: usize) -> &[Morpheme] {
        self.base_phrase_view(base_phrase).function_words
    }

    /// Whether the base phrase names something, with or without a copula.
    pub fn is_nominal(&self, base_phrase: usize) -> bool {
        self.base_phrase_view(base_phrase).is_nominal()
    }

    /// Whether the base phrase inflects: a verb, an adjective, or a noun with する or a copula.
    pub fn is_predicate(&self, base_phrase: usize) -> bool {
        self.base_phrase_view(base_phrase).is_predicate()
    }

    /// As [`BasePhraseView::voice`].
    pub fn voice(&self, base_phrase: usize) -> Voice {
        self.base_phrase_view(base_phrase).voice()
    }

    /// As [`BasePhraseView::marker`].
    pub fn marker(&self, base_phrase: usize) -> Marker {
        self.base_phrase_view(base_phrase).marker()
    }
}

impl<'a> BasePhraseView<'a> {
    /// The last morpheme of the content.
    #[inline]
    pub fn head(&self) -> &'a Morpheme {
        &self.content[self.content.len() - 1]
    }

    /// Whether it names something, with or without a copula.
    #[inline]
    pub fn is_nominal(&self) -> bool {
        let pos = self.head().tag.pos;
        let derived = |next: &Morpheme| next.tag.pos == Pos::Verb || next.tag.pos.is_predicate_suffix();
        (pos.is_noun() || pos.is_nominal_suffix()) && !self.function_words.first().is_some_and(derived)
    }

    /// Whether it inflects: a verb, an adjective, or a noun with する or a copula.
    #[inline]
    pub fn is_predicate(&self) -> bool {
        matches!(self.head().tag.pos, Pos::Verb | Pos::Adjective)
            || self.function_words.iter().any(|word| word.tag.conjugation != 0)
    }

    /// As [`Document::is_inside_compound`].
    #[inline]
    pub fn is_inside_compound(&self) -> bool {
        self.document.is_inside_compound(self.base_phrase)
    }

    /// Whether it forms a compound with `next`, the following base phrase of the same phrase.
    #[inline]
    pub fn joins(&self, next: &Self) -> bool {
        self.joins_within(next, next.base_phrase)
    }

    /// As [`joins`](Self::joins), in a compound that ends at index `last`.
    #[inline]
    pub(crate) fn joins_within(&self, next: &Self, last: usize) -> bool {
        let part = &self.document.base_phrases[self.base_phrase];
        part.dependency_type == DependencyType::Dependency
            && part.parent.is_none_or(|parent| parent <= last)
            && self.function_words.iter().all(|word| word.tag.pos == Pos::Symbol || word.tag.pos.is_predicate_suffix())
            && next.content.len() + next.function_words.len() == self.document.words(next.base_phrase).len()
    }

    /// The base phrase before it, if the two are parts of one compound.
    #[inline]
    pub fn previous_in_compound(&self) -> Option<Self> {
        let before = self.base_phrase.checked_sub(1).filter(|&before| self.document.is_inside_compound(before))?;
        Some(self.document.base_phrase_view(before)).filter(|before| before.joins(self))
    }

    /// The voice that the last voice suffix marks.
    pub fn voice(&self) -> Voice {
        let suffixes = self.function_words.iter().filter(|word| word.tag.pos == Pos::VerbalSuffix);
        suffixes.fold(Voice::Active, |voice, suffix| match &self.document[suffix.lemma] {
            "れる" | "られる" => Voice::Passive,
            "せる" | "させる" => Voice::Causative,
            _ => voice,
        })
    }

    /// The marker of the final particles, or else the kind of the base phrase.
    #[inline]
    pub fn marker(&self) -> Marker {
        self.find_marker(self.is_predicate())
    }

    #[inline(always)]
    fn find_marker(&self, is_predicate: bool) -> Marker {
        match if is_predicate { None } else { self.particle() } {
            Some(marker) => marker,
            None if self.is_inside_compound() => Marker::Compound,
            None if is_predicate => Marker::Predicate,
            None => Marker::Bare,
        }
    }

    /// What the closing particles mark, if there are any.
    #[inline]
    fn particle(&self) -> Option<Marker> {
        let mut result = None;
        for word in self.function_words.iter().rev().filter(|word| !word.tag.pos.is_punctuation()) {
            if !word.tag.pos.is_particle() {
                break;
            }
            let marker = classify_particle(&self.document[word.surface]);
            // The case particle decides in には, but の does in への.
            if result.is_none_or(|later| marker.case().is_some() && later != Marker::No) {
                result = Some(marker);
            }
        }
        result
    }
}

#[inline]
fn classify_particle(surface: &str) -> Marker {
    /// Indexed by the low bits of a hiragana's last two bytes. A table avoids unpredictable branches.
    const BY_HIRAGANA: [Marker; 128] = {
        let (mut table, mut index) = ([Marker::OtherParticle; 128], 0);
        while index < Marker::ALL.len() {
            if let &[0xe3, second, third] = Marker::ALL[index].name().as_bytes() {
                table[get_table_index(second, third)] = Marker::ALL[index];
            }
            index += 1;
        }
        table
    };
    const fn get_table_index(second: u8, third: u8) -> usize {
        ((second & 1) << 6 | third & 0x3f) as usize
    }
    match *surface.as_bytes() {
        [0xe3, second @ (0x81 | 0x82), third] => BY_HIRAGANA[get_table_index(second, third)],
        _ => Marker::from_name(surface).unwrap_or(Marker::OtherParticle),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn particle_table_agrees_with_marker_names() {
        for surface in ('\u{3000}'..='\u{3100}').map(String::from).chain(["から".into(), "まで".into()]) {
            assert_eq!(classify_particle(&surface), Marker::from_name(&surface).unwrap_or(Marker::OtherParticle));
        }
    }
}
