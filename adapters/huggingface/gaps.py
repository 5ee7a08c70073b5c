"""What a family is known to lack. Any other exception while it is set up is an `error`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from portproof.adapters.huggingface import building
from portproof.adapters.signals import CannotCheck, NotOffered


@dataclass(frozen=True)
class Gap:
    """A way in which some families do not run from config files alone."""

    #: Globs of `model_type`, with spaces between them.
    families: str
    #: Words of the exception that it gives. A folder that has what is lacking is still checked.
    sign: str
    reason: str


@contextlib.contextmanager
def declared(gaps: Iterable[Gap], model_type: str, failure: str) -> Iterator[None]:
    """An exception becomes `NotOffered` if it is one of the gaps, and otherwise `CannotCheck`."""
    try:
        yield
    except (NotOffered, MemoryError):
        raise
    except Exception as error:
        why = building.reason(error)
        for gap in gaps:
            if gap.sign in why and any(fnmatchcase(model_type, f) for f in gap.families.split()):
                raise NotOffered(gap.reason) from None
        raise CannotCheck(f"{failure}: {why}") from error
