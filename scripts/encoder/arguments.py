"""The command-line arguments that both training commands take."""

from argparse import ArgumentParser
from pathlib import Path


def create_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data directory of docs/models.md")
    parser.add_argument("work", type=Path, help="keeps each stage's result")
    parser.add_argument("--own", type=Path, default="corpora/inline", help="more documents with inline annotations")
    parser.add_argument("--extractor", type=Path, default="target/release/renso-models")
    return parser
