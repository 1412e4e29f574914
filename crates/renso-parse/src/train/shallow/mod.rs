//! Distils the shallow parser from the full analyser's output on raw text.

mod rules;
mod trie;
mod vocabulary;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use rayon::prelude::*;
use renso_doc::{Document, Morpheme, Pos, Tag};
use renso_learn::Examples;

use self::rules::{Rules, Token};
use self::vocabulary::WordAnalysis;
use super::error::Error;
use crate::chunk::{BASE_PHRASE_BOUNDARY, NO_BOUNDARY, PHRASE_BOUNDARY};
use crate::lexicon::unpack_tag;
use crate::shallow::Model;
use crate::shallow::arcs::{self, ArcClassifier};
use crate::shallow::patterns::{PackedWord, START_CONTEXT, get_context};
use crate::shallow::phrases::pack_labels;
use crate::shallow::vocabulary::{UNKNOWN_WORD_POS, Vocabulary, WORD_CLASS_COUNT};
use crate::{Analyser, Given};

/// The number of lines that are parsed in one parallel step.
const BATCH_LINE_COUNT: usize = 2000;
/// An inflected form is rare if fewer than one word in this many has it.
const RARE_FORM_RATIO: u32 = 20_000;
/// Arcs are learned from about this many lines.
const ARC_TRAINING_LINE_COUNT: usize = 150_000;

/// The analyser's words for the training text.
#[derive(Default)]
struct Corpus {
    text: Vec<char>,
    tokens: Vec<Token>,
    word_ids: HashMap<WordAnalysis, u32>,
    /// Indexed by word id: the analysis, whether the dictionary contains the word, and its count.
    words: Vec<(WordAnalysis, bool, u32)>,
    /// For each pair of adjacent words, the count of each boundary label between them.
    boundary_counts: HashMap<[u32; 2], [u32; 3]>,
}

/// Trains on `lines` of raw text, and on the nouns of the analyser's dictionary that do not occur in them.
pub fn train_shallow_parser(analyser: &Analyser, lines: &[String]) -> Result<Model, Error> {
    let mut corpus = Corpus::default();
    UNKNOWN_WORD_POS.into_iter().for_each(|pos| _ = corpus.intern_word(analyser, WordAnalysis::unknown(pos)));
    for_each_parsed(analyser, lines.iter().map(String::as_str), |document, _| corpus.add_document(analyser, document));
    let classes = WordClasses::new(&corpus.words);
    let boundary_labels = pack_labels(&classes.compute_boundary_labels(&corpus));
    let seen: BTreeSet<_> = corpus.words.iter().map(|word| word.0.surface.clone()).collect();
    let unseen = list_nouns(analyser).into_iter().filter(|&noun| !seen.contains(noun));
    for_each_parsed(analyser, unseen, |document, _| {
        if document.morphemes.len() == 1 {
            corpus.add_document(analyser, document);
        }
    });

    let (mut examples, mut arc_classifier) = (Examples::default(), ArcClassifier::default());
    let sampled_lines = lines.iter().step_by(lines.len().div_ceil(ARC_TRAINING_LINE_COUNT).max(1)).map(String::as_str);
    for_each_parsed(analyser, sampled_lines, |document, arc_probabilities| {
        let class = |word: &Morpheme| classes.get_class(&document[word.surface], word.tag);
        arc_classifier.collect_examples(
            document,
            arc_probabilities,
            &document.morphemes.iter().map(class).collect::<Vec<_>>(),
            &mut examples,
        );
    });

    let (rules, arcs) = rayon::join(
        || Rules::induce_from_tokens(&corpus.text, &mut corpus.tokens),
        || examples.train(arcs::TRAINING_CONFIG),
    );
    let mut used_words = Vec::from_iter(rules.words().chain(0..UNKNOWN_WORD_POS.len() as u32).collect::<BTreeSet<_>>());
    if used_words.len() > PackedWord::MAX_WORD_COUNT {
        return Err(Error::VocabularyTooLarge { actual: used_words.len(), max: PackedWord::MAX_WORD_COUNT });
    }
    // Within each power-of-two frequency bucket, words compress better when sorted by surface form.
    used_words[UNKNOWN_WORD_POS.len()..].sort_by_key(|&word| {
        let (analysis, _, count) = &corpus.words[word as usize];
        (Reverse(count.ilog2()), &analysis.surface)
    });
    let mut vocabulary = Vocabulary::default();
    let add_word = |word: u32| {
        let analysis = &corpus.words[word as usize].0;
        let id = vocabulary.add_word(analysis, classes.get_class(&analysis.surface, analysis.tag));
        (word, PackedWord::new(id, analysis.surface.chars().count(), analysis.tag))
    };
    let packed_words: HashMap<_, _> = used_words.into_iter().map(add_word).collect();
    Ok(Model {
        teacher_fingerprint: analyser.fingerprint(),
        patterns: rules.compile_patterns(|word| packed_words[&word])?,
        vocabulary,
        boundary_labels,
        arcs,
    })
}

/// Calls `visit` with each line's analysis and arc probabilities, in input order.
fn for_each_parsed<'a>(
    analyser: &Analyser,
    lines: impl Iterator<Item = &'a str>,
    mut visit: impl FnMut(&Document, &[f32]),
) {
    for batch in lines.collect::<Vec<_>>().chunks(BATCH_LINE_COUNT) {
        let parse = |worker: &mut crate::Worker, line: &&str| {
            let mut document = Document::new("", *line);
            worker.parse(&mut document, Given::Text);
            (document, worker.arc_probabilities().to_vec())
        };
        let parsed: Vec<_> = batch.par_iter().map_init(|| analyser.worker(), parse).collect();
        parsed.iter().for_each(|(document, arc_probabilities)| visit(document, arc_probabilities));
    }
}

fn list_nouns(analyser: &Analyser) -> BTreeSet<&str> {
    let lexicon = &analyser.model().lexicon;
    let entries =
        lexicon.entries.iter().filter(|entry| matches!(unpack_tag(entry.tag).pos, Pos::CommonNoun | Pos::ActionNoun));
    entries.filter_map(|entry| Some(lexicon.get_lexeme(entry.lexeme.to_native())?.0[0])).collect()
}

impl Corpus {
    fn intern_word(&mut self, analyser: &Analyser, analysis: WordAnalysis) -> u32 {
        *self.word_ids.entry(analysis).or_insert_with_key(|analysis| {
            self.words.push((
                analysis.clone(),
                analyser.model().lexicon.trie().exact_match(analysis.surface.chars()).is_some(),
                0,
            ));
            self.words.len() as u32 - 1
        })
    }

    fn add_document(&mut self, analyser: &Analyser, document: &Document) {
        for sentence in &document.sentences {
            let mut previous: Option<(u32, Tag)> = None;
            for index in sentence.base_phrases.clone() {
                let starts_phrase = document.phrases[document.base_phrases[index].phrase].base_phrases.start == index;
                let labels = [if starts_phrase { PHRASE_BOUNDARY } else { BASE_PHRASE_BOUNDARY }]
                    .into_iter()
                    .chain(std::iter::repeat(NO_BOUNDARY));
                for (morpheme, label) in document.words(index).iter().zip(labels) {
                    let (word, surface) = (
                        self.intern_word(analyser, WordAnalysis::from_morpheme(document, morpheme)),
                        &document[morpheme.surface],
                    );
                    let (_, is_in_dictionary, count) = &mut self.words[word as usize];
                    *count += 1;
                    self.tokens.push(Token {
                        start: self.text.len() as u32,
                        word,
                        context: previous.map_or(START_CONTEXT, |previous| get_context(previous.1)),
                        length: u8::try_from(surface.chars().count()).unwrap_or(u8::MAX),
                        is_in_dictionary: *is_in_dictionary,
                    });
                    self.text.extend(surface.chars());
                    if let Some((previous, _)) = previous.replace((word, morpheme.tag)) {
                        self.boundary_counts.entry([previous, word]).or_default()[usize::from(label)] += 1;
                    }
                }
            }
            self.text.push('\0');
        }
    }
}

/// The word classes: one for each tag, then one for each of the most frequent words.
struct WordClasses {
    by_tag: HashMap<(Pos, u8), u16>,
    by_word: HashMap<(String, Tag), u16>,
    /// For each class, the class of its tag.
    tag_class: Vec<usize>,
}

impl WordClasses {
    fn new(words: &[(WordAnalysis, bool, u32)]) -> Self {
        let mut counts = BTreeMap::<_, u32>::new();
        words.iter().for_each(|(word, _, count)| *counts.entry((word.tag.pos, word.tag.form)).or_default() += count);
        let min_count = counts.values().sum::<u32>() / RARE_FORM_RATIO;
        // A rare form is classed by its part of speech alone.
        let tags: BTreeSet<_> =
            counts.into_iter().map(|((pos, form), count)| (pos, if count > min_count { form } else { 0 })).collect();
        let mut classes = Self {
            tag_class: (0..tags.len()).collect(),
            by_tag: tags.into_iter().zip(0..).collect(),
            by_word: HashMap::new(),
        };
        let mut frequent_words: Vec<_> = words.iter().filter(|word| word.2 > 0).collect();
        frequent_words.sort_by_key(|word| Reverse(word.2));
        for (WordAnalysis { surface, tag, .. }, ..) in frequent_words {
            let (key, tag_class) = ((surface.clone(), *tag), classes.get_class("", *tag));
            if classes.tag_class.len() < WORD_CLASS_COUNT && !classes.by_word.contains_key(&key) {
                classes.by_word.insert(key, classes.tag_class.len() as u16);
                classes.tag_class.push(tag_class.into());
            }
        }
        classes
    }

    fn get_class(&self, surface: &str, tag: Tag) -> u16 {
        let by_tag = [tag.form, 0].iter().find_map(|&form| self.by_tag.get(&(tag.pos, form)));
        self.by_word.get(&(surface.to_owned(), tag)).or(by_tag).copied().unwrap_or(0)
    }

    /// Returns the most frequent boundary label for each pair of classes, backing off to the classes of their tags.
    fn compute_boundary_labels(&self, corpus: &Corpus) -> Vec<u8> {
        let classes: Vec<_> =
            corpus.words.iter().map(|(word, ..)| usize::from(self.get_class(&word.surface, word.tag))).collect();
        let tag_class = |class: usize| self.tag_class.get(class).copied().unwrap_or(0);
        let get_backoff_cells = |a: usize, b: usize| {
            [(a, b), (a, tag_class(b)), (tag_class(a), b), (tag_class(a), tag_class(b))]
                .map(|(a, b)| a * WORD_CLASS_COUNT + b)
        };
        let mut counts = vec![[[0u32; 3]; 4]; WORD_CLASS_COUNT * WORD_CLASS_COUNT];
        for (&[a, b], seen) in &corpus.boundary_counts {
            for (level, cell) in get_backoff_cells(classes[a as usize], classes[b as usize]).into_iter().enumerate() {
                counts[cell][level].iter_mut().zip(seen).for_each(|(count, seen)| *count += seen);
            }
        }
        let select_label = |pair: usize| {
            let mut scores = [0.0, 0.0, f32::EPSILON];
            for ((level, cell), weight) in get_backoff_cells(pair / WORD_CLASS_COUNT, pair % WORD_CLASS_COUNT)
                .into_iter()
                .enumerate()
                .zip([8.0, 2.0, 2.0, 1.0])
            {
                let total = counts[cell][level].iter().sum::<u32>() as f32 + 3.0;
                scores
                    .iter_mut()
                    .zip(counts[cell][level])
                    .for_each(|(score, count)| *score += weight * count as f32 / total);
            }
            renso_learn::argmax(&scores) as u8
        };
        (0..WORD_CLASS_COUNT * WORD_CLASS_COUNT).map(select_label).collect()
    }
}
