//! Sums the sentences' observations by headword, and writes each headword's frames.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use renso_frames::{CLASS_COUNT, ClassFrame, Classes, Draft, Headword, Kind, Provenance, Summary, Writer};
use xxhash_rust::xxh3::xxh3_64;

use crate::dictionary::Dictionary;
use crate::observation::{CERTAIN_LINK_COUNT, Fact, Observation};
use crate::sort::{Counter, HashedItem, Merge, Run};
use crate::workspace::Workspace;
use crate::{Error, Observer, Options, counts, lock, nominal, verbal, with_path};

/// The key of a sum is the headword's [`Headword::rank`], the observation's hash, and the observation.
const RANK: usize = 8;
const HASHES: usize = 16;
/// Only a headword's most frequent observations are used, which bounds memory at any corpus size.
const MAX_OBSERVATIONS: usize = 50_000;
/// Observations that are turned into frames in one parallel step.
const BATCH_OBSERVATION_COUNT: usize = 20_000;
/// Above this sentence count, indexing the thesaurus saves more time than it takes.
const INDEX_MIN_SENTENCE_COUNT: u64 = 20_000;
/// Rarer words get no entry.
const MIN_FREQUENCY: u64 = 3;
/// Nouns up to this frequency represent unseen nouns in the frames of classes.
const MAX_RARE_FREQUENCY: u64 = 300;

pub fn compile(
    runs: Vec<Run>,
    origin: Provenance,
    output: &Path,
    workspace: &Workspace,
    dictionary: &Dictionary,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    observer.start("counting", 0);
    let budget = options.budget().saturating_sub(runs.iter().map(Run::size).sum());
    let (tallies, [distinct_sentences, resolved_sentences]) = sum_observations(
        counts::merge_sentences(runs, workspace.directory())?,
        workspace.directory(),
        budget,
        observer,
    )?;
    observer.start("making frames", 0);
    if distinct_sentences > INDEX_MIN_SENTENCE_COUNT {
        dictionary.thesaurus().build_index();
    }
    let mut groups = Groups { merge: Merge::new(tallies, workspace.directory())?, totals: Totals::default() };
    let mut writer = Writer::create(output, workspace.directory()).map_err(with_path(output))?;
    let mut classes = ClassTotals::default();
    let mut batch = groups.batch()?;
    while !batch.is_empty() {
        crate::check_stopped(observer)?;
        let make = || batch.par_iter().filter_map(|group| group.draft(dictionary, options)).collect::<Vec<_>>();
        let (drafts, next) = rayon::join(make, || groups.batch());
        for (draft, headword_classes) in drafts {
            classes.add(&draft, headword_classes);
            writer.add(&draft).map_err(with_path(output))?;
        }
        batch = next?;
    }
    dictionary.check_reads().map_err(with_path(workspace.directory()))?;
    let Totals { summary, class_counts } = groups.totals;
    let classes = std::array::from_fn(|class| classes.frame(class, class_counts[class] / summary.nouns.max(1) as f64));
    let summary = Summary { origin, distinct_sentences, resolved_sentences, classes, ..summary };
    writer.finish(&summary).map_err(with_path(output))?;
    Ok(summary)
}

/// Returns runs of summed observations, and the numbers of mined and of resolved sentences.
fn sum_observations(
    mut sentences: counts::Sentences,
    directory: &Path,
    budget: usize,
    observer: &dyn Observer,
) -> Result<(Vec<Run>, [u64; 2]), Error> {
    let (mut key_count, resolved_count) = (0, AtomicU64::new(0));
    let next_batch = |batch: &mut counts::KeyBatch| {
        crate::check_stopped(observer)?;
        let has_keys = sentences.read_batch(batch, 1 << 16)?;
        key_count += batch.iter().count() as u64;
        Ok::<_, Error>(has_keys)
    };
    let next_batch = Mutex::new(next_batch);
    let runs = rayon::broadcast(|thread| {
        let (mut counter, mut runs) = (Counter::new(budget / thread.num_threads()), Vec::new());
        let (mut batch, mut items, mut bytes) = (counts::KeyBatch::default(), Vec::new(), Vec::new());
        while { lock(&next_batch)(&mut batch) }? {
            let result = batch.iter().try_for_each(|key| {
                let mut is_resolved = false;
                items.clear();
                bytes.clear();
                counts::decode_key(key, |observation, count| {
                    is_resolved |= matches!(observation.fact, Fact::Resolved);
                    let (start, Headword { kind, word }) = (bytes.len(), observation.headword);
                    // Writing to a vector cannot fail.
                    _ = postcard::to_extend(&observation, &mut bytes);
                    let hash = u128::from(Headword::compute_sort_key(kind, word.as_bytes())) << 64;
                    items.push(HashedItem { hash, byte_range: start..bytes.len(), count: count.into() });
                })?;
                items.iter_mut().for_each(|item| item.hash |= u128::from(xxh3_64(&bytes[item.byte_range.clone()])));
                counter.count(&items, &bytes);
                if is_resolved {
                    resolved_count.fetch_add(1, Ordering::Relaxed);
                }
                Some(())
            });
            result.ok_or_else(|| with_path(directory)(counts::FORMAT.create_corrupt_error()))?;
            if counter.is_full() {
                runs.push(Run::spill(vec![counter.take().into()], directory)?);
            }
        }
        runs.push(counter.take().into());
        Ok(runs)
    });
    let runs = runs.into_iter().collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect();
    let resolved_count = resolved_count.into_inner();
    Ok((runs, [key_count - resolved_count, resolved_count]))
}

/// One headword's observations.
#[derive(Default)]
struct Group {
    bytes: Vec<u8>,
    /// Each observation's range in `bytes` and its count, in hash order.
    observations: Vec<(Range<usize>, u64)>,
    /// Over all observations, kept or not.
    frequency: u64,
    modified: u64,
    is_compound: bool,
}

impl Group {
    /// Keeps the most frequent observations. Ties are broken by hash, which avoids an alphabetical bias.
    fn trim(&mut self) {
        let (old, mut retained) = (std::mem::take(&mut self.bytes), std::mem::take(&mut self.observations));
        retained.sort_by_cached_key(|(byte_range, count)| match postcard::from_bytes(&old[byte_range.clone()]) {
            Ok(Observation { fact: Fact::Link(_), .. }) => Reverse(count.div_ceil(CERTAIN_LINK_COUNT)),
            _ => Reverse(*count),
        });
        retained.into_iter().take(MAX_OBSERVATIONS).for_each(|(byte_range, count)| self.add(&old[byte_range], count));
    }

    fn add(&mut self, observation: &[u8], count: u64) {
        self.observations.push((self.bytes.len()..self.bytes.len() + observation.len(), count));
        self.bytes.extend_from_slice(observation);
    }

    /// The headword's entry, and its own classes.
    fn draft(&self, dictionary: &Dictionary, options: &Options) -> Option<(Draft<'_>, Classes)> {
        let headword = postcard::take_from_bytes::<Headword>(&self.bytes).ok()?.0;
        let facts: Vec<_> = self
            .observations
            .iter()
            .filter_map(|(byte_range, count)| {
                Some((postcard::from_bytes::<Observation>(&self.bytes[byte_range.clone()]).ok()?.fact, *count))
            })
            .collect();
        let mut draft = Draft {
            headword,
            frequency: self.frequency,
            modified: self.modified,
            frames: Vec::new(),
            slots: Vec::new(),
        };
        let headword_classes = facts.iter().filter_map(|(fact, count)| match fact {
            Fact::Noun(classes) | Fact::CompoundNoun(classes) => Some((count, *classes)),
            _ => None,
        });
        let headword_classes = headword_classes.max().map_or_else(Classes::default, |(_, classes)| classes);
        match headword.kind {
            Kind::Noun => nominal::make_frames(&mut draft, headword_classes, &facts, dictionary, &options.thresholds),
            Kind::Predicate => verbal::make_frames(&mut draft, &facts, dictionary.thesaurus()),
        }
        // A compound needs an entry only if it has frames; otherwise its head is used.
        (!self.is_compound || !draft.frames.is_empty()).then_some((draft, headword_classes))
    }
}

#[derive(Default)]
struct Totals {
    summary: Summary,
    class_counts: [f64; CLASS_COUNT],
}

struct Groups {
    merge: Merge,
    totals: Totals,
}

impl Groups {
    /// Empty at the end.
    fn batch(&mut self) -> Result<Vec<Group>, Error> {
        let (mut batch, mut size) = (Vec::new(), 0);
        while size < BATCH_OBSERVATION_COUNT
            && let Some(group) = self.group()?
        {
            if group.frequency >= MIN_FREQUENCY {
                size += group.observations.len();
                batch.push(group);
            }
        }
        Ok(batch)
    }

    fn group(&mut self) -> Result<Option<Group>, Error> {
        let upcoming = |merge: &Merge| merge.peek()?.first_chunk::<RANK>().copied();
        let Some(rank) = upcoming(&self.merge) else { return Ok(None) };
        let (mut group, mut distinct_phrases) = (Group { is_compound: true, ..Group::default() }, 0);
        while upcoming(&self.merge) == Some(rank)
            && let Some((key, count)) = self.merge.next()?
        {
            let Ok(Observation { fact, .. }) = postcard::from_bytes(&key[HASHES..]) else { continue };
            let Totals { summary, class_counts } = &mut self.totals;
            match fact {
                Fact::Noun(classes) => {
                    summary.nouns += count;
                    classes
                        .iter()
                        .for_each(|class| class_counts[class] += count as f64 / classes.iter().count() as f64);
                    (group.frequency, group.is_compound) = (group.frequency + count, false);
                }
                Fact::CompoundNoun(_) => group.frequency += count,
                Fact::Genitive(_) => {
                    (group.modified, distinct_phrases) = (group.modified + count, distinct_phrases + 1)
                }
                Fact::Compounded(_) | Fact::Resolved | Fact::Link(_) => {}
                Fact::Clause(arguments) => {
                    summary.arguments += count * arguments.len() as u64;
                    (group.frequency, group.is_compound) = (group.frequency + count, false);
                }
            }
            group.add(&key[HASHES..], count);
            if group.observations.len() == 2 * MAX_OBSERVATIONS {
                group.trim();
            }
        }
        if group.observations.len() > MAX_OBSERVATIONS {
            group.trim();
        }
        let summary = &mut self.totals.summary;
        if !group.is_compound {
            summary.noun_phrases += group.modified;
            summary.distinct_noun_phrases += distinct_phrases;
            summary.head_nouns += u64::from(group.modified > 0);
        }
        Ok(Some(group))
    }
}

/// For each class of rare noun: how many there are, their summed fill rates, and their fillers' summed class rates.
#[derive(Default)]
struct ClassTotals([(f64, f64, [f64; CLASS_COUNT]); CLASS_COUNT]);

impl ClassTotals {
    fn add(&mut self, draft: &Draft, headword_classes: Classes) {
        for class in headword_classes.iter().filter(|_| draft.frequency <= MAX_RARE_FREQUENCY) {
            let (nouns, fill, rates) = &mut self.0[class];
            *nouns += 1.0;
            for slot in &draft.slots {
                *fill += f64::from(slot.fill);
                rates.iter_mut().zip(slot.rates).for_each(|(sum, rate)| *sum += f64::from(rate * slot.fill));
            }
        }
    }

    fn frame(&self, class: usize, proportion: f64) -> ClassFrame {
        let (nouns, fill, rates) = self.0[class];
        ClassFrame {
            share: proportion as f32,
            fill: (fill / nouns.max(1.0)) as f32,
            rates: rates.map(|sum| (sum / fill.max(1e-9)) as f32),
        }
    }
}
