"""Parsed and tokenised documents as flat arrays, with one entry for each base phrase."""

import json
import subprocess
import tempfile
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from schema import FEATURE_COUNT, RELATIONS, SPECIAL_COUNT, UNKNOWN_TOKEN, Label
from tokenizers import CompiledTokenizer, Tokenizer
from tokenizers.models import Unigram

# The columns that `renso-models extract` writes.
PHRASE_COLUMNS = ["document", "sentence", "parent_offset", "word", "last_char", "starts_line", "start", "end"]
PHRASE_TYPE = np.dtype([*((name, "<i4") for name in PHRASE_COLUMNS), ("features", "<i4", FEATURE_COUNT)])


@dataclass
class Corpus:
    documents: list[dict[str, Any]]
    phrases: np.ndarray
    tokens: np.ndarray
    token_counts: np.ndarray
    # (phrase, relation, candidate), in the order of the phrases. Indices count from the start of the corpus.
    answers: np.ndarray
    # [phrase, relation]
    labels: np.ndarray
    # A factor for the loss of each phrase.
    weights: np.ndarray

    def __post_init__(self) -> None:
        keys = self.phrases["document"].astype(np.int64) << 32 | self.phrases["sentence"]
        # The first phrase of each sentence, and the first sentence of each non-empty document, each with an end mark.
        self.sentence_starts = find_run_starts(keys)
        self.document_starts = find_run_starts(self.phrases["document"][self.sentence_starts[:-1]])
        self.sentence_indices = np.repeat(np.arange(len(self.sentence_starts) - 1), np.diff(self.sentence_starts))
        self.token_starts = np.append(0, np.cumsum(self.token_counts))

    def get_first_phrase(self, document: int) -> int:
        return int(np.searchsorted(self.phrases["document"], document))


def find_run_starts(values: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.flatnonzero(np.diff(values)) + 1, [len(values)]])


def shift_answers(answers: np.ndarray, offset: int) -> np.ndarray:
    shifted = answers.copy()
    shifted[:, 0] += offset
    shifted[answers[:, 2] >= SPECIAL_COUNT, 2] += offset
    return shifted


def concatenate_corpora(corpora: list[Corpus]) -> Corpus:
    documents: list[dict[str, Any]] = []
    phrases, answers, phrase_count = [], [], 0
    for corpus in corpora:
        phrases.append(corpus.phrases.copy())
        phrases[-1]["document"] += len(documents)
        answers.append(shift_answers(corpus.answers, phrase_count))
        documents += corpus.documents
        phrase_count += len(corpus.phrases)
    unchanged = {
        name: np.concatenate([getattr(corpus, name) for corpus in corpora])
        for name in ("tokens", "token_counts", "labels", "weights")
    }
    return Corpus(documents, np.concatenate(phrases), answers=np.concatenate(answers), **unchanged)


@cache
def load_tokenizer(vocabulary_path: Path) -> CompiledTokenizer:
    pieces = [tuple(entry) for entry in json.loads(vocabulary_path.read_text())]
    return Tokenizer(Unigram(pieces, UNKNOWN_TOKEN, False)).compile()


@dataclass
class Extractor:
    """Analyses documents with renso, so that training sees the features of run time."""

    executable: Path
    vocabulary_path: Path

    def read_gold(self, path: Path) -> Corpus:
        return self.build_corpus(*self.run([path], []))

    def read_texts(self, texts: list[str]) -> Corpus:
        return self.build_corpus(*self.run([], texts))

    def read_phrases(self, texts: list[str]) -> np.ndarray:
        return self.run([], texts)[0]

    def run(self, gold_paths: list[Path], texts: list[str]) -> tuple[np.ndarray, bytes]:
        """The base phrases, and a line of JSON for each document."""
        standard_input = "\n".join(json.dumps(text, ensure_ascii=False) for text in texts)
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "phrases"
            command = [str(part) for part in (self.executable, "extract", "--output", path, *gold_paths)]
            output = subprocess.run(command, input=standard_input.encode(), stdout=subprocess.PIPE, check=True).stdout
            return np.fromfile(path, PHRASE_TYPE), output

    def build_corpus(self, phrases: np.ndarray, output: bytes) -> Corpus:
        documents = [json.loads(line) for line in output.splitlines()]
        spans = zip(*(phrases[name].tolist() for name in ("document", "start", "end")), strict=True)
        tokens, token_counts = self.tokenize([documents[index]["text"][start:end] for index, start, end in spans])
        labels = np.full((len(phrases), len(RELATIONS)), Label.REQUIRED, np.int8)
        answers = [np.zeros((0, 3), np.int64)]
        first_phrases = np.searchsorted(phrases["document"], np.arange(len(documents))).tolist()
        for document, first_phrase in zip(documents, first_phrases, strict=True):
            if tags := document.pop("answers"):
                table = np.array(tags)
                answers.append(shift_answers(table[:, [0, 1, 3]], first_phrase))
                optional = answers[-1][table[:, 2] == 0]
                labels[optional[:, 0], optional[:, 1]] = Label.OPTIONAL
        weights = np.ones(len(phrases), np.float32)
        return Corpus(documents, phrases, tokens, token_counts, np.concatenate(answers), labels, weights)

    def tokenize(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each base phrase is tokenised alone, so that no token crosses a boundary."""
        tokenizer, pieces = load_tokenizer(self.vocabulary_path), {}
        for text in set(texts):
            normalized = "▁".join(unicodedata.normalize("NFKC", text).split())
            pieces[text] = tokenizer.encode(normalized).ids or [UNKNOWN_TOKEN]
        tokens = np.array([token for text in texts for token in pieces[text]], np.int16)
        return tokens, np.array([len(pieces[text]) for text in texts], np.int64)
