"""What the engine needs to know of a model that `--model` names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

from portproof.conformance.authoring.clause import Op


class Model(Protocol):
    @property
    def name(self) -> str:
        """As its rows have it."""

    @property
    def target(self) -> str:
        """As it can be typed from any folder of this machine."""

    @property
    def model_type(self) -> str:
        """The family, by which known failures name it."""

    @property
    def spec(self) -> Mapping[str, Any]:
        """What a backend's worker is told of it, as JSON values."""

    @property
    def ops(self) -> Sequence[str]:
        """The names of the per-model ops that it has."""

    def op(self, name: str) -> Op:
        """The op with this model's reference and cases. Raises `NotOffered` or `CannotCheck`."""

    def settings(self, op: str) -> Literal["published", "defaults"] | None:
        """Where the settings that decide this op came from."""
