//! Verbal case frames, clustered by nearest argument after Kawahara and Kurohashi (2001).

use std::collections::BTreeMap;

use hashbrown::HashMap;
use renso_doc::Relation;
use renso_frames::{Draft, FrameDraft, SlotDraft, SlotType};

use crate::observation::{CERTAIN_LINK_COUNT, Example, Fact};
use crate::selection::Occurrences;
use crate::slot::Examples;
use renso_lexicon::thesaurus::Thesaurus;

/// With six cases each, this many frames fit an entry's slots.
const MAX_FRAMES: usize = 10;
/// Groups with at least this count are clustered, most frequent first, up to [`MAX_GROUPS`].
const MIN_GROUP: u64 = 6;
const MAX_GROUPS: usize = 300;
/// A group joins a cluster above this cosine, and otherwise starts its own.
const MIN_MERGE_SIMILARITY: f32 = 0.3;
/// The minimum number of clauses per frame.
const MIN_CLAUSES_PER_FRAME: u64 = 60;

type Clause<'a, 'b> = (&'b [(u8, Example<'a>)], u64);

/// A sparse vector over cases paired with words, hypernyms and classes. Integers make sums independent of order.
#[derive(Default)]
struct Profile {
    weights: HashMap<u64, u64>,
    square: u128,
    clauses: u64,
}

impl Profile {
    fn add(&mut self, feature: u64, weight: u64) {
        let old = self.weights.entry(feature).or_default();
        self.square += u128::from(weight) * u128::from(2 * *old + weight);
        *old += weight;
    }

    fn merge_from(&mut self, other: &Self) {
        other.weights.iter().for_each(|(&feature, &weight)| self.add(feature, weight));
        self.clauses += other.clauses;
    }

    fn cosine(&self, small: &Self) -> f32 {
        let shared = small
            .weights
            .iter()
            .filter_map(|(feature, &a)| Some(u128::from(a) * u128::from(*self.weights.get(feature)?)));
        (shared.sum::<u128>() as f64 / (self.square as f64 * small.square as f64).sqrt().max(1.0)) as f32
    }
}

/// Caches each argument's features, because a predicate's arguments repeat.
struct Profiler<'a> {
    thesaurus: Thesaurus,
    features: HashMap<Example<'a>, Vec<u64>>,
}

impl<'a> Profiler<'a> {
    /// The index of the cluster that is nearest to `clause`.
    fn find_cluster(&mut self, clusters: &[Profile], clause: Clause<'a, '_>) -> usize {
        if clusters.len() > 1 { nearest(clusters, &self.profile(&[clause])).0 } else { 0 }
    }

    fn profile(&mut self, clauses: &[Clause<'a, '_>]) -> Profile {
        let (mut profile, thesaurus) = (Profile::default(), self.thesaurus);
        for &(arguments, count) in clauses {
            profile.clauses += count;
            for (rank, &(case, example)) in arguments.iter().enumerate() {
                let features = self.features.entry(example).or_insert_with(|| {
                    let concept = thesaurus.find_concepts(example.word, example.classes).into_iter().take(1);
                    let hypernyms = concept
                        .flat_map(|concept| thesaurus.iter_hypernyms(concept))
                        .filter(|&synset| matches!(thesaurus.depth(synset), 4 | 6));
                    let classes = example.classes.iter().map(|class| 1 << 32 | class as u64);
                    hypernyms
                        .map(u64::from)
                        .chain(classes)
                        .chain([xxhash_rust::xxh3::xxh3_64(example.word.as_bytes())])
                        .collect()
                });
                // The nearest argument is the best predictor of the sense.
                features.iter().for_each(|feature| {
                    profile.add(feature << 3 | u64::from(case), count * if rank == 0 { 2 } else { 1 })
                });
            }
        }
        profile
    }
}

pub fn make_frames<'a>(draft: &mut Draft<'a>, facts: &[(Fact<'a>, u64)], thesaurus: Thesaurus) {
    let mut groups = BTreeMap::<_, Vec<Clause>>::new();
    let mut bare = 0;
    for (fact, count) in facts {
        match fact {
            Fact::Clause(arguments) if arguments.is_empty() => bare += count,
            Fact::Clause(arguments) => {
                groups.entry((arguments[0].0, arguments[0].1.word)).or_default().push((arguments, *count))
            }
            _ => {}
        }
    }
    let size = |clauses: &[Clause]| clauses.iter().map(|clause| clause.1).sum::<u64>();
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_cached_key(|clauses| std::cmp::Reverse(size(clauses)));
    let total: u64 = groups.iter().map(|clauses| size(clauses)).sum();

    let mut profiler = Profiler { thesaurus, features: HashMap::new() };
    let max_clusters = MAX_FRAMES.min((total / MIN_CLAUSES_PER_FRAME) as usize);
    let seeds = groups
        .iter()
        .take(if max_clusters > 1 { MAX_GROUPS } else { 0 })
        .take_while(|clauses| size(clauses) >= MIN_GROUP);
    let clusters = cluster(seeds.map(|clauses| profiler.profile(clauses)), max_clusters, total);

    // The second pass gives every clause to its nearest cluster, for P(frame | predicate) and the fill rates.
    let mut frames = vec![(0, BTreeMap::<u8, Examples>::new(), BTreeMap::<u8, Vec<_>>::new()); clusters.len().max(1)];
    for &clause @ (arguments, count) in groups.iter().flatten() {
        let nearest = profiler.find_cluster(&clusters, clause);
        frames[nearest].0 += count;
        arguments.iter().for_each(|&(case, example)| frames[nearest].1.entry(case).or_default().add(example, count));
    }
    // An omitted argument goes to the cluster that it would join as a clause by itself.
    for (link, count) in facts.iter().filter_map(|(fact, count)| fact.as_implicit_link().zip(Some(*count))) {
        let nearest = profiler.find_cluster(&clusters, (&[(link.relation, link.filler)], 1));
        frames[nearest].2.entry(link.relation).or_default().push((link, count));
    }
    frames.sort_by_key(|frame| std::cmp::Reverse(frame.0));
    let occurrences = Occurrences::new(draft.frequency, facts);
    for (clauses, cases, links) in frames.into_iter().filter(|frame| frame.0 > 0) {
        // A clause with no argument could be of any sense.
        let count = clauses + (bare as f64 * clauses as f64 / total as f64) as u64;
        let max_total = cases.values().map(|examples| examples.total).max().unwrap_or(0);
        let (first, mut definition) = (draft.slots.len(), String::new());
        for (case, mut examples) in cases {
            let Some(&relation) = Relation::ALL[..Relation::ALL.len() - 1].get(usize::from(case)) else { continue };
            // The paper's floor is twice this, which would leave a rare predicate no case at all.
            if relation == Relation::Ga || examples.total as f32 >= (max_total as f32).sqrt() {
                let (overt_count, links) = (examples.total, links.get(&case).map_or(&[][..], Vec::as_slice));
                // Single links would add many examples, and little evidence.
                links
                    .iter()
                    .filter(|(_, count)| *count > CERTAIN_LINK_COUNT)
                    .for_each(|&(link, count)| examples.add(link.filler, link.count_examples(count)));
                let link_rate = occurrences.estimate_link_rate(links.iter().map(|(_, count)| count).sum());
                let fill = overt_count as f32 / count as f32;
                let slot = SlotDraft {
                    implicit_rate: (link_rate * total as f32 / clauses as f32).min(1.0 - fill),
                    ..examples.draft(relation, SlotType::Case, relation.name().into(), fill)
                };
                if overt_count == max_total {
                    definition = slot.examples.iter().take(3).map(|(word, _)| *word).collect::<Vec<_>>().join("・")
                        + relation.name();
                }
                draft.slots.push(slot);
            }
        }
        draft.slots.truncate(renso_frames::MAX_SLOTS);
        draft.frames.push(FrameDraft { count, definition, slots: (first..draft.slots.len()).collect() });
    }
}

/// The most similar cluster, and its cosine. The largest wins a tie.
fn nearest(clusters: &[Profile], profile: &Profile) -> (usize, f32) {
    clusters
        .iter()
        .map(|cluster| cluster.cosine(profile))
        .enumerate()
        .fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
}

fn cluster(groups: impl Iterator<Item = Profile>, max_clusters: usize, total: u64) -> Vec<Profile> {
    let mut clusters: Vec<Profile> = Vec::new();
    for group in groups {
        match nearest(&clusters, &group) {
            (index, cosine) if cosine > MIN_MERGE_SIMILARITY => clusters[index].merge_from(&group),
            _ => clusters.push(group),
        }
    }
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.clauses));
    clusters.retain(|cluster| cluster.clauses * 100 >= total);
    clusters.truncate(max_clusters);
    clusters
}
