"""Training on corrections or gold files."""

import json
from typing import Any

from . import _renso
from ._paths import Path, Paths, to_path_list
from ._resolver import ModelSize


def train(
    inputs: Paths,
    output: Path,
    *,
    ids: Path | None = None,
    frames: Paths | None = None,
    bundled_frames: bool = True,
    model: Path | None = None,
    user_dictionary: Path | None = None,
    model_size: ModelSize = "base",
    threads: int | None = None,
) -> dict[str, Any]:
    """Train on files of corrections or KNP annotations, as `renso train` does, and return its report.

    `output` is the directory to pass as `Resolver(model=output)`.
    """
    files = (to_path_list(frames or []), bundled_frames, model, user_dictionary)
    return json.loads(_renso.train(to_path_list(inputs), output, ids, *files, model_size, threads))
