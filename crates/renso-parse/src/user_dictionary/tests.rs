use renso_doc::{Categories, Document, Pos, Script};

use super::UserDictionary;
use crate::shallow::ShallowParser;
use crate::{Analyser, Given};

/// Returns a function that parses a text with the analyser and with the shallow parser.
fn create_parser(table: &str) -> impl Fn(&str) -> [Document; 2] + use<> {
    let analyser = Analyser::bundled().unwrap().with_user_dictionary(UserDictionary::parse_table(table).unwrap());
    let shallow_parser = ShallowParser::bundled().unwrap().with_user_dictionary_of(&analyser);
    move |text| {
        let mut document = Document::new("", text);
        analyser.worker().parse(&mut document, Given::Text);
        [document, shallow_parser.worker().parse(text).clone()]
    }
}

fn join_words(document: &Document) -> String {
    document.morphemes.iter().map(|word| &document.text[word.span.clone()]).collect::<Vec<_>>().join("|")
}

#[test]
fn both_parsers_keep_each_entry_as_one_word() {
    let parse = create_parser("ほっとねむる\nLumo X200\n月の雫\n月の雫プラス\nすすめ!ぽん太\n朝ごはん隊。\nルミナス\n");
    for expected in [
        "今日|は|ほっとねむる|を|買った|。",
        "Lumo X200|と|ＬｕｍｏＸ２００|の|電池",
        "月の雫プラス|と|月の雫",
        "すすめ！ぽん太|を|読む|。",
        "朝ごはん隊。|の|歌|を|聞く|。",
        "ﾙﾐﾅｽ|シリーズ",
    ] {
        for document in parse(&expected.replace('|', "")) {
            assert_eq!((join_words(&document).as_str(), document.sentences.len()), (expected, 1));
        }
    }
}

#[test]
fn coincidental_matches_are_ignored() {
    let (parse, parse_unchanged) = (create_parser("カメ\n生茶\nインター\nLumo X2\nはな"), create_parser(""));
    for text in ["カメラを買う。", "先生茶をどうぞ。", "インターネットを使う。", "Lumo X20だ。", "雨ではなかった。"]
    {
        assert_eq!(parse(text).each_ref().map(join_words), parse_unchanged(text).each_ref().map(join_words));
    }
}

#[test]
fn entry_sets_only_the_fields_that_it_has() {
    let parse =
        create_parser("# products\n分類,単語,読み,価格\n人工物;色,月の雫,ツキノシズク,100\n組織名,雲の会\n,りんご\n");
    for document in parse("月の雫と雲の会とりんご") {
        let [product, _, organization, _, apple] = &document.morphemes[..] else { panic!("expected 5 words") };
        assert_eq!(
            [&document[product.reading], &document[product.representative]],
            ["つきのしずく", "月の雫/つきのしずく"]
        );
        assert_eq!((product.tag.pos, product.categories), (Pos::CommonNoun, Categories::parse("人工物-その他;色")));
        assert_eq!(organization.tag.pos, Pos::OrganizationName);
        assert!(document[apple.representative].starts_with("林檎/"));
    }
}

#[test]
fn invalid_rows_are_reported_with_their_line() {
    for (row, message) in [
        ("月の雫,人工物", "reading in kana"),
        ("月の雫,,製品", "unknown category \"製品\""),
        ("月の雫,1285,1285,5000,名詞", "got 5 columns"),
        ("月の雫|つきのしずく", "tabs or commas"),
        ("月の雫，つきのしずく", "tabs or commas"),
        ("月の雫 つきのしずく", "got spaces"),
        ("ルミナス　るみなす", "got spaces"),
        ("Lumo X200 人工物", "got spaces"),
        ("月の雫 ツキノシズク 製品", "got spaces"),
        ("word reading category", "got spaces"),
        ("\"月の雫,つき", "not closed"),
        (",つき", "expected a word"),
        ("\u{fffd}", "UTF-8"),
    ] {
        let (line, error) = UserDictionary::parse_table(&format!("雲の会\n\n{row}\n")).err().unwrap();
        assert!(line == 3 && error.to_string().contains(message), "{row}: line {line}: {error}");
    }
}

#[test]
fn words_may_contain_spaces() {
    let table = "Lumo X200\nルミナス プラス\n山田 太郎\nLumo ケース,るーもけーす";
    assert_eq!(UserDictionary::parse_table(table).unwrap().entries.len(), 4);
}

#[test]
fn fingerprint_depends_on_entries_and_not_on_layout() {
    let compute_fingerprint = |table| UserDictionary::parse_table(table).unwrap().fingerprint();
    assert_eq!(compute_fingerprint("月の雫,つき"), compute_fingerprint("word\treading\n\"月の雫\"\tツキ\t\n"));
    assert_ne!(compute_fingerprint("月の雫,つき"), compute_fingerprint("月の雫,つき,色"));
    assert_eq!(compute_fingerprint("月の雫,,人工物-食べ物"), compute_fingerprint("月の雫;;人工物-食へ\u{3099}物"));
    assert_ne!(compute_fingerprint("A B"), compute_fingerprint("AB"));
}

#[test]
fn words_cover_random_text() {
    let (mut rng, alphabet) = (fastrand::Rng::with_seed(1), Vec::from_iter("家のは1aキロ㌔「」。! \n".chars()));
    for _ in 0..20 {
        let mut generate_text = |max_length| -> String {
            (0..rng.usize(1..=max_length)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect()
        };
        let words: Vec<_> = (0..30).map(|_| generate_text(5).replace('\n', "")).collect();
        let words: Vec<_> = words.into_iter().filter(|word| word.contains(char::is_alphanumeric)).collect();
        // With a reading, a word may have a space before kana.
        let parse = create_parser(&String::from_iter(words.iter().map(|word| format!("{word},あ\n"))));
        for index in 0..50 {
            let text = [generate_text(6), words[index % words.len()].clone(), generate_text(6)].concat();
            let remove_blanks = |text: &str| text.replace(|char| char == '|' || Script::of(char) == Script::Blank, "");
            let [document, shallow_document] = parse(&text);
            assert_eq!(remove_blanks(&join_words(&document)), remove_blanks(&text), "{text:?}");
            for document in [document, shallow_document] {
                assert!(document.morphemes.iter().all(|word| &document[word.surface] != "猫"), "{text:?}");
                assert_eq!(document.base_phrases.last().unwrap().morphemes.end, document.morphemes.len());
            }
        }
    }
}
