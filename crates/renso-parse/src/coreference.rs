//! Coreference: selects an earlier mention, or none, for each noun.

use hashbrown::HashMap;
#[cfg(feature = "train")]
use renso_doc::Gold;
use renso_doc::{DependencyType, Document, Link, Referent, Relation};
use renso_learn::{ArchivedNetwork, Batch, EmbeddingSum, Features, combine_hashes, hash, softmax};
#[cfg(feature = "train")]
use renso_learn::{Examples, TrainingConfig};

#[cfg(feature = "train")]
pub const TRAINING_CONFIG: TrainingConfig =
    TrainingConfig { label_count: 1, epoch_count: 3, max_row_count: 20_000, dropout: 0.2 };
/// The number of preceding nouns that are always candidates. An earlier noun must match in surface form.
const RECENT_CANDIDATE_COUNT: usize = 12;
/// The F-measure is highest at a threshold below 0.5.
const MIN_LINK_PROBABILITY: f32 = 0.35;
/// An unrelated candidate is pruned if its estimated logit is this far below that of the null candidate.
const PRUNING_MARGIN: f32 = 5.0;
/// The number of leading features that depend only on the anaphor.
const ANAPHOR_FEATURE_COUNT: usize = 6;
/// The number of leading features that depend only on the anaphor or only on the candidate.
const UNARY_FEATURE_COUNT: usize = 12;

/// Ranks are capped, and so are below this.
const RANK_COUNT: usize = 9;
/// The number of values of [`Pair::position_flags`].
const POSITION_COUNT: usize = 16;

struct Mention<'a> {
    /// The index among the mentions.
    index: usize,
    phrase: usize,
    sentence: usize,
    parent: Option<usize>,
    dependency_type: DependencyType,
    /// Whether it is near the start of its sentence, and whether it ends it.
    position_flags: u32,
    head: u32,
    last_char: u32,
    content: u32,
    compound: u32,
    /// The word that modifies the compound, such as この.
    modifier: u32,
    class: u32,
    categories: u32,
    role: u32,
    function_words: u32,
    /// The lemma of the parent's head.
    governor: u32,
    text: &'a str,
    /// One bit for each character of `text`, which rejects most substring tests early.
    char_bitset: u64,
}

impl<'a> Mention<'a> {
    fn new(document: &'a Document, index: usize, phrase: usize) -> Self {
        let hash_surfaces = |words: &[renso_doc::Morpheme]| {
            words.iter().fold(0, |combined, word| combine_hashes(combined, hash(&document[word.surface])))
        };
        let (view, start) = (document.base_phrase_view(phrase), document.compound_start(phrase));
        let (head, base_phrase) = (view.head(), &document.base_phrases[phrase]);
        let is_sentence_initial = document.sentences[base_phrase.sentence].base_phrases.start + 2 > phrase;
        let modifies =
            |previous: &usize| document.base_phrases[*previous].parent.is_some_and(|parent| parent <= phrase);
        let (text, parent) = (&document[head.surface], base_phrase.parent);
        Self {
            index,
            phrase,
            sentence: base_phrase.sentence,
            parent,
            dependency_type: base_phrase.dependency_type,
            position_flags: u32::from(is_sentence_initial) << 1 | u32::from(document.ends_sentence(phrase)),
            head: hash(text),
            last_char: text.chars().next_back().map_or(0, u32::from),
            content: hash_surfaces(view.content),
            compound: hash_surfaces(&document.morphemes[document.mention_range(phrase)]),
            modifier: start
                .checked_sub(1)
                .filter(modifies)
                .map_or(0, |previous| hash_surfaces(document.words(previous))),
            class: (head.tag.pos as u32) << 4 | head.entity.map_or(0, |class| class as u32 + 1),
            categories: head.categories.0,
            role: (view.marker() as u32) << 4 | (phrase - start).min(3) as u32,
            function_words: hash_surfaces(view.function_words),
            governor: parent.map_or(0, |parent| hash(&document[document.head(parent).lemma])),
            text,
            char_bitset: text.chars().fold(0, |bits, char| bits | 1 << (char as u32 % u64::BITS)),
        }
    }

    fn contains(&self, other: &Self) -> bool {
        other.char_bitset & !self.char_bitset == 0 && self.text.contains(other.text)
    }

    /// Returns `false` only if the two words match in no way, and `other` does not depend on this one.
    fn may_be_related(&self, other: &Self) -> bool {
        let common_chars = self.char_bitset & other.char_bitset;
        (self.last_char == other.last_char)
            | (common_chars == self.char_bitset)
            | (common_chars == other.char_bitset)
            | (other.parent == Some(self.phrase))
    }

    fn get_position_flags(&self, other: &Self) -> u32 {
        ((self.sentence - other.sentence).min(3) as u32) << 2 | other.position_flags
    }
}

fn extract_anaphor_features(anaphor: &Mention, features: &mut Features) {
    features.clear();
    features.add([
        anaphor.head,
        anaphor.class,
        anaphor.categories,
        anaphor.modifier,
        anaphor.role,
        anaphor.function_words,
    ]);
}

fn extract_candidate_features(other: Option<&Mention>, features: &mut Features) {
    features.add([other.is_some().into()]);
    if let Some(other) = other {
        features.add([other.head, other.class, other.categories, other.role, other.function_words]);
    }
}

/// How a candidate relates to its anaphor. The default has no match and no dependency.
#[derive(Default)]
struct Pair {
    match_flags: u32,
    arc: u32,
    context: u32,
    rank: u32,
    position_flags: u32,
}

impl Pair {
    #[inline(always)]
    fn new(anaphor: &Mention, other: &Mention, rank: usize) -> Self {
        Self {
            match_flags: u32::from(anaphor.head == other.head)
                | u32::from(anaphor.content == other.content) << 1
                | u32::from(anaphor.compound == other.compound) << 2
                | u32::from(anaphor.last_char == other.last_char) << 3
                | u32::from(anaphor.head == other.head || other.contains(anaphor) || anaphor.contains(other)) << 4,
            arc: if other.parent == Some(anaphor.phrase) { 1 + other.dependency_type as u32 } else { 0 },
            context: u32::from(anaphor.modifier == other.modifier) | u32::from(anaphor.governor == other.governor) << 1,
            rank: rank.min(RANK_COUNT - 1) as u32,
            position_flags: anaphor.get_position_flags(other),
        }
    }
}

/// Indices among the pair features: those of the rank and the position, and those that in an unrelated pair depend
/// only on the anaphor or only on the candidate.
const RANK_FEATURE: usize = 2;
const POSITION_FEATURE: usize = 3;
const UNRELATED_ANAPHOR_FEATURES: [usize; 6] = [0, 1, 4, 5, 6, 13];
const UNRELATED_CANDIDATE_FEATURE: usize = 7;

#[inline(always)]
fn extract_pair_features(anaphor: &Mention, other: &Mention, pair: Pair, features: &mut Features) {
    let Pair { match_flags, arc, context, rank, position_flags } = pair;
    features.add([match_flags, arc, rank, position_flags]);
    features.add([
        combine_hashes(match_flags, context),
        combine_hashes(match_flags, anaphor.class),
        combine_hashes(match_flags, anaphor.modifier),
        combine_hashes(arc, other.role),
    ]);
    features.add([
        combine_hashes(anaphor.head, other.class),
        combine_hashes(anaphor.categories, other.categories),
        combine_hashes(anaphor.class, other.class),
    ]);
    features.add([
        combine_hashes(combine_hashes(anaphor.role, other.role), match_flags),
        combine_hashes(anaphor.head, other.head),
        combine_hashes(arc, anaphor.role),
    ]);
}

/// Calls `classify` with each noun and its candidates, nearest first.
fn for_each_decision(document: &Document, mut classify: impl FnMut(&Mention, &[&Mention])) {
    let nouns = (0..document.base_phrases.len()).filter(|&phrase| document.is_nominal(phrase));
    let mentions: Vec<_> = nouns.enumerate().map(|(index, phrase)| Mention::new(document, index, phrase)).collect();
    let (mut latest_by_key, mut candidates) = (HashMap::with_capacity(mentions.len().min(1 << 12) * 3), Vec::new());
    for (index, mention) in mentions.iter().enumerate() {
        let first_recent = index.saturating_sub(RECENT_CANDIDATE_COUNT);
        let mut matching_indices = [(0, mention.head), (1, mention.compound), (2, mention.last_char)]
            .map(|(kind, value)| latest_by_key.insert(u64::from(value) << 2 | kind, index));
        matching_indices.sort_unstable_by(|a, b| b.cmp(a));
        candidates.clear();
        candidates.extend(
            (first_recent..index)
                .rev()
                .chain(matching_indices.into_iter().flatten().filter(|&matching_index| matching_index < first_recent))
                .map(|index| &mentions[index]),
        );
        candidates.dedup_by_key(|candidate| candidate.phrase);
        classify(mention, &candidates);
    }
}

/// Scores each noun's candidates in two stages, since nine in ten are unrelated and nearly none of those is chosen.
///
/// The first stage estimates their logits without the features that join the two words, which needs no embedding
/// lookup for the pair.
struct CandidateScorer<'a> {
    network: &'a ArchivedNetwork,
    features: &'a mut Features,
    batch: &'a mut Batch,
    null_sum: EmbeddingSum,
    rank_sums: [EmbeddingSum; RANK_COUNT],
    position_sums: [EmbeddingSum; POSITION_COUNT],
    /// By mention, the sum of its unary features as a candidate, without and with its feature of an unrelated pair.
    candidate_sums: Vec<[EmbeddingSum; 2]>,
    /// The ranks of the current noun's candidates that are not pruned.
    ranks: Vec<usize>,
    /// The probability of each of those, and last that of no antecedent.
    probabilities: Vec<f32>,
}

impl<'a> CandidateScorer<'a> {
    fn new(network: &'a ArchivedNetwork, features: &'a mut Features, batch: &'a mut Batch, capacity: usize) -> Self {
        features.reset_to_template(ANAPHOR_FEATURE_COUNT);
        extract_candidate_features(None, features);
        network.enqueue(batch, features.ids());
        for (feature, value_count) in [(RANK_FEATURE, RANK_COUNT), (POSITION_FEATURE, POSITION_COUNT)] {
            for value in 0..value_count as u32 {
                features.reset_to_template(UNARY_FEATURE_COUNT + feature);
                features.add([value]);
                network.enqueue(batch, features.ids());
            }
        }
        let sums = network.sum_batch(batch);
        Self {
            network,
            features,
            null_sum: sums[0],
            rank_sums: std::array::from_fn(|rank| sums[1 + rank]),
            position_sums: std::array::from_fn(|flags| sums[1 + RANK_COUNT + flags]),
            batch,
            candidate_sums: Vec::with_capacity(capacity),
            ranks: Vec::new(),
            probabilities: Vec::new(),
        }
    }

    /// Sets `ranks` and `probabilities`. It must be called for every mention, in order.
    fn score_candidates(&mut self, mention: &Mention, candidates: &[&Mention]) {
        let Self { network, features, batch, candidate_sums, ranks, probabilities, .. } = self;
        extract_anaphor_features(mention, features);
        network.enqueue(batch, features.ids());
        features.reset_to_template(ANAPHOR_FEATURE_COUNT);
        extract_candidate_features(Some(mention), features);
        network.enqueue(batch, features.ids());
        features.reset_to_template(UNARY_FEATURE_COUNT);
        extract_pair_features(mention, mention, Pair::default(), features);
        network.enqueue(batch, &[features.ids()[UNRELATED_CANDIDATE_FEATURE]]);
        network.enqueue(batch, &UNRELATED_ANAPHOR_FEATURES.map(|index| features.ids()[index]));
        let [anaphor_sum, unary_sum, candidate_pair_sum, anaphor_pair_sum] = network.sum_batch(batch) else { return };
        candidate_sums.push([*unary_sum, unary_sum + candidate_pair_sum]);
        let (unrelated_sum, anaphor_sum) = (anaphor_sum + anaphor_pair_sum, *anaphor_sum);
        let [null_logit] = network.compute_logits([&anaphor_sum, &self.null_sum]);
        let estimate_logit = |rank: usize| {
            let [_, candidate_sum] = &candidate_sums[candidates[rank].index];
            let rank_sum = &self.rank_sums[rank.min(RANK_COUNT - 1)];
            let position_sum = &self.position_sums[mention.get_position_flags(candidates[rank]) as usize];
            network.compute_logits::<1, _>([&unrelated_sum, candidate_sum, rank_sum, position_sum])[0]
        };
        let min_logit = null_logit - PRUNING_MARGIN;
        ranks.resize(candidates.len(), 0);
        let mut count = 0;
        for (rank, other) in candidates.iter().enumerate() {
            ranks[count] = rank;
            count += usize::from((estimate_logit(rank) > min_logit) | mention.may_be_related(other));
        }
        ranks.truncate(count);
        for &rank in ranks.iter() {
            features.reset_to_template(UNARY_FEATURE_COUNT);
            extract_pair_features(mention, candidates[rank], Pair::new(mention, candidates[rank], rank), features);
            network.enqueue(batch, features.ids());
        }
        probabilities.clear();
        probabilities.extend(ranks.iter().zip(network.sum_batch(batch)).map(|(&rank, pair_sum)| {
            network.compute_logits::<1, _>([&anaphor_sum, &candidate_sums[candidates[rank].index][0], pair_sum])[0]
        }));
        probabilities.push(null_logit);
        softmax(probabilities);
    }
}

pub fn resolve_coreference(
    network: &ArchivedNetwork,
    features: &mut Features,
    batch: &mut Batch,
    document: &mut Document,
    first_sentence: usize,
) {
    let (mut links, start) = (Vec::new(), document.ranges_from_sentence(first_sentence).base_phrases.start);
    let mut scorer = CandidateScorer::new(network, features, batch, document.base_phrases.len());
    let mut entity: Vec<usize> = (0..document.base_phrases.len()).collect();
    document.links.retain(|link| link.anaphor < start);
    for link in document.links.iter().filter(|link| link.relation == Relation::Coreference) {
        entity[link.anaphor] = entity[link.referent.phrase().unwrap_or(link.anaphor)];
    }
    for_each_decision(document, |mention, candidates| {
        scorer.score_candidates(mention, if mention.phrase < start { &[] } else { candidates });
        let CandidateScorer { ranks, probabilities, .. } = &scorer;
        let best_index = renso_learn::argmax(&probabilities[..ranks.len()]);
        let Some(antecedent) = ranks.get(best_index).map(|&rank| candidates[rank].phrase) else { return };
        let same_entity =
            ranks.iter().zip(probabilities).filter(|&(&rank, _)| entity[candidates[rank].phrase] == entity[antecedent]);
        let probability = same_entity.map(|(_, probability)| probability).sum();
        if probability > MIN_LINK_PROBABILITY {
            entity[mention.phrase] = entity[antecedent];
            let (anaphor, referent) = (mention.phrase, Referent::Phrase(antecedent));
            links.push(Link::new(anaphor, Relation::Coreference, referent, probability));
        }
    });
    document.links.append(&mut links);
}

#[cfg(feature = "train")]
pub fn collect_examples(document: &Document, examples: &mut Examples) {
    let (gold, mut features) = (Gold::new(document), Features::default());
    for_each_decision(document, |mention, candidates| {
        let coreferents = gold.coreferents(mention.phrase, false);
        for (other, rank) in candidates.iter().copied().zip(0..) {
            extract_anaphor_features(mention, &mut features);
            extract_candidate_features(Some(other), &mut features);
            extract_pair_features(mention, other, Pair::new(mention, other, rank), &mut features);
            examples.add_candidate(&features, coreferents.contains(&other.phrase).then_some(0));
        }
        extract_anaphor_features(mention, &mut features);
        extract_candidate_features(None, &mut features);
        examples
            .add_candidate(&features, candidates.iter().all(|other| !coreferents.contains(&other.phrase)).then_some(0));
        examples.end_decision();
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Analyser, Given};

    fn parse_text(text: &str) -> Document {
        let mut document = Document::new("", text);
        Analyser::bundled().unwrap().worker().parse(&mut document, Given::Text);
        document
    }

    #[test]
    fn estimate_uses_features_of_the_unrelated_pair() {
        let (document, mut pair_count) = (parse_text("市長が本を読んだ。その学校の屋根は白い。高校と屋根を見る。"), 0);
        let extract_ids = |anaphor: &Mention, other: &Mention, pair| {
            let mut features = Features::default();
            extract_pair_features(anaphor, other, pair, &mut features);
            features.ids().to_vec()
        };
        for_each_decision(&document, |mention, candidates| {
            for (rank, other) in candidates.iter().enumerate().filter(|(_, other)| !mention.may_be_related(other)) {
                let pair = Pair { context: 0, ..Pair::new(mention, other, rank) };
                assert_eq!((pair.match_flags, pair.arc), (0, 0));
                let values = [(RANK_FEATURE, pair.rank), (POSITION_FEATURE, pair.position_flags)];
                let ids = extract_ids(mention, other, pair);
                let [anaphor_ids, candidate_ids] = [mention, other].map(|it| extract_ids(it, it, Pair::default()));
                assert!(UNRELATED_ANAPHOR_FEATURES.into_iter().all(|index| ids[index] == anaphor_ids[index]));
                assert_eq!(ids[UNRELATED_CANDIDATE_FEATURE], candidate_ids[UNRELATED_CANDIDATE_FEATURE]);
                assert!(values.into_iter().all(|(index, value)| ids[index] == combine_hashes(value, index as u32)));
                pair_count += 1;
            }
        });
        assert!(pair_count > 10);
    }
}
