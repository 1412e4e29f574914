//! A noun's senses, and the nouns in their definitions.

use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use renso_doc::{Document, Pos};
use renso_frames::Classes;
use renso_lexicon::thesaurus::{ANY_SYNSET, Synset, Thesaurus};
use renso_parse::{Analyser, Given, Worker};

use crate::definitions::{Definitions, Key};
use crate::{Error, Options, lock, with_path};

const MAX_SENSES: usize = 8;
/// The label of a placeholder.
const PLACEHOLDER_LABEL: &str = "何か";
const PLACEHOLDERS: [&str; 8] = ["何", "何か", "物", "もの", "事", "こと", "物事", "事柄"];

#[derive(Clone)]
pub struct Sense {
    pub definition: String,
    pub nouns: Vec<DefinitionNoun>,
}

/// A noun of a definition, which "A" in "A の B" may match.
#[derive(Clone)]
pub struct DefinitionNoun {
    /// The normalised form.
    pub label: String,
    /// [`ANY_SYNSET`] for a placeholder; none if the thesaurus lacks the word.
    pub synset: Option<Synset>,
}

pub struct Dictionary<'a> {
    thesaurus: Thesaurus,
    /// The user's definitions, which replace WordNet's. They are parsed when they are looked up.
    definitions: Option<Definitions>,
    analyser: &'a Analyser,
    was_used: AtomicBool,
    read_error: Mutex<Option<io::Error>>,
}

impl<'a> Dictionary<'a> {
    pub fn load(options: &Options, analyser: &'a Analyser, temporary_directory: &Path) -> Result<Self, Error> {
        let thesaurus = Thesaurus::bundled().map_err(with_path(Path::new("the bundled thesaurus")))?;
        let read_definitions = |path| {
            let mut worker = analyser.worker();
            let normalize_word = |word: &str| normalize_headword(word, &mut worker);
            Definitions::read(path, options.input.encoding, thesaurus, temporary_directory, normalize_word)
        };
        let definitions = options.dictionary.as_deref().map(read_definitions).transpose()?;
        Ok(Self { thesaurus, definitions, analyser, was_used: false.into(), read_error: Mutex::new(None) })
    }

    pub fn thesaurus(&self) -> Thesaurus {
        self.thesaurus
    }

    pub fn get_memory_size(&self) -> usize {
        self.definitions.as_ref().map_or(0, Definitions::get_memory_size)
    }

    pub fn senses(&self, word: &str) -> Vec<Sense> {
        let (thesaurus, user_senses) = (self.thesaurus, self.parse_user_senses(Key::Word(word)));
        if !user_senses.is_empty() {
            return user_senses;
        }
        let get_bundled_sense = |synset| {
            let nouns = thesaurus.definition_nouns(synset).map(|(noun, label)| DefinitionNoun {
                label: if noun == ANY_SYNSET { PLACEHOLDER_LABEL } else { label }.into(),
                synset: Some(noun),
            });
            Sense { definition: thesaurus.definition(synset).into(), nouns: nouns.collect() }
        };
        let get_sense = |synset| {
            let merged = self.parse_user_senses(Key::Synset(synset)).into_iter().reduce(|mut first, next| {
                first.nouns.extend(next.nouns);
                first
            });
            merged.unwrap_or_else(|| get_bundled_sense(synset))
        };
        thesaurus.senses(word).take(MAX_SENSES).map(get_sense).collect()
    }

    fn parse_user_senses(&self, key: Key) -> Vec<Sense> {
        match self.definitions.as_ref().map(|definitions| definitions.look_up(key)) {
            Some(Ok(definitions)) if !definitions.is_empty() => {
                self.was_used.store(true, Ordering::Relaxed);
                let mut worker = self.analyser.worker();
                let parse_sense = |definition: String| Sense {
                    nouns: find_definition_nouns(&definition, &mut worker, self.thesaurus),
                    definition,
                };
                return definitions.into_iter().map(parse_sense).collect();
            }
            Some(Err(error)) => *lock(&self.read_error) = Some(error),
            _ => {}
        }
        Vec::new()
    }

    /// Fails if [`senses`](Self::senses) could not read a definition.
    pub fn check_reads(&self) -> io::Result<()> {
        lock(&self.read_error).take().map_or(Ok(()), Err)
    }

    /// Whether [`senses`](Self::senses) has returned any of the user's definitions.
    pub fn was_used(&self) -> bool {
        self.was_used.load(Ordering::Relaxed)
    }
}

/// Returns the nouns of a Japanese definition, once for each sense. Each sentence ends in a genus word, which is skipped.
pub fn find_definition_nouns(definition: &str, worker: &mut Worker, thesaurus: Thesaurus) -> Vec<DefinitionNoun> {
    let (mut document, mut nouns) = (Document::new("", definition), Vec::new());
    worker.parse(&mut document, Given::Text);
    let is_definition_noun = |&index: &usize| document.is_nominal(index) && !document.ends_sentence(index);
    for index in (0..document.base_phrases.len()).filter(is_definition_noun) {
        let mut label = String::new();
        if !renso_frames::append_compound_form(&document.base_phrase_view(index), &mut label)
            || thesaurus.senses(&label).next().is_none()
        {
            label.clear();
            renso_frames::append_noun_form(&document.base_phrase_view(index), &mut label);
        }
        if PLACEHOLDERS.contains(&label.as_str()) {
            nouns.push(DefinitionNoun { label: PLACEHOLDER_LABEL.into(), synset: Some(ANY_SYNSET) });
        } else if !matches!(document.head(index).tag.pos, Pos::FormalNoun | Pos::AdverbialNoun | Pos::Pronoun) {
            let concepts = thesaurus.find_concepts(&label, Classes::of(&document.base_phrase_view(index)));
            nouns.extend(
                concepts
                    .into_iter()
                    .map(Some)
                    .chain([None])
                    .map(|synset| DefinitionNoun { label: label.clone(), synset }),
            );
        }
    }
    nouns
}

/// The normalised form of a headword, without a following reading in brackets.
fn normalize_headword(word: &str, worker: &mut Worker) -> String {
    let word = word
        .strip_suffix(['）', ')', '】', ']'])
        .and_then(|open| open.rsplit_once(['（', '(', '【', '[']))
        .map_or(word, |parts| parts.0);
    let (mut document, mut form) = (Document::new("", word), String::new());
    worker.parse(&mut document, Given::Text);
    (0..document.base_phrases.len())
        .for_each(|index| renso_frames::append_noun_form(&document.base_phrase_view(index), &mut form));
    form
}
