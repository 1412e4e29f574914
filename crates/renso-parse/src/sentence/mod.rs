//! Sentence splitting.

mod brackets;
mod continuation;
mod emoticon;
mod wrapping;

use std::ops::Range;

pub use continuation::merge_name_punctuation;
use renso_doc::{NormalizedChar, Script, is_line_break, is_terminator};

use self::brackets::{find_quotation_end, find_speech_end, is_closing_bracket};
use self::continuation::{is_inside_latin_name, is_inside_name, is_inside_url, starts_with_quotative};
use crate::chars::{get_char, get_script, is_visible, trim_blanks};

/// Replaces `sentences` with ranges of `chars`, none of which is blank.
pub fn split(chars: &[NormalizedChar], sentences: &mut Vec<Range<usize>>) {
    sentences.clear();
    let mut lines = chars.split_inclusive(|item| item.script == Script::Blank && is_line_break(item.char)).peekable();
    let (mut start, mut end, mut previous_width, mut speech_end) = (0, 0, 0, 0);
    while let Some(line) = lines.next() {
        end += line.len();
        let is_continued = lines.peek().is_some_and(|next_line| {
            speech_end =
                (end - line.len()..end).filter_map(|index| find_speech_end(chars, index)).fold(speech_end, usize::max);
            speech_end > end || wrapping::is_wrapped(line, next_line, previous_width)
        });
        if !is_continued {
            split_paragraph(&chars[..end], start, sentences);
            start = end;
        }
        previous_width = trim_blanks(line).len();
    }
}

/// Appends the sentences of `chars[start..]`.
fn split_paragraph(chars: &[NormalizedChar], mut start: usize, sentences: &mut Vec<Range<usize>>) {
    let mut index = start;
    while index < chars.len() {
        let is_boundary;
        // 、 is the most frequent symbol, and starts nothing that `scan_symbol` looks for.
        let symbol = chars[index..].iter().position(|item| item.script == Script::Symbol && item.char != '、');
        (index, is_boundary) = symbol.map_or((chars.len(), false), |offset| scan_symbol(chars, index + offset));
        if is_boundary || index == chars.len() {
            if chars[start..index].iter().any(is_visible) {
                sentences.push(start..index);
            }
            start = index;
        }
    }
}

/// Returns the end of the emoticon, quotation or terminator run at `index`, and whether a sentence ends there.
fn scan_symbol(chars: &[NormalizedChar], index: usize) -> (usize, bool) {
    if let Some(length) = emoticon::match_sentence_final(chars, index) {
        return (index + length, true);
    }
    if let Some(end) = find_quotation_end(chars, index) {
        let is_complete = is_terminator(chars[end - 2].char) && chars[end - 1].char != '）';
        let is_continued = get_script(chars, end) == Script::Hiragana || matches!(get_char(chars, end), '、' | '。');
        return (end, is_complete && !is_continued && !starts_with_quotative(&chars[end..], false));
    }
    if !is_terminator(chars[index].char) || is_inside_url(chars, index) || is_inside_latin_name(chars, index) {
        return (index + 1, false);
    }
    let is_trailing = |item: &&NormalizedChar| is_terminator(item.char) || is_closing_bracket(item.char);
    let end = index + chars[index..].iter().take_while(is_trailing).count();
    let is_continued = starts_with_quotative(&chars[end..], chars[end - 1].char == '。')
        || is_inside_name(&chars[..index], &chars[end..]);
    (end, !is_continued)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_text(text: &str) -> Vec<String> {
        let (mut chars, mut ranges) = (Vec::new(), Vec::new());
        renso_doc::normalize(text, &mut chars);
        split(&chars, &mut ranges);
        ranges.into_iter().map(|range| trim_blanks(&chars[range]).iter().map(|item| item.char).collect()).collect()
    }

    #[test]
    fn quotation_is_not_split() {
        assert_eq!(
            split_text("兄は「晴れた。暑い。」と言った。海へ行く！"),
            ["兄は「晴れた。暑い。」と言った。", "海へ行く！"]
        );
    }

    #[test]
    fn unmatched_bracket_is_ignored() {
        assert_eq!(split_text("兄は「晴れた。暑い。"), ["兄は「晴れた。", "暑い。"]);
    }

    #[test]
    fn joins_wrapped_lines_but_not_titles_or_list_items() {
        assert_eq!(
            split_text("旅の記録\r\n昨日の午後に駅の近くで古い小さな自転\r\n車を買った。\r\n・鍵\r\n・かご"),
            ["旅の記録", "昨日の午後に駅の近くで古い小さな自転\r\n車を買った。", "・鍵", "・かご"]
        );
    }

    #[test]
    fn emoticon_after_predicate_ends_sentence() {
        for mark in ["♪", "😊😊", "（笑）", "（＾＾）ｖ", "（＞＿＜）💦"] {
            assert_eq!(
                split_text(&format!("宿に着いた{mark} 部屋が広い。")),
                [&format!("宿に着いた{mark}"), "部屋が広い。"]
            );
        }
        for text in [
            "姉さん♪が来た。",
            "着いた（笑）。",
            "かわいい🐱写真だ。",
            "大きい（ｘ＞ｙ）場合だ。",
            "着いた（笑）し、寝た。",
            "短い（ｍａｘ＿ｌｅｎ）値だ。",
            "古い（ＰＣ）部品だ。",
        ] {
            assert_eq!(split_text(text), [text]);
        }
    }

    #[test]
    fn vertical_tab_is_a_line_break() {
        assert_eq!(split_text("旅の記録\u{b}鍵を買った。"), ["旅の記録", "鍵を買った。"]);
    }

    /// `|` marks the expected boundaries.
    #[track_caller]
    fn assert_boundaries(marked_texts: &[&str]) {
        for marked in marked_texts {
            let expected: Vec<_> = marked.split('|').map(|part| renso_doc::normalized(part.trim())).collect();
            assert_eq!(split_text(&marked.replace('|', "")), expected);
        }
    }

    #[test]
    fn quotative_particle_continues_sentence() {
        assert_boundaries(&[
            "母はもう寝たの？と尋ねた。|雨だ。",
            "母はもう寝たの？　とたずねた。",
            "母は早く！とせかした。",
            "明日は晴れる。と父が言った。",
            "母は「寝たの？」 と尋ねた。",
            "母は\"寝たの？起きて！\"と叫んだ。",
            "母は**寝たの？**と尋ねた。",
            "「寝たの？」\r\n　と母が尋ねた。",
            "母は「寝たの？\n起きて！\n早く！」と叫んだ。",
            &format!("母は「{}？」と続けた。", "まだ".repeat(100)),
        ]);
    }

    #[test]
    fn word_that_starts_like_a_particle_starts_sentence() {
        assert_boundaries(&[
            "届いた！|とても軽い。|ところで傘は？|となりにある。|というわけで満足。",
            "最高！|もう一度行きたい。|快晴。|はじめて登った。|完敗。|がんばろう。",
            "安かった。|が、壊れた。|困った。|で結局捨てた。|は？",
            "「寝たの？」\n|とにかく起きて。",
        ]);
    }

    #[test]
    fn unmatched_quotation_mark_does_not_join_lines() {
        assert_boundaries(&[
            "母は「寝たの？\n\n|雨だ」",
            "母は「寝たの？\n|父は「雨だ」と言った。",
            "27\"の画面だ。|24\"より広い。",
        ]);
    }

    #[test]
    fn punctuation_in_name_or_url_continues_sentence() {
        assert_boundaries(&[
            "劇団ひまわり組。が公演した。|青空隊！の歌を聞いた。",
            "ゆるぽか！を読んだ。|ゆるぽか！の続きが出た。",
            "Wow!ニュースとHop! Step! TOWNで読んだ。|OK!|明日行く。",
            "家電.comで資料.pdfを見た。",
            "https://example.com/a?b=1&c=2#!/d を見た？|見た。",
            "example.com/検索?q=傘 と example.com/?傘 と example.com/a?1 を見た。",
            "見たのはexample.com?|違う。",
        ]);
    }

    #[test]
    fn sentences_cover_random_text() {
        let alphabet = Vec::from_iter("とがをの娘Aa=/.。！?「」\"（）♪ \n".chars());
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..rng.usize(..20)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            let [actual, expected] =
                [split_text(&text).concat(), renso_doc::normalized(&text)].map(|text| text.replace([' ', '\n'], ""));
            assert_eq!(actual, expected, "{text:?}");
        }
    }

    #[test]
    fn blank_text_has_no_sentences() {
        assert!(split_text(" \n\n\t").is_empty());
    }
}
