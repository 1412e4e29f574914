//! Matches the fillers of a noun with the nouns of its definitions.

use renso_lexicon::thesaurus::{ANY_SYNSET, HypernymPath, Synset, Thesaurus};

use crate::dictionary::Sense;
use crate::nominal::PERSON;
use crate::observation::Example;

/// The WordNet offset of "person".
const PERSON_OFFSET: u32 = 7846;
/// The lower bound of a word's proportion among all "A の".
const MIN_MODIFIER_RATE: f32 = 1e-3;
/// A hypernym needs this depth to stand in for a definition noun, and its score is multiplied by the weight.
const MIN_HYPERNYM_DEPTH: u8 = 7;
const HYPERNYM_WEIGHT: f32 = 0.3;

/// A distinct filler, with its senses and its count.
pub struct Filler<'a> {
    pub example: Example<'a>,
    pub concepts: Vec<HypernymPath>,
    pub count: u64,
}

/// A noun of a definition, or its hypernym, that may label a slot.
pub struct SlotLabel<'a> {
    /// The index of the definition.
    pub sense: usize,
    pub word: &'a str,
    /// [`ANY_SYNSET`] for a placeholder; none if the thesaurus lacks the word.
    pub synset: Option<Synset>,
    path: HypernymPath,
}

impl SlotLabel<'_> {
    pub fn is_placeholder(&self) -> bool {
        self.synset == Some(ANY_SYNSET)
    }

    /// Whether `filler` is the word or one of its hyponyms. "Something" is any filler but a person.
    pub fn matches(&self, filler: &Filler) -> bool {
        match self.is_placeholder() {
            true => !filler.example.classes.intersects(PERSON),
            false => self.word == filler.example.word || filler.concepts.iter().any(|concept| concept.is_a(&self.path)),
        }
    }

    /// The proportion of all "A の" in general text that it matches.
    fn get_modifier_rate(&self, thesaurus: Thesaurus) -> f32 {
        let get_rate = |synset: Option<Synset>| synset.map_or(0.0, |synset| thesaurus.get_modifier_rate(synset));
        match self.is_placeholder() {
            true => 1.0 - get_rate(thesaurus.find_by_offset(PERSON_OFFSET)),
            false => get_rate(self.synset).max(MIN_MODIFIER_RATE),
        }
    }
}

/// Returns the labels that match a larger proportion of `fillers` than of all "A の". The label with the highest log
/// likelihood ratio is first, and placeholders are last. A label with a count below `min_count` could not keep a
/// slot, so it takes no fillers from the others.
pub fn rank_labels<'a>(
    thesaurus: Thesaurus,
    senses: &'a [Sense],
    fillers: &[Filler],
    min_count: u64,
) -> Vec<SlotLabel<'a>> {
    let total = fillers.iter().map(|filler| filler.count).sum::<u64>() as f32;
    let mut scored = Vec::new();
    let mut add_label = |sense, word, synset: Option<Synset>, weight: f32| {
        let label = SlotLabel { sense, word, synset, path: thesaurus.path(synset.unwrap_or(ANY_SYNSET)) };
        let count =
            fillers.iter().filter(|filler| label.matches(filler)).map(|filler| filler.count).sum::<u64>() as f32;
        let ratio = count / total / label.get_modifier_rate(thesaurus);
        if ratio > 1.0 && count >= min_count as f32 {
            scored.push((if label.is_placeholder() { 0.0 } else { weight * count * ratio.ln() }, label));
        }
    };
    for (sense, noun) in senses.iter().enumerate().flat_map(|(index, sense)| std::iter::repeat(index).zip(&sense.nouns))
    {
        add_label(sense, &noun.label, noun.synset, 1.0);
        // WordNet gives a handle to a ladle and to a handcart, and other vessels and vehicles have one too.
        let hypernym = noun.synset.map(|synset| thesaurus.parent(synset));
        if let Some(hypernym) = hypernym.filter(|&hypernym| thesaurus.depth(hypernym) >= MIN_HYPERNYM_DEPTH)
            && !thesaurus.label(hypernym).is_empty()
        {
            add_label(sense, thesaurus.label(hypernym), Some(hypernym), HYPERNYM_WEIGHT);
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, label)| label).collect()
}

#[cfg(test)]
mod tests {
    use renso_frames::Classes;

    use super::*;
    use crate::dictionary::DefinitionNoun;

    /// The first label of a noun that is defined by 人, if `person_count` of its 100 fillers are persons.
    fn find_first_label(person_count: u64) -> Option<String> {
        let thesaurus = Thesaurus::bundled().unwrap();
        let person = thesaurus.find_by_offset(PERSON_OFFSET).unwrap();
        let nouns = vec![DefinitionNoun { label: "人".into(), synset: Some(person) }];
        let senses = [Sense { definition: String::new(), nouns }];
        let fillers = [("医者", vec![thesaurus.path(person)], person_count), ("机", Vec::new(), 100 - person_count)];
        let fillers = fillers.map(|(word, concepts, count)| Filler {
            example: Example { word, classes: Classes::default() },
            concepts,
            count,
        });
        rank_labels(thesaurus, &senses, &fillers, 3).first().map(|label| label.word.to_owned())
    }

    #[test]
    fn label_needs_fillers_that_are_likelier_than_in_general_text() {
        assert_eq!([5, 80].map(find_first_label), [None, Some("人".into())]);
    }
}
