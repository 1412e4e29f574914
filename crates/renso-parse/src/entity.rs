//! IREX named entities, labelled word by word from left to right.

use renso_doc::{Document, EntityClass, Pos};
use renso_learn::{Activations, ArchivedNetwork, Batch, EmbeddingSum, Features, argmax, combine_hashes};
#[cfg(feature = "train")]
use renso_learn::{Examples, TrainingConfig};

use crate::word::SentenceWords;

/// BIO labels: 0 is outside, and each class has a begin label followed by an inside label.
const LABEL_COUNT: usize = 1 + 2 * EntityClass::ALL.len();
#[cfg(feature = "train")]
pub const TRAINING_CONFIG: TrainingConfig =
    TrainingConfig { label_count: LABEL_COUNT, epoch_count: 6, max_row_count: 30_000, dropout: 0.3 };

/// The number of leading features that do not depend on earlier labels.
const STATIC_FEATURE_COUNT: usize = 26;

fn get_pos(document: &Document, words: &SentenceWords, index: usize) -> Pos {
    document.morphemes[words.items[index].morpheme].tag.pos
}

fn may_begin_entity(pos: Pos) -> bool {
    pos.is_noun() || pos.is_prefix() || matches!(pos, Pos::Adjective | Pos::Symbol)
}

fn extract_features(document: &Document, words: &SentenceWords, index: usize, features: &mut Features) {
    // The last word of a compound often determines its class.
    let is_compound_part = |pos: &Pos| pos.is_noun() || pos.is_prefix() || pos.is_nominal_suffix();
    let length = (index..words.items.len())
        .take(8)
        .map(|index| get_pos(document, words, index))
        .take_while(is_compound_part)
        .count();
    let [_, _, compound_end, after_compound, _] = words.get_window(index + length.max(1) - 1);
    let [second_previous, previous, current, next, second_next] = words.get_window(index);
    features.clear();
    features.add([
        second_previous.lemma,
        second_previous.pos,
        previous.lemma,
        previous.pos,
        previous.shape,
        current.lemma,
        current.pos,
        current.categories,
        current.shape,
        current.first,
        current.last,
    ]);
    features.add([
        next.lemma,
        next.pos,
        next.categories,
        next.shape,
        second_next.lemma,
        second_next.pos,
        compound_end.lemma,
        combine_hashes(compound_end.pos, compound_end.categories),
    ]);
    features.add([
        combine_hashes(current.shape >> 4, combine_hashes(previous.lemma, next.lemma)),
        combine_hashes(current.shape, current.pos),
        current.suffix_bigram,
        current.prefix_bigram,
    ]);
    features.add([compound_end.last, after_compound.lemma, length as u32]);
}

/// Labels each word. Calls `classify` with the previous label and its features for each word that may be in an entity.
fn for_each_decision(
    document: &Document,
    words: &SentenceWords,
    mut classify: impl FnMut(usize, usize, [u32; 2]) -> usize,
) -> Vec<usize> {
    let mut previous = 0;
    let label = |index: usize| {
        if previous != 0 || may_begin_entity(get_pos(document, words, index)) {
            previous =
                classify(index, previous, [previous as u32, combine_hashes(previous as u32, words.items[index].pos)]);
        }
        previous
    };
    (0..words.items.len()).map(label).collect()
}

pub fn recognize_entities(
    network: &ArchivedNetwork,
    words: &SentenceWords,
    features: &mut Features,
    batch: &mut Batch,
    document: &mut Document,
) {
    let is_enqueued = |&index: &usize| may_begin_entity(get_pos(document, words, index));
    for index in (0..words.items.len()).filter(is_enqueued) {
        extract_features(document, words, index, features);
        network.enqueue(batch, features.ids());
    }
    let (mut sums, zero) = (network.sum_batch(batch).iter(), EmbeddingSum::default());
    let labels = for_each_decision(document, words, |index, previous, history| {
        let enqueued_sum = if is_enqueued(&index) { sums.next() } else { None };
        match enqueued_sum {
            Some(_) => features.reset_to_template(STATIC_FEATURE_COUNT),
            None => extract_features(document, words, index, features),
        }
        features.add(history);
        let activations = Activations::new([&network.add_embeddings(enqueued_sum.unwrap_or(&zero), features.ids())]);
        // An inside label is possible only after a label of its class.
        let inside_label = previous.next_multiple_of(2);
        let mut scores = [f32::MIN; LABEL_COUNT];
        for label in [0, inside_label] {
            scores[label] = network.compute_logit(&activations, label);
        }
        for label in (1..LABEL_COUNT).step_by(2) {
            scores[label] = network.compute_logit(&activations, label);
        }
        argmax(&scores)
    });
    for (index, &label) in labels.iter().enumerate().filter(|(_, label)| *label % 2 == 1) {
        let last = index + labels[index + 1..].iter().take_while(|&&next| next == label + 1).count();
        document
            .add_named_entity(EntityClass::ALL[label / 2], words.items[index].morpheme..words.items[last].morpheme + 1);
    }
}

#[cfg(feature = "train")]
pub fn collect_examples(gold: &Document, words: &SentenceWords, examples: &mut Examples) {
    let features = &mut Features::default();
    for_each_decision(gold, words, |index, _, history| {
        extract_features(gold, words, index, features);
        features.add(history);
        let morpheme = words.items[index].morpheme;
        let entity = gold.named_entities.iter().find(|entity| entity.morphemes.contains(&morpheme));
        let label =
            entity.map_or(0, |entity| 1 + 2 * entity.class as usize + usize::from(morpheme > entity.morphemes.start));
        examples.add_candidate(features, Some(label));
        examples.end_decision();
        label
    });
}
