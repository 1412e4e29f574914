//! The labelled slots of a document, from complete annotations or from partial corrections.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use renso_doc::{Document, Exophor, Gold, Link, Referent, Relation};

use crate::mention::collect_mentions;

/// What fills a corrected slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filler {
    /// The slot is empty.
    Nothing,
    /// The mention that ends at this byte offset of the text.
    MentionEnd(usize),
    /// A referent outside the text.
    Exophor(Exophor),
}

/// One slot whose filler the user is sure of. Several corrections of a slot are alternatives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Correction {
    /// The byte offset of the text at which the anaphor ends.
    pub anaphor_end: usize,
    /// The slot.
    pub relation: Relation,
    /// The correct filler.
    pub filler: Filler,
}

/// A document to train on.
#[derive(Clone, Debug)]
pub enum AnnotatedDocument {
    /// A KNP document, in which a slot without a tag is empty.
    Complete(Document),
    /// A text and its metadata. A slot without a correction is unknown.
    Partial(Document, Vec<Correction>),
}

impl AnnotatedDocument {
    /// The document, with or without its KNP annotations.
    pub fn document(&self) -> &Document {
        let (Self::Complete(document) | Self::Partial(document, _)) = self;
        document
    }
}

/// An anaphor's base phrase index and a relation.
pub type SlotId = (usize, Relation);

#[derive(Default)]
pub struct Labels {
    /// The fillers as they are annotated. `None` is the empty slot.
    pub slots: BTreeMap<SlotId, BTreeSet<Option<Referent>>>,
    /// Whether a slot that is not in `slots` is empty, and not unknown.
    pub is_complete: bool,
    /// From a mention to the representative of its entity, where the two differ.
    representatives: HashMap<Referent, Referent>,
}

impl Labels {
    pub fn from_gold(document: &Document) -> Self {
        let (gold, mut slots) = (Gold::new(document), BTreeMap::new());
        for (anaphor, relation) in
            (0..document.base_phrases.len()).flat_map(|index| Relation::ALL.map(|it| (index, it)))
        {
            let accepted = gold.accepted(anaphor, relation);
            if !accepted.is_empty() {
                let optional = gold.required(anaphor, relation).is_empty().then_some(None);
                slots.insert((anaphor, relation), accepted.into_iter().map(Some).chain(optional).collect());
            }
        }
        Self { slots, is_complete: true, ..Self::default() }
    }

    /// A correction names one mention, so the coreference links of the `resolved` document supply the others.
    pub fn from_corrections(resolved: &Document, corrections: &[Correction]) -> Self {
        let mut labels = Self::default();
        for correction in corrections.iter().filter(|_| !resolved.base_phrases.is_empty()) {
            let referent = match correction.filler {
                Filler::Nothing => None,
                Filler::MentionEnd(end) => Some(Referent::Phrase(resolved.base_phrase_before(end))),
                Filler::Exophor(exophor) => Some(Referent::Exophor(exophor)),
            };
            let anaphor = resolved.base_phrase_before(correction.anaphor_end);
            labels.slots.entry((anaphor, correction.relation)).or_default().insert(referent);
        }
        for (phrase, mention) in collect_mentions(resolved).iter().enumerate() {
            let predicted = || Some(find_link(resolved, (phrase, Relation::Coreference))?.referent);
            let corrected = labels.slots.get(&(phrase, Relation::Coreference));
            let antecedent = corrected.map_or_else(predicted, |fillers| *fillers.first()?);
            let is_pronoun = resolved.classify_personal_pronoun(phrase) == Some(Exophor::Writer);
            let is_writer = (is_pronoun || mention.is_first_person()) && resolved.metadata.turns.is_empty();
            let exophor =
                resolved.is_topic_mention(phrase).then_some(Exophor::Topic).or(is_writer.then_some(Exophor::Writer));
            if let Some(coreferent) = exophor.map(Referent::Exophor).or(antecedent) {
                labels.representatives.insert(Referent::Phrase(phrase), labels.get_representative(coreferent));
            }
        }
        labels
    }

    fn get_representative(&self, referent: Referent) -> Referent {
        self.representatives.get(&referent).copied().unwrap_or(referent)
    }

    /// Returns whether `filler` is correct, or `None` if the slot is unknown.
    pub fn check_filler(&self, slot: SlotId, filler: Option<Referent>) -> Option<bool> {
        let Some(fillers) = self.slots.get(&slot) else { return self.is_complete.then_some(filler.is_none()) };
        let get_entity = |filler: Option<Referent>| filler.map(|referent| self.get_representative(referent));
        Some(fillers.iter().any(|&correct| get_entity(correct) == get_entity(filler)))
    }

    /// The labelled slots that `resolved` gets wrong.
    pub fn find_errors(&self, resolved: &Document) -> BTreeSet<SlotId> {
        let slots = self.slots.keys().copied().chain(resolved.links.iter().map(|link| (link.anaphor, link.relation)));
        let get_filler = |slot| find_link(resolved, slot).map(|link| link.referent);
        slots.filter(|&slot| self.check_filler(slot, get_filler(slot)) == Some(false)).collect()
    }
}

fn find_link(document: &Document, (anaphor, relation): SlotId) -> Option<&Link> {
    document.links_of(anaphor).iter().find(|link| link.relation == relation)
}
