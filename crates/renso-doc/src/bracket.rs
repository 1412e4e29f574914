//! Bracket pairs in a sentence, and the readings that they can hold.

use std::borrow::Cow;
use std::ops::Range;

use crate::is_line_break;

/// Bounds the search for an opening bracket, so that the scan is linear.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BracketKind {
    /// An aside, such as a reading or a date.
    Parenthesis,
    /// Speech, a term or a title in 「」.
    Quotation,
    /// A title or a label.
    Title,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BracketPair {
    pub kind: BracketKind,
    /// The byte range, with both brackets.
    pub outer: Range<usize>,
    /// The byte range between the brackets.
    pub inner: Range<usize>,
}

/// Returns the kind of an opening bracket and the characters that close it.
fn classify_opening(char: char) -> Option<(BracketKind, &'static str)> {
    Some(match char {
        '(' | '（' => (BracketKind::Parenthesis, ")）"),
        '「' | '｢' => (BracketKind::Quotation, "」｣"),
        '『' => (BracketKind::Title, "』"),
        '《' => (BracketKind::Title, "》"),
        '〈' => (BracketKind::Title, "〉"),
        '【' => (BracketKind::Title, "】"),
        '[' | '［' => (BracketKind::Title, "]］"),
        '“' => (BracketKind::Title, "”"),
        '"' => (BracketKind::Title, "\""),
        '`' => (BracketKind::Title, "`"),
        _ => return None,
    })
}

/// Whether `char` is in one of the ranges that contain all the brackets. The test saves a search for most characters.
#[inline]
fn may_be_bracket(char: char) -> bool {
    char.is_ascii_punctuation() | matches!(char, '“'..='”' | '〈'..='】' | '（'..='）' | '［'..='］' | '｢'..='｣')
}

/// Returns the pairs in `text[bytes]`, ordered by their start. An unclosed bracket extends to `bytes.end`.
pub(crate) fn find_bracket_pairs(text: &str, bytes: Range<usize>) -> Vec<BracketPair> {
    let (mut pairs, mut stack) = (Vec::<BracketPair>::new(), Vec::<(usize, &str)>::new());
    for (offset, char) in text[bytes.clone()].char_indices().filter(|&(_, char)| may_be_bracket(char)) {
        let (start, end) = (bytes.start + offset, bytes.start + offset + char.len_utf8());
        if let Some(depth) = stack.iter().rposition(|(_, closing)| closing.chars().any(|closing| closing == char)) {
            for (index, _) in stack.drain(depth..) {
                (pairs[index].inner.end, pairs[index].outer.end) = (start, end);
            }
        } else if let Some((kind, closing)) = classify_opening(char).filter(|_| stack.len() < MAX_DEPTH) {
            stack.push((pairs.len(), closing));
            pairs.push(BracketPair { kind, outer: start..bytes.end, inner: end..bytes.end });
        }
    }
    pairs
}

/// Returns whether `text` has only kana and word separators.
pub(crate) fn is_reading(text: &str) -> bool {
    !text.trim().is_empty() && text.chars().all(|char| matches!(char, 'ぁ'..='ヿ' | '＝' | '=') || char.is_whitespace())
}

/// Returns `name` without bracketed readings, Aozora Bunko markup and line breaks.
pub(crate) fn remove_readings(name: &str) -> Cow<'_, str> {
    let is_markup = |char| is_line_break(char) || char == '｜';
    if !name.contains(|char| is_markup(char) || matches!(char, '(' | '（' | '《' | '［')) {
        return name.into();
    }
    let (mut result, mut position) = (String::new(), 0);
    for pair in find_bracket_pairs(name, 0..name.len()) {
        let inner = &name[pair.inner];
        let is_annotation = name[pair.outer.clone()].starts_with(['(', '（', '《', '［'])
            && (is_reading(inner) || inner.starts_with('＃'));
        if is_annotation && pair.outer.start >= position.max(1) {
            result.push_str(&name[position..pair.outer.start]);
            position = pair.outer.end;
        }
    }
    (result + &name[position..]).replace(is_markup, "").into()
}
