"""Resolving text, and scoring the resolver."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

from . import _renso
from ._content import Row, TextFormat, Turns, check_text_format, create_content, parse_row
from ._document import Document
from ._paths import Path, Paths, to_path_list

Engine = Literal["hybrid", "generative", "salience", "random", "murata"]
ModelSize = Literal["tiny", "base", "large"]
Given = Literal["text", "words", "syntax", "coreference"]
Scores = dict[str, dict[str, float]]
DEFAULT_ALPHAS = tuple(tenths / 10 for tenths in range(11))


def _check_text_collection(texts: object) -> None:
    """Reject the iterables whose items are characters, keys or column names."""
    if isinstance(texts, str | bytes | bytearray):
        hint = "pass a list of texts, or use resolve for one text"
    elif isinstance(texts, Mapping):
        hint = "pass texts.items() for (id, text) pairs, or texts.values()"
    elif hasattr(type(texts), "columns"):
        hint = 'pass one column, such as table["text"], or zip(table["id"], table["text"])'
    else:
        return
    raise TypeError(f"resolve_many does not accept a {type(texts).__name__}: {hint}")


class Resolver:
    """The models and their settings. One may be shared by threads, kept across `fork`, and pickled.

    The arguments are the flags of `renso resolve`. A pickle holds the paths of files, not their contents.
    """

    def __init__(
        self,
        frames: Paths | None = None,
        engine: Engine = "hybrid",
        alpha: float | None = None,
        *,
        bundled_frames: bool = True,
        model: Path | None = None,
        user_dictionary: Path | None = None,
        model_size: ModelSize = "base",
        demonstratives: str | None = None,
        min_probability: float = 0.0,
        explain: bool = False,
    ) -> None:
        self._options: dict[str, Any] = {
            "frames": [os.path.abspath(path) for path in to_path_list(frames or [])],
            "engine": engine,
            "alpha": alpha,
            "bundled_frames": bundled_frames,
            "model": None if model is None else os.path.abspath(model),
            "user_dictionary": None if user_dictionary is None else os.path.abspath(user_dictionary),
            "model_size": model_size,
            "demonstratives": demonstratives,
            "min_probability": min_probability,
            "explain": explain,
        }
        self._native = _renso.Resolver(**self._options)

    def resolve(
        self, text: str | Turns, id: str | int = "text", *, topic: str | None = None, from_: TextFormat = "text"
    ) -> Document:
        """Resolve one document, which is about `topic`.

        A dialogue is a list of `(speaker, text)` pairs or of mappings with those keys, or with `from_="dialogue"` a
        string of `名前：発話` lines.
        """
        check_text_format(from_)
        return Document(self._native.resolve(create_content(text, topic, from_), str(id)), id)

    def resolve_many(
        self,
        texts: Iterable[Row],
        threads: int | None = None,
        *,
        topic: str | None = None,
        topic_field: str | None = None,
        from_: TextFormat = "text",
    ) -> Iterator[Document]:
        """Resolve texts, or `(id, text)` pairs, on all cores. The default id is the text's index.

        An item may also be a `Record`, or a mapping with `text` or `turns` and optionally `id`. `topic_field` is the
        key of its topic, and `topic` applies where that is missing or blank. Dialogues are as in `resolve`.

        Documents are yielded in input order, and only a few texts for each thread are read ahead. A missing value
        (None, NaN or `pandas.NA`) gives an empty document.
        """
        _check_text_collection(texts)
        check_text_format(from_)
        rows = (parse_row(index, row, topic, topic_field, from_) for index, row in enumerate(texts))
        return self._stream_documents(rows, threads)

    def _stream_documents(
        self, rows: Iterator[tuple[Any, "_renso._Content"]], threads: int | None
    ) -> Iterator[Document]:
        stream = self._native.create_stream(threads)

        def receive_documents(drain: bool) -> Iterator[Document]:
            while output := stream.receive(drain):
                yield Document(*output)

        while True:
            try:
                id, content = next(rows)
                stream.submit(content, id)
            except StopIteration:
                break
            except Exception:
                # The documents before an invalid row are still yielded.
                yield from receive_documents(drain=True)
                raise
            yield from receive_documents(drain=False)
        yield from receive_documents(drain=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Resolver, **self._options), ()


def evaluate(
    gold: Paths,
    resolver: Resolver | None = None,
    *,
    given: Given = "text",
    ids: Path | None = None,
    bootstrap: bool = False,
) -> Scores:
    """Score against annotated KNP files or directories: the rows of `renso eval`.

    `ids` is a file of the document ids to score. `bootstrap` adds each F1's 95% interval, as `low` and `high`.
    """
    return json.loads((resolver or Resolver())._native.sweep(to_path_list(gold), ids, given, None, bootstrap))[0]


def sweep(
    gold: Paths,
    resolver: Resolver | None = None,
    *,
    alphas: Iterable[float] = DEFAULT_ALPHAS,
    given: Given = "coreference",
    ids: Path | None = None,
    bootstrap: bool = False,
) -> dict[float, Scores]:
    """The rows of `evaluate` at each decay rate.

    With several rates, `bootstrap` also adds `p`, the paired p-value of the difference from the row's best rate.
    """
    rates = list(alphas)
    scores = json.loads((resolver or Resolver())._native.sweep(to_path_list(gold), ids, given, rates, bootstrap))
    return dict(zip(rates, scores, strict=True))
