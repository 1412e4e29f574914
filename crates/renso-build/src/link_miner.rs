//! Resolves whole documents, and turns each sentence's links into a key.

use std::sync::Arc;

use renso_doc::{Category, Document, Exophor, Link, Passage, Pos, Referent, Relation, Sentence};
use renso_frames::{Classes, Headword, Kind};
use renso_input::Record;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Error;
use crate::counts::KeyBuilder;
use crate::miner::{MAX_MORPHEMES, is_prose};
use crate::observation::{CERTAIN_LINK_COUNT, Example, Fact, Observation, SlotLink};
use crate::sort::{Counter, MAX_KEY_BYTES};

/// The seed of a sentence's hash. Its overt phrases are a separate key, whose seed is 0.
const SENTENCE_SEED: u64 = 1;
const SAMPLING_SEED: u64 = 2;

/// The error of a [`ResolveDocument`].
pub type ResolveError = Box<dyn std::error::Error + Send + Sync>;

/// Analyses a document from its text, and passes each passage with its links to the second argument.
///
/// It is called on a rayon thread that holds a lock, so it must not wait for another rayon pool on that thread.
pub type ResolveDocument<'a> =
    Box<dyn FnMut(&mut Document, &mut (dyn FnMut(&Passage) + Send)) -> Result<(), ResolveError> + Send + 'a>;

/// An anaphora resolver, which the caller supplies.
pub trait LinkResolver: Send + Sync {
    /// Identifies the models and the settings. A run resumes only from checkpoints with the same value.
    fn get_fingerprint(&self) -> String;

    /// Creates the state of one thread.
    fn create_worker(&self) -> ResolveDocument<'_>;
}

/// The settings for mining the links of resolved text.
#[derive(Clone)]
pub struct Resolution {
    resolver: Arc<dyn LinkResolver>,
    fraction: f32,
}

impl Resolution {
    /// Resolves this `fraction` of the documents, which are selected by a hash of their text.
    pub fn new(resolver: Arc<dyn LinkResolver>, fraction: f32) -> Result<Self, Error> {
        Ok(Self { resolver, fraction: Self::validate_fraction(fraction)? })
    }

    /// Returns `fraction` if it is above 0 and at most 1.
    pub fn validate_fraction(fraction: f32) -> Result<f32, Error> {
        if fraction > 0.0 && fraction <= 1.0 { Ok(fraction) } else { Err(Error::InvalidFraction(fraction)) }
    }

    pub(crate) fn get_fingerprint(&self) -> (String, f32) {
        (self.resolver.get_fingerprint(), self.fraction)
    }
}

pub struct LinkMiner<'a> {
    resolve_document: ResolveDocument<'a>,
    /// A document is resolved if its hash is at most this.
    max_hash: u64,
    builder: KeyBuilder,
}

impl<'a> LinkMiner<'a> {
    pub fn new(resolution: &'a Resolution) -> Self {
        let max_hash = (f64::from(resolution.fraction) * u64::MAX as f64) as u64;
        Self { resolve_document: resolution.resolver.create_worker(), max_hash, builder: KeyBuilder::default() }
    }

    pub fn mine_record(&mut self, record: &Record, counter: &mut Counter) -> Result<(), Error> {
        if xxh3_64_with_seed(record.text.as_bytes(), SAMPLING_SEED) > self.max_hash || !is_prose(&record.text) {
            return Ok(());
        }
        let builder = &mut self.builder;
        let mut observe_passage = |passage: &Passage| {
            for (_, sentence) in passage.sentences() {
                if let Some(key) = build_key(builder, passage.document, sentence) {
                    counter.push(key);
                }
            }
        };
        (self.resolve_document)(&mut Document::new("", &record.text), &mut observe_passage).map_err(Error::Resolver)
    }
}

/// Returns the key of a sentence's links, unless it is too long, not Japanese prose, or without a headword.
fn build_key<'a>(builder: &'a mut KeyBuilder, document: &Document, sentence: &Sentence) -> Option<&'a [u8]> {
    let mut text = String::new();
    document.append_normalized_text(sentence.morphemes.clone(), &mut text);
    if sentence.morphemes.len() > MAX_MORPHEMES || !is_prose(&text) {
        return None;
    }
    builder.start_key(xxh3_64_with_seed(text.as_bytes(), SENTENCE_SEED));
    let mut has_headword = false;
    for anaphor in sentence.base_phrases.clone() {
        for (kind, word) in collect_headwords(document, anaphor) {
            let headword = Headword { kind, word: &word };
            builder.add_observation(&Observation { headword, fact: Fact::Resolved }, 1);
            has_headword = true;
            for link in document.links_of(anaphor).iter().filter(|link| is_slot_of(document, link, kind)) {
                let Some((filler_word, classes)) = describe_filler(document, link.referent) else { continue };
                let fact = Fact::Link(SlotLink {
                    relation: link.relation as u8,
                    is_implicit: document.is_implicit(link),
                    filler: Example { word: &filler_word, classes },
                });
                let count = (link.probability * CERTAIN_LINK_COUNT as f32).round() as u32;
                builder.add_observation(&Observation { headword, fact }, count);
            }
        }
    }
    Some(builder.finish_key()).filter(|key| has_headword && key.len() <= MAX_KEY_BYTES)
}

/// The entries that a base phrase is an occurrence of: its noun, the compound that it ends, and its predicate.
fn collect_headwords(document: &Document, base_phrase: usize) -> Vec<(Kind, String)> {
    let view = document.base_phrase_view(base_phrase);
    let (mut noun, mut compound, mut predicate) = (String::new(), String::new(), String::new());
    if view.is_nominal() && !view.is_inside_compound() {
        renso_frames::append_noun_form(&view, &mut noun);
        renso_frames::append_compound_form(&view, &mut compound);
    }
    if view.is_predicate() {
        renso_frames::append_predicate_form(&view, &mut predicate);
    }
    let headwords = [(Kind::Noun, noun), (Kind::Noun, compound), (Kind::Predicate, predicate)];
    headwords.into_iter().filter(|(_, word)| !word.is_empty()).collect()
}

/// Whether `link` is counted for its anaphor's entry of this `kind`.
fn is_slot_of(document: &Document, link: &Link, kind: Kind) -> bool {
    match (kind, link.relation) {
        (Kind::Predicate, relation) => relation.is_case() && document.is_implicit(link),
        (Kind::Noun, Relation::No) => true,
        // 法案の成立 has a ガ and no ノ.
        (Kind::Noun, Relation::Ga | Relation::Wo | Relation::Ni) => {
            document.head(link.anaphor).tag.pos == Pos::ActionNoun && !document.is_predicate(link.anaphor)
        }
        (Kind::Noun, _) => false,
    }
}

/// The form and the classes of a filler. An unspecified person or thing fills nothing, and neither does a predicate.
fn describe_filler(document: &Document, referent: Referent) -> Option<(String, Classes)> {
    match referent {
        Referent::Exophor(Exophor::Writer | Exophor::Reader) => {
            Some((String::new(), Classes::category(Category::Person)))
        }
        Referent::Exophor(_) => None,
        Referent::Phrase(phrase) => {
            let (view, mut word) = (document.base_phrase_view(phrase), String::new());
            renso_frames::append_noun_form(&view, &mut word);
            view.is_nominal().then(|| (word, Classes::of(&view)))
        }
    }
}
