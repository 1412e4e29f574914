//! A shallow parser for mining, distilled from the full analyser.
//!
//! Words come from longest-match patterns, as in Jagger (Yoshinaga 2023), and phrase boundaries from a table. It finds
//! only the unambiguous dependencies of nouns, and no readings.

pub(crate) mod arcs;
pub(crate) mod patterns;
pub(crate) mod phrases;
pub(crate) mod trie;
pub(crate) mod vocabulary;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub use arcs::MIN_ARC_PROBABILITY;
use renso_doc::{BasePhraseSummary, Document, NormalizedChar, Script, StringRef, append_normalized_chars};
use renso_learn::Network;
use renso_store::{Error, Format};

use self::patterns::{Patterns, Token, Tokeniser};
use self::phrases::Chunker;
use self::vocabulary::Vocabulary;
use crate::sentence;
use crate::user_dictionary::{UserDictionary, segment_sentence};

const FORMAT: Format = Format { kind: "shallow parser model", magic: *b"renso-skim\0\0", version: 2 };

/// The learned parameters of the shallow parser.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct Model {
    /// The fingerprint of the analyser that the model is distilled from.
    pub(crate) teacher_fingerprint: u64,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) patterns: Patterns,
    /// The boundary label for each pair of word classes, packed.
    pub(crate) boundary_labels: Vec<u8>,
    pub(crate) arcs: Network,
}

impl Model {
    /// Writes the model to `path`.
    pub fn save(&self, path: &Path) -> std::io::Result<()> {
        FORMAT.save(self, path)
    }
}

/// An immutable shallow parser, which threads can share. Each thread has its own [`Worker`].
pub struct ShallowParser {
    model: &'static ArchivedModel,
    user_dictionary: Option<Arc<UserDictionary>>,
}

impl ShallowParser {
    /// Returns the parser that is compiled into the program.
    pub fn bundled() -> Result<Self, Error> {
        let model = renso_store::static_root!(FORMAT, ArchivedModel, renso_store::bundled!("skimmer.model"))?;
        Ok(Self { model, user_dictionary: None })
    }

    /// Uses the same user dictionary as `analyser`.
    pub fn with_user_dictionary_of(self, analyser: &crate::Analyser) -> Self {
        Self { user_dictionary: analyser.user_dictionary.clone(), ..self }
    }

    /// Returns whether the model was trained on the output of `analyser`.
    pub fn is_distilled_from(&self, analyser: &crate::Analyser) -> bool {
        self.model.teacher_fingerprint == analyser.fingerprint()
    }

    /// Creates a worker for one thread.
    pub fn worker(&self) -> Worker<'_> {
        let mut document = Document::default();
        let vocabulary_strings = self.model.vocabulary.store_strings(&mut document);
        let tokeniser = Tokeniser::new(&self.model.patterns);
        Worker {
            model: self.model,
            user_dictionary: self.user_dictionary.as_deref(),
            tokeniser,
            document,
            vocabulary_strings,
            scratch: Scratch::default(),
        }
    }
}

/// A shallow parser with scratch buffers. Its results do not depend on earlier documents.
pub struct Worker<'a> {
    model: &'a ArchivedModel,
    user_dictionary: Option<&'a UserDictionary>,
    tokeniser: Tokeniser<'a>,
    /// Retains the vocabulary's strings between texts, so that morphemes can refer to them without copying.
    document: Document,
    vocabulary_strings: StringRef,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    chars: Vec<NormalizedChar>,
    sentences: Vec<Range<usize>>,
    line_sentences: Vec<Range<usize>>,
    /// One for each morpheme of the pending sentence.
    tokens: Vec<Token>,
    sentence_text: SentenceText,
    /// The class of each morpheme.
    classes: Vec<u16>,
    chunker: Chunker,
    summaries: Vec<BasePhraseSummary>,
    arc_classifier: arcs::ArcClassifier,
}

impl Worker<'_> {
    /// Parses `text`. The next call overwrites the result.
    pub fn parse(&mut self, text: &str) -> &Document {
        self.parse_lines(&[text]).0
    }

    /// Parses each of `lines` independently, into one document with a summary of each base phrase.
    ///
    /// A kilobyte or two at a time is faster than short lines one by one.
    pub fn parse_lines(&mut self, lines: &[&str]) -> (&Document, &[BasePhraseSummary]) {
        let Self { user_dictionary, tokeniser, document, vocabulary_strings, scratch, .. } = self;
        let Scratch { chars, sentences, line_sentences, classes, summaries, .. } = scratch;
        document.reset_retaining("", *vocabulary_strings);
        chars.clear();
        sentences.clear();
        classes.clear();
        summaries.clear();
        for line in lines {
            let (byte_offset, first) = (document.text.len(), chars.len());
            document.text.push_str(line);
            append_normalized_chars(&document.text, byte_offset, chars);
            sentence::split(&chars[first..], line_sentences);
            user_dictionary.inspect(|dictionary| dictionary.join_sentences(&chars[first..], line_sentences));
            sentences.extend(line_sentences.iter().map(|sentence| first + sentence.start..first + sentence.end));
        }
        tokeniser.clear_patterns();
        let mut offset = tokeniser.find_patterns(sentences.iter().map(|sentence| &chars[sentence.clone()]));
        for index in 0..sentences.len() {
            let sentence = self.scratch.sentences[index].clone();
            self.add_morphemes(sentence.clone(), offset);
            self.add_syntax();
            offset += sentence.len() + 1;
        }
        (&self.document, &self.scratch.summaries)
    }

    /// Each step is a separate loop, so that its cache misses overlap.
    #[inline(never)]
    fn add_morphemes(&mut self, sentence: Range<usize>, offset: usize) {
        let Self { model, user_dictionary, tokeniser, document, vocabulary_strings, scratch } = self;
        let Scratch { chars, tokens, sentence_text, classes, .. } = scratch;
        let mut known_offset = Some(offset);
        segment_sentence(*user_dictionary, &chars[sentence], document, |chars, document| {
            // A second call has the characters that the user dictionary substituted.
            let offset = known_offset.take().unwrap_or_else(|| tokeniser.find_patterns([chars]));
            tokens.clear();
            tokeniser.tokenise(chars, offset, |token| {
                model.vocabulary.prefetch(token.word);
                tokens.push(token);
            });
            let text = document.store_string(sentence_text.encode(chars));
            classes.truncate(document.morphemes.len());
            classes.extend(tokens.iter().map(|token| model.vocabulary.get_class(token.word)));
            let (mut morphemes, offsets) = (std::mem::take(&mut document.morphemes), &sentence_text.offsets[..]);
            morphemes.extend(tokens.iter().map(|token| {
                let (start, end) = (token.start as usize, token.end as usize);
                let (span, surface) =
                    (chars[start].start..chars[end - 1].end, text.slice(offsets[start]..offsets[end]));
                model.vocabulary.create_morpheme(token.word, span, surface, *vocabulary_strings, document)
            }));
            document.morphemes = morphemes;
        });
    }

    /// Completes the pending sentence, which has only morphemes.
    fn add_syntax(&mut self) {
        let Self { model, document, scratch, .. } = self;
        let Scratch { tokens, classes, chunker, summaries, arc_classifier, .. } = scratch;
        chunker.add_phrases(&model.boundary_labels, tokens, &classes[classes.len() - tokens.len()..], document);
        chunker.append_summaries(document, summaries);
        let sentence = document.pending_sentence();
        arc_classifier.add_arcs(&model.arcs, document, sentence.base_phrases.clone(), summaries, classes);
        document.sentences.push(sentence);
    }
}

/// The UTF-8 of a sentence's non-blank characters. Both buffers may be longer than the sentence needs.
#[derive(Default)]
struct SentenceText {
    bytes: Vec<u8>,
    /// The byte offset of each character and of the end.
    offsets: Vec<usize>,
}

impl SentenceText {
    /// Encoding into a slice and validating it is several times faster than `String::push`.
    #[inline(never)]
    fn encode(&mut self, chars: &[NormalizedChar]) -> &str {
        self.bytes.resize(self.bytes.len().max(chars.len() * char::MAX_LEN_UTF8), 0);
        self.offsets.resize(self.offsets.len().max(chars.len() + 1), 0);
        let (bytes, mut end) = (&mut self.bytes[..], 0);
        for (item, offset) in chars.iter().zip(&mut self.offsets[1..]) {
            if item.script != Script::Blank {
                end += item.char.encode_utf8(&mut bytes[end..end + char::MAX_LEN_UTF8]).len();
            }
            *offset = end;
        }
        simdutf8::basic::from_utf8(&bytes[..end]).expect("the bytes are encoded characters")
    }
}

#[cfg(test)]
mod tests {
    use renso_doc::Pos;

    use super::*;
    use crate::{Analyser, Given};

    fn parse_text(text: &str) -> Document {
        ShallowParser::bundled().unwrap().worker().parse(text).clone()
    }

    fn get_surfaces(document: &Document) -> Vec<&str> {
        document.morphemes.iter().map(|word| &document[word.surface]).collect()
    }

    /// Otherwise mining would silently use the full analyser.
    #[test]
    fn is_distilled_from_bundled_analyser() {
        assert!(ShallowParser::bundled().unwrap().is_distilled_from(&Analyser::bundled().unwrap()));
    }

    #[test]
    fn agrees_with_analyser_on_simple_prose() {
        let mut parsed = Document::new("", "古い家の屋根を妹が直した。雨は降らなかった。");
        Analyser::bundled().unwrap().worker().parse(&mut parsed, Given::Text);
        let document = parse_text(&parsed.text);
        assert_eq!(get_surfaces(&document), get_surfaces(&parsed));
        let arcs = document
            .base_phrases
            .iter()
            .enumerate()
            .filter_map(|(index, base_phrase)| Some((index, base_phrase.parent?)));
        assert_eq!(arcs.collect::<Vec<_>>(), [(1, 2), (2, 4), (3, 4)]);
        assert_eq!(&document[document.head(4).lemma], "直す");
    }

    #[test]
    fn numbers_and_unknown_foreign_words_are_not_split() {
        let document = parse_text("ガスポルニャの XQZW を 48,213 個");
        assert_eq!(get_surfaces(&document), ["ガスポルニャ", "の", "ＸＱＺＷ", "を", "４８，２１３", "個"]);
        assert_eq!(document.morphemes[4].tag.pos, Pos::Numeral);
        assert_eq!(document.source(2..3), "XQZW");
    }

    #[test]
    fn lines_are_parsed_independently() {
        let (parser, lines) =
            (ShallowParser::bundled().unwrap(), ["兄は「古い自転", "車の鍵だ．」と言った", "\u{3099}a.", "1"]);
        let mut worker = parser.worker();
        let (document, summaries) = worker.parse_lines(&lines);
        let separate = lines.map(parse_text);
        assert_eq!(get_surfaces(document), Vec::from_iter(separate.iter().flat_map(get_surfaces)));
        assert_eq!(summaries.len(), separate.iter().map(|line| line.base_phrases.len()).sum::<usize>());
    }

    #[test]
    fn cached_summaries_equal_computed_ones() {
        let (parser, mut rng) = (ShallowParser::bundled().unwrap(), fastrand::Rng::with_seed(1));
        let words =
            "家 お 三 個 さん 直す 高い する れる だ です さ こと が を に の は から まで へ 、 。 「 」 ・ 🍣";
        let (mut worker, words) = (parser.worker(), Vec::from_iter(words.split(' ')));
        for _ in 0..3000 {
            let text: String = (0..12).map(|_| words[rng.usize(..words.len())]).collect();
            let (document, summaries) = worker.parse_lines(&[&text]);
            let expected = (0..document.base_phrases.len()).map(|index| BasePhraseSummary::new(document, index));
            assert_eq!(summaries, Vec::from_iter(expected), "{text}");
        }
    }

    #[test]
    fn words_cover_random_text() {
        let (parser, mut rng) = (ShallowParser::bundled().unwrap(), fastrand::Rng::with_seed(1));
        let (mut worker, alphabet) =
            (parser.worker(), Vec::from_iter("家のをは十1,.aガスーﾞ㌔𠮷「」。 \0\n\u{3099}".chars()));
        for _ in 0..3000 {
            let text: String = (0..rng.usize(..24)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            let expected = renso_doc::normalized(&text).replace(|c| Script::of(c) == Script::Blank, "");
            assert_eq!(get_surfaces(worker.parse(&text)).concat(), expected, "{text:?}");
        }
    }
}
