"""User dictionaries, corrections and the splits of gold corpora."""

import json
import pickle

import pytest
import renso


def test_user_dictionary_applies_to_frames_and_resolving(tmp_path):
    dictionary, corpus, frames = tmp_path / "words.txt", tmp_path / "corpus.txt", tmp_path / "a.frames"
    dictionary.write_text("月の雫\n", encoding="utf-8")
    corpus.write_text("".join(f"店の月の雫を{verb}。\n" for verb in ["買う", "売る", "送る"]), encoding="utf-8")
    renso.build_frames(corpus, frames, user_dictionary=dictionary)
    assert renso.look_up("月の雫", frames)[0]["word"] == "月の雫"
    resolver = pickle.loads(pickle.dumps(renso.Resolver(user_dictionary=dictionary)))
    assert [entity.name.text for entity in resolver.resolve("月の雫を買った。").entities] == ["月の雫"]
    with pytest.raises(FileNotFoundError):
        renso.Resolver(user_dictionary=tmp_path / "absent.csv")
    dictionary.write_text("月の雫,,製品\n", encoding="utf-8")
    with pytest.raises(renso.InputError, match="line 1: unknown category"):
        renso.Resolver(user_dictionary=dictionary)


def test_train_equals_the_command(tmp_path, resolver, command):
    path = tmp_path / "corrections.jsonl"
    path.write_text(resolver.resolve("古い家を買った。屋根は白い。").to_json(), encoding="utf-8")
    report = renso.train(path, tmp_path / "a")
    assert report == json.loads(command("train", path, "-o", tmp_path / "b", "--format", "json"))
    assert (tmp_path / "a/resolver.model").read_bytes() == (tmp_path / "b/resolver.model").read_bytes()
    with pytest.raises(renso.InputError, match="also an input"):
        renso.train(path, tmp_path / "a", model=tmp_path / "a")
    with pytest.raises(FileNotFoundError):
        renso.train(tmp_path / "absent.jsonl", tmp_path / "c")


def test_ids_and_bootstrap_equal_the_command(root, tmp_path, command):
    gold, ids = root / "corpora/gold", tmp_path / "split.id"
    ids.write_text("sample1\nsample2\nsample3\n")
    expected = json.loads(command("eval", gold, "--ids", ids, "--bootstrap", "--format", "json"))
    assert renso.evaluate(gold, ids=ids, bootstrap=True) == expected
    results = json.loads(command("sweep", gold, "--ids", ids, "--alpha", "0,0.7", "--format", "json"))["results"]
    scores = renso.sweep(gold, alphas=[0, 0.7], ids=ids, bootstrap=True)
    assert [rows["associative"]["p"] for rows in scores.values()] == [result["p"] for result in results]
