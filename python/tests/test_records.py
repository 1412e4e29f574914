"""`read_records` and the input keywords of `build_frames`."""

import pytest
import renso


def test_reads_id_text_and_other_fields(tmp_path):
    table = "品名,番号,感想,品名\r\n家,007,古い家を買った。屋根は白い。,別荘\r\n"
    (tmp_path / "a.dat").write_bytes(table.encode("cp932"))
    keywords = {"from_": "csv", "field": "感想", "id_field": "番号", "encoding": "cp932"}
    [record] = renso.read_records(tmp_path / "a.dat", **keywords)
    assert record == renso.Record("007", "古い家を買った。屋根は白い。", {"品名": "家", "品名.1": "別荘"})
    assert renso.build_frames(tmp_path / "a.dat", tmp_path / "a.frames", **keywords)["distinct_sentences"] == 2


def test_keeps_json_types(tmp_path):
    (tmp_path / "a.json").write_text('[{"id": 1, "text": "雨だ。", "tags": ["a"], "score": NaN}]', encoding="utf-8")
    assert list(renso.read_records(tmp_path)) == [renso.Record(1, "雨だ。", {"tags": ["a"], "score": None})]


def test_invalid_record_raises_or_warns(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"body": "雨だ。"}\n{"text": "雪だ。"}\n', encoding="utf-8")
    with pytest.raises(renso.InputError, match=r"line 1: .*\[body\].*field="):
        list(renso.read_records(path))
    with pytest.warns(renso.CorpusWarning) as caught:
        assert [record.text for record in renso.read_records(path, errors="warn")] == ["雪だ。"]
    assert str(caught[-1].message) == "skipped (missing field: 1)"


def test_rejects_unknown_format_and_missing_file(tmp_path):
    with pytest.raises(ValueError, match="from_ must be one of"):
        renso.read_records(tmp_path, from_="xlsx")
    with pytest.raises(FileNotFoundError):
        list(renso.read_records(tmp_path / "absent.csv"))


def test_build_frames_keeps_file_of_another_kind(tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("家の屋根だ。\n", encoding="utf-8")
    with pytest.raises(FileExistsError, match="not a renso frames file"):
        renso.build_frames(tmp_path / "b.txt", tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text(encoding="utf-8") == "家の屋根だ。\n"


def test_build_frames_resolves_documents(tmp_path):
    (tmp_path / "a.txt").write_text("古い家を買った。屋根は白い。", encoding="utf-8")
    for resolve, expected_count in [(False, 0), (True, 2)]:
        summary = renso.build_frames(tmp_path / "a.txt", tmp_path / "a.frames", resolve=resolve, model_size="tiny")
        assert summary["resolved_sentences"] == expected_count
    with pytest.raises(ValueError, match="above 0"):
        renso.build_frames(tmp_path / "a.txt", tmp_path / "a.frames", resolve=0.0)
