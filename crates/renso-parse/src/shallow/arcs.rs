//! Finds the arcs that mining reads: those of compounds, of "A の B", and of arguments with a case particle.

use std::hint::select_unpredictable;
use std::ops::Range;

use renso_doc::{BasePhraseSummary, DependencyType, Document, Marker, MarkerSet, Morpheme};
use renso_learn::{ArchivedNetwork, Batch, Features, combine_hashes};
#[cfg(feature = "train")]
use renso_learn::{Examples, TrainingConfig};

/// An arc is unambiguous if the full parser gives it at least this probability.
pub const MIN_ARC_PROBABILITY: f32 = 0.8;

#[cfg(feature = "train")]
pub const TRAINING_CONFIG: TrainingConfig =
    TrainingConfig { label_count: 2, epoch_count: 2, max_row_count: 2000, dropout: 0.0 };
const MAX_ARC_DISTANCE: usize = 12;
/// Farther from any base phrase than [`MAX_ARC_DISTANCE`].
const NO_PARENT: usize = usize::MAX;

/// The source of one sentence's features.
#[derive(Clone, Copy)]
struct SentenceView<'a> {
    /// Those of the sentence.
    summaries: &'a [BasePhraseSummary],
    /// Those of the document, and the word class of each.
    morphemes: &'a [Morpheme],
    classes: &'a [u16],
}

/// A noun whose parent the network selects. The indices count from the start of the sentence.
#[derive(Clone, Copy, Default)]
struct Decision {
    child: usize,
    /// The candidates, nearest first: the end of the next phrase after の, or the next two predicates after a case.
    parents: [usize; 2],
}

impl Decision {
    fn has_candidate(self, rank: usize) -> bool {
        self.parents[rank] < self.child + MAX_ARC_DISTANCE
    }
}

#[derive(Default)]
pub struct ArcClassifier {
    /// From the end of the sentence to its start.
    decisions: Vec<Decision>,
    features: Features,
    batch: Batch,
}

impl ArcClassifier {
    /// `summaries` and `classes` are those of all the base phrases and morphemes of `document`.
    #[inline(never)]
    pub fn add_arcs(
        &mut self,
        network: &ArchivedNetwork,
        document: &mut Document,
        sentence: Range<usize>,
        summaries: &[BasePhraseSummary],
        classes: &[u16],
    ) {
        let (first, base_phrases) = (sentence.start, &mut document.base_phrases[sentence.clone()]);
        let sentence = SentenceView { summaries: &summaries[sentence], morphemes: &document.morphemes, classes };
        self.find_decisions(sentence.summaries, |child, is_attached, dependency_type| {
            base_phrases[child].parent = select_unpredictable(is_attached, Some(first + child + 1), None);
            base_phrases[child].dependency_type = dependency_type;
        });
        let Self { decisions, features, batch } = self;
        for rank in 0..2 {
            for decision in decisions.iter() {
                sentence.extract_features(decision.child, decision.parents[rank], features);
                network.enqueue(batch, features.ids());
            }
            let mut rejected_count = 0;
            for (index, sum) in network.sum_batch(batch).iter().enumerate() {
                let (decision, [reject_score, accept_score]) = (decisions[index], network.compute_logits([sum]));
                let is_accepted = accept_score > reject_score;
                base_phrases[decision.child].parent =
                    select_unpredictable(is_accepted, Some(first + decision.parents[rank]), None);
                decisions[rejected_count] = decision;
                rejected_count += usize::from(!is_accepted & decision.has_candidate(1));
            }
            decisions.truncate(rejected_count);
        }
    }

    /// Collects examples from a fully parsed document and the probabilities of its arcs.
    #[cfg(feature = "train")]
    pub fn collect_examples(
        &mut self,
        document: &Document,
        arc_probabilities: &[f32],
        classes: &[u16],
        examples: &mut Examples,
    ) {
        let summaries =
            Vec::from_iter((0..document.base_phrases.len()).map(|index| BasePhraseSummary::new(document, index)));
        for sentence in &document.sentences {
            let (first, summaries) = (sentence.base_phrases.start, &summaries[sentence.base_phrases.clone()]);
            let sentence = SentenceView { summaries, morphemes: &document.morphemes, classes };
            self.find_decisions(summaries, |_, _, _| {});
            for &decision @ Decision { child, parents } in self.decisions.iter().rev() {
                let base_phrase = &document.base_phrases[first + child];
                for parent in (0..parents.len()).filter(|&rank| decision.has_candidate(rank)).map(|rank| parents[rank])
                {
                    let is_correct = (base_phrase.parent, base_phrase.dependency_type)
                        == (Some(first + parent), DependencyType::Dependency)
                        && arc_probabilities[first + child] >= MIN_ARC_PROBABILITY;
                    sentence.extract_features(child, parent, &mut self.features);
                    examples.add_candidate(&self.features, Some(is_correct.into()));
                    examples.end_decision();
                    if is_correct {
                        break;
                    }
                }
            }
        }
    }

    /// Replaces `decisions` with those of a sentence, without data-dependent branches.
    ///
    /// Calls `visit` with each base phrase's index, whether a rule attaches it to the next one, and its dependency type.
    fn find_decisions(&mut self, summaries: &[BasePhraseSummary], mut visit: impl FnMut(usize, bool, DependencyType)) {
        self.decisions.resize(summaries.len(), Decision::default());
        let (decisions, mut decision_count) = (&mut self.decisions[..], 0);
        let (mut phrase_end, mut predicate, mut second_predicate) = (NO_PARENT, NO_PARENT, NO_PARENT);
        for (child, dependent) in summaries.iter().enumerate().rev() {
            let &BasePhraseSummary { marker, is_nominal, function_word_count, .. } = dependent;
            let is_compound = is_nominal & (marker == Marker::Compound);
            // The full parser almost always accepts this arc.
            let is_adjacent_object = (marker == Marker::Wo) & (function_word_count == 1) & (predicate == child + 1);
            // A function word inside a compound is usually the ・ of a list.
            let is_list = is_compound & (function_word_count > 0);
            let dependency_type =
                select_unpredictable(is_list, DependencyType::Coordination, DependencyType::Dependency);
            visit(child, is_compound | (is_nominal & is_adjacent_object), dependency_type);

            let is_genitive = marker == Marker::No;
            let parents = [
                select_unpredictable(is_genitive, phrase_end, predicate),
                select_unpredictable(is_genitive, NO_PARENT, second_predicate),
            ];
            let (decision, is_marked) = (Decision { child, parents }, is_genitive | marker.case().is_some());
            decisions[decision_count] = decision;
            decision_count += usize::from(is_nominal & is_marked & !is_adjacent_object & decision.has_candidate(0));

            phrase_end = select_unpredictable(dependent.ends_phrase, child, phrase_end);
            second_predicate = select_unpredictable(dependent.is_predicate, predicate, second_predicate);
            predicate = select_unpredictable(dependent.is_predicate, child, predicate);
        }
        self.decisions.truncate(decision_count);
    }
}

impl SentenceView<'_> {
    fn get_head_class(self, base_phrase: &BasePhraseSummary) -> u32 {
        self.classes[base_phrase.content.end - 1].into()
    }

    /// Returns the class of the last word, combined with that of the word before it if both are function words.
    fn get_ending(self, base_phrase: &BasePhraseSummary) -> u32 {
        let count = base_phrase.function_word_count;
        let get_class = |distance: usize| u32::from(self.classes[base_phrase.content.end + count - distance]);
        select_unpredictable(count > 1, combine_hashes(get_class(count.clamp(1, 2)), get_class(1)), get_class(1))
    }

    #[inline(always)]
    fn extract_features(self, child: usize, parent: usize, features: &mut Features) {
        let (dependent, head, next) = (&self.summaries[child], &self.summaries[parent], self.summaries.get(parent + 1));
        let [dependent_categories, head_categories] =
            [dependent, head].map(|base_phrase| self.morphemes[base_phrase.content.end - 1].categories.0);
        let intervening_markers: MarkerSet =
            self.summaries[child + 1..parent].iter().map(|base_phrase| base_phrase.marker).collect();
        features.clear();
        features.add([
            self.get_head_class(dependent),
            dependent_categories,
            self.get_ending(dependent),
            self.get_head_class(head),
            // The first function word, or else the last word.
            self.classes[head.content.end - usize::from(head.function_word_count == 0)].into(),
            self.get_ending(head),
            combine_hashes(
                intervening_markers.difference(const { MarkerSet::new(&[Marker::No, Marker::Compound]) }).bits(),
                (parent - child).min(3) as u32,
            ),
            next.map_or(u32::MAX, |next| self.get_head_class(next)),
            next.map_or(15, |next| next.marker as u32) << 1 | u32::from(head_categories & dependent_categories != 0),
        ]);
    }
}
