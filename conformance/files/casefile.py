"""Saved cases: one JSON file each, which `portproof replay` and known failures read."""

from __future__ import annotations

import base64
import hashlib
import json
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.backend import MAIN
from portproof.adapters.process.protocol.sparse import block_of, sparse
from portproof.adapters.process.protocol.values import arrays_in
from portproof.adapters.process.protocol.wire import bfloat16
from portproof.conformance.authoring.clause import Clause, Op, Skipped
from portproof.conformance.discovery import registry
from portproof.conformance.errors import UNFIT, UsageError
from portproof.conformance.files.bounds import bounded
from portproof.conformance.files.userfiles import read_text, require_format, require_keys
from portproof.fixtures.case import Case
from portproof.reports.store import ResultsError, from_json, write_text
from portproof.reports.text import without_home

FORMAT = 1
FOLDER = "cases"
LARGEST_FILE = 2_000_000_000
_LARGEST_ARRAY = 2**32
#: In elements, for an array of zeros that takes no memory.
_LARGEST_SPARSE = 2**34
#: Arrays of up to this many elements are written out as numbers, to be read and edited.
_READABLE = 2000


@dataclass(frozen=True)
class _Head:
    """A saved case's keys, other than its arguments."""

    clause: str
    format: int = FORMAT
    entry: str = "default"
    backend: str | None = None
    model: str | None = None
    name: str | None = None
    tag: str | None = None
    swept: list[str] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)


_CASES = ("arguments", "valid")
_KEYS = (*(key.name for key in fields(_Head)), *_CASES)


@dataclass(frozen=True)
class Saved:
    clause: Clause
    entry: str
    backend: str | None
    case: Case
    #: The arguments that go as arrays, for a case that broke the `many` facet.
    swept: Sequence[str] = ()
    model: str | None = None
    #: Absolute paths, by which a replay finds the backend, model and op's file from any folder.
    places: Mapping[str, str] = field(default_factory=dict)

    @property
    def op(self) -> Op:
        return registry.op(self.clause.op)


def save(run_folder: Path, saved: Saved) -> str:
    """Write the case under a name made from its contents. Returns the path within the folder."""
    case = saved.case
    document = {
        "format": FORMAT,
        "clause": saved.clause.id,
        "entry": saved.entry,
        "backend": without_home(saved.backend),
        "model": without_home(saved.model),
        "name": case.name,
        "tag": case.tag,
        "swept": list(saved.swept) or None,
        "arguments": encode(case),
        "valid": None if case.valid is None else encode(case.valid),
    }
    lines = [f" {json.dumps(k)}: {json.dumps(v)}" for k, v in document.items() if v is not None]
    name = (
        f"{FOLDER}/{saved.clause.id}-{hashlib.sha256(_braced(lines).encode()).hexdigest()[:8]}.json"
    )
    places = without_home(dict(saved.places))
    text = _braced([*lines, f' "places": {json.dumps(places)}'] if places else lines)
    (run_folder / FOLDER).mkdir(exist_ok=True)
    write_text(run_folder / name, text)
    return name


def _braced(lines: Sequence[str]) -> str:
    return "{\n" + ",\n".join(lines) + "\n}\n"


def load(path: Path) -> Saved:
    text = read_text(path, LARGEST_FILE)
    try:
        document = json.loads(text)
        if isinstance(document, dict):
            require_format(document, FORMAT)
        require_keys(document, _KEYS, required=("clause", "arguments"))
        head = from_json(_Head, {k: v for k, v in document.items() if k not in _CASES})
        require_keys(head.places, ("backend", "model", "op_file"))
        if head.clause.partition(".")[0] not in registry.all_names() and "op_file" in head.places:
            registry.add_files([head.places["op_file"]])
        clause = registry.clause(head.clause)
        case = as_case(clause, decode(document["arguments"]))
        case.name, case.tag = head.name, head.tag
        if clause.refusal or "valid" in document:
            require_keys(document, _KEYS, required=["valid"])
            case.valid = as_case(clause, decode(document["valid"]))
        require_valid(clause, case if case.valid is None else case.valid)
        require_keys(dict.fromkeys(head.swept), case)
        return Saved(clause, head.entry, head.backend, case, head.swept, head.model, head.places)
    except (
        ResultsError,
        UsageError,
        ArithmeticError,
        MemoryError,
        RecursionError,
        TypeError,
        ValueError,
        zlib.error,
    ) as error:
        raise UsageError(f"{path} is not a saved case: {error}") from None


def as_case(clause: Clause, arguments: Any) -> Case:
    """Arguments from a file, which must be those that the clause's own cases have."""
    op = registry.op(clause.op)
    own = list(clause.cases.each("quick")) or list(op.cases.each("quick"))
    allowed = {name for case in own for name in case} | set(op.parameters)
    in_all = [name for name in allowed if all(name in case for case in own)]
    require_keys(arguments, allowed, in_all if own else op.required)
    return Case(arguments)


def require_valid(clause: Clause, case: Case) -> None:
    """A backend must not be blamed for raising on a case that someone has edited into nonsense."""
    op = registry.op(clause.op)
    if not (clause.facet == MAIN or set(case) == set(op.parameters)):
        return
    try:
        size = sum(array.nbytes for array in arrays_in(case))
        with bounded(f"the reference, on this case of {op.name},", size), np.errstate(all="ignore"):
            op.reference(**case)
    except Skipped:  # It has no reference until it is bound to a model.
        return
    except (*UNFIT, AssertionError) as error:
        if clause.facet == MAIN:
            raise UsageError(f"the case is not valid input for {op.name}: {error}") from None


def encode(value: Any) -> Any:
    """As strict JSON, without loss."""
    if (block := block_of(value)) is not None:
        return {"$zeros": list(value.shape), "ending": encode(block)}
    if isinstance(value, np.ndarray):
        head = {"$array": value.dtype.name, "shape": list(value.shape)}
        if value.size <= _READABLE and np.isfinite(value).all():
            return {**head, "data": value.tolist()}
        return {**head, "zlib": base64.b64encode(zlib.compress(value.tobytes(), 1)).decode()}
    if isinstance(value, Mapping):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return (
        {"$float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value
    )


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "$float" in value:
        return float(value["$float"])
    if "$zeros" in value:
        require_keys(value, ("$zeros", "ending"), required=("$zeros", "ending"))
        return _sparse(value["$zeros"], np.asarray(decode(value["ending"])))
    if "$array" not in value:
        return {key: decode(item) for key, item in value.items()}
    source = "zlib" if "zlib" in value else "data"
    require_keys(value, keys := ("$array", "shape", source), required=keys)
    name = value["$array"]
    dtype = bfloat16(np.empty(0, np.uint16)).dtype if name == "bfloat16" else np.dtype(name)
    if dtype.kind not in "biuf" and dtype.name != "bfloat16":
        raise UsageError(f"arrays of {dtype.name} are not supported")
    if source == "data":
        return np.array(value["data"], dtype).reshape(value["shape"])
    if not 0 <= (size := math.prod(value["shape"]) * dtype.itemsize) <= _LARGEST_ARRAY:
        raise UsageError("an array is larger than the limit of 4 GiB")
    data = zlib.decompressobj().decompress(base64.b64decode(value["zlib"], validate=True), size + 1)
    return np.frombuffer(data, dtype).reshape(value["shape"]).copy()


def _sparse(shape: Sequence[int], block: Any) -> Any:
    if len(shape) != block.ndim or not block.size <= math.prod(shape) <= _LARGEST_SPARSE:
        raise UsageError(f"{list(shape)} is no shape for zeros that end in {list(block.shape)}")
    try:
        return sparse(shape, block)
    except OSError as error:
        raise UsageError(f"this machine cannot map zeros of shape {list(shape)}: {error}") from None
