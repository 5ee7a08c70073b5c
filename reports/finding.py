"""A known defect, as results files and the files of known failures hold it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Grade = Literal["reachable", "invalid-input", "stated-limit", "unreachable"]


@dataclass(frozen=True)
class Finding:
    """A defect that is known, in words for a reader."""

    id: str
    title: str
    package: str | None = None
    versions: str | None = None
    fixed_in: str | None = None
    #: The model family that it affects.
    model: str | None = None
    effect: str | None = None
    trigger: str | None = None
    expected: str | None = None
    actual: str | None = None
    #: Why the expected value is the right one.
    why: str | None = None
    #: Python that shows it without Portproof, and what that prints.
    snippet: str | None = None
    prints: str | None = None
    #: "reachable" when its snippet goes through the stack's public API, with a released model's
    #: settings. None in a run from before findings were graded.
    grade: Grade | None = None
    workaround: str | None = None
    #: Upstream's own issue or fix.
    upstream: str | None = None
    #: The releases that were tested, and did or did not have it.
    seen_in: list[str] = field(default_factory=list)
    not_in: list[str] = field(default_factory=list)
    #: The transformers `model_type` of each model that it affects; empty for all.
    model_types: list[str] = field(default_factory=list)
