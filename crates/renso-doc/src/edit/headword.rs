//! Names the headword of an encyclopedia article in the sentences that are about it but have no link to it.

use super::{Edit, SentenceEditor, Target};
use crate::name::NameKind;
use crate::rule::Rule;
use crate::{Category, EntityClass, Marker, Morpheme, Pos, Relation, Voice};

/// The endings of the names of regions.
const REGION_SUFFIXES: [char; 11] = ['国', '県', '府', '都', '道', '州', '市', '区', '町', '村', '島'];
/// After a region's suffix, these form words such as 県庁 and 市民, which need the region as their owner.
const REGION_NOUN_ENDINGS: [char; 9] = ['東', '西', '南', '北', '央', '庁', '民', '域', '土'];
/// A topic that ends in one of these is an attribute of the headword, however long ago that was named.
#[rustfmt::skip]
const ATTRIBUTE_NOUNS: &[&str] = &[
    "名称", "通称", "略称", "愛称", "別称", "古称", "表記", "当て字", "別名", "本名", "国名", "学名", "語源", "人口", "面積", "首都", "公用語", "気候",
    "所在地", "趣味", "特技", "血液型", "身長",
];
/// These verbs give another name to their topic.
const NAMING_VERBS: [&str; 8] = ["いう", "言う", "呼ぶ", "書く", "称する", "読む", "略す", "表記"];

impl SentenceEditor<'_, '_> {
    /// Completes the 県 of 県南部 or the 親王 of 親王は to the headword.
    pub(super) fn complete_headword(&mut self, base_phrase: usize) -> Option<()> {
        let (document, target) = (self.document, self.find_headword_target()?);
        let morphemes = document.get_name_morphemes(base_phrase);
        let span = document.morphemes[morphemes.start].span.clone();
        let (surface, suffix) = (&document.text[span.clone()], target.name.chars().next_back()?);
        let is_compound = document.is_inside_compound(base_phrase);
        let region_end = span.start + suffix.len_utf8();
        let is_region = REGION_SUFFIXES.contains(&suffix) && surface.starts_with(suffix) && span.len() <= 6;
        let next = is_region.then(|| document.text[region_end..].chars().next()).flatten();
        let (bytes, particle, relation) = match next {
            Some('内' | '外' | '下') => (span.start..region_end, "", Relation::Coreference),
            Some(next) if span.end == region_end && is_compound && "東西南北中全人".contains(next) => {
                (span, "の", Relation::No)
            }
            Some(next) if REGION_NOUN_ENDINGS.contains(&next) => (span.start..span.start, "の", Relation::No),
            _ if morphemes.len() == 1
                && !is_compound
                && (is_region || surface.chars().count() > 1)
                && surface != "国"
                && (is_region || document.head(base_phrase).categories.contains(Category::Person))
                && target.name.ends_with(surface) =>
            {
                (span, "", Relation::Coreference)
            }
            _ => return None,
        };
        let is_bare = document.phrases[document.base_phrases[base_phrase].phrase].base_phrases.start == base_phrase
            && !self.get_dependents(base_phrase).any(|index| self.is_adnominal(index))
            // The parser can attach the modifier of 隣接する県の数 to 数.
            && !(base_phrase > self.sentence.base_phrases.start && self.is_adnominal(base_phrase - 1) && relation == Relation::Coreference)
            && (is_compound || !document.is_predicate(base_phrase));
        if is_bare && !self.contains_name(&target.name, self.get_sentence_end()) {
            let probability = Rule::Suffix.estimate_probability(0);
            self.add_edit(Edit { probability, ..target.into_edit(bytes, particle, relation) });
        }
        Some(())
    }

    /// Returns whether the sentence or its edits name the headword, in full or by its first word.
    pub(super) fn mentions_headword(&self) -> bool {
        let Some(target) = self.find_headword_target() else { return false };
        let is_part = |word: &Morpheme| {
            let surface = &self.document.text[word.span.clone()];
            let is_name = word.tag.pos.is_name() || word.entity.is_some() || word.tag.pos >= Pos::Unknown;
            is_name && surface.chars().count() > 1 && target.name.starts_with(surface)
        };
        self.document.span(self.sentence.morphemes.clone()).start == 0
            || self.mentions_target(&target)
            || self.document.morphemes[self.sentence.morphemes.clone()].iter().any(is_part)
    }

    /// Inserts the headword as the subject, the owner of the topic, or the setting of the sentence.
    pub(super) fn insert_headword(&mut self) -> Option<()> {
        let (document, target) = (self.document, self.find_headword_target()?);
        let (main, offset) = (self.find_main_predicate(), self.body_start);
        let body = &document.text[offset..self.get_sentence_end()];
        let has_subject_edit = self.edits.iter().any(|edit| edit.relation == Some(Relation::Ga));
        // A label, a bracket or a missing period marks a list item or a note, which has its own subject.
        let is_note =
            !body.ends_with('。') || body.starts_with(['(', '（', '→', '※', '★', '☆']) || body.ends_with("参照。");
        if has_subject_edit || is_note || self.is_list_item() || body.starts_with("こ") || body.starts_with("そ") {
            return None;
        }
        let first = document.base_phrase_before(offset + 1);
        let is_outside = |&index: &usize| !self.is_protected(document.head(index).span.start);
        let topic = (first..main).filter(is_outside).find(|&index| self.is_bare_topic(index));
        let subject = topic.or_else(|| self.get_dependents(main).find(|&index| self.is_subject(index)));
        let is_named = |index: usize| {
            let kind = document.classify_name(index, document.get_name_morphemes(index));
            matches!(kind, NameKind::Pronoun | NameKind::Proper)
        };
        let distance = self.history.headword_distance;
        let is_attribute = |topic: usize| {
            let text = &document.text[..document.head(topic).span.end];
            ATTRIBUTE_NOUNS.iter().any(|noun| text.ends_with(noun))
        };
        let is_region = [&target.name, self.names.definition_noun]
            .iter()
            .any(|name| name.ends_with(REGION_SUFFIXES) || *name == "国家");
        let is_scope = is_region || target.name.ends_with('』');
        let has_name = subject.is_some_and(|subject| (first..=subject).any(is_named));
        // An event in a region has any subject, but a named topic makes the sentence about something else.
        let accepts_scope = ((is_region && topic.is_none()) || (is_scope && !has_name && !body.contains("では")))
            && !(first..main).any(|index| self.is_region_setting(index));
        let is_owned = |topic: usize| !has_name && self.is_new_topic(first, topic, is_attribute(topic), is_scope);
        // The subject of 遺跡も点在する has も.
        let has_subject = subject.is_some()
            || (is_region
                && self
                    .get_dependents(main)
                    .any(|index| document.marker(index) == Marker::Mo && document.is_nominal(index)));
        let (probability, particle, relation) = match subject {
            None if (distance == 0 || is_scope) && self.accepts_headword_subject(&target, first, main) => {
                (Rule::HeadwordSubject.estimate_probability(distance.min(1)), "は", Relation::Ga)
            }
            Some(subject) if topic.is_some() && is_owned(subject) && (is_attribute(subject) || distance < 2) => {
                let rival_count = if is_attribute(subject) { 0 } else { 1 + distance };
                (Rule::HeadwordOwner.estimate_probability(rival_count), "の", Relation::No)
            }
            _ if accepts_scope && (has_subject || document.voice(main) == Voice::Passive) => {
                let particle = if body.contains("では") { "において、" } else { "では、" };
                (Rule::HeadwordScope.estimate_probability((distance / 8).min(1)), particle, Relation::De)
            }
            _ => return None,
        };
        self.add_edit(Edit { probability, ..target.into_edit(offset..offset, particle, relation) });
        Some(())
    }

    /// Returns whether `base_phrase` names a region as the location of a clause, as in 盛岡市にも or 岩手県では.
    fn is_region_setting(&self, base_phrase: usize) -> bool {
        let document = self.document;
        let name = document.source(document.get_name_morphemes(base_phrase));
        let particles = document.function_words(base_phrase);
        name.ends_with(REGION_SUFFIXES)
            && document.head(base_phrase).entity == Some(EntityClass::Location)
            && matches!(particles, [case, focus, ..]
                if matches!(&document[case.surface], "に" | "で") && matches!(&document[focus.surface], "は" | "も"))
    }

    /// Returns whether the base phrases from `first` to `main` describe something that they do not mention.
    fn accepts_headword_subject(&self, target: &Target, first: usize, main: usize) -> bool {
        let document = self.document;
        let link = document.links_of(main).iter().find(|link| link.relation == Relation::Ga);
        // モンゴル and モンゴル国 are separate entities unless a link joins them.
        let get_entity_id = |index: usize| {
            let name = self.names.mentions[index].name.get_text(document);
            if target.name.starts_with(&*name) { target.entity_id } else { Some(self.names.get_entity_id(index)) }
        };
        let entity_id = link.and_then(|link| link.referent.phrase()).and_then(get_entity_id);
        let is_descriptive = document.is_nominal(main)
            || self.is_adjective(main)
            || matches!(&document[document.head(main).lemma], "属する" | "属す" | "有する" | "位置" | "ある")
            || document.voice(main) == Voice::Passive
            || NAMING_VERBS.contains(&&document[document.head(main).lemma]);
        let has_rival = entity_id.is_some() && link.is_some_and(|link| link.probability >= 0.5);
        let is_subject = |index: usize| match document.marker(index) {
            Marker::Ga | Marker::Mo => self.is_in_main_chain(document.base_phrases[index].parent.unwrap_or(main)),
            _ => document.is_topic(index) && document.is_nominal(index) && !self.is_time(index),
        };
        // 同年、戦争。 is an entry in a chronology.
        let is_event =
            self.is_time(first) && document.head(main).tag.pos == Pos::ActionNoun && !document.is_predicate(main);
        (entity_id == target.entity_id || (is_descriptive && !has_rival && !is_event)) && !(first..main).any(is_subject)
    }

    /// Returns whether the base phrases from `first` to `topic` are one short noun phrase without a clause. Unless it
    /// is an attribute, it must be the first mention of its entity.
    fn is_new_topic(&self, first: usize, topic: usize, is_attribute: bool, is_scope: bool) -> bool {
        let (document, head) = (self.document, self.document.head(topic));
        let is_new = self.names.get_entity_id(topic) == head.span.start
            && (document.is_nominal(self.find_main_predicate()) || (is_scope && self.history.headword_distance == 0))
            && self.names.mentions[topic].name.kind == NameKind::Common
            && (first..topic).all(|index| !document.is_predicate(index));
        (is_attribute || is_new) && self.find_subtree_start(topic) <= first && topic - first <= 4
    }
}
