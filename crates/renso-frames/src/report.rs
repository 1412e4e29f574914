//! Listings and statistics of frames, as text and as JSON.

use std::fmt;

use renso_store::Error;
use serde::Serialize;

use crate::{Entry, Frames, Kind, SlotType};

/// One headword with all its frames.
#[derive(Serialize)]
pub struct Listing<'a> {
    /// The headword.
    pub word: &'a str,
    /// Whether it is a noun or a predicate.
    pub kind: Kind,
    /// Occurrences in the corpus.
    pub frequency: u32,
    /// One frame per sense.
    pub frames: Vec<FrameListing<'a>>,
}

/// One sense of a headword.
#[derive(Serialize)]
pub struct FrameListing<'a> {
    /// The sense number from 1, most frequent first.
    pub sense: usize,
    /// See [`Entry::definition`].
    pub definition: &'a str,
    /// P(frame | headword).
    pub probability: f32,
    /// The slots of the frame.
    pub slots: Vec<SlotListing<'a>>,
}

/// One slot of a frame.
#[derive(Serialize)]
pub struct SlotListing<'a> {
    /// The name of the relation, such as `ノ`.
    pub relation: &'static str,
    /// The display name, such as `[建物]`.
    pub label: &'a str,
    /// The analysis that produced the slot.
    #[serde(rename = "type")]
    pub kind: SlotType,
    /// The total count of examples.
    pub total: u32,
    /// P(filled overtly | frame).
    pub fill: f32,
    /// P(filled by an implicit link | frame).
    pub implicit: f32,
    /// The examples and their counts, most frequent first.
    pub examples: Vec<(&'a str, u32)>,
    /// The class names and their rates, most frequent first.
    pub classes: Vec<(String, f32)>,
}

impl<'a> From<Entry<'a>> for Listing<'a> {
    fn from(entry: Entry<'a>) -> Self {
        let frame = |frame| {
            let slots = entry.slots(frame).map(|slot| SlotListing {
                relation: slot.relation().name(),
                label: slot.label(),
                kind: slot.kind(),
                total: slot.total(),
                fill: slot.fill(),
                implicit: slot.implicit_rate(),
                examples: slot.examples(),
                classes: slot.classes(),
            });
            FrameListing {
                sense: frame + 1,
                definition: entry.definition(frame),
                probability: entry.prior(frame),
                slots: slots.collect(),
            }
        };
        let (headword, frames) = (entry.headword(), (0..entry.frame_count()).map(frame).collect());
        Self { word: headword.word, kind: headword.kind, frequency: entry.frequency(), frames }
    }
}

/// The layout of the 2009 paper's Table 1.
impl fmt::Display for Listing<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.frames.is_empty() {
            writeln!(formatter, "{}: no frame, in {} occurrences", self.word, self.frequency)?;
        }
        for frame in &self.frames {
            let heading = format!("{}({})  P={:.2}  {}", self.word, frame.sense, frame.probability, frame.definition);
            writeln!(formatter, "{}", heading.trim_end())?;
            for slot in &frame.slots {
                write!(formatter, "  {}  {} examples, filled in {:.1}%", slot.label, slot.total, 100.0 * slot.fill)?;
                if slot.implicit > 0.0 {
                    write!(formatter, ", and implicitly in {:.1}%", 100.0 * slot.implicit)?;
                }
                writeln!(formatter)?;
                let examples: Vec<_> =
                    slot.examples.iter().take(8).map(|(word, count)| format!("{word}:{count}")).collect();
                let classes: Vec<_> =
                    slot.classes.iter().take(3).map(|(class, rate)| format!("[{class}]:{rate:.2}")).collect();
                [examples, classes]
                    .iter()
                    .filter(|line| !line.is_empty())
                    .try_for_each(|line| writeln!(formatter, "    {}", line.join(", ")))?;
            }
        }
        Ok(())
    }
}

/// A row of the 2009 paper's Table 2: the nouns of one band of frequency ranks.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FrequencyBand {
    /// The range of ranks, such as `1-100`, or `all_nouns`.
    pub ranks: String,
    /// The number of nouns.
    pub nouns: u64,
    /// The number of nouns that have a frame.
    pub nouns_with_frames: u64,
    /// The total number of frames.
    pub frames: u64,
    /// The total number of slots.
    pub slots: u64,
    /// The total frequency of the nouns.
    pub occurrences: u64,
}

/// Counts of the frames in a file.
#[derive(Debug, Default, Serialize)]
pub struct Statistics {
    /// The frequency bands, followed by one row for all nouns.
    pub bands: Vec<FrequencyBand>,
    /// The number of nouns that have two or more frames.
    pub nouns_with_several_senses: u64,
    /// The number of predicates.
    pub predicates: u64,
    /// The total number of frames of predicates.
    pub verbal_frames: u64,
}

impl Statistics {
    /// Reads every entry of `frames` and counts it.
    pub fn new(frames: &Frames) -> Result<Self, Error> {
        let (mut statistics, mut nouns) = (Self::default(), Vec::new());
        for entry in frames.entries() {
            let entry = entry?;
            let frame_count = entry.frame_count() as u64;
            if entry.headword().kind == Kind::Noun {
                let slots = (0..entry.frame_count()).flat_map(|frame| entry.slots(frame)).count() as u64;
                nouns.push((std::cmp::Reverse(u64::from(entry.frequency())), frame_count, slots));
                statistics.nouns_with_several_senses += u64::from(frame_count > 1);
            } else {
                statistics.predicates += 1;
                statistics.verbal_frames += frame_count;
            }
        }
        nouns.sort_by_key(|noun| noun.0);
        let rank_bounds = [0, 100, 1000, 10_000, 100_000, usize::MAX].map(|bound| bound.min(nouns.len()));
        let bands = rank_bounds
            .windows(2)
            .filter(|pair| pair[0] < pair[1])
            .map(|pair| (format!("{}-{}", pair[0] + 1, pair[1]), pair[0]..pair[1]));
        for (ranks, range) in bands.chain([("all".into(), 0..nouns.len())]) {
            let mut band = FrequencyBand { ranks, nouns: range.len() as u64, ..FrequencyBand::default() };
            for &(frequency, frame_count, slots) in &nouns[range] {
                band.nouns_with_frames += u64::from(frame_count > 0);
                band.frames += frame_count;
                band.slots += slots;
                band.occurrences += frequency.0;
            }
            statistics.bands.push(band);
        }
        Ok(statistics)
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ratio = |numerator: u64, denominator: u64| numerator as f64 / denominator.max(1) as f64;
        let all_nouns = self.bands.last().map_or(0, |all_nouns| all_nouns.occurrences);
        writeln!(formatter, "frequency rank   with frames  frames a noun  slots a frame  coverage")?;
        for band in &self.bands {
            let (frame_percentage, coverage) =
                (100.0 * ratio(band.nouns_with_frames, band.nouns), 100.0 * ratio(band.occurrences, all_nouns));
            let (frames_per_noun, slots_per_frame) =
                (ratio(band.frames, band.nouns_with_frames), ratio(band.slots, band.frames));
            writeln!(
                formatter,
                "{:<16} {frame_percentage:>10.1}% {frames_per_noun:>14.2} {slots_per_frame:>14.2} {coverage:>8.1}%",
                band.ranks
            )?;
        }
        let nouns = self.bands.last().map_or(0, |all_nouns| all_nouns.nouns_with_frames);
        writeln!(formatter, "{nouns} nouns have frames, {} of them two or more", self.nouns_with_several_senses)?;
        writeln!(formatter, "{} predicates have {} frames", self.predicates, self.verbal_frames)
    }
}

/// The statistics of the 2009 paper's section 2.2.
impl fmt::Display for crate::Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; {} distinct", self.origin, self.distinct_sentences)?;
        if self.resolved_sentences > 0 {
            write!(formatter, ", {} resolved", self.resolved_sentences)?;
        }
        writeln!(formatter)?;
        let Self { noun_phrases, distinct_noun_phrases, head_nouns, arguments, .. } = self;
        writeln!(
            formatter,
            "{noun_phrases} \"A の B\" phrases, {distinct_noun_phrases} distinct, with {head_nouns} head nouns"
        )?;
        writeln!(formatter, "{arguments} arguments of predicates")
    }
}

impl fmt::Display for crate::Provenance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sum = |field: fn(&crate::Source) -> u64| self.sources.iter().map(field).sum::<u64>();
        let (files, bad_record_count, skipped) =
            (self.sources.len(), sum(|source| source.bad_records), sum(|source| source.skipped));
        write!(formatter, "files: {files}, bad records: {bad_record_count}, not Japanese: {skipped}, ")?;
        let mut totals = std::collections::BTreeMap::<_, u64>::new();
        for (cause, count) in self.sources.iter().flat_map(|source| &source.skipped_by_cause).chain(&self.skipped_files)
        {
            *totals.entry(cause).or_default() += count;
        }
        if !totals.is_empty() {
            let counts: Vec<_> = totals.iter().map(|(cause, count)| format!("{cause}: {count}")).collect();
            write!(formatter, "skipped ({}), ", counts.join(", "))?;
        }
        write!(formatter, "sentences: {}", sum(|source| source.sentences))
    }
}
