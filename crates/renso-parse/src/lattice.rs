//! Finds a sentence's best sequence of words by Viterbi search.

use std::ops::Range;

use renso_doc::{NormalizedChar, Script};
use renso_learn::combine_hashes;

use crate::chars::get_script;
use crate::trie::{Match, Search, Trie};

/// The connection class of the start and the end of a sentence.
pub const SENTENCE_BOUNDARY_CLASS: u16 = 0;
/// The number of hashed scores for a word boundary between given characters.
pub const BOUNDARY_FEATURE_COUNT: usize = 1 << 18;
/// The maximum length of an unknown word, which keeps the search linear.
const MAX_RUN_LENGTH: usize = 40;

/// A short katakana run is not split into a short prefix and an unknown word: such a prefix usually matches a
/// dictionary
/// word by coincidence, as サンタ does in サンタクロース.
const MAX_SPURIOUS_PREFIX_LENGTH: usize = 3;
const MAX_UNSPLIT_KATAKANA_LENGTH: usize = 7;

/// The scores of a path; higher is better. Implemented by the trainer and by the stored model.
pub trait Scores {
    /// Paths that score this much below the best path at a position are pruned.
    const BEAM_WIDTH: i32;

    /// Returns the entries of one surface form, or of one [`UnknownWordKind`] and length.
    fn get_entries(&self, group: u32) -> Range<u32>;
    /// Returns an entry's class and score, or `None` if the entry is masked.
    fn score_entry(&self, entry: u32) -> Option<(u16, i32)>;
    fn score_connection(&self, left: u16, right: u16) -> i32;
    fn score_boundary(&self, feature: usize) -> i32;
    /// Prefetches an entry.
    fn prefetch(&self, _entry: u32) {}
}

/// A class of out-of-vocabulary word. Each class and length has one group of entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownWordKind {
    Other,
    Symbol,
    Number,
    Alphabet,
    Katakana,
    /// The start of a longer run of katakana.
    KatakanaPart,
    Kanji,
}

impl UnknownWordKind {
    #[cfg(feature = "train")]
    pub const ALL: [Self; 7] =
        [Self::Other, Self::Symbol, Self::Number, Self::Alphabet, Self::Katakana, Self::KatakanaPart, Self::Kanji];
    pub const LENGTH_BUCKET_COUNT: usize = 10;

    pub fn get_group(self, length: usize) -> u32 {
        (self as usize * Self::LENGTH_BUCKET_COUNT + length.min(Self::LENGTH_BUCKET_COUNT) - 1) as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    /// Positions in [`Lattice::chars`].
    pub start: u32,
    pub end: u32,
    pub entry: u32,
    pub class: u16,
    score: i64,
    previous: u32,
    /// The most recently added earlier node with the same `end`.
    previous_with_same_end: u32,
}

const NO_INDEX: u32 = u32::MAX;

/// An occurrence of a dictionary word in the sentence.
struct DictionaryMatch {
    length: u32,
    entries: Range<u32>,
    /// The next longer match with the same start.
    next_longer: u32,
}

#[derive(Default)]
pub struct Lattice {
    /// The sentence without its white space.
    pub chars: Vec<NormalizedChar>,
    /// The positions that follow white space, and the end of the sentence. No word spans one.
    gaps: Vec<usize>,
    search: Search,
    matches: Vec<Match>,
    dictionary_matches: Vec<DictionaryMatch>,
    /// For each position, the shortest match that starts there, and the boundary score.
    starts: Vec<(u32, i32)>,
    pub nodes: Vec<Node>,
    /// For each position, the last node that ends there.
    last_node_by_end: Vec<u32>,
    /// The class, score and index of each unpruned node that ends at the current position.
    active_nodes: Vec<(u16, i64, u32)>,
    pub path: Vec<Node>,
}

impl Lattice {
    pub fn search<S: Scores>(&mut self, sentence: &[NormalizedChar], trie: Trie, scores: &S) {
        self.load_sentence(sentence);
        self.look_up_words(trie, scores);
        self.nodes.clear();
        self.nodes.push(Node {
            start: 0,
            end: 0,
            entry: NO_INDEX,
            class: SENTENCE_BOUNDARY_CLASS,
            score: 0,
            previous: NO_INDEX,
            previous_with_same_end: NO_INDEX,
        });
        self.last_node_by_end.clear();
        self.last_node_by_end.resize(self.chars.len() + 1, NO_INDEX);
        self.last_node_by_end[0] = 0;
        let chars = std::mem::take(&mut self.chars);
        let mut gap = 0;
        for start in 0..chars.len() {
            gap += usize::from(self.gaps[gap] == start);
            if self.last_node_by_end[start] == NO_INDEX {
                continue;
            }
            let (mut next, boundary) = self.starts[start];
            self.collect_active_nodes(start, boundary, S::BEAM_WIDTH);
            let remaining = &chars[start..self.gaps[gap]];
            let (initial_node_count, mut longest_match) = (self.nodes.len(), 0);
            let preceding = &chars[gap.checked_sub(1).map_or(0, |previous| self.gaps[previous])..start];
            let katakana_offset = get_katakana_offset(preceding, remaining);
            while let Some(dictionary_match) = self.dictionary_matches.get(next as usize) {
                let (length, entries) = (dictionary_match.length as usize, dictionary_match.entries.clone());
                next = dictionary_match.next_longer;
                let is_fragment = length == 1 && katakana_offset > 0 && get_script(remaining, 1) == Script::Katakana;
                if !is_fragment && self.add_nodes(scores, start, remaining, length, entries) {
                    longest_match = length;
                }
            }
            for_each_unknown_word(remaining, longest_match, |kind, length| {
                let is_fragment = kind == UnknownWordKind::Katakana
                    && (1..=MAX_SPURIOUS_PREFIX_LENGTH).contains(&katakana_offset)
                    && katakana_offset + length <= MAX_UNSPLIT_KATAKANA_LENGTH;
                if !is_fragment {
                    self.add_nodes(scores, start, remaining, length, scores.get_entries(kind.get_group(length)));
                }
            });
            if self.nodes.len() == initial_node_count {
                let length = remaining.iter().take_while(|item| item.start == remaining[0].start).count();
                let kind = if remaining[0].script == Script::Symbol {
                    UnknownWordKind::Symbol
                } else {
                    UnknownWordKind::Other
                };
                self.add_nodes(scores, start, remaining, length, scores.get_entries(kind.get_group(length)));
            }
        }
        self.collect_active_nodes(chars.len(), 0, S::BEAM_WIDTH);
        self.chars = chars;
        self.path.clear();
        let mut index = self.find_best_predecessor(scores, SENTENCE_BOUNDARY_CLASS).1;
        while let Some(&node) = self.nodes.get(index as usize).filter(|_| index != 0) {
            self.path.push(node);
            index = node.previous;
        }
        self.path.reverse();
    }

    fn load_sentence(&mut self, sentence: &[NormalizedChar]) {
        self.chars.clear();
        self.gaps.clear();
        let mut follows_space = false;
        for &item in sentence {
            if item.script == Script::Blank {
                // A line may be wrapped inside a Japanese word, but not inside an English one.
                let is_line_break = matches!(item.char, '\r' | '\n');
                follows_space |=
                    !is_line_break || self.chars.last().is_some_and(|last| last.script == Script::Alphabet);
                continue;
            }
            if std::mem::take(&mut follows_space) && !self.chars.is_empty() {
                self.gaps.push(self.chars.len());
            }
            self.chars.push(item);
        }
        self.gaps.push(self.chars.len());
    }

    /// Reads the large tables before the search, one table at a time, so that cache misses overlap.
    fn look_up_words(&mut self, trie: Trie, scores: &impl Scores) {
        let Self { chars, gaps, search, matches, dictionary_matches, starts, .. } = self;
        let boundary =
            |index| extract_boundary_features(chars, index).map(|feature| scores.score_boundary(feature)).iter().sum();
        starts.clear();
        starts.extend((0..chars.len()).map(|index| (NO_INDEX, boundary(index))));
        dictionary_matches.clear();
        let mut first = 0;
        for &gap in gaps.iter() {
            trie.find_all(chars[first..gap].iter().map(|item| item.char), search, matches);
            for &Match { start, length, value } in matches.iter().rev() {
                let next_longer =
                    std::mem::replace(&mut starts[first + start as usize].0, dictionary_matches.len() as u32);
                dictionary_matches.push(DictionaryMatch { length, entries: scores.get_entries(value), next_longer });
            }
            first = gap;
        }
        dictionary_matches.iter().for_each(|dictionary_match| scores.prefetch(dictionary_match.entries.start));
    }

    fn collect_active_nodes(&mut self, position: usize, boundary_score: i32, beam_width: i32) {
        self.active_nodes.clear();
        let (mut index, mut best) = (self.last_node_by_end[position], i64::MIN);
        while let Some(node) = self.nodes.get(index as usize) {
            self.active_nodes.push((node.class, node.score + i64::from(boundary_score), index));
            (index, best) = (node.previous_with_same_end, best.max(node.score + i64::from(boundary_score)));
        }
        // Scores are unpredictable, so no branch depends on one.
        let (active_nodes, mut count) = (&mut self.active_nodes[..], 0);
        for index in 0..active_nodes.len() {
            let node = active_nodes[index];
            active_nodes[count] = node;
            count += usize::from(node.1 >= best - i64::from(beam_width));
        }
        self.active_nodes.truncate(count);
    }

    fn find_best_predecessor(&self, scores: &impl Scores, class: u16) -> (i64, u32) {
        let candidates = self
            .active_nodes
            .iter()
            .map(|&(left, score, index)| (score + i64::from(scores.score_connection(left, class)), index));
        candidates.fold((i64::MIN, NO_INDEX), |best, next| if next.0 > best.0 { next } else { best })
    }

    fn add_nodes(
        &mut self,
        scores: &impl Scores,
        start: usize,
        remaining: &[NormalizedChar],
        length: usize,
        entries: Range<u32>,
    ) -> bool {
        // Characters with the same source character stay in one word, so that every word has a source range.
        if remaining.get(length).is_some_and(|next| next.start == remaining[length - 1].start) {
            return false;
        }
        let (initial_node_count, end) = (self.nodes.len(), start + length);
        for entry in entries {
            let Some((class, word_score)) = scores.score_entry(entry) else { continue };
            let (score, previous) = self.find_best_predecessor(scores, class);
            let previous_with_same_end = std::mem::replace(&mut self.last_node_by_end[end], self.nodes.len() as u32);
            let (start, end, score) = (start as u32, end as u32, score + i64::from(word_score));
            self.nodes.push(Node { start, end, entry, class, score, previous, previous_with_same_end });
        }
        self.nodes.len() > initial_node_count
    }
}

/// Returns the offset of `remaining` in its katakana run, up to `MAX_SPURIOUS_PREFIX_LENGTH + 1`; 0 outside such a run.
fn get_katakana_offset(preceding: &[NormalizedChar], remaining: &[NormalizedChar]) -> usize {
    let is_katakana = |item: &&NormalizedChar| item.script == Script::Katakana;
    let count_preceding =
        |_| preceding.iter().rev().take(MAX_SPURIOUS_PREFIX_LENGTH + 1).take_while(is_katakana).count();
    remaining.first().filter(is_katakana).map_or(0, count_preceding)
}

/// Returns the features of a word boundary before `index`.
pub fn extract_boundary_features(chars: &[NormalizedChar], index: usize) -> [usize; 2] {
    let get_item = |offset: usize| chars.get((index + offset).wrapping_sub(2));
    let char = |offset| get_item(offset).map_or(0, |item| item.char as u32);
    let script = |offset| get_item(offset).map_or(7, |item| item.script as u32);
    let scripts = script(0) << 9 | script(1) << 6 | script(2) << 3 | script(3);
    [combine_hashes(char(1), char(2)), combine_hashes(u32::MAX, scripts)]
        .map(|hash| hash as usize % BOUNDARY_FEATURE_COUNT)
}

/// Calls `emit` with each unknown word that may start `remaining`. `longest_match` is the length of the longest
/// dictionary match.
pub fn for_each_unknown_word(
    remaining: &[NormalizedChar],
    longest_match: usize,
    mut emit: impl FnMut(UnknownWordKind, usize),
) {
    let remaining = &remaining[..remaining.len().min(MAX_RUN_LENGTH)];
    let run_length = || remaining.iter().take_while(|item| item.script == remaining[0].script).count();
    let is_numeral = |item: &NormalizedChar| {
        item.script == Script::Digit
            || matches!(item.char, '〇' | '一' | '二' | '三' | '四' | '五' | '六' | '七' | '八' | '九')
            || matches!(item.char, '十' | '百' | '千' | '万' | '億' | '兆' | '数')
    };
    if is_numeral(&remaining[0]) {
        let is_digit_separator = |index: usize| {
            matches!(remaining[index].char, '，' | '．')
                && remaining.get(index + 1).is_some_and(|next| next.script == Script::Digit)
        };
        emit(
            UnknownWordKind::Number,
            (0..remaining.len())
                .take_while(|&index| is_numeral(&remaining[index]) || is_digit_separator(index))
                .count(),
        );
    }
    match remaining[0].script {
        Script::Alphabet => emit(UnknownWordKind::Alphabet, run_length()),
        Script::Katakana if remaining[0].char != 'ー' => {
            let run_length = run_length();
            let starts_word =
                |length: &usize| "ーァィゥェォッャュョン".chars().all(|char| char != remaining[*length].char);
            (3..run_length.saturating_sub(2).min(9))
                .filter(starts_word)
                .for_each(|length| emit(UnknownWordKind::KatakanaPart, length));
            if run_length > longest_match {
                emit(UnknownWordKind::Katakana, run_length);
            }
        }
        Script::Kanji if longest_match < 2 => {
            (2..=run_length().min(3)).for_each(|length| emit(UnknownWordKind::Kanji, length))
        }
        _ => {}
    }
}
