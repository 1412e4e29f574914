//! Mining with a resolver whose links the test supplies.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use renso_build::{Error, LinkResolver, Observer, Options, Resolution, ResolveDocument};
use renso_doc::{Link, Referent, Relation};
use renso_frames::report::Listing;
use renso_frames::{Frames, Headword, Kind};
use renso_parse::{Analyser, Given};

const PROBABILITY: f32 = 0.6;

/// Links the ノ of 電池 and the ヲ of 直す to the first base phrase of their document.
struct FirstPhraseResolver {
    analyser: Analyser,
    document_count: AtomicUsize,
}

impl LinkResolver for FirstPhraseResolver {
    fn get_fingerprint(&self) -> String {
        "first phrase".into()
    }

    fn create_worker(&self) -> ResolveDocument<'_> {
        let mut worker = self.analyser.worker();
        Box::new(move |document, on_passage| {
            self.document_count.fetch_add(1, Ordering::Relaxed);
            worker.parse(document, Given::Text);
            let create_link = |anaphor| {
                let relation = match &document[document.head(anaphor).lemma] {
                    "電池" => Relation::No,
                    "直す" => Relation::Wo,
                    _ => return None,
                };
                Some(Link::new(anaphor, relation, Referent::Phrase(0), PROBABILITY))
            };
            document.links = (1..document.base_phrases.len()).filter_map(create_link).collect();
            on_passage(&(&*document).into());
            Ok(())
        })
    }
}

struct SilentObserver;

impl Observer for SilentObserver {
    fn warn(&self, _message: &str) {}
}

struct Fixture {
    directory: tempfile::TempDir,
    resolver: Arc<FirstPhraseResolver>,
}

impl Fixture {
    fn new() -> Self {
        let resolver = FirstPhraseResolver { analyser: Analyser::bundled().unwrap(), document_count: 0.into() };
        Self { directory: tempfile::tempdir().unwrap(), resolver: Arc::new(resolver) }
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.directory.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    fn create_options(&self, fraction: Option<f32>) -> Options {
        let resolution = fraction.map(|fraction| Resolution::new(self.resolver.clone(), fraction).unwrap());
        Options { resolution, ..Options::default() }
    }

    fn mine(&self, input: PathBuf, fraction: f32) -> PathBuf {
        let (output, options) = (input.with_extension("counts"), self.create_options(Some(fraction)));
        renso_build::mine(&[input], &output, &self.resolver.analyser, &options, &SilentObserver).unwrap();
        output
    }

    fn try_build(&self, inputs: &[PathBuf], output: &Path, fraction: Option<f32>) -> Result<Frames, Error> {
        renso_build::build(inputs, output, &self.resolver.analyser, &self.create_options(fraction), &SilentObserver)?;
        Ok(Frames::open(output).unwrap())
    }

    fn build(&self, inputs: &[PathBuf], fraction: Option<f32>) -> Frames {
        self.try_build(inputs, &self.directory.path().join(format!("{}.frames", fastrand::u64(..))), fraction).unwrap()
    }
}

/// A document of two lines, whose second line has no overt ノ of 電池 and no overt ヲ of 直す.
fn create_document(number: usize) -> String {
    format!("時計が{number}回止まった。\n電池を{number}個買って、兄が直した。\n\n")
}

fn create_corpus(document_count: usize) -> String {
    (0..document_count).map(create_document).collect()
}

fn get_listing<'a>(frames: &'a Frames, kind: Kind, word: &str) -> Listing<'a> {
    frames.get(Headword { kind, word }).unwrap().unwrap().into()
}

fn export_frames(frames: &Frames) -> String {
    let entries = frames.entries().map(|entry| Listing::from(entry.unwrap()).to_string());
    entries.chain([frames.summary().resolved_sentences.to_string()]).collect()
}

#[test]
fn implicit_links_create_a_slot_by_their_probability() {
    let fixture = Fixture::new();
    let corpus = [fixture.write("a.txt", &create_corpus(200))];
    assert!(get_listing(&fixture.build(&corpus, None), Kind::Noun, "電池").frames.is_empty());

    let frames = fixture.build(&corpus, Some(1.0));
    assert_eq!((frames.summary().distinct_sentences, frames.summary().resolved_sentences), (400, 400));
    let slot = &get_listing(&frames, Kind::Noun, "電池").frames[0].slots[0];
    assert_eq!((&slot.examples[..], slot.fill), (&[("時計", 120)][..], 0.0));
    assert!((PROBABILITY - 0.06..=PROBABILITY).contains(&slot.implicit), "{}", slot.implicit);
}

#[test]
fn implicit_links_add_to_the_case_of_a_predicate() {
    let fixture = Fixture::new();
    let overt: String = (0..200).map(|number| format!("{number}日に机を直した。\n\n")).collect();
    let corpus = [fixture.write("a.txt", &create_corpus(200)), fixture.write("b.txt", &overt)];
    let frames = fixture.build(&corpus, Some(1.0));
    let listing = get_listing(&frames, Kind::Predicate, "直す");
    let slots = listing.frames.iter().flat_map(|frame| &frame.slots);
    let examples: Vec<_> = slots.filter(|slot| slot.relation == "ヲ").flat_map(|slot| &slot.examples).collect();
    assert!(examples.contains(&&("時計", 120)) && examples.contains(&&("机", 200)), "{examples:?}");
}

#[test]
fn noun_that_the_resolver_leaves_unfilled_loses_its_slot() {
    let fixture = Fixture::new();
    let text: String = (0..400)
        .map(|number| format!("{}犬が{number}回鳴いた。\n\n", if number % 16 == 0 { "私の" } else { "" }))
        .collect();
    let corpus = [fixture.write("a.txt", &text)];
    let frame_counts =
        [None, Some(1.0)].map(|fraction| get_listing(&fixture.build(&corpus, fraction), Kind::Noun, "犬").frames.len());
    assert_eq!(frame_counts, [1, 0]);
}

#[test]
fn sample_does_not_depend_on_shards_or_duplicates() {
    let (fixture, mut random) = (Fixture::new(), fastrand::Rng::with_seed(1));
    let expected = fixture.build(&[fixture.write("all.txt", &create_corpus(100))], Some(0.5));
    assert!((60..140).contains(&expected.summary().resolved_sentences));
    for _ in 0..3 {
        let mut texts = [const { String::new() }; 3];
        for number in 0..100 {
            (0..random.usize(1..3)).for_each(|_| texts[random.usize(..3)] += &create_document(number));
        }
        let mine_shard = |(text, index): (&String, u8)| fixture.mine(fixture.write(&format!("{index}.txt"), text), 0.5);
        let shards: Vec<_> = texts.iter().zip(0..).map(mine_shard).collect();
        assert_eq!(export_frames(&fixture.build(&shards, None)), export_frames(&expected));
    }
}

#[test]
fn resumes_only_with_the_same_fraction() {
    for (fraction, expected_document_count) in [(1.0, 1), (0.999_999, 21)] {
        let fixture = Fixture::new();
        // Large enough to be a checkpoint by itself.
        let text = create_corpus(20) + &"\n".repeat(1 << 18);
        let inputs = [fixture.write("a.txt", &text), fixture.directory.path().join("b.txt")];
        let output = fixture.directory.path().join("a.frames");
        assert!(matches!(fixture.try_build(&inputs, &output, Some(1.0)), Err(Error::Inputs(1))));

        fixture.write("b.txt", &create_document(20));
        fixture.resolver.document_count.store(0, Ordering::Relaxed);
        let frames = fixture.try_build(&inputs, &output, Some(fraction)).unwrap();
        assert_eq!(fixture.resolver.document_count.load(Ordering::Relaxed), expected_document_count);
        assert_eq!(frames.summary().resolved_sentences, 42);
    }
}

#[test]
fn text_without_blank_lines_is_split_into_documents() {
    let fixture = Fixture::new();
    let frames = fixture.build(&[fixture.write("a.txt", &create_corpus(600).replace("\n\n", "\n"))], Some(1.0));
    assert_eq!(frames.summary().resolved_sentences, 1200);
    assert_eq!(fixture.resolver.document_count.load(Ordering::Relaxed), 3);
}

#[test]
fn rejects_fraction_outside_its_range() {
    for fraction in [0.0, -0.5, 1.5, f32::NAN] {
        assert!(matches!(Resolution::validate_fraction(fraction), Err(Error::InvalidFraction(_))));
    }
}
