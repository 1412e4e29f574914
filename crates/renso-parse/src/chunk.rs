//! Groups morphemes into base phrases and phrases, left to right.

use std::ops::Range;

use renso_doc::{Document, Pos};
use renso_learn::{ArchivedNetwork, Batch, Features, argmax, combine_hashes};
#[cfg(feature = "train")]
use renso_learn::{Examples, TrainingConfig};

use crate::word::SentenceWords;

/// Boundary labels: the largest unit that starts at a word.
pub const NO_BOUNDARY: u8 = 0;
#[cfg(feature = "train")]
pub const BASE_PHRASE_BOUNDARY: u8 = 1;
pub const PHRASE_BOUNDARY: u8 = 2;
#[cfg(feature = "train")]
pub const TRAINING_CONFIG: TrainingConfig =
    TrainingConfig { label_count: 3, epoch_count: 5, max_row_count: 25_000, dropout: 0.15 };

/// The number of leading features that do not depend on earlier labels.
const STATIC_FEATURE_COUNT: usize = 17;

fn may_start_base_phrase(document: &Document, words: &SentenceWords, index: usize) -> bool {
    use Pos::*;
    let pos = document.morphemes[words.items[index].morpheme].tag.pos;
    !(pos.is_particle() || matches!(pos, Period | Comma | ClosingBracket | Copula | Auxiliary))
}

fn extract_features(words: &SentenceWords, index: usize, features: &mut Features) {
    let [second_previous, previous, current, next, second_next] = words.get_window(index);
    features.clear();
    features.add([
        second_previous.lemma,
        second_previous.form,
        previous.lemma,
        previous.form,
        previous.categories,
        previous.shape,
        previous.last,
    ]);
    features.add([
        current.lemma,
        current.form,
        current.categories,
        current.shape,
        next.lemma,
        next.form,
        second_next.lemma,
        second_next.pos,
    ]);
    features.add([combine_hashes(previous.lemma, current.lemma), combine_hashes(previous.form, current.pos)]);
}

/// Labels each word. Calls `classify` with the history feature for each word that may start a base phrase.
fn for_each_decision(
    document: &Document,
    words: &SentenceWords,
    mut classify: impl FnMut(usize, [u32; 1]) -> u8,
) -> Vec<u8> {
    let (mut labels, mut has_content) = (Vec::with_capacity(words.items.len()), false);
    labels.push(PHRASE_BOUNDARY);
    for index in 1..words.items.len() {
        let previous_pos = document.morphemes[words.items[index - 1].morpheme].tag.pos;
        has_content = (has_content && labels[index - 1] == NO_BOUNDARY) || previous_pos.is_independent();
        let history = [u32::from(labels[index - 1] * 2) + u32::from(has_content)];
        labels.push(if may_start_base_phrase(document, words, index) { classify(index, history) } else { NO_BOUNDARY });
    }
    labels
}

/// Appends the phrases and base phrases of a sentence that consists of `morphemes`, whose features are `words`.
pub fn chunk_sentence(
    network: &ArchivedNetwork,
    words: &SentenceWords,
    features: &mut Features,
    batch: &mut Batch,
    document: &mut Document,
    morphemes: Range<usize>,
) {
    for index in (1..words.items.len()).filter(|&index| may_start_base_phrase(document, words, index)) {
        extract_features(words, index, features);
        network.enqueue(batch, features.ids());
    }
    let mut sums = network.sum_batch(batch).iter();
    let labels = for_each_decision(document, words, |_, history| {
        features.reset_to_template(STATIC_FEATURE_COUNT);
        features.add(history);
        sums.next().map_or(NO_BOUNDARY, |sum| argmax(&network.compute_scores_from::<3>(sum, features)) as u8)
    });
    let mut starts = words.items.iter().zip(labels).filter(|(_, label)| *label != NO_BOUNDARY).peekable();
    for (morpheme, offset) in morphemes.zip(0..) {
        let label = starts.next_if(|(word, _)| word.morpheme == morpheme).map_or(NO_BOUNDARY, |(_, label)| label);
        document.append_morpheme(
            morpheme,
            label != NO_BOUNDARY || offset == 0,
            label == PHRASE_BOUNDARY || offset == 0,
        );
    }
}

#[cfg(feature = "train")]
pub fn collect_examples(gold_document: &Document, words: &SentenceWords, examples: &mut Examples) {
    let features = &mut Features::default();
    for_each_decision(gold_document, words, |index, history| {
        extract_features(words, index, features);
        features.add(history);
        let morpheme = words.items[index].morpheme;
        let label = match gold_document.base_phrases.binary_search_by_key(&morpheme, |phrase| phrase.morphemes.start) {
            Ok(index)
                if gold_document.phrases[gold_document.base_phrases[index].phrase].base_phrases.start == index =>
            {
                PHRASE_BOUNDARY
            }
            Ok(_) => BASE_PHRASE_BOUNDARY,
            Err(_) => NO_BOUNDARY,
        };
        examples.add_candidate(features, Some(label.into()));
        examples.end_decision();
        label
    });
}
