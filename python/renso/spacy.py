"""A spaCy component: `nlp.add_pipe("renso")` fills `doc._.renso_links` and `token._.renso_links`."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

import renso

# Links are stored in `Doc.user_data` under spaCy's key for a token extension: this prefix, the character offset of the
# anaphor's last token, and None. `Span.as_doc` and `Doc.from_docs` shift that offset; stored spans are relative to it.
_KEY_PREFIX = ("._.", "renso_records")
_SPAN_FIELDS = ("anaphor", "antecedent")
_LINK_FIELDS = ("kind", "relation", *_SPAN_FIELDS, "exophor", "implicit", "probability")


class TokenLink(dict[str, Any]):
    """A `renso.Link` in a spaCy document.

    The attributes `anaphor` and `antecedent` are spaCy spans. The items are JSON values, which `Doc.to_json` requires.
    """

    def __init__(self, doc: Doc, record: Mapping[str, Any]) -> None:
        super().__init__(record)
        self.kind: str = record["kind"]
        self.relation: str = record["relation"]
        self.anaphor: Span = _align_span(doc, record["anaphor"])
        self.antecedent: Span | None = record["antecedent"] and _align_span(doc, record["antecedent"])
        self.exophor: str | None = record["exophor"]
        self.implicit: bool = record["implicit"]
        self.probability: float = record["probability"]


def _align_span(doc: Doc, span: Mapping[str, Any]) -> Span:
    """Return the tokens that cover `span`, whose boundaries may lie inside spaCy's tokens."""
    return doc.char_span(span["start"], span["end"], alignment_mode="expand")


def _matches_text(doc: Doc, span: Mapping[str, Any]) -> bool:
    """Return whether `doc` has the text of `span` at its offsets. A slice of the original document may not."""
    if span["start"] < 0 or span["end"] > doc[-1].idx + len(doc[-1].text_with_ws):
        return False
    tokens = _align_span(doc, span)
    return tokens is not None and tokens.text_with_ws.startswith(span["text"], span["start"] - tokens.start_char)


def _shift_record(record: Mapping[str, Any], offset: int) -> dict[str, Any]:
    shifted = dict(record)
    for field in _SPAN_FIELDS:
        if span := record[field]:
            shifted[field] = {**span, "start": span["start"] + offset, "end": span["end"] + offset}
    return shifted


def get_token_links(token: Token) -> list[TokenLink]:
    """Return the links whose anaphor ends in `token` and whose spans are both in its document."""
    doc = token.doc
    records = (_shift_record(record, token.idx) for record in doc.user_data.get((*_KEY_PREFIX, token.idx, None), ()))
    return [
        TokenLink(doc, record)
        for record in records
        if all(_matches_text(doc, record[field]) for field in _SPAN_FIELDS if record[field])
    ]


def get_doc_links(doc: Doc) -> list[TokenLink]:
    """Return the links of `doc` in the order of their anaphors."""
    return [link for token in doc for link in get_token_links(token)]


def set_doc_links(doc: Doc, records: Iterable[Mapping[str, Any]]) -> None:
    """Replace the links of `doc`. `Doc.from_json` calls this setter."""
    for key in [key for key in doc.user_data if isinstance(key, tuple) and key[:2] == _KEY_PREFIX]:
        del doc.user_data[key]
    for record in records:
        offset = _align_span(doc, record["anaphor"])[-1].idx
        doc.user_data.setdefault((*_KEY_PREFIX, offset, None), []).append(_shift_record(record, -offset))


def _create_record(link: renso.Link) -> dict[str, Any]:
    values = ((field, getattr(link, field)) for field in _LINK_FIELDS)
    return {field: value._asdict() if isinstance(value, renso.Span) else value for field, value in values}


class Component:
    """The pipeline component."""

    def __init__(self, resolver: renso.Resolver) -> None:
        self.resolver = resolver

    def __call__(self, doc: Doc) -> Doc:
        set_doc_links(doc, map(_create_record, self.resolver.resolve(doc.text).links))
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        pending_docs: deque[Doc] = deque()

        def read_texts() -> Iterator[str]:
            for doc in docs:
                pending_docs.append(doc)
                yield doc.text

        for document in self.resolver.resolve_many(read_texts()):
            doc = pending_docs.popleft()
            set_doc_links(doc, map(_create_record, document.links))
            yield doc


# spaCy pickles the accessors for its worker processes, so they must be module-level functions.
Token.set_extension("renso_links", getter=get_token_links, force=True)
Doc.set_extension("renso_links", getter=get_doc_links, setter=set_doc_links, force=True)


@Language.factory(
    "renso",
    default_config={
        "frames": [],
        "engine": "hybrid",
        "alpha": None,
        "model": None,
        "user_dictionary": None,
        "model_size": "base",
        "min_probability": 0.0,
    },
)
def create(
    nlp: Language,
    name: str,
    frames: str | list[str],
    engine: str,
    alpha: float | None,
    model_size: str,
    min_probability: float,
    model: str | None = None,
    user_dictionary: str | None = None,
) -> Component:
    options: dict[str, Any] = {"model_size": model_size, "min_probability": min_probability}
    return Component(renso.Resolver(frames, engine, alpha, model=model, user_dictionary=user_dictionary, **options))  # type: ignore[arg-type]
