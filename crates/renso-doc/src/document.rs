//! A document's morphemes, base phrases, phrases and sentences, in flat arrays that index one another.

use std::ops::{Index, Range};

use serde::{Deserialize, Serialize};

use crate::named;
use crate::{Annotation, Categories, Demonstrative, EntityClass, Link, Metadata, Pos, Referent, Tag};

/// The maximum size of a line, record or document, in bytes.
pub const MAX_DOCUMENT_BYTES: usize = 64 << 20;

/// A range of a [`Document`]'s string arena. Index the document with it to get the string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StringRef {
    start: u32,
    end: u32,
}

impl StringRef {
    /// Whether the string is empty.
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// The substring at `bytes`, which must lie on character boundaries.
    #[inline]
    pub fn slice(self, bytes: Range<usize>) -> Self {
        Self { start: self.start + bytes.start as u32, end: self.start + bytes.end as u32 }
    }
}

/// A word in JUMAN's sense (形態素).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Morpheme {
    /// Bytes of [`Document::text`].
    pub span: Range<usize>,
    /// The normalised surface form.
    pub surface: StringRef,
    /// The reading.
    pub reading: StringRef,
    /// The dictionary form.
    pub lemma: StringRef,
    /// The representative form (代表表記), such as `屋根/やね`; empty if the dictionary has none.
    pub representative: StringRef,
    /// The part of speech and the inflection.
    pub tag: Tag,
    /// JUMAN's semantic categories.
    pub categories: Categories,
    /// The class of the named entity that the word is part of.
    pub entity: Option<EntityClass>,
    /// The tag and what followed it in a KNP input, kept for writing back.
    pub features: Option<StringRef>,
}

named! {
    /// The label of a dependency: ordinary, coordination, apposition or partial coordination.
    #[derive(Serialize, Deserialize)]
    DependencyType {
        Dependency "D",
        Coordination "P",
        Apposition "A",
        Incomplete "I",
    }
}

/// One content word with its affixes and function words (基本句). Links join base phrases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BasePhrase {
    /// Indices in [`Document::morphemes`]; never empty.
    pub morphemes: Range<usize>,
    /// The index in [`Document::sentences`].
    pub sentence: usize,
    /// The index in [`Document::phrases`].
    pub phrase: usize,
    /// A base phrase of the same sentence.
    pub parent: Option<usize>,
    /// The label of the dependency on `parent`.
    pub dependency_type: DependencyType,
    /// Tags of a KNP input, other than relations and named entities, kept for writing back.
    pub features: StringRef,
}

/// A bunsetsu (文節).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phrase {
    /// Indices in [`Document::base_phrases`]; never empty.
    pub base_phrases: Range<usize>,
    /// A phrase of the same sentence. In KNP input it is not validated, because published corpora contain invalid
    /// values.
    pub parent: Option<usize>,
    /// The label of the dependency on `parent`.
    pub dependency_type: DependencyType,
    /// Tags of a KNP input, kept for writing back.
    pub features: StringRef,
}

/// A sentence; none of its ranges is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// Indices in [`Document::morphemes`].
    pub morphemes: Range<usize>,
    /// Indices in [`Document::base_phrases`].
    pub base_phrases: Range<usize>,
    /// Indices in [`Document::phrases`].
    pub phrases: Range<usize>,
    /// The sentence id of a KNP input; otherwise empty.
    pub id: StringRef,
    /// The rest of the `# S-ID` line of a KNP input; otherwise empty.
    pub comment: StringRef,
    /// Whether the phrase boundaries are those of a KNP input.
    pub has_given_phrases: bool,
}

/// A named entity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedEntity {
    /// The IREX class.
    pub class: EntityClass,
    /// Indices in [`Document::morphemes`].
    pub morphemes: Range<usize>,
}

/// A text and its analysis. Indices count from the start of the document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// The caller's id for the document.
    pub id: String,
    /// The input, unchanged.
    pub text: String,
    /// The topic and the speakers, which the caller supplies.
    pub metadata: Metadata,
    /// The sentences, in text order.
    pub sentences: Vec<Sentence>,
    /// The phrases, in text order.
    pub phrases: Vec<Phrase>,
    /// The base phrases, in text order.
    pub base_phrases: Vec<BasePhrase>,
    /// The morphemes, in text order.
    pub morphemes: Vec<Morpheme>,
    /// In text order.
    pub named_entities: Vec<NamedEntity>,
    /// The relation tags of a KNP input, in the order of their anaphors.
    pub annotations: Vec<Annotation>,
    /// The predicted links, in the order of their anaphors.
    pub links: Vec<Link>,
    /// The coreference links that [`filter_by_probability`](Self::filter_by_probability) removed from `links`. They
    /// still join entities, so that the filter changes no name.
    pub(crate) filtered_links: Vec<Link>,
    /// The predicted anaphora types, in the order of their anaphors.
    pub demonstratives: Vec<Demonstrative>,
    /// Where links are explained: the most salient entities after each sentence, each by its first mention.
    pub salience: Vec<Vec<(Referent, f32)>>,
    /// The string arena, which saves several allocations per morpheme.
    strings: String,
}

impl Document {
    /// A document that is not yet analysed.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: id.into(), text: text.into(), ..Self::default() }
    }

    /// Appends `string` to the string arena.
    #[inline]
    pub fn store_string(&mut self, string: &str) -> StringRef {
        self.store_with(|strings| strings.push_str(string))
    }

    /// Appends `chars` to the string arena as one string.
    pub fn store_chars(&mut self, chars: impl Iterator<Item = char>) -> StringRef {
        self.store_with(|strings| strings.extend(chars))
    }

    #[inline]
    fn store_with(&mut self, append: impl FnOnce(&mut String)) -> StringRef {
        let start = self.strings.len();
        append(&mut self.strings);
        // The arena of a document within `MAX_DOCUMENT_BYTES` cannot overflow `u32`.
        u32::try_from(self.strings.len()).map_or(StringRef::default(), |end| StringRef { start: start as u32, end })
    }

    /// Replaces the analysis with that of `analysis`, which must be of the same text.
    pub fn replace_analysis(&mut self, analysis: Self) {
        let Self { id, text, metadata, .. } = std::mem::take(self);
        *self = Self { id, text, metadata, ..analysis };
    }

    /// Removes the analysis, and returns it as a document without id, text and metadata.
    pub fn take_analysis(&mut self) -> Self {
        let mut analysis = std::mem::take(self);
        std::mem::swap(&mut self.id, &mut analysis.id);
        std::mem::swap(&mut self.text, &mut analysis.text);
        std::mem::swap(&mut self.metadata, &mut analysis.metadata);
        analysis
    }

    /// Clears the analysis and replaces the text, reusing the allocations.
    pub fn reset(&mut self, text: &str) {
        self.reset_retaining(text, StringRef::default());
    }

    /// As [`reset`](Self::reset), but `last_retained` and the strings before it stay valid.
    pub fn reset_retaining(&mut self, text: &str, last_retained: StringRef) {
        text.clone_into(&mut self.text);
        self.metadata = Metadata::default();
        self.sentences.clear();
        self.phrases.clear();
        self.base_phrases.clear();
        self.morphemes.clear();
        self.named_entities.clear();
        self.annotations.clear();
        self.clear_links();
        self.demonstratives.clear();
        self.salience.clear();
        self.strings.truncate(last_retained.end as usize);
    }

    /// Starts a phrase at the next base phrase.
    #[inline]
    pub fn start_phrase(&mut self) {
        let next = self.base_phrases.len();
        let (dependency_type, features) = (DependencyType::Dependency, StringRef::default());
        self.phrases.push(Phrase { base_phrases: next..next, parent: None, dependency_type, features });
    }

    /// Starts a base phrase at index `morpheme`, in the last phrase and the pending sentence.
    #[inline]
    pub fn start_base_phrase(&mut self, morpheme: usize) {
        if let Some(phrase) = self.phrases.last_mut() {
            phrase.base_phrases.end += 1;
        }
        self.base_phrases.push(BasePhrase {
            morphemes: morpheme..morpheme,
            sentence: self.sentences.len(),
            phrase: self.phrases.len().saturating_sub(1),
            parent: None,
            dependency_type: DependencyType::Dependency,
            features: StringRef::default(),
        });
    }

    /// Adds a morpheme to the last base phrase, after starting a new base phrase and phrase if requested.
    #[inline]
    pub fn append_morpheme(&mut self, morpheme: usize, starts_base_phrase: bool, starts_phrase: bool) {
        if starts_base_phrase {
            if starts_phrase {
                self.start_phrase();
            }
            self.start_base_phrase(morpheme);
        }
        if let Some(last) = self.base_phrases.last_mut() {
            last.morphemes.end += 1;
        }
    }

    /// The ranges after the last complete sentence.
    pub fn pending_sentence(&self) -> Sentence {
        self.ranges_from_sentence(self.sentences.len())
    }

    /// The ranges from the sentence at index `sentences` to the end of the document.
    pub fn ranges_from_sentence(&self, sentences: usize) -> Sentence {
        let ends = |last: &Sentence| (last.morphemes.end, last.base_phrases.end, last.phrases.end);
        let (morpheme, base_phrase, phrase) = self.sentences[..sentences].last().map_or((0, 0, 0), ends);
        Sentence {
            morphemes: morpheme..self.morphemes.len(),
            base_phrases: base_phrase..self.base_phrases.len(),
            phrases: phrase..self.phrases.len(),
            id: StringRef::default(),
            comment: StringRef::default(),
            has_given_phrases: false,
        }
    }

    /// Adds a named entity, and sets the class of its morphemes.
    pub fn add_named_entity(&mut self, class: EntityClass, morphemes: Range<usize>) {
        self.morphemes[morphemes.clone()].iter_mut().for_each(|morpheme| morpheme.entity = Some(class));
        self.named_entities.push(NamedEntity { class, morphemes });
    }

    /// The morphemes of a base phrase.
    #[inline]
    pub fn words(&self, base_phrase: usize) -> &[Morpheme] {
        &self.morphemes[self.base_phrases[base_phrase].morphemes.clone()]
    }

    /// Appends the normalised surface forms of `morphemes` to `out`, without white space.
    pub fn append_normalized_text(&self, morphemes: Range<usize>, out: &mut String) {
        // Forms that are adjacent in the arena are copied together.
        let mut run = StringRef::default();
        for word in self.morphemes[morphemes].iter().filter(|word| word.tag.pos != Pos::Blank) {
            if word.surface.start != run.end {
                out.push_str(&self[run]);
                run.start = word.surface.start;
            }
            run.end = word.surface.end;
        }
        out.push_str(&self[run]);
    }

    /// The bytes of `text` that a non-empty run of morphemes covers.
    pub fn span(&self, morphemes: Range<usize>) -> Range<usize> {
        self.morphemes[morphemes.start].span.start..self.morphemes[morphemes.end - 1].span.end
    }

    /// The last base phrase that starts before this byte of `text`.
    pub fn base_phrase_before(&self, byte: usize) -> usize {
        self.base_phrases
            .partition_point(|base_phrase| self.morphemes[base_phrase.morphemes.start].span.start < byte)
            .saturating_sub(1)
    }

    /// The original text of a non-empty range of morphemes.
    pub fn source(&self, morphemes: Range<usize>) -> &str {
        &self.text[self.span(morphemes)]
    }
}

impl Index<StringRef> for Document {
    type Output = str;

    #[inline]
    fn index(&self, text: StringRef) -> &str {
        &self.strings[text.start as usize..text.end as usize]
    }
}
