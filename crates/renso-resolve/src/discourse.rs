//! The entities of a document as far as it has been decoded, and their mentions as candidates.

use std::ops::Range;

use renso_doc::{Document, Exophor, Link, Referent, Relation, RelationSet};

use crate::mention::Mention;
use crate::salience::Salience;
use crate::topic::find_topic_head;

/// Within a sentence, candidates lie this many base phrases from the anaphor, unless they are attached to it.
const MAX_CANDIDATE_DISTANCE: usize = 24;

/// An entity is identified by the index of its first mention; the exophors come after all base phrases.
pub type Entity = usize;

/// How an entity has been mentioned so far.
#[derive(Clone, Copy, Default)]
pub struct History {
    /// Its latest overt mention.
    latest: Option<u32>,
    /// The sentence of its latest zero pronoun.
    pub latest_zero_sentence: Option<u32>,
    /// The last slot that it filled.
    pub last_role: Option<Relation>,
    pub is_repeated: bool,
    /// The number of ノ slots that it has filled.
    pub bridging_count: u8,
}

pub struct Discourse {
    /// By base phrase.
    entities: Vec<Entity>,
    /// The mention of the same entity before this one, by base phrase.
    previous: Vec<Option<u32>>,
    /// By entity.
    histories: Vec<History>,
    /// By base phrase of the current sentence, its filled slots, and by relation the entity that fills each.
    fillers: Vec<(RelationSet, [u32; Relation::ALL.len()])>,
    /// The referent of each link of the current sentence so far.
    linked_entities: Vec<Entity>,
    sentence_start: usize,
    /// Mentions in earlier sentences of the entities that are still tracked.
    earlier: Vec<usize>,
    /// The base phrase of the topic, whose salience does not decay.
    topic: Option<usize>,
    /// In a dialogue, first-person pronouns are not all one entity.
    is_dialogue: bool,
    pub salience: Salience,
}

impl Discourse {
    pub fn new(document: &Document, alpha: f32, max_entities: usize) -> Self {
        let base_phrases = document.base_phrases.len();
        let entities = base_phrases + Exophor::ALL.len();
        Self {
            entities: (0..base_phrases).collect(),
            previous: vec![None; base_phrases],
            histories: vec![History::default(); entities],
            fillers: Vec::new(),
            linked_entities: Vec::new(),
            sentence_start: 0,
            earlier: Vec::new(),
            topic: find_topic_head(document),
            is_dialogue: !document.metadata.turns.is_empty(),
            salience: Salience::new(entities, alpha, max_entities),
        }
    }

    pub fn entity(&self, referent: Referent) -> Entity {
        match referent {
            Referent::Phrase(phrase) => self.entities[phrase],
            // Only a replayed link has this referent.
            Referent::Exophor(Exophor::Topic) => self.entities[self.topic.unwrap_or_default()],
            Referent::Exophor(exophor) => self.entities.len() + exophor as usize,
        }
    }

    pub fn begin_sentence(&mut self, base_phrases: Range<usize>) {
        self.sentence_start = base_phrases.start;
        self.linked_entities.clear();
        self.fillers.clear();
        self.fillers.resize(base_phrases.len(), Default::default());
        if let Some(topic) = self.topic.filter(|&topic| topic < base_phrases.start) {
            self.salience.refresh(self.entities[topic]);
        }
        self.salience.begin_sentence();
        self.earlier.clear();
        for &entity in self.salience.tracked_entities() {
            let mentions = std::iter::successors(self.histories[entity].latest, |&index| self.previous[index as usize]);
            self.earlier.extend(mentions.take(2).map(|index| index as usize));
        }
    }

    /// The most salient entities that are things and not events, with their scores.
    pub fn get_most_salient(&self, mentions: &[Mention], count: usize) -> Vec<(Referent, f32)> {
        let referent = |entity: Entity| match entity.checked_sub(self.entities.len()) {
            Some(exophor) => Referent::Exophor(Exophor::ALL[exophor]),
            None => Referent::Phrase(entity),
        };
        let mut scores: Vec<_> = self
            .salience
            .active_entities()
            .iter()
            .map(|&entity| (referent(entity), self.salience.score(entity)))
            .collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        scores.retain(|(entity, _)| entity.phrase().is_none_or(|index| mentions[index].role.is_nominal()));
        scores.into_iter().take(count).collect()
    }

    /// The latest mentions of the tracked entities, most salient entity first.
    pub fn earlier_mentions(&self) -> &[usize] {
        &self.earlier
    }

    /// Records a mention, as of a new entity or of its antecedent's.
    pub fn add_mention(&mut self, phrase: usize, mention: &Mention, antecedent: Option<usize>) {
        let speaker = (mention.is_first_person() && !self.is_dialogue).then_some(Referent::Exophor(Exophor::Writer));
        let entity = self.entity(antecedent.map(Referent::Phrase).or(speaker).unwrap_or(Referent::Phrase(phrase)));
        self.entities[phrase] = entity;
        self.previous[phrase] = self.histories[entity].latest.replace(phrase as u32);
        self.histories[entity].is_repeated = self.previous[phrase].is_some();
        self.salience.add_mention(entity, mention.is_prominent);
    }

    pub fn add_link(&mut self, document: &Document, link: &Link) {
        let entity = self.entity(link.referent);
        let (relations, fillers) = &mut self.fillers[link.anaphor - self.sentence_start];
        relations.insert(link.relation);
        fillers[link.relation as usize] = entity as u32;
        self.linked_entities.push(entity);
        let history = &mut self.histories[entity];
        history.last_role = Some(link.relation);
        history.bridging_count = history.bridging_count.saturating_add((link.relation == Relation::No).into());
        // The noun that a relative clause modifies fills a gap in it, which is a zero pronoun like any other.
        let fills_gap =
            link.relation != Relation::No && link.referent.phrase().is_some_and(|phrase| phrase > link.anaphor);
        if fills_gap || document.is_implicit(link) {
            self.salience.add_zero_pronoun(entity);
            self.histories[entity].latest_zero_sentence = Some(document.base_phrases[link.anaphor].sentence as u32);
        }
    }

    /// The mention to report. In an apposition that is the second, which usually is the name.
    pub fn select_reported_mention(&self, document: &Document, anaphor: usize, referent: Referent) -> Referent {
        let find_apposition = |phrase: usize| {
            let parent = document.base_phrases[phrase].parent.filter(|&parent| parent < anaphor)?;
            let is_same = self.entities[parent] == self.entities[phrase] && !document.is_predicate(parent);
            // Not a reading in brackets, nor the noun that ends a definition.
            let between = &document.morphemes[document.content(phrase).end..];
            let gap =
                document.content(document.compound_start(parent)).start.checked_sub(document.content(phrase).end)?;
            let is_adjacent = between[..gap].iter().all(|word| &document[word.surface] == "、");
            let is_unnamed = document.head(phrase).entity.is_none();
            (is_same && is_adjacent && is_unnamed && !document.are_attached(anaphor, phrase))
                .then_some(Referent::Phrase(parent))
        };
        referent.phrase().and_then(find_apposition).unwrap_or(referent)
    }

    /// The filled slots of a base phrase of the current sentence.
    pub fn fillers(&self, phrase: usize) -> impl Iterator<Item = (Relation, Entity)> {
        let (relations, fillers) = &self.fillers[phrase - self.sentence_start];
        relations.iter().map(|relation| (relation, fillers[relation as usize] as Entity))
    }

    pub fn linked_entities(&self) -> &[Entity] {
        &self.linked_entities
    }

    /// Whether `entity` has a mention in an earlier sentence, and none in the current one.
    pub fn has_only_earlier_mentions(&self, entity: Entity) -> bool {
        self.histories[entity].latest.is_some_and(|latest| (latest as usize) < self.sentence_start)
    }

    pub fn history(&self, entity: Entity) -> History {
        self.histories[entity]
    }

    /// The candidates that depend on `anaphor`, and the one that it depends on.
    pub fn iter_attached(document: &Document, mentions: &[Mention], anaphor: usize) -> impl Iterator<Item = usize> {
        let children = &mentions[anaphor].children;
        let parent = document.base_phrases[anaphor].parent;
        // A given tree may have a loop.
        let parent = parent.filter(|&parent| document.base_phrases[parent].parent != Some(anaphor));
        children[children.len().saturating_sub(MAX_CANDIDATE_DISTANCE)..].iter().copied().chain(parent)
    }

    /// The other candidates for the slots of `anaphor`: its neighbours, and what passes the salience filter.
    pub fn iter_unattached(
        &self,
        document: &Document,
        anaphor: usize,
        min_salience: f32,
    ) -> impl Iterator<Item = usize> {
        Self::get_neighbours(document, anaphor)
            .filter(move |&phrase| phrase != anaphor && !document.are_attached(anaphor, phrase))
            .chain(self.iter_earlier(min_salience))
    }

    /// The base phrases of the same sentence that are near enough to be candidates, including `anaphor` itself.
    pub fn get_neighbours(document: &Document, anaphor: usize) -> Range<usize> {
        let Range { start, end } = document.sentences[document.base_phrases[anaphor].sentence].base_phrases;
        start.max(anaphor.saturating_sub(MAX_CANDIDATE_DISTANCE))..end.min(anaphor + MAX_CANDIDATE_DISTANCE)
    }

    /// The [earlier mentions](Self::earlier_mentions) whose entities have at least `min_salience`.
    pub fn iter_earlier(&self, min_salience: f32) -> impl Iterator<Item = usize> {
        self.earlier.iter().copied().filter(move |&phrase| self.salience.score(self.entities[phrase]) >= min_salience)
    }
}
