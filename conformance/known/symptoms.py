"""How a case failed, and the recorded set of failing inputs that `--write-known` keeps."""

from __future__ import annotations

import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.process.protocol.sparse import block_of
from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_text, require_format, require_keys
from portproof.fixtures.case import Case
from portproof.reports.format.model import Kind

FORMAT = 1
KINDS: tuple[Kind, ...] = ("wrong", "raised", "crashed", "hung")
LARGEST_SET = 500_000_000


@dataclass(frozen=True, eq=False)
class Symptom:
    """One failure of one clause, as a known failure is matched against it."""

    case: Case
    kind: Kind
    message: str
    #: The backend's whole answer. None if it gave none.
    actual: Any = None
    #: Gives the right answer, which may be costly.
    expected: Callable[[], Any] = lambda: None
    #: For an op of `--model`: the Hugging Face processor's count for any size and options.
    tokens: Callable[..., int | None] | None = None

    @functools.cached_property
    def input_digest(self) -> str:
        return fingerprint(self.case)

    @property
    def digest(self) -> str:
        """Of a wrong answer's integers and shapes, or of an exception's type. Floats are left
        out, since a GPU need not sum in the same order twice."""
        detail = {"wrong": self.actual, "raised": self.message.partition(":")[0]}.get(self.kind)
        return fingerprint([self.kind, detail], floats=False)[:8]


@dataclass(frozen=True)
class FailingSet:
    """The inputs on which a clause failed in one run, each with the ways in which it did."""

    #: Digests of symptoms, by the digest of the input.
    inputs: Mapping[str, list[str]]
    #: The input at which that run gave the clause up, after too many crashes or a hang.
    last: str | None = None

    @classmethod
    def of(cls, symptoms: Iterable[tuple[str, str]], last: str | None) -> FailingSet:
        inputs: dict[str, list[str]] = {}
        for given, digest in dict.fromkeys(symptoms):
            inputs.setdefault(given, []).append(digest)
        return cls(inputs, last if last in inputs else None)

    @classmethod
    def read(cls, path: Path) -> FailingSet:
        try:
            document = json.loads(read_text(path, LARGEST_SET))
            require_keys(document, ("format", "last", "inputs"), ["inputs"])
            require_format(document, FORMAT)
            inputs = {given: ways.split() for given, ways in document["inputs"].items()}
        except (AttributeError, RecursionError, ValueError) as error:
            raise UsageError(f"{path} is not a set of failing inputs: {error}") from None
        return cls(inputs, document.get("last"))

    def text(self) -> str:
        inputs = {given: " ".join(ways) for given, ways in sorted(self.inputs.items())}
        return json.dumps({"format": FORMAT, "last": self.last, "inputs": inputs}, indent=0) + "\n"

    def has(self, symptom: Symptom) -> bool:
        return symptom.digest in self.inputs.get(symptom.input_digest, ())


def fingerprint(value: Any, *, floats: bool = True) -> str:
    """A short digest, the same in every release and on every machine."""

    def reduced(item: Any) -> Any:
        if (block := block_of(item)) is not None:  # Its gigabytes of zeros are not read.
            return [item.shape, reduced(block)]
        if isinstance(item, np.ndarray):
            exact = floats or item.dtype.kind in "biu"
            return [
                item.dtype.name,
                item.shape,
                exact and hashlib.sha256(item.tobytes()).hexdigest(),
            ]
        if isinstance(item, Mapping):
            return {str(key): reduced(part) for key, part in item.items()}
        if isinstance(item, (list, tuple, set)):
            return list(map(reduced, sorted(item, key=str) if isinstance(item, set) else item))
        item = item.item() if isinstance(item, np.generic) else item
        return None if isinstance(item, float) and not floats else item

    text = json.dumps(reduced(value), sort_keys=True, default=lambda other: type(other).__name__)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
