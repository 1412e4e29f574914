//! Splits a long text into passages at sentence boundaries.

use std::ops::Range;

use renso_doc::{Document, NormalizedChar, Script, Turn, append_normalized_chars, is_line_break};

use crate::chars::is_visible;
use crate::{ruby, sentence};

/// The maximum size of a passage. Every passage but the last has at least half this size.
pub const MAX_PASSAGE_BYTES: usize = 256 << 10;
/// A sentence boundary depends on the following text, so a passage ends at least this many bytes before the window
/// does.
const LOOKAHEAD_BYTES: usize = 4 << 10;

/// The normalised characters and the sentences of a passage, which another thread can parse without the text.
#[derive(Default)]
pub struct SplitPassage {
    pub(crate) chars: Vec<NormalizedChar>,
    pub(crate) sentences: Vec<Range<usize>>,
}

impl SplitPassage {
    /// Reads the passage at byte offset `start` of `document`'s text, and returns the offset of its end.
    pub fn read(&mut self, document: &Document, start: usize) -> usize {
        read_passage(&document.text, &document.metadata.turns, start, &mut self.chars, &mut self.sentences)
    }
}

/// Returns the number of bytes to read for the passage at `start`.
///
/// A long text gets an even number of passages of about equal size, so that threads finish together.
fn compute_window_size(text_length: usize, start: usize) -> usize {
    if text_length <= MAX_PASSAGE_BYTES {
        return MAX_PASSAGE_BYTES;
    }
    let passage_count = text_length.div_ceil(MAX_PASSAGE_BYTES - 4 * LOOKAHEAD_BYTES).next_multiple_of(2);
    let (mean_size, remaining) = (text_length / passage_count, text_length - start);
    let remaining_count = ((remaining + mean_size / 2) / mean_size).max(1);
    (remaining / remaining_count + LOOKAHEAD_BYTES)
        .clamp(MAX_PASSAGE_BYTES / 2 + 2 * LOOKAHEAD_BYTES, MAX_PASSAGE_BYTES)
}

/// Replaces `chars` and `sentences` with those of the passage at byte offset `start`, and returns the offset of its
/// end.
fn read_passage(
    text: &str,
    turns: &[Turn],
    start: usize,
    chars: &mut Vec<NormalizedChar>,
    sentences: &mut Vec<Range<usize>>,
) -> usize {
    let window_end = text.floor_char_boundary(start + compute_window_size(text.len(), start));
    chars.clear();
    append_normalized_chars(&text[..window_end], start, chars);
    if ["《", "［＃"].iter().any(|marker| text[start..window_end].contains(marker)) {
        ruby::merge_markup(chars);
    }
    sentence::merge_name_punctuation(chars);
    if turns.is_empty() {
        sentence::split(chars, sentences);
    } else {
        split_turns(chars, turns, start..window_end, sentences);
    }
    if window_end == text.len() {
        return window_end;
    }
    let [first, last] = [start + MAX_PASSAGE_BYTES / 2, window_end - LOOKAHEAD_BYTES]
        .map(|byte| chars.partition_point(|item| item.start < byte));
    let boundary = find_boundary(chars, sentences, first..last);
    sentences.retain_mut(|sentence| {
        sentence.end = sentence.end.min(boundary);
        sentence.start < boundary && chars[sentence.clone()].iter().any(is_visible)
    });
    chars.get(boundary).map_or(window_end, |item| item.start)
}

/// Replaces `sentences` with those of the turns that overlap the byte range `window`. No sentence crosses a turn.
fn split_turns(chars: &[NormalizedChar], turns: &[Turn], window: Range<usize>, sentences: &mut Vec<Range<usize>>) {
    sentences.clear();
    let (mut turn_sentences, mut end) = (Vec::new(), 0);
    let remaining = &turns[turns.partition_point(|turn| turn.bytes.end <= window.start)..];
    for turn in remaining.iter().take_while(|turn| turn.bytes.start < window.end) {
        let start = chars.partition_point(|item| item.start < turn.bytes.start).max(end);
        end = chars.partition_point(|item| item.start < turn.bytes.end).max(start);
        sentence::split(&chars[start..end], &mut turn_sentences);
        sentences.extend(turn_sentences.iter().map(|sentence| start + sentence.start..start + sentence.end));
    }
}

/// Returns the last sentence start in `search_range`, preferably at the start of a line, because wrap detection needs
/// complete lines. Without one, the sentence is split after a symbol, or at the end of the range.
fn find_boundary(chars: &[NormalizedChar], sentences: &[Range<usize>], search_range: Range<usize>) -> usize {
    let starts = || sentences.iter().rev().map(|sentence| sentence.start).filter(|start| search_range.contains(start));
    // Characters with the same source character are not separated.
    let follows_separator = |&index: &usize| {
        matches!(chars[index - 1].script, Script::Symbol | Script::Blank) && chars[index - 1].start < chars[index].start
    };
    let boundary = starts().find(|&start| is_line_break(chars[start - 1].char)).or_else(|| starts().next());
    boundary.or_else(|| search_range.clone().rfind(follows_separator)).unwrap_or(search_range.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the byte range of each sentence, grouped by passage.
    fn split_passages(text: &str) -> Vec<Vec<Range<usize>>> {
        let (mut chars, mut sentences, mut start, mut passage_ranges) = (Vec::new(), Vec::new(), 0, Vec::new());
        while start < text.len() {
            let end = read_passage(text, &[], start, &mut chars, &mut sentences);
            assert!(end - start <= MAX_PASSAGE_BYTES && (end - start >= MAX_PASSAGE_BYTES / 2 || end == text.len()));
            passage_ranges.push(
                sentences.iter().map(|sentence| chars[sentence.start].start..chars[sentence.end - 1].end).collect(),
            );
            start = end;
        }
        passage_ranges
    }

    #[test]
    fn passage_boundaries_preserve_sentences() {
        let wrapped =
            "兄は「晴れた。暑い。」と言った。昨日の\r\n午後に駅の近くで古い小さな自転車を買っ\r\nた。ﾍﾞﾙが鳴る。\r\n";
        for pattern in [wrapped, "兄は「晴れた。暑い。」と言った。", "見出し\n"] {
            let text = pattern.repeat(3 * MAX_PASSAGE_BYTES / pattern.len());
            let (mut chars, mut expected) = (Vec::new(), Vec::new());
            renso_doc::normalize(&text, &mut chars);
            sentence::split(&chars, &mut expected);
            let expected = expected.iter().map(|sentence| chars[sentence.start].start..chars[sentence.end - 1].end);
            assert!(split_passages(&text).into_iter().flatten().eq(expected), "{pattern}");
        }
    }

    #[test]
    fn passages_are_even_in_number_and_size() {
        for (kilobytes, expected_count) in [(250, 1), (300, 2), (600, 4), (1100, 6)] {
            let line = "港に着いた。".repeat(20) + "\n";
            let passages = split_passages(&line.repeat(kilobytes * 1024 / line.len()));
            assert_eq!(passages.len(), expected_count);
            assert!(
                passages.iter().all(|sentences| sentences.len().abs_diff(passages[0].len()) < passages[0].len() / 20)
            );
        }
    }

    #[test]
    fn oversized_sentence_is_split_without_loss() {
        for pattern in ["棚を開けて、", "㌔", "🍣", "か\u{3099}"] {
            let text = pattern.repeat(2 * MAX_PASSAGE_BYTES / pattern.len());
            let sentences = split_passages(&text).concat();
            assert_eq!(sentences.iter().map(Range::len).sum::<usize>(), text.len());
            assert!(sentences.len() == 4 && sentences.iter().all(|sentence| sentence.start % pattern.len() == 0));
        }
    }

    #[test]
    fn long_runs_of_blanks_and_marks_terminate() {
        assert_eq!(split_passages(&(" ".repeat(2 * MAX_PASSAGE_BYTES) + "雨だ。")).concat().len(), 1);
        assert_eq!(split_passages(&format!("雨{}", "\u{301}".repeat(MAX_PASSAGE_BYTES))).len(), 4);
    }
}
