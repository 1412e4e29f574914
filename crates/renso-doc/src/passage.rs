//! A long text is analysed and written a passage at a time, so that memory does not grow with it.

use std::ops::Range;

use crate::{BasePhrase, Demonstrative, Document, Link, Morpheme, NamedEntity, Phrase, Referent, Sentence, StringRef};

/// Consecutive sentences of a text, preceded by the context sentences that their links may refer to.
#[derive(Clone, Debug)]
pub struct Passage<'a> {
    /// The complete text, with the analysis of only the context and the passage.
    pub document: &'a Document,
    /// The index in `document` of the first sentence after the context.
    pub first_sentence: usize,
    /// The passage's byte range in the text. Each passage starts where the previous one ended.
    pub bytes: Range<usize>,
    /// The index offsets of `document` in the complete analysis.
    pub offsets: PassageOffsets,
}

/// Adding these offsets to the indices of a [`Passage`] gives the indices in the complete analysis.
#[derive(Clone, Copy, Debug, Default)]
pub struct PassageOffsets {
    /// The number of discarded sentences.
    pub sentences: usize,
    /// The number of discarded base phrases.
    pub base_phrases: usize,
}

impl<'a> From<&'a Document> for Passage<'a> {
    /// A whole document as its only passage.
    fn from(document: &'a Document) -> Self {
        Self { document, first_sentence: 0, bytes: 0..document.text.len(), offsets: PassageOffsets::default() }
    }
}

impl<'a> Passage<'a> {
    /// Whether the passage starts the text.
    pub fn is_first(&self) -> bool {
        self.bytes.start == 0
    }

    /// Whether the passage ends the text.
    pub fn is_last(&self) -> bool {
        self.bytes.end == self.document.text.len()
    }

    /// The sentences after the context, with their indices in `document`.
    pub fn sentences(&self) -> impl Iterator<Item = (usize, &'a Sentence)> {
        self.document.sentences.iter().enumerate().skip(self.first_sentence)
    }

    /// The links of the sentences after the context.
    pub fn links(&self) -> &'a [Link] {
        self.skip_context(&self.document.links, |link| link.anaphor)
    }

    /// The demonstratives of the sentences after the context.
    pub fn demonstratives(&self) -> &'a [Demonstrative] {
        self.skip_context(&self.document.demonstratives, |demonstrative| demonstrative.anaphor)
    }

    pub(crate) fn named_entities(&self) -> &'a [NamedEntity] {
        let (all, start) =
            (&self.document.named_entities, self.document.ranges_from_sentence(self.first_sentence).morphemes.start);
        &all[all.partition_point(|entity| entity.morphemes.start < start)..]
    }

    fn skip_context<T>(&self, all: &'a [T], anaphor: impl Fn(&T) -> usize) -> &'a [T] {
        let start = self.document.ranges_from_sentence(self.first_sentence).base_phrases.start;
        &all[all.partition_point(|item| anaphor(item) < start)..]
    }

    /// The offsets of the next passage, whose context is this passage.
    pub fn next_offsets(&self) -> PassageOffsets {
        PassageOffsets {
            sentences: self.offsets.sentences + self.first_sentence,
            base_phrases: self.offsets.base_phrases
                + self.document.ranges_from_sentence(self.first_sentence).base_phrases.start,
        }
    }

    /// Appends the sentences after the context to `target`, which is empty or ends with the preceding sentences.
    ///
    /// Links to antecedents before `target` are dropped, as are the relation tags of a KNP input.
    pub fn append_to(&self, target: &mut Document) {
        let (source, ranges) = (self.document, self.document.ranges_from_sentence(self.first_sentence));
        let morpheme = IndexShift(ranges.morphemes.start, target.morphemes.len());
        let base_phrase = IndexShift(ranges.base_phrases.start, target.base_phrases.len());
        let phrase = IndexShift(ranges.phrases.start, target.phrases.len());
        let sentence = IndexShift(self.first_sentence, target.sentences.len());
        let copy_string = |target: &mut Document, text: StringRef| {
            if text.is_empty() { StringRef::default() } else { target.store_string(&source[text]) }
        };
        for word in &source.morphemes[ranges.morphemes] {
            let surface = copy_string(target, word.surface);
            let [reading, lemma, representative] = [word.reading, word.lemma, word.representative]
                .map(|text| if text == word.surface { surface } else { copy_string(target, text) });
            let features = word.features.map(|text| copy_string(target, text));
            target.morphemes.push(Morpheme { surface, reading, lemma, representative, features, ..word.clone() });
        }
        for item in &source.base_phrases[ranges.base_phrases] {
            let features = copy_string(target, item.features);
            target.base_phrases.push(BasePhrase {
                morphemes: morpheme.range(&item.morphemes),
                sentence: sentence.apply(item.sentence),
                phrase: phrase.apply(item.phrase),
                parent: item.parent.map(|parent| base_phrase.apply(parent)),
                dependency_type: item.dependency_type,
                features,
            });
        }
        for item in &source.phrases[ranges.phrases] {
            let features = copy_string(target, item.features);
            target.phrases.push(Phrase {
                base_phrases: base_phrase.range(&item.base_phrases),
                parent: item.parent.map(|parent| phrase.apply(parent)),
                dependency_type: item.dependency_type,
                features,
            });
        }
        for (_, item) in self.sentences() {
            let [id, comment] = [item.id, item.comment].map(|text| copy_string(target, text));
            target.sentences.push(Sentence {
                morphemes: morpheme.range(&item.morphemes),
                base_phrases: base_phrase.range(&item.base_phrases),
                phrases: phrase.range(&item.phrases),
                id,
                comment,
                has_given_phrases: item.has_given_phrases,
            });
        }
        for NamedEntity { class, morphemes } in self.named_entities() {
            target.named_entities.push(NamedEntity { class: *class, morphemes: morpheme.range(morphemes) });
        }
        self.append_predictions(base_phrase, target);
    }

    /// Returns the links that stay within the passage, with the indices that they have as the context of the next.
    pub fn copy_internal_links(&self) -> Vec<Link> {
        let (mut target, ranges) = (Document::default(), self.document.ranges_from_sentence(self.first_sentence));
        self.append_predictions(IndexShift(ranges.base_phrases.start, 0), &mut target);
        target.links
    }

    fn append_predictions(&self, shift: IndexShift, target: &mut Document) {
        let shift_link = |link: &Link| {
            let mut link =
                Link { anaphor: shift.apply(link.anaphor), referent: shift.referent(link.referent)?, ..link.clone() };
            if let Some(explanation) = &mut link.explanation {
                explanation.candidates.retain_mut(|candidate| {
                    candidate.referent.as_mut().is_none_or(|old| shift.referent(*old).map(|new| *old = new).is_some())
                });
            }
            Some(link)
        };
        target.links.extend(self.links().iter().filter_map(shift_link));
        let filtered_links = self.skip_context(&self.document.filtered_links, |link| link.anaphor);
        target.filtered_links.extend(filtered_links.iter().filter_map(shift_link));
        target.demonstratives.extend(self.demonstratives().iter().map(|demonstrative| Demonstrative {
            anaphor: shift.apply(demonstrative.anaphor),
            antecedent: demonstrative.antecedent.and_then(|index| shift.checked_apply(index)),
            ..*demonstrative
        }));
        target.salience.extend(self.document.salience.iter().skip(self.first_sentence).map(|entities| {
            entities.iter().filter_map(|&(entity, score)| Some((shift.referent(entity)?, score))).collect()
        }));
    }
}

/// The index of a passage's first item of one array, in its own document and in the target.
#[derive(Clone, Copy)]
struct IndexShift(usize, usize);

impl IndexShift {
    fn apply(self, index: usize) -> usize {
        index + self.1 - self.0
    }

    fn range(self, range: &Range<usize>) -> Range<usize> {
        self.apply(range.start)..self.apply(range.end)
    }

    fn checked_apply(self, index: usize) -> Option<usize> {
        (index + self.1).checked_sub(self.0)
    }

    fn referent(self, referent: Referent) -> Option<Referent> {
        referent.phrase().map_or(Some(referent), |index| self.checked_apply(index).map(Referent::Phrase))
    }
}
