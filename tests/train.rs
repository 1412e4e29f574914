//! `renso train` on partial corrections.

mod common;

use common::{TestDirectory, assert_contains_all, assert_link, format_links, get_repository_path};
use serde_json::{Value, json};

/// The span of the last occurrence of `word`.
fn find_span(text: &str, word: &str) -> Value {
    let start = text[..text.rfind(word).unwrap()].chars().count();
    json!({ "start": start, "end": start + word.chars().count(), "text": word })
}

/// Creates a record from links such as `屋根 ノ 家`. A referent that is not in `text` is an exophor, and `-` is none.
fn create_record(text: &str, links: &[&str]) -> Value {
    let create_link = |link: &&str| {
        let [anaphor, relation, referent] = link.split(' ').collect::<Vec<_>>()[..] else { panic!("{link}") };
        let antecedent = text.contains(referent).then(|| find_span(text, referent));
        let exophor = (antecedent.is_none() && referent != "-").then_some(referent);
        json!({ "relation": relation, "anaphor": find_span(text, anaphor), "antecedent": antecedent, "exophor": exophor })
    };
    json!({ "text": text, "links": links.iter().map(create_link).collect::<Vec<_>>() })
}

/// Trains the directory `output`, and returns the report.
fn train_model(directory: &TestDirectory, records: &[Value], output: &str, arguments: &[&str]) -> Value {
    directory.write("corrections.jsonl", records.iter().map(|record| format!("{record}\n")).collect::<String>());
    directory.run_json(&[&["train", "corrections.jsonl", "-o", output], arguments].concat())
}

fn has_slot(document: &Value, slot: &str) -> bool {
    format_links(document).iter().any(|link| link.starts_with(slot))
}

#[test]
fn corrected_slots_are_reproduced_and_other_text_is_unchanged() {
    let directory = TestDirectory::new();
    let (house, rain) = ("古い家を買った。屋根は白い。", "🍣店で傘を買った。昨日は雨が降った。");
    let records = [create_record(house, &["屋根 ノ -", "買った ガ 読者"]), create_record(rain, &["雨 ノ 傘"])];
    let report = train_model(&directory, &records, "model", &[]);
    let counts = ["slot_count", "correct_before", "correct_held_out", "correct_after"].map(|key| &report[key]);
    assert_eq!(counts, [3, 0, 0, 3]);
    assert!(report["changed_link_count"].as_u64().unwrap() * 100 < report["sample_link_count"].as_u64().unwrap());
    for size in ["tiny", "large"] {
        let document = directory.resolve(house, &["--model", "model", "--model-size", size]);
        assert_link(&document, "買った ガ 読者");
        assert!(!has_slot(&document, "屋根 ノ"));
    }
    let document = directory.resolve(rain, &["--model", "model", "--explain"]);
    assert_link(&document, "雨 ノ 傘");
    assert!(document.to_string().contains("\"correction\":"));
    let other_text = "新しい本を借りた。表紙は赤い。";
    assert_eq!(directory.resolve(other_text, &["--model", "model"]), directory.resolve(other_text, &[]));
    // Mining takes only the analyser from the directory, which has none of its own.
    directory.run_success(&["mine", &get_repository_path("corpora/sample.txt"), "-o", "a.counts", "--model", "model"]);
    assert_contains_all(&directory.run_failure(&["mine", "-o", "b.counts", "--model", "absent"]), &["absent"]);

    // A later correction replaces an earlier one, and the others remain.
    let report = train_model(&directory, &[create_record(house, &["屋根 ノ 家"])], "later", &["--model", "model"]);
    assert!(report["correct_held_out"].is_null());
    let document = directory.resolve(house, &["--model", "later"]);
    ["屋根 ノ 家", "買った ガ 読者"].into_iter().for_each(|link| assert_link(&document, link));
}

#[test]
fn repeated_corrections_of_a_word_generalise() {
    let directory = TestDirectory::new();
    let create_text = |owner: &str, predicate: &str| format!("{owner}を買った。富士山は{predicate}。");
    let (owners, predicates) = (["机", "時計", "鞄", "車", "靴"], ["赤い", "重い", "少し硬い"]);
    let create = |index: usize| {
        let owner = owners[index % owners.len()];
        create_record(&create_text(owner, predicates[index % predicates.len()]), &[&format!("富士山 ノ {owner}")])
    };
    let records: Vec<_> = (0..15).map(create).collect();
    let report = train_model(&directory, &records, "model", &["--threads", "1"]);
    assert!(report["correct_before"] == 0 && report["correct_held_out"].as_u64() >= Some(12), "{report}");
    assert_link(&directory.resolve(&create_text("椅子", "軽い"), &["--model", "model"]), "富士山 ノ 椅子");
    train_model(&directory, &records, "parallel", &["--threads", "3"]);
    assert_eq!(directory.read("model/resolver.model"), directory.read("parallel/resolver.model"));
}

#[test]
fn json_output_carries_the_topic_and_the_turns() {
    let directory = TestDirectory::new();
    let cases: [(_, &[_], _); 2] = [
        ("昨日は雨が降った。", &["--topic", "黒い傘"], "雨 ノ topic"),
        ("田中：傘を買った。\n鈴木：昨日は雨が降った。", &["--from", "dialogue"], "雨 ノ 傘"),
    ];
    for (text, arguments, link) in cases {
        let mut record = directory.resolve(text, arguments);
        record["links"] = create_record(text, &[link])["links"].take();
        assert_eq!(train_model(&directory, &[record], "model", &[])["correct_after"], 1);
        assert_link(&directory.resolve(text, &[arguments, &["--model", "model"]].concat()), link);
    }
}

#[test]
fn unchanged_output_is_already_correct() {
    let directory = TestDirectory::new();
    let path = get_repository_path("examples/reviews.txt");
    let output = directory.run_success(&["resolve", &path, "--from", "lines", "--topic", "掃除機", "--format", "json"]);
    let report = directory.run_with_input(&["train", "-", "-o", "model", "--format", "json"], output.as_bytes());
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(report["slot_count"].as_u64() > Some(20));
    assert_eq!(report["correct_before"], report["slot_count"]);
}

#[test]
fn corrections_in_a_directory_of_knp_files_are_not_skipped() {
    let directory = TestDirectory::new();
    directory.write("a.knp", std::fs::read(get_repository_path("corpora/gold/sample.knp")).unwrap());
    directory.write("b.jsonl", create_record("家の屋根", &["屋根 ノ 家"]).to_string());
    assert_contains_all(&directory.run_failure(&["train", ".", "-o", "model"]), &["b.jsonl", "name each file"]);
}

#[test]
fn invalid_corrections_are_rejected_with_their_position() {
    let directory = TestDirectory::new();
    let valid = create_record("家を買った。屋根は白い。", &["屋根 ノ 家", "買った ガ 著者"]);
    let replace = |old: &str, new: &str| valid.to_string().replacen(old, new, 1);
    for (record, message) in [
        (replace("\"links\"", "\"link\""), "no \"links\" key"),
        (replace("家を", "その家を"), "but its \"text\" is \"屋根\""),
        (replace("\"end\":8", "\"end\":80"), "not within the text's 12 characters"),
        (replace("\"start\":6", "\"start\":9"), "the span 9 to 8"),
        (replace("\"start\":6", "\"start\":-1"), "links: invalid value"),
        (replace("ノ", "の"), "unknown relation \"の\""),
        (replace("著者", "私"), "unknown exophor \"私\""),
        (replace("著者", "topic"), "there is no topic"),
        (replace("\"antecedent\"", "\"antecedant\""), "needs either an antecedent or an exophor"),
        (replace("\"exophor\":\"著者", "\"exophora\":\"著者"), "needs either an antecedent or an exophor"),
        (replace("\"exophor\":null", "\"exophor\":\"著者\""), "needs either an antecedent or an exophor"),
        (create_record("家の屋根", &["屋根 ノ 家", "屋根 ノ -"]).to_string(), "both as empty and as filled"),
    ] {
        directory.write("a.jsonl", format!("{valid}\n{record}\n"));
        assert_contains_all(
            &directory.run_failure(&["train", "a.jsonl", "-o", "model"]),
            &["a.jsonl: document 2", message],
        );
    }
    directory.write("a.jsonl", create_record("家だ。", &[]).to_string());
    assert_contains_all(&directory.run_failure(&["train", "a.jsonl", "-o", "model"]), &["no links"]);
    assert!(!directory.path().join("model").exists());
}

/// The fixture was trained on the records of the two tests above that teach 雨 ノ 傘 and 富士山 ノ.
#[test]
fn stored_version_3_model_still_applies() {
    let directory = TestDirectory::new();
    directory.write("model/resolver.model", include_bytes!("fixtures/v3.resolver.model"));
    for (text, link) in
        [("🍣店で傘を買った。昨日は雨が降った。", "雨 ノ 傘"), ("椅子を買った。富士山は軽い。", "富士山 ノ 椅子")]
    {
        assert_link(&directory.resolve(text, &["--model", "model"]), link);
    }
}
