//! Reads one headword's frames in place.

use renso_doc::Relation;
use renso_store::get_row;

use crate::record::{ArchivedBody, ArchivedFrameRow, ArchivedRecord, ArchivedSlotRow, MAX_SLOTS, RATE_SCALE, SlotType};
use crate::word::{CLASS_COUNT, Classes, Headword, Kind};

/// A headword in a mapped file.
#[derive(Clone, Copy)]
pub struct Entry<'a>(pub(crate) &'a ArchivedRecord);

impl<'a> Entry<'a> {
    #[inline]
    fn body(self) -> Option<&'a ArchivedBody> {
        self.0.body.as_deref()
    }

    /// The word and its kind.
    pub fn headword(self) -> Headword<'a> {
        let kind = if self.0.is_noun { Kind::Noun } else { Kind::Predicate };
        Headword { kind, word: str::from_utf8(&self.0.word).unwrap_or_default() }
    }

    /// Occurrences in the corpus.
    pub fn frequency(self) -> u32 {
        self.0.frequency.into()
    }

    /// For a noun, the fraction of its occurrences that "A の" modifies.
    pub fn modified_rate(self) -> f32 {
        self.0.modified_count.to_native() as f32 / self.frequency().max(1) as f32
    }

    /// The number of senses that have a frame.
    pub fn frame_count(self) -> usize {
        self.body().map_or(0, |body| body.frames.len())
    }

    /// P(frame | headword).
    pub fn prior(self, frame: usize) -> f32 {
        let frames = self.body().map_or(&[][..], |body| &body.frames);
        let count = |row: &ArchivedFrameRow| row.count.to_native() as f32;
        frames.get(frame).map_or(0.0, count) / frames.iter().map(count).sum::<f32>().max(1.0)
    }

    /// The dictionary definition of the sense, or its typical arguments.
    pub fn definition(self, frame: usize) -> &'a str {
        self.body().map_or("", |body| body.labels.get(body.slots.len() + frame))
    }

    /// The slots of the frame at index `frame`.
    pub fn slots(self, frame: usize) -> impl Iterator<Item = Slot<'a>> {
        let bits = self.body().and_then(|body| body.frames.get(frame)).map_or(0, |row| row.slots.to_native());
        let remaining = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
        remaining.take_while(|&bits| bits != 0).filter_map(move |bits| self.slot(bits.trailing_zeros() as usize))
    }

    /// The slot with this [`Slot::index`].
    #[inline]
    pub fn slot(self, index: usize) -> Option<Slot<'a>> {
        let body = self.body().filter(|_| index < MAX_SLOTS)?;
        Some(Slot { body, row: body.slots.get(index)?, index })
    }

    /// The slots of all frames, each once.
    pub fn all_slots(self) -> impl Iterator<Item = Slot<'a>> {
        (0..).map_while(move |index| self.slot(index))
    }

    /// Prefetches what [`prefetch`](Self::prefetch) reads.
    #[inline]
    pub fn prefetch_header(self) {
        // The body is stored just before the record.
        let record = std::slice::from_ref(self.0);
        let record_count = size_of::<ArchivedBody>().div_ceil(size_of::<ArchivedRecord>());
        [0, record_count.wrapping_neg()].into_iter().for_each(|index| renso_store::prefetch_index(record, index));
    }

    /// Prefetches the first slots and the start of the example search.
    #[inline]
    pub fn prefetch(self) {
        if let Some(body) = self.body() {
            body.slots.iter().take(4).for_each(renso_store::prefetch);
            body.examples.prefetch_pivot_offsets();
        }
    }

    /// Prefetches the examples that a search compares first. Call it some time after [`prefetch`](Self::prefetch).
    #[inline]
    pub fn prefetch_examples(self) {
        self.body().inspect(|body| body.examples.prefetch_pivots());
    }

    /// Returns the index of each slot that has `word` as an example, with its count there.
    pub fn counts(self, word: &str) -> Counts<'a> {
        self.body().and_then(|body| Some(body.get_postings(body.examples.find(word)?))).unwrap_or_default()
    }

    /// Calls `visit` with the [`counts`](Self::counts) of each word, which is faster than separate calls.
    pub fn for_each_counts(self, words: &[&str], mut visit: impl FnMut(Counts<'a>)) {
        match self.body() {
            Some(body) => body
                .examples
                .find_each(words, |index| visit(index.map(|index| body.get_postings(index)).unwrap_or_default())),
            None => words.iter().for_each(|_| visit(Counts::default())),
        }
    }
}

/// Entries are equal if they have the same address.
impl PartialEq for Entry<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

/// An iterator over the slot indices and counts of one example word.
#[derive(Clone, Default)]
pub struct Counts<'a>(std::slice::Iter<'a, rkyv::Archived<u32>>);

impl Iterator for Counts<'_> {
    type Item = (usize, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let posting = self.0.next()?.to_native();
        Some((posting as usize % MAX_SLOTS, posting / MAX_SLOTS as u32))
    }
}

impl ArchivedBody {
    fn get_postings(&self, example: usize) -> Counts<'_> {
        let postings = get_row(&self.postings, &self.posting_ends, example);
        renso_store::prefetch_index(postings, 0);
        Counts(postings.iter())
    }
}

/// A slot in a mapped file.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    body: &'a ArchivedBody,
    row: &'a ArchivedSlotRow,
    /// The index among the entry's slots, below [`MAX_SLOTS`].
    pub index: usize,
}

impl<'a> Slot<'a> {
    /// The relation between the filler and the headword.
    pub fn relation(self) -> Relation {
        Relation::ALL.get(usize::from(self.row.relation)).copied().unwrap_or(Relation::No)
    }

    /// The analysis that produced the slot.
    pub fn kind(self) -> SlotType {
        SlotType::ALL.get(usize::from(self.row.kind)).copied().unwrap_or(SlotType::Other)
    }

    /// Such as `[建物]`, `<affiliation>` or `ヲ`.
    pub fn label(self) -> &'a str {
        self.body.labels.get(self.index)
    }

    /// The total count of examples, including those not stored.
    #[inline]
    pub fn total(self) -> u32 {
        self.row.total.into()
    }

    /// P(filled overtly | frame).
    #[inline]
    pub fn fill(self) -> f32 {
        self.row.fill.into()
    }

    /// P(filled by an implicit link | frame). It is 0 if the frames were built without resolving any text.
    #[inline]
    pub fn implicit_rate(self) -> f32 {
        f32::from(self.row.implicit_rate.to_native()) / RATE_SCALE
    }

    /// P(class | slot), for a class index of [`Classes`].
    #[inline]
    pub fn rate(self, class: usize) -> f32 {
        f32::from(self.row.rates[class].to_native()) / RATE_SCALE
    }

    /// The class names and their rates, most frequent first.
    pub fn classes(self) -> Vec<(String, f32)> {
        let mut classes: Vec<_> = (0..CLASS_COUNT).filter(|&class| self.rate(class) > 0.0).collect();
        classes.sort_by(|&a, &b| self.rate(b).total_cmp(&self.rate(a)));
        classes.into_iter().map(|class| (Classes::name(class), self.rate(class))).collect()
    }

    /// The examples and their counts, most frequent first.
    pub fn examples(self) -> Vec<(&'a str, u32)> {
        let count =
            |example| self.body.get_postings(example).find(|&(slot, _)| slot == self.index).map(|(_, count)| count);
        let mut examples: Vec<_> = (0..self.body.examples.len())
            .filter_map(|index| count(index).map(|count| (self.body.examples.get(index), count)))
            .collect();
        examples.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        examples
    }
}
