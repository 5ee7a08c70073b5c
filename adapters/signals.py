"""What code inside a worker can tell the harness, beside its answer."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator
from typing import Literal, NamedTuple

Place = Literal["cpu", "gpu", "emulated"]

_seen: set[Place] = set()
_timed = False
_obstacles: list[CannotCheck] = []
_races: list[list[Race]] = []


class Fault(Exception):
    """The backend misbehaved: a stray write, a CUDA error, an emulator's finding.

    It fails the clause even on bad input, where any other exception counts as a refusal.
    With `fatal`, the process is spoilt and the next call gets a fresh worker.
    """

    def __init__(self, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal


class CannotCheck(Exception):
    """Something other than the backend's answer is in the way. The verdict is `error`."""


class Missing(CannotCheck):
    """An upstream symbol is not where the adapter looks for it."""


class NotOffered(Exception):
    """The backend, as installed, does not have this function. The verdict is `unsupported`."""


class Race(NamedTuple):
    """Two threads touched one place in no set order. Their kernel still ran to its end."""

    message: str
    #: The same for each race at one place in the code.
    site: str
    #: Whether the store was of the value that was already there.
    harmless: bool


def raced(race: Race) -> None:
    """Note a race beside the call's answer. Where nothing is noting them, it is raised."""
    if _races:
        _races[-1] += [race] * all(race[1:] != other[1:] for other in _races[-1])
    elif race.harmless:
        warnings.warn(race.message, RuntimeWarning, stacklevel=2)
    else:
        raise Fault(race.message)


@contextlib.contextmanager
def noting_races() -> Iterator[list[Race]]:
    """A list that gains the first race at each site."""
    _races.append([])
    try:
        yield _races[-1]
    finally:
        _races.pop()


def ran_on(place: Place) -> None:
    """Note where the current call is doing its work. Launchers call this as they launch."""
    _seen.add(place)


def take_places() -> set[Place]:
    """The places noted since the last time that this was asked."""
    places = set(_seen)
    _seen.clear()
    return places


@contextlib.contextmanager
def timed() -> Iterator[None]:
    """Marks calls that a benchmark times, after it has checked their answer."""
    global _timed
    before, _timed = _timed, True
    try:
        yield
    finally:
        _timed = before


def is_timed() -> bool:
    """Whether a launcher should leave out the work that only serves to find faults."""
    return _timed


def in_the_way(obstacle: CannotCheck) -> CannotCheck:
    """Note an obstacle that is about to be raised, in case the backend catches it."""
    _obstacles[:] = _obstacles or [obstacle]
    return obstacle


@contextlib.contextmanager
def unobstructed() -> Iterator[None]:
    """Raises the first obstacle noted meanwhile, whatever the backend made of it."""
    _obstacles.clear()
    try:
        yield
    except Exception:
        if not _obstacles:
            raise
    if _obstacles:
        raise _obstacles.pop()
