"""`scripts/spark_build.py` with an in-process replacement for Spark, which needs a JVM."""

import runpy
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest


class SpeculativeContext:
    """Runs two concurrent attempts of every task."""

    def __init__(self, files_directory):
        self.files_directory = files_directory

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        pass

    def addArchive(self, path):
        shutil.unpack_archive(path, self.files_directory / Path(path).name)

    def parallelize(self, items, partition_count):
        def run_tasks(task):
            with ThreadPoolExecutor(2) as pool:
                return [list(pool.map(task, [item, item]))[0] for item in items]

        return SimpleNamespace(map=lambda task: SimpleNamespace(collect=lambda: run_tasks(task)))


@pytest.mark.parametrize("mine_options", [[], ["--resolve", "--model-size", "tiny"]])
def test_spark_build_equals_local_build(root, tmp_path, executable, command, monkeypatch, capfd, mine_options):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    shutil.copy(root / "corpora/sample.txt", corpus)
    (corpus / "a.jsonl").write_text('{"text": "寺の屋根だ。"}\nbroken\n', encoding="utf-8")
    (corpus / "a.txt.bak").write_text("船の屋根だ。", encoding="utf-8")
    pyspark = SimpleNamespace(
        SparkContext=lambda appName: SpeculativeContext(tmp_path),
        SparkFiles=SimpleNamespace(get=lambda name: str(tmp_path / name)),
        TaskContext=SimpleNamespace(get=lambda: None),
    )
    monkeypatch.setitem(sys.modules, "pyspark", pyspark)
    arguments = [corpus, "--work", tmp_path / "work", "-o", tmp_path / "spark.frames", "--renso", executable]
    dictionary = tmp_path / "words.txt"
    arguments += ["--user-dictionary", dictionary, f"--mine-options={shlex.join(mine_options)}"]
    monkeypatch.setattr(sys, "argv", ["spark_build.py", *map(str, arguments)])
    # The second run reuses the shards of the first, and the third must not.
    for word in ["月の雫", "月の雫", "寺の屋根"]:
        dictionary.write_text(word, encoding="utf-8")
        command("build", corpus, "-o", tmp_path / "local.frames", "--user-dictionary", dictionary, *mine_options)
        with pytest.raises(SystemExit, match="^0$"):
            runpy.run_path(str(root / "scripts/spark_build.py"), run_name="__main__")
        assert "a.jsonl: line 2" in capfd.readouterr().err
        assert (tmp_path / "spark.frames").read_bytes() == (tmp_path / "local.frames").read_bytes()
    assert (tmp_path / "renso-package.tar/renso/__main__.py").exists()
