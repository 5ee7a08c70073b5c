"""How a clause says that it broke, and the comparisons that find the first difference."""

from __future__ import annotations

import contextlib
import reprlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portproof.adapters.process.protocol.secrets import masked
from portproof.reports.format.model import Kind

_UNSET: Any = object()


class _Brief(reprlib.Repr):
    def repr_str(self, x: str, level: int) -> str:
        return super().repr_str(masked(x), level)


_brief = _Brief()
_brief.maxlist = _brief.maxtuple = _brief.maxdict = 12
_brief.maxstring = _brief.maxother = 160
_brief.maxlevel = 4


def show(value: Any) -> str:
    """A value as one short line."""
    if isinstance(value, np.ndarray):
        kind = f"{value.dtype.name}{list(value.shape)}"
        if value.ndim == 0:
            return str(value.item())
        return f"{kind} {_brief.repr(value.tolist())}" if 0 < value.size <= 48 else kind
    return _brief.repr(value.item() if isinstance(value, np.generic) else value)


class Violation(Exception):
    """A clause does not hold for a case."""

    def __init__(
        self,
        message: str,
        *,
        expected: Any = _UNSET,
        actual: Any = _UNSET,
        at: str | None = None,
        kind: Kind = "wrong",
        detail: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message, self.at, self.kind, self.detail = message, at, kind, detail
        self.expected = None if expected is _UNSET else show(expected)
        self.actual = None if actual is _UNSET else show(actual)
        #: The whole results, where the comparison had them.
        self.whole: tuple[Any, Any] = (None, None)
        #: Draws the results, as PNG files in base64 by their captions.
        self.draw: Callable[[], dict[str, str]] = dict
        #: `expected` as it was given.
        self.wanted = None if expected is _UNSET else expected
        #: Whether each further case like this one would be costly, as after a crash.
        self.halts = kind in ("crashed", "hung")
        #: How far off the answer is, for choosing among the conventions that it could be meant by.
        self.distance = float("inf")
        #: Whether it is a failure even in a *should* clause. See `as_must`.
        self.is_must = False

    def in_words(self) -> str:
        """The message, the first difference and the backend's output, where there is no row."""
        parts = {"at": self.at, "expected": self.expected, "actual": self.actual}
        shown = ", ".join(f"{name} {value}" for name, value in parts.items() if value is not None)
        return "\n".join(filter(None, [self.message + f" ({shown})" * bool(shown), self.detail]))

    def when(self, circumstance: str) -> Violation:
        """Put the circumstance in front of the message."""
        self.message = f"{circumstance}, {self.message}"
        return self


@contextlib.contextmanager
def as_must() -> Iterator[None]:
    """For the part of a *should* clause that leaves no choice: valid input gets a sane answer."""
    try:
        yield
    except Violation as violation:
        violation.is_must = True
        raise


def require(
    holds: object,
    message: str,
    *,
    expected: Any = _UNSET,
    actual: Any = _UNSET,
    at: str | None = None,
) -> None:
    """Clauses use this in place of `assert`, which `python -O` removes."""
    if not holds:
        raise Violation(message, expected=expected, actual=actual, at=at)


def same(expected: Any, actual: Any, what: str = "result") -> None:
    """Require equal values, through any nesting. NaN equals NaN, and 0 equals −0."""
    try:
        _same(expected, actual, what, what)
    except Violation as violation:
        violation.whole = (expected, actual)
        raise


def same_bits(expected: NDArray[Any], actual: NDArray[Any], what: str = "result") -> None:
    """Require one dtype, shape and bit pattern, NaN payloads and signs of zero included."""
    require(
        expected.dtype == actual.dtype,
        f"{what} has the wrong dtype",
        expected=expected.dtype.name,
        actual=actual.dtype.name,
    )
    same_shape(expected.shape, actual.shape, what)
    ours, theirs = (array.view(f"u{array.itemsize}") for array in (expected, actual))
    if (index := _first(ours != theirs)) is not None:
        raise Violation(
            f"the bits of {what} differ",
            at=_at(what, index),
            expected=f"{expected[index]} ({ours[index]:#x})",
            actual=f"{actual[index]} ({theirs[index]:#x})",
        )


def within(expected: ArrayLike, actual: ArrayLike, bound: ArrayLike, what: str = "result") -> None:
    """Require each element to lie within its bound. NaN and infinities match only themselves."""
    ours, theirs = (np.asarray(array).astype(np.float64) for array in (expected, actual))
    same_shape(ours.shape, theirs.shape, what)
    allowed = np.broadcast_to(np.asarray(bound, np.float64), ours.shape)
    with np.errstate(invalid="ignore", over="ignore"):
        near = np.isfinite(ours) & np.isfinite(theirs) & (np.abs(ours - theirs) <= allowed)
    if (index := _first(~near & _differs(ours, theirs))) is not None:
        raise Violation(
            f"{what} is off by more than {allowed[index]:.3g}",
            at=_at(what, index),
            expected=ours[index],
            actual=theirs[index],
        )


def same_shape(expected: tuple[int, ...], actual: tuple[int, ...], what: str = "result") -> None:
    require(
        expected == actual,
        f"{what} has the wrong shape",
        expected=list(expected),
        actual=list(actual),
    )


def _same(expected: Any, actual: Any, what: str, at: str) -> None:
    if isinstance(expected, np.ndarray) or isinstance(actual, np.ndarray):
        _same_arrays(expected, actual, what, at)
    elif isinstance(expected, Mapping) and isinstance(actual, Mapping):
        require(
            expected.keys() == actual.keys(),
            f"{what} has other keys",
            at=at,
            expected=sorted(expected),
            actual=sorted(actual),
        )
        for key in expected:
            _same(expected[key], actual[key], what, f"{at}[{key!r}]")
    elif isinstance(expected, (list, tuple)) and isinstance(actual, (list, tuple)):
        names = getattr(actual, "_fields", None) or getattr(expected, "_fields", None)
        for index, pair in enumerate(zip(expected, actual, strict=False)):
            if names:
                _same(*pair, names[index], names[index])
            else:
                _same(*pair, what, f"{at}[{index}]")
        require(
            len(expected) == len(actual),
            f"{at} has {len(actual)} items, not {len(expected)}",
            at=f"{at}[{min(len(expected), len(actual))}]",
            expected=expected,
            actual=actual,
        )
    elif expected != actual and (expected == expected or actual == actual):
        raise Violation(f"{what} differs", at=at, expected=expected, actual=actual)


def _same_arrays(expected: Any, actual: Any, what: str, at: str) -> None:
    try:
        ours, theirs = np.asarray(expected), np.asarray(actual)
    except ValueError:
        raise Violation(f"{what} is ragged", at=at, expected=expected, actual=actual) from None
    same_shape(ours.shape, theirs.shape, at)
    if (index := _first(_differs(ours, theirs))) is not None:
        raise Violation(
            f"{what} differs", at=_at(at, index), expected=ours[index], actual=theirs[index]
        )


def _differs(ours: NDArray[Any], theirs: NDArray[Any]) -> NDArray[np.bool_]:
    with np.errstate(invalid="ignore"):
        return np.asarray((ours != theirs) & ((ours == ours) | (theirs == theirs)))


def _first(wrong: NDArray[np.bool_]) -> tuple[int, ...] | None:
    if not wrong.any():
        return None
    return tuple(int(i) for i in np.unravel_index(wrong.argmax(), wrong.shape))


def _at(what: str, index: tuple[int, ...]) -> str:
    return f"{what}{list(index)}" if index else what
