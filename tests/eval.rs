//! `renso eval`, `sweep` and `train`.

mod common;

use common::{TestDirectory, assert_contains_all, assert_link, get_repository_path};

fn read_gold_sample() -> String {
    std::fs::read_to_string(get_repository_path("corpora/gold/sample.knp")).unwrap()
}

#[test]
fn gold_links_never_reach_the_resolver() {
    let directory = TestDirectory::new();
    directory.write("original.knp", read_gold_sample());
    directory.write(
        "altered.knp",
        read_gold_sample().replace("type=\"ノ\"", "type=\"ト\"").replace("type=\"ガ\"", "type=\"ノ\""),
    );
    for given in ["text", "words", "syntax", "coreference"] {
        let resolve = |name| directory.run_success(&["resolve", name, "--given", given, "--format", "knp"]);
        assert_eq!(resolve("original.knp"), resolve("altered.knp"));
        let [original, altered] = ["original.knp", "altered.knp"]
            .map(|name| directory.run_json(&["eval", name, "--given", given])["bridging"].clone());
        assert_eq!(original["predicted"], altered["predicted"]);
        assert!(original["f1"].as_f64() > Some(50.0) && altered["f1"].as_f64() < Some(30.0));
    }
}

#[test]
fn sweep_matches_eval_and_writes_a_plot() {
    let (directory, gold) = (TestDirectory::new(), get_repository_path("corpora/gold"));
    let sweep =
        directory.run_json(&["sweep", &gold, "--alpha", "0:1:0.1", "--engine", "generative", "--plot", "alpha.svg"]);
    let results = sweep["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[3]["alpha"]), (11, &0.3.into()));
    assert_eq!(
        results[3]["scores"],
        directory.run_json(&["eval", &gold, "--alpha", "0.3", "--engine", "generative", "--given", "coreference"])
    );
    for result in results {
        let [low, f1, high, p] =
            [&result["low"], &result["scores"]["associative"]["f1"], &result["high"], &result["p"]]
                .map(|value| value.as_f64().unwrap());
        assert!(low <= f1 && f1 <= high, "{result}");
        let is_tied = sweep["tied_alphas"].as_array().unwrap().contains(&result["alpha"]);
        assert_eq!(is_tied, p >= 0.05 && result["alpha"] != sweep["best_alpha"]);
    }
    let table = directory.run_success(&["sweep", &gold, "--alpha", "0.5,0.501", "--engine", "generative"]);
    assert_contains_all(&table, &["low", "best α: 0.5 ", "not distinguishable from 0.501"]);
    assert!(sweep["best_alpha"].as_f64() > Some(0.0));
    assert_contains_all(str::from_utf8(&directory.read("alpha.svg")).unwrap(), &["<svg", "recall", "polyline"]);
    assert_eq!(directory.run_success(&["sweep", &gold, "--alpha", "0.2,0.8", "--format", "csv"]).lines().count(), 3);
}

#[test]
fn ids_select_documents_and_must_all_exist() {
    let (directory, gold) = (TestDirectory::new(), read_gold_sample());
    directory.write("all.knp", &gold);
    directory.write("part.knp", gold.split("# S-ID:sample3-").next().unwrap());
    directory.write("part.id", "\u{feff}sample2\r\n\r\nsample1 \r\nsample2");
    let scores = directory.run_json(&["eval", "all.knp", "--ids", "part.id"]);
    assert_eq!(scores, directory.run_json(&["eval", "part.knp"]));
    assert_ne!(scores, directory.run_json(&["eval", "all.knp"]));
    for (ids, message) in [("sample1\nother\n", "1 of 2 ids match no gold document"), ("\n", "no document ids")] {
        directory.write("invalid.id", ids);
        let error = directory.run_failure(&["sweep", "all.knp", "--ids", "invalid.id"]);
        assert_contains_all(&error, &["invalid.id", message]);
    }
}

#[test]
fn reports_path_and_line_of_invalid_gold() {
    let directory = TestDirectory::new();
    directory.write("gold/a.knp", "# S-ID:a-1\n* -1D\n+ -1D\n家 いえ 家\nEOS\n");
    assert_contains_all(&directory.run_failure(&["eval", "gold"]), &["a.knp", "line 4"]);
    directory.write("empty/notes.txt", "");
    assert_contains_all(&directory.run_failure(&["eval", "empty"]), &["empty", "no .knp"]);
}

#[test]
fn training_transfers_an_annotation_convention_to_unseen_text() {
    let directory = TestDirectory::new();
    // The annotation convention: no link to the writer.
    let gold = read_gold_sample().replace("<rel type=\"ガ\" target=\"著者\"/>", "");
    // Nine documents a copy, so that every one of them falls in the held-out fifth at times.
    let gold = gold.split("# S-ID:sample10").next().unwrap();
    directory
        .write("gold.knp", (0..20).map(|copy| gold.replace("sample", &format!("copy{copy}_"))).collect::<String>());
    directory.run_success(&["train", "gold.knp", "-o", "model"]);
    let unseen_text = "昨日は駅まで歩きました。切符を買いました。電車に乗って、海を見ました。また行きたいと思います。";
    for engine in ["generative", "hybrid"] {
        let sum_writer_probabilities = |model: &[&str]| -> f64 {
            let document = directory.resolve(unseen_text, &[&["--engine", engine], model].concat());
            let links = document["links"].as_array().unwrap().iter().filter(|link| link["exophor"] == "著者");
            links.map(|link| link["probability"].as_f64().unwrap()).sum()
        };
        let (before, after) = (sum_writer_probabilities(&[]), sum_writer_probabilities(&["--model", "model"]));
        assert!(after < 0.8 * before, "{engine}: {before} before training, {after} after");
    }
    assert_link(&directory.resolve("新しい本を借りた。表紙は赤い。", &["--model", "model"]), "表紙 ノ 本");
    assert_contains_all(&directory.run_failure(&["resolve", "--model", "absent"]), &["absent"]);
}
