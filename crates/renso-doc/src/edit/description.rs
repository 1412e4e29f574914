//! Replaces この事故, 同グループ or 今回の調査 with the earlier phrase that ends in the same noun.

use super::{Edit, MAX_NAME_CHARS, SentenceEditor, has_reference};
use crate::bracket::{find_bracket_pairs, remove_readings};
use crate::name::NameKind;
use crate::rule::Rule;
use crate::{Category, DependencyType, Marker, Pos, Relation, Voice};

const MAX_DISTANCE_BASE_PHRASES: usize = 300;
/// A bare 男性は is as often generic, so it needs a coreference link of this probability.
const MIN_AGENT_PROBABILITY: f32 = 0.7;
/// These mark the following noun as already mentioned.
const DEFINITE_MARKERS: &[&str] =
    &["この", "その", "これらの", "今回の", "問題の", "当該の", "当該", "前述の", "上記の", "上述の", "同", "今"];
/// In a report, these refer to its subject even without a marker.
const REPORT_NOUNS: [&str; 12] =
    ["事件", "事故", "地震", "火災", "訴訟", "裁判", "大会", "試合", "選挙", "調査", "容疑者", "被告"];
/// After この, these denote a part of the text or its setting, and no earlier phrase.
pub(super) const DEICTIC_NOUNS: [&str; 13] =
    ["章", "節", "項", "セクション", "記事", "ページ", "ガイド", "書籍", "例", "コード", "事", "地", "場所"];
/// A phrase with one of these modifiers denotes no particular thing.
#[rustfmt::skip]
const INDEFINITE_MODIFIERS: &[&str] = &[
    "他の", "ほかの", "別の", "多くの", "すべての", "全ての", "さまざまな", "様々な", "複数の", "任意の", "特定の", "ある", "どの", "同じ",
    "いくつかの", "ほとんどの", "一部の", "単一の", "ような", "などの", "前の",
];

impl SentenceEditor<'_, '_> {
    /// Replaces the definite noun phrase that starts at `first`.
    pub(super) fn replace_definite_phrase(&mut self, first: usize) -> Option<()> {
        let document = self.document;
        let content = document.content(first);
        let start = document.morphemes[content.start].span.start;
        let is_agent = document.head(first).categories.contains(Category::Person)
            && self.is_bare_topic(first)
            && self.names.headword.is_none()
            && document.find_coreference_link(first).is_some_and(|link| link.probability >= MIN_AGENT_PROBABILITY);
        let is_report_noun = (is_agent || REPORT_NOUNS.contains(&document.source(content.clone())))
            && document.phrases[document.base_phrases[first].phrase].base_phrases == (first..first + 1)
            && !document.is_predicate(first)
            && !matches!(document.marker(first), Marker::Wo | Marker::Ga)
            && document.find_coreference_link(first).is_some();
        let marker = DEFINITE_MARKERS.iter().find(|marker| document.text[start..].starts_with(*marker));
        let marker = marker.or(is_report_noun.then_some(&""))?;
        let noun_start = start + marker.len();
        let mut words = document.morphemes[content.start..self.sentence.morphemes.end].iter().take(3);
        let word = words.find(|word| word.span.start == noun_start && word.tag.pos.is_noun())?;
        let is_prefix = document.morphemes[content.start].tag.pos == Pos::NounPrefix;
        let first_noun = document.base_phrase_before(word.span.start + 1);
        let last_noun = self.find_compound_end(first_noun)?;
        // The marker of この事故の原因 belongs to 事故, and that of 同連盟総会 to 連盟.
        let noun = if is_prefix { first_noun } else { last_noun };
        let end = document.span(document.get_name_morphemes(noun)).end;
        let text = document.text.get(noun_start..end)?;
        let is_valid = (is_prefix || is_report_noun || first_noun > first)
            && document.is_nominal(noun)
            && word.tag.pos != Pos::Numeral
            && !self.is_connective_noun(noun)
            && !self.is_time(noun)
            && (is_prefix || !document.is_inside_compound(noun))
            && (*marker != "その" || start == self.body_start)
            && !self.get_dependents(first).any(|index| self.is_adnominal(index));
        if !is_valid
            || text.is_empty()
            || DEICTIC_NOUNS.contains(&text)
            || document.text[end..].starts_with(|char: char| char.is_ascii_alphanumeric())
        {
            return None;
        }
        let (name, probability) = self.find_description(first, noun, text, marker)?;
        let relation = Some(Relation::Coreference);
        if name == text {
            // The noun is a name already, as in このparse関数.
            self.add_edit(Edit { bytes: start..noun_start, name: String::new(), particle: "", relation, probability });
        } else if !self.contains_name(&name, self.get_sentence_end()) {
            self.add_edit(Edit { bytes: start..end, name, particle: "", relation, probability });
        }
        Some(())
    }

    /// Replaces a leading これは with the subject that the previous sentence introduces, as in Xが追加された。
    pub(super) fn replace_introduced_subject(&mut self) -> Option<()> {
        let (document, start) = (self.document, self.body_start);
        let rest = &document.text[start..self.get_sentence_end()];
        let word = ["これ", "これら"]
            .into_iter()
            .find(|word| rest.strip_prefix(word).is_some_and(|rest| rest.starts_with('は')))?;
        let main = self.sentence.base_phrases.start.checked_sub(1)?;
        let is_existential = document.voice(main) == Voice::Passive || &document[document.head(main).lemma] == "ある";
        let subject = self.get_dependents(main).find(|&index| document.marker(index) == Marker::Ga);
        let subject = subject.filter(|&index| {
            is_existential
                && !self.is_conjunct(index)
                && !document.words(index).iter().any(|word| word.tag.pos == Pos::FormalNoun)
        })?;
        let name = self.describe_phrase(subject, "これ")?;
        let (relation, probability) = (Some(Relation::Coreference), Rule::IntroducedSubject.estimate_probability(0));
        self.add_edit(Edit { bytes: start..start + word.len(), name, particle: "", relation, probability });
        Some(())
    }

    /// Returns the description of the latest informative phrase that ends in `text`, and its probability.
    fn find_description(&self, first: usize, noun: usize, text: &str, marker: &str) -> Option<(String, f32)> {
        let document = self.document;
        let matches = |&index: &usize| {
            let end = document.head(index).span.end;
            // 戯曲 is not a 曲, although 警視庁 is a 庁.
            let is_word =
                marker == "同" || text.chars().nth(1).is_some() || document.head(index).span.len() == text.len();
            document.text[..end].ends_with(text)
                && is_word
                && !document.is_inside_compound(index)
                && document.is_nominal(index)
        };
        let mut antecedents = (first.saturating_sub(MAX_DISTANCE_BASE_PHRASES)..first).rev().filter(matches).peekable();
        let latest = *antecedents.peek()?;
        let distance = document.base_phrases[first].sentence - document.base_phrases[latest].sentence;
        // その usually refers within its own sentence, or gives an owner.
        let has_owner = document.links_of(noun).iter().any(|link| link.relation == Relation::No);
        if distance == 0 || (marker == "その" && has_owner) || (matches!(marker, "その" | "これらの") && distance > 1)
        {
            return None;
        }
        if marker.ends_with('の') && document.create_name(noun).kind > NameKind::Common && text.chars().count() > 4 {
            return Some((text.into(), Rule::Head.estimate_probability(0)));
        }
        let describe = |index: usize| {
            let name = &self.names.mentions[index].name;
            let is_common = name.kind <= NameKind::Common;
            let description = if marker == "同" && text.chars().count() == 1 && (is_common || text == "社") {
                None
            } else if name.is_primary && document.is_predicate(index) {
                // The predicate of Xは…事故である has the name X.
                Some(name.get_text(document).into())
            } else {
                // A common compound such as 衝突事故 identifies no more than この事故 does.
                self.describe_phrase(index, text).filter(|description| {
                    marker == "同" || !is_common || description.chars().count() > text.chars().count() + 2
                })
            };
            Some((description?, self.names.get_entity_id(index)))
        };
        // 今回の contrasts with a later mention, and refers to the one that opens the report.
        let opening = marker.starts_with('今').then(|| antecedents.by_ref().last()).flatten();
        let mut descriptions = opening.into_iter().chain(antecedents).filter_map(describe);
        let (description, entity_id) = descriptions.next()?;
        let rivals = descriptions.take(4).filter(|other| other.1 != entity_id && !description.ends_with(&other.0));
        let link = document.links_of(noun).iter().find(|link| link.relation == Relation::Coreference);
        let link =
            link.filter(|link| link.referent.phrase().map(|index| self.names.get_entity_id(index)) == Some(entity_id));
        // Within its own article, the headword is more salient than any rival.
        let is_headword = self.names.headword.as_ref().is_some_and(|headword| headword.entity_id == entity_id);
        let rival_count = if is_headword { 0 } else { rivals.count() };
        let probability = Rule::Head.estimate_probability(rival_count + usize::from(link.is_none()));
        Some((description, link.map_or(probability, |link| link.probability.max(probability))))
    }

    /// Returns the name of `noun` with the modifiers that identify it, unless that says no more than `head`.
    fn describe_phrase(&self, noun: usize, head: &str) -> Option<String> {
        let document = self.document;
        let name = document.create_name(noun);
        let bytes = name.bytes.clone();
        let text = name.get_text(document);
        if name.kind < NameKind::Common || has_reference(&text) {
            return None;
        }
        let modified =
            self.find_modifier_start(noun).filter(|&start| name.kind == NameKind::Common && start < bytes.start);
        let modified = modified.map(|start| remove_readings(&document.text[start..bytes.end])).filter(|phrase| {
            let is_balanced = find_bracket_pairs(phrase, 0..phrase.len())
                .iter()
                .all(|pair| pair.inner.end < pair.outer.end)
                && phrase.matches([')', '）', '」', '』']).count() == phrase.matches(['(', '（', '「', '『']).count();
            phrase.chars().count() <= MAX_NAME_CHARS
                && is_balanced
                && !phrase.contains([':', '：', '\n'])
                && !has_reference(phrase)
                && !INDEFINITE_MODIFIERS
                    .iter()
                    .any(|word| phrase.starts_with(word) || phrase.contains(&format!("{word}{text}")))
        });
        let description = modified.unwrap_or(text);
        (description.chars().count() > head.chars().count() + 1 && !description.starts_with('各'))
            .then(|| description.into())
    }

    /// Returns the byte at which the modifiers of `noun` start, after any comma or topic among them.
    fn find_modifier_start(&self, noun: usize) -> Option<usize> {
        let document = self.document;
        let first = document.phrases[document.base_phrases[noun].phrase].base_phrases.start;
        let is_modifier = |&index: &usize| {
            self.is_adnominal(index) && document.base_phrases[index].dependency_type == DependencyType::Dependency
        };
        let farthest = self.get_dependents(noun).take_while(is_modifier).last()?;
        let start = self.find_subtree_start(farthest);
        let is_boundary = |&index: &usize| {
            document.is_topic(index) || document.words(index).iter().any(|word| word.tag.pos == Pos::Comma)
        };
        let boundary = (start..first).rfind(is_boundary);
        // A cut inside a list would leave only its last item.
        let is_list = |index: usize| {
            !document.is_predicate(index) && document.function_words(index).len() == 1 && !self.is_time(index)
        };
        let start = boundary.map_or(start, |index| index + 1);
        // An adjective alone does not identify a thing.
        let is_identifying = start < first && document.words(start).iter().any(|word| word.tag.pos.is_noun());
        (is_identifying && !boundary.is_some_and(|index| is_list(index) && !document.is_topic(index)))
            .then(|| document.words(start)[0].span.start)
    }
}
