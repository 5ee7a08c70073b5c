"""Stand-ins for the engine's objects that an upstream function reads a few fields of."""

from __future__ import annotations

import functools
from types import SimpleNamespace
from typing import Any

from portproof.adapters.signals import CannotCheck, in_the_way

#: As a field's value: upstream's own object lacks the field too, so upstream may look for it.
ABSENT: Any = object()


class Lacking(CannotCheck, AttributeError):
    """Upstream read something that the adapter does not supply. That is no wrong answer."""


class StandIn(SimpleNamespace):
    """Has the fields that it is given. Reading another is an `error`, never a `fail`.

    That holds too where upstream goes on without the field, as with `getattr(config, name, 8)`,
    since the real object might have had another value.
    """

    def __init__(self, /, **fields: Any) -> None:
        _fill(self, fields)

    def __getattr__(self, name: str) -> Any:
        return _lack(self, name)


def partly(real: type, /, **fields: Any) -> Any:
    """An object of upstream's own class, whose constructor is not run. It has the class's methods
    and these fields, and is a `StandIn` for the rest."""
    made: Any = object.__new__(_strict(real))
    _fill(made, fields)
    return made


@functools.cache
def _strict(real: type) -> type:
    return type(real.__name__, (real,), {"__getattr__": _lack})


def _fill(made: Any, fields: dict[str, Any]) -> None:
    vars(made).update({name: value for name, value in fields.items() if value is not ABSENT})
    if absent := [name for name, value in fields.items() if value is ABSENT]:
        vars(made)["__absent__"] = absent


def _lack(made: Any, name: str) -> Any:
    # Python and NumPy try special names, such as __array__, on any object.
    if name.startswith("__") or name in vars(made).get("__absent__", ()):
        raise AttributeError(name)
    raise in_the_way(Lacking(f"this release reads {name!r}, which the adapter's stand-in lacks"))
