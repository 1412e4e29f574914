//! Detects the terminators (。！？) that do not end a sentence: in a quotation, a name or a URL.

use renso_doc::{NormalizedChar, Script, is_terminator};

use crate::chars::{get_char, get_script, has_any_prefix, has_prefix, has_suffix};

/// The maximum number of characters that a rule scans, which keeps splitting linear.
const MAX_SCAN_LENGTH: usize = 256;

/// Prefixes of the words that start with と but are not the particle.
#[rustfmt::skip]
const TO_WORD_PREFIXES: &[&str] = &[
    "とある", "とあと", "というか", "とう", "とおく", "とおり", "とげ", "とかく", "とき", "とく", "とけ", "とこ", "とし",
    "とじ", "とたん", "とち", "とっ", "とつぜん", "とて", "とと", "とど", "となり", "となると", "となれば", "とに", "とはい", "とは言",
    "とび", "とほ", "とま", "ともあれ", "ともか", "ともす", "ともだ", "ともな", "ともに", "とら", "とり", "とる", "とれ", "とろ", "とん",
    "とー", "と～", "とぉ", "とすると", "とすれば",
];
/// Particle and verb sequences that start like one of [`TO_WORD_PREFIXES`].
const TO_PARTICLE_PREFIXES: &[&str] =
    &["とうなず", "とうなっ", "ときい", "ときか", "ときく", "として", "とした", "とまで", "とてっきり"];
/// Discourse connectives, which start a new sentence after 。.
#[rustfmt::skip]
const TO_CONNECTIVES: &[&str] = &[
    "と、", "というの", "というわけ", "という訳", "ということ", "という事", "というより", "といって", "といいます", "と言って", "と言うの",
    "と言うわけ", "と言う訳", "と言うこと", "と言う事", "と言うか", "と同時", "と思ったら", "と思いきや", "としても", "としたら",
];

/// Returns whether `following` starts with the quotative particle と or って, ignoring white space and emphasis marks.
///
/// `after_full_stop` is true if the preceding text ends in a 。 that no bracket closes.
pub fn starts_with_quotative(following: &[NormalizedChar], after_full_stop: bool) -> bool {
    let is_skipped =
        |item: &&NormalizedChar| item.script == Script::Blank || matches!(item.char, '＊' | '＿' | '＂' | '＇' | '’');
    let following = &following[following.iter().take(MAX_SCAN_LENGTH).take_while(is_skipped).count()..];
    match get_char(following, 0) {
        'と' if after_full_stop && has_any_prefix(following, TO_CONNECTIVES) => false,
        'と' => has_any_prefix(following, TO_PARTICLE_PREFIXES) || !has_any_prefix(following, TO_WORD_PREFIXES),
        _ => !after_full_stop && has_prefix(following, "って"),
    }
}

/// Returns whether the terminators between `preceding` and `following` belong to a name, as in モーニング娘。が.
pub fn is_inside_name(preceding: &[NormalizedChar], following: &[NormalizedChar]) -> bool {
    let has_noun_ending = match preceding.last() {
        Some(last) if last.script == Script::Hiragana => false,
        Some(last) if !matches!(last.script, Script::Symbol | Script::Blank) => true,
        _ => return false,
    };
    let starts_content_word = !matches!(get_script(following, 1), Script::Hiragana | Script::Symbol | Script::Blank)
        && get_char(following, 1) != 'ー'
        || matches!(get_char(following, 1), '「' | '『');
    let has_predicate_ending = || {
        "たすだいるうくねよかなぞわ".contains(get_char(preceding, preceding.len() - 1)) || has_suffix(preceding, "せん")
    };
    match get_char(following, 0) {
        'を' => true,
        'の' | 'に' | 'へ' if starts_content_word => true,
        // After a predicate, が and で are conjunctions, and は and も are interjections.
        'が' | 'で' | 'は' | 'も' | 'や' if starts_content_word => !has_predicate_ending(),
        _ if !has_noun_ending => false,
        'が' => get_script(following, 1) == Script::Hiragana && !"んっまらちつぜばぶ".contains(get_char(following, 1)),
        _ => has_any_prefix(following, PARTICLE_SEQUENCES),
    }
}

/// Sequences that start with a particle and cannot start a sentence.
#[rustfmt::skip]
const PARTICLE_SEQUENCES: &[&str] = &[
    "は、", "も、", "には", "にも", "につい", "によ", "にとっ", "への", "からの", "での", "のこと", "のよう", "のため", "のお", "のご",
    "はとて", "はとっ", "はかわ", "はすご", "はいつ", "はどう", "はまだ", "はもう",
];

/// Returns whether the ！ at `index` joins a capitalised Latin word to the rest of a name, as in Yahoo!ニュース.
pub fn is_inside_latin_name(chars: &[NormalizedChar], index: usize) -> bool {
    let lowercase_count =
        chars[..index].iter().rev().take(MAX_SCAN_LENGTH).take_while(|item| item.char.is_lowercase()).count();
    let is_capitalized =
        lowercase_count > 1 && get_char(chars, (index - lowercase_count).wrapping_sub(1)).is_uppercase();
    let next_index = index + 1 + usize::from(matches!(get_char(chars, index + 1), ' ' | '　'));
    let is_continued = matches!(get_script(chars, index + 1), Script::Katakana | Script::Kanji)
        || get_char(chars, next_index).is_uppercase();
    chars[index].char == '！' && is_capitalized && is_continued
}

/// Returns whether the ？ or ！ at `index` is part of a URL.
pub fn is_inside_url(chars: &[NormalizedChar], index: usize) -> bool {
    let is_ascii = |item: &&NormalizedChar| ('！'..='～').contains(&item.char);
    let preceding = || chars[..index].iter().rev().take(MAX_SCAN_LENGTH).take_while(is_ascii);
    let following = &chars[index + 1..];
    let key_length = following.iter().take(MAX_SCAN_LENGTH).take_while(|item| is_key_char(item)).count();
    let starts_query = key_length > 0 && get_char(following, key_length) == '＝';
    let is_continued = get_char(chars, index.wrapping_sub(1)) == '／' && get_script(following, 0) != Script::Blank
        || following.first().is_some_and(|next| is_ascii(&next) && !is_terminator(next.char));
    let has_path = || preceding().any(|item| matches!(item.char, '／' | '．')) && preceding().any(is_key_char);
    chars[index].char != '。' && (starts_query || (is_continued && has_path()))
}

fn is_key_char(item: &NormalizedChar) -> bool {
    matches!(item.script, Script::Alphabet | Script::Digit) || matches!(item.char, '＿' | '－' | '％')
}

/// Merges the terminators of a name into the preceding character, so that they are quoted but not analysed.
pub fn merge_name_punctuation(chars: &mut Vec<NormalizedChar>) {
    let (mut kept_count, mut index) = (0, 0);
    while index < chars.len() {
        let run_length = chars[index..].iter().take_while(|item| is_terminator(item.char)).count();
        let (preceding, end) = (&chars[..kept_count], index + run_length.max(1));
        // A name that ends in hiragana has no reliable word boundary without its punctuation.
        let is_merged = run_length > 0
            && preceding.last().is_some_and(|last| last.script != Script::Hiragana)
            && is_inside_name(preceding, &chars[end..]);
        if is_merged {
            let end_byte = chars[end - 1].end;
            crate::chars::extend_last_char(&mut chars[..kept_count], end_byte);
        } else {
            if kept_count < index {
                chars.copy_within(index..end, kept_count);
            }
            kept_count += end - index;
        }
        index = end;
    }
    chars.truncate(kept_count);
}
