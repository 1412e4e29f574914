//! Resolves the first and the second person by turn and by quotation.

use std::collections::HashSet;
use std::ops::Range;

use crate::bracket::find_bracket_pairs;
use crate::quotation::Quotation;
use crate::{Document, Exophor, Link, Referent, Relation, Sentence};

const FIRST_PERSON_PRONOUNS: [&str; 12] =
    ["私", "わたし", "わたくし", "あたし", "僕", "ぼく", "ボク", "俺", "おれ", "オレ", "わし", "ワシ"];
const SECOND_PERSON_PRONOUNS: [&str; 9] = ["あなた", "貴方", "貴女", "あんた", "君", "きみ", "キミ", "お前", "おまえ"];
/// Words for a group that depends on who speaks.
const GROUP_PRONOUNS: [&str; 14] = [
    "私たち",
    "私達",
    "私ども",
    "我々",
    "われわれ",
    "僕ら",
    "僕たち",
    "俺たち",
    "うち",
    "弊社",
    "当社",
    "当店",
    "御社",
    "貴社",
];
/// A pronoun stands for the writer for this many sentences. Further on, a file may have another writer.
const MAX_PRONOUN_DISTANCE: usize = 20;

impl Document {
    /// Links personal pronouns to the persons of their turn, and the pronouns, 著者 and 読者 of a quotation to its
    /// speaker and addressee. It changes only the links from `first_sentence` on.
    pub fn resolve_persons(&mut self, first_sentence: usize) {
        if self.metadata.turns.is_empty() && !self.has_quotation(first_sentence) {
            return;
        }
        let start = self.ranges_from_sentence(first_sentence).base_phrases.start;
        let (mut links, mut quoted_pronouns) = (Vec::with_capacity(self.links.len()), HashSet::new());
        let mut own_links = Vec::new();
        for sentence_index in first_sentence..self.sentences.len() {
            let mut quotations = self.find_quotations(sentence_index).into_iter().peekable();
            let mut open_quotations = Vec::new();
            if quotations.peek().is_none() && self.metadata.turns.is_empty() && quoted_pronouns.is_empty() {
                let Range { start, end } = self.sentences[sentence_index].base_phrases;
                let [first, last] = [start, end].map(|bound| self.links.partition_point(|link| link.anaphor < bound));
                links.extend_from_slice(&self.links[first..last]);
                let count = links.len();
                links[count - (last - first)..].sort_by_key(|link| (link.anaphor, link.relation));
                continue;
            }
            for anaphor in self.sentences[sentence_index].base_phrases.clone() {
                let offset = self.head(anaphor).span.start;
                open_quotations.extend(std::iter::from_fn(|| quotations.next_if(|next| next.bytes.start <= offset)));
                open_quotations.retain(|quotation| offset < quotation.bytes.end);
                // A demonstrative's links must agree with its type.
                let quotation = open_quotations.last().filter(|_| self.demonstrative(anaphor).is_none());
                let pronoun_link = self.resolve_pronoun(anaphor, quotation);
                own_links.extend_from_slice(self.links_of(anaphor));
                own_links.retain(|link| {
                    link.relation != Relation::Coreference
                        || (pronoun_link.is_none() && !self.joins_different_persons(link, &quoted_pronouns))
                });
                if !self.metadata.turns.is_empty() {
                    self.apply_speech_act(anaphor, &mut own_links);
                }
                if let Some(quotation) = quotation {
                    own_links.iter_mut().for_each(|link| self.resolve_quoted_exophor(link, quotation));
                }
                quoted_pronouns.extend(pronoun_link.as_ref().and_then(|link| link.referent.phrase()).map(|_| anaphor));
                own_links.extend(pronoun_link);
                own_links.sort_by_key(|link| link.relation);
                links.append(&mut own_links);
            }
        }
        self.links.truncate(self.links.partition_point(|link| link.anaphor < start));
        self.links.append(&mut links);
    }

    /// Redirects links to 著者, from `first_sentence` on, to the writer's latest pronoun, so that the writer is one entity.
    pub fn link_writer_to_pronoun(&mut self, first_sentence: usize) {
        if !self.metadata.turns.is_empty() {
            return;
        }
        let mut latest = None;
        for sentence_index in first_sentence.saturating_sub(MAX_PRONOUN_DISTANCE)..self.sentences.len() {
            let Sentence { base_phrases, morphemes, .. } = self.sentences[sentence_index].clone();
            let is_pronoun = |phrase| self.classify_personal_pronoun(phrase) == Some(Exophor::Writer);
            latest.take_if(|pronoun: &mut usize| {
                sentence_index - self.base_phrases[*pronoun].sentence > MAX_PRONOUN_DISTANCE
            });
            if latest.is_none() && !base_phrases.clone().any(is_pronoun) {
                continue;
            }
            let mut pairs = find_bracket_pairs(&self.text, self.span(morphemes)).into_iter().peekable();
            let mut bracket_end = 0;
            for phrase in base_phrases {
                let offset = self.head(phrase).span.start;
                while let Some(pair) = pairs.next_if(|pair| pair.inner.start <= offset) {
                    bracket_end = bracket_end.max(pair.inner.end);
                }
                // Brackets may have another speaker, and a demonstrative's links must agree with its type.
                if offset < bracket_end || self.demonstrative(phrase).is_some() {
                    continue;
                }
                if self.classify_personal_pronoun(phrase) == Some(Exophor::Writer) {
                    latest = Some(phrase);
                } else if let Some(pronoun) = latest.filter(|_| sentence_index >= first_sentence) {
                    let start = self.links.partition_point(|link| link.anaphor < phrase);
                    for link in self.links[start..].iter_mut().take_while(|link| link.anaphor == phrase) {
                        if link.referent == Referent::Exophor(Exophor::Writer) {
                            link.referent = Referent::Phrase(pronoun);
                        }
                    }
                }
            }
        }
    }

    fn has_quotation(&self, first_sentence: usize) -> bool {
        let morphemes = self.ranges_from_sentence(first_sentence).morphemes;
        !morphemes.is_empty() && self.source(morphemes).contains(['「', '｢', '『'])
    }

    /// Returns 著者 for a first-person singular pronoun, and 読者 for a second-person one.
    pub fn classify_personal_pronoun(&self, base_phrase: usize) -> Option<Exophor> {
        let word = self.source(self.content(base_phrase));
        let person = match word {
            _ if FIRST_PERSON_PRONOUNS.contains(&word) => Exophor::Writer,
            _ if SECOND_PERSON_PRONOUNS.contains(&word) => Exophor::Reader,
            _ => return None,
        };
        // After a name, 君 is an honorific.
        (person == Exophor::Writer || self.compound_start(base_phrase) == base_phrase).then_some(person)
    }

    /// Returns the coreference link of a personal pronoun whose person is known.
    fn resolve_pronoun(&self, anaphor: usize, quotation: Option<&Quotation>) -> Option<Link> {
        if quotation.is_none() && self.metadata.turns.is_empty() {
            return None;
        }
        let person = self.classify_personal_pronoun(anaphor)?;
        let (referent, probability) = match quotation {
            Some(quotation) => quotation.get_person(person).map(|link| (link.referent, link.probability))?,
            None => (Referent::Exophor(person), 1.0),
        };
        let is_known = match referent {
            Referent::Phrase(_) => true,
            Referent::Exophor(exophor) => exophor == Exophor::Topic || !self.metadata.turns.is_empty(),
        };
        let has_antecedent =
            self.demonstrative(anaphor).is_some_and(|demonstrative| demonstrative.antecedent.is_some());
        (is_known && !has_antecedent).then(|| Link::new(anaphor, Relation::Coreference, referent, probability))
    }

    fn resolve_quoted_exophor(&self, link: &mut Link, quotation: &Quotation) {
        let Referent::Exophor(person @ (Exophor::Writer | Exophor::Reader)) = link.referent else { return };
        match quotation.get_person(person) {
            Some(person) => {
                (link.referent, link.probability) = (person.referent, link.probability.min(person.probability))
            }
            // The turn's addressee would be named, but need not be the quotation's.
            None if !self.metadata.turns.is_empty() => link.referent = Referent::Exophor(Exophor::Somebody),
            None => {}
        }
    }

    /// Returns whether a coreference link joins words that depend on the speaker, and the speakers differ.
    fn joins_different_persons(&self, link: &Link, quoted_pronouns: &HashSet<usize>) -> bool {
        let Some(antecedent) = link.referent.phrase() else { return false };
        if quoted_pronouns.contains(&antecedent) {
            return self.classify_personal_pronoun(link.anaphor).is_some();
        }
        let speakers = [link.anaphor, antecedent].map(|phrase| self.find_turn(phrase).map(|turn| &turn.speaker));
        speakers[0] != speakers[1] && {
            let word = self.quote(Referent::Phrase(link.anaphor));
            GROUP_PRONOUNS.contains(&word) && word == self.quote(link.referent)
        }
    }
}

impl Quotation {
    fn get_person(&self, person: Exophor) -> Option<&Link> {
        if person == Exophor::Writer { Some(&self.speaker) } else { self.addressee.as_ref() }
    }
}
