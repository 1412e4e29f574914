//! Standalone sentences, and the filled text that shares their edits.

mod common;

use common::TestDirectory;
use common::invariants::{check_standalone, resolve_document};
use common::linked::create_linked_document;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use renso::{CONFIDENT, Document, Engine, Given, Link, Referent, Relation};
use renso_parse::MAX_PASSAGE_BYTES;

/// Asserts the last standalone sentence of `text`.
#[track_caller]
fn assert_standalone(text: &str, links: &[&str], expected: &str) {
    assert_eq!(create_linked_document(text, links).standalone(CONFIDENT).pop().unwrap().text, expected);
}

#[track_caller]
fn assert_unchanged(text: &str, links: &[&str]) {
    assert_eq!(create_linked_document(text, links).filled(CONFIDENT), text);
}

#[test]
fn pronouns_are_replaced() {
    assert_standalone("佐藤が来た。彼は若い。", &["彼 = 佐藤"], "佐藤は若い。");
    assert_standalone("時計を買った。翌週それを売った。", &["それ = 時計"], "翌週時計を売った。");
    assert_standalone("成田空港に着いた。しかし空港は暗い。", &["しかし空港 = 成田空港"], "しかし成田空港は暗い。");
    assert_unchanged("佐藤が来た。彼らは若い。", &["彼ら = 佐藤"]);
    assert_unchanged("佐藤は彼の母に会った。", &["彼 = 佐藤"]);
}

#[test]
fn anaphoric_noun_agrees_with_its_suffix() {
    assert_standalone("金沢市は石川県にある。同市の人口は多い。", &["同市 = 石川県"], "金沢市の人口は多い。");
    assert_standalone("ソニーが発表した。同社は好調だ。", &["同社 = ソニー"], "ソニーは好調だ。");
    assert_standalone("ソニーは工場を建てた。同社は好調だ。", &["同社 = 工場"], "ソニーは好調だ。");
}

#[test]
fn relative_dates_are_anchored() {
    assert_standalone("1990年（平成2年）に橋ができた。同年に駅もできた。", &[], "1990年に駅もできた。");
    assert_standalone("1990年に橋ができた。翌年に駅もできた。", &[], "1990年の翌年に駅もできた。");
    assert_standalone("1990年に橋ができた。この年は雨が多かった。", &[], "1990年は雨が多かった。");
    assert_standalone("3月4日に橋ができた。6日に駅もできた。", &[], "3月6日に駅もできた。");
    assert_unchanged("1990年に橋ができた。翌年の1991年に駅もできた。", &[]);
    assert_unchanged("3月30日に橋ができた。2日に駅もできた。", &[]);
    assert_unchanged("1990年に橋ができた。5年後に道ができた。同年に駅もできた。", &[]);
}

#[test]
fn determiners_are_replaced() {
    assert_standalone("車を買った。そのドアは重い。", &["ドア ノ 車"], "車のドアは重い。");
    assert_standalone("『遠い山の歌』を読んだ。この小説は長い。", &["小説 = 歌"], "『遠い山の歌』は長い。");
    assert_unchanged("車を買った。その後は歩かない。", &["後 ノ 車"]);
}

#[test]
fn subjects_objects_and_owners_are_inserted() {
    assert_standalone("佐藤は画家だ。しかし、東京で死んだ。", &["死んだ ガ 佐藤"], "しかし、佐藤は東京で死んだ。");
    assert_standalone("佐藤は画家だ。事故によるとみられる。", &["みられる ガ 佐藤"], "佐藤は事故によるとみられる。");
    assert_standalone("佐藤は画家だ。京都の出身。", &["出身 ガ 佐藤"], "佐藤は京都の出身。");
    assert_standalone("本が届いた。妹が駅で読んだ。", &["読んだ ヲ 本"], "妹が駅で本を読んだ。");
    assert_standalone("車を買った。屋根は白い。", &["屋根 ノ 車 0.75"], "車の屋根は白い。");
    assert_standalone("車を買った。とても重いドアが壊れた。", &["ドア ノ 車"], "車のとても重いドアが壊れた。");
}

#[test]
fn only_a_demonstrative_connective_is_removed() {
    for source in ["また、風も強かった。", "しかし、風は弱い。", "たとえば、川が増えた。", "そして風が吹いた。"]
    {
        assert_standalone(&format!("雨が降った。{source}"), &[], source);
    }
    assert_standalone("雨が降った。気象台によると、その一方で、風は弱い。", &[], "気象台によると、風は弱い。");
    assert_unchanged("雨が降った。このほか、風も強かった。", &[]);
    let sentence = create_linked_document("雨だ。このほか、風も強い。", &[]).standalone(CONFIDENT).pop().unwrap();
    assert_eq!((sentence.edits[0].relation, sentence.edits[0].text.as_str()), ("connective", ""));
}

#[test]
fn reference_to_a_sentence_becomes_its_clause() {
    assert_standalone("橋が落ちた。そのため、道が混んだ。", &[], "橋が落ちたため、道が混んだ。");
    assert_standalone("橋が落ちた。これにより、道が混む。", &[], "橋が落ちたことにより、道が混む。");
    assert_standalone(
        "川が増えたが、橋は残った。その後、道が混んだ。",
        &["残った ガ 橋"],
        "橋が残った後、道が混んだ。",
    );
    assert_standalone("橋は狭い。これは川が深いためである。", &["狭い ガ 橋"], "橋が狭いのは川が深いためである。");
}

#[test]
fn polite_sentence_becomes_a_plain_clause() {
    let cases = [
        ("値を返します", "値を返す"),
        ("値を書きました", "値を書いた"),
        ("駅に行きました", "駅に行った"),
        ("値を変更しました", "値を変更した"),
        ("値を使いません", "値を使わない"),
        ("値がありません", "値がない"),
        ("値が必要です", "値が必要である"),
        ("値が多いです", "値が多い"),
    ];
    for (polite, plain) in cases {
        assert_standalone(
            &format!("{polite}。そのため、処理が遅れます。"),
            &[],
            &format!("{plain}ため、処理が遅れます。"),
        );
    }
}

#[test]
fn sentence_that_is_no_statement_or_needs_context_is_not_copied() {
    assert_standalone("電源を切ってください。これにより、熱が下がります。", &[], "これにより、熱が下がります。");
    assert_standalone("雨が降ったため、橋が落ちた。そのため、道が混んだ。", &[], "道が混んだ。");
    assert_standalone("それが落ちた。そのため、道が混んだ。", &[], "道が混んだ。");
}

#[test]
fn definite_noun_takes_the_description_of_its_antecedent() {
    assert_standalone("列車が止まる事故があった。この事故で道が混んだ。", &[], "列車が止まる事故で道が混んだ。");
    assert_standalone("市民楽団が来た。同楽団は有名だ。", &[], "市民楽団は有名だ。");
    assert_standalone(
        "家にいた男性が逃げた。しかし男性は無事だ。",
        &["しかし男性 = 男性"],
        "しかし家にいた男性は無事だ。",
    );
    assert_standalone("検索機能が追加された。これは速い。", &[], "検索機能は速い。");
    assert_unchanged("事故があった。この事故で道が混んだ。", &[]);
    assert_unchanged("衝突事故があった。この事故で道が混んだ。", &[]);
    assert_unchanged("本ガイドを読む。このガイドは短い。", &["このガイド = 本ガイド"]);
    assert_unchanged("別の事故があった。この事故で道が混んだ。", &[]);
    assert_unchanged("前のセクションで配列を学んだ。このセクションでは関数を学ぶ。", &[]);
    assert_unchanged("配列の章を読んだ。この章では関数を学ぶ。", &[]);
}

#[test]
fn family_name_is_completed_and_keeps_its_title() {
    assert_standalone("佐藤一郎氏が来た。佐藤さんは若い。", &[], "佐藤一郎さんは若い。");
}

#[test]
fn headword_is_named_without_a_link() {
    let definition = "青森県（あおもりけん）は、東北地方の県。";
    let cases = [
        ("陸奥とも呼ばれる。", "青森県は陸奥とも呼ばれる。"),
        ("人口は百万人である。", "青森県の人口は百万人である。"),
        ("県内に湖が多い。", "青森県内に湖が多い。"),
        ("県下には湖がある。", "青森県下には湖がある。"),
        ("盛岡市にも同じ祭りがある。", "盛岡市にも同じ祭りがある。"),
        ("古い遺跡も多く残る。", "青森県では、古い遺跡も多く残る。"),
        ("1871年 - 港が開かれる。", "1871年 - 港が開かれる。"),
        ("冬に雪が積もる。", "青森県では、冬に雪が積もる。"),
        ("1871年に岩倉具視が来た。", "青森県では、1871年に岩倉具視が来た。"),
        ("岩手県は南にある。", "岩手県は南にある。"),
    ];
    for (source, expected) in cases {
        assert_standalone(&format!("{definition}{source}"), &[], expected);
    }
    assert_unchanged("佐藤は学生だ。天気は晴れだ。", &[]);
}

#[test]
fn headword_is_not_discounted_for_rival_antecedents() {
    let text = "青葉事件（あおばじけん）は、明治の事件。放火事件と盗難事件が続いた。青葉事件は長引いた。この事件で町が衰えた。";
    assert_standalone(text, &[], "青葉事件で町が衰えた。");
}

#[test]
fn rule_is_less_probable_if_it_matches_another_antecedent() {
    let get_probability = |text: &str| {
        let sentence = create_linked_document(text, &[]).standalone(0.0).pop().unwrap();
        sentence.edits[0].probability
    };
    assert!(
        get_probability("金沢市は古い。同市は広い。") > get_probability("富山市は近い。金沢市は古い。同市は広い。")
    );
}

#[test]
fn name_excludes_time_nouns_and_relational_suffixes() {
    let cases = [
        ("昨日ラーメン屋に行った。", "ラーメン屋", "ラーメン屋"),
        ("夏野菜を買った。", "夏野菜", "夏野菜"),
        ("ホテル内は広い。", "ホテル", "ホテル"),
        ("日米安全保障条約を読んだ。", "条約", "日米安全保障条約"),
    ];
    for (text, head, expected) in cases {
        let document = create_linked_document(text, &[]);
        let base_phrase = document.base_phrase_before(text.find(head).unwrap() + head.len());
        assert_eq!(document.name_entities().get_name(base_phrase), expected);
    }
}

#[test]
fn probability_filter_changes_no_referent() {
    let mut document = create_linked_document("佐藤が来た。彼は若い。よく走る。", &["彼 = 佐藤 0.55", "走る ガ 彼"]);
    document.filter_by_probability(0.8);
    let [link] = &document.links[..] else { panic!("expected one link: {:?}", document.links) };
    assert_eq!(document.name_entities().get_referent_name(link), "佐藤");
}

#[test]
fn improbable_subject_is_not_inserted_after_another_subject() {
    let text = "佐藤は画家だ。商人が来航し、貿易を続けた。";
    assert_unchanged(text, &["続けた ガ 佐藤 0.7"]);
    assert_standalone(text, &["続けた ガ 佐藤 0.95"], "商人が来航し、佐藤は貿易を続けた。");
    assert_unchanged("佐藤は画家だ。鈴木が来航し、貿易を続けた。", &["続けた ガ 佐藤 0.95"]);
}

#[test]
fn owner_is_not_inserted_before_a_complement() {
    assert_unchanged("佐藤は画家だ。一家は神戸を拠点とした。", &["拠点 ノ 佐藤"]);
}

#[test]
fn entity_is_inserted_once_in_its_best_role() {
    let links = ["母 ノ 佐藤", "連れて ガ 佐藤", "移った ガ 佐藤"];
    assert_standalone("佐藤は画家だ。母を連れて東京に移った。", &links, "佐藤は母を連れて東京に移った。");
}

#[test]
fn entity_that_the_sentence_names_is_not_inserted() {
    assert_unchanged("この町は坂が多い。", &["坂 ノ 町"]);
    assert_unchanged("箱の重さや色で値段を決めた。", &["色 ノ 箱"]);
    assert_unchanged("母が来た。そして母は娘を呼んだ。", &["娘 ノ 母"]);
}

#[test]
fn word_for_a_name_is_not_inserted() {
    assert_standalone("本店は港にある。歴史は長い。", &["歴史 ノ 本店"], "本店の歴史は長い。");
    assert_unchanged("略称は短い。歴史は長い。", &["歴史 ノ 略称"]);
}

#[test]
fn titles_are_never_edited() {
    let text = "佐藤は画家だ。『空を飛ぶ彼』に出てくる丘を描いた。";
    let links = ["飛ぶ ガ 佐藤", "彼 = 佐藤", "描いた ガ 佐藤"];
    assert_standalone(text, &links, "佐藤は『空を飛ぶ彼』に出てくる丘を描いた。");
    assert_unchanged("佐藤は画家だ。妹が「彼の夏」を読んだ。", &["彼 = 佐藤", "夏 ノ 佐藤"]);
}

#[test]
fn nothing_is_inserted_between_a_noun_and_its_reading() {
    let document = create_linked_document("牧場がある。疾風（はやて）旧名タロウ。", &["旧名 ノ 牧場"]);
    assert!(document.filled(CONFIDENT).contains("疾風（はやて）"));
}

#[test]
fn filled_text_annotates_and_removes_nothing() {
    let document = create_linked_document(
        "佐藤が車を買った。そのドアは重い。彼は若い。よく走る。",
        &["ドア ノ 車", "彼 = 佐藤", "走る ガ 彼"],
    );
    let expected = "佐藤が車を買った。その（車の）ドアは重い。彼（佐藤）は若い。（佐藤が）よく走る。";
    assert_eq!(document.filled(CONFIDENT), expected);
}

#[test]
fn improbable_link_on_the_path_to_the_name_prevents_the_edit() {
    assert_unchanged("佐藤が来た。彼は若い。よく走る。", &["彼 = 佐藤 0.4", "走る ガ 彼"]);
}

#[test]
fn command_streams_the_sentences_of_the_library() {
    let parts = ["🍣金沢市は古い。", "雨だ。", "雪だ。", "同市の人口は多い。"];
    let text = parts.join(&format!("\n{}\n", " ".repeat(MAX_PASSAGE_BYTES)));
    let output = TestDirectory::new().run_with_input(&["resolve", "--format", "standalone"], text.as_bytes());
    let records: Vec<serde_json::Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let sentences = renso::resolve(&text).unwrap().standalone(CONFIDENT);
    assert!(sentences.len() == parts.len() && sentences[3].text.ends_with("金沢市の人口は多い。"));
    assert_eq!(records.len(), sentences.len());
    for (record, sentence) in records.iter().zip(sentences) {
        assert!(record["id"] == "stdin" && record["start"] == sentence.start && record["text"] == sentence.text);
    }
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "佐藤一郎", "（さとう）", "は", "が", "の", "を", "、", "。", "。", "彼", "同社", "その", "この", "屋根", "『", "』", "「", "」",
    "(", ")", "1990年", "同年", "翌日", "3月4日", "走った", "白い", "しかし", "\n", " ", "🍣", "㌔", "《ね》", "Node.js", "・",
    "そのため", "これにより", "これは", "ためである", "によると", "ました", "です", "県", "県内", "6日", "佐藤", "今回の", "昨日", "ｽﾞ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn edits_reproduce_the_text_for_any_links(
        fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 1..40),
        links in prop::collection::vec(any::<[prop::sample::Index; 3]>(), 0..40),
    ) {
        let mut document = resolve_document(Document::new("d", fragments.concat()), Given::Text, Engine::Generative);
        let count = document.base_phrases.len();
        prop_assume!(count > 0);
        document.links.extend(links.iter().map(|[anaphor, relation, antecedent]| {
            let anaphor = anaphor.index(count);
            Link::new(anaphor, *relation.get(&Relation::ALL), Referent::Phrase(antecedent.index(anaphor + 1)), 1.0)
        }));
        document.links.sort_by_key(|link| link.anaphor);
        check_standalone(&document);
        let filled = document.filled(0.0);
        let mut chars = filled.chars();
        prop_assert!(document.text.chars().all(|expected| chars.any(|char| char == expected)));
    }
}
