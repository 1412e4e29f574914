//! Replaces pronouns, 同社, and phrases under この or その with names.

use super::description::DEICTIC_NOUNS;
use super::{Edit, MAX_NAME_CHARS, SentenceEditor, remove_name_spaces};
use crate::name::{NameKind, THIRD_PERSON_PRONOUNS};
use crate::{Pos, Relation};

/// After その or この, these form connectives and refer to no entity.
#[rustfmt::skip]
const CONNECTIVE_NOUNS: &[&str] = &[
    "後", "ため", "為", "他", "ほか", "際", "結果", "上", "うえ", "間", "一方", "時", "とき", "頃",
    "ころ", "場合", "まま", "よう", "通り", "とおり", "うち", "中", "なか", "点", "反面", "直後", "前", "度",
    "たび", "分", "代わり", "かわり", "こと", "もの", "当時", "時点", "時期", "年", "日", "都度",
];
/// Other nouns of one character, such as the 道 of 家道, are too general to abbreviate a name.
const PLACE_NOUNS: &str = "県府市区町村州島駅寺城港湖";
const DEMONSTRATIVE_PRONOUNS: &[&str] = &["それ", "これ", "そこ", "ここ"];

impl SentenceEditor<'_, '_> {
    pub(super) fn replace_anaphors(&mut self) {
        for base_phrase in self.sentence.base_phrases.clone() {
            if matches!(&self.document[self.document.head(base_phrase).surface], "この" | "その") {
                self.replace_determiner(base_phrase);
            } else {
                self.replace_pronoun(base_phrase);
                self.complete_personal_name(base_phrase);
                self.complete_headword(base_phrase);
            }
        }
        self.replace_introduced_subject();
        // A link takes precedence over a match of the noun.
        for base_phrase in self.sentence.base_phrases.clone() {
            self.replace_definite_phrase(base_phrase);
        }
    }

    fn replace_pronoun(&mut self, base_phrase: usize) -> Option<()> {
        let document = self.document;
        let morphemes = document.get_name_morphemes(base_phrase);
        let (text, bytes) = (document.source(morphemes.clone()), document.span(morphemes.clone()));
        let is_anaphoric_noun = document.find_anaphoric_suffix(morphemes.clone()).is_some();
        let is_personal = THIRD_PERSON_PRONOUNS.contains(text);
        let target = self.find_phrase_target(base_phrase, 1.0)?;
        let name = &self.names.mentions[base_phrase].name;
        let is_valid = if is_anaphoric_noun {
            target.kind > NameKind::Common && self.is_probable(target.probability, 0.0)
        } else if is_personal {
            let is_plural = text.ends_with(['ら', '等', 'ち']);
            name.is_person && !is_plural && self.is_probable(target.probability, 0.0)
        } else if document.classify_personal_pronoun(base_phrase).is_some() {
            name.label.is_some() && self.is_probable(target.probability, 0.0)
        } else if DEMONSTRATIVE_PRONOUNS.contains(&text) {
            !name.is_person && self.is_probable(target.probability, 0.3)
        } else {
            // A bare 空港 abbreviates 成田空港.
            let is_bare = !document.is_inside_compound(base_phrase)
                && !document.is_predicate(base_phrase)
                && self.get_dependents(base_phrase).next().is_none();
            // 上皇とも呼ばれる and 検定(test) are about the word itself.
            let is_quoted = document.text[bytes.end..].starts_with(['と', '(', '（']);
            let is_abbreviation = target.kind == NameKind::Proper
                && target.name.ends_with(text)
                && text.chars().count() <= 4
                && (text.chars().count() > 1 || PLACE_NOUNS.contains(text))
                && !target.name.contains('の');
            is_bare
                && !is_quoted
                && is_abbreviation
                && document.classify_name(base_phrase, morphemes) == NameKind::Common
                && self.is_probable(target.probability, 0.5)
        };
        let is_named = self.contains_name(&target.name, bytes.end)
            || (self.sentence.base_phrases.start..base_phrase)
                .any(|index| Some(self.names.get_entity_id(index)) == target.entity_id && self.is_self_named(index));
        if is_valid && !is_named {
            self.add_edit(target.into_edit(bytes, "", Relation::Coreference));
        }
        Some(())
    }

    /// Replaces a family name or a given name with the full name, and keeps its title.
    fn complete_personal_name(&mut self, base_phrase: usize) -> Option<()> {
        let (document, mention) = (self.document, &self.names.mentions[base_phrase]);
        let full_name = mention.name.get_personal_name(document)?;
        let bytes = document.span(document.find_person_name(document.get_name_morphemes(base_phrase))?);
        let part = &document.text[bytes.clone()];
        let name = remove_name_spaces(full_name);
        // In an encyclopedia, 司馬氏 is a clan.
        let is_clan = self.names.headword.is_some() && document.text[bytes.end..].starts_with('氏');
        if !document.is_inside_compound(base_phrase)
            && !is_clan
            && !document.is_predicate(base_phrase)
            && (name.starts_with(part) || name.ends_with(part))
            && name.chars().count() <= MAX_NAME_CHARS
            && !self.contains_name(&name, self.get_sentence_end())
            && !document.text[bytes.end..].starts_with([' ', '　'])
        {
            let (relation, probability) = (Some(Relation::Coreference), mention.probability);
            self.add_edit(Edit { bytes, name: name.into(), particle: "", relation, probability });
        }
        Some(())
    }

    pub(super) fn is_connective_noun(&self, base_phrase: usize) -> bool {
        CONNECTIVE_NOUNS.contains(&self.document.source(self.document.content(base_phrase)))
    }

    /// Returns whether the text of `base_phrase` is as informative as its entity's name.
    pub(super) fn is_self_named(&self, base_phrase: usize) -> bool {
        let kind = self.document.classify_name(base_phrase, self.document.get_name_morphemes(base_phrase));
        kind >= self.names.mentions[base_phrase].name.kind
    }

    /// Replaces この作品 with its name, or the その of その屋根 with the owner.
    fn replace_determiner(&mut self, determiner: usize) -> Option<()> {
        let document = self.document;
        let parent = document.base_phrases[determiner].parent?;
        let noun = self.find_compound_end(parent)?;
        let (morphemes, bytes) = (document.mention_range(noun), document.head(determiner).span.clone());
        if !document.is_nominal(noun)
            || document.words(parent)[0].tag.pos == Pos::Numeral
            || self.is_connective_noun(parent)
            || DEICTIC_NOUNS.contains(&document.source(morphemes.clone()))
        {
            return None;
        }
        let find_link = |relation| {
            let links = document.links_of(noun).iter().chain(document.links_of(parent));
            links.filter(|link| link.relation == relation).find(|link| document.is_implicit(link))
        };
        let (target, bytes, particle, relation) = if find_link(Relation::Coreference).is_some() {
            let span = document.span(morphemes.clone());
            let target = self.find_phrase_target(noun, 1.0)?;
            let is_adjacent = span.start == bytes.end;
            let is_more_specific = document.classify_name(noun, morphemes.clone()) <= NameKind::Common
                && (target.kind == NameKind::Proper || target.name.ends_with(document.source(morphemes)));
            if !is_adjacent || !is_more_specific || target.name == document.text[span.clone()] {
                return None;
            }
            (target, bytes.start..span.end, "", Relation::Coreference)
        } else {
            let link = [Relation::No, Relation::Wo, Relation::Ga]
                .into_iter()
                .filter(|&relation| relation == Relation::No || !document.is_predicate(noun))
                .find_map(find_link)?;
            let is_earlier = link.referent.phrase().is_none_or(|index| index < self.sentence.base_phrases.start);
            (self.find_target(link).filter(|_| is_earlier)?, bytes, "の", link.relation)
        };
        let margin = if relation == Relation::Coreference && !target.name.starts_with('『') { 0.2 } else { 0.0 };
        if self.is_probable(target.probability, margin + target.get_margin(0.3))
            && !self.contains_name(&target.name, self.get_sentence_end())
        {
            self.add_edit(target.into_edit(bytes, particle, relation));
        }
        Some(())
    }
}
