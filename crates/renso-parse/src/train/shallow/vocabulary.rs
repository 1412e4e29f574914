//! Builds the vocabulary of the shallow parser.

use renso_doc::{Categories, Document, EntityClass, Morpheme, Pos, Tag};

use crate::lexicon::pack_tag;
use crate::shallow::vocabulary::{Vocabulary, VocabularyEntry, WORD_CLASS_COUNT};

/// The properties of a morpheme that mining uses.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WordAnalysis {
    pub surface: String,
    /// Empty unless the word inflects.
    lemma: String,
    /// Excludes the reading. Empty if it equals the lemma.
    representative: String,
    pub tag: Tag,
    categories: Categories,
    entity: Option<EntityClass>,
}

impl WordAnalysis {
    pub fn from_morpheme(document: &Document, morpheme: &Morpheme) -> Self {
        let &Morpheme { tag, categories, entity, .. } = morpheme;
        let surface = &document[morpheme.surface];
        let lemma = Some(&document[morpheme.lemma]).filter(|&lemma| tag.conjugation != 0 && lemma != surface);
        let representative_form =
            document[morpheme.representative].split_once('/').map(|(representative_form, _)| representative_form);
        let representative_form =
            representative_form.filter(|&representative_form| representative_form != lemma.unwrap_or(surface));
        Self {
            surface: surface.into(),
            lemma: lemma.unwrap_or_default().into(),
            representative: representative_form
                .map(|representative_form| format!("{representative_form}/"))
                .unwrap_or_default(),
            tag,
            categories,
            // Frames use the named-entity class of nouns only.
            entity: entity.filter(|_| tag.pos.is_noun() || tag.pos.is_nominal_suffix()),
        }
    }

    pub fn unknown(pos: Pos) -> Self {
        let (surface, lemma, representative, categories, entity) = Default::default();
        Self { surface, lemma, representative, tag: Tag::uninflected(pos), categories, entity }
    }
}

impl Vocabulary {
    /// Appends a word and returns its id.
    pub fn add_word(&mut self, analysis: &WordAnalysis, class: u16) -> u32 {
        let strings = [analysis.lemma.as_str(), &analysis.representative];
        self.words.push(VocabularyEntry {
            start: if strings == [""; 2] { 0 } else { self.text.len() as u32 },
            categories: analysis.categories.0,
            tag: pack_tag(analysis.tag),
            classes: class + analysis.entity.map_or(0, |entity| entity as u16 + 1) * WORD_CLASS_COUNT as u16,
            string_lengths: strings.map(|string| string.len() as u8),
        });
        self.text.extend(strings.concat().bytes());
        self.words.len() as u32 - 1
    }
}
