//! `--user-dictionary`, in mining and resolving.

mod common;

use common::{TestDirectory, assert_contains_all, format_links};

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    let sentences = ["外れた", "壊れた", "届いた", "光った"].map(|verb| format!("自転車のくるっとベル 2が{verb}。\n"));
    directory.write("corpus.txt", sentences.concat());
    directory.write("words.csv", "\u{feff}word,reading,category\r\nくるっとベル 2,,人工物\r\n");
    directory
}

#[test]
fn mining_and_resolving_use_the_same_word() {
    let directory = create_directory();
    for parser in [&[][..], &["--full-parse"]] {
        let arguments = ["build", "corpus.txt", "-o", "a.frames", "--user-dictionary", "words.csv"];
        directory.run_success(&[&arguments, parser].concat());
        let entry = directory.run_success(&["frames", "show", "くるっとベル 2", "--frames", "a.frames"]);
        assert_contains_all(&entry, &["くるっとベル２", "自転車"]);
    }
    let arguments = ["--user-dictionary", "words.csv", "--frames", "a.frames", "--explain", "--engine", "generative"];
    let document = directory.resolve("自転車のくるっとベル 2が鳴った。", &arguments);
    let index = format_links(&document).iter().position(|link| link == "くるっとベル 2 ノ 自転車").unwrap();
    assert_eq!(document["links"][index]["explanation"]["frame"], "くるっとベル２(1)");
    let knp = directory.run_success(&["resolve", "corpus.txt", "--format", "knp", "--user-dictionary", "words.csv"]);
    directory.write("a.knp", knp);
    assert_contains_all(&directory.run_success(&["resolve", "a.knp"]), &["くるっとベル 2"]);
}

#[test]
fn changed_dictionary_invalidates_a_checkpoint() {
    let directory = create_directory();
    directory.write("invalid.txt.gz", b"\x1f\x8b\x08");
    directory.run_failure(&["build", "corpus.txt", "invalid.txt.gz", "-o", "resumed.frames"]);
    for output in ["resumed.frames", "fresh.frames"] {
        directory.run_success(&["build", "corpus.txt", "-o", output, "--user-dictionary", "words.csv"]);
    }
    assert_eq!(directory.read("resumed.frames"), directory.read("fresh.frames"));
}

#[test]
fn errors_name_the_file() {
    let directory = TestDirectory::new();
    directory.write("sjis.csv", encoding_rs::SHIFT_JIS.encode("A\n月の雫\n").0);
    directory.write("empty.csv", "word,reading\n");
    for (name, message) in [("sjis.csv", "line 2: not UTF-8"), ("empty.csv", "no words"), ("absent.csv", "os error")] {
        assert_contains_all(&directory.run_failure(&["resolve", "--user-dictionary", name]), &[name, message]);
    }
}
