//! The persons of turns and quotations.

mod common;

use common::TestDirectory;
use common::invariants::{check_outputs, resolve_document};
use common::linked::create_linked_document;
use renso::{Document, Engine, Exophor, Given, Link, Referent, Relation};
use renso_parse::MAX_PASSAGE_BYTES;

/// Returns the referent of each link by `relation` whose anaphor is in `anaphors`.
fn get_referents(document: &Document, anaphors: &[&str], relation: Relation) -> Vec<String> {
    let names = document.name_entities();
    let is_selected =
        |link: &&Link| link.relation == relation && anaphors.contains(&document.quote(Referent::Phrase(link.anaphor)));
    document.links.iter().filter(is_selected).map(|link| names.get_referent_name(link).into()).collect()
}

fn resolve_quoted_pronouns(text: &str, links: &[&str]) -> Vec<String> {
    let mut document = create_linked_document(text, links);
    document.resolve_persons(0);
    get_referents(&document, &["私", "あなた"], Relation::Coreference)
}

#[test]
fn pronouns_resolve_to_the_persons_of_each_turn() {
    let text = "森：私は赤を選ぶ\n林: 私は青を選ぶ。あなたは変えますか。\n森：私は変えない。";
    for engine in Engine::ALL {
        let document = resolve_document(Document::from_dialogue("d", text), Given::Text, engine);
        assert_eq!(get_referents(&document, &["私", "あなた"], Relation::Coreference), ["森", "林", "森", "森"]);
        assert_eq!(get_referents(&document, &["選ぶ"], Relation::Ga), ["森", "林"]);
        let is_first_person = |&phrase: &usize| document.quote(Referent::Phrase(phrase)) == "私";
        assert_eq!(document.entities().iter().filter(|entity| entity.mentions.iter().any(is_first_person)).count(), 2);
    }
}

#[test]
fn speech_act_selects_the_subject() {
    let cases = [
        ("窓を開けてください。", "林"),
        ("窓を開けておいてくれない？", "林"),
        ("窓を開けましょうか。", "森"),
        ("窓を開けてもいいですか。", "森"),
        ("窓を開けて、皿を洗ってもらえますか。", "林"),
    ];
    for (utterance, expected) in cases {
        let dialogue = Document::from_turns("d", &[("森", utterance), ("林", "はい。")]);
        let mut document = resolve_document(dialogue, Given::Text, Engine::Generative);
        document.links.clear();
        document.resolve_persons(0);
        assert_eq!(document.name_entities().get_referent_name(&document.links[0]), expected, "{utterance}");
        assert!(document.quote(Referent::Phrase(document.links[0].anaphor)).starts_with("開け"));
    }
}

#[test]
fn fixed_expression_selects_its_persons() {
    let cases = [
        ("はい、行きます。", "はい", Relation::Ga, &["林"][..]),
        ("はい、行きます。", "はい", Relation::Ni, &["森"]),
        ("いや、はい。", "はい", Relation::Ga, &[]),
        ("水で大丈夫。", "大丈夫", Relation::Ga2, &["林"]),
        ("水で大丈夫？", "大丈夫", Relation::Ga2, &["森"]),
        ("水を持ってきましょうか。", "持ってきましょう", Relation::Ni, &["森"]),
    ];
    for (utterance, anaphor, relation, expected) in cases {
        let dialogue = Document::from_turns("d", &[("森", "来ますか？"), ("林", utterance)]);
        let mut document = resolve_document(dialogue, Given::Text, Engine::Generative);
        document.links.clear();
        document.resolve_persons(0);
        assert_eq!(get_referents(&document, &[anaphor], relation), expected, "{utterance}");
    }
}

#[test]
fn filled_text_names_the_speaker() {
    let document = resolve_document(Document::from_dialogue("d", "森：私は医師だ。"), Given::Text, Engine::Hybrid);
    assert_eq!(document.filled(renso::CONFIDENT), "森：私（森）は医師だ。");
}

#[test]
fn sentence_ends_with_its_turn() {
    let turns = [("森", "母は「寝たの？"), ("林", "と聞いた」"), ("森", "")];
    let document = resolve_document(Document::from_turns("d", &turns), Given::Text, Engine::Generative);
    let sentences = document.sentences.iter().map(|sentence| document.source(sentence.morphemes.clone()));
    assert!(sentences.eq([turns[0].1, turns[1].1]));
}

#[test]
fn quotation_has_its_own_speaker_and_addressee() {
    let links = ["言っ ガ 太郎", "言っ ニ 花子"];
    assert_eq!(resolve_quoted_pronouns("太郎は花子に「私はあなたを待つ」と言った。", &links), ["太郎", "花子"]);
    assert_eq!(resolve_quoted_pronouns("「私はあなたを待つ」と太郎は花子に言った。", &links), ["太郎", "花子"]);
    assert_eq!(resolve_quoted_pronouns("太郎は花子に言った。「私はあなたを待つ。」", &links), ["太郎", "花子"]);
    let links = ["言わ ガ 太郎", "言わ ニ 花子"];
    assert_eq!(resolve_quoted_pronouns("太郎は花子に「私はあなたを待つ」と言われた。", &links), ["花子", "太郎"]);
}

#[test]
fn title_and_narrator_are_not_the_quoted_speaker() {
    assert!(resolve_quoted_pronouns("太郎は絵を「私の家」と名付けた。", &["名付け ガ 太郎"]).is_empty());
    let links = ["言っ ガ 太郎", "。私 = 「私"];
    assert_eq!(resolve_quoted_pronouns("太郎は「私が行く」と言った。私は残った。", &links), ["太郎"]);
}

#[test]
fn writer_in_a_quotation_is_its_speaker() {
    let mut document = create_linked_document("太郎は「明日行く」と言った。", &["行く ガ 太郎", "言っ ガ 太郎"]);
    document.links[0].referent = Referent::Exophor(Exophor::Writer);
    document.resolve_persons(0);
    assert_eq!(get_referents(&document, &["行く"], Relation::Ga), ["太郎"]);
}

#[test]
fn writer_links_to_its_latest_pronoun_outside_brackets() {
    let distant = format!("僕は起きた。{}走った。", "雨だ。".repeat(20));
    let cases = [
        ("僕は起きた。走った。", "僕"),
        ("「俺が行く」と聞こえた。走った。", "著者"),
        ("僕は起きた。「走った」と聞こえた。", "著者"),
        ("走った。僕は寝た。", "著者"),
        (&distant, "著者"),
    ];
    for (text, expected) in cases {
        let mut document = create_linked_document(text, &["走っ ガ 走っ"]);
        document.links[0].referent = Referent::Exophor(Exophor::Writer);
        document.link_writer_to_pronoun(0);
        assert_eq!(document.quote(document.links[0].referent), expected, "{text}");
    }
}

#[test]
fn command_reads_labelled_lines_and_json_turns() {
    let directory = TestDirectory::new();
    let labelled = format!("森：私です。{}\n林：私です。", " ".repeat(MAX_PASSAGE_BYTES));
    let json = r#"{"turns": [{"speaker": "森", "text": "私です。"}, {"speaker": "林", "text": "私です。"}]}"#;
    let cases = [(labelled.as_str(), "dialogue", labelled.as_str()), (json, "jsonl", "私です。\n私です。")];
    for (input, format, expected_text) in cases {
        let record = directory.resolve(input, &["--from", format, "--topic", "会議"]);
        let links = record["links"].as_array().unwrap().iter().filter(|link| link["relation"] == "=");
        assert!(record["text"] == expected_text);
        assert_eq!(links.map(|link| link["referent"].clone()).collect::<Vec<_>>(), ["森", "林"]);
    }
}

#[test]
fn every_format_is_consistent_for_random_dialogues() {
    let pieces = [
        "\n森：",
        "\n林: ",
        "\n",
        "私は",
        "あなたの",
        "この私が",
        "太郎は",
        "「",
        "」",
        "」と言った。",
        "本を",
        "読んで",
        "ください。",
        "？",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for engine in Engine::ALL.into_iter().cycle().take(150) {
        let text: String = (0..rng.usize(..14)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let document = Document::from_dialogue("d", text).with_topic(if rng.bool() { "本" } else { "" });
        let document = resolve_document(document, Given::Text, engine);
        check_outputs(&document);
        assert!((0..document.base_phrases.len()).all(|phrase| document.find_turn(phrase).is_some()));
    }
}
