"""What is mutated: the NumPy port, the CUDA kernels, and porters' faults."""

from __future__ import annotations

import hashlib
import importlib
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from mutation import cuda_edits, python_edits
from mutation.edit import Edit
from portproof.adapters.cuda.ops import KERNELS
from portproof.adapters.helpers import vectorised
from portproof.conformance.discovery import registry

#: Puts a mutant in place for the rest of the process, given a folder to write in.
Install = Callable[[Path], None]

_FAULTS = Path(__file__).with_name("faults")
_FAULTY_PORT = "faulty_port"


@dataclass(frozen=True)
class Subject:
    """The code that answers one op, and its mutants."""

    #: The BACKEND that runs it. Unmutated, it must pass.
    backend: str
    #: Of the source that the mutants are made from.
    digest: str
    mutants: dict[str, Install]


def numpy_port(op: str) -> Subject | None:
    symbols = [symbol.split(":") for name, _, symbol in vectorised.functions() if name == op]
    if not symbols:
        return None
    module = symbols[0][0]
    path = Path(vectorised.__file__).with_name(f"{module.rpartition('.')[2]}.py")
    source = path.read_text("utf-8")
    definitions = python_edits.reached(source, [function for _, function in symbols])
    lines = source.splitlines()
    edits = _named(path, source, python_edits.edits(source, definitions))
    return Subject(
        "numpy",
        _digest(line for node in definitions for line in lines[node.lineno - 1 : node.end_lineno]),
        {name: partial(_as_module, module, edit.apply(source)) for name, edit in edits},
    )


def cuda_kernel(op: str) -> Subject | None:
    if not (kernel := KERNELS / f"{op}.cu").exists():
        return None
    files, includers = [kernel], ""
    mutants: dict[str, Install] = {}
    for path in files:
        source = path.read_text("utf-8")
        included = (KERNELS / name for name in re.findall(r'#include "(.+)"', source))
        files += [header for header in included if header not in files]
    # A header comes after every file that may use it.
    for path in [
        kernel,
        *sorted(files[1:], key=lambda h: '#include "' not in h.read_text("utf-8")),
    ]:
        source = path.read_text("utf-8")
        spans = cuda_edits.reached(includers, source) if includers else [range(len(source))]
        for name, edit in _named(path, source, cuda_edits.edits(source)):
            if any(edit.start in span for span in spans):
                mutants[name] = partial(_as_kernel, path.name, edit.apply(source))
        includers += "".join(source[span.start : span.stop] for span in spans)
    return Subject("cuda", _digest([includers]), mutants)


def porters_faults(op: str) -> Subject | None:
    if not (path := _FAULTS / f"{op}.py").exists():
        return None
    faults = importlib.import_module(f"{__package__}.faults.{op}").FAULTS
    port = sys.modules[_FAULTY_PORT] = ModuleType(_FAULTY_PORT)
    setattr(port, op, registry.op(op).reference)
    return Subject(
        _FAULTY_PORT,
        _digest(file.read_text("utf-8") for file in [path, *sorted(_FAULTS.glob("_*.py"))]),
        {name: partial(_as_function, port, op, fault) for name, fault in faults.items()},
    )


SUBJECTS = {"numpy": numpy_port, "cuda": cuda_kernel, "faults": porters_faults}


def _named(path: Path, source: str, edits: Iterable[Edit]) -> Iterator[tuple[str, Edit]]:
    seen: Counter[str] = Counter()
    for edit in edits:
        seen[name := f"{path.name}: {edit.show(source)}"] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})", edit


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


def _as_module(name: str, source: str, folder: Path) -> None:
    module = sys.modules[name] = ModuleType(name)
    exec(compile(source, name, "exec"), vars(module))


def _as_kernel(name: str, source: str, folder: Path) -> None:
    shutil.copytree(KERNELS, folder, dirs_exist_ok=True)
    (folder / name).write_text(source, "utf-8")
    os.environ["PORTPROOF_CUDA_KERNELS"] = str(folder)


def _as_function(port: ModuleType, op: str, function: Callable[..., Any], folder: Path) -> None:
    setattr(port, op, function)
