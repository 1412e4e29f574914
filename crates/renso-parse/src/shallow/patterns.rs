//! Selects each word by the longest matching pattern and the tag of the previous word.
//!
//! A pattern is a word's surface form, optionally followed by a few characters of context.

use std::hint::select_unpredictable;

use renso_doc::{NormalizedChar, Pos, Script, Tag};

use super::trie::{ArchivedPatternTrie, NO_VALUE, PatternTrie, PendingStep};
use super::vocabulary::{UNKNOWN_WORD_POS, UnknownWordId};
use crate::lattice::{UnknownWordKind, for_each_unknown_word};

/// A trie value with this bit is the offset of a list in `context_rules`. Any other value is a [`PackedWord`].
pub const CONTEXT_RULE_FLAG: u32 = 1 << 30;
/// The offset of a list with one item, which the words without context rules read.
const PLACEHOLDER_RULE_OFFSET: usize = size_of::<PackedWord>();
/// The context of a sentence's first word, and the wildcard context.
pub const START_CONTEXT: u8 = 126;
pub const ANY_CONTEXT: u8 = 127;

/// Returns the context that `tag` gives the next word: its inflected form, or else its part of speech.
pub fn get_context(tag: Tag) -> u8 {
    if tag.form == 0 { tag.pos as u8 } else { (Pos::Unsupported as u8).saturating_add(tag.form).min(START_CONTEXT - 1) }
}

/// A word's id, length and context in one value, so that tokenising does not load the word's entry.
#[derive(Clone, Copy)]
pub struct PackedWord(pub u32);

impl PackedWord {
    #[cfg(feature = "train")]
    pub const MAX_WORD_COUNT: usize = 1 << 19;

    pub fn new(word: u32, length: usize, tag: Tag) -> Self {
        Self(word << 11 | (length as u32) << 7 | u32::from(get_context(tag)))
    }

    fn unknown(kind: UnknownWordId) -> Self {
        Self::new(kind as u32, 1, Tag::uninflected(UNKNOWN_WORD_POS[kind as usize]))
    }

    pub fn word_id(self) -> u32 {
        self.0 >> 11
    }

    fn length(self) -> usize {
        self.0 as usize >> 7 & 15
    }

    fn context(self) -> u8 {
        self.0 as u8 & 127
    }
}

#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct Patterns {
    pub trie: PatternTrie,
    /// Lists of contexts, each of which ends with [`ANY_CONTEXT`]. A list's packed words precede it in reverse order,
    /// so that a lookup usually reads one cache line. The first list is at [`PLACEHOLDER_RULE_OFFSET`], and eight bytes
    /// of padding follow the last.
    pub context_rules: Vec<u8>,
}

pub struct Tokeniser<'a> {
    trie: &'a ArchivedPatternTrie,
    context_rules: &'a [u8],
    codes: Vec<u16>,
    steps: Vec<PendingStep>,
    /// For each character and after each sentence, the value of the longest pattern that starts there.
    longest_values: Vec<u32>,
}

/// Returns the offset in `context_rules` of the list for a pattern's `value`.
fn get_rule_offset(value: u32) -> usize {
    let offset = value.wrapping_sub(CONTEXT_RULE_FLAG);
    select_unpredictable(offset < CONTEXT_RULE_FLAG, offset as usize, PLACEHOLDER_RULE_OFFSET)
}

/// A word and its range of characters.
pub struct Token {
    pub word: u32,
    pub start: u32,
    pub end: u32,
}

impl<'a> Tokeniser<'a> {
    pub fn new(patterns: &'a ArchivedPatterns) -> Self {
        let (codes, steps, longest_values) = Default::default();
        Self { trie: &patterns.trie, context_rules: &patterns.context_rules, codes, steps, longest_values }
    }

    pub fn clear_patterns(&mut self) {
        self.longest_values.clear();
    }

    /// Finds the patterns of several sentences at once, so that more cache misses overlap.
    ///
    /// Returns the offset of the first sentence. Each sentence takes its length plus one.
    pub fn find_patterns<'c>(&mut self, sentences: impl IntoIterator<Item = &'c [NormalizedChar]>) -> usize {
        self.codes.clear();
        for chars in sentences {
            self.trie.append_codes(chars.iter().map(|item| item.char), &mut self.codes);
        }
        let offset = self.longest_values.len();
        self.trie.find_longest(&self.codes, &mut self.steps, &mut self.longest_values);
        for &value in &self.longest_values[offset..] {
            renso_store::prefetch_index(self.context_rules, get_rule_offset(value));
        }
        offset
    }

    /// Calls `emit` with each word of a sentence, whose patterns are at `offset`.
    #[inline]
    pub fn tokenise(&self, chars: &[NormalizedChar], offset: usize, mut emit: impl FnMut(Token)) {
        let values = &self.longest_values[offset..][..chars.len()];
        let (mut index, mut context) = (0, START_CONTEXT);
        while let Some(first) = chars.get(index) {
            if first.script == Script::Blank {
                index += 1;
                continue;
            }
            let (packed_word, length) = self.match_word(&chars[index..], &values[index..], context);
            emit(Token { word: packed_word.word_id(), start: index as u32, end: (index + length) as u32 });
            (index, context) = (index + length, packed_word.context());
        }
    }

    /// Returns the word of a pattern's `value` in `context`, or else the unknown word of `script`.
    #[inline(always)]
    fn select_word(&self, value: u32, script: Script, context: u8) -> PackedWord {
        if value == NO_VALUE {
            return PackedWord::unknown(match script {
                Script::Symbol => UnknownWordId::Symbol,
                Script::Digit => UnknownWordId::Number,
                _ => UnknownWordId::Noun,
            });
        }
        // A word without rules takes the same path, because a branch on it would be unpredictable.
        let (offset, mut index) = (get_rule_offset(value), 0);
        while let Some(&contexts) = self.context_rules[offset + index..].first_chunk() {
            // Contexts have seven bits, so adding 127 to a difference sets the high bit of its byte unless it is zero.
            let repeat_byte = |byte: u8| u64::from_le_bytes([byte; 8]);
            let differs_from =
                |other| (u64::from_le_bytes(contexts) ^ repeat_byte(other)).wrapping_add(repeat_byte(127));
            let matches = !(differs_from(context) & differs_from(ANY_CONTEXT)) & repeat_byte(128);
            index += matches.trailing_zeros() as usize / 8;
            if matches != 0 {
                break;
            }
        }
        let rule_word = self.context_rules[..offset - index * size_of::<PackedWord>()].last_chunk();
        let rule_word = rule_word.copied().map_or(0, u32::from_le_bytes);
        PackedWord(select_unpredictable(value >= CONTEXT_RULE_FLAG, rule_word, value))
    }

    /// Returns the first word of `remaining` and its length. Numbers and foreign words may be longer than any pattern.
    #[inline(always)]
    fn match_word(&self, remaining: &[NormalizedChar], values: &[u32], context: u8) -> (PackedWord, usize) {
        let script = remaining[0].script;
        let packed_word = self.select_word(values[0], script, context);
        let mut selected @ (_, length) = (packed_word, packed_word.length());
        let is_run_continued = matches!(script, Script::Katakana | Script::Alphabet | Script::Digit)
            & remaining.get(length).is_some_and(|next| next.script == script);
        if is_run_continued || packed_word.context() == Pos::Numeral as u8 {
            for_each_unknown_word(remaining, length, |kind, run_length| match kind {
                UnknownWordKind::Number if run_length > length => {
                    selected = (PackedWord::unknown(UnknownWordId::Number), run_length)
                }
                UnknownWordKind::Alphabet if run_length > length => {
                    selected = (PackedWord::unknown(UnknownWordId::Noun), run_length)
                }
                UnknownWordKind::Katakana if !self.is_known_compound(values, length, run_length) => {
                    selected = (PackedWord::unknown(UnknownWordId::Noun), run_length)
                }
                _ => {}
            });
        }
        selected
    }

    /// Returns whether a katakana run is a compound of known words, and not an unknown word with a known prefix.
    fn is_known_compound(&self, values: &[u32], length: usize, run_length: usize) -> bool {
        let next =
            values.get(length).map_or(0, |&value| self.select_word(value, Script::Katakana, START_CONTEXT).length());
        length.min(next) >= 2 && (length + next == run_length || length.min(next) >= 3)
    }
}
