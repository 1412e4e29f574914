//! Each word's frames from all the frame files, kept by a worker so that a common word is looked up only once.

use std::ops::Range;

use hashbrown::HashMap;
use renso_doc::Relation;
use renso_frames::{Entry, Frames, Headword, Kind, Slot};
use renso_store::Error;
use smallvec::SmallVec;

/// Above this word count, the next document starts with an empty cache.
const MAX_CACHED_WORDS: usize = 1 << 15;
/// A noun that occurs less often than this may lack a frame by chance.
const MIN_ATTESTED_FREQUENCY: u32 = 20;

/// One sense of a predicate, or one slot of a noun.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub entry: Entry<'a>,
    pub sense: u32,
    /// P(frame | word), and its log.
    pub proportion: f32,
    pub prior: f32,
    /// By relation, an index among the entry's slots.
    slots: [u8; Relation::ALL.len()],
}

impl<'a> Frame<'a> {
    fn new(
        entry: Entry<'a>,
        sense: usize,
        proportion: f32,
        slots: impl IntoIterator<Item = (Relation, Slot<'a>)>,
    ) -> Self {
        let mut indices = [u8::MAX; Relation::ALL.len()];
        slots.into_iter().for_each(|(relation, slot)| indices[relation as usize] = slot.index as u8);
        Self { entry, sense: sense as u32, proportion, prior: proportion.ln(), slots: indices }
    }

    pub fn slot(&self, relation: Relation) -> Option<Slot<'a>> {
        self.entry.slot(self.slots[relation as usize].into())
    }
}

/// An index into a [`FrameCache`]. The default is a word that no file has.
#[derive(Clone, Copy, Default)]
pub struct WordId(u32);

#[derive(Default)]
pub struct Word {
    frames: Range<usize>,
    /// Occurrences in all the files.
    pub frequency: f32,
    /// The fill rate of a noun's slots, and its rate of any "A の" modifier; `None` if no file contains it.
    pub rates: Option<(f32, f32)>,
    /// The rate at which implicit links fill a noun's slots.
    pub implicit_rate: f32,
    /// Whether a file has enough occurrences of a noun to determine its slots.
    pub is_well_attested: bool,
}

pub struct FrameCache<'a> {
    files: &'a [Frames],
    /// By [`Kind`]. Keys are stored in the table itself, which saves a cache miss.
    ids: [HashMap<SmallVec<u8, 16>, WordId>; 2],
    words: Vec<Word>,
    frames: Vec<Frame<'a>>,
}

impl<'a> FrameCache<'a> {
    pub fn new(files: &'a [Frames]) -> Self {
        Self { files, ids: Default::default(), words: vec![Word::default()], frames: Vec::new() }
    }

    pub fn files(&self) -> &'a [Frames] {
        self.files
    }

    /// Bounds the memory of a stream. It may invalidate earlier ids.
    pub fn begin_document(&mut self) {
        if self.ids.iter().map(HashMap::len).sum::<usize>() > MAX_CACHED_WORDS {
            *self = Self::new(self.files);
        }
    }

    pub fn word(&self, id: WordId) -> &Word {
        &self.words[id.0 as usize]
    }

    pub fn frames(&self, id: WordId) -> &[Frame<'a>] {
        &self.frames[self.word(id).frames.clone()]
    }

    pub fn look_up(&mut self, kind: Kind, normalized_form: &str) -> Result<WordId, Error> {
        if normalized_form.is_empty() {
            return Ok(WordId::default());
        }
        if let Some(&id) = self.ids[kind as usize].get(normalized_form.as_bytes()) {
            return Ok(id);
        }
        let (mut word, first) = (Word::default(), self.frames.len());
        for file in self.files {
            match file.get(Headword { kind, word: normalized_form }).map_err(|error| file.add_path_context(error))? {
                Some(entry) if kind == Kind::Noun => self.add_noun(entry, &mut word),
                Some(entry) => self.add_predicate(entry),
                None => {}
            }
        }
        let id = WordId(self.words.len() as u32);
        self.words.push(Word { frames: first..self.frames.len(), ..word });
        self.ids[kind as usize].insert(normalized_form.as_bytes().into(), id);
        Ok(id)
    }

    fn add_noun(&mut self, entry: Entry<'a>, word: &mut Word) {
        let (fill_rate, modified_rate) = word.rates.unwrap_or_default();
        word.rates =
            Some((fill_rate.max(entry.all_slots().map(Slot::fill).sum()), modified_rate.max(entry.modified_rate())));
        word.implicit_rate = word.implicit_rate.max(entry.all_slots().map(Slot::implicit_rate).sum());
        word.frequency += entry.frequency() as f32;
        word.is_well_attested |= entry.frame_count() > 0 || entry.frequency() >= MIN_ATTESTED_FREQUENCY;
        let total: f32 = entry.all_slots().map(|slot| slot.total() as f32).sum();
        // Each slot of a noun is a way to fill its one ノ.
        self.frames.extend(entry.all_slots().map(|slot| {
            let sense =
                (0..entry.frame_count()).find(|&sense| entry.slots(sense).any(|member| member.index == slot.index));
            Frame::new(entry, sense.unwrap_or(0), slot.total() as f32 / total, [(Relation::No, slot)])
        }));
    }

    fn add_predicate(&mut self, entry: Entry<'a>) {
        self.frames.extend((0..entry.frame_count()).map(|sense| {
            let slots = entry.slots(sense).map(|slot| (slot.relation(), slot));
            Frame::new(entry, sense, entry.prior(sense).max(1e-6), slots)
        }));
    }
}
