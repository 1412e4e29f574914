//! Associations between two words, from raw text, from lists of synonyms and hyponyms, and from WordNet.

use renso_store::{Error, Format};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::thesaurus::Synset;

/// The header of an associations file.
pub const FORMAT: Format = Format { kind: "word associations", magic: *b"renso-associ", version: 1 };
/// The number of latent topics of pLSI.
pub const TOPIC_COUNT: usize = 128;
/// The number of topics that are stored for each noun.
pub const TOPICS_PER_NOUN: usize = 8;
/// The quantisation step of stored PMI values, in nats.
pub const PMI_UNIT: f32 = 0.25;
/// WordNet's symbols for the part, member and substance of a whole, and the reverse of each.
pub const POINTERS: [&str; 6] = ["%p", "%m", "%s", "#p", "#m", "#s"];

/// The relation of an ordered pair (A, B). Keys are hashes, so the false-positive rate is about 1 in 6,000.
#[derive(Clone, Copy)]
pub enum LexicalRelation {
    /// "A の B", with its PMI.
    Genitive,
    /// The predicate A modifies the noun B, with its PMI.
    Clause,
    /// A and B are synonyms.
    Synonym,
    /// A is a kind or an instance of B.
    Hyponym,
    /// Between synsets, with an index into [`POINTERS`].
    Pointer,
}

impl LexicalRelation {
    /// Returns the hash under which the ordered pair is stored.
    pub fn key(self, first: impl AsRef<[u8]>, second: impl AsRef<[u8]>) -> u32 {
        xxh3_64_with_seed(second.as_ref(), xxh3_64_with_seed(first.as_ref(), self as u64)) as u32
    }
}

/// Returns the hash under which the topics of `noun` are stored.
pub fn compute_noun_key(noun: &str) -> u32 {
    xxh3_64_with_seed(noun.as_bytes(), 0) as u32
}

/// The stored form.
#[derive(Default, rkyv::Archive, rkyv::Serialize)]
pub struct Tables {
    /// The keys of the pairs, ascending.
    pub pairs: Vec<u32>,
    /// The quantised PMI or the pointer index of each pair.
    pub values: Vec<i8>,
    /// The keys of the nouns, ascending.
    pub nouns: Vec<u32>,
    /// The most probable topics of each noun, each with P(topic | noun) scaled to 255.
    pub topics: Vec<[[u8; 2]; TOPICS_PER_NOUN]>,
    /// For each pair of topics, the dot product of their distributions over case and predicate.
    pub products: Vec<[f32; TOPIC_COUNT]>,
}

/// Read-only access to the bundled [`Tables`].
#[derive(Clone, Copy)]
pub struct Associations(&'static ArchivedTables);

impl Associations {
    /// Returns the tables that are compiled into the program.
    pub fn bundled() -> Result<Self, Error> {
        renso_store::static_root!(FORMAT, ArchivedTables, renso_store::bundled!("word.associations")).map(Self)
    }

    fn get_value(self, key: u32) -> Option<i8> {
        self.0.values.get(renso_store::find_hash(&self.0.pairs, key)?).copied()
    }

    /// Returns whether the ordered pair is stored under `relation`.
    pub fn contains_pair(self, relation: LexicalRelation, first: &str, second: &str) -> bool {
        self.get_value(relation.key(first, second)).is_some()
    }

    /// Returns the pointwise mutual information of the pair, or `None` if it occurred fewer than two times.
    pub fn pmi(self, relation: LexicalRelation, first: &str, second: &str) -> Option<f32> {
        self.get_value(relation.key(first, second)).map(|value| f32::from(value) * PMI_UNIT)
    }

    /// Returns the WordNet pointer between two synsets, as an index into [`POINTERS`].
    pub fn pointer(self, from: Synset, to: Synset) -> Option<u32> {
        let value = self.get_value(LexicalRelation::Pointer.key(from.to_le_bytes(), to.to_le_bytes()))?;
        // On a hash collision with another relation, the value is a PMI and may be out of range.
        u32::try_from(value).ok().filter(|&index| (index as usize) < POINTERS.len())
    }

    /// Returns the cosine similarity of two nouns' pLSI-smoothed distributions over case and predicate.
    pub fn similarity(self, first: &str, second: &str) -> Option<f32> {
        let topics = |noun| self.0.topics.get(renso_store::find_hash(&self.0.nouns, compute_noun_key(noun))?);
        let compute_dot_product = |left: &[[u8; 2]], right: &[[u8; 2]]| -> f32 {
            let term = |&[left_topic, left_weight]: &[u8; 2], &[right_topic, right_weight]: &[u8; 2]| {
                self.0.products[usize::from(left_topic)][usize::from(right_topic)].to_native()
                    * f32::from(left_weight)
                    * f32::from(right_weight)
            };
            left.iter().flat_map(|left_topic| right.iter().map(move |right_topic| term(left_topic, right_topic))).sum()
        };
        let (first, second) = (topics(first)?, topics(second)?);
        Some(
            compute_dot_product(first, second)
                / (compute_dot_product(first, first) * compute_dot_product(second, second)).sqrt(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointer_is_in_range_when_keys_collide() {
        let associations = Associations::bundled().unwrap();
        let pairs = (0..500).flat_map(|from| (0..500).map(move |to| (from, to)));
        let max_index = pairs.filter_map(|(from, to)| associations.pointer(from, to)).max().unwrap();
        assert!((max_index as usize) < POINTERS.len(), "{max_index}");
    }

    #[test]
    fn contains_genitive_pairs_synonyms_and_similar_nouns() {
        let associations = Associations::bundled().unwrap();
        assert!(associations.pmi(LexicalRelation::Genitive, "家", "屋根") > Some(1.0));
        assert_eq!(associations.pmi(LexicalRelation::Genitive, "味噌", "屋根"), None);
        assert!(
            associations.contains_pair(LexicalRelation::Synonym, "価格", "値段")
                && associations.contains_pair(LexicalRelation::Synonym, "値段", "価格")
        );
        assert!(associations.similarity("電車", "バス") > associations.similarity("電車", "紅茶"));
    }
}
