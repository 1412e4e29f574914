//! Dependency parsing, from the end of the sentence backwards.
//!
//! Japanese heads follow their dependents and arcs do not cross, so a base phrase can only depend on the next one or on
//! one of its ancestors. Limiting the number of those candidates keeps the time linear.

use renso_doc::{BasePhraseSummary, DependencyType, Document, Marker, MarkerSet, Pos};
use renso_learn::{ArchivedNetwork, Batch, Features, argmax, combine_hashes, softmax};
#[cfg(feature = "train")]
use renso_learn::{Examples, TrainingConfig};

use crate::word::{SentenceWords, WordFeatures};

const LABEL_COUNT: usize = DependencyType::ALL.len();
#[cfg(feature = "train")]
pub const TRAINING_CONFIG: TrainingConfig =
    TrainingConfig { label_count: LABEL_COUNT, epoch_count: 6, max_row_count: 60_000, dropout: 0.3 };
#[cfg(feature = "train")]
pub const SILVER_TRAINING_CONFIG: TrainingConfig = TrainingConfig { epoch_count: 4, dropout: 0.15, ..TRAINING_CONFIG };
/// The maximum number of ancestors that are candidates, in addition to the root.
const MAX_ANCESTOR_CANDIDATES: usize = 9;

/// The number of leading features that depend only on the dependent.
const DEPENDENT_FEATURE_COUNT: usize = 12;
/// The number of leading features that depend only on the dependent or only on the head.
const UNARY_FEATURE_COUNT: usize = 20;

/// The markers of a head's dependents that form one feature.
const CORE_MARKERS: MarkerSet = MarkerSet::new(&[Marker::Ga, Marker::Wo, Marker::Ni, Marker::Wa, Marker::Mo]);

/// A base phrase as feature values.
#[derive(Clone, Copy, Default)]
struct BasePhraseFeatures {
    head: WordFeatures,
    first: WordFeatures,
    /// The last word that is not punctuation.
    last: WordFeatures,
    /// All the function words.
    ending: u32,
    punctuation: u32,
    marker: u32,
    phrase: usize,
    /// The last base phrase of the same phrase, counted from the start of the sentence.
    phrase_end: usize,
    /// Cumulative counts up to and including this base phrase.
    comma_count: u32,
    topic_count: u32,
    predicate_count: u32,
    bracket_depth: i32,
    /// The markers of the dependents found so far, one bit each, and the ending of the farthest.
    child_markers: MarkerSet,
    farthest_child: u32,
}

#[derive(Default)]
pub struct Parser {
    phrase_features: Vec<BasePhraseFeatures>,
    parents: Vec<Option<usize>>,
    candidates: Vec<usize>,
    features: Features,
    /// The features of a position outside the sentence.
    padding: BasePhraseFeatures,
    /// The batch of unary features for a sentence, and the batch of arc features for one dependent.
    batches: [Batch; 2],
    scores: Vec<f32>,
}

impl Parser {
    pub fn parse(
        &mut self,
        network: &ArchivedNetwork,
        document: &mut Document,
        sentence: usize,
        words: &SentenceWords,
        arc_probabilities: &mut [f32],
    ) {
        let first = self.load_sentence(document, sentence, words);
        let [mut unary_batch, mut pair_batch] = std::mem::take(&mut self.batches);
        for index in 0..self.phrase_features.len() - 1 {
            self.extract_dependent_features(index);
            network.enqueue(&mut unary_batch, self.features.ids());
            self.features.reset_to_template(DEPENDENT_FEATURE_COUNT);
            self.extract_head_features(index + 1);
            network.enqueue(&mut unary_batch, self.features.ids());
        }
        // Each base phrase as a dependent, and the next as a head.
        let (sums, _) = network.sum_batch(&mut unary_batch).as_chunks();
        for (index, [dependent, _]) in sums.iter().enumerate().rev() {
            self.find_candidates(index);
            for rank in 0..self.candidates.len() {
                self.features.reset_to_template(UNARY_FEATURE_COUNT);
                self.extract_arc_features(index, rank);
                network.enqueue(&mut pair_batch, self.features.ids());
            }
            self.scores.clear();
            for (pair, head) in network.sum_batch(&mut pair_batch).iter().zip(&self.candidates) {
                self.scores.extend(network.compute_logits::<LABEL_COUNT, _>([dependent, pair, &sums[head - 1][1]]));
            }
            softmax(&mut self.scores);
            let candidate_probabilities = self.scores.chunks(LABEL_COUNT).map(|labels| labels.iter().sum::<f32>());
            let (rank, probability) = candidate_probabilities
                .enumerate()
                .fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best });
            let parent = self.candidates[rank];
            self.set_parent(index, Some(parent));
            let current = &mut document.base_phrases[first + index];
            current.parent = Some(first + parent);
            current.dependency_type = DependencyType::ALL[argmax(&self.scores[rank * LABEL_COUNT..][..LABEL_COUNT])];
            arc_probabilities[first + index] = probability;
            if self.phrase_features[index].phrase_end == index {
                let phrase = &mut document.phrases[current.phrase];
                (phrase.parent, phrase.dependency_type) =
                    (Some(self.phrase_features[parent].phrase), current.dependency_type);
            }
        }
        self.batches = [unary_batch, pair_batch];
    }

    #[cfg(feature = "train")]
    pub fn collect_examples(
        &mut self,
        gold_document: &Document,
        sentence: usize,
        words: &SentenceWords,
        examples: &mut Examples,
    ) {
        let first = self.load_sentence(gold_document, sentence, words);
        for index in (0..self.phrase_features.len() - 1).rev() {
            let current = &gold_document.base_phrases[first + index];
            let parent = current.parent.map(|parent| parent - first).filter(|&parent| parent > index);
            self.find_candidates(index);
            for rank in 0..self.candidates.len() {
                self.extract_dependent_features(index);
                self.extract_head_features(self.candidates[rank]);
                self.extract_arc_features(index, rank);
                examples.add_candidate(
                    &self.features,
                    (parent == Some(self.candidates[rank])).then_some(current.dependency_type as usize),
                );
            }
            examples.end_decision();
            self.set_parent(index, parent);
        }
    }

    /// Returns the index of the sentence's first base phrase.
    fn load_sentence(&mut self, document: &Document, sentence: usize, words: &SentenceWords) -> usize {
        let range = document.sentences[sentence].base_phrases.clone();
        let (mut current, mut remaining_words) = (BasePhraseFeatures::default(), words.items.iter().peekable());
        self.phrase_features.clear();
        for index in range.clone() {
            let phrase = &document.base_phrases[index];
            let BasePhraseSummary { content, marker, is_predicate, .. } = BasePhraseSummary::new(document, index);
            (current.ending, current.punctuation) = (0, 0);
            while let Some(&word) = remaining_words.next_if(|word| word.morpheme < phrase.morphemes.end) {
                let pos = document.morphemes[word.morpheme].tag.pos;
                if word.morpheme == content.start {
                    current.first = word;
                }
                if content.contains(&word.morpheme) {
                    (current.head, current.last, current.ending) = (word, word, word.form & 0xff);
                } else if pos.is_punctuation() {
                    current.punctuation = combine_hashes(current.punctuation, word.lemma);
                    current.comma_count += u32::from(pos == Pos::Comma);
                    current.bracket_depth +=
                        i32::from(pos == Pos::OpeningBracket) - i32::from(pos == Pos::ClosingBracket);
                } else {
                    (current.last, current.ending) =
                        (word, combine_hashes(current.ending, combine_hashes(word.lemma, word.form)));
                }
            }
            current.topic_count += u32::from(document.is_topic(index));
            current.predicate_count += u32::from(is_predicate);
            current.marker = marker as u32;
            current.phrase = phrase.phrase;
            current.phrase_end = document.phrases[phrase.phrase].base_phrases.end - 1 - range.start;
            self.phrase_features.push(current);
        }
        self.parents.clear();
        self.parents.resize(range.len(), None);
        range.start
    }

    fn set_parent(&mut self, index: usize, parent: Option<usize>) {
        self.parents[index] = parent;
        if let Some(parent) = parent {
            let marker = Marker::ALL[self.phrase_features[index].marker as usize];
            self.phrase_features[parent].child_markers.insert(marker);
            self.phrase_features[parent].farthest_child =
                combine_hashes(self.phrase_features[index].ending, self.phrase_features[index].punctuation);
        }
    }

    fn find_candidates(&mut self, index: usize) {
        let phrase_end = self.phrase_features[index].phrase_end;
        let last = if phrase_end > index { phrase_end } else { self.phrase_features.len() - 1 };
        let ancestors = std::iter::successors(Some(index + 1), |&node| self.parents[node]);
        self.candidates.clear();
        self.candidates.extend(ancestors.take(MAX_ANCESTOR_CANDIDATES).take_while(|&node| node < last));
        self.candidates.push(last);
    }

    fn extract_dependent_features(&mut self, index: usize) {
        let (dependent, next) = (&self.phrase_features[index], &self.phrase_features[index + 1]);
        let (previous, features) =
            (self.phrase_features.get(index.wrapping_sub(1)).unwrap_or(&self.padding), &mut self.features);
        features.clear();
        features.add([
            dependent.head.lemma,
            dependent.head.pos,
            dependent.head.categories,
            dependent.first.pos,
            dependent.ending,
            dependent.punctuation,
        ]);
        features.add([
            combine_hashes(dependent.last.lemma, dependent.last.form),
            dependent.last.form,
            previous.ending,
            previous.head.pos,
        ]);
        features.add([previous.punctuation, combine_hashes(next.head.pos, next.marker)]);
    }

    fn extract_head_features(&mut self, index: usize) {
        let (head, features) = (&self.phrase_features[index], &mut self.features);
        let end = &self.phrase_features[head.phrase_end];
        features.add([head.head.lemma, head.head.pos, head.head.categories, head.first.lemma, end.ending]);
        features.add([combine_hashes(end.last.lemma, end.last.form), end.last.form, end.punctuation]);
    }

    #[inline(always)]
    fn extract_arc_features(&mut self, index: usize, rank: usize) {
        let get_features = |index: usize| self.phrase_features.get(index).unwrap_or(&self.padding);
        let target = self.candidates[rank];
        let (dependent, head, previous) =
            (&self.phrase_features[index], &self.phrase_features[target], get_features(index.wrapping_sub(1)));
        let (before_head, head_end) = (&self.phrase_features[target - 1], &self.phrase_features[head.phrase_end]);
        // The adjacent candidates: a phrase often depends on the nearest compatible head.
        let get_candidate = |rank: usize| get_features(self.candidates.get(rank).copied().unwrap_or(usize::MAX));
        let (nearer, farther) = (get_candidate(rank.wrapping_sub(1)), get_candidate(rank + 1));
        let ending_hash = combine_hashes(dependent.ending, dependent.punctuation);
        let distance = [0, 1, 2, 3, 4, 4, 5, 5, 5, 5].get(head.phrase - dependent.phrase).copied().unwrap_or(6);
        let position_flags =
            u32::from(head.phrase_end > target) | u32::from(head.phrase_end + 1 == self.phrase_features.len()) << 1;
        let similarity_flags = u32::from(dependent.head.lemma == head.head.lemma)
            | u32::from(dependent.head.last == head.head.last) << 1
            | u32::from(dependent.head.pos == head.head.pos) << 2
            | u32::from(dependent.head.categories & head.head.categories != 0) << 3
            | u32::from(dependent.head.shape >> 4 == head.head.shape >> 4) << 4;
        let parallelism_flags = u32::from(previous.ending == before_head.ending)
            | u32::from(previous.head.pos == before_head.head.pos) << 1
            | u32::from(dependent.ending == head.ending) << 2;

        let features = &mut self.features;
        features.add([head.farthest_child, get_features(head.phrase_end + 1).head.lemma]);
        features.add([
            combine_hashes(nearer.head.pos, nearer.marker),
            nearer.head.lemma,
            combine_hashes(nearer.ending, nearer.punctuation),
        ]);
        features.add([
            combine_hashes(farther.head.pos, farther.marker),
            combine_hashes(farther.ending, farther.punctuation),
        ]);
        features.add([
            distance << 2 | position_flags,
            (rank.min(4) * 4 + (self.candidates.len() - rank).min(3)) as u32,
            similarity_flags,
            parallelism_flags,
        ]);
        features.add([
            (before_head.comma_count - dependent.comma_count).min(2)
                | (before_head.topic_count - dependent.topic_count).min(1) << 2
                | (before_head.predicate_count - dependent.predicate_count).min(2) << 3,
            ((before_head.bracket_depth - dependent.bracket_depth).signum() * 3
                + (head_end.bracket_depth - dependent.bracket_depth).signum()) as u32,
            combine_hashes(dependent.marker, head.child_markers.bits() >> dependent.marker & 1),
            combine_hashes(dependent.marker, head.child_markers.intersection(CORE_MARKERS).bits()),
            combine_hashes(dependent.marker, head.head.lemma),
            combine_hashes(dependent.head.lemma, head.head.lemma),
            combine_hashes(dependent.head.categories, head.head.categories),
            combine_hashes(ending_hash, combine_hashes(head_end.ending, head_end.punctuation)),
            combine_hashes(ending_hash, distance << 2 | position_flags),
            combine_hashes(
                combine_hashes(dependent.head.pos, dependent.marker),
                combine_hashes(head.head.pos, head.marker),
            ),
        ]);
    }
}
