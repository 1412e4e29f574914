"""What the resolver found in a text."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

from . import _renso
from ._events import Event, flatten_event, parse_event
from ._span import Span, flatten_span


class Link(NamedTuple):
    """An anaphor and its referent, which is either an antecedent in the text or an exophor such as 著者."""

    kind: Literal["bridging", "argument", "coreference"]
    relation: str
    anaphor: Span
    antecedent: Span | None
    exophor: str | None
    implicit: bool
    probability: float
    explanation: dict[str, Any] | None
    referent: str
    """The entity's most informative name, or the exophor."""


class Demonstrative(NamedTuple):
    """A phrase under この, その or あの."""

    anaphor: Span
    type: Literal["direct", "indirect", "exophora"]
    antecedent: Span | None
    probability: float


class Entity(NamedTuple):
    """The phrases that refer to one thing, and the most informative of them."""

    name: Span
    mentions: list[Span]


class Edit(NamedTuple):
    """Replaces `document.text[start:end]` with `text`. An insertion has `start == end`."""

    start: int
    end: int
    text: str
    relation: str
    probability: float


class Sentence(NamedTuple):
    """`text` is `document.text[start:end]` with `edits` applied."""

    start: int
    end: int
    text: str
    edits: list[Edit]


def _span(record: dict[str, Any] | None) -> Span | None:
    return Span(**record) if record else None


def _format_cell(value: object) -> str:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return "" if value is None else str(value)


class Document:
    """A resolved text. In a notebook it draws itself."""

    def __init__(self, analysis: _renso.Analysis, id: str | int) -> None:
        self._analysis = analysis
        self.id = id

    @property
    def text(self) -> str:
        return self._analysis.text

    @cached_property
    def _record(self) -> dict[str, Any]:
        return json.loads(self._analysis.to_json("null"))

    @cached_property
    def links(self) -> list[Link]:
        """In the order of their anaphors."""
        return [
            Link(
                link["kind"],
                link["relation"],
                Span(**link["anaphor"]),
                _span(link["antecedent"]),
                link["exophor"],
                link["implicit"],
                link["probability"],
                link.get("explanation"),
                link["referent"],
            )
            for link in self._record["links"]
        ]

    @cached_property
    def demonstratives(self) -> list[Demonstrative]:
        return [
            Demonstrative(Span(**record["anaphor"]), record["type"], _span(record["antecedent"]), record["probability"])
            for record in self._record["demonstratives"]
        ]

    @cached_property
    def entities(self) -> list[Entity]:
        """Every noun phrase, grouped by coreference."""
        return [
            Entity(Span(**entity["name"]), [Span(**mention) for mention in entity["mentions"]])
            for entity in json.loads(self._analysis.entities())
        ]

    @cached_property
    def events(self) -> list[Event]:
        """One for each predicate, as `renso resolve --format events` writes them."""
        # `splitlines` would also split at a U+2028 inside a string.
        return [parse_event(json.loads(line)) for line in self._analysis.extract_events().split("\n")[:-1]]

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dict for each link, with the columns of `--format csv`, for `pandas.DataFrame`."""
        return [
            {
                "id": self.id,
                "kind": link.kind,
                "relation": link.relation,
                **flatten_span("anaphor", link.anaphor),
                **flatten_span("antecedent", link.antecedent),
                "exophor": link.exophor,
                "referent": link.referent,
                "implicit": link.implicit,
                "probability": link.probability,
            }
            for link in self.links
        ]

    def to_event_records(self) -> list[dict[str, Any]]:
        """One flat dict for each event, with the columns `ガ`, `ガ_owner` and `ガ_probability` for each case."""
        return [{"id": self.id, **flatten_event(event)} for event in self.events]

    def to_csv(self, fields: Mapping[str, Any] | None = None, *, header: bool = True) -> str:
        """What `renso resolve --format csv` writes. `fields` are further columns, such as `Record.fields`.

        Write it with `encoding="utf-8", newline=""`, and pass `header=False` for every document but the first.
        """
        fields = fields or {}
        return self._analysis.to_csv(list(map(str, fields)), list(map(_format_cell, fields.values())), header)

    def to_json(self) -> str:
        """What `renso resolve --format json` writes, without the line break."""
        return self._analysis.to_json(json.dumps(self.id, ensure_ascii=False, default=str))

    def to_knp(self) -> str:
        """For `rhoknp.Document.from_knp`."""
        return self._analysis.to_knp(str(self.id))

    def to_html(self) -> str:
        """A whole page. It shows frames, candidates and salience if the resolver has `explain=True`."""
        return self._analysis.to_html()

    def filled(self, min_probability: float = _renso.CONFIDENT) -> str:
        """The text, with the edits of `standalone` in （）."""
        return self._analysis.filled(min_probability)

    def standalone(self, min_probability: float = _renso.CONFIDENT) -> list[Sentence]:
        """Each sentence, with its pronouns replaced and its omitted phrases restored."""
        return [
            Sentence(record["start"], record["end"], record["text"], [Edit(**edit) for edit in record["edits"]])
            for record in json.loads(self._analysis.standalone(min_probability))
        ]

    def _repr_html_(self) -> str:
        import html

        style = "width: 100%; height: 30rem; border: 1px solid #ccc"
        attributes = f'sandbox="allow-scripts allow-downloads" style="{style}"'
        return f'<iframe {attributes} srcdoc="{html.escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        text = self.text
        return f"<renso.Document {self.id!r}: {text[:30] + '…' * (len(text) > 30)!r}, {len(self.links)} links>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and self.to_json() == other.to_json()

    def __reduce__(self) -> tuple[Any, ...]:
        return Document, (self._analysis, self.id)
