//! Turns sentences into keys: each one's hash, then its observations.

use std::convert::Infallible;
use std::hint::select_unpredictable;

use renso_doc::{
    BasePhraseSummary, BasePhraseView, DependencyType, Document, Marker, MarkerSet, Pos, Relation, Script, Sentence,
};
use renso_frames::Classes;
use renso_input::Record;
use renso_parse::shallow::{self, MIN_ARC_PROBABILITY, ShallowParser};
use renso_parse::{Analyser, Given, Worker};
use xxhash_rust::xxh3::xxh3_64;

use crate::counts::KeyBuilder;
use crate::observation::Example;
use crate::sort::Counter;

/// Longer "sentences" are lists and tables. The bound also caps a key's length.
pub const MAX_MORPHEMES: usize = 400;
/// The shallow parser takes lines until they reach this size, at which its buffers still fit the processor's cache.
const LINE_GROUP_BYTES: usize = 1 << 10;
const NO_NOUN: usize = usize::MAX;

pub struct Miner<'a> {
    analyser: Worker<'a>,
    /// Replaces the analyser for raw text.
    shallow_parser: Option<shallow::Worker<'a>>,
    document: Document,
    summaries: Vec<BasePhraseSummary>,
    buffers: SentenceBuffers,
}

/// The outcomes of a batch's sentences.
#[derive(Default)]
pub struct SentenceCounts {
    pub mined: u64,
    /// Also counts lines without kana.
    pub not_japanese: u64,
    pub too_long: u64,
}

/// Scratch space for one sentence.
#[derive(Default)]
struct SentenceBuffers {
    text: String,
    /// In the order of the key.
    nouns: Vec<Noun>,
    /// For each base phrase, the index in `nouns` of its nearest dependent. One more item takes the unused links.
    nearest_dependents: Vec<usize>,
    word: String,
    builder: KeyBuilder,
}

struct Noun {
    base_phrase: usize,
    /// The index in `nouns` of the next farther dependent of the same parent, or [`NO_NOUN`].
    next_sibling: usize,
    classes: Classes,
    marker: Marker,
}

fn has_kana(text: &str) -> bool {
    text.chars().any(|c| matches!(c, 'ぁ'..='ゖ'))
}

impl<'a> Miner<'a> {
    pub fn new(analyser: &'a Analyser, shallow_parser: Option<&'a ShallowParser>) -> Self {
        let (document, summaries, buffers) = Default::default();
        Self {
            analyser: analyser.worker(),
            shallow_parser: shallow_parser.map(ShallowParser::worker),
            document,
            summaries,
            buffers,
        }
    }

    pub fn mine(&mut self, mut batch: Vec<Record>, counter: &mut Counter) -> SentenceCounts {
        let Self { analyser, shallow_parser, document, summaries, buffers } = self;
        let (mut counts, mut foreign_line_count) = (SentenceCounts::default(), 0);
        let mut observe = |(document, summaries): (&Document, &[BasePhraseSummary])| {
            for sentence in &document.sentences {
                if sentence.morphemes.len() > MAX_MORPHEMES {
                    counts.too_long += 1;
                    continue;
                }
                match buffers.observe(document, summaries, sentence) {
                    None => counts.not_japanese += 1,
                    Some(key) if key.len() > crate::sort::MAX_KEY_BYTES => counts.too_long += 1,
                    Some(key) => {
                        counter.push(key);
                        counts.mined += 1;
                    }
                }
            }
        };
        let mut lines = Vec::new();
        for Record { text, analysis, .. } in &mut batch {
            let Some(analysis) = analysis.take() else {
                // Lines are independent, so their distribution over records and files has no effect.
                for line in split_lines(text).flat_map(split_long_line) {
                    if has_kana(line) {
                        lines.push(line);
                    } else {
                        foreign_line_count += u64::from(!line.trim().is_empty());
                    }
                }
                continue;
            };
            let given = if analysis.has_phrases { Given::Syntax } else { Given::Morphemes };
            let analyze = |document: &mut Document| {
                observe(parse(analyser, document, given, summaries));
                Ok::<_, Infallible>(())
            };
            let Ok(()) = analysis.for_each_passage(&mut Document::new("", std::mem::take(text)), analyze, |_| Ok(()));
        }
        match shallow_parser {
            Some(shallow_parser) => group_lines(&lines).for_each(|group| observe(shallow_parser.parse_lines(group))),
            None => lines.into_iter().for_each(|line| {
                document.reset(line);
                observe(parse(analyser, document, Given::Text, summaries));
            }),
        }
        SentenceCounts { not_japanese: counts.not_japanese + foreign_line_count, ..counts }
    }
}

/// Leaves only the unambiguous arcs.
fn parse<'a>(
    analyser: &mut Worker,
    document: &'a mut Document,
    given: Given,
    summaries: &'a mut Vec<BasePhraseSummary>,
) -> (&'a Document, &'a [BasePhraseSummary]) {
    analyser.parse(document, given);
    let arcs = document.base_phrases.iter_mut().zip(analyser.arc_probabilities());
    arcs.filter(|(_, confidence)| **confidence < MIN_ARC_PROBABILITY).for_each(|(view, _)| view.parent = None);
    summaries.clear();
    summaries.extend((0..document.base_phrases.len()).map(|index| BasePhraseSummary::new(document, index)));
    (document, summaries)
}

fn group_lines<'a>(mut lines: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    std::iter::from_fn(move || {
        let mut byte_count = 0;
        let last = lines.iter().position(|line| {
            byte_count += line.len();
            byte_count >= LINE_GROUP_BYTES
        });
        lines.split_off(..last.map_or(lines.len(), |last| last + 1)).filter(|group| !group.is_empty())
    })
}

fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let (ends, mut start) = (memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]), 0);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Splits a long line after full stops, because analysis needs memory proportional to the text size.
fn split_long_line(mut line: &str) -> impl Iterator<Item = &str> {
    const MAX_PIECE_BYTES: usize = 1 << 15;
    std::iter::from_fn(move || {
        let max_length = line.floor_char_boundary(MAX_PIECE_BYTES);
        let stop = if max_length < line.len() { line[..max_length].rfind('。') } else { None };
        let piece;
        (piece, line) = line.split_at(stop.map_or(max_length, |index| index + '。'.len_utf8()));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// Whether a text has hiragana, and is at least a quarter Japanese.
pub fn is_prose(text: &str) -> bool {
    // A lower bound that is vectorised decides most texts. It counts the common kanji, and the hiragana up to み.
    let (mut char_count, mut common_count) = (0, 0);
    // The counts of a chunk fit in a byte, and its length is a multiple of the vector width.
    for bytes in text.as_bytes().chunks(224) {
        let is_common = |(&first, &second)| matches!(first, 0xe5..=0xe9) | ((first == 0xe3) & (second == 0x81u8));
        char_count += usize::from(bytes.iter().map(|byte| u8::from(byte & 0xc0 != 0x80)).sum::<u8>());
        common_count += usize::from(bytes.iter().zip(&bytes[1..]).map(|pair| u8::from(is_common(pair))).sum::<u8>());
    }
    let quarter = char_count.div_ceil(4);
    let is_japanese = |&c: &char| matches!(Script::of(c), Script::Hiragana | Script::Katakana | Script::Kanji);
    has_kana(text) && (common_count >= quarter || text.chars().filter(is_japanese).take(quarter).count() == quarter)
}

impl SentenceBuffers {
    /// Returns the sentence's key, unless it is not Japanese prose.
    #[inline(never)]
    fn observe(&mut self, document: &Document, summaries: &[BasePhraseSummary], sentence: &Sentence) -> Option<&[u8]> {
        self.text.clear();
        document.append_normalized_text(sentence.morphemes.clone(), &mut self.text);
        if !is_prose(&self.text) {
            return None;
        }
        self.builder.start_key(xxh3_64(self.text.as_bytes()));
        let (first, base_phrase_count) = (sentence.base_phrases.start, sentence.base_phrases.len());
        self.nouns.clear();
        self.nearest_dependents.clear();
        self.nearest_dependents.resize(base_phrase_count + 1, NO_NOUN);
        // The previous base phrase, if it is a noun inside a compound, and whether it depends on the current one.
        let (mut modifier, mut is_compounded) = (None::<BasePhraseView>, false);
        for index in sentence.base_phrases.clone() {
            let (summary, current) = (&summaries[index], &document.base_phrases[index]);
            let (view, nearest_dependent) = (summary.get_view(document, index), self.nearest_dependents[index - first]);
            let parent =
                select_unpredictable(current.dependency_type == DependencyType::Dependency, current.parent, None);
            let parent = parent.unwrap_or(index);
            if summary.is_nominal {
                let ends_compound = summary.ends_phrase && modifier.is_some_and(|modifier| modifier.joins(&view));
                let classes = self.observe_noun(&view, nearest_dependent, ends_compound, is_compounded);
                // A dependent without a case can only be a genitive, whose parent is in the next phrase.
                let is_read =
                    summary.marker.case().is_some() | (document.base_phrases[parent].phrase == current.phrase + 1);
                let slot = select_unpredictable(is_read, parent - first, base_phrase_count);
                let next_sibling = std::mem::replace(&mut self.nearest_dependents[slot], self.nouns.len());
                self.nouns.push(Noun { base_phrase: index, next_sibling, classes, marker: summary.marker });
            }
            self.word.clear();
            if summary.is_predicate && renso_frames::append_predicate_form(&view, &mut self.word) {
                self.observe_clause(document, nearest_dependent);
            }
            modifier = select_unpredictable(summary.is_nominal & !summary.ends_phrase, Some(view), None);
            is_compounded = summary.is_nominal & (summary.marker == Marker::Compound) & (parent == index + 1);
        }
        Some(self.builder.finish_key())
    }

    /// Returns the noun's classes.
    #[inline(always)]
    fn observe_noun(
        &mut self,
        view: &BasePhraseView,
        nearest_dependent: usize,
        ends_compound: bool,
        is_compounded: bool,
    ) -> Classes {
        let Self { nouns, word, builder, .. } = self;
        word.clear();
        let classes = renso_frames::append_classified_noun_form(view, word);
        builder.add_noun(Example { word, classes }, ends_compound, is_compounded);
        for (noun_index, _) in iter_dependents(nouns, nearest_dependent).filter(|(_, child)| is_genitive(child, view)) {
            builder.add_dependent(Relation::No, noun_index);
        }
        classes
    }

    /// The predicate's normalised form is in `word`.
    fn observe_clause(&mut self, document: &Document, nearest_dependent: usize) {
        self.builder.add_predicate(&self.word);
        let mut filled_markers = MarkerSet::default();
        for (noun_index, child) in iter_dependents(&self.nouns, nearest_dependent) {
            if let Some(case) = child.marker.case()
                && !filled_markers.contains(child.marker)
                && !is_adverbial(document, child)
            {
                filled_markers.insert(child.marker);
                self.builder.add_dependent(case, noun_index);
            }
        }
    }
}

/// Iterates over the noun at `index` and its farther siblings, with their indices.
fn iter_dependents(nouns: &[Noun], mut index: usize) -> impl Iterator<Item = (usize, &Noun)> {
    std::iter::from_fn(move || nouns.get(index).map(|noun| (std::mem::replace(&mut index, noun.next_sibling), noun)))
}

/// Whether the two, which are in adjacent phrases, form "A の B": with a plain の and no case particle before it.
fn is_genitive(a: &Noun, b: &BasePhraseView) -> bool {
    let document = b.document;
    if a.marker.case().is_some() {
        return false;
    }
    let a = document.base_phrase_view(a.base_phrase);
    let mut particles = a.function_words.iter().filter(|word| word.tag.pos != Pos::ClosingBracket);
    particles.next().is_some_and(|word| &document[word.surface] == "の")
        && particles.next().is_none()
        && [&a, b].iter().all(|noun| noun.head().tag.pos != Pos::FormalNoun)
}

/// ために and 三時に are not arguments.
fn is_adverbial(document: &Document, noun: &Noun) -> bool {
    matches!(noun.marker, Marker::Ni | Marker::De)
        && (noun.classes.intersects(crate::nominal::TIME)
            || document.head(noun.base_phrase).tag.pos == Pos::AdverbialNoun)
}
