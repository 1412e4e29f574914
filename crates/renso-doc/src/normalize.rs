//! Normalises text to the form of the annotated corpora: composed and full-width.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The writing system of a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    /// Hiragana.
    Hiragana,
    /// Katakana, including the prolonged sound mark.
    Katakana,
    /// Kanji, including 々, 〆 and 〇.
    Kanji,
    /// Arabic digits.
    Digit,
    /// Latin and any other letters that are not Japanese.
    Alphabet,
    /// Punctuation and all other characters.
    Symbol,
    /// White space and control characters, line breaks included.
    Blank,
}

impl Script {
    /// The script of a normalised character.
    #[inline]
    pub fn of(c: char) -> Self {
        match c {
            'ぁ'..='ゖ' | 'ゝ' | 'ゞ' => Self::Hiragana,
            '\u{4e00}'..='\u{9fff}' | '\u{3400}'..='\u{4dbf}' | '\u{20000}'..='\u{323af}' | '々' | '〆' | '〇' => {
                Self::Kanji
            }
            'ァ'..='ヺ' | 'ー'..='ヾ' => Self::Katakana,
            '、' | '。' => Self::Symbol,
            '０'..='９' => Self::Digit,
            'Ａ'..='Ｚ' | 'ａ'..='ｚ' => Self::Alphabet,
            '！'..='～' => Self::Symbol,
            _ if c.is_whitespace() || c.is_control() || is_invisible(c) => Self::Blank,
            _ if c.is_alphabetic() => Self::Alphabet,
            _ => Self::Symbol,
        }
    }
}

/// A normalised character and the bytes of the original that it came from.
///
/// Where one character became several (㌔ to キロ), all share the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NormalizedChar {
    /// The normalised character.
    pub char: char,
    /// Its script.
    pub script: Script,
    /// The byte offset of its source in the original text.
    pub start: usize,
    /// The byte offset of the end of its source.
    pub end: usize,
}

/// Replaces the contents of `normalized_chars` with the normalised `text`.
pub fn normalize(text: &str, normalized_chars: &mut Vec<NormalizedChar>) {
    normalized_chars.clear();
    append_normalized_chars(text, 0, normalized_chars);
}

/// Appends the normalised form of `text` from the byte offset `start` on, independently of the text before it.
pub fn append_normalized_chars(text: &str, mut start: usize, normalized_chars: &mut Vec<NormalizedChar>) {
    let first_index = normalized_chars.len();
    // The start of the last cluster: a byte offset in `text`, and an index in `normalized_chars`.
    let (mut cluster, mut has_stop) = ((start, first_index), false);
    loop {
        let run_start = start;
        while let Some((char, script)) = decode_common_char(&text.as_bytes()[start..]) {
            normalized_chars.push(NormalizedChar { char, script, start, end: start + 3 });
            start += 3;
        }
        if start > run_start {
            cluster = (start - 3, normalized_chars.len() - 1);
        }
        let mut chars = text[start..].chars();
        let Some(c) = chars.next() else { break };
        if matches!(c, '!'..='~' | '！'..='～') {
            let (char, end) = (to_full_width(c), start + c.len_utf8());
            (cluster, has_stop) = ((start, normalized_chars.len()), has_stop || matches!(char, '，' | '．'));
            let script = common_script(char).unwrap_or(Script::Symbol);
            normalized_chars.push(NormalizedChar { char, script, start, end });
            start = end;
            continue;
        }
        if !is_mark(c) || text[cluster.0..start].chars().next().is_none_or(|base| Script::of(base) == Script::Blank) {
            cluster = (start, normalized_chars.len());
        }
        let takes_marks = cluster.0 < start || Script::of(c) != Script::Blank;
        while takes_marks && chars.clone().next().is_some_and(is_mark) {
            chars.next();
        }
        normalized_chars.truncate(cluster.1);
        start = text.len() - chars.as_str().len();
        add_cluster(text, cluster.0..start, normalized_chars);
        has_stop |= normalized_chars[cluster.1..].iter().any(|item| matches!(item.char, '，' | '．'));
    }
    if has_stop {
        normalize_punctuation(&mut normalized_chars[first_index..]);
    }
}

/// Returns the first character of the valid UTF-8 `bytes`, if it has a [`common_script`].
#[inline]
fn decode_common_char(bytes: &[u8]) -> Option<(char, Script)> {
    let [first @ 0xe0..=0xef, second, third] = bytes.first_chunk()?.map(u32::from) else { return None };
    let char = char::from_u32((first & 0xf) << 12 | (second & 0x3f) << 6 | third & 0x3f)?;
    Some((char, common_script(char)?))
}

/// The script of a frequent character that normalisation does not change.
#[inline]
fn common_script(c: char) -> Option<Script> {
    // Two tables avoid unpredictable branches. The first maps a high byte to a row of the second.
    const SAMPLE_HIGH_BYTES: [u32; 4] = [0, 0x30, 0x4e, 0xff];
    static ROWS: [u8; 256] = {
        let (mut rows, mut high_byte) = ([0; 256], 0);
        while high_byte < 256 {
            rows[high_byte] = match high_byte {
                0x30 => 1,
                0x4e..=0x9f => 2,
                0xff => 3,
                _ => 0,
            };
            high_byte += 1;
        }
        rows
    };
    static SCRIPTS: [[Option<Script>; 256]; 4] = {
        let (mut scripts, mut index) = ([[None; 256]; 4], 0);
        while index < 4 * 256 {
            let (row, low_byte) = (index / 256, index % 256);
            scripts[row][low_byte] = match char::from_u32(SAMPLE_HIGH_BYTES[row] << 8 | low_byte as u32) {
                // `normalize_punctuation` may change these.
                Some('，' | '．') => None,
                Some('ぁ'..='ゖ') => Some(Script::Hiragana),
                Some('ァ'..='ヺ' | 'ー') => Some(Script::Katakana),
                Some('\u{4e00}'..='\u{9fff}') => Some(Script::Kanji),
                Some('０'..='９') => Some(Script::Digit),
                Some('Ａ'..='Ｚ' | 'ａ'..='ｚ') => Some(Script::Alphabet),
                Some('、' | '。' | '〈'..='】' | '・' | '！'..='～') => Some(Script::Symbol),
                _ => None,
            };
            index += 1;
        }
        scripts
    };
    SCRIPTS[usize::from(*ROWS.get(c as usize >> 8)?) % 4][c as usize % 256]
}

/// Appends the normalised form of one character with its combining marks.
fn add_cluster(text: &str, Range { start, end }: Range<usize>, normalized_chars: &mut Vec<NormalizedChar>) {
    let Some(c) = text[start..].chars().next() else { return };
    let mut push = |char| normalized_chars.push(NormalizedChar { char, script: Script::of(char), start, end });
    if c == '\r' && !text[end..].starts_with('\n') {
        return push('\n');
    }
    if end == start + c.len_utf8() && (c.is_ascii() || is_plain(c) || ('！'..='～').contains(&c)) {
        return push(to_full_width(c));
    }
    // The spacing dakuten ゛ and ゜ are typed for the combining ones.
    let cluster = text[start..end].chars().map(|c| match c {
        '゛' => '\u{3099}',
        '゜' => '\u{309a}',
        _ => c,
    });
    let composed: String = cluster.nfkc().filter(|&c| !is_mark(c)).collect();
    // Symbols such as … and ℃ are words, and NFKC would split them.
    if composed.chars().count() == 1 || (!composed.is_empty() && composed.chars().all(char::is_alphanumeric)) {
        composed.chars().map(to_full_width).for_each(push);
    } else {
        push(c);
    }
}

/// Returns the normalised form of `text`.
pub fn normalized(text: &str) -> String {
    let mut normalized_chars = Vec::new();
    normalize(text, &mut normalized_chars);
    normalized_chars.iter().map(|item| item.char).collect()
}

/// Whether a normalised character is a line break.
#[inline]
pub fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\u{2028}' | '\u{2029}' | '\u{b}' | '\u{c}' | '\u{85}')
}

/// Whether a normalised character is a full stop, or a question or exclamation mark.
#[inline]
pub fn is_terminator(c: char) -> bool {
    matches!(c, '。' | '！' | '？' | '‼' | '⁉')
}

fn is_plain(c: char) -> bool {
    matches!(c, 'ぁ'..='ゖ' | 'ァ'..='ー' | '\u{4e00}'..='\u{9fff}' | '、'..='〜')
}

fn is_mark(c: char) -> bool {
    !is_plain(c) && !c.is_ascii() && (matches!(c, 'ﾞ' | 'ﾟ' | '゛' | '゜') || is_invisible(c) || is_combining_mark(c))
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn to_full_width(c: char) -> char {
    match c {
        '!'..='~' => char::from_u32(c as u32 + 0xfee0).unwrap_or(c),
        '〜' => '～',
        _ => c,
    }
}

/// Turns ，． into 、。 except inside numbers, abbreviations, addresses and ellipses.
fn normalize_punctuation(normalized_chars: &mut [NormalizedChar]) {
    // Only a text that ends its other sentences in ． is taken to do so after a Latin letter or a digit.
    let (mut ambiguous_indices, mut has_converted, mut has_ideographic_stop) = (Vec::new(), false, false);
    let is_western = |script| matches!(script, Script::Digit | Script::Alphabet);
    for index in 0..normalized_chars.len() {
        has_ideographic_stop |= normalized_chars[index].char == '。';
        if !matches!(normalized_chars[index].char, '，' | '．') {
            continue;
        }
        let neighbours = [index.wrapping_sub(1), index + 1].map(|index| normalized_chars.get(index).copied());
        let [before, after] = neighbours.map(|item| item.map_or(Script::Blank, |item| item.script));
        if normalized_chars[index].char == '，' {
            if (before, after) != (Script::Digit, Script::Digit) {
                normalized_chars[index].char = '、';
            }
        } else if before == Script::Blank
            || neighbours.iter().flatten().any(|item| item.char == '．')
            || (before != Script::Hiragana && starts_with_extension(&normalized_chars[index + 1..]))
        {
            continue;
        } else if !is_western(before) {
            (normalized_chars[index].char, has_converted) = ('。', true);
        } else if !is_western(after) && may_end_sentence(&normalized_chars[..index]) {
            ambiguous_indices.push(index);
        }
    }
    ambiguous_indices
        .into_iter()
        .filter(|_| has_converted && !has_ideographic_stop)
        .for_each(|index| normalized_chars[index].char = '。');
}

/// Whether `following` starts with a file extension or a top-level domain, as after the dot of 資料.pdf.
fn starts_with_extension(following: &[NormalizedChar]) -> bool {
    let word = || following.iter().take(5).take_while(|item| item.script == Script::Alphabet);
    (2..=4).contains(&word().count()) && word().all(|item| item.char.is_lowercase())
}

/// Whether a ． after this Latin word or number may be a full stop: not after an initial, or an item's number.
fn may_end_sentence(normalized_chars: &[NormalizedChar]) -> bool {
    let mut back = normalized_chars.iter().rev().take(3);
    let script = back.next().map(|item| item.script);
    let before = back.enumerate().find(|(_, item)| Some(item.script) != script);
    match (script, before) {
        (Some(Script::Alphabet), Some((0, _))) => false,
        (Some(Script::Digit), Some((_, item))) => !matches!(item.script, Script::Blank | Script::Symbol),
        _ => normalized_chars.len() > 2,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn composes_and_converts_to_full_width() {
        assert_eq!(normalized("ﾊﾞｽとハ\u{3099}スとPC1台"), "バスとバスとＰＣ１台");
        assert_eq!(normalized("5㌔…20℃"), "５キロ…２０℃");
    }

    #[test]
    fn fast_path_matches_the_general_rules() {
        for (c, script) in ('\0'..='\u{ffff}').filter_map(|c| Some((c, common_script(c)?))) {
            let mut normalized_chars = Vec::new();
            add_cluster(&c.to_string(), 0..3, &mut normalized_chars);
            assert_eq!(
                (&normalized_chars[..], is_mark(c)),
                (&[NormalizedChar { char: c, script, start: 0, end: 3 }][..], false)
            );
        }
    }

    #[test]
    fn converts_only_sentence_punctuation() {
        assert_eq!(normalized("値は，1,000.5だ．a.b...か"), "値は、１，０００．５だ。ａ．ｂ．．．か");
    }

    #[test]
    fn converts_a_stop_after_latin_only_if_other_sentences_use_it() {
        assert_eq!(normalized("1.品はCD．安い．J.ドウ作．"), "１．品はＣＤ。安い。Ｊ．ドウ作。");
        assert_eq!(normalized("Mr.田中だ。"), "Ｍｒ．田中だ。");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn byte_ranges_partition_the_input(text in "(\\PC|[ﾊﾞﾟか\u{3099}\u{200d}\n ㌔])*") {
            let mut normalized_chars = Vec::new();
            normalize(&text, &mut normalized_chars);
            normalized_chars.dedup_by_key(|item| item.start);
            prop_assert_eq!(normalized_chars.iter().map(|item| &text[item.start..item.end]).collect::<String>(), text.as_str());
        }
    }
}
