//! The shallow parser's words, most frequent first, so that most words of a text are in a few cache lines.

use std::ops::Range;

use renso_doc::{Categories, Document, EntityClass, Morpheme, Pos, StringRef};

use crate::lexicon::unpack_tag;

/// Each of the most frequent words has its own class. The other words are classified by tag.
pub const WORD_CLASS_COUNT: usize = 512;

/// The strings of the most frequent words stay in the document, and the others are copied for each occurrence.
const RETAINED_TEXT_BYTES: usize = 1 << 17;

/// Indexed by the number in [`VocabularyEntry::classes`]. A branch on it would be unpredictable.
const ENTITY_CLASSES: [Option<EntityClass>; 16] = {
    let (mut classes, mut index) = ([None; 16], 0);
    while index < EntityClass::ALL.len() {
        classes[index + 1] = Some(EntityClass::ALL[index]);
        index += 1;
    }
    classes
};

/// The parts of speech of the first entries, which represent unknown words, in the order of [`UnknownWordId`].
pub const UNKNOWN_WORD_POS: [Pos; 3] = [Pos::CommonNoun, Pos::Numeral, Pos::Symbol];

#[derive(Clone, Copy)]
pub enum UnknownWordId {
    Noun,
    Number,
    Symbol,
}

#[derive(Default, rkyv::Archive, rkyv::Serialize)]
pub struct Vocabulary {
    pub words: Vec<VocabularyEntry>,
    /// UTF-8. A `String` would be validated in full at start-up.
    pub text: Vec<u8>,
}

#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct VocabularyEntry {
    /// The byte offset in `Vocabulary::text` of the lemma, which the representative form follows.
    pub start: u32,
    pub categories: u32,
    pub tag: [u8; 4],
    /// The word class, plus `WORD_CLASS_COUNT` times the named-entity class counted from 1.
    pub classes: u16,
    pub string_lengths: [u8; 2],
}

impl ArchivedVocabulary {
    pub fn prefetch(&self, word: u32) {
        renso_store::prefetch(&self.words[word as usize]);
    }

    pub fn get_class(&self, word: u32) -> u16 {
        self.words[word as usize].classes.to_native() % WORD_CLASS_COUNT as u16
    }

    /// Stores the strings of the most frequent words.
    pub fn store_strings(&self, document: &mut Document) -> StringRef {
        let is_boundary = |&end: &usize| self.text.get(end).is_none_or(|byte| byte & 0xc0 != 0x80);
        self.store_text(0..(0..=self.text.len().min(RETAINED_TEXT_BYTES)).rfind(is_boundary).unwrap_or(0), document)
    }

    #[inline(never)]
    fn store_text(&self, byte_range: Range<usize>, document: &mut Document) -> StringRef {
        document.store_string(simdutf8::basic::from_utf8(&self.text[byte_range]).expect("the bundled model is valid"))
    }

    /// Creates a morpheme for the `document` that returned `vocabulary_strings` from [`Self::store_strings`].
    #[inline]
    pub fn create_morpheme(
        &self,
        word: u32,
        span: Range<usize>,
        surface: StringRef,
        vocabulary_strings: StringRef,
        document: &mut Document,
    ) -> Morpheme {
        let word = &self.words[word as usize];
        let (start, [lemma, representative]) = (word.start.to_native() as usize, word.string_lengths.map(usize::from));
        let byte_range = start..start + lemma + representative;
        let strings = if byte_range.end <= RETAINED_TEXT_BYTES {
            vocabulary_strings.slice(byte_range)
        } else {
            self.store_text(byte_range, document)
        };
        Morpheme {
            span,
            surface,
            reading: surface,
            lemma: std::hint::select_unpredictable(lemma == 0, surface, strings.slice(0..lemma)),
            representative: strings.slice(lemma..lemma + representative),
            tag: unpack_tag(word.tag),
            categories: Categories(word.categories.to_native()),
            entity: ENTITY_CLASSES[usize::from(word.classes.to_native()) / WORD_CLASS_COUNT % ENTITY_CLASSES.len()],
            features: None,
        }
    }
}
