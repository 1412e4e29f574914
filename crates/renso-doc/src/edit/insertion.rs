//! Inserts omitted subjects, objects and owners.

use super::{SentenceEditor, Target};
use crate::name::NameKind;
use crate::{DependencyType, Link, Marker, Pos, Relation, Voice};

/// The grammatical function of an insertion, in order of priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    MainSubject,
    ClauseSubject,
    Owner,
    Object,
}

impl<'a> SentenceEditor<'a, '_> {
    /// Inserts each omitted entity once, in its best role.
    pub(super) fn insert_antecedents(&mut self) {
        let document = self.document;
        let links = self.sentence.base_phrases.clone().flat_map(|index| document.links_of(index));
        let mut candidates: Vec<_> = links
            .filter(|link| document.is_implicit(link))
            .filter(|link| link.referent.phrase().is_none_or(|index| index < self.sentence.base_phrases.start))
            .filter(|link| !self.is_protected(document.head(link.anaphor).span.start))
            .filter_map(|link| Some((self.classify_role(link)?, link, self.find_target(link)?)))
            .filter(|(role, link, target)| self.is_probable(target.probability, get_margin(*role, link, target)))
            .collect();
        candidates.sort_by_key(|&(role, ..)| role);
        let mut has_subject = false;
        for (role, link, target) in candidates {
            if self.mentions_target(&target) || (role != Role::Object && has_subject) {
                continue;
            }
            let (offset, particle) = match role {
                Role::MainSubject => (self.find_topic_offset(link.anaphor), "は"),
                Role::ClauseSubject => {
                    let offset = self.find_clause_offset(link.anaphor);
                    (offset, if self.accepts_topic(link.anaphor, offset) { "は" } else { "が" })
                }
                Role::Owner => {
                    (self.find_owner_offset(link.anaphor), if link.relation == Relation::Ni { "への" } else { "の" })
                }
                Role::Object => {
                    (self.find_object_offset(link.anaphor), if link.relation == Relation::Wo { "を" } else { "に" })
                }
            };
            let is_subject = role <= Role::ClauseSubject;
            // An earlier topic is usually the subject of the later clauses too.
            let follows_topic = self.sentence.base_phrases.clone().any(|index| {
                let start = document.head(index).span.start;
                (start < offset || !target.is_primary || target.probability < 0.9)
                    && index < link.anaphor
                    && self.is_bare_topic(index)
                    && !self.is_protected(start)
            });
            // A named topic usually owns the nouns after it, and a list item's label is its subject.
            let is_name = |index: usize| self.names.mentions[index].name.kind == NameKind::Proper;
            let follows_name = self
                .sentence
                .base_phrases
                .clone()
                .take_while(|&index| index < link.anaphor)
                .any(|index| self.is_bare_topic(index) && is_name(index));
            let is_person = |index: usize| is_name(index) && self.names.mentions[index].name.is_person;
            // The subject of an earlier clause usually continues.
            let follows_subject = (self.sentence.base_phrases.start..link.anaphor).any(|index| {
                document.marker(index) == Marker::Ga
                    && if target.is_primary { target.probability < 0.8 || is_person(index) } else { is_name(index) }
                    && self.is_in_main_chain(document.base_phrases[index].parent.unwrap_or(index))
            });
            if (is_subject && (follows_topic || follows_subject))
                || (role == Role::Owner && follows_name)
                || self.is_list_item()
            {
                continue;
            }
            // The topic of the text belongs at the start, unless a clause with another subject precedes its own.
            let is_fronted = role == Role::ClauseSubject
                && target.is_primary
                && particle == "は"
                && !(self.sentence.base_phrases.start..link.anaphor)
                    .any(|index| document.head(index).span.start < offset && self.is_subject(index));
            let offset = if is_fronted { self.body_start } else { offset.max(self.body_start) };
            if is_subject || !self.edits.iter().any(|edit| edit.bytes.start == offset && !edit.name.is_empty()) {
                has_subject |= is_subject;
                let relation = if link.relation == Relation::Coreference { Relation::Ga } else { link.relation };
                self.add_edit(target.into_edit(offset..offset, particle, relation));
            }
        }
    }

    pub(super) fn mentions_target(&self, target: &Target) -> bool {
        self.contains_name(&target.name, self.get_sentence_end())
            || target.entity_id.is_some_and(|id| self.mentioned_entities.contains(&id))
    }

    /// Returns `None` if the sentence has no grammatical position for the antecedent of `link`.
    fn classify_role(&self, link: &Link) -> Option<Role> {
        let (document, anaphor) = (self.document, link.anaphor);
        let is_main = anaphor == self.find_main_predicate();
        let is_predicate = document.is_predicate(anaphor) || is_main;
        let has_dependent = |marker| self.get_dependents(anaphor).any(|index| document.marker(index) == marker);
        let phrase = document.phrases[document.base_phrases[anaphor].phrase].base_phrases.clone();
        // Only the first noun of a compound can take an owner.
        if document.is_inside_compound(anaphor) && !is_main && (is_predicate || anaphor > phrase.start) {
            return None;
        }
        match link.relation {
            // A sentence that is only a noun phrase describes its antecedent.
            Relation::Coreference if is_main && document.is_nominal(anaphor) => {
                let has_subject =
                    |index| self.is_bare_topic(index) || matches!(document.marker(index), Marker::Ga | Marker::Mo);
                (!self.get_dependents(anaphor).any(has_subject)).then_some(Role::MainSubject)
            }
            Relation::Ga | Relation::Ga2 if is_predicate => {
                let has_subject = self.get_dependents(anaphor).any(|index| {
                    self.is_bare_topic(index) || (link.relation == Relation::Ga && document.marker(index) == Marker::Ga)
                });
                let is_finite = self.is_in_main_chain(anaphor);
                (!has_subject && is_finite).then_some(if is_main { Role::MainSubject } else { Role::ClauseSubject })
            }
            Relation::Wo | Relation::Ni if is_predicate => {
                let marker = if link.relation == Relation::Wo { Marker::Wo } else { Marker::Ni };
                let is_active = document.voice(anaphor) == Voice::Active || marker == Marker::Ni;
                let is_verb = !document.is_nominal(anaphor) && document.head(anaphor).tag.pos != Pos::Adjective;
                let follows_verb = self
                    .get_dependents(anaphor)
                    .next()
                    .is_some_and(|index| index + 1 == document.compound_start(anaphor) && document.is_predicate(index));
                // The parser can attach the を of 別名を甲、また乙とも称した to a noun.
                let has_stray_object = (self.sentence.base_phrases.start..anaphor).any(|index| {
                    let parent = document.base_phrases[index].parent;
                    document.marker(index) == marker && parent.is_some_and(|parent| !document.is_predicate(parent))
                });
                let is_valid = is_active && is_verb && !follows_verb && !has_dependent(marker) && !has_stray_object;
                (is_valid && self.is_in_main_chain(anaphor)).then_some(Role::Object)
            }
            Relation::No | Relation::Ga | Relation::Wo | Relation::Ni if document.is_nominal(anaphor) => {
                let noun = (anaphor..phrase.end).take_while(|&index| document.is_nominal(index)).last()?;
                let kind = document.classify_name(noun, document.get_name_morphemes(noun));
                let is_modified =
                    self.get_dependents(anaphor).any(|index| !self.is_adjective(index) && self.is_adnominal(index));
                // In 入学を果たす and 舞台とする, the verb already supplies the owner.
                let is_complement = (document.marker(noun) == Marker::To
                    && document.base_phrases[noun].dependency_type == DependencyType::Dependency)
                    || (document.marker(noun) == Marker::Wo && link.relation == Relation::Ga);
                let is_valid = kind == NameKind::Common
                    && !is_complement
                    && !(has_dependent(Marker::Wo) && !is_predicate)
                    && !self.is_time(noun)
                    && !self.is_time(phrase.start)
                    && !is_modified
                    && !self.is_conjunct(anaphor);
                is_valid.then_some(Role::Owner)
            }
            _ => None,
        }
    }
}

/// Returns the margin above `min_probability` for the kinds of insertion that are less often correct or useful.
fn get_margin(role: Role, link: &Link, target: &Target) -> f32 {
    match (role, link.relation) {
        (Role::MainSubject | Role::ClauseSubject, _) if target.kind == NameKind::Common && !target.is_primary => 0.75,
        (Role::MainSubject, _) => 0.15 + target.get_margin(0.35),
        (Role::ClauseSubject, _) => 0.25 + target.get_margin(0.35),
        (Role::Owner, Relation::No) => target.get_margin(0.25),
        (_, Relation::Ni) => 0.6,
        _ => 0.4 + target.get_margin(0.2),
    }
}
