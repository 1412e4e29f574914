"""Building and inspecting case frames."""

import json
import warnings
from typing import Any

from . import _renso
from ._errors import CorpusWarning
from ._paths import Path, Paths, to_path_list
from ._resolver import ModelSize


def build_frames(
    inputs: Paths,
    output: Path,
    *,
    memory: int | None = None,
    threads: int | None = None,
    from_: str | None = None,
    field: str | None = None,
    id_field: str | None = None,
    encoding: str | None = None,
    dictionary: Path | None = None,
    user_dictionary: Path | None = None,
    full_parse: bool = False,
    resolve: bool | float = False,
    model_size: ModelSize = "base",
) -> dict[str, Any]:
    """Build a frame file from corpus files, directories or count files, as `renso build` does, and return its summary.

    `memory` is in bytes. `resolve` is `True` to count the implicit links of all documents, or the fraction of them
    to resolve. An interrupted build resumes when it is called again.
    """
    fraction = None if resolve is False else float(resolve)
    options = (memory, threads, (from_, field, id_field, encoding), dictionary, user_dictionary, full_parse)
    summary, skipped = _renso.build_frames(to_path_list(inputs), output, *options, fraction, model_size)
    for message in skipped:
        warnings.warn(message, CorpusWarning, stacklevel=2)
    return json.loads(summary)


def look_up(word: str, frames: Path | None = None) -> list[dict[str, Any]]:
    """A word's entries in a frame file, or in the bundled one, as `renso frames show --format json` gives them."""
    return json.loads(_renso.look_up(word, frames))
