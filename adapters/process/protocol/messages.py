"""What comes back from a worker: answers, descriptions, and the ways in which a call can end."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN
from portproof.adapters.signals import Place

#: The last two misalign every other array, since a kernel may look at only one of its pointers.
Layout = Literal["strided", "transposed", "misaligned", "misaligned-even", "misaligned-odd"]
#: "held" gives each call buffers of its own, and reads no result until the last call has ended.
#: "sparse" is for sparse arrays: a large allocation fails at once.
Mode = Literal["plain", "side-stream", "graph", "held", "sparse", Layout]


class Key(NamedTuple):
    """Names one function of a backend."""

    op: str
    entry: str = DEFAULT_ENTRY
    facet: str = MAIN


@dataclass(frozen=True)
class Offer:
    """A function that a backend says it has. Nothing of it is loaded yet."""

    key: Key
    package: str | None
    #: See `backend.Entry`.
    absent: str | None
    limit: int | None
    limit_beside_many: int | None = None
    supplies: dict[str, str] = field(default_factory=dict)
    timed: bool = True
    note: str | None = None


@dataclass(frozen=True)
class Loaded:
    symbol: str | None
    #: The arguments that are prepared once.
    weights: list[str]
    #: Whether its arrays are torch's.
    tensors: bool


@dataclass(frozen=True)
class Description:
    """A backend as its worker found it."""

    kind: Literal["upstream", "ours", "port"]
    family: str | None
    #: "current", "pinned" or "named".
    environment: str
    python: str
    device: str
    gpu: str | None
    #: By distribution: version, commit, location and label.
    packages: dict[str, dict[str, Any]]
    entries: list[Offer]
    notices: list[str]
    #: What a port says of itself: its `OPS`, `MIN_COVERAGE` and `PARALLEL`.
    declared: list[str] = field(default_factory=list)
    min_coverage: float | None = None
    parallel: bool = True
    #: A port's functions whose names are near an op's or begin with one: that op, and their
    #: parameters, which are None if they take any.
    lookalikes: dict[str, tuple[str, list[str] | None]] = field(default_factory=dict)

    def offer(self, key: Key) -> Offer | None:
        return next((offer for offer in self.entries if offer.key == key), None)


@dataclass(frozen=True)
class Answer:
    value: Any
    place: Place
    #: The arguments that the call changed. Found only when asked for, as are the aliases.
    changed: list[str] = field(default_factory=list)
    #: The arguments whose storage a result shares, and "result" when two results overlap.
    aliases: list[str] = field(default_factory=list)


class Declined(Exception):
    """The backend declined the case beforehand, for the reason given."""


class Capped(Declined):
    """It was Portproof that left the case out, for its cost."""


class Trouble(Exception):
    """A call ended without an answer. Only `raised` can be a refusal. `large` is a result that
    was not sent, since it has more numbers than the request allowed."""

    def __init__(
        self,
        kind: Literal["raised", "fault", "crashed", "hung", "large"],
        message: str,
        detail: str | None = None,
        index: int = 0,
        place: Place | None = None,
    ) -> None:
        super().__init__(message)
        self.kind, self.message, self.detail = kind, message, detail
        #: Which call of a batch was under way.
        self.index = index
        #: Where it had launched a kernel by then, if it had.
        self.place = place
