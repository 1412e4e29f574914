//! The key of a record: a sentence's hash and observations, with each word stored once.
//!
//! A key is the hash, the terms, the operations, and the 32-bit length of the operations. A term is a length, a
//! 32-bit tag and the text. Operations consume the terms in order, and refer to earlier nouns by distance.

use renso_doc::Relation;
use renso_frames::{Classes, Headword, Kind};

use crate::observation::{Example, Fact, Observation};

/// The length of the hash that starts a key.
pub const HASH_BYTES: usize = 8;
/// A one-byte length and the tag.
const TERM_HEADER_BYTES: usize = 5;
/// The one-byte length of a text of at least this size. Its 32-bit length follows the tag.
const LONG_TEXT_LENGTH: u8 = u8::MAX;

/// Consumes a noun, whose tag is its classes. The two flags refer to the previous noun.
const NOUN: u8 = 0;
/// The two nouns are also observed as one word.
const ENDS_COMPOUND_FLAG: u8 = 1;
/// The previous noun modifies this one, as [`Fact::Compounded`].
const COMPOUNDED_FLAG: u8 = 2;
/// Consumes a predicate.
const PREDICATE: u8 = 4;
/// Adds [`DISTANCE_RANGE`] to the distance of the next dependent.
const EXTEND_DISTANCE: u8 = 5;
/// Consumes a headword, whose tag is its kind, and a serialised [`Fact`]. A variable-length count follows.
const OBSERVATION: u8 = 6;
/// A dependent of the last noun or predicate. Three bits are its relation, and four its distance from the last noun.
const DEPENDENT_FLAG: u8 = 0x80;
const DISTANCE_RANGE: usize = 16;

/// A serialised term.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Term<'a>(pub &'a [u8]);

impl<'a> Term<'a> {
    pub fn get_tag(self) -> u32 {
        self.0[1..].first_chunk().copied().map_or(0, u32::from_le_bytes)
    }

    pub fn get_text(self) -> &'a [u8] {
        &self.0[TERM_HEADER_BYTES + if self.0[0] == LONG_TEXT_LENGTH { size_of::<u32>() } else { 0 }..]
    }
}

#[inline]
pub fn append_term(output: &mut Vec<u8>, tag: u32, text: &[u8]) {
    let length = u8::try_from(text.len()).unwrap_or(LONG_TEXT_LENGTH);
    output.extend_from_slice(&(u64::from(length) | u64::from(tag) << 8).to_le_bytes()[..TERM_HEADER_BYTES]);
    if length == LONG_TEXT_LENGTH {
        output.extend_from_slice(&(text.len() as u32).to_le_bytes());
    }
    output.extend_from_slice(text);
}

/// Completes a key that has its hash and terms.
pub fn append_operations(key: &mut Vec<u8>, operations: &[u8]) {
    key.extend_from_slice(operations);
    key.extend_from_slice(&(operations.len() as u32).to_le_bytes());
}

/// Returns the hash, the terms and the operations of `key`.
pub fn split_key(key: &[u8]) -> Option<(u64, impl Iterator<Item = Term<'_>>, &[u8])> {
    let (hash, rest) = key.split_first_chunk::<HASH_BYTES>()?;
    let (rest, length) = rest.split_last_chunk()?;
    let (mut terms, operations) = rest.split_at(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?);
    let terms = std::iter::from_fn(move || {
        let length = match *terms.first()? {
            LONG_TEXT_LENGTH => {
                size_of::<u32>() + u32::from_le_bytes(*terms.get(TERM_HEADER_BYTES..)?.first_chunk()?) as usize
            }
            length => length.into(),
        };
        terms.split_off(..TERM_HEADER_BYTES + length).map(Term)
    });
    Some((u64::from_be_bytes(*hash), terms, operations))
}

/// Builds keys, and reuses its buffers.
#[derive(Default)]
pub struct KeyBuilder {
    key: Vec<u8>,
    operations: Vec<u8>,
    noun_count: usize,
}

impl KeyBuilder {
    /// Starts a key. Of all keys with one `hash`, only one is counted.
    pub fn start_key(&mut self, hash: u64) {
        self.key.clear();
        self.key.extend(hash.to_be_bytes());
        self.operations.clear();
        self.noun_count = 0;
    }

    pub fn finish_key(&mut self) -> &[u8] {
        append_operations(&mut self.key, &self.operations);
        &self.key
    }

    /// Adds `count` occurrences of any observation. A probability is a `count` in fixed point.
    ///
    /// A new variant at the end of [`Fact`] needs no new format version. The other methods take about half the space.
    pub fn add_observation(&mut self, Observation { headword, fact }: &Observation, count: u32) {
        self.add_serialized_fact(*headword, &postcard::to_vec(fact).unwrap_or_default(), count);
    }

    /// As [`add_observation`](Self::add_observation), for a `fact` that postcard serialised.
    pub fn add_serialized_fact(&mut self, headword: Headword, fact: &[u8], count: u32) {
        append_term(&mut self.key, headword.kind as u32, headword.word.as_bytes());
        append_term(&mut self.key, 0, fact);
        // Writing to a vector cannot fail.
        _ = postcard::to_extend(&(OBSERVATION, count), &mut self.operations);
    }

    /// Adds a noun, and returns its index among the nouns of the key.
    #[inline]
    pub fn add_noun(&mut self, Example { word, classes }: Example, ends_compound: bool, is_compounded: bool) -> usize {
        append_term(&mut self.key, classes.0, word.as_bytes());
        let flags = (u8::from(ends_compound) * ENDS_COMPOUND_FLAG) | (u8::from(is_compounded) * COMPOUNDED_FLAG);
        self.operations.push(NOUN | flags);
        self.noun_count += 1;
        self.noun_count - 1
    }

    #[inline]
    pub fn add_predicate(&mut self, word: &str) {
        append_term(&mut self.key, 0, word.as_bytes());
        self.operations.push(PREDICATE);
    }

    /// Makes the noun at `noun_index` the genitive of the noun, or an argument of the predicate, that was added last.
    #[inline]
    pub fn add_dependent(&mut self, relation: Relation, noun_index: usize) {
        debug_assert_ne!(relation, Relation::Coreference);
        let distance = self.noun_count - 1 - noun_index;
        self.operations.extend(std::iter::repeat_n(EXTEND_DISTANCE, distance / DISTANCE_RANGE));
        self.operations.push(DEPENDENT_FLAG | (relation as u8) << 4 | (distance % DISTANCE_RANGE) as u8);
    }
}

/// Removes the dependent at the start of `operations`, if there is one, and returns its relation and noun.
fn take_dependent<'a>(operations: &mut &[u8], nouns: &[Example<'a>]) -> Option<(u8, Example<'a>)> {
    let extension_count = operations.iter().take_while(|&&operation| operation == EXTEND_DISTANCE).count();
    let operation = *operations.get(extension_count).filter(|&operation| operation & DEPENDENT_FLAG != 0)?;
    *operations = &operations[extension_count + 1..];
    let distance = extension_count * DISTANCE_RANGE + usize::from(operation) % DISTANCE_RANGE;
    Some((operation >> 4 & 7, *nouns.iter().nth_back(distance)?))
}

/// Calls `visit` with each observation of `key` and its count. Returns `None` at an invalid operation.
pub fn decode_key(key: &[u8], mut visit: impl FnMut(Observation, u32)) -> Option<()> {
    let (_, mut terms, mut operations) = split_key(key)?;
    let (mut nouns, mut compound) = (Vec::<Example>::with_capacity(operations.len()), String::new());
    while let Some(&operation) = operations.split_off_first() {
        let term = terms.next()?;
        let (word, classes) = (str::from_utf8(term.get_text()).ok()?, Classes(term.get_tag()));
        match operation {
            NOUN..PREDICATE => {
                let mut visit_noun =
                    |word: &str, fact| visit(Observation { headword: Headword { kind: Kind::Noun, word }, fact }, 1);
                let ends_compound = operation & ENDS_COMPOUND_FLAG != 0;
                visit_noun(word, Fact::Noun(classes));
                if ends_compound {
                    renso_frames::join_noun_forms(nouns.last()?.word, word, &mut compound);
                    visit_noun(&compound, Fact::CompoundNoun(classes));
                }
                if operation & COMPOUNDED_FLAG != 0 {
                    visit_noun(word, Fact::Compounded(*nouns.last()?));
                }
                nouns.push(Example { word, classes });
                while let Some((_, example)) = take_dependent(&mut operations, &nouns) {
                    visit_noun(word, Fact::Genitive(example));
                    if ends_compound {
                        visit_noun(&compound, Fact::Genitive(example));
                    }
                }
            }
            PREDICATE => {
                let arguments = std::iter::from_fn(|| take_dependent(&mut operations, &nouns)).collect();
                let headword = Headword { kind: Kind::Predicate, word };
                visit(Observation { headword, fact: Fact::Clause(arguments) }, 1);
            }
            OBSERVATION => {
                let kind = [Kind::Noun, Kind::Predicate].into_iter().find(|&kind| kind as u32 == term.get_tag());
                let count;
                (count, operations) = postcard::take_from_bytes(operations).ok()?;
                // A later release may have more kinds of facts.
                if let (Ok(fact), Some(kind)) = (postcard::from_bytes(terms.next()?.get_text()), kind) {
                    visit(Observation { headword: Headword { kind, word }, fact }, count);
                }
            }
            _ => return None,
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_example(word: &str) -> Example<'_> {
        Example { word, classes: Classes(word.len() as u32) }
    }

    fn describe_observations(key: &[u8]) -> Vec<String> {
        let mut descriptions = Vec::new();
        let result = decode_key(key, |Observation { headword, fact }, count| {
            let fact = match fact {
                Fact::Noun(classes) => format!("noun {}", classes.0),
                Fact::CompoundNoun(classes) => format!("compound {}", classes.0),
                Fact::Genitive(example) => format!("genitive {}", example.word),
                Fact::Compounded(example) => format!("compounded {}", example.word),
                Fact::Clause(arguments) => arguments.iter().map(|(case, it)| format!("{case}{}", it.word)).collect(),
                Fact::Resolved | Fact::Link(_) => "resolved".into(),
            };
            descriptions.push(format!("{} {fact} x{count}", headword.word));
        });
        assert!(result.is_some());
        descriptions
    }

    #[test]
    fn terms_round_trip_around_the_long_text_length() {
        let (mut key, lengths) = (vec![0; HASH_BYTES], [0, 254, 255, 256, 1]);
        lengths.iter().for_each(|&length| append_term(&mut key, length as u32, &vec![u8::MAX; length]));
        append_operations(&mut key, &[]);
        let terms = split_key(&key).unwrap().1.map(|term| (term.get_tag(), term.get_text().len()));
        assert_eq!(Vec::from_iter(terms), lengths.map(|length| (length as u32, length)));
    }

    #[test]
    fn operations_expand_to_observations() {
        let mut builder = KeyBuilder::default();
        builder.start_key(1);
        let owner = builder.add_noun(create_example("妹"), false, false);
        builder.add_noun(create_example("電動"), false, false);
        let object = builder.add_noun(create_example("自転車"), true, true);
        builder.add_dependent(Relation::No, owner);
        builder.add_predicate("直す");
        builder.add_dependent(Relation::Wo, object);
        let headword = Headword { kind: Kind::Noun, word: "鍵" };
        builder.add_observation(&Observation { headword, fact: Fact::Genitive(create_example("自転車")) }, 300);
        assert_eq!(
            describe_observations(builder.finish_key()),
            [
                "妹 noun 3 x1",
                "電動 noun 6 x1",
                "自転車 noun 9 x1",
                "電動自転車 compound 9 x1",
                "自転車 compounded 電動 x1",
                "自転車 genitive 妹 x1",
                "電動自転車 genitive 妹 x1",
                "直す 2自転車 x1",
                "鍵 genitive 自転車 x300",
            ]
        );
    }

    #[test]
    fn dependents_at_any_distance_round_trip() {
        let mut builder = KeyBuilder::default();
        for noun_index in 0..50 {
            builder.start_key(1);
            (0..50).for_each(|index| _ = builder.add_noun(create_example(&index.to_string()), false, false));
            builder.add_predicate("見る");
            builder.add_dependent(Relation::Kara, noun_index);
            assert_eq!(describe_observations(builder.finish_key())[50], format!("見る 7{noun_index} x1"));
        }
    }

    #[test]
    fn unknown_fact_is_skipped() {
        let mut key = vec![0; HASH_BYTES];
        [&b"a"[..], &[100, 1, 2], b"b"].into_iter().for_each(|text| append_term(&mut key, 0, text));
        append_operations(&mut key, &[OBSERVATION, 1, NOUN]);
        assert_eq!(describe_observations(&key), ["b noun 0 x1"]);
    }
}
