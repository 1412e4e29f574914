//! A long text is resolved one passage at a time, with the same output as in one piece.

mod common;

use std::sync::atomic::{AtomicUsize, Ordering};

use common::invariants::{RESOLVER, check_outputs, resolve_document};
use common::{SAMPLE, TestDirectory, assert_link, format_links};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use renso::{Document, Engine, Given, Settings, csv, events, html, json, knp, tree};
use renso_parse::MAX_PASSAGE_BYTES;

/// White space costs little to analyse, so it makes a text long.
fn join_with_gap(sentences: &[&str], gap: usize) -> String {
    sentences.join(&format!("\n{}\n", " ".repeat(gap)))
}

fn write_to_string(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn get_sentences() -> Vec<&'static str> {
    let extra_lines = ["田中さんは京都で古い家を買った。", "その家は広い。", "この屋根は白い。", "田中さんは喜んだ。"];
    SAMPLE.lines().filter(|line| line.ends_with('。')).take(12).chain(extra_lines).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The hybrid engine has its own test, because its encoder's windows end at a passage boundary.
    #[test]
    fn passage_boundary_changes_no_generative_link(sentences in Just(get_sentences()).prop_shuffle(), passage_boundary in 1..16usize, alpha in 0.5..=1f32) {
        let settings = Settings { alpha, explain: true, ..Settings::new(Engine::Generative) };
        let [one_passage, two_passages] = [0, MAX_PASSAGE_BYTES].map(|gap| {
            let mut document = Document::new("d", join_with_gap(&[&sentences[..passage_boundary].concat(), &sentences[passage_boundary..].concat()], gap));
            RESOLVER.worker().resolve(&mut document, Given::Text, settings).unwrap();
            (document.links, document.demonstratives, document.salience, document.named_entities, document.base_phrases)
        });
        prop_assert_eq!(one_passage, two_passages);
    }

    /// The first passage has the links of its text alone, and the boundary does not change the analysis.
    #[test]
    fn passage_boundary_changes_no_earlier_hybrid_link(sentences in Just(get_sentences()).prop_shuffle(), passage_boundary in 1..16usize) {
        let parts = [sentences[..passage_boundary].concat(), sentences[passage_boundary..].concat()];
        let join_parts = |gap| join_with_gap(&[&parts[0], &parts[1]], gap);
        let [first_part, one_passage, two_passages] = [parts[0].clone(), join_parts(0), join_parts(MAX_PASSAGE_BYTES)].map(|text| {
            let mut document = Document::new("d", text);
            RESOLVER.worker().resolve(&mut document, Given::Text, Settings::new(Engine::Hybrid)).unwrap();
            document
        });
        let link_count = two_passages.links.partition_point(|link| link.anaphor < first_part.base_phrases.len());
        prop_assert_eq!(&two_passages.links[..link_count], &first_part.links[..]);
        prop_assert_eq!(one_passage.base_phrases, two_passages.base_phrases);
        prop_assert_eq!(one_passage.named_entities, two_passages.named_entities);
    }

    #[test]
    fn output_invariants_hold_across_passages(
        sentences in Just(get_sentences()).prop_shuffle(),
        gap in MAX_PASSAGE_BYTES / 10..MAX_PASSAGE_BYTES / 3,
        engine in prop::sample::select(Engine::ALL.to_vec()),
    ) {
        check_outputs(&resolve_document(Document::new("d", join_with_gap(&sentences, gap)), Given::Text, engine));
    }
}

#[test]
fn streamed_output_equals_library_output() {
    let (directory, text) = (
        TestDirectory::new(),
        " ".repeat(MAX_PASSAGE_BYTES) + &join_with_gap(&get_sentences().repeat(2), MAX_PASSAGE_BYTES / 7),
    );
    let mut document = Document::new("stdin", &text);
    let settings = Settings { explain: true, min_probability: 0.4, ..Settings::new(Engine::Hybrid) };
    RESOLVER.worker().resolve(&mut document, Given::Text, settings).unwrap();
    let run = |flags: &[&str]| {
        directory.run_with_input(&[&["resolve", "--min-probability", "0.4"], flags].concat(), text.as_bytes())
    };
    assert!(run(&["--explain", "--format", "json"]) == write_to_string(|out| json::write(&document, "stdin", out)));
    assert_eq!(run(&["--explain"]), write_to_string(|out| tree::write(&document, out)));
    assert_eq!(run(&["--format", "knp"]), write_to_string(|out| knp::write(&document, &knp::name("stdin", ""), out)));
    assert_eq!(run(&["--format", "events"]), write_to_string(|out| events::write(&document, "stdin", out)));
    let no_fields: &[&str] = &[];
    let table =
        write_to_string(|out| csv::write_header(no_fields, out).and_then(|()| csv::write(&document, no_fields, out)));
    assert_eq!(run(&["--format", "csv"]), table);
    let page = [html::HEAD, &write_to_string(|out| html::write(&document, &[], out)), html::TAIL].concat();
    assert_eq!(run(&["--format", "html"]), page);
    assert!(
        directory.run_with_input(&["resolve", "--format", "filled", "--min-probability", "1"], text.as_bytes())
            == text + "\n"
    );
}

#[test]
fn long_text_is_resolved_alike_on_any_number_of_threads() {
    // The first passage is longer than the warm-up of the second.
    let text = get_sentences().repeat(12).concat() + &join_with_gap(&get_sentences(), MAX_PASSAGE_BYTES / 4);
    for engine in [Engine::Generative, Engine::Hybrid] {
        let resolve = |thread_budget: &(dyn Fn() -> usize + Sync)| {
            let mut document = Document::new("d", &text).with_topic("家");
            let settings = Settings { explain: true, ..Settings::new(engine) };
            RESOLVER.worker().with_thread_budget(thread_budget).resolve(&mut document, Given::Text, settings).unwrap();
            document
        };
        let (expected, call_count) = (resolve(&|| 1), AtomicUsize::new(0));
        assert!(expected.base_phrases.len() > 600 && expected.salience.len() == expected.sentences.len());
        assert!(resolve(&|| 3) == expected);
        assert!(resolve(&|| [1, 2, 1, 1][call_count.fetch_add(1, Ordering::Relaxed) % 4]) == expected);
    }
}

#[test]
fn links_cross_a_passage_boundary() {
    let (directory, text) =
        (TestDirectory::new(), join_with_gap(&["古い家を買った。", "屋根は白い。"], MAX_PASSAGE_BYTES));
    assert_link(&directory.resolve(&text, &[]), "屋根 ノ 家");
    assert!(
        directory
            .run_with_input(&["resolve", "--format", "filled"], text.as_bytes())
            .ends_with("\n（家の）屋根は白い。\n")
    );
    assert!(directory.run_with_input(&["kwja"], text.as_bytes()).contains("<rel type=\"ノ\" target=\"家\""));
}

#[test]
fn min_probability_changes_no_remaining_link() {
    let (directory, text) = (TestDirectory::new(), join_with_gap(&get_sentences().repeat(2), MAX_PASSAGE_BYTES / 5));
    let (mut all, mut filtered) =
        (directory.resolve(&text, &[]), directory.resolve(&text, &["--min-probability", "0.9005"]));
    all["links"].as_array_mut().unwrap().retain(|link| link["probability"].as_f64() > Some(0.9005));
    assert!(!format_links(&filtered).is_empty());
    // A referent's name follows only the remaining coreference links.
    for link in [&mut all, &mut filtered].into_iter().flat_map(|record| record["links"].as_array_mut().unwrap()) {
        link["referent"].take();
    }
    assert_eq!(all["links"], filtered["links"]);
}

#[test]
fn retains_at_most_two_passages() {
    let (mut document, mut sentence_counts) =
        (Document::new("d", join_with_gap(&["家を見た。"; 12], MAX_PASSAGE_BYTES / 2)), Vec::new());
    let settings = Settings { alpha: 1.0, ..Settings::new(Engine::Hybrid) };
    let count = |passage: &renso::Passage| {
        sentence_counts.push(passage.document.sentences.len());
        Ok::<_, renso::Error>(())
    };
    RESOLVER.worker().resolve_passages(&mut document, Given::Text, settings, count).unwrap();
    assert!(
        sentence_counts.len() >= 6 && sentence_counts.iter().all(|&sentences| sentences <= 4),
        "{sentence_counts:?}"
    );
}
