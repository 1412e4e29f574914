//! Applies a user dictionary to either parser.
//!
//! Each match is replaced by a placeholder noun between spaces, so that the parser finds its neighbours in context and
//! needs no change to its own tables.

use std::ops::Range;

use renso_doc::{Document, Morpheme, NormalizedChar, Pos, Script, Tag, is_line_break};

use super::{Entry, UserDictionary};

/// A character that both parsers know only as a common noun.
const PLACEHOLDER: char = '猫';
/// A word of up to this many characters often occurs by coincidence, as 生茶 does in 先生茶.
const MAX_AMBIGUOUS_LENGTH: usize = 3;
const NON_INITIAL_KANA: &str = "ーァィゥェォッャュョぁぃぅぇぉゃゅょ";

struct Match<'a> {
    /// Indices in the sentence's characters.
    chars: Range<usize>,
    entry: &'a Entry,
}

/// Appends the morphemes of the sentence `chars` to `document`, which is all that `tokenise` must do.
#[inline]
pub fn segment_sentence(
    dictionary: Option<&UserDictionary>,
    chars: &[NormalizedChar],
    document: &mut Document,
    mut tokenise: impl FnMut(&[NormalizedChar], &mut Document),
) {
    let first = document.morphemes.len();
    tokenise(chars, document);
    if let Some(dictionary) = dictionary {
        dictionary.apply_matches(chars, first, document, &mut tokenise);
    }
}

/// The shallow parser omits a representative form that equals the lemma, so categories are evidence too.
fn is_known(word: &Morpheme) -> bool {
    !word.representative.is_empty() || word.categories.0 != 0
}

/// Returns whether the characters at `range` may be one word, given the parser's own `morphemes`.
fn is_word(chars: &[NormalizedChar], range: Range<usize>, morphemes: &[Morpheme]) -> bool {
    let splits_run = |index: usize| {
        let Some([before, after]) = chars.get(index.wrapping_sub(1)..).and_then(<[_]>::first_chunk) else {
            return false;
        };
        let is_run = before.script == after.script
            && (matches!(after.script, Script::Alphabet | Script::Digit) || NON_INITIAL_KANA.contains(after.char));
        is_run || before.start == after.start
    };
    let bytes = chars[range.start].start..chars[range.end - 1].end;
    let overlapping = &morphemes[morphemes.partition_point(|word| word.span.end <= bytes.start)
        ..morphemes.partition_point(|word| word.span.start < bytes.end)];
    let is_aligned = overlapping.iter().all(|word| bytes.start <= word.span.start && word.span.end <= bytes.end);
    let is_inside_known_word = matches!(overlapping, [word] if is_known(word));
    !splits_run(range.start)
        && !splits_run(range.end)
        && (is_aligned || (range.len() > MAX_AMBIGUOUS_LENGTH && !is_inside_known_word))
}

impl UserDictionary {
    /// The leftmost longest matches among those that `is_valid` accepts.
    fn find_matches(&self, chars: &[NormalizedChar], is_valid: impl Fn(Range<usize>) -> bool) -> Vec<Match<'_>> {
        let (mut matches, mut start) = (Vec::new(), 0);
        while start < chars.len() {
            let prefixes = self.iter_prefixes(&chars[start..]);
            let longest = prefixes.filter(|&(length, _)| is_valid(start..start + length)).last();
            matches.extend(longest.map(|(length, entry)| Match { chars: start..start + length, entry }));
            start += longest.map_or(1, |(length, _)| length);
        }
        matches
    }

    /// Joins the `sentences` of `chars` that were split at a terminator which is part of a word.
    pub(crate) fn join_sentences(&self, chars: &[NormalizedChar], sentences: &mut Vec<Range<usize>>) {
        if !self.has_terminators {
            return;
        }
        let matches = self.find_matches(chars, |_| true);
        sentences.dedup_by(|next, previous| {
            let word = matches.get(matches.partition_point(|word| word.chars.end < previous.end));
            // A particle after the word continues the sentence.
            let continues = |word: &Match| {
                word.chars.start < previous.end
                    && (word.chars.end > next.start
                        || (word.chars.end == next.start && chars[next.start].script == Script::Hiragana))
            };
            let is_joined = word.is_some_and(continues) && !is_line_break(chars[previous.end - 1].char);
            if is_joined {
                previous.end = next.end;
            }
            is_joined
        });
    }

    /// Segments the sentence again if it has matches. Its morphemes are those from index `first` on.
    fn apply_matches(
        &self,
        chars: &[NormalizedChar],
        first: usize,
        document: &mut Document,
        tokenise: &mut dyn FnMut(&[NormalizedChar], &mut Document),
    ) {
        let matches = self.find_matches(chars, |range| is_word(chars, range, &document.morphemes[first..]));
        if matches.is_empty() {
            return;
        }
        let (mut substituted, mut copied_count) = (Vec::with_capacity(chars.len()), 0);
        for Match { chars: range, .. } in &matches {
            let (start, end) = (chars[range.start].start, chars[range.end - 1].end);
            let create_space = |byte| NormalizedChar { char: ' ', script: Script::Blank, start: byte, end: byte };
            let placeholder = NormalizedChar { char: PLACEHOLDER, script: Script::Kanji, start, end };
            substituted.extend(&chars[std::mem::replace(&mut copied_count, range.end)..range.start]);
            substituted.extend([create_space(start), placeholder, create_space(end)]);
        }
        substituted.extend(&chars[copied_count..]);
        let originals = document.morphemes.split_off(first);
        tokenise(&substituted, document);
        for Match { chars: range, entry } in matches {
            let (word_chars, start) = (&chars[range.clone()], chars[range.start].start);
            let find_index = |words: &[Morpheme]| words.binary_search_by_key(&start, |word| word.span.start).ok();
            let Some(index) = find_index(&document.morphemes[first..]) else { continue };
            let span = document.morphemes[first + index].span.clone();
            let original = find_index(&originals).map(|index| &originals[index]);
            let known = original.filter(|word| word.span == span && word.tag.pos.is_noun() && is_known(word));
            document.morphemes[first + index] = entry.create_morpheme(word_chars, known, document);
        }
    }
}

impl Entry {
    /// `known` is the parser's own analysis of the same noun, which supplies what the entry omits.
    fn create_morpheme(&self, chars: &[NormalizedChar], known: Option<&Morpheme>, document: &mut Document) -> Morpheme {
        let mut morpheme = known.cloned().unwrap_or_else(|| {
            let reading = self.reading.as_ref().unwrap_or(&self.lemma);
            let visible_chars = chars.iter().filter(|item| item.script != Script::Blank);
            let surface = document.store_chars(visible_chars.map(|item| item.char));
            Morpheme {
                span: chars[0].start..chars[chars.len() - 1].end,
                surface,
                reading: surface,
                lemma: document.store_string(&self.lemma),
                representative: document.store_string(&format!("{}/{reading}", self.lemma)),
                tag: Tag::uninflected(Pos::CommonNoun),
                categories: Default::default(),
                entity: None,
                features: None,
            }
        });
        morpheme.reading = self.reading.as_ref().map_or(morpheme.reading, |reading| document.store_string(reading));
        morpheme.tag = self.pos.map_or(morpheme.tag, Tag::uninflected);
        morpheme.categories = self.categories.unwrap_or(morpheme.categories);
        morpheme
    }
}
