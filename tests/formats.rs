//! Stored files: each released format version loads, and corrupt files are rejected.

mod common;

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use common::{TestDirectory, assert_contains_all, get_repository_path};
use renso::Frames;
use renso_frames::report::Listing;

fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(get_repository_path(&format!("tests/fixtures/{name}"))).unwrap()
}

#[test]
fn loads_version_1_frames() {
    let export = TestDirectory::new().run_success(&[
        "frames",
        "export",
        "--frames",
        &get_repository_path("tests/fixtures/v1.frames"),
        "--format",
        "tsv",
    ]);
    assert_eq!(export.as_bytes(), read_fixture("v1.tsv"));
}

#[test]
fn loads_version_1_counts() {
    let directory = TestDirectory::new();
    let output = directory.run(&["build", &get_repository_path("tests/fixtures/v1.counts"), "-o", "a.frames"], b"");
    assert_contains_all(
        str::from_utf8(&output.stderr).unwrap(),
        &["70 distinct", "55 \"A の B\" phrases, 52 distinct", "87 arguments"],
    );
    assert_contains_all(&directory.run_success(&["frames", "show", "価格", "--frames", "a.frames"]), &["商品:2"]);
}

#[test]
fn merges_version_1_counts_with_version_2() {
    let (directory, version_1) = (TestDirectory::new(), get_repository_path("tests/fixtures/v1.counts"));
    let export_frames = |inputs: &[&str]| {
        directory.run_success(&[&["build", "-o", "a.frames"], inputs].concat());
        directory.run_success(&["frames", "export", "--frames", "a.frames", "--format", "tsv"])
    };
    directory.run_success(&["mine", &version_1, "-o", "converted.counts"]);
    assert_eq!(directory.read("converted.counts")[12..16], 2u32.to_le_bytes());
    assert_eq!(export_frames(&["converted.counts", &version_1]), export_frames(&[&version_1]));

    directory.write("a.txt", "急須の蓋が割れた。急須の蓋を洗う。急須の蓋は小さい。");
    directory.run_success(&["mine", "a.txt", "-o", "a.counts"]);
    directory.run_success(&["mine", "a.counts", &version_1, "-o", "merged.counts"]);
    let expected = export_frames(&[&version_1, "a.txt"]);
    assert_contains_all(&expected, &["急須", "商品"]);
    assert_eq!(export_frames(&["merged.counts"]), expected);
    // More shards than are merged in one pass.
    let copies: Vec<_> = (0..40).map(|index| format!("{index}.counts")).collect();
    copies.iter().for_each(|name| directory.write(name, read_fixture("v1.counts")));
    assert_eq!(export_frames(&Vec::from_iter(copies.iter().map(String::as_str).chain(["a.counts"]))), expected);
}

#[test]
fn distinguishes_invalid_magic_newer_version_and_truncation() {
    let directory = TestDirectory::new();
    for (kind, command) in [("frames", &["resolve", "--frames"][..]), ("counts", &["build", "-o", "out.frames"])] {
        let (original, name) = (read_fixture(&format!("v1.{kind}")), format!("bad.{kind}"));
        let newer = [&original[..12], &[9], &original[13..]].concat();
        for (bytes, cause) in [
            (&b"plain text"[..], "not a renso"),
            (&newer, "newer"),
            (&original[..original.len() - 9], "truncated or corrupt"),
        ] {
            directory.write(&name, bytes);
            assert_contains_all(&directory.run_failure(&[command, &[&name]].concat()), &[&name, cause]);
        }
    }
}

/// Writes a model directory of format version 1, trained on the gold sample with its words as the dictionary.
fn write_models(directory: &TestDirectory) {
    for name in ["analyser.model", "resolver.model"] {
        directory.write(name, zstd::decode_all(&read_fixture(&format!("v1.{name}.zst"))[..]).unwrap());
    }
}

#[test]
fn loads_version_1_models() {
    let directory = TestDirectory::new();
    write_models(&directory);
    let gold = get_repository_path("corpora/gold");
    let scores = directory.run_success(&[
        "eval",
        &gold,
        "--model",
        ".",
        "--engine",
        "generative",
        "--no-bundled-frames",
        "--format",
        "json",
    ]);
    let scores: serde_json::Value = serde_json::from_str(&scores).unwrap();
    // A partially loaded model would score low even on its training data.
    for row in ["words", "dependencies", "arguments/dep"] {
        assert!(scores[row]["f1"].as_f64() > Some(85.0), "{row}: {}", scores[row]);
    }
}

/// Calls `check` with each of 10,000 corrupt copies: one in four is truncated, and the others have one bit flipped.
fn for_each_corruption(original: &[u8], name: &str, check: impl Fn(&Path)) {
    let (directory, mut random) = (TestDirectory::new(), fastrand::Rng::with_seed(1));
    directory.write(name, original);
    let path = directory.path().join(name);
    let mut file = File::options().write(true).open(&path).unwrap();
    let mut patch = |index: usize, bytes: &[u8], length: usize| {
        file.seek(SeekFrom::Start(index as u64)).and_then(|_| file.write_all(bytes)).unwrap();
        file.set_len(length as u64).unwrap();
    };
    for round in 0..10_000 {
        let index = random.usize(..original.len());
        let end = if round % 4 == 0 { original.len() } else { index + 1 };
        patch(index, &[original[index] ^ 1 << random.u8(..8)], if round % 4 == 0 { index } else { original.len() });
        check(&path);
        patch(index, &original[index..end], original.len());
    }
}

#[test]
fn detects_corrupt_frames_without_panicking() {
    for_each_corruption(&read_fixture("v1.frames"), "a.frames", |path| {
        if let Ok(frames) = Frames::open(path) {
            frames.entries().flatten().for_each(|entry| _ = Listing::from(entry).to_string());
            assert!(frames.check().is_err());
        }
    });
}

#[test]
fn corrupt_counts_are_rejected_or_give_the_same_observations() {
    let observations = |path: &Path| {
        let mut words = String::new();
        renso_build::for_each_observation(path, |observation| words += observation.headword.word).map(|()| words).ok()
    };
    let (directory, version_1) = (TestDirectory::new(), get_repository_path("tests/fixtures/v1.counts"));
    directory.run_success(&["mine", &version_1, "-o", "v2.counts"]);
    let original = observations(version_1.as_ref()).unwrap();
    for bytes in [read_fixture("v1.counts"), directory.read("v2.counts")] {
        for_each_corruption(&bytes, "a.counts", |path| {
            assert!(observations(path).is_none_or(|words| words == original))
        });
    }
}

#[test]
fn detects_corrupt_models() {
    let directory = TestDirectory::new();
    write_models(&directory);
    for_each_corruption(&directory.read("analyser.model"), "a.model", |path| {
        assert!(renso_parse::Analyser::open(path).is_err())
    });
    for_each_corruption(&directory.read("resolver.model"), "a.model", |path| {
        assert!(renso_resolve::Weights::open(path).is_err())
    });
}

#[test]
fn corrupt_entry_error_includes_the_path() {
    let (directory, mut bytes) = (TestDirectory::new(), read_fixture("v1.frames"));
    let index = u64::from_le_bytes(bytes[bytes.len() - 24..][..8].try_into().unwrap());
    bytes[16..index as usize].fill(0xff);
    directory.write("bad.frames", bytes);
    let message = directory.run_failure(&["resolve", "--frames", "bad.frames", "--text", "価格が高い。"]);
    assert_contains_all(&message, &["bad.frames", "corrupt"]);
}

#[test]
fn frames_may_be_rebuilt_while_they_are_mapped() {
    let directory = TestDirectory::new();
    directory.write("a.frames", read_fixture("v1.frames"));
    let frames = Frames::open(&directory.path().join("a.frames")).unwrap();
    directory.run_with_input(&["build", "-o", "a.frames"], "雨が降った。".as_bytes());
    assert!(frames.check().is_ok() && directory.read("a.frames").len() < read_fixture("v1.frames").len());
}
