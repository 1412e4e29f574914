//! The encoder's input. Training reads the same numbers from `renso-models extract`.

use renso_doc::{Document, Morpheme, Script};
use renso_learn::{Features, combine_hashes, hash};

use crate::mention::{Mention, collect_mentions};

/// The number of hashed features of a base phrase.
pub const FEATURE_COUNT: usize = 29;
/// The first features identify the word. With the next ones, which are its characters, they are the lexical features.
pub(super) const WORD_FEATURE_COUNT: usize = 3;
pub(super) const LEXICAL_FEATURE_COUNT: usize = 6;
/// The features that depend only on the word: the lexical ones, its shape, tags, classes and role.
const WORD_DEPENDENT_FEATURES: [usize; 14] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 19, 26, 27];
/// A feature hash that has no embedding.
pub(super) const MASKED_FEATURE: u32 = 0;

/// The input features of one base phrase.
#[derive(Clone, PartialEq)]
pub struct PhraseInput {
    /// Hashes, each of which may have an embedding.
    pub features: [u32; FEATURE_COUNT],
    /// The index of its sentence in the document.
    pub sentence: i32,
    /// The index of its parent among the inputs, or -1.
    pub parent: i32,
    /// A non-negative hash of its word.
    pub word: i32,
    /// The last character of its content.
    pub last_char: i32,
}

impl PhraseInput {
    /// Masks the features that depend on the context.
    pub(super) fn select_word_features(&self) -> Self {
        let mut features = [MASKED_FEATURE; FEATURE_COUNT];
        WORD_DEPENDENT_FEATURES.into_iter().for_each(|index| features[index] = self.features[index]);
        Self { features, ..*self }
    }
}

/// The first feature of a base phrase with this normalised form.
pub(super) fn hash_word_feature(normalized_form: &str) -> u32 {
    combine_hashes(hash(normalized_form), 0)
}

/// The inputs for all of a document's base phrases.
pub fn extract_document_inputs(document: &Document) -> Vec<PhraseInput> {
    extract_inputs(document, &collect_mentions(document), &Vec::from_iter(0..document.base_phrases.len()))
}

/// The inputs for `phrases`, which are in text order.
pub(super) fn extract_inputs(document: &Document, mentions: &[Mention], phrases: &[usize]) -> Vec<PhraseInput> {
    let mut features = Features::default();
    let extract = |&phrase: &usize| {
        let base_phrase = &document.base_phrases[phrase];
        let last_char = extract_features(document, mentions, phrase, &mut features);
        let parent = base_phrase.parent.and_then(|parent| phrases.binary_search(&parent).ok());
        PhraseInput {
            features: std::array::from_fn(|index| features.ids()[index]),
            sentence: base_phrase.sentence as i32,
            parent: parent.map_or(-1, |parent| parent as i32),
            word: (mentions[phrase].word >> 8) as i32,
            last_char: last_char as i32,
        }
    };
    phrases.iter().map(extract).collect()
}

/// Replaces `features`, and returns the last character of the base phrase's content.
fn extract_features(document: &Document, mentions: &[Mention], phrase: usize, features: &mut Features) -> char {
    let (mention, base_phrase) = (&mentions[phrase], &document.base_phrases[phrase]);
    let content = &document.morphemes[document.content(phrase)];
    let (first, head) = (&content[0], &content[content.len() - 1]);
    let chars = content.iter().flat_map(|word| document[word.surface].chars());
    let [first_char, last_char] = [chars.clone().next(), chars.clone().next_back()].map(Option::unwrap_or_default);
    let marks = document.words(phrase).iter().filter(|word| word.tag.pos.is_punctuation());
    let punctuation = marks.fold(0, |combined, word| combine_hashes(combined, hash(&document[word.surface])));
    let function_words = document.function_words(phrase).iter().filter(|word| !word.tag.pos.is_punctuation());
    let hash_word = |word: &Morpheme| combine_hashes(hash(&document[word.lemma]), word.tag.pos as u32);
    let mut leading_words = function_words.clone();
    let last_word = leading_words.next_back();
    let sentence = &document.sentences[base_phrase.sentence].base_phrases;
    let position = (phrase - sentence.start).min(3) * 4 + (sentence.end - 1 - phrase).min(3);
    let compound_position = usize::from(document.is_inside_compound(phrase)) * 2 + usize::from(mention.is_compound);
    let children = mention.children.iter().rev().take(8);
    let child_markers = children.fold(0, |markers, &child| markers | 1 << mentions[child].marker as u32);
    let shape = (Script::of(first_char) as u32) << 8
        | (Script::of(last_char) as u32) << 4
        | chars.clone().take(8).count() as u32;

    features.clear();
    let first_lemma = if content.len() > 1 { hash(&document[first.lemma]) } else { 0 };
    features.add([mention.word, hash(&document[head.lemma]), first_lemma]);
    features.add([first_char.into(), last_char.into(), chars.clone().nth(1).map_or(0, u32::from), shape]);
    let entity_class = head.entity.map_or(0, |class| class as u32 + 1);
    features.add([head.tag.pos as u32, first.tag.pos as u32, head.categories.0, entity_class]);
    features.add([last_word.map_or(0, hash_word)]);
    features.add([(); 3].map(|()| leading_words.next().map_or(0, hash_word)));
    let (marker, role) = (mention.marker as u32, mention.role as u32);
    features.add([mention.ending, last_word.unwrap_or(head).tag.form.into(), punctuation, marker, role]);
    features.add([
        combine_hashes(role, marker),
        base_phrase.dependency_type as u32,
        position as u32,
        compound_position as u32,
    ]);
    features.add([
        child_markers,
        find_open_bracket(document, phrase),
        combine_hashes(head.tag.pos as u32, head.tag.form.into()),
    ]);
    features.add([chars.rev().nth(1).map_or(0, u32::from), function_words.rev().nth(1).map_or(0, hash_word)]);
    last_char
}

/// The innermost bracket that is open at a base phrase's content, or 0.
fn find_open_bracket(document: &Document, phrase: usize) -> u32 {
    // Bounds the cost in a long sentence.
    const MAX_MORPHEMES: usize = 96;
    let sentence = &document.sentences[document.base_phrases[phrase].sentence];
    let preceding = &document.morphemes[sentence.morphemes.start..document.content(phrase).start];
    let mut depth = 0;
    for word in preceding.iter().rev().take(MAX_MORPHEMES) {
        match document[word.surface].chars().next() {
            Some('」' | '』' | '）') => depth += 1,
            Some(bracket @ ('「' | '『' | '（')) if depth == 0 => return bracket.into(),
            Some('「' | '『' | '（') => depth -= 1,
            _ => {}
        }
    }
    0
}
