from collections.abc import Sequence
from typing import TypeAlias, final

from ._paths import Path

__all__ = [
    "CONFIDENT",
    "Analysis",
    "RecordReader",
    "Resolver",
    "Stream",
    "__version__",
    "build_frames",
    "join_turns",
    "look_up",
    "main",
    "split_turns",
    "train",
]
__version__: str
CONFIDENT: float
_InputKeywords: TypeAlias = tuple[str | None, str | None, str | None, str | None]
_Turn: TypeAlias = tuple[str | None, int, int]
# The text, the topic and the turns.
_Content: TypeAlias = tuple[str, str | None, Sequence[_Turn]]

@final
class Analysis:
    def __new__(cls, version: str, pickled: bytes) -> Analysis: ...
    @property
    def text(self) -> str: ...
    def entities(self) -> str: ...
    def to_json(self, id: str) -> str: ...
    def extract_events(self) -> str: ...
    def to_csv(self, field_names: list[str], fields: list[str], header: bool) -> str: ...
    def to_knp(self, id: str) -> str: ...
    def to_html(self) -> str: ...
    def filled(self, min_probability: float) -> str: ...
    def standalone(self, min_probability: float) -> str: ...

@final
class RecordReader:
    def __new__(
        cls, paths: list[str], keywords: _InputKeywords, topic: str | None, topic_field: str | None
    ) -> RecordReader: ...
    def read_record(self) -> tuple[str, str] | None: ...
    def summarize_skipped(self) -> str | None: ...

@final
class Stream:
    def submit(self, content: _Content, id: str | int) -> None: ...
    def receive(self, drain: bool) -> tuple[Analysis, str | int] | None: ...

@final
class Resolver:
    def __new__(
        cls,
        frames: list[str],
        engine: str,
        alpha: float | None,
        bundled_frames: bool,
        model: str | None,
        user_dictionary: str | None,
        model_size: str,
        demonstratives: str | None,
        min_probability: float,
        explain: bool,
    ) -> Resolver: ...
    def resolve(self, content: _Content, id: str) -> Analysis: ...
    def create_stream(self, threads: int | None) -> Stream: ...
    def sweep(
        self, gold: list[str], ids: Path | None, given: str, alphas: list[float] | None, bootstrap: bool
    ) -> str: ...

def build_frames(
    inputs: list[str],
    output: Path,
    memory: int | None,
    threads: int | None,
    keywords: _InputKeywords,
    dictionary: Path | None,
    user_dictionary: Path | None,
    full_parse: bool,
    resolve: float | None,
    model_size: str,
) -> tuple[str, list[str]]: ...
def train(
    inputs: list[str],
    output: Path,
    ids: Path | None,
    frames: list[str],
    bundled_frames: bool,
    model: Path | None,
    user_dictionary: Path | None,
    model_size: str,
    threads: int | None,
) -> str: ...
def join_turns(pairs: list[tuple[str, str]]) -> tuple[str, list[_Turn]]: ...
def split_turns(text: str) -> list[_Turn]: ...
def look_up(word: str, frames: Path | None) -> str: ...
def main(arguments: list[str]) -> int: ...
