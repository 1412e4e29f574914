//! Replaces a demonstrative connective with the previous sentence's clause, or removes it. Other connectives stay.

use super::{Edit, SentenceEditor};
use crate::rule::Rule;
use crate::{Pos, Relation};

const MAX_ATTRIBUTION_BYTES: usize = 150;
/// In a shorter sentence without a topic, また means "again".
const MIN_ADDITIVE_BYTES: usize = 75;
const ATTRIBUTION_ENDINGS: [&str; 2] = ["によると", "によれば"];
/// A connective with one of these prefixes refers to text outside its sentence.
const DEMONSTRATIVE_PREFIXES: [&str; 7] = ["この", "その", "これ", "それ", "こうし", "以下の", "次の"];
/// These are connectives with or without a comma.
#[rustfmt::skip]
const CONJUNCTIONS: &[&str] = &[
    "しかしながら", "しかし", "ただし", "但し", "なお", "そして", "たとえば", "例えば", "つまり", "すなわち", "ちなみに", "しかも",
    "ところが", "したがって", "従って", "ゆえに", "そのため", "このため", "その後", "それによると", "それによれば",
];
/// These are connectives only before a comma: さらに大きな is a degree, and また来ます a repetition.
#[rustfmt::skip]
const ADVERBIAL_CONNECTIVES: &[&str] = &[
    "また", "さらに", "更に", "さらには", "更には", "一方", "一方で", "その一方で", "その一方", "他方", "他方で", "反面", "その反面",
    "逆に", "反対に", "ただ", "だが", "でも", "もっとも", "尚", "又", "よって", "だから", "ですから", "なので", "それゆえ", "そこで", "このように",
    "こうして", "その結果", "この結果", "結果", "結果として", "この後", "そのうえ", "その上", "その上で", "加えて", "これに加えて",
    "その他", "そのほか", "この他", "このほか", "そのほかにも", "その他にも", "このほかにも", "この他にも", "他にも", "ほかにも", "同様に",
    "同じく", "これに対し", "これに対して", "それに対し", "それに対して", "対して", "具体的には", "要するに", "言い換えると", "次に",
    "続いて", "最後に", "このことから", "この事から",
];
/// Each reference to the previous sentence, and the words that follow that sentence's clause in its place.
#[rustfmt::skip]
const CLAUSE_CONNECTIVES: &[(&str, &str)] = &[
    ("そのため", "ため"), ("このため", "ため"), ("その結果", "結果"), ("この結果", "結果"), ("その際", "際"), ("この際", "際"),
    ("このとき", "とき"), ("この時", "時"), ("その後", "後"), ("この後", "後"), ("このことから", "ことから"), ("この事から", "ことから"),
];
/// After これ or それ, these show that it is an event and not a thing.
#[rustfmt::skip]
const EVENT_POSTPOSITIONS: &[&str] = &[
    "により", "によって", "に伴い", "に伴って", "にともない", "を受け", "を機に", "をきっかけに", "に対し",
];

impl SentenceEditor<'_, '_> {
    /// Edits the leading connectives, and sets `body_start` to the byte after them and after a source's attribution.
    pub(super) fn edit_connectives(&mut self) {
        self.edit_connective();
        let rest = &self.document.text[self.body_start..self.get_sentence_end()];
        let rest = &rest[..rest.floor_char_boundary(MAX_ATTRIBUTION_BYTES)];
        let end = ATTRIBUTION_ENDINGS.iter().filter_map(|ending| Some(rest.find(ending)? + ending.len())).min();
        // An attribution follows no topic, and 事故によるとみられる is a quotation.
        let is_quotation =
            |end: usize| self.starts_phrase(self.body_start + end) && self.starts_predicate(self.body_start + end);
        let end = end.filter(|&end| !rest[..end].contains('は') && !is_quotation(end));
        let end = end.map(|end| self.skip_separators(self.body_start + end));
        self.body_start = end.filter(|&end| self.starts_phrase(end)).unwrap_or(self.body_start);
        self.edit_connective();
    }

    fn edit_connective(&mut self) {
        let (start, text) = (self.body_start, &self.document.text);
        let rest = &text[start..self.get_sentence_end()];
        // Returns the byte after `word` and its comma, if a phrase starts there.
        let match_word = |word: &str, needs_comma: bool| {
            let has_comma = rest.strip_prefix(word)?.starts_with(['、', '，', ',']);
            let end = self.skip_separators(start + word.len());
            (self.starts_phrase(end) && (has_comma || !needs_comma)).then_some(end)
        };
        let is_additive = rest.starts_with("また") && (rest.contains('は') || rest.len() >= MIN_ADDITIVE_BYTES);
        let connective_end = (CONJUNCTIONS.iter().find_map(|word| match_word(word, false)))
            .or_else(|| ADVERBIAL_CONNECTIVES.iter().find_map(|word| match_word(word, true)))
            .or_else(|| match_word("また", !is_additive))
            .or_else(|| {
                ["一方で", "一方", "さらに"]
                    .iter()
                    .find_map(|word| match_word(word, false))
                    .filter(|&end| self.starts_name(end))
            })
            // Before its predicate, 次のように is a complement: 次のように書く.
            .or_else(|| {
                let end = ["以下のように", "次のように"].iter().find_map(|word| match_word(word, false))?;
                (!self.starts_predicate(end)).then_some(end)
            });
        let connective =
            CLAUSE_CONNECTIVES.iter().find_map(|&(word, noun)| Some((word, noun, match_word(word, false)?)));
        let reference = connective.or_else(|| {
            let after = rest.strip_prefix("これ").or(rest.strip_prefix("それ"))?;
            let postposition = EVENT_POSTPOSITIONS.iter().find(|word| after.starts_with(*word))?;
            let end = ["", "て", "ては"].iter().rev().find_map(|ending| {
                let word = &rest[..rest.len() - after.strip_prefix(postposition)?.strip_prefix(ending)?.len()];
                match_word(word, false)
            })?;
            Some(("これ", "こと", end))
        });
        // A past event is true without its cause, but これにより…できる states a condition.
        let is_past = rest.ends_with("た。") && rest.starts_with("これ");
        let is_demonstrative = DEMONSTRATIVE_PREFIXES.iter().any(|prefix| rest.starts_with(prefix));
        let removal_end =
            connective_end.filter(|_| is_demonstrative).or(reference.map(|(.., end)| end).filter(|_| is_past));
        if let Some((word, noun, end)) = reference
            && let Some(clause) = self.render_previous_clause(noun, removal_end.is_some())
        {
            let probability = Rule::ClauseConnective.estimate_probability(0);
            // Without a comma, the clause would run into the rest of the sentence.
            let particle = if start + word.len() == end { "、" } else { "" };
            let relation = Some(Relation::Coreference);
            self.add_edit(Edit {
                bytes: start..start + word.len(),
                name: clause + noun,
                particle,
                relation,
                probability,
            });
        } else if let Some(end) = removal_end {
            let probability = Rule::Connective.estimate_probability(0);
            self.add_edit(Edit { bytes: start..end, name: String::new(), particle: "", relation: None, probability });
        }
        self.body_start = reference.map(|(.., end)| end).or(connective_end).unwrap_or(start);
    }

    fn starts_predicate(&self, offset: usize) -> bool {
        self.document.is_predicate(self.document.base_phrase_before(offset + 1))
    }

    /// Returns whether a proper noun, which no adverb of degree can modify, starts at byte `offset`.
    fn starts_name(&self, offset: usize) -> bool {
        self.document.words(self.document.base_phrase_before(offset + 1))[0].tag.pos.is_name()
    }

    fn skip_separators(&self, offset: usize) -> usize {
        let end = self.get_sentence_end();
        end - self.document.text[offset..end].trim_start_matches(['、', '，', ',', ' ', '　']).len()
    }

    /// Returns whether a base phrase of the sentence that is not in brackets starts at byte `offset`.
    fn starts_phrase(&self, offset: usize) -> bool {
        let first = &self.document.words(self.document.base_phrase_before(offset + 1))[0];
        first.span.start == offset
            && offset < self.get_sentence_end()
            && first.tag.pos != Pos::Period
            && !self.is_protected(offset)
    }
}
