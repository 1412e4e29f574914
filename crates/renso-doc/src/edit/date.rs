//! Anchors 同年, 翌日 and a day without a month, which the resolver does not link, to the latest date.

use std::ops::Range;

use super::{Edit, SentenceEditor};
use crate::bracket::remove_readings;
use crate::rule::Rule;
use crate::{EntityClass, Pos, Relation, Script};

const MAX_DISTANCE_MORPHEMES: usize = 300;
const MAX_DAY_DIFFERENCE: u32 = 10;
const DURATION_SUFFIXES: [&str; 5] = ["間", "目", "前", "以上", "ぶり"];
/// Each relative date, the unit of its antecedent, and whether it is the same date.
const RELATIVE_DATES: [(&str, &str, bool); 8] = [
    ("同年", "年", true),
    ("この年", "年", true),
    ("その年", "年", true),
    ("翌年", "年", false),
    ("同月", "月", true),
    ("同日", "日", true),
    ("この日", "日", true),
    ("翌日", "日", false),
];

impl SentenceEditor<'_, '_> {
    pub(super) fn replace_dates(&mut self) {
        let document = self.document;
        for phrase in &document.phrases[self.sentence.phrases.clone()] {
            let index = document.content(phrase.base_phrases.start).start;
            let start = document.morphemes[index].span.start;
            let rest = &document.text[start..];
            let Some((word, unit, is_same)) = RELATIVE_DATES.into_iter().find(|date| rest.starts_with(date.0)) else {
                self.insert_month(index);
                continue;
            };
            let (end, rest) = (start + word.len(), &rest[word.len()..]);
            let is_whole_word = document.morphemes[index..].iter().take(2).any(|morpheme| morpheme.span.end == end)
                && !rest.starts_with(['度', '代', '比', '同', '齢']);
            let is_modified = self.get_dependents(phrase.base_phrases.start).any(|index| self.is_adnominal(index));
            let date = self.find_previous_date(index, unit).filter(|date| date.end <= self.sentence.morphemes.start);
            let Some(date) = date.filter(|_| is_whole_word && !is_modified) else { continue };
            let (bytes, particle, relation) =
                if is_same { (start..end, "", Relation::Coreference) } else { (start..start, "の", Relation::No) };
            let distance = self.count_sentences_since(date.start);
            let name = remove_readings(document.source(date)).into_owned();
            // 翌年（1991年） and 翌年の1991年 state the date themselves.
            let has_date = rest.starts_with(['(', '（'])
                || rest
                    .strip_prefix('の')
                    .is_some_and(|rest| rest.chars().take_while(|char| char.is_numeric()).count() == 4);
            if !has_date && !self.contains_name(&name, self.get_sentence_end()) {
                let probability = Rule::Date.estimate_probability(distance / 3);
                self.add_edit(Edit { bytes, name, particle, relation: Some(relation), probability });
            }
        }
    }

    /// Inserts the latest month before a day that starts at morpheme `index`.
    fn insert_month(&mut self, index: usize) -> Option<()> {
        let document = self.document;
        let day = self.parse_day(index).filter(|_| document.morphemes[index].entity == Some(EntityClass::Date))?;
        let next = document.morphemes.get(index + 2).map(|word| &document[word.surface]);
        let month = self.find_previous_date(index, "月").filter(|month| month.end <= self.sentence.morphemes.start)?;
        // A distant day may be in the adjacent month.
        let is_near = self.parse_day(month.end)?.abs_diff(day) <= MAX_DAY_DIFFERENCE;
        let probability = Rule::Month.estimate_probability(self.count_sentences_since(month.start) / 3);
        let (name, offset) =
            (remove_readings(document.source(month)).into_owned(), document.morphemes[index].span.start);
        let is_duration = next.is_some_and(|next| DURATION_SUFFIXES.contains(&next) || next == "後");
        if is_near && !is_duration && !self.contains_name(&name, offset) {
            self.add_edit(Edit {
                bytes: offset..offset,
                name,
                particle: "",
                relation: Some(Relation::No),
                probability,
            });
        }
        Some(())
    }

    /// Returns the day of the month that starts at morpheme `index`.
    fn parse_day(&self, index: usize) -> Option<u32> {
        let document = self.document;
        let [number, unit] = document.morphemes.get(index..)?.first_chunk()?;
        let mut digits = (&document[unit.surface] == "日").then(|| document[number.surface].chars())?;
        let append_digit = |day: u32, char: char| {
            (('０'..='９').contains(&char) && day < 10).then(|| 10 * day + (char as u32 - '０' as u32))
        };
        digits.try_fold(0, append_digit).filter(|day| (1..=31).contains(day))
    }

    fn is_in_relative_clause(&self, morpheme: usize) -> bool {
        let base_phrase = self.document.base_phrase_before(self.document.morphemes[morpheme].span.end);
        self.document.base_phrases[base_phrase].parent.is_some_and(|parent| self.is_adnominal(parent))
    }

    fn count_sentences_since(&self, morpheme: usize) -> usize {
        let index = self.document.sentences.partition_point(|sentence| sentence.morphemes.end <= morpheme);
        self.document.base_phrases[self.sentence.base_phrases.start].sentence - index
    }

    /// Returns the morphemes of the latest date that ends in `unit` before morpheme `end`, outside parentheses.
    fn find_previous_date(&self, end: usize, unit: &str) -> Option<Range<usize>> {
        let (document, mut depth) = (self.document, 0usize);
        let get_surface = |index: usize| &document[document.morphemes[index].surface];
        let is_deictic = get_surface(end) == "この";
        let is_numeral = |index: usize| document.morphemes[index].tag.pos == Pos::Numeral;
        for index in (end.saturating_sub(MAX_DISTANCE_MORPHEMES).max(1)..end).rev() {
            match get_surface(index) {
                "）" => depth += 1,
                "（" => depth = depth.saturating_sub(1),
                _ if depth > 0 => {}
                // These move the date by an amount that is not computed.
                surface if surface.starts_with('翌') || matches!(surface, "年後" | "日後" | "元年") => {
                    return None;
                }
                surface if surface == unit && is_numeral(index - 1) => {
                    match get_surface(index + 1) {
                        "後" => return None,
                        next if DURATION_SUFFIXES.contains(&next) => continue,
                        // The date of 3日に開かれた会議 is background, unless the anaphor is 同日.
                        "に" if is_deictic && self.is_in_relative_clause(index) => continue,
                        _ => {}
                    }
                    let continues = |&index: &usize| is_numeral(index) || matches!(get_surface(index), "年" | "月");
                    let start = (index.saturating_sub(8)..index).rev().take_while(continues).last()?;
                    let start = (start..index).find(|&index| is_numeral(index))?;
                    let is_era = |&previous: &usize| {
                        let chars = get_surface(previous).chars();
                        document.morphemes[previous].entity == Some(EntityClass::Date)
                            && chars.clone().count() >= 2
                            && chars.map(Script::of).all(|script| script == Script::Kanji)
                    };
                    let era = start.checked_sub(1).filter(is_era).filter(|_| get_surface(start + 1) == "年");
                    let is_year = era.is_some() || get_surface(start).chars().count() >= 3;
                    return (unit != "年" || is_year).then(|| era.unwrap_or(start)..index + 1);
                }
                _ => {}
            }
        }
        None
    }
}
