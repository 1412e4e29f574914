//! Clause structure, and the byte offsets at which insertions are grammatical.

use super::SentenceEditor;
use crate::{Category, DependencyType, EntityClass, Marker, Pos, Script};

/// Connectives that JUMAN does not tag as conjunctions.
const CONNECTIVES: &[&str] = &["また", "なお", "さらに", "更に", "一方、", "そのため", "その結果"];
const MAX_LABEL_CHARS: usize = 24;

impl SentenceEditor<'_, '_> {
    /// Returns the last base phrase outside brackets.
    pub(super) fn find_main_predicate(&self) -> usize {
        let is_outside = |&index: &usize| !self.is_protected(self.document.head(index).span.start);
        self.sentence.base_phrases.clone().rfind(is_outside).unwrap_or(self.sentence.base_phrases.end - 1)
    }

    /// Returns whether `predicate` heads the main clause, or an adverbial or quoted clause of it.
    pub(super) fn is_in_main_chain(&self, predicate: usize) -> bool {
        let main = self.find_main_predicate();
        let parents = std::iter::successors(Some(predicate), |&index| {
            self.document.base_phrases[index].parent.filter(|&parent| parent > index)
        });
        parents.take_while(|&index| index < main).all(|index| {
            let pos = self.document.head(index).tag.pos;
            let modifies_conjunction = self.document.base_phrases[index].parent.is_some_and(|parent| {
                matches!(self.document.head(parent).tag.pos, Pos::AdverbialNoun | Pos::FormalNoun)
            });
            if self.document.is_predicate(index) {
                !self.is_adnominal(index) || modifies_conjunction
            } else {
                matches!(pos, Pos::AdverbialNoun | Pos::FormalNoun)
            }
        })
    }

    /// Returns whether `base_phrase` modifies a noun.
    pub(super) fn is_adnominal(&self, base_phrase: usize) -> bool {
        let document = self.document;
        let last = document.words(base_phrase).iter().rfind(|word| !word.tag.pos.is_punctuation());
        let is_attributive = last.is_some_and(|word| {
            let form = word.tag.form_name();
            matches!(word.tag.pos, Pos::Determiner | Pos::Adnominal)
                || &document[word.surface] == "の"
                || form.ends_with("連体形")
                || form.ends_with("基本形")
                || form.ends_with("タ形")
        });
        is_attributive && document.base_phrases[base_phrase].parent.is_some_and(|parent| document.is_nominal(parent))
    }

    pub(super) fn is_adjective(&self, base_phrase: usize) -> bool {
        self.document.head(base_phrase).tag.pos == Pos::Adjective
    }

    /// Returns whether a noun is coordinated with, or in apposition to, an earlier noun.
    pub(super) fn is_conjunct(&self, base_phrase: usize) -> bool {
        self.get_dependents(base_phrase).any(|index| {
            self.document.base_phrases[index].dependency_type != DependencyType::Dependency
                && !self.document.is_predicate(index)
        })
    }

    pub(super) fn is_time(&self, base_phrase: usize) -> bool {
        let head = self.document.head(base_phrase);
        matches!(head.tag.pos, Pos::TemporalNoun | Pos::AdverbialNoun | Pos::Adverb)
            || matches!(head.entity, Some(EntityClass::Date | EntityClass::Time))
            || self.document[head.surface].ends_with(['後', '中', '時'])
    }

    /// Returns whether `base_phrase` is marked by は alone and is not a time.
    pub(super) fn is_bare_topic(&self, base_phrase: usize) -> bool {
        let document = self.document;
        let particles = document.function_words(base_phrase).iter().filter(|word| word.tag.pos.is_particle());
        document.marker(base_phrase) == Marker::Wa
            && particles.count() == 1
            && !self.is_time(base_phrase)
            && (!document.head(base_phrase).categories.contains(Category::Time)
                || self.get_dependents(base_phrase).any(|index| document.head(index).tag.pos == Pos::Determiner))
    }

    pub(super) fn is_subject(&self, base_phrase: usize) -> bool {
        self.document.marker(base_phrase) == Marker::Ga || self.is_bare_topic(base_phrase)
    }

    /// Returns whether the sentence starts with a label and a colon or a spaced hyphen.
    pub(super) fn is_list_item(&self) -> bool {
        let start = self.document.span(self.sentence.morphemes.clone()).start;
        let mut chars = self.document.text[start..self.get_sentence_end()].char_indices().take(MAX_LABEL_CHARS);
        chars.any(|(offset, char)| {
            let is_separator = matches!(char, ':' | '：') || self.document.text[start + offset..].starts_with(" - ");
            is_separator && !self.is_protected(start + offset)
        })
    }

    /// Returns the last noun of the compound that `base_phrase` is in.
    pub(super) fn find_compound_end(&self, base_phrase: usize) -> Option<usize> {
        let is_last = |&index: &usize| !self.document.is_inside_compound(index) || !self.document.is_nominal(index + 1);
        (base_phrase..self.sentence.base_phrases.end).find(is_last)
    }

    /// Returns whether the subject of the clause of `predicate`, at byte `offset`, can be the sentence's topic.
    pub(super) fn accepts_topic(&self, predicate: usize, offset: usize) -> bool {
        let document = self.document;
        let last = document.words(predicate).iter().rfind(|word| !word.tag.pos.is_punctuation());
        let is_coordinate = last.is_some_and(|word| {
            word.tag.form_name().contains("連用") || matches!(&document[word.surface], "が" | "ものの")
        });
        let main = self.find_main_predicate();
        let (is_first, has_topic) =
            (offset <= self.find_topic_offset(main), self.get_dependents(main).any(|index| self.is_bare_topic(index)));
        if has_topic { is_first && is_coordinate } else { is_first || is_coordinate }
    }

    /// Returns the start of the phrase of `base_phrase`, before any bracket that encloses it.
    pub(super) fn find_phrase_offset(&self, base_phrase: usize) -> usize {
        let document = self.document;
        let first = document.phrases[document.base_phrases[base_phrase].phrase].base_phrases.start;
        let start = document.get_name_morphemes(first).start.max(self.sentence.morphemes.start);
        let offset = document.morphemes[start].span.start;
        let enclosing = self.protected.iter().find(|pair| pair.outer.start < offset && offset < pair.outer.end);
        enclosing.map_or(offset, |pair| pair.outer.start)
    }

    /// Returns the offset for the subject of the main clause: after any leading conjunction, and after the last clause
    /// that has its own subject.
    pub(super) fn find_topic_offset(&self, predicate: usize) -> usize {
        let document = self.document;
        let has_subject = |clause: usize| self.get_dependents(clause).any(|index| self.is_subject(index));
        let is_boundary = |&index: &usize| {
            let has_comma = document.words(index).last().is_some_and(|word| word.tag.pos == Pos::Comma);
            has_comma && document.is_predicate(index) && has_subject(index)
        };
        let start = self.get_dependents(predicate).find(is_boundary);
        self.skip_connectives(start.map_or(self.sentence.base_phrases.start, |index| index + 1), predicate)
    }

    /// Returns the offset for the subject of a subordinate clause.
    pub(super) fn find_clause_offset(&self, predicate: usize) -> usize {
        let is_clause = |&index: &usize| {
            self.document.is_predicate(index)
                && self.document.words(index).iter().any(|word| word.tag.pos == Pos::Comma)
        };
        let start = self.get_dependents(predicate).find(is_clause);
        self.skip_connectives(start.map_or_else(|| self.find_subtree_start(predicate), |index| index + 1), predicate)
    }

    /// Returns the offset before a verb and its complement, as in 駅と呼ぶ.
    pub(super) fn find_object_offset(&self, verb: usize) -> usize {
        let is_complement = |&index: &usize| {
            matches!(self.document.marker(index), Marker::To | Marker::Ni | Marker::Bare)
                && self.document.words(index).iter().all(|word| word.tag.pos != Pos::Comma)
        };
        let complement = self.get_dependents(verb).next().filter(is_complement);
        self.find_phrase_offset(complement.map_or(verb, |index| self.find_subtree_start(index)))
    }

    /// Returns the offset before a noun and its adjectives.
    pub(super) fn find_owner_offset(&self, noun: usize) -> usize {
        let adjectives =
            self.get_dependents(noun).take_while(|&index| self.is_adjective(index) && self.is_adnominal(index));
        self.find_phrase_offset(adjectives.last().map_or(noun, |adjective| self.find_subtree_start(adjective)))
    }

    pub(super) fn find_subtree_start(&self, base_phrase: usize) -> usize {
        let is_inside =
            |&index: &usize| self.document.base_phrases[index].parent.is_some_and(|parent| parent <= base_phrase);
        (self.get_search_start(base_phrase)..base_phrase).rev().take_while(is_inside).last().unwrap_or(base_phrase)
    }

    /// Returns the offset of the first base phrase in `start..end` that is not a connective, or else of `end`.
    fn skip_connectives(&self, start: usize, end: usize) -> usize {
        let document = self.document;
        let mut position = self.body_start;
        let is_content = |&index: &usize| {
            let head = document.head(index);
            let connective =
                CONNECTIVES.iter().find(|connective| document.text[head.span.start..].starts_with(*connective));
            position = position.max(connective.map_or(0, |connective| head.span.start + connective.len()));
            // A single kana that is tagged as a conjunction is the start of an unknown word.
            let is_kana = document[head.surface].chars().map(Script::of).eq([Script::Hiragana]);
            head.span.end > position
                && (is_kana || (head.tag.pos != Pos::Conjunction && document.can_be_antecedent(index)))
        };
        self.find_phrase_offset((start..end).find(is_content).unwrap_or(end))
    }
}
