"""Finds what Japanese text leaves unsaid: whose roof, the price of what, who did it.

>>> Resolver().resolve("古い家を買った。屋根は白い。").filled()
'古い家を買った。（家の）屋根は白い。'
"""

from ._document import Demonstrative, Document, Edit, Entity, Link, Sentence
from ._errors import CorpusWarning, FormatError, InputError, RensoError
from ._events import Argument, Event
from ._frames import build_frames, look_up
from ._records import Record, Turn, read_records
from ._renso import __version__
from ._resolver import Resolver, evaluate, sweep
from ._span import Span
from ._train import train

__all__ = [
    "Argument",
    "CorpusWarning",
    "Demonstrative",
    "Document",
    "Edit",
    "Entity",
    "Event",
    "FormatError",
    "InputError",
    "Link",
    "Record",
    "RensoError",
    "Resolver",
    "Sentence",
    "Span",
    "Turn",
    "__version__",
    "build_frames",
    "evaluate",
    "look_up",
    "read_records",
    "sweep",
    "train",
]
