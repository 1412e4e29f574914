//! A base phrase's case frames, and the lexical preferences that they give.

use std::ops::Range;

use renso_doc::{Document, Relation};
use renso_frames::{ClassFrame, Classes, Counts, Entry, Frames, Kind, Slot};
use renso_store::{Error, prefetch, prefetch_index};
use smallvec::SmallVec;

use super::cache::{Frame, FrameCache, WordId};
use crate::mention::Mention;

/// The minimum probability mass of the fillers that are not among a slot's examples.
const MIN_UNSEEN_MASS: f32 = 0.3;
/// A slot with this many examples has a smoothing weight of one half.
const SMOOTHING_COUNT: f32 = 4.0;
/// The maximum preference ratio of a word: exp(8).
const MAX_RATIO: f32 = 2980.958;

/// Pruning is disabled for the ノ slot of a noun whose fill rate exceeds this value.
const OBLIGATORY_FILL_RATE: f32 = 0.3;

/// The weight of a slot's own counts against the backoff estimate, from 0 to 1.
fn compute_smoothing_weight(example_count: u32) -> f32 {
    example_count as f32 / (example_count as f32 + SMOOTHING_COUNT)
}

/// The frame entries of one document's words.
pub struct FrameLookup<'a> {
    frame_cache: &'a FrameCache<'a>,
    /// By base phrase.
    words: Vec<WordIds>,
    /// The occurrences of nouns in all the files.
    noun_count: f32,
    /// The class frames of the file with the most nouns; empty without files.
    classes: &'a [ClassFrame],
    /// The classes that candidates are generalised to.
    enabled_classes: Classes,
}

#[derive(Clone, Copy)]
struct WordIds {
    noun: WordId,
    compound: WordId,
    predicate: WordId,
}

/// The frames of a base phrase as an anaphor.
#[derive(Default)]
pub struct Lexeme<'a> {
    head: &'a [Frame<'a>],
    /// If the phrase ends a compound with frames: those, and the head's to back off to.
    compound: Vec<Frame<'a>>,
    pub verbal: &'a [Frame<'a>],
    /// The frame of the noun's class, if no file contains the noun itself.
    by_class: Option<&'a ClassFrame>,
    /// The fill rate of the noun's slots, and its rate of any "A の" modifier; `None` if no file contains it.
    pub rates: Option<(f32, f32)>,
    /// The rate at which implicit links fill the noun's slots.
    pub implicit_rate: f32,
}

impl<'a> Lexeme<'a> {
    pub fn has_obligatory_slot(&self) -> bool {
        self.rates.is_some_and(|(fill_rate, _)| fill_rate > OBLIGATORY_FILL_RATE)
    }

    /// Prefetches the examples that a search compares first. It reads what [`FrameLookup::prefetch`] prefetched.
    pub fn prefetch_examples(&self) {
        self.head.first().into_iter().chain(self.verbal.first()).for_each(|frame| frame.entry.prefetch_examples());
    }

    pub fn nominal(&self) -> &[Frame<'a>] {
        if self.compound.is_empty() { self.head } else { &self.compound }
    }
}

fn iter_entries<'a>(frames: &[Frame<'a>]) -> impl Iterator<Item = Entry<'a>> {
    frames.chunk_by(|a, b| a.entry == b.entry).map(|frames| frames[0].entry)
}

/// The properties of a candidate that frames score.
#[derive(Clone, Copy)]
struct Filler {
    classes: Classes,
    /// P(word) among all nouns.
    probability: f32,
    is_noun: bool,
}

/// A set of candidates, with their example counts in a set of frame entries.
#[derive(Default)]
pub struct Fillers<'a> {
    fillers: Vec<Filler>,
    entries: Vec<Entry<'a>>,
    /// By entry, and then by filler.
    counts: Vec<Counts<'a>>,
}

impl Fillers<'_> {
    fn get_example_count(&self, index: usize, entry: Entry, slot: Slot) -> u32 {
        let entry = self.entries.iter().position(|&other| other == entry).filter(|_| self.fillers[index].is_noun);
        let counts = entry.and_then(|entry| self.counts.get(entry * self.fillers.len() + index));
        counts.and_then(|counts| counts.clone().find(|count| count.0 == slot.index)).map_or(0, |count| count.1)
    }
}

impl<'a> FrameLookup<'a> {
    pub fn new(
        frame_cache: &'a mut FrameCache,
        document: &Document,
        mentions: &[Mention],
        enabled_classes: Classes,
    ) -> Result<Self, Error> {
        frame_cache.begin_document();
        let (mut words, mut compound) = (Vec::with_capacity(mentions.len()), String::new());
        for (index, mention) in mentions.iter().enumerate() {
            compound.clear();
            if mention.is_compound && mention.role.is_nominal() && !document.is_inside_compound(index) {
                renso_frames::append_compound_form(&document.base_phrase_view(index), &mut compound);
            }
            words.push(WordIds {
                noun: frame_cache.look_up(Kind::Noun, &mention.noun)?,
                compound: frame_cache.look_up(Kind::Noun, &compound)?,
                predicate: frame_cache.look_up(Kind::Predicate, &mention.predicate)?,
            });
        }
        let summaries = frame_cache.files().iter().map(Frames::summary);
        let noun_count = summaries.clone().map(|summary| summary.nouns as f32).sum();
        let classes = summaries.max_by_key(|summary| summary.nouns).map_or(&[][..], |summary| &summary.classes);
        Ok(Self { frame_cache, words, noun_count, classes, enabled_classes })
    }

    /// Prefetches the frames of several base phrases together, so that the cache misses overlap.
    pub fn prefetch(&self, phrases: Range<usize>) {
        // Each pass reads what the one before prefetched.
        let (frame_cache, words) = (self.frame_cache, &self.words[phrases]);
        let iter_ids = || words.iter().flat_map(|words| [words.noun, words.predicate]);
        iter_ids().for_each(|id| prefetch(frame_cache.word(id)));
        iter_ids().for_each(|id| prefetch_index(frame_cache.frames(id), 0));
        let entries: SmallVec<Entry, 64> =
            iter_ids().filter_map(|id| Some(frame_cache.frames(id).first()?.entry)).collect();
        entries.iter().for_each(|entry| entry.prefetch_header());
        entries.iter().for_each(|entry| entry.prefetch());
    }

    pub fn get_lexeme(&self, index: usize, mention: &Mention) -> Lexeme<'a> {
        let (frame_cache, WordIds { noun, compound, predicate }) = (self.frame_cache, self.words[index]);
        let words = [compound, noun].map(|id| frame_cache.word(id));
        let by_class = mention.classes.iter().next().and_then(|class| self.classes.get(class));
        let [compound_frames, head] = [compound, noun].map(|id| frame_cache.frames(id));
        Lexeme {
            head,
            compound: if compound_frames.is_empty() { Vec::new() } else { [compound_frames, head].concat() },
            verbal: frame_cache.frames(predicate),
            by_class: by_class.filter(|frame| frame.fill > 0.0 && !words.iter().any(|word| word.is_well_attested)),
            rates: words.iter().filter_map(|word| word.rates).reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))),
            implicit_rate: words[0].implicit_rate.max(words[1].implicit_rate),
        }
    }

    /// Replaces `output` with the counts of `phrases` among the examples of `frames`.
    pub fn count_fillers(
        &self,
        frames: &[Frame<'a>],
        mentions: &[Mention],
        phrases: &[usize],
        output: &mut Fillers<'a>,
    ) {
        let Fillers { fillers, entries, counts } = output;
        fillers.clear();
        fillers.extend(phrases.iter().map(|&index| Filler {
            classes: Classes(mentions[index].classes.0 & self.enabled_classes.0),
            probability: (self.frame_cache.word(self.words[index].noun).frequency + 1.0) / (self.noun_count + 1000.0),
            is_noun: !mentions[index].noun.is_empty(),
        }));
        entries.clear();
        entries.extend(iter_entries(frames));
        counts.clear();
        if entries.is_empty() {
            return;
        }
        let mut nouns = SmallVec::<&str, 32>::new();
        nouns.extend(phrases.iter().map(|&index| &*mentions[index].noun));
        entries.iter().for_each(|entry| entry.for_each_counts(&nouns, |filler_counts| counts.push(filler_counts)));
    }

    /// P(class | slot) / P(class), for the filler's best class.
    fn compute_class_ratio(&self, filler: &Filler, smoothing_weight: f32, rate: impl Fn(usize) -> f32) -> f32 {
        let ratio = |class: usize| self.classes.get(class).map_or(1.0, |frame| rate(class) / frame.share.max(1e-3));
        let best = filler.classes.iter().map(ratio).reduce(f32::max).unwrap_or(1.0);
        0.95 * smoothing_weight * best + 1.0 - 0.95 * smoothing_weight
    }

    /// Equation (iii)'s ratio for the word and for its class. Their geometric mean is the lexical preference.
    #[inline]
    pub fn compute_ratios(
        &self,
        lexeme: &Lexeme,
        frame: Option<&Frame>,
        relation: Relation,
        fillers: &Fillers,
        index: usize,
    ) -> [f32; 2] {
        let filler = &fillers.fillers[index];
        let Some((frame, slot)) = frame.and_then(|frame| Some((frame, frame.slot(relation)?))) else {
            let by_class = lexeme.by_class.filter(|_| relation == Relation::No);
            return [
                1.0,
                by_class.map_or(1.0, |frame| self.compute_class_ratio(filler, 0.5, |class| frame.rates[class])),
            ];
        };
        let (total, smoothing_weight) = (slot.total().max(1) as f32, compute_smoothing_weight(slot.total()));
        let class = self.compute_class_ratio(filler, smoothing_weight, |class| slot.rate(class));
        let seen_mass = smoothing_weight * (1.0 - MIN_UNSEEN_MASS);
        // An unlisted word is as likely as its class makes it.
        let word = seen_mass * fillers.get_example_count(index, frame.entry, slot) as f32 / total / filler.probability
            + (1.0 - seen_mass) * class;
        [word.min(MAX_RATIO), class]
    }
}
