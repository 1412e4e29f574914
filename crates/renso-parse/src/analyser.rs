//! The analyser and its per-thread worker.

use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use renso_doc::{Document, Sentence};
use renso_learn::{Batch, Features};
use renso_store::{Bytes, Error};

use crate::given::Given;
use crate::lattice::Lattice;
use crate::model::{ArchivedModel, FORMAT, Model};
use crate::passage::SplitPassage;
use crate::user_dictionary::{UserDictionary, segment_sentence};
use crate::word::SentenceWords;
use crate::{chunk, coreference, dependency, entity, lexicon};

/// Each stage processes this many sentences in turn, since its weights would evict those of the others from the cache.
const GROUP_SENTENCE_COUNT: usize = 64;

/// An immutable analyser model, which threads can share.
pub struct Analyser {
    bytes: Bytes,
    pub(crate) user_dictionary: Option<Arc<UserDictionary>>,
}

fn get_bundled_bytes() -> &'static [u8] {
    renso_store::bundled!("analyser.model")
}

fn read_model(bytes: &Bytes) -> Result<&ArchivedModel, Error> {
    match bytes {
        Bytes::Bundled(_) => renso_store::static_root!(FORMAT, ArchivedModel, get_bundled_bytes()),
        _ => FORMAT.root(bytes),
    }
}

impl Analyser {
    /// Returns the analyser that is compiled into the program.
    pub fn bundled() -> Result<Self, Error> {
        Self::new(Bytes::Bundled(get_bundled_bytes()))
    }

    /// Opens a model that [`Model::save`] wrote.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(FORMAT.open(path)?)
    }

    /// Creates an analyser from a model in memory.
    pub fn from_model(model: &Model) -> Result<Self, Error> {
        Self::new(FORMAT.pack(model)?)
    }

    /// Creates an analyser of `model`, with the same user dictionary.
    pub fn with_model(&self, model: &Model) -> Result<Self, Error> {
        Ok(Self { user_dictionary: self.user_dictionary.clone(), ..Self::from_model(model)? })
    }

    /// Writes the model to `path`, without the user dictionary.
    pub fn save(&self, path: &Path) -> std::io::Result<()> {
        let mut out = FORMAT.create_output(path)?;
        out.write_all(&self.bytes).and_then(|()| out.commit())
    }

    fn new(bytes: Bytes) -> Result<Self, Error> {
        read_model(&bytes)?;
        Ok(Self { bytes, user_dictionary: None })
    }

    /// Keeps each word of `dictionary` as one morpheme. It has no effect on input that already has morphemes.
    pub fn with_user_dictionary(self, dictionary: UserDictionary) -> Self {
        Self { user_dictionary: Some(dictionary.into()), ..self }
    }

    /// The dictionary of [`with_user_dictionary`](Self::with_user_dictionary).
    pub fn user_dictionary(&self) -> Option<&UserDictionary> {
        self.user_dictionary.as_deref()
    }

    pub(crate) fn model(&self) -> &ArchivedModel {
        read_model(&self.bytes).expect("validated on opening")
    }

    /// The checksum of the model, which identifies it.
    pub fn fingerprint(&self) -> u64 {
        self.bytes.last_chunk().copied().map_or(0, u64::from_le_bytes)
    }

    /// Creates a worker for one thread.
    pub fn worker(&self) -> Worker<'_> {
        let words = std::iter::repeat_with(SentenceWords::default).take(GROUP_SENTENCE_COUNT).collect();
        let scratch = Scratch { words, ..Scratch::default() };
        Worker { model: self.model(), user_dictionary: self.user_dictionary(), scratch }
    }
}

#[derive(Default)]
struct Scratch {
    passage: SplitPassage,
    lattice: Lattice,
    /// For each sentence of one group.
    words: Vec<SentenceWords>,
    features: Features,
    batch: Batch,
    parser: dependency::Parser,
    arc_probabilities: Vec<f32>,
}

/// An analyser with scratch buffers. Its results do not depend on earlier documents.
pub struct Worker<'a> {
    model: &'a ArchivedModel,
    user_dictionary: Option<&'a UserDictionary>,
    scratch: Scratch,
}

impl Worker<'_> {
    /// Removes the annotations above `given` and recomputes them, up to dependencies and named entities.
    pub fn parse(&mut self, document: &mut Document, given: Given) {
        if !document.sentences.is_empty() {
            given.strip(document);
        }
        if given == Given::Text {
            let mut end = 0;
            while end < document.text.len() {
                end = self.parse_passage(document, end);
            }
            return;
        }
        let Self { model, scratch: Scratch { words, features, batch, .. }, .. } = self;
        lexicon::annotate_morphemes(&model.lexicon, document);
        if given == Given::Morphemes {
            (document.phrases, document.base_phrases) = Default::default();
            for Sentence { id, comment, morphemes, .. } in std::mem::take(&mut document.sentences) {
                words[0].load(document, morphemes.clone());
                chunk::chunk_sentence(&model.chunks, &words[0], features, batch, document, morphemes.clone());
                document.sentences.push(Sentence { id, comment, morphemes, ..document.pending_sentence() });
            }
        }
        if given < Given::Syntax {
            self.scratch.arc_probabilities.clear();
            for first in (0..document.sentences.len()).step_by(GROUP_SENTENCE_COUNT) {
                let sentences = first..document.sentences.len().min(first + GROUP_SENTENCE_COUNT);
                for (words, sentence) in self.scratch.words.iter_mut().zip(&document.sentences[sentences.clone()]) {
                    words.load(document, sentence.morphemes.clone());
                }
                self.parse_syntax(document, sentences);
            }
        } else {
            self.scratch.arc_probabilities = vec![1.0; document.base_phrases.len()];
        }
    }

    /// Appends the sentences of the passage at byte offset `start`, and returns the offset of its end.
    pub fn parse_passage(&mut self, document: &mut Document, start: usize) -> usize {
        let mut passage = std::mem::take(&mut self.scratch.passage);
        let end = passage.read(document, start);
        self.parse_split_passage(&mut passage, document);
        self.scratch.passage = passage;
        end
    }

    /// Appends the sentences of `passage` to `document`, which needs no text.
    pub fn parse_split_passage(&mut self, passage: &mut SplitPassage, document: &mut Document) {
        let SplitPassage { chars, sentences } = passage;
        self.user_dictionary.inspect(|dictionary| dictionary.join_sentences(chars, sentences));
        self.scratch.arc_probabilities.resize(document.base_phrases.len(), 1.0);
        for group in sentences.chunks(GROUP_SENTENCE_COUNT) {
            let Self { model, user_dictionary, scratch: Scratch { lattice, words, features, batch, .. } } = self;
            let (first_sentence, mut bounds) = (document.sentences.len(), [0; GROUP_SENTENCE_COUNT + 1]);
            bounds[0] = document.morphemes.len();
            for (sentence, end) in group.iter().zip(&mut bounds[1..]) {
                segment_sentence(*user_dictionary, &chars[sentence.clone()], document, |chars, document| {
                    lattice.search(chars, model.lexicon.trie(), &model.lexicon);
                    model.lexicon.add_morphemes(lattice, document);
                });
                *end = document.morphemes.len();
            }
            for (words, &[start, end]) in words.iter_mut().zip(bounds[..=group.len()].array_windows()) {
                words.load(document, start..end);
                chunk::chunk_sentence(&model.chunks, words, features, batch, document, start..end);
                document.sentences.push(Sentence { morphemes: start..end, ..document.pending_sentence() });
            }
            self.parse_syntax(document, first_sentence..document.sentences.len());
        }
    }

    /// Finds the named entities and dependencies of a group of `sentences`, whose words are loaded.
    fn parse_syntax(&mut self, document: &mut Document, sentences: Range<usize>) {
        let Self { model, scratch: Scratch { words, features, batch, parser, arc_probabilities, .. }, .. } = self;
        arc_probabilities.truncate(document.sentences[sentences.start].base_phrases.start);
        arc_probabilities.resize(document.sentences[sentences.end - 1].base_phrases.end, 1.0);
        for words in &words[..sentences.len()] {
            entity::recognize_entities(&model.entities, words, features, batch, document);
        }
        for (sentence, words) in sentences.zip(&*words) {
            parser.parse(&model.dependencies, document, sentence, words, arc_probabilities);
        }
    }

    /// For each base phrase of the last parsed document, the probability that its parent is correct.
    pub fn arc_probabilities(&self) -> &[f32] {
        &self.scratch.arc_probabilities
    }

    /// Adds coreference links for the sentences from `first_sentence` on. The links of earlier sentences are kept.
    pub fn resolve_coreference(&mut self, document: &mut Document, first_sentence: usize) {
        let Scratch { features, batch, .. } = &mut self.scratch;
        coreference::resolve_coreference(&self.model.coreference, features, batch, document, first_sentence);
    }
}
