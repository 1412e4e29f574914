//! The text that is reported for a base phrase, and whether it can be an antecedent.

use std::ops::Range;

use crate::{Document, Morpheme, Pos, Referent, Script};

/// Quotation and emphasis marks, and the separators between a label and its value.
const DELIMITERS: &str = "＂｀＊〝〟‘“”：｜＞→⇒";
/// Symbols that are part of a following number.
const NUMBER_PREFIXES: &str = "￥＄€£－＋−±▲△＃№〒★☆";
/// Bullets, and the punctuation that normalisation does not map to the full-width ASCII block.
const OTHER_PUNCTUATION: &str = "、。・〝〟‘’“”…‥※•■□◆◇●▼→⇒「」『』【】〈〉《》";

fn is_punctuation_char(char: char) -> bool {
    Script::of(char) == Script::Symbol && (('！'..='～').contains(&char) || OTHER_PUNCTUATION.contains(char))
}

impl Document {
    /// Returns false if the content of the base phrase is only a particle or punctuation.
    pub fn can_be_antecedent(&self, base_phrase: usize) -> bool {
        let is_function_word = |morpheme: &Morpheme| {
            let surface = &self[morpheme.surface];
            // At the start of a sentence, a particle may be tagged as a conjunction or a noun.
            morpheme.tag.pos.is_particle()
                || matches!(surface, "が" | "を" | "に" | "で" | "と" | "は" | "も" | "へ" | "や")
                || surface.chars().all(is_punctuation_char)
        };
        !self.base_phrase_view(base_phrase).content.iter().all(is_function_word)
    }

    /// The morphemes of a base phrase's mention: the compound, without particles, opening marks and labels.
    pub fn mention_range(&self, base_phrase: usize) -> Range<usize> {
        let is_inflection = |word: &&Morpheme| word.tag.pos == Pos::Verb || word.tag.pos.is_predicate_suffix();
        let inflection_count = self.function_words(base_phrase).iter().take_while(is_inflection).count();
        // In chat a particle is often omitted (ライブ行った), which does not make the noun and the verb a compound.
        let first = self.compound_start(base_phrase);
        let first =
            if self.head(base_phrase).tag.pos == Pos::Verb && self.is_nominal(first) { base_phrase } else { first };
        let (start, content) = (self.content(first).start, self.content(base_phrase));
        let start = (start..content.start).rfind(|&index| self.is_delimiter(index)).map_or(start, |index| index + 1);
        let start = (start..content.start).find(|&index| self.can_start_mention(index)).unwrap_or(content.start);
        start..content.end + inflection_count
    }

    /// The text of a referent's mention, or the name of an exophor.
    pub fn quote(&self, referent: Referent) -> &str {
        match referent {
            Referent::Phrase(base_phrase) => self.source(self.mention_range(base_phrase)),
            Referent::Exophor(exophor) => exophor.name(),
        }
    }

    /// Returns the first character of the morpheme at `index` if it consists of symbols.
    fn get_symbol(&self, index: usize) -> Option<char> {
        let surface = &self[self.morphemes[index].surface];
        surface.chars().next().filter(|_| surface.chars().all(|char| Script::of(char) == Script::Symbol))
    }

    /// Returns whether the morpheme at `index`, which is not the last, separates two mentions.
    fn is_delimiter(&self, index: usize) -> bool {
        let Some(symbol) = self.get_symbol(index) else { return false };
        let Some(previous) = index.checked_sub(1).map(|previous| &self.morphemes[previous]) else { return false };
        let is_inside_number = [previous, &self.morphemes[index + 1]].iter().all(|word| word.tag.pos == Pos::Numeral);
        let follows_space = previous.tag.pos == Pos::Blank || previous.span.end < self.morphemes[index].span.start;
        let is_markup = (follows_space && "＃＠－＿～＇".contains(symbol))
            || ("＿～".contains(symbol) && self.get_symbol(index - 1) == Some(symbol));
        !is_inside_number && (DELIMITERS.contains(symbol) || is_markup)
    }

    fn can_start_mention(&self, index: usize) -> bool {
        let (morpheme, next) = (&self.morphemes[index], &self.morphemes[index + 1]);
        let precedes_number = next.tag.pos == Pos::Numeral && next.span.start == morpheme.span.end;
        morpheme.tag.pos != Pos::Blank
            && self.get_symbol(index).is_none_or(|symbol| {
                !is_punctuation_char(symbol) || (precedes_number && NUMBER_PREFIXES.contains(symbol))
            })
    }
}
