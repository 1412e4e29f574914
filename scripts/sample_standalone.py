#!/usr/bin/env python3
"""Draws a seeded sample of `--format standalone` edits and sentences, to be labelled.

Writes edits.jsonl and sentences.jsonl in random order, so that any prefix is a random sample. Each record has the
source sentence, the result and the preceding text. Rules are tuned on the first half of each file and measured on the
second.
"""

import argparse
import json
import random
import subprocess
from pathlib import Path
from typing import Any

import zstandard

# wikipedia-ner has only single sentences, and so no context.
GENRE_PATTERNS = {"wikipedia": "wikipedia-[!n]*.txt.zst", "news": "wikinews-*.txt.zst", "manual": "tech-*.txt.zst"}
MAX_DOCUMENT_LENGTH = 1200


def read_documents(path: Path, half: str) -> list[str]:
    """Returns one half of the documents of `path`, which blank lines separate."""
    with zstandard.open(path, "rt", encoding="utf-8") as file:
        documents = file.read().strip().split("\n\n")
    middle = len(documents) // 2
    return documents[:middle] if half == "first" else documents[middle:]


def truncate_document(text: str) -> str:
    """Returns the sentences that end within `MAX_DOCUMENT_LENGTH` characters."""
    if len(text) <= MAX_DOCUMENT_LENGTH:
        return text
    return text[: text.rfind("。", 0, MAX_DOCUMENT_LENGTH) + 1 or MAX_DOCUMENT_LENGTH]


def sample_documents(directory: Path, half: str, count: int, generator: random.Random) -> dict[str, str]:
    """Returns up to `count` texts of each genre by id. The files of a genre contribute in turn."""
    texts: dict[str, str] = {}
    for genre, pattern in GENRE_PATTERNS.items():
        paths = sorted(directory.glob(pattern))
        if not paths:
            raise SystemExit(f"{directory} has no file that matches {pattern}")
        candidates = []
        for path in paths:
            documents = read_documents(path, half)
            indices = generator.sample(range(len(documents)), min(count, len(documents)))
            candidates += [
                (rank, f"{genre}:{path.name}:{index}", documents[index]) for rank, index in enumerate(indices)
            ]
        texts |= {key: truncate_document(text) for _, key, text in sorted(candidates)[:count]}
    return texts


def write_records(path: Path, records: list[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("raw_directory", type=Path, help="contains " + ", ".join(GENRE_PATTERNS.values()))
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--half", choices=["first", "second"], required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--document-count", type=int, default=50, help="for each genre")
    parser.add_argument("--renso", default="renso")
    args, renso_flags = parser.parse_known_args()
    generator = random.Random(args.seed)
    texts = sample_documents(args.raw_directory, args.half, args.document_count, generator)
    args.output_directory.mkdir(parents=True, exist_ok=True)
    documents_path = args.output_directory / "documents.jsonl"
    write_records(documents_path, [{"id": key, "text": text} for key, text in texts.items()])
    command = [args.renso, "resolve", documents_path, "--format", "standalone", *renso_flags]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    sentences, edits = [], []
    for result in map(json.loads, output.splitlines()):
        text, start, end = texts[result["id"]], result["start"], result["end"]
        record = {"id": result["id"], "context": text[:start], "source": text[start:end], "result": result["text"]}
        sentences.append(record)
        for edit in result["edits"]:
            marked = f"{text[start : edit['start']]}⟦{text[edit['start'] : edit['end']]}→{edit['text']}⟧"
            edits.append(record | {"edit": marked + text[edit["end"] : end]})
    for name, records in [("sentences", sentences), ("edits", edits)]:
        generator.shuffle(records)
        write_records(args.output_directory / f"{name}.jsonl", records)
    print(f"{len(texts)} documents, {len(sentences)} sentences, {len(edits)} edits")


if __name__ == "__main__":
    main()
