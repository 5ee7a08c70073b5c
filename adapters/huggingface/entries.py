"""Declares a bundled backend's entries for the three ops of `--model`."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from portproof.adapters.backend import MAIN, Backend, Function
from portproof.adapters.huggingface import AXES, Modality, Model, building
from portproof.adapters.huggingface.gaps import Gap, declared
from portproof.adapters.signals import CannotCheck, NotOffered

T = TypeVar("T")
#: Takes the sizes of a batch, the call's options and whether pixels must be real. Returns a count
#: for each item, or else one for them all.
Counter = Callable[[Sequence[Sequence[int]], Mapping[str, Any], bool], Any]
#: Says why a call with these arguments is declined, if it is.
Declines = Callable[[Modality, Mapping[str, Any]], str | None]


class Current(Generic[T]):
    """What a backend builds for the model that it was last told of. It is built on first use."""

    def __init__(self, build: Callable[[Model], T], gaps: Sequence[Gap]) -> None:
        self._build, self._gaps = build, gaps
        self._model: Model | None = None
        self._built: T | NotOffered | CannotCheck | None = None

    def use(self, spec: Mapping[str, Any]) -> None:
        self._model, self._built = Model(**spec), None

    @property
    def model(self) -> Model:
        if self._model is None:
            raise NotOffered("this op needs --model")
        return self._model

    @property
    def checkpoint(self) -> str:
        """The folder of the model's tiny checkpoint."""
        if self._model is None or self._model.checkpoint is None:
            raise NotOffered("this op needs --model")
        return self._model.checkpoint

    def get(self) -> T:
        if self._built is None:
            try:
                with self.trying("it cannot be built from its config files") as model:
                    self._built = self._build(model)
            except (NotOffered, CannotCheck) as error:
                self._built = error
        if isinstance(self._built, (NotOffered, CannotCheck)):
            raise self._built
        return self._built

    @contextlib.contextmanager
    def trying(self, failure: str) -> Iterator[Model]:
        """For a step in setting the model up, where an exception may be Portproof's doing."""
        if self._model is None:
            raise NotOffered("this op needs --model")
        building.quieten()
        with declared(self._gaps, self._model.model_type, failure):
            yield self._model


def declare(
    backend: Backend,
    name: str,
    load: Callable[[Modality], Counter],
    facets: Sequence[str],
    *symbols: str,
    unsupported: Declines | None = None,
    **fields: Any,
) -> None:
    """Make `name` an entry of each op, with these of the facets "options", "batch" and "real".

    "real" takes the arguments of any of the others, and skips no arithmetic on pixels.
    """
    for modality in AXES:
        fields["unsupported"] = unsupported and functools.partial(unsupported, modality)
        for facet in (MAIN, *facets):
            register = backend.entry(
                f"{modality}_tokens", name, *symbols, facet=facet, timed=False, **fields
            )
            register(functools.partial(_load, load, modality, facet))


def _load(
    load: Callable[[Modality], Counter], modality: Modality, facet: str, symbol: Any, device: str
) -> Function:
    count = load(modality)

    @functools.cache  # Several clauses ask about the same input.
    def one(size: tuple[int, ...], options: str) -> Any:
        found = count([size], json.loads(options), facet == "real")
        return found[0] if isinstance(found, list) else found

    def answer(options: Any = None, sizes: Any = None, **size: int) -> Any:
        if sizes is not None:
            return count(sizes, {}, facet == "real")
        return one(tuple(size[axis] for axis in AXES[modality]), json.dumps(options or {}))

    return answer
