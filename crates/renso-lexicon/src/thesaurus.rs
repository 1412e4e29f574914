//! WordNet's nouns with their Japanese lemmas: similarity, and the nouns of each definition.

use std::collections::HashMap;
use std::sync::OnceLock;

use renso_doc::{Category, EntityClass};
use renso_frames::Classes;
use renso_store::{Error, Format, Strings, get_row};

/// The header of a thesaurus file.
pub const FORMAT: Format = Format { kind: "thesaurus", magic: *b"renso-wordnt", version: 2 };

/// The index of a synset in the arrays of [`Tables`].
pub type Synset = u32;
/// The parent of the root. As a definition noun, it represents "something".
pub const ANY_SYNSET: Synset = u32::MAX;

/// In [`Tables::definition_nouns`], a noun that has no lemma of its own and takes its synset's label.
pub const NO_LEMMA: u32 = u32::MAX;

const MAX_DEPTH: usize = 20;

/// Maps a lemma to its index, after [`Thesaurus::build_index`] has been called.
static LEMMA_INDEX: OnceLock<HashMap<&str, u32>> = OnceLock::new();

/// The stored form. The arrays from `offsets` to `definition_noun_ends` have one item per synset.
#[derive(Default, rkyv::Archive, rkyv::Serialize)]
pub struct Tables {
    /// The WordNet 3.0 offsets, ascending.
    pub offsets: Vec<u32>,
    /// The first hypernym.
    pub parents: Vec<Synset>,
    /// The depth; the root has depth 1.
    pub depths: Vec<u8>,
    /// WordNet's lexicographer file, a coarse class.
    pub files: Vec<u8>,
    /// The proportion of all "A の" in general text whose A is the synset or one of its hyponyms.
    pub modifier_rates: Vec<f32>,
    /// A Japanese name.
    pub labels: Strings,
    /// A Japanese definition.
    pub definitions: Strings,
    /// The end index of the synset's items in `definition_nouns`.
    pub definition_noun_ends: Vec<u32>,
    /// The nouns of each definition other than its genus term, and the synset's holonyms: each a synset and an index in
    /// `lemmas`.
    pub definition_nouns: Vec<[u32; 2]>,
    /// The Japanese lemmas, sorted.
    pub lemmas: Strings,
    /// The end index of each lemma's items in `senses`.
    pub sense_ends: Vec<u32>,
    /// The senses of each lemma, most probable first.
    pub senses: Vec<Synset>,
}

/// Returns the WordNet offsets that represent a class, and the lexicographer files that are compatible with it.
fn get_class_anchors(class: usize) -> (&'static [u32], &'static [u8]) {
    use Category::*;
    match Category::ALL.get(class) {
        Some(Person) => (&[7846], &[18]),
        Some(Organization) => (&[8008335], &[14]),
        Some(Animal) => (&[15388], &[5]),
        Some(AnimalPart) => (&[5220461], &[8, 5]),
        Some(Plant) => (&[17222], &[20]),
        Some(PlantPart) => (&[13086908], &[20]),
        Some(Food) => (&[21265, 7555863], &[13]),
        Some(Clothing) => (&[3051540], &[6]),
        Some(Vehicle) => (&[4524313], &[6]),
        Some(Money) => (&[13384557], &[21]),
        Some(Artifact) => (&[21939], &[6, 10, 27]),
        Some(NaturalObject) => (&[19128], &[17, 19, 27]),
        Some(Facility) => (&[2913152, 3315023], &[6, 15]),
        Some(FacilityPart) => (&[4341686], &[6]),
        Some(NaturalPlace) => (&[9287968], &[17, 15]),
        Some(Position | Place) => (&[27167], &[15, 6, 17]),
        Some(Abstraction) => (&[], &[4, 7, 9, 10, 11, 12, 14, 16, 19, 21, 22, 24, 26]),
        Some(Shape) => (&[27807], &[25, 7]),
        Some(Color) => (&[4956594], &[7]),
        Some(Quantity) => (&[33615], &[23, 7, 24]),
        Some(Time) => (&[15113229], &[28]),
        None => match EntityClass::ALL[class - Category::ALL.len()] {
            EntityClass::Organization => (&[8008335], &[14]),
            EntityClass::Person => (&[7846], &[]),
            EntityClass::Location => (&[8630985], &[15, 17]),
            _ => (&[], &[]),
        },
    }
}

/// Read-only access to the bundled [`Tables`].
#[derive(Clone, Copy)]
pub struct Thesaurus(&'static ArchivedTables);

impl Thesaurus {
    /// Returns the thesaurus that is compiled into the program.
    pub fn bundled() -> Result<Self, Error> {
        renso_store::static_root!(FORMAT, ArchivedTables, renso_store::bundled!("wordnet.thesaurus")).map(Self)
    }

    /// Reads the contents of a thesaurus file.
    pub fn new(bytes: &'static [u8]) -> Result<Self, Error> {
        FORMAT.root(bytes).map(Self)
    }

    /// Builds a hash index in a few milliseconds, which makes later word lookups several times faster.
    pub fn build_index(self) {
        LEMMA_INDEX
            .get_or_init(|| (0..self.0.lemmas.len()).map(|index| (self.0.lemmas.get(index), index as u32)).collect());
    }

    /// Returns the synset with a WordNet 3.0 offset.
    pub fn find_by_offset(self, offset: u32) -> Option<Synset> {
        self.0.offsets.binary_search(&offset.into()).ok().map(|index| index as Synset)
    }

    /// The synsets of `word`, most probable first.
    pub fn senses(self, word: &str) -> impl Iterator<Item = Synset> + Clone + use<> {
        let lemma_index = LEMMA_INDEX
            .get()
            .map_or_else(|| self.0.lemmas.find(word), |lemmas| lemmas.get(word).map(|&index| index as usize));
        let senses = lemma_index.map_or(&[][..], |index| get_row(&self.0.senses, &self.0.sense_ends, index));
        senses.iter().map(|sense| sense.to_native())
    }

    /// Returns the most probable senses of `word` that are compatible with `classes`, or else the synsets of the
    /// classes.
    pub fn find_concepts(self, word: &str, classes: Classes) -> Vec<Synset> {
        // The top-level synsets, such as "person", are in file 3.
        let is_compatible = |sense: &Synset| {
            let file = self.lexicographer_file(*sense);
            classes == Classes::default()
                || file == 3
                || classes.iter().any(|class| get_class_anchors(class).1.contains(&file))
        };
        let mut concepts: Vec<_> = self.senses(word).filter(is_compatible).take(4).collect();
        if concepts.is_empty() {
            concepts.extend(
                classes
                    .iter()
                    .flat_map(|class| get_class_anchors(class).0)
                    .filter_map(|&offset| self.find_by_offset(offset)),
            );
        }
        concepts
    }

    /// WordNet's lexicographer file, a coarse class.
    pub fn lexicographer_file(self, synset: Synset) -> u8 {
        self.0.files.get(synset as usize).copied().unwrap_or(0)
    }

    /// A Japanese name of the synset.
    pub fn label(self, synset: Synset) -> &'static str {
        self.0.labels.get(synset as usize)
    }

    /// The Japanese definition of the synset.
    pub fn definition(self, synset: Synset) -> &'static str {
        self.0.definitions.get(synset as usize)
    }

    /// The nouns of the definition other than its genus term, and the synset's holonyms, each with its label.
    pub fn definition_nouns(self, synset: Synset) -> impl Iterator<Item = (Synset, &'static str)> {
        let nouns = get_row(&self.0.definition_nouns, &self.0.definition_noun_ends, synset as usize);
        nouns.iter().map(move |noun| match noun.map(|index| index.to_native()) {
            [synset, NO_LEMMA] => (synset, self.label(synset)),
            [synset, lemma] => (synset, self.0.lemmas.get(lemma as usize)),
        })
    }

    /// The proportion of all "A の" in general text whose A is `synset` or one of its hyponyms.
    pub fn get_modifier_rate(self, synset: Synset) -> f32 {
        self.0.modifier_rates.get(synset as usize).map_or(0.0, |rate| rate.to_native())
    }

    /// The root has depth 1.
    pub fn depth(self, synset: Synset) -> u8 {
        self.0.depths.get(synset as usize).copied().unwrap_or(0)
    }

    /// The first hypernym, or [`ANY_SYNSET`] for the root.
    pub fn parent(self, synset: Synset) -> Synset {
        self.0.parents.get(synset as usize).map_or(ANY_SYNSET, |parent| parent.to_native())
    }

    /// Iterates over the synset and its hypernyms, up to the root.
    pub fn iter_hypernyms(self, synset: Synset) -> impl Iterator<Item = Synset> {
        std::iter::successors(Some(synset), move |&synset| Some(self.parent(synset)))
            .take_while(|&synset| synset != ANY_SYNSET)
    }

    /// Returns whether `hypernym` is `synset` or one of its hypernyms.
    pub fn is_a(self, synset: Synset, hypernym: Synset) -> bool {
        self.path(synset).is_a(&self.path(hypernym))
    }

    /// The hypernym path from the root to `synset`.
    pub fn path(self, synset: Synset) -> HypernymPath {
        let mut path = HypernymPath { nodes: [ANY_SYNSET; MAX_DEPTH], depth: self.depth(synset).into() };
        path.nodes
            .iter_mut()
            .take(path.depth)
            .rev()
            .zip(self.iter_hypernyms(synset))
            .for_each(|(node, synset)| *node = synset);
        path
    }

    /// The Wu-Palmer similarity of two synsets.
    pub fn similarity(self, a: Synset, b: Synset) -> f32 {
        self.path(a).similarity(&self.path(b))
    }
}

/// The path from the root to a synset. Keep it to compare one synset with many.
#[derive(Clone, Copy)]
pub struct HypernymPath {
    nodes: [Synset; MAX_DEPTH],
    depth: usize,
}

impl HypernymPath {
    /// Returns the depth of the lowest common ancestor.
    #[inline]
    fn compute_common_depth(&self, other: &Self) -> usize {
        let common_count: u32 =
            self.nodes.iter().zip(&other.nodes).map(|(a, b)| u32::from(a == b && *a != ANY_SYNSET)).sum();
        common_count as usize
    }

    /// Returns whether `hypernym` is a prefix of this path.
    #[inline]
    pub fn is_a(&self, hypernym: &Self) -> bool {
        hypernym.depth > 0 && self.compute_common_depth(hypernym) == hypernym.depth
    }

    /// The Wu-Palmer similarity: twice the depth of the lowest common ancestor, divided by the sum of the depths.
    #[inline]
    pub fn similarity(&self, other: &Self) -> f32 {
        2.0 * self.compute_common_depth(other) as f32 / ((self.depth + other.depth) as f32).max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hypernym_path_fits_deepest_synset() {
        let thesaurus = Thesaurus::bundled().unwrap();
        let deepest_synset =
            (0..thesaurus.0.depths.len() as Synset).max_by_key(|&synset| thesaurus.depth(synset)).unwrap();
        assert_eq!(thesaurus.similarity(deepest_synset, deepest_synset), 1.0);
        assert!(
            thesaurus
                .iter_hypernyms(deepest_synset)
                .all(|hypernym| thesaurus.path(deepest_synset).is_a(&thesaurus.path(hypernym)))
        );
    }
}
