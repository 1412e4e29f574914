//! `renso mine`, `build` and `frames`.

mod common;

use std::io::Write;
use std::sync::Arc;

use common::{SAMPLE, TestDirectory, assert_contains_all};
use parquet::data_type::{ByteArray, ByteArrayType};
use serde_json::{Value, json};

fn build_and_export(directory: &TestDirectory, inputs: &[&str]) -> String {
    directory.run_success(&[&["build", "-o", "out.frames"], inputs].concat());
    directory.run_success(&["frames", "export", "--frames", "out.frames"])
}

fn build_expected_frames(directory: &TestDirectory) -> String {
    directory.write("sample.txt", SAMPLE);
    let frames = build_and_export(directory, &["sample.txt"]);
    assert!(frames.contains("屋根"));
    frames
}

/// For each sense of a noun, its slots' labels and examples.
fn get_senses(directory: &TestDirectory, word: &str, frames: &[&str]) -> Vec<Vec<(String, String)>> {
    let shown = directory.run_success(&[&["frames", "show", word, "--format", "json"], frames].concat());
    let noun: Value = serde_json::from_str(shown.lines().next().unwrap()).unwrap();
    let slot = |slot: &Value| (slot["label"].as_str().unwrap().into(), slot["examples"].to_string());
    noun["frames"]
        .as_array()
        .unwrap()
        .iter()
        .map(|frame| frame["slots"].as_array().unwrap().iter().map(slot).collect())
        .collect()
}

fn split_sample() -> [&'static str; 2] {
    SAMPLE.split_at(SAMPLE.find("私の妹").unwrap()).into()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn create_warc_record(kind: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:example:1>\r\nWARC-Date: 2020-01-01T00:00:00Z\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    gzip(&[head.as_bytes(), body, b"\r\n\r\n"].concat())
}

#[test]
fn bundled_frames_have_the_papers_example_slots() {
    let directory = TestDirectory::new();
    let slots = [
        ("屋根", "[建物]", "家"),
        ("価格", "[品物]", "商品"),
        ("首相", "<affiliation>", "日本"),
        ("ハンドル", "[車]", "車"),
        ("妹", "<relationship>", "私"),
        ("選手", "[スポーツ]", "野球"),
        ("選手", "<affiliation>", "日本"),
    ];
    for (word, label, example) in slots {
        assert!(
            get_senses(&directory, word, &[]).concat().iter().any(|slot| slot.0 == label && slot.1.contains(example)),
            "{word} {label}"
        );
    }
}

#[test]
fn separates_the_senses_of_a_homograph() {
    let directory = TestDirectory::new();
    build_expected_frames(&directory);
    let senses = get_senses(&directory, "レバー", &["--frames", "out.frames"]);
    let sense = |example| senses.iter().position(|slots| slots.iter().any(|slot| slot.1.contains(example))).unwrap();
    assert_ne!(sense("鶏"), sense("装置"));
    assert_eq!((&*senses[sense("鶏")][0].0, &*senses[sense("装置")][0].0), ("[動物]", "[装置]"));
}

#[test]
fn user_dictionary_labels_the_slots() {
    let directory = TestDirectory::new();
    directory.write("sample.txt", SAMPLE);
    directory.write("words.tsv", "表紙\t出版物の外側の紙。\r\n");
    directory.write("wnjpn-def.tab", "02840619-n\t0\ta \"cover\"\t出版物の外側の紙\n00065070-v\t0\thurt\t痛む\n");
    directory.write("mac.csv", "# 用語\r屋根,\"覆い。\r雨,雪を防ぐ。\"\r表紙（ひょうし）,出版物の外側の紙。\r\x1a");
    for dictionary in ["words.tsv", "wnjpn-def.tab", "mac.csv"] {
        build_and_export(&directory, &["sample.txt", "--dictionary", dictionary]);
        assert_contains_all(
            &directory.run_success(&["frames", "show", "表紙", "--frames", "out.frames"]),
            &["出版物の外側の紙", "[出版物]"],
        );
    }
}

#[test]
fn reports_unusable_dictionary_or_corpus() {
    let directory = TestDirectory::new();
    directory.write("sample.txt", SAMPLE);
    let sjis = encoding_rs::SHIFT_JIS.encode("表紙,本の外側。\r\n").0;
    let cases = [
        ("bad.tsv", "表紙\t本の外側。\r\n屋根\r\n".as_bytes(), "line 2: expected", false),
        ("open.csv", "屋根,\"覆い。\n表紙,本の外側。\n".as_bytes(), "line 1: a quotation mark", false),
        ("excel.csv", &sjis, "CSV UTF-8", false),
        ("swapped.csv", "本の外側,表紙\n".as_bytes(), "first column", true),
    ];
    for (name, bytes, cause, builds) in cases {
        directory.write(name, bytes);
        let output = directory.run(&["build", "sample.txt", "-o", "x.frames", "--dictionary", name], b"");
        assert_contains_all(str::from_utf8(&output.stderr).unwrap(), &[name, cause]);
        assert_eq!(output.status.success(), builds);
    }
    directory.write("english.txt", "The roof is white.\n");
    let output = directory.run(&["mine", "sample.txt", "english.txt", "-o", "x.counts"], b"");
    assert_contains_all(str::from_utf8(&output.stderr).unwrap(), &["english.txt: no Japanese"]);
}

#[test]
fn reads_all_members_of_each_compression_format() {
    let directory = TestDirectory::new();
    let expected = build_expected_frames(&directory);
    let bzip2 = |bytes: &[u8]| {
        std::io::Read::bytes(std::io::BufReader::new(bzip2::read::BzEncoder::new(bytes, Default::default())))
            .flatten()
            .collect()
    };
    type Compress = fn(&[u8]) -> Vec<u8>;
    let codecs: [Compress; 4] =
        [gzip, bzip2, |bytes| zstd::encode_all(bytes, 1).unwrap(), |bytes| liblzma::encode_all(bytes, 1).unwrap()];
    for compress in codecs {
        let bytes = split_sample().map(|half| compress(half.as_bytes())).concat();
        directory.run_with_input(&["mine", "-o", "piped.counts"], &bytes);
        assert_eq!(build_and_export(&directory, &["piped.counts"]), expected);
        directory.write("cut.bin", &bytes[..bytes.len() - 30]);
        assert_contains_all(&directory.run_failure(&["build", "cut.bin", "-o", "out.frames"]), &["cut.bin"]);
        assert_eq!(directory.run_success(&["frames", "export", "--frames", "out.frames"]), expected);
    }
}

#[test]
fn input_formats_give_identical_frames() {
    let directory = TestDirectory::new();
    let expected = build_expected_frames(&directory);
    let jsonl = |field: &str| split_sample().map(|half| json!({ "id": 1, field: half }).to_string() + "\n").concat();
    directory.write("mc4.json.gz", gzip(jsonl("text").as_bytes()));
    directory.write("wiki_00", jsonl("content"));
    directory.write(
        "a.warc.wet.gz",
        [
            create_warc_record("warcinfo", b"format: WET"),
            create_warc_record("conversion", SAMPLE.as_bytes()),
            create_warc_record("conversion", b"In English."),
        ]
        .concat(),
    );

    let page = |half: &str| {
        let body =
            half.replace('\n', "</p><p>").replace("屋根", "<ruby>屋根<rt>やね</rt></ruby>").replace('の', "&#x306e;");
        format!("<html><script>var a = '海の家の屋根だ';</script><p>{body}</p></html>")
    };
    let [first, second] = split_sample().map(page);
    let labelled =
        [b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=EUC-JP\r\n\r\n", &*encoding_rs::EUC_JP.encode(&first).0]
            .concat();
    let second = encoding_rs::SHIFT_JIS.encode(&second).0;
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n",
        second.len()
    );
    let chunked = [head.as_bytes(), &second, b"\r\n0\r\n\r\n"].concat();
    directory.write(
        "a.warc.gz",
        [create_warc_record("response", &labelled), create_warc_record("response", &chunked)].concat(),
    );

    let schema =
        parquet::schema::parser::parse_message_type("message corpus { required binary text (UTF8); }").unwrap();
    let mut writer =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), Arc::new(schema), Default::default()).unwrap();
    for half in split_sample() {
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&[ByteArray::from(half)], None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    directory.write("a.parquet", writer.into_inner().unwrap());
    for name in ["mc4.json.gz", "wiki_00", "a.warc.wet.gz", "a.warc.gz", "a.parquet"] {
        assert_eq!(build_and_export(&directory, &[name]), expected, "{name}");
    }
    assert_contains_all(
        &directory.run_failure(&["mine", "a.parquet", "--field", "body", "-o", "x.counts"]),
        &["a.parquet", "[text]", "--field"],
    );

    let rule = "-".repeat(55);
    let body = SAMPLE
        .replace("屋根", "屋根《やね》")
        .replace("小屋の", "｜小屋《こや》の")
        .replace("価格", "価格［＃「価格」に傍点］");
    let book = format!(
        "家の屋根の話\n\n{rule}\n【テキスト中に現れる記号について】\n\n（例）門の屋根《やね》\n{rule}\n{body}\n底本：「塔の屋根」\n社の屋根の本による\n"
    );
    directory.write("aozora.txt", encoding_rs::SHIFT_JIS.encode(&book.replace('\n', "\r\n")).0);
    assert_eq!(build_and_export(&directory, &["aozora.txt", "--encoding", "shift_jis"]), expected);
    assert_contains_all(
        &directory.run_failure(&["mine", "aozora.txt", "-o", "x.counts"]),
        &["aozora.txt", "line 1", "--encoding"],
    );
}

#[test]
fn reports_oversized_or_truncated_warc_record() {
    let (directory, page) = (TestDirectory::new(), create_warc_record("conversion", "家の屋根だ。".as_bytes()));
    let (video, long) =
        (create_warc_record("resource", &vec![0; 65 << 20]), create_warc_record("conversion", &vec![b'a'; 65 << 20]));
    let output =
        directory.run(&["mine", "-o", "a.counts"], &[&page[..], &gzip(b"\r\n"), &video, &long, &page].concat());
    assert_contains_all(str::from_utf8(&output.stderr).unwrap(), &["record 3", "64 MiB", "sentences: 2"]);
    let page = std::io::read_to_string(flate2::read::GzDecoder::new(&page[..])).unwrap().into_bytes();
    for length in [20, page.len() - 8] {
        directory.write("cut.warc", [&page[..], &page[..length]].concat());
        assert_contains_all(
            &directory.run_failure(&["mine", "cut.warc", "-o", "b.counts"]),
            &["record 2", "truncated"],
        );
    }
}

#[test]
fn mines_knp_input_with_its_own_parse() {
    let directory = TestDirectory::new();
    directory.write(
        "a.knp",
        directory.run_with_input(
            &["resolve", "--from", "lines", "--format", "knp", "--engine", "generative"],
            SAMPLE.as_bytes(),
        ),
    );
    build_and_export(&directory, &["a.knp"]);
    assert_contains_all(&directory.run_success(&["frames", "show", "価格", "--frames", "out.frames"]), &["商品:2"]);
}

#[test]
fn full_parse_finds_distant_arguments() {
    let directory = TestDirectory::new();
    let clause = |subject| format!("{subject}が、古くて重くて汚い机を運んだ。\n");
    directory.write("a.txt", ["兄", "父", "弟"].map(clause).concat());
    for (flags, finds_subject) in [(&[][..], false), (&["--full-parse"], true)] {
        build_and_export(&directory, &[&["a.txt"], flags].concat());
        let shown = directory.run_success(&["frames", "show", "運ぶ", "--frames", "out.frames"]);
        assert_eq!((shown.contains("机"), shown.contains("兄")), (true, finds_subject), "{shown}");
    }
}

#[test]
fn mines_a_number_that_follows_a_number() {
    let directory = TestDirectory::new();
    directory.write("a.txt", [10, 20, 30].map(|number| format!("{number}から5個を選んだ。\n")).concat());
    build_and_export(&directory, &["a.txt"]);
    assert_contains_all(&directory.run_success(&["frames", "show", "選ぶ", "--frames", "out.frames"]), &["＃個:3"]);
}

#[test]
fn merges_shards_in_any_order_without_duplicates() {
    let directory = TestDirectory::new();
    let (expected, mut random) = (build_expected_frames(&directory), fastrand::Rng::with_seed(1));
    for _ in 0..3 {
        let mut shards = [const { String::new() }; 3];
        for line in SAMPLE.split_inclusive('\n') {
            (0..random.usize(1..3)).for_each(|_| shards[random.usize(..3)] += line);
        }
        for (name, shard) in ["a.counts", "b.counts", "c.counts"].iter().zip(shards) {
            directory.run_with_input(&["mine", "-o", name], shard.as_bytes());
        }
        directory.run_success(&["mine", "c.counts", "a.counts", "-o", "ca.counts"]);
        assert_eq!(build_and_export(&directory, &["a.counts", "b.counts", "c.counts", "--threads", "1"]), expected);
        assert_eq!(
            build_and_export(&directory, &["b.counts", "ca.counts", "--threads", "2", "--memory", "256M"]),
            expected
        );
    }
}

#[test]
fn counts_invalid_record_and_continues() {
    let directory = TestDirectory::new();
    let [first, second] = split_sample().map(|half| json!({ "text": half }));
    directory.write("a.jsonl", format!("{first}\n{{\"text\": oops\n{second}\n"));
    let output = directory.run(&["mine", "a.jsonl", "-o", "a.counts"], b"");
    assert!(output.status.success());
    assert_contains_all(str::from_utf8(&output.stderr).unwrap(), &["a.jsonl: line 2", "bad records: 1"]);
    assert_eq!(build_and_export(&directory, &["a.counts"]), build_expected_frames(&directory));
}

#[test]
fn resumes_failed_run_without_reading_finished_files() {
    let directory = TestDirectory::new();
    let (expected, [first, second]) = (build_expected_frames(&directory), split_sample());
    // Large enough to be a checkpoint by itself.
    let first = first.to_owned() + &"\n".repeat(1 << 18);
    directory.write("corpus/1.txt", &first);
    directory.write("corpus/2.txt.gz", &gzip(second.as_bytes())[..100]);
    directory.run_failure(&["build", "corpus", "-o", "out.frames"]);

    // Same size and date, other contents: only a run that does not read it again can get the frames right.
    let path = directory.path().join("corpus/1.txt");
    let date = path.metadata().unwrap().modified().unwrap();
    directory.write("corpus/1.txt", "\n".repeat(first.len()));
    std::fs::File::options().write(true).open(path).unwrap().set_modified(date).unwrap();
    directory.write("corpus/2.txt.gz", gzip(second.as_bytes()));
    assert_eq!(build_and_export(&directory, &["corpus"]), expected);
    assert!(!directory.path().join("out.frames.renso-partial").exists());
}

#[test]
fn fails_without_japanese_sentences() {
    let directory = TestDirectory::new();
    directory.write("a.txt", "The roof of the house.\n");
    assert_contains_all(&directory.run_failure(&["build", "a.txt", "-o", "a.frames"]), &["no Japanese"]);
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}

#[test]
fn output_never_replaces_a_file_of_another_kind() {
    let directory = TestDirectory::new();
    directory.write("a.txt", SAMPLE);
    directory.write("b.txt", SAMPLE);
    directory.run_success(&["mine", "b.txt", "-o", "a.counts"]);
    directory.run_success(&["build", "b.txt", "-o", "a.frames"]);
    for (command, output) in [("build", "a.txt"), ("mine", "a.txt"), ("build", "a.counts"), ("mine", "a.frames")] {
        let expected = directory.read(output);
        assert_contains_all(
            &directory.run_failure(&[command, "-o", output, "b.txt"]),
            &[output, "exists and is not a renso"],
        );
        assert_eq!(directory.read(output), expected);
    }
    assert_contains_all(&directory.run_failure(&["mine", ".", "-o", "./a.counts"]), &["also an input"]);
    assert_eq!(directory.path().read_dir().unwrap().count(), 4);
}

#[test]
fn frame_file_records_its_provenance() {
    let directory = TestDirectory::new();
    build_expected_frames(&directory);
    assert_contains_all(
        &directory.run_success(&["frames", "stats", "--frames", "out.frames"]),
        &["sample.txt", "dictionary: WordNet", "frames a noun"],
    );
    let table = directory.run_success(&["frames", "export", "--frames", "out.frames", "--format", "tsv"]);
    assert!(table.lines().all(|row| row.split('\t').count() == 9));
    assert!(table.lines().any(|row| row.starts_with("価格\tnoun\t") && row.ends_with("\t商品\t2")));
}
