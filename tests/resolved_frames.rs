//! `renso mine --resolve` and `renso build --resolve`.

mod common;

use common::{TestDirectory, assert_contains_all};
use serde_json::Value;

fn create_corpus() -> String {
    (0..40).map(|number| format!("古い家を{number}万円で買った。\n屋根は{number}年前から白い。\n\n")).collect()
}

#[test]
fn resolved_shards_give_the_same_frames_on_any_number_of_threads() {
    let directory = TestDirectory::new();
    directory.write("a.txt", create_corpus());
    let options = ["--resolve", "--model-size", "tiny", "--threads"];
    directory.run_success(&[&["mine", "a.txt", "-o", "a.counts"][..], &options, &["1"]].concat());
    directory.run_success(&["build", "a.counts", "-o", "a.frames"]);
    directory.run_success(&[&["build", "a.txt", "-o", "b.frames"][..], &options, &["2"]].concat());
    assert_eq!(directory.read("a.frames"), directory.read("b.frames"));

    assert_contains_all(
        &directory.run_success(&["frames", "stats", "--frames", "a.frames"]),
        &["80 distinct, 80 resolved"],
    );
    let shown = directory.run_success(&["frames", "show", "屋根", "--frames", "a.frames", "--format", "json"]);
    let frame = &serde_json::from_str::<Value>(&shown).unwrap()["frames"][0];
    assert!(frame["definition"].as_str().unwrap().chars().all(|c| !c.is_ascii_alphabetic()), "{frame}");
    let slot = &frame["slots"][0];
    assert_eq!((slot["examples"][0][0].as_str(), slot["fill"].as_f64()), (Some("家"), Some(0.0)));
    assert!(slot["implicit"].as_f64().unwrap() > 0.0);
}

#[test]
fn reports_that_shards_cannot_be_resolved() {
    let directory = TestDirectory::new();
    directory.write("a.txt", "古い家の屋根を直した。");
    directory.run_success(&["mine", "a.txt", "-o", "a.counts"]);
    for (arguments, exit_code, expected) in [
        (&["mine", "a.counts", "-o", "b.counts"][..], 1, "a.counts: cannot resolve a .counts shard"),
        (&["build", "a.counts", "-o", "a.frames"], 1, "a.counts: cannot resolve a .counts shard"),
        (&["mine", "a.counts", "a.txt", "-o", "b.counts"], 0, "a.counts: not resolved"),
    ] {
        let output = directory.run(&[arguments, &["--resolve", "--model-size", "tiny"]].concat(), b"");
        assert_eq!(output.status.code(), Some(exit_code));
        assert_contains_all(str::from_utf8(&output.stderr).unwrap(), &[expected]);
    }
}

#[test]
fn rejects_invalid_resolve_options() {
    let directory = TestDirectory::new();
    directory.write("a.txt", create_corpus());
    for (option, expected) in
        [("--resolve=0", "above 0"), ("--resolve=2", "at most 1"), ("--model-size=tiny", "--resolve")]
    {
        let output = directory.run(&["mine", "a.txt", "-o", "a.counts", option], b"");
        assert_eq!(output.status.code(), Some(2));
        assert_contains_all(str::from_utf8(&output.stderr).unwrap(), &[expected]);
    }
}
