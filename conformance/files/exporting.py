"""An op's fixed cases and sweeps, with the reference's results, for ports in other languages."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import portproof
from portproof.adapters.backend import MAIN
from portproof.adapters.huggingface import chats
from portproof.adapters.process.protocol.values import map_arrays, plain
from portproof.conformance.authoring.clause import Op, Skipped
from portproof.conformance.files import casefile
from portproof.conformance.ops._engine import decoding
from portproof.fixtures import media
from portproof.fixtures.case import Case, Profile, Sweep
from portproof.reports.store import write_bytes, write_text

FORMAT = 1
#: The folder beside a model's files that holds its tiny checkpoint.
CHECKPOINT = "checkpoint"


class _Tensors:
    """Takes the arrays out of values, and keeps each distinct one once."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}

    def refer(self, value: Any) -> Any:
        return casefile.encode(map_arrays(self._name, plain(value)))

    def _name(self, array: NDArray[Any]) -> dict[str, Any]:
        head = {"dtype": array.dtype.name, "shape": list(array.shape)}
        name = hashlib.sha256(repr(head).encode() + array.tobytes()).hexdigest()[:16]
        self.arrays[name] = array
        return {"tensor": name, **head}


def files(op: Op, folder: Path) -> tuple[Path, Path]:
    return folder / f"{op.name}.json", folder / f"{op.name}.safetensors"


def export(
    op: Op,
    profile: Profile,
    folder: Path,
    about: Mapping[str, Any] | None = None,
    without: Collection[str] = (),
) -> int:
    """Write the op's two files. Returns the number of cases, a sweep's inputs included.

    `about` are further keys for the JSON file, and `without` names clauses to leave out.
    """
    from safetensors.numpy import save

    tensors = _Tensors()
    cases: dict[str, dict[str, Any]] = {}
    sweeps: list[dict[str, Any]] = []
    for clause in (
        c for c in op.clauses if not c.common and c.facet == MAIN and c.name not in without
    ):
        for case in clause.cases.each(profile):
            arguments = tensors.refer(case)
            if case.valid is not None and not clause.refusal:
                continue  # Bad input that may be answered: it has no one right result.
            if (key := json.dumps(arguments)) not in cases:
                try:
                    outcome = (
                        {"refused": clause.level} if clause.refusal else _right(op, case, tensors)
                    )
                except Skipped:
                    continue
                named: dict[str, Any] = {"name": case.name, "tag": case.tag, "clauses": []}
                cases[key] = {**named, "arguments": arguments, **outcome}
                _write_media(case, folder)
            cases[key]["clauses"].append(clause.id)
        for sweep in clause.sweeps(profile) if clause.sweeps else ():
            sweeps += ({"clause": clause.id, **part} for part in _sweep(op, sweep, tensors))
    document = {
        "format": FORMAT,
        "portproof": portproof.__version__,
        "op": op.name,
        **(about or {}),
        "profile": profile,
        "specification": op.specification,
        "exact": op.exact,
        "cases": list(cases.values()),
        "sweeps": sweeps,
    }
    described, stored = files(op, folder)
    write_bytes(stored, save(tensors.arrays))
    write_text(described, json.dumps(document, allow_nan=False) + "\n")
    return len(cases) + sum(sweep["size"] for sweep in sweeps)


def _write_media(case: Case, folder: Path) -> None:
    """The very files that the reference read, since encoders differ between machines."""
    for path in (part.get("path") for part in (case, *chats.parts(case))):
        if isinstance(path, str) and media.is_name(path):
            (folder / media.FOLDER).mkdir(exist_ok=True)
            write_bytes(folder / path, Path(decoding.located(path)).read_bytes())


def _right(op: Op, case: Case, tensors: _Tensors) -> dict[str, Any]:
    found = {"expected": tensors.refer(op.reference(**case))}
    return {**found, "bounds": tensors.refer(op.bounds(case))} if op.bounds else found


def _sweep(op: Op, sweep: Sweep, tensors: _Tensors) -> Iterator[Mapping[str, Any]]:
    inputs, answers = sweep.inputs(), {}
    if op.foresee and inputs:
        op.foresee(inputs)
    for index, arguments in enumerate(inputs):
        with contextlib.suppress(Skipped):
            answers[index] = op.reference(**arguments)
    if not answers:
        return
    inputs, axes = (
        [inputs[i] for i in answers],
        {n: a[list(answers)] for n, a in sweep.columns.items()},
    )
    expected: Any = list(answers.values())
    if all(type(answer) is int for answer in expected):
        expected = np.array(expected, np.int64)
    given = {"inputs": inputs} if sweep.build else {"axes": axes, "fixed": sweep.fixed}
    yield {"size": len(inputs), **tensors.refer({**given, "expected": expected})}
