"""Word vectors from the syntactic contexts of raw text, and embeddings that they predict for new words."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import zstandard
from corpus import Extractor
from runtime import DEVICE
from schema import Feature
from student import look_up_ids
from torch import Tensor
from torch.nn import functional

CHARACTERS_PER_FILE = 3_000_000
VECTOR_WIDTH = 160
MIN_WORD_COUNT, MIN_CONTEXT_COUNT = 10, 20
# Less frequent words have less weight in the decomposition, and in the regression.
FULL_DECOMPOSITION_COUNT, FULL_REGRESSION_COUNT = 50, 1500
RIDGE_PENALTY = 5.0


@dataclass
class WordVectors:
    # The features of each word's first occurrence, in the order of the words' hashes.
    features: Tensor
    counts: Tensor
    vectors: Tensor


def sample_phrases(extractor: Extractor, path: Path) -> np.ndarray:
    with zstandard.open(path, "rt", encoding="utf-8") as file:
        lines = file.read().split("\n")
    random.Random(0).shuffle(lines)
    line_count = np.searchsorted(np.cumsum([len(line) for line in lines]), CHARACTERS_PER_FILE)
    return extractor.read_phrases(lines[:line_count])


def count_contexts(phrases: np.ndarray, rows: np.ndarray) -> Tensor:
    """A sparse [word, context] matrix. `rows` has each phrase's row, or -1."""

    def get_column(feature: Feature, indices: np.ndarray) -> np.ndarray:
        return phrases["features"][indices, feature].astype(np.int64)

    own, children = np.arange(len(phrases)), np.flatnonzero(phrases["parent_offset"])
    parents, markers = children + phrases["parent_offset"][children], get_column(Feature.MARKER, children) << 32
    contexts = [(own, get_column(Feature.LAST_FUNCTION_WORD, own))]
    for words, others in (children, parents), (parents, children):
        word_class = get_column(Feature.CATEGORIES, others) ^ get_column(Feature.PART_OF_SPEECH, others)
        contexts += [(words, markers ^ get_column(Feature.WORD, others)), (words, markers ^ word_class)]
    matrices = []
    for words, keys in contexts:
        _, columns, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_frequent = counts >= MIN_CONTEXT_COUNT
        indices = np.stack([rows[words], (is_frequent.cumsum() - 1)[columns]])[
            :, (rows[words] >= 0) & is_frequent[columns]
        ]
        shape = (int(rows.max()) + 1, int(is_frequent.sum()))
        matrices.append(
            torch.sparse_coo_tensor(indices, torch.ones(indices.shape[1]), shape, check_invariants=True).coalesce()
        )
    return torch.cat(matrices, 1).coalesce()


def compute_word_vectors(extractor: Extractor, paths: list[Path]) -> WordVectors:
    """A truncated SVD of positive pointwise mutual information."""
    phrases = np.concatenate([sample_phrases(extractor, path) for path in paths])
    words = phrases["features"][:, Feature.WORD]
    _, first, inverse, all_counts = np.unique(words, return_index=True, return_inverse=True, return_counts=True)
    is_frequent = all_counts >= MIN_WORD_COUNT
    matrix = count_contexts(phrases, np.where(is_frequent, is_frequent.cumsum() - 1, -1)[inverse])
    counts = torch.from_numpy(all_counts[is_frequent])
    (row, column), values = matrix.indices(), matrix.values()
    # The exponent and the discount both keep rare contexts from dominating.
    smoothed = column.bincount(values) ** 0.75
    information = (values / row.bincount(values)[row] * smoothed.sum() / smoothed[column]).log().clamp(min=0)
    information *= (0.5 + 0.25 * values.log2()).clamp(max=1)
    information *= (row.bincount(information.square()) + 5).rsqrt()[row]
    weighted = information * (counts / FULL_DECOMPOSITION_COUNT).clamp(max=1)[row]
    matrix = torch.sparse_coo_tensor(matrix.indices(), weighted, matrix.shape, check_invariants=True, is_coalesced=True)
    left, singular_values, _ = torch.svd_lowrank(matrix, min(VECTOR_WIDTH, *matrix.shape), niter=3)
    vectors = functional.normalize(left * singular_values.sqrt()) * (counts / (counts + 6))[:, None]
    features = torch.from_numpy(phrases["features"][first[is_frequent]])
    return WordVectors(features.to(DEVICE), counts.to(DEVICE), vectors.to(DEVICE))


def extend_table(words: WordVectors, vocabulary: Tensor, table: Tensor, row_count: int) -> tuple[Tensor, Tensor]:
    """Adds the most frequent missing words, up to `row_count` rows. Returns the vocabulary and the table."""
    ids = look_up_ids(words.features, vocabulary)
    is_known = ids[:, Feature.WORD] > 0
    # A phrase's embeddings are summed, so a word's row depends on those of its characters and tags.
    characters = table[ids[:, Feature.FIRST_CHAR : Feature.SECOND_CHAR + 1]].sum(1)
    others = torch.cat([characters, table[ids[:, [Feature.PART_OF_SPEECH, Feature.CATEGORIES]]].sum(1)], 1)
    inputs = functional.pad(torch.cat([words.vectors, others / others.norm(dim=1).mean()], 1), (0, 1), value=1)
    weights = words.counts.clamp(max=FULL_REGRESSION_COUNT).sqrt() * is_known
    weighted = inputs.T * weights / weights[is_known].mean()
    gram = weighted @ inputs + RIDGE_PENALTY * torch.eye(inputs.shape[1], device=DEVICE)
    predicted = inputs @ torch.linalg.solve(gram, weighted @ table[ids[:, [Feature.WORD, Feature.LEMMA]]].sum(1))
    # A known lemma already stands for its word.
    predicted *= (ids[:, Feature.LEMMA] == 0)[:, None]
    order = words.counts.argsort(descending=True, stable=True)
    added = order[~is_known[order]][: max(0, row_count - len(table))]
    vocabulary, order = torch.cat([vocabulary, words.features[added, Feature.WORD]]).sort()
    return vocabulary, torch.cat([table[:1], torch.cat([table[1:], predicted[added]])[order]])


def align_vectors(words: WordVectors, vocabulary: Tensor) -> Tensor:
    """A vector for each row of the embedding table, which is zero unless the row is a word's."""
    indices = look_up_ids(vocabulary, words.features[:, Feature.WORD].contiguous())
    return functional.pad(words.vectors, (0, 0, 1, 0))[functional.pad(indices, (1, 0))]
