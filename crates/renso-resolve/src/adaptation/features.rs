//! The keys of an [`Adaptation`](super::Adaptation). Stored models depend on them, so add templates and change none.

use renso_doc::{Referent, Relation};
use renso_learn::combine_hashes;

use crate::Engine;
use crate::context::AnaphorContext;
use crate::mention::Mention;
use crate::slot::{Location, ScoredCandidate};

/// How many slots of other text a feature affects, which determines its regularisation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureScope {
    /// The slots of any word.
    Structure,
    /// The slots that involve one word.
    Word,
    /// The slots that involve two given words.
    WordPair,
    /// Whether the slots of one relation are empty.
    FillRate,
}

/// The base phrases before and after an anaphor that identify its context.
const CONTEXT_BEFORE: usize = 4;
const CONTEXT_AFTER: usize = 3;

/// 64 bits, because a collision would apply a correction to an unrelated slot.
fn compute_key<const N: usize>(values: [u32; N]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(values.map(u32::to_le_bytes).as_flattened())
}

/// Identifies a slot by its word.
pub fn compute_word_key(anaphor: &Mention, relation: Relation) -> u64 {
    compute_key([anaphor.word, relation as u32])
}

/// Identifies a slot by the words around it.
pub fn compute_context_key(mentions: &[Mention], anaphor: usize, relation: Relation) -> u64 {
    let hash_phrases = |phrases: &[Mention]| {
        phrases.iter().fold(0, |hash, phrase| combine_hashes(combine_hashes(hash, phrase.word), phrase.ending))
    };
    let before = &mentions[anaphor.saturating_sub(CONTEXT_BEFORE)..anaphor];
    let after = &mentions[anaphor..mentions.len().min(anaphor + 1 + CONTEXT_AFTER)];
    compute_key([hash_phrases(before), hash_phrases(after), relation as u32])
}

/// Identifies one of a slot's candidates.
pub fn compute_referent_key(mentions: &[Mention], anaphor: usize, referent: Option<Referent>) -> u64 {
    match referent {
        None => 0,
        Some(Referent::Exophor(exophor)) => 1 + exophor as u64,
        Some(Referent::Phrase(phrase)) => {
            let Mention { word, ending, sentence, .. } = mentions[phrase];
            compute_key([word, ending, mentions[anaphor].sentence.wrapping_sub(sentence)])
        }
    }
}

/// Visits the distinct features of a candidate. Each engine makes its own errors, so each has its own keys.
#[inline]
pub fn visit_features(
    context: &AnaphorContext,
    engine: Engine,
    relation: Relation,
    candidate: &ScoredCandidate,
    mut visit: impl FnMut(FeatureScope, u64),
) {
    use FeatureScope::*;
    let AnaphorContext { mentions, discourse, anaphor, .. } = *context;
    let kind = match candidate.referent {
        Some(Referent::Exophor(exophor)) => Location::COUNT as u32 + exophor as u32,
        _ => candidate.location as u32,
    };
    let family = u32::from(engine == Engine::Generative) << 16 | (relation as u32) << 8 | kind;
    let mut add = |scope, template: u32, [a, b]: [u32; 2]| {
        // The classifier of anaphora types is calibrated on these slots' uncorrected probabilities.
        if !context.is_demonstrative || matches!(scope, Word | WordPair) {
            visit(scope, compute_key([family, template, a, b]));
        }
    };
    let (own, role) = (&mentions[anaphor], mentions[anaphor].role as u32);
    let bias_scope = if candidate.referent.is_none() { FillRate } else { Structure };
    add(bias_scope, 0, [0, 0]);
    add(bias_scope, 1, [role, 0]);
    add(Structure, 2, [role, own.ending]);
    add(Word, 3, [own.word, 0]);
    add(Word, 4, [own.word, own.ending]);
    let (Some(Referent::Phrase(phrase)), Some(entity)) = (candidate.referent, candidate.entity) else { return };
    let other = &mentions[phrase];
    let distance = if phrase > anaphor { 4 } else { own.sentence.abs_diff(other.sentence).min(3) };
    add(WordPair, 5, [own.word, other.word]);
    add(Word, 6, [own.word, other.classes.0]);
    add(Word, 7, [own.word, other.marker as u32]);
    add(Word, 8, [other.word, 0]);
    add(Structure, 9, [other.marker as u32, distance]);
    add(Structure, 10, [own.classes.0, other.classes.0]);
    if candidate.location == Location::Zero {
        let history = discourse.history(entity);
        let last_role = history.last_role.map_or(0, |relation| relation as u32 + 1);
        add(Structure, 11, [distance, 0]);
        add(Structure, 12, [last_role, history.is_repeated.into()]);
        add(Structure, 13, [(other.sentence == 0).into(), other.is_prominent.into()]);
        add(Structure, 14, [(own.word == other.word).into(), other.is_named.into()]);
    }
}
