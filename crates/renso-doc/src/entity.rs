//! Groups mentions into entities, and names each entity.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::name::{Name, NameKind};
use crate::rule::Rule;
use crate::{Document, Link, Marker, Passage, Referent};

/// A name within this prefix of a text also applies to earlier sentences; a later name applies from its own sentence.
/// The first passage covers the prefix, so names do not depend on passage boundaries.
const LOOKAHEAD_BYTES: usize = 128 << 10;
/// A less probable link does not replace a noun with a different name.
const MIN_RENAMING_PROBABILITY: f32 = 0.5;

/// Base phrases that refer to one thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity {
    /// In text order.
    pub mentions: Vec<usize>,
    /// The most informative of them.
    pub name: usize,
}

/// The entity of one base phrase.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    /// The byte offset of the base phrase's head.
    offset: usize,
    /// The `offset` of the entity's first mention.
    pub entity_id: usize,
    /// The entity's best name, which may come later in the text.
    best_name: Name,
    /// The entity's best name up to this mention.
    pub name: Name,
    /// The lowest probability among the coreference links that lead to `name`.
    pub probability: f32,
}

/// Carries the entities of one document from passage to passage.
#[derive(Default)]
pub struct EntityTracker {
    /// One for each base phrase of the last passage's document.
    mentions: Vec<Mention>,
    /// The latest mention of each proper name and alias.
    mentions_by_name: HashMap<String, Mention>,
    /// The latest mention of a full personal name, by its family name and its given name.
    mentions_by_name_part: HashMap<String, Mention>,
    /// The latest name that 同社 or a similar noun can refer to, by the last character of that noun.
    mentions_by_suffix: HashMap<char, Mention>,
    /// The first mention of the topic and of each speaker.
    mentions_by_label: HashMap<Arc<str>, Mention>,
    /// The term that the first sentence defines, as in an encyclopedia.
    headword: Option<Mention>,
    /// The byte range of the noun that defines the headword.
    definition_bytes: Range<usize>,
}

/// The entity of each base phrase of a passage's document.
pub struct EntityNames<'a> {
    document: &'a Document,
    pub(crate) mentions: Vec<Mention>,
    pub(crate) headword: Option<Mention>,
    /// The noun that defines the headword, such as 都市.
    pub(crate) definition_noun: &'a str,
}

impl<'a> EntityNames<'a> {
    /// Returns the most informative name of the link's referent, or the exophor if the referent has no name.
    pub fn get_referent_name(&self, link: &Link) -> Cow<'a, str> {
        match link.referent {
            Referent::Phrase(base_phrase) => self.get_name(base_phrase),
            Referent::Exophor(exophor) => {
                self.document.find_exophor_name(exophor, link.anaphor).unwrap_or(exophor.name()).into()
            }
        }
    }

    /// Returns the most informative name of the entity that `base_phrase` mentions.
    pub fn get_name(&self, base_phrase: usize) -> Cow<'a, str> {
        self.mentions[base_phrase].best_name.get_text(self.document)
    }

    /// Returns a number that identifies the entity of `base_phrase` in all passages of the document.
    pub fn get_entity_id(&self, base_phrase: usize) -> usize {
        self.mentions[base_phrase].entity_id
    }
}

impl EntityTracker {
    /// Names the entities of `passage`. Call it once for each passage of a document, in order.
    pub fn name_entities<'a>(&mut self, passage: &Passage<'a>) -> EntityNames<'a> {
        let document = passage.document;
        let previous = std::mem::take(&mut self.mentions);
        self.mentions.reserve(document.base_phrases.len());
        self.mentions.extend((0..document.ranges_from_sentence(passage.first_sentence).base_phrases.start).map(
            |base_phrase| {
                let offset = document.head(base_phrase).span.start;
                match previous.binary_search_by_key(&offset, |previous| previous.offset) {
                    Ok(index) => previous[index].clone(),
                    Err(_) => create_mention(document, base_phrase, document.get_name_morphemes(base_phrase)),
                }
            },
        ));
        let (mut pending_start, mut previous_start) = (self.mentions.len(), self.mentions.len());
        let (mut key_buffer, coreference_links) = (String::new(), document.index_coreference_links());
        for (_, sentence) in passage.sentences() {
            if document.span(sentence.morphemes.clone()).end > LOOKAHEAD_BYTES {
                self.select_best_names(std::mem::replace(&mut pending_start, sentence.base_phrases.start));
            }
            for (base_phrase, gloss) in sentence.base_phrases.clone().zip(document.find_glosses(sentence)) {
                let morphemes = document.get_name_morphemes(base_phrase);
                let mut mention = create_mention(document, base_phrase, morphemes.clone());
                match gloss {
                    Some(gloss) => {
                        mention = Mention { offset: mention.offset, ..self.mentions[gloss.host].clone() };
                        if gloss.is_alias {
                            let alias = create_key(document, document.mention_range(base_phrase));
                            self.mentions_by_name.insert(alias, mention.clone());
                        }
                    }
                    None => self.assign_entity(
                        document,
                        base_phrase,
                        morphemes,
                        coreference_links[base_phrase],
                        &mut mention,
                        &mut key_buffer,
                    ),
                }
                self.mentions.push(mention);
            }
            // A speaker can follow the quotation in the next sentence.
            self.join_quoted_pronouns(&coreference_links[previous_start..sentence.base_phrases.end]);
            previous_start = sentence.base_phrases.start;
        }
        self.select_best_names(pending_start);
        let mentions = if passage.is_last() { std::mem::take(&mut self.mentions) } else { self.mentions.clone() };
        EntityNames {
            document,
            mentions,
            headword: self.headword.clone(),
            definition_noun: &document.text[self.definition_bytes.clone()],
        }
    }

    /// Joins `mention` to the entity of an equal name, or else to that of the antecedent in its coreference
    /// `link`. `key` is scratch space.
    fn assign_entity(
        &mut self,
        document: &Document,
        base_phrase: usize,
        morphemes: Range<usize>,
        link: Option<&Link>,
        mention: &mut Mention,
        key: &mut String,
    ) {
        let name = mention.name.clone();
        if name.kind > NameKind::Common && document.is_name_fragment(base_phrase) {
            return;
        }
        let person = document.find_person_name(morphemes.clone());
        write_key(document, person.clone().unwrap_or(morphemes.clone()), key);
        let key = &*key;
        // In an encyclopedia 藤原氏 is a clan, unless the text also gives 藤原道長 a title.
        let is_clan = |full: &Mention| {
            document.source(morphemes.clone()).ends_with('氏') && !full.name.has_title && self.headword.is_some()
        };
        let by_part = person.as_ref().and_then(|_| self.mentions_by_name_part.get(key)).filter(|full| !is_clan(full));
        if let Some((label, probability)) = document.find_label(base_phrase, person.is_some().then_some(key)) {
            self.assign_label(mention, label, probability);
        } else if let Some(headword) = self.headword.as_ref().filter(|_| document.ends_definition(base_phrase)) {
            mention.join(headword, headword.probability);
            self.definition_bytes = document.head(base_phrase).span.clone();
        } else if let Some(full) = by_part {
            mention.join(full, full.probability.min(Rule::NamePart.estimate_probability(0)));
        } else if let Some(earlier) = self.mentions_by_name.get(key) {
            mention.join(earlier, earlier.probability);
        } else if let Some((antecedent, probability)) =
            self.find_antecedent(document, base_phrase, morphemes.clone(), link, &name)
        {
            mention.join(antecedent, probability);
        }
        if name.is_primary && document.defines_term(base_phrase) {
            self.headword = Some(mention.clone());
        }
        if name.kind <= NameKind::Common {
            return;
        }
        if let Some(person) = person.filter(|person| person.len() > 1) {
            for part in [person.start..person.start + 1, person.end - 1..person.end] {
                let owner =
                    self.mentions_by_name_part.entry(create_key(document, part)).or_insert_with(|| mention.clone());
                // The subject of a biography keeps a name that a relative shares.
                if !owner.name.is_primary {
                    *owner = mention.clone();
                }
            }
        }
        let own_name = Mention { name, probability: 1.0, ..mention.clone() };
        // A company or a person rarely ends in the suffix of 同社 or 同氏, so the latest such subject stands in.
        let is_subject = own_name.name.is_primary || matches!(document.marker(base_phrase), Marker::Wa | Marker::Ga);
        let agrees = |suffix: &&str| {
            is_subject && own_name.name.kind == NameKind::Proper && own_name.name.agrees_with_suffix(document, suffix)
        };
        for suffix in ["社", "氏"].into_iter().filter(agrees).chain([key.as_str()]) {
            let Some(char) = suffix.chars().next_back() else { continue };
            let rule = if key.ends_with(char) { Rule::Suffix } else { Rule::SubjectClass };
            let has_rival =
                self.mentions_by_suffix.get(&char).is_some_and(|other| other.entity_id != own_name.entity_id);
            let probability = rule.estimate_probability(has_rival.into());
            self.mentions_by_suffix.insert(char, Mention { probability, ..own_name.clone() });
        }
        self.mentions_by_name.entry_ref(key.as_str()).insert(mention.clone());
    }

    /// Joins `mention` to the entity of the topic or of a speaker.
    fn assign_label(&mut self, mention: &mut Mention, label: &str, probability: f32) {
        mention.name.label = Some(label.into());
        (mention.name.kind, mention.name.is_primary) = (NameKind::Proper, true);
        (mention.best_name, mention.probability) = (mention.name.clone(), probability);
        let first = self.mentions_by_label.entry(label.into()).or_insert_with(|| mention.clone());
        (mention.entity_id, mention.best_name) = (first.entity_id, first.best_name.clone());
    }

    /// Joins each pronoun of a quotation to a speaker or addressee that is named after it.
    fn join_quoted_pronouns(&mut self, coreference_links: &[Option<&Link>]) {
        for link in coreference_links.iter().flatten() {
            let later = link.referent.phrase().filter(|&phrase| phrase > link.anaphor);
            if let Some(person) = later.and_then(|phrase| self.mentions.get(phrase)).cloned() {
                self.mentions[link.anaphor].join(&person, link.probability.min(person.probability));
            }
        }
    }

    /// Returns the earlier mention that `base_phrase` refers to, and the probability that it has that mention's name.
    fn find_antecedent(
        &self,
        document: &Document,
        base_phrase: usize,
        morphemes: Range<usize>,
        link: Option<&Link>,
        name: &Name,
    ) -> Option<(&Mention, f32)> {
        let linked = link.and_then(|link| {
            let antecedent = self.mentions.get(link.referent.phrase()?)?;
            Some((antecedent, link.probability.min(antecedent.probability)))
        });
        if let Some(suffix) = document.find_anaphoric_suffix(morphemes) {
            let text = name.get_text(document);
            // 同府警 refers to the latest name that ends in 府警, unless the link has such a name.
            let by_suffix = suffix.chars().next_back().and_then(|char| self.mentions_by_suffix.get(&char));
            let by_suffix =
                by_suffix.filter(|earlier| suffix != "地" && earlier.name.agrees_with_suffix(document, suffix));
            // 本書 and 当駅 refer to the subject of the text, not to the latest name.
            let by_suffix = by_suffix.filter(|earlier| text.starts_with('同') || earlier.name.is_primary);
            let agreeing = linked.filter(|(antecedent, _)| antecedent.name.agrees_with_suffix(document, suffix));
            let latest = by_suffix.map(|earlier| (earlier, earlier.probability));
            return match (agreeing, latest) {
                (Some(linked), Some(latest)) if linked.0.entity_id == latest.0.entity_id => {
                    Some((latest.0, latest.1.max(linked.1)))
                }
                (Some(linked), _) if linked.1 >= MIN_RENAMING_PROBABILITY => Some(linked),
                _ => latest.or(linked.filter(|_| suffix.chars().count() == 1 || agreeing.is_some())),
            };
        }
        let (antecedent, probability) = linked?;
        let (text, earlier_text) = (name.get_text(document), antecedent.name.get_text(document));
        if text == earlier_text {
            return Some((antecedent, 1.0));
        }
        // Two unrelated names are two entities, whatever the link says, unless one is predicated of the other.
        let conflicts = name.kind > NameKind::Common
            && name.kind == antecedent.name.kind
            && !document.is_predicate(base_phrase)
            && !(is_subsequence(&text, &earlier_text) || is_subsequence(&earlier_text, &text));
        let is_probable = name.kind < NameKind::Common || link?.probability >= MIN_RENAMING_PROBABILITY;
        (is_probable && !conflicts).then_some((antecedent, probability))
    }

    /// Gives the mentions from index `start` the best name that any of them has for the same entity.
    fn select_best_names(&mut self, start: usize) {
        let mentions = &mut self.mentions[start..];
        let mut best_by_entity = HashMap::with_capacity(mentions.len());
        for (index, mention) in mentions.iter().enumerate() {
            let best = best_by_entity.entry(mention.entity_id).or_insert(index);
            if mention.best_name.outranks(&mentions[*best].best_name) {
                *best = index;
            }
        }
        for index in 0..mentions.len() {
            let best = best_by_entity[&mentions[index].entity_id];
            if best != index {
                mentions[index].best_name = mentions[best].best_name.clone();
            }
        }
    }
}

impl Mention {
    fn join(&mut self, earlier: &Self, probability: f32) {
        self.entity_id = earlier.entity_id;
        if !self.best_name.outranks(&earlier.best_name) {
            self.best_name = earlier.best_name.clone();
        }
        if !self.name.outranks(&earlier.name) {
            (self.name, self.probability) = (earlier.name.clone(), probability);
        }
    }
}

/// Returns a base phrase, whose name is `morphemes`, as the only mention of its entity.
fn create_mention(document: &Document, base_phrase: usize, morphemes: Range<usize>) -> Mention {
    let (name, offset) = (document.create_name_from(base_phrase, morphemes), document.head(base_phrase).span.start);
    Mention { offset, entity_id: offset, best_name: name.clone(), name, probability: 1.0 }
}

/// Returns the normalised text of `morphemes`, without white space and enclosing brackets.
fn create_key(document: &Document, morphemes: Range<usize>) -> String {
    let mut key = String::new();
    write_key(document, morphemes, &mut key);
    key
}

/// Replaces `key` with the result of [`create_key`].
fn write_key(document: &Document, morphemes: Range<usize>, key: &mut String) {
    key.clear();
    document.append_normalized_text(morphemes, key);
    // All four brackets have this second byte.
    if key.bytes().any(|byte| byte == "「".as_bytes()[1]) {
        key.retain(|char| !matches!(char, '『' | '』' | '「' | '」'));
    }
}

/// Returns whether `long` has the characters of `short` in order, as 日本銀行 has those of 日銀.
fn is_subsequence(short: &str, long: &str) -> bool {
    let mut chars = long.chars();
    short.chars().all(|expected| chars.any(|char| char == expected))
}

impl Document {
    /// Returns whether the first sentence, which opens with the name that ends in `base_phrase`, defines that name.
    fn defines_term(&self, base_phrase: usize) -> bool {
        let sentence = &self.sentences[0];
        let (text, end) = (self.source(sentence.morphemes.clone()), self.head(base_phrase).span.end);
        let is_definition = (self.text[end..].starts_with("は、") || self.text[end..].starts_with("とは"))
            && self.is_nominal(sentence.base_phrases.end - 1)
            && (text.ends_with("である。") || !self.is_predicate(sentence.base_phrases.end - 1));
        self.is_headword(base_phrase) || is_definition
    }

    /// Returns whether `base_phrase` is the noun that ends the text's first sentence.
    fn ends_definition(&self, base_phrase: usize) -> bool {
        let is_first = self.base_phrases[base_phrase].sentence == 0 && self.morphemes[0].span.start == 0;
        is_first && self.ends_sentence(base_phrase) && self.is_nominal(base_phrase)
    }

    /// Names the entities of a whole document. For passages, use an [`EntityTracker`].
    pub fn name_entities(&self) -> EntityNames<'_> {
        EntityTracker::default().name_entities(&self.into())
    }

    /// Every noun phrase, grouped by coreference links and equal proper names, in the order of their first mentions.
    pub fn entities(&self) -> Vec<Entity> {
        let (mut entities, mut indices) = (Vec::new(), HashMap::new());
        for (base_phrase, mention) in self.name_entities().mentions.iter().enumerate() {
            let index = *indices.entry(mention.entity_id).or_insert(entities.len());
            if index == entities.len() {
                entities.push(Entity { mentions: Vec::new(), name: base_phrase });
            }
            entities[index].mentions.push(base_phrase);
            entities[index].name = self.base_phrase_before(mention.best_name.head_offset + 1);
        }
        entities.retain(|entity| {
            entity.mentions.len() > 1 || (self.is_nominal(entity.name) && !self.is_inside_compound(entity.name))
        });
        entities
    }
}
