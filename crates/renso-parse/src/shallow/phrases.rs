//! Groups words into phrases by a table of boundary labels, and summarises each base phrase.

use std::hint::select_unpredictable;
use std::ops::Range;

use renso_doc::{BasePhrase, BasePhraseSummary, DependencyType, Document, Marker, Morpheme, Phrase, StringRef};

use super::patterns::Token;
use super::vocabulary::WORD_CLASS_COUNT;
use crate::chunk::{NO_BOUNDARY, PHRASE_BOUNDARY};

/// A label takes two bits, so that the table stays in the processor's cache.
const LABELS_PER_BYTE: usize = 4;
const SUMMARY_CACHE_BITS: u32 = 11;

/// Packs boundary labels that are indexed by the class of the previous word and then by that of the current word.
#[cfg(feature = "train")]
pub fn pack_labels(labels: &[u8]) -> Vec<u8> {
    labels.chunks(LABELS_PER_BYTE).map(|labels| labels.iter().rfold(0, |byte, label| byte << 2 | label)).collect()
}

fn get_label(packed_labels: &[u8], previous_class: u16, class: u16) -> u8 {
    let index = usize::from(previous_class) * WORD_CLASS_COUNT + usize::from(class);
    packed_labels[index / LABELS_PER_BYTE] >> (index % LABELS_PER_BYTE * 2) & 3
}

/// Adds to `hash` all that [`BasePhraseSummary::new`] reads of a word: its part of speech, whether it inflects, and
/// which particle it is.
fn hash_word(hash: u64, word: &Morpheme, token: &Token) -> u64 {
    let particle = select_unpredictable(word.tag.pos.is_particle(), token.word, 0);
    let properties = u64::from(particle) << 9 | u64::from(word.tag.conjugation != 0) << 8 | (word.tag.pos as u64 + 1);
    (hash.rotate_left(32) ^ properties).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The position of a base phrase in the document.
#[derive(Clone, Copy, Default)]
struct BasePhraseStart {
    morpheme: usize,
    phrase: usize,
    /// The [`hash_word`] of the previous base phrase's words.
    previous_hash: u64,
}

/// A [`BasePhraseSummary`] in 16 bytes, whose content range counts from the first word.
#[derive(Clone, Copy)]
struct CachedSummary {
    key: u64,
    content: [u16; 2],
    marker: Marker,
    is_nominal: bool,
    is_predicate: bool,
    ends_phrase: bool,
}

impl CachedSummary {
    /// `first` is the index of the first morpheme. Returns `None` if the base phrase is too long.
    fn new(key: u64, summary: &BasePhraseSummary, first: usize) -> Option<Self> {
        let &BasePhraseSummary { ref content, marker, is_nominal, is_predicate, ends_phrase, .. } = summary;
        let content = [(content.start - first).try_into().ok()?, (content.end - first).try_into().ok()?];
        Some(Self { key, content, marker, is_nominal, is_predicate, ends_phrase })
    }

    fn to_summary(self, morphemes: Range<usize>) -> BasePhraseSummary {
        let Self { content, marker, is_nominal, is_predicate, ends_phrase, .. } = self;
        let [start, end] = content.map(|offset| morphemes.start + usize::from(offset));
        let function_word_count = morphemes.end - end;
        BasePhraseSummary { content: start..end, function_word_count, marker, is_nominal, is_predicate, ends_phrase }
    }
}

/// Returns the key and the slot in the summary cache of the base phrase between `start` and `end`.
fn get_cache_key([start, end]: &[BasePhraseStart; 2]) -> (u64, usize) {
    let key = end.previous_hash ^ (u64::from(start.phrase == end.phrase) << 63);
    (key, (key >> (u64::BITS - SUMMARY_CACHE_BITS)) as usize)
}

pub struct Chunker {
    /// The boundary label before each word of a sentence but the first.
    labels: Vec<u8>,
    /// For each base phrase of a sentence, and for the end.
    base_phrases: Vec<BasePhraseStart>,
    /// For each phrase of a sentence and for the end, the first base phrase.
    phrases: Vec<usize>,
    /// Indexed by [`get_cache_key`]. Computing a summary takes several unpredictable branches.
    summary_cache: Vec<Option<CachedSummary>>,
}

impl Default for Chunker {
    fn default() -> Self {
        let (labels, base_phrases, phrases) = Default::default();
        Self { labels, base_phrases, phrases, summary_cache: vec![None; 1 << SUMMARY_CACHE_BITS] }
    }
}

impl Chunker {
    /// Groups the morphemes of the pending sentence, which has these `tokens` and `classes`, into phrases.
    #[inline(never)]
    pub fn add_phrases(&mut self, packed_labels: &[u8], tokens: &[Token], classes: &[u16], document: &mut Document) {
        let pending = document.pending_sentence();
        let (first_base_phrase, first_phrase) = (pending.base_phrases.start, pending.phrases.start);
        // A separate loop lets the cache misses overlap.
        self.labels.clear();
        self.labels
            .extend(classes.array_windows().map(|&[previous, current]| get_label(packed_labels, previous, current)));
        let capacity = self.phrases.len().max(tokens.len() + 1);
        self.base_phrases.resize(capacity, BasePhraseStart::default());
        self.phrases.resize(capacity, 0);
        let (base_phrases, phrases) = (&mut self.base_phrases[..], &mut self.phrases[..]);
        base_phrases[0] = BasePhraseStart { morpheme: pending.morphemes.start, phrase: first_phrase, previous_hash: 0 };
        phrases[0] = first_base_phrase;
        // Every word is written as a start and most are overwritten, which avoids unpredictable branches.
        let (mut base_phrase_count, mut phrase_count) = (1, 1);
        let mut hash = hash_word(0, &document.morphemes[pending.morphemes.start], &tokens[0]);
        for ((&label, token), morpheme) in self.labels.iter().zip(&tokens[1..]).zip(pending.morphemes.start + 1..) {
            phrases[phrase_count] = first_base_phrase + base_phrase_count;
            phrase_count += usize::from(label == PHRASE_BOUNDARY);
            base_phrases[base_phrase_count] =
                BasePhraseStart { morpheme, phrase: first_phrase + phrase_count - 1, previous_hash: hash };
            base_phrase_count += usize::from(label != NO_BOUNDARY);
            hash = hash_word(select_unpredictable(label == NO_BOUNDARY, hash, 0), &document.morphemes[morpheme], token);
        }
        base_phrases[base_phrase_count] = BasePhraseStart {
            morpheme: pending.morphemes.end,
            phrase: first_phrase + phrase_count,
            previous_hash: hash,
        };
        phrases[phrase_count] = first_base_phrase + base_phrase_count;
        let (sentence, parent) = (document.sentences.len(), None);
        let (dependency_type, features) = (DependencyType::Dependency, StringRef::default());
        document.base_phrases.extend(base_phrases[..=base_phrase_count].array_windows().map(|[start, end]| {
            BasePhrase {
                morphemes: start.morpheme..end.morpheme,
                sentence,
                phrase: start.phrase,
                parent,
                dependency_type,
                features,
            }
        }));
        let create_phrase =
            |&[start, end]: &[usize; 2]| Phrase { base_phrases: start..end, parent, dependency_type, features };
        document.phrases.extend(phrases[..=phrase_count].array_windows().map(create_phrase));
    }

    /// Appends the summaries of the base phrases that the last call of [`add_phrases`](Self::add_phrases) added.
    #[inline(never)]
    pub fn append_summaries(&mut self, document: &Document, summaries: &mut Vec<BasePhraseSummary>) {
        let indices = document.pending_sentence().base_phrases;
        let bounds = self.base_phrases[..=indices.len()].array_windows();
        summaries.extend(bounds.zip(indices).map(|(bounds @ [start, end], index)| {
            let (key, slot) = get_cache_key(bounds);
            match &mut self.summary_cache[slot] {
                Some(cached) if cached.key == key => cached.to_summary(start.morpheme..end.morpheme),
                entry => {
                    let summary = BasePhraseSummary::new(document, index);
                    *entry = CachedSummary::new(key, &summary, start.morpheme);
                    summary
                }
            }
        }));
    }
}
