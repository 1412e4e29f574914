"""Runs the encoder's training command at toy size, from a random pretrained model."""

import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import torch
import zstandard
from safetensors.torch import load_file, save_file

ROOT = Path(__file__).parents[2]
INLINE_DOCUMENT = "[妹|#1]に[傘|#2]を[貸し|ガ著]た。⏎[彼女|#1]は[柄|ノ2]を折って、[空|ノ0]を見た。\n"


def write_data(directory):
    for name in ("gold", "inline", "own", "raw"):
        (directory / name).mkdir(parents=True)
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for split in ("kwdlc/train", "knbc/train", "kwdlc/dev"):
            tar.add(ROOT / "corpora/gold", split)
    (directory / "gold/gold.tar.zst").write_bytes(zstandard.compress(archive.getvalue()))
    for name in ("inline/train.txt", "own/sample.txt"):
        (directory / name).write_text(INLINE_DOCUMENT)
    (directory / "raw/sample.txt.zst").write_bytes(zstandard.compress((ROOT / "corpora/sample.txt").read_bytes()))


def write_pretrained_model(directory, width=128):
    directory.mkdir()
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted(set((ROOT / "corpora/sample.txt").read_text())), "<mask>"]
    (directory / "tokenizer.json").write_text(json.dumps({"model": {"vocab": [[piece, -5.0] for piece in pieces]}}))
    config = {"hidden_size": width, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": width}
    (directory / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    tensors = {"lm_head.bias": torch.zeros(len(pieces))}
    for name, row_count in {"word": len(pieces), "position": 514, "token_type": 1}.items():
        tensors[f"roberta.embeddings.{name}_embeddings.weight"] = torch.randn(row_count, width)
    layer = "roberta.encoder.layer.0"
    linear = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
    linear += [f"{layer}.{name}.dense" for name in ("attention.output", "intermediate", "output")] + ["lm_head.dense"]
    norms = [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
    for name in [*linear, *norms, "roberta.embeddings.LayerNorm", "lm_head.layer_norm"]:
        tensors[f"{name}.weight"] = 0.05 * torch.randn(width, width) if name in linear else torch.ones(width)
        tensors[f"{name}.bias"] = torch.zeros(width)
    save_file(tensors, directory / "model.safetensors")


@pytest.fixture(scope="module")
def extractor():
    subprocess.run(["cargo", "build", "--quiet", "--workspace", "--bins"], cwd=ROOT, check=True)
    return ROOT / "target/debug/renso-models"


def test_trains_exports_and_resumes(tmp_path, extractor):
    data, work, pretrained = tmp_path / "data", tmp_path / "work", tmp_path / "pretrained"
    write_data(data)
    write_pretrained_model(pretrained)
    command = [sys.executable, ROOT / "scripts/encoder/train.py", data, work, "--preset", "toy"]
    options = ["--extractor", extractor, "--own", data / "own"]
    command += ["--pretrained", pretrained, *options]
    subprocess.run(command, check=True)

    assert load_file(work / "export/base.safetensors")["blocks.1.ffn_up.weight"].shape == (64, 48)
    predictions = (work / "predictions/teachers-kwdlc-dev.jsonl").read_text().splitlines()
    assert all(json.loads(line)["text"] for line in predictions) and predictions

    finetune = [sys.executable, ROOT / "scripts/encoder/finetune.py", data, work, work / "export", "--steps", "3"]
    subprocess.run([*finetune, *options], check=True)
    before, after = (
        load_file(work / name / "tiny.safetensors")["output_norm.bias"] for name in ("export", "finetuned")
    )
    assert torch.allclose(before, after, atol=0.01) and not torch.equal(before, after)

    (work / "students.pt").unlink()
    log = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert [line.split()[-1] for line in log.splitlines() if " saved " in line] == ["students"]
