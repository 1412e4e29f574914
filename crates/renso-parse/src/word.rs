//! A sentence's morphemes as feature values.

use std::ops::Range;

use renso_doc::{Document, Pos, Script};
use renso_learn::{combine_hashes, hash};

#[derive(Clone, Copy, Default)]
pub struct WordFeatures {
    pub morpheme: usize,
    pub lemma: u32,
    pub pos: u32,
    /// The part of speech with the inflected form.
    pub form: u32,
    pub categories: u32,
    pub first: u32,
    pub last: u32,
    /// The first two and the last two characters.
    pub prefix_bigram: u32,
    pub suffix_bigram: u32,
    /// The scripts at both ends, and the length.
    pub shape: u32,
}

#[derive(Default)]
pub struct SentenceWords {
    /// Excludes white space, which is a morpheme in gold files but not in the analyser's output.
    pub items: Vec<WordFeatures>,
    padding: WordFeatures,
}

impl SentenceWords {
    pub fn load(&mut self, document: &Document, morphemes: Range<usize>) {
        self.items.clear();
        for (index, morpheme) in morphemes.clone().zip(&document.morphemes[morphemes]) {
            let (surface, tag) = (&document[morpheme.surface], morpheme.tag);
            if tag.pos == Pos::Blank {
                continue;
            }
            let (mut forward, mut backward) = (surface.chars(), surface.chars().rev());
            let [first, last] = [forward.next(), backward.next()].map(Option::unwrap_or_default);
            self.items.push(WordFeatures {
                morpheme: index,
                lemma: hash(if tag.conjugation == 0 { surface } else { &document[morpheme.lemma] }),
                pos: tag.pos as u32 + 1,
                form: (tag.pos as u32 + 1) << 8 | u32::from(tag.form),
                categories: morpheme.categories.0,
                first: first.into(),
                last: last.into(),
                prefix_bigram: combine_hashes(first.into(), forward.next().map_or(0, u32::from)),
                suffix_bigram: combine_hashes(last.into(), backward.next().map_or(0, u32::from)),
                shape: (Script::of(first) as u32) << 8
                    | (Script::of(last) as u32) << 4
                    | (surface.len() / 3).min(7) as u32,
            });
        }
    }

    /// Returns the words from `index - 2` to `index + 2`, with padding outside the sentence.
    #[inline]
    pub fn get_window(&self, index: usize) -> [&WordFeatures; 5] {
        [0, 1, 2, 3, 4].map(|offset| self.items.get((index + offset).wrapping_sub(2)).unwrap_or(&self.padding))
    }
}
