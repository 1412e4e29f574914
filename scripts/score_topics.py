#!/usr/bin/env python3
"""Compares the accuracy of links to an entity that the text names with that of links to the same entity as `--topic`.

The input has one document a line, with ⏎ for a line break and marks such as `[傘|#1]` for a mention of entity 1 and
`[柄|ノ1]` for a link to it. A document is eligible if it starts with entity 1, alone on a title line or followed by a
particle. That opening is removed, and its noun becomes the topic. A title line or an opening この marks a review.
"""

import argparse
import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MARK = re.compile(r"\[([^][|]+)\|([^][|]*)\]")
OPENING = re.compile(
    r"(?P<determiner>この)?(?P<modifier>[ァ-ー一-鿿]*)\[(?P<head>[^][|]+)\|#1\](?P<ending>\n|には|[はをにで]、?)"
)


@dataclass
class Sample:
    is_review: bool
    text: str
    topic: str
    opening_length: int
    mentions: list[range]
    # The relation and the anaphor of each link to entity 1.
    slots: list[tuple[str, range]]


def parse_sample(line: str) -> Sample | None:
    """Returns None unless the document is eligible."""
    line = line.replace("⏎", "\n")
    if not (opening := OPENING.match(line)):
        return None
    mentions, slots = [], []
    for mark in MARK.finditer(line):
        start = len(MARK.sub(r"\1", line[: mark.start()]))
        span = range(start, start + len(mark[1]))
        mentions += [span] * ("#1" in mark[2].split())
        slots += [(tag[0], span) for tag in mark[2].split() if tag[1:] == "1" and tag[0] != "#"]
    is_review = bool(opening["determiner"]) or opening["ending"] == "\n"
    topic, opening_length = opening["modifier"] + opening["head"], len(MARK.sub(r"\1", opening[0]))
    return Sample(is_review, MARK.sub(r"\1", line), topic, opening_length, mentions, slots)


def count_correct_links(sample: Sample, links: list[dict[str, Any]], offset: int) -> int:
    """`offset` is the number of characters that were removed from the start of the text."""

    def overlaps(span: dict[str, Any] | None, other: range) -> bool:
        return span is not None and span["start"] + offset < other.stop and other.start < span["end"] + offset

    def is_correct(relation: str, anaphor: range) -> bool:
        matches = [link for link in links if link["relation"] == relation and overlaps(link["anaphor"], anaphor)]
        link = min(matches, key=lambda link: abs(link["anaphor"]["end"] + offset - anaphor.stop), default=None)
        return link is not None and (
            link["exophor"] == "topic" or any(overlaps(link["antecedent"], mention) for mention in sample.mentions)
        )

    return sum(is_correct(*slot) for slot in sample.slots)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--renso", default="renso")
    args, renso_flags = parser.parse_known_args()
    samples = list(filter(None, map(parse_sample, args.labels.read_text(encoding="utf-8").splitlines())))
    records = [{"text": sample.text, "topic": None} for sample in samples]
    records += [{"text": sample.text[sample.opening_length :], "topic": sample.topic} for sample in samples]
    command = [args.renso, "resolve", "--from", "jsonl", "--format", "json", "--topic-field", "topic", *renso_flags]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    results = [json.loads(line)["links"] for line in output.splitlines()]
    counts: dict[str, Counter[str]] = {"reviews": Counter(), "all": Counter()}
    for sample, unchanged, moved in zip(samples, results[: len(samples)], results[len(samples) :], strict=True):
        for name in ["all", "reviews"] if sample.is_review else ["all"]:
            counts[name].update(
                documents=1,
                links=len(sample.slots),
                unchanged=count_correct_links(sample, unchanged, 0),
                moved=count_correct_links(sample, moved, sample.opening_length),
            )
    print("sample\tdocuments\tlinks\tunchanged\ttopic")
    for name, count in counts.items():
        accuracies = [f"{100 * count[key] / max(count['links'], 1):.1f}" for key in ("unchanged", "moved")]
        print(name, count["documents"], count["links"], *accuracies, sep="\t")


if __name__ == "__main__":
    main()
