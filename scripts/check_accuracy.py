#!/usr/bin/env python3
"""Fail if a score on a development split is below its floor."""

import argparse
import json
import subprocess
import sys

# (corpus, engine, given): the minimum F1 of each row, about a point below the current score.
FLOORS: dict[tuple[str, str, str], dict[str, float]] = {
    ("kwdlc", "hybrid", "text"): {
        "words": 97.0,
        "named entities": 66.0,
        "bridging": 63.3,
        "arguments": 73.0,
        "demonstratives/type": 73.0,
    },
    ("kwdlc", "hybrid", "words"): {
        "dependencies": 91.0,
        "bridging": 64.8,
        "bridging/zero": 46.8,
        "arguments/zero": 49.0,
        "coreference": 65.5,
    },
    ("kwdlc", "hybrid", "coreference"): {"associative": 41.0},
    ("knbc", "hybrid", "words"): {"bridging/zero": 37.0, "arguments/zero": 54.5, "coreference": 57.0},
    ("kwdlc", "generative", "text"): {"bridging": 54.0, "arguments": 61.0},
    ("kwdlc", "generative", "coreference"): {"associative": 30.5},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", help="the directory that has kwdlc/dev and knbc/dev")
    parser.add_argument("--renso", default="target/release/renso")
    args = parser.parse_args()
    failures = 0
    for (corpus, engine, given), floors in FLOORS.items():
        command = [args.renso, "eval", f"{args.gold}/{corpus}/dev", "--format", "json"]
        command += ["--engine", engine, "--given", given]
        scores = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        for row, floor in floors.items():
            low = scores[row]["f1"] < floor
            failures += low
            print(f"{corpus}, {engine}, given {given}: {row} {scores[row]['f1']} (floor {floor}){' TOO LOW' * low}")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
