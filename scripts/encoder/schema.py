"""Constants that the training stages share with each other and with the Rust encoder."""

from enum import IntEnum

import numpy as np

# Rust reads these names from the model file. Dependency is an auxiliary task, and is not exported.
RELATIONS = ["ノ", "ガ", "ヲ", "ニ", "ガ２", "デ", "ト", "カラ", "=", "dependency"]
BRIDGING, COREFERENCE, DEPENDENCY = map(RELATIONS.index, ("ノ", "=", "dependency"))
RELATION_WEIGHTS = [2.0, 1.0, 1.0, 1.0, 1.0, 0.3, 0.3, 0.3, 1.2, 0.5]

# A slot's candidates are the empty slot, the exophors, and then the base phrases.
EXOPHORS = ["著者", "読者", "不特定:人", "不特定:物"]
SPECIAL_COUNT = 1 + len(EXOPHORS)

# Hashed features of a base phrase. The first columns identify its word, and the next ones its characters.
FEATURE_COUNT, WORD_COLUMN_COUNT, LEXICAL_COLUMN_COUNT = 29, 3, 6

# Base phrases and subword tokens in one row of a batch.
ROW_PHRASES, ROW_TOKENS = 128, 320
START_TOKEN, PADDING_TOKEN, SEPARATOR_TOKEN, UNKNOWN_TOKEN = range(4)

Rows = dict[str, np.ndarray]


class Feature(IntEnum):
    """Some columns of a base phrase's features."""

    WORD = 0
    LEMMA = 1
    FIRST_CHAR = 3
    SECOND_CHAR = 5
    PART_OF_SPEECH = 7
    CATEGORIES = 9
    LAST_FUNCTION_WORD = 11
    MARKER = 18


class Structure(IntEnum):
    """Columns of a row's `structure`. Sentences and parents are indexed within the row, and padding is -1."""

    SENTENCE = 0
    PARENT = 1
    WORD = 2
    LAST_CHAR = 3
    SEGMENT = 4
    SEGMENT_FIRST_SENTENCE = 5


class Label(IntEnum):
    """What a corpus says about one slot."""

    UNKNOWN = 0
    # One of the slot's answers is correct. Without any answer, the slot is empty.
    REQUIRED = 1
    # The slot has answers, but may be left empty.
    OPTIONAL = 2
    # The slot is empty, or has an exophor or an answer that the corpus often leaves untagged.
    UNTAGGED = 3
