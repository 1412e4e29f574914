//! Nominal case frames, by the six steps of Sasano, Kawahara and Kurohashi (2004).

use std::collections::BTreeMap;

use renso_doc::{Category, EntityClass, Relation};
use renso_frames::{Classes, Draft, FrameDraft, MAX_SLOTS, SlotDraft, SlotType};

use crate::dictionary::{Dictionary, Sense};
use crate::matching::{Filler, SlotLabel, rank_labels};
use crate::observation::{Example, Fact};
use crate::selection::{Occurrences, SlotEvidence, Thresholds};
use crate::slot::Examples;
use renso_lexicon::thesaurus::{ANY_SYNSET, HypernymPath, Synset, Thesaurus};

const fn category(category: Category) -> Classes {
    Classes::category(category)
}

const fn entity(class: EntityClass) -> Classes {
    Classes::entity(class)
}

pub const TIME: Classes = category(Category::Time).or(entity(EntityClass::Date)).or(entity(EntityClass::Time));
pub const PERSON: Classes = category(Category::Person).or(entity(EntityClass::Person));
const ORGANIZATION: Classes = category(Category::Organization).or(entity(EntityClass::Organization));
const AMOUNT: Classes = category(Category::Quantity).or(entity(EntityClass::Money)).or(entity(EntityClass::Percent));
const QUALITY: Classes = AMOUNT.or(category(Category::Color)).or(category(Category::Shape));
const PLACE: Classes = {
    use Category::*;
    entity(EntityClass::Location)
        .or(category(Place))
        .or(category(Facility))
        .or(category(NaturalPlace))
        .or(category(Position))
};

/// WordNet numbers: relative, friend, acquaintance, lover, associate and neighbour; then act and event; then material.
const RELATIONS: [u32; 6] = [10235549, 10112591, 9763784, 9622302, 9816771, 10352299];
const EVENTS: [u32; 2] = [30358, 29378];
const MATERIAL: u32 = 14580897;

/// Slots merge above this similarity. The paper's 0.5 suits its shallower thesaurus.
const MIN_MERGE_SIMILARITY: f32 = 0.8;
/// The paper never merges across definitions, but WordNet's often differ less than its dictionary's did.
const MIN_SAME_SENSE_SIMILARITY: f32 = 0.86;
const VAGUE_DEPTH: u8 = 6;

/// A slot's type, and for a dictionary slot the index of its label.
type Analysis = (SlotType, usize);

#[derive(Default)]
struct Slot<'a> {
    /// From "A の B" phrases and implicit links.
    examples: Examples<'a>,
    /// Compounds "AB" of the same analysis, which cannot create a slot.
    compounds: Examples<'a>,
    evidence: SlotEvidence,
}

/// The noun B.
struct Head<'a> {
    thesaurus: Thesaurus,
    classes: Classes,
    senses: &'a [Sense],
    labels: Vec<SlotLabel<'a>>,
    material: Option<HypernymPath>,
    is_relation: bool,
    is_event: bool,
}

/// The filler that `fact` mentions, and the number of examples that it adds to a slot.
fn get_filler<'a>(fact: &Fact<'a>, count: u64) -> Option<(Example<'a>, u64)> {
    match *fact {
        Fact::Genitive(example) => Some((example, count)),
        Fact::Compounded(example) => Some((example, 0)),
        Fact::Link(link) => Some((link.filler, link.count_examples(count))),
        _ => None,
    }
}

fn find_concepts(thesaurus: Thesaurus, a: Example) -> Vec<HypernymPath> {
    thesaurus.find_concepts(a.word, a.classes).into_iter().map(|concept| thesaurus.path(concept)).collect()
}

pub fn make_frames<'a>(
    draft: &mut Draft<'a>,
    classes: Classes,
    facts: &[(Fact<'a>, u64)],
    dictionary: &Dictionary,
    thresholds: &Thresholds,
) {
    let word = draft.headword.word;
    // The link from 政策 to 金融 fills no slot of 金融政策.
    let is_internal =
        |fact: &Fact| matches!(fact, Fact::Link(link) if !link.is_implicit && word.starts_with(link.filler.word));
    let iter_facts = || facts.iter().filter(|(fact, count)| get_filler(fact, *count).is_some() && !is_internal(fact));
    let iter_fillers = || iter_facts().filter_map(|(fact, count)| get_filler(fact, *count));
    // A proper name needs no antecedent, and a number has no senses.
    if classes.categories().0 != classes.0
        || word.contains('＃')
        || iter_fillers().map(|(_, count)| count).sum::<u64>() < thresholds.count
    {
        return;
    }
    let thesaurus = dictionary.thesaurus();
    let fillers =
        iter_fillers().map(|(example, count)| Filler { example, concepts: find_concepts(thesaurus, example), count });
    let (concepts, senses) = (thesaurus.find_concepts(word, classes), dictionary.senses(word));
    let fillers: Vec<_> = fillers.collect();
    let head = Head {
        thesaurus,
        classes,
        senses: &senses,
        labels: rank_labels(thesaurus, &senses, &fillers, thresholds.count),
        material: thesaurus.find_by_offset(MATERIAL).map(|synset| thesaurus.path(synset)),
        is_relation: is_any(thesaurus, &concepts, &RELATIONS),
        is_event: is_any(thesaurus, &concepts[..concepts.len().min(2)], &EVENTS),
    };
    let mut slots = BTreeMap::<Analysis, Slot>::new();
    for ((fact, count), filler) in iter_facts().zip(&fillers) {
        let Some(analysis) = head.analyse(filler) else { continue };
        let Slot { examples, compounds, evidence } = slots.entry(analysis).or_default();
        examples.add(filler.example, filler.count);
        match fact {
            Fact::Link(link) => {
                evidence.link_count += count;
                evidence.implicit_count += count * u64::from(link.is_implicit);
            }
            Fact::Genitive(_) => evidence.phrase_count += count,
            _ => compounds.add(filler.example, *count),
        }
    }
    let occurrences = Occurrences::new(draft.frequency, facts);
    let mut slots = head.merge(slots.into_iter().collect());
    thresholds.select_slots(&mut slots, occurrences, |((kind, _), slot)| (*kind, slot.evidence, slot.examples.total));
    slots.truncate(MAX_SLOTS);
    head.assemble(draft, slots, occurrences);
}

fn is_vague(kind: SlotType) -> bool {
    matches!(kind, SlotType::Other | SlotType::Obligatory)
}

fn is_any(thesaurus: Thesaurus, concepts: &[Synset], kinds: &[u32]) -> bool {
    let kinds = kinds.iter().filter_map(|&offset| thesaurus.find_by_offset(offset));
    let concepts: Vec<_> = concepts.iter().map(|&concept| thesaurus.path(concept)).collect();
    kinds.map(|kind| thesaurus.path(kind)).any(|kind| concepts.iter().any(|concept| concept.is_a(&kind)))
}

/// The mean of the highest quarter of the similarities between two slots' examples.
fn compute_similarity(left: &[Vec<HypernymPath>], right: &[Vec<HypernymPath>]) -> f32 {
    let closest = |a: &[HypernymPath], b: &[HypernymPath]| {
        a.iter().flat_map(|a| b.iter().map(|b| a.similarity(b))).fold(0.0, f32::max)
    };
    let mut pairs: Vec<_> = left.iter().flat_map(|a| right.iter().map(move |b| closest(a, b))).collect();
    pairs.sort_by(|a, b| b.total_cmp(a));
    pairs.truncate(pairs.len().div_ceil(4));
    pairs.iter().sum::<f32>() / pairs.len().max(1) as f32
}

impl Head<'_> {
    /// The slot that A fills, unless A only describes B or dates it.
    fn analyse(&self, a: &Filler) -> Option<Analysis> {
        let kind = self.classify_by_features(a.example, &a.concepts)?;
        let label =
            self.labels.iter().position(|label| (is_vague(kind) || !label.is_placeholder()) && label.matches(a));
        Some(label.map_or((kind, 0), |index| (SlotType::Dictionary, index)))
    }

    /// Kurohashi and Sakai's rules (1999); the first that applies decides.
    fn classify_by_features(&self, a: Example, concepts: &[HypernymPath]) -> Option<SlotType> {
        let (is, b_is) = (|classes| a.classes.intersects(classes), |classes| self.classes.intersects(classes));
        // 時間 and 色 themselves can be what a noun is of; 昨日 and 赤 cannot.
        let only = |classes: Classes| is(classes) && a.classes.or(classes) == classes;
        let is_agent = is(PERSON) || is(ORGANIZATION);
        let is_concrete = self.classes != Classes::default() && !b_is(category(Category::Abstraction).or(AMOUNT));
        Some(match () {
            () if is(PERSON) && self.is_relation => SlotType::Relationship,
            () if is(ORGANIZATION.or(entity(EntityClass::Location))) && b_is(PERSON) => SlotType::Affiliation,
            () if is(PERSON) && b_is(PERSON) => return None,
            () if is_agent && self.is_event => SlotType::Agent,
            () if is_concrete
                && concepts.first().zip(self.material.as_ref()).is_some_and(|(a, material)| a.is_a(material)) =>
            {
                return None;
            }
            () if only(TIME) || only(QUALITY) => return None,
            () if b_is(category(Category::Quantity).or(category(Category::Position))) => SlotType::Obligatory,
            () if is_agent => SlotType::Possession,
            () if is(PLACE) => SlotType::Place,
            () => SlotType::Other,
        })
    }

    fn get_label(&self, (kind, index): Analysis) -> Option<&SlotLabel<'_>> {
        (kind == SlotType::Dictionary).then(|| &self.labels[index])
    }

    /// Merges similar slots into the one with the most reliable type, and returns them largest first.
    fn merge<'a>(&self, mut slots: Vec<(Analysis, Slot<'a>)>) -> Vec<(Analysis, Slot<'a>)> {
        slots.retain(|(_, slot)| slot.examples.total > 0);
        slots.sort_by_key(|(analysis, slot)| {
            (
                analysis.0,
                self.get_label(*analysis).is_some_and(SlotLabel::is_placeholder),
                std::cmp::Reverse(slot.examples.total),
            )
        });
        let mut merged: Vec<(Analysis, Slot, Vec<Vec<HypernymPath>>)> = Vec::new();
        for (analysis, slot) in slots {
            let typical = slot
                .examples
                .ranked()
                .into_iter()
                .take(8)
                .map(|(a, _)| find_concepts(self.thesaurus, a))
                .collect::<Vec<_>>();
            // A spurious example must not give its label, and its low threshold, to a large slot.
            let is_comparable = |other: &Slot| 4 * other.examples.total >= slot.examples.total;
            let joins = |(other, large, examples): &&mut (Analysis, Slot, Vec<Vec<HypernymPath>>)| match (
                self.get_label(analysis),
                self.get_label(*other),
            ) {
                // WordNet splits senses finely: the roof of a house and the roof of a building are one frame.
                (Some(a), Some(b)) if a.word == b.word || self.are_nested(a, b) => true,
                (Some(a), Some(b)) if a.sense != b.sense => {
                    compute_similarity(&typical, examples) > MIN_SAME_SENSE_SIMILARITY
                }
                // The thesaurus lacks many hyponyms, and those are left in a slot that has no type of its own.
                (label, Some(main))
                    if label.map_or(is_vague(analysis.0), SlotLabel::is_placeholder)
                        && !main.is_placeholder()
                        && is_comparable(large) =>
                {
                    true
                }
                _ => is_comparable(large) && compute_similarity(&typical, examples) > MIN_MERGE_SIMILARITY,
            };
            match merged.iter_mut().find(joins) {
                Some((other, large, _)) => {
                    if !is_comparable(large) {
                        *other = analysis;
                    }
                    large.examples.merge_from(slot.examples);
                    large.compounds.merge_from(slot.compounds);
                    large.evidence.merge_from(slot.evidence);
                }
                None => merged.push((analysis, slot, typical)),
            }
        }
        merged.sort_by_key(|(_, slot, _)| std::cmp::Reverse(slot.examples.total));
        merged.into_iter().map(|(analysis, slot, _)| (analysis, slot)).collect()
    }

    fn are_nested(&self, a: &SlotLabel, b: &SlotLabel) -> bool {
        // "Something" covers a word as vague as "article", but not "building".
        let covers = |general, special| match general {
            ANY_SYNSET => self.thesaurus.depth(special) <= VAGUE_DEPTH,
            _ => self.thesaurus.is_a(special, general),
        };
        a.synset.zip(b.synset).is_some_and(|(a, b)| covers(a, b) || covers(b, a))
    }

    /// Creates one frame per definition. A slot without a definition is either its own sense or part of every sense.
    fn assemble<'a>(&self, draft: &mut Draft<'a>, slots: Vec<(Analysis, Slot<'a>)>, occurrences: Occurrences) {
        let (mut frames, mut shared) = (BTreeMap::<_, FrameDraft>::new(), Vec::new());
        for (index, (analysis @ (kind, _), Slot { mut examples, compounds, evidence })) in slots.into_iter().enumerate()
        {
            let (example_count, label) = (examples.total, self.get_label(analysis));
            let name = label.map_or_else(|| format!("<{kind:?}>").to_lowercase(), |label| format!("[{}]", label.word));
            // Many compounds name a kind of the noun, as 必殺技 does, so they get at most a third of the counts.
            examples.merge_scaled(compounds, example_count.div_ceil(2));
            draft.slots.push(SlotDraft {
                implicit_rate: occurrences.estimate_link_rate(evidence.implicit_count),
                ..examples.draft(Relation::No, kind, name, occurrences.compute_phrase_rate(evidence))
            });
            if matches!(kind, SlotType::Dictionary | SlotType::Obligatory | SlotType::Other) {
                let sense = label.map(|label| label.sense);
                let definition = sense.map(|sense| self.senses[sense].definition.clone()).unwrap_or_default();
                let frame =
                    frames.entry((kind, sense)).or_insert(FrameDraft { count: 0, definition, slots: Vec::new() });
                frame.count += example_count;
                frame.slots.push(index);
            } else {
                shared.push(index);
            }
        }
        draft.frames = frames.into_values().collect();
        if draft.frames.is_empty() && !shared.is_empty() {
            draft.frames.push(FrameDraft { count: draft.frequency, definition: String::new(), slots: Vec::new() });
        }
        draft.frames.iter_mut().for_each(|frame| frame.slots.extend(&shared));
        draft.frames.sort_by_key(|frame| std::cmp::Reverse(frame.count));
    }
}
