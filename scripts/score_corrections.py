#!/usr/bin/env python3
"""Measure what `renso train` learns from corrections, and what it forgets.

    score_corrections.py DATA/inline/dev.txt kwdlc/dev --documents 100 5 --splits 3

Each run trains on the corrections of some inline documents (see docs/models.md), and reports the accuracy on the others
and the largest fall of a row of `renso eval` on each gold corpus. The first split trains on the first documents, and
the others on seeded samples.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MARK_PATTERN = re.compile(r"\[([^][|]+)\|([^][|]*)\]")
EXOPHOR_NAMES = {"著": "著者", "読": "読者", "人": "不特定:人"}
Json = dict[str, Any]


def parse_marks(line: str) -> tuple[str, list[tuple[Json, str]]]:
    """Return the text of an inline document, and each tag with the span of its word."""
    line, tags, removed_count = line.replace("⏎", "\n"), [], 0
    for mark in MARK_PATTERN.finditer(line):
        start = mark.start() - removed_count
        tags += [({"start": start, "end": start + len(mark[1]), "text": mark[1]}, tag) for tag in mark[2].split()]
        removed_count += len(mark[0]) - len(mark[1])
    return MARK_PATTERN.sub(r"\1", line), tags


def iter_corrections(tags: list[tuple[Json, str]]) -> Iterator[Json]:
    """Yield one link for each labelled slot. As a user would, it names one mention; scoring accepts all `mentions`."""
    for anaphor, tag in tags:
        entity, is_coreference = tag[1:], tag[0] == "#"
        mentions = [span for span, other in tags if other == f"#{entity}" and span != anaphor]
        earlier = [span for span in mentions if span["start"] < anaphor["start"]]
        mentions, exophor = (earlier, None) if is_coreference else (mentions, EXOPHOR_NAMES.get(entity))
        if mentions or exophor or (entity == "0" and not is_coreference):
            antecedent = None if exophor or not mentions else (earlier[-1] if earlier else mentions[0])
            slot = {"relation": "=" if is_coreference else tag[0], "anaphor": anaphor}
            yield {**slot, "antecedent": antecedent, "exophor": exophor, "mentions": mentions}


def is_overlap(first: Json, second: Json) -> bool:
    return bool(first["start"] < second["end"] and second["start"] < first["end"])


def is_correct(label: Json, links: list[Json]) -> bool:
    links = [it for it in links if it["relation"] == label["relation"] and is_overlap(it["anaphor"], label["anaphor"])]
    if not links:
        return not label["antecedent"] and not label["exophor"]
    link = min(links, key=lambda it: abs(it["anaphor"]["end"] - label["anaphor"]["end"]))
    if link["antecedent"]:
        return any(is_overlap(link["antecedent"], mention) for mention in label["mentions"])
    return bool(link["exophor"] == label["exophor"])


def run_renso(command: list[str], documents: list[Json] | None = None) -> list[Json]:
    lines = "".join(json.dumps(document) + "\n" for document in documents or [])
    process = subprocess.run([*command, "--format", "json"], input=lines.encode(), stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in process.stdout.splitlines()]


def count_correct(command: list[str], documents: list[Json]) -> list[int]:
    outputs = run_renso([*command, "--from", "jsonl"], documents)
    pairs = zip(documents, outputs, strict=True)
    return [sum(is_correct(label, output["links"]) for label in document["links"]) for document, output in pairs]


def format_largest_fall(before: Json, after: Json) -> str:
    change, row = min((after[row]["f1"] - counts["f1"], row) for row, counts in before.items())
    return f"{change:+.2f} ({row})" if change < 0 else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inline", type=Path)
    parser.add_argument("gold", nargs="+")
    parser.add_argument("--documents", type=int, nargs="+", default=[100, 5], help="the sizes of the training sets")
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--model-size", default="base")
    parser.add_argument("--renso", default="target/release/renso")
    args = parser.parse_args()
    parsed = map(parse_marks, args.inline.read_text(encoding="utf-8").splitlines())
    documents = [{"text": text, "links": list(iter_corrections(tags))} for text, tags in parsed]
    train, resolve, evaluate = (
        [args.renso, it, "--model-size", args.model_size] for it in ("train", "resolve", "eval")
    )
    correct_counts = count_correct(resolve, documents)
    gold_scores = {gold: run_renso([*evaluate, gold])[0] for gold in args.gold}
    print("documents", "split", "other slots", "correct before", "correct after", *args.gold, sep="\t")
    for document_count in args.documents:
        for split in range(args.splits):
            indices = list(range(len(documents)))
            if split:
                random.Random(split).shuffle(indices)
            others = [documents[index] for index in indices[document_count:]]
            with tempfile.TemporaryDirectory() as model:
                run_renso([*train, "-", "-o", model], [documents[index] for index in indices[:document_count]])
                after = sum(count_correct([*resolve, "--model", model], others))
                falls = [
                    format_largest_fall(scores, run_renso([*evaluate, gold, "--model", model])[0])
                    for gold, scores in gold_scores.items()
                ]
            before = sum(correct_counts[index] for index in indices[document_count:])
            slot_count = sum(len(document["links"]) for document in others)
            print(document_count, split, slot_count, before, after, *falls, sep="\t", flush=True)


if __name__ == "__main__":
    main()
