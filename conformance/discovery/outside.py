"""Ops from outside the package: those in a user's file, and those of installed packages."""

from __future__ import annotations

import contextlib
import itertools
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

import numpy as np

import portproof
from portproof.adapters.process.protocol.values import plain
from portproof.conformance.authoring.clause import MADE_HERE, Clause, Op
from portproof.conformance.discovery.own_checks import Mistake
from portproof.conformance.errors import UsageError, unknown
from portproof.fixtures.case import Case, Cases, Profile, Sweep

ENTRY_POINTS = "portproof.ops"
#: How many fixed cases, and inputs of each sweep, are put to the reference as an op is loaded.
_TRIED = 10
_PORTPROOF = portproof.__path__[0]
_NOT_THE_USER_S = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    _PORTPROOF,
    "<",
)


def from_file(path: Path) -> list[Op]:
    """Every module-level `Op` of the file, which may import its neighbours."""
    if path.suffix.lower() != ".py" or not path.is_file():
        raise UsageError(f"the op file {path} {'is not Python' * path.is_file() or 'is not there'}")
    module = ModuleType(f"portproof_ops_{len(sys.modules)}")
    module.__file__ = file = str(path)
    sys.modules[module.__name__] = module
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(path.parent))
    try:
        with _mistakes(file), contextlib.redirect_stdout(sys.stderr):
            # Under PYTHONOPTIMIZE its clauses would lose their `assert`s, and pass anything.
            code = compile(path.read_bytes(), file, "exec", dont_inherit=True, optimize=0)
            exec(code, vars(module))
    finally:
        sys.dont_write_bytecode = before
        # From here on the folder comes last, so that no file in it hides a library of ours.
        sys.path.remove(str(path.parent))
        sys.path.append(str(path.parent))
    return _ops_in(module, file)


def installed() -> Iterator[Op]:
    """An entry point names an `Op`, a list of them, or a module that has some."""
    for point in metadata.entry_points(group=ENTRY_POINTS):
        with _mistakes(f"the entry point {point.name} = {point.value}"):
            offered = point.load()
        yield from _ops_in(offered, str(sys.modules[point.module].__file__))


def validate(op: Op) -> None:
    """Find the mistakes that would otherwise show as errors, or as blame, in a run."""
    with _mistakes(*op.made_at):
        if not re.fullmatch(r"(?!prepare_)(?!.*__)[A-Za-z]\w*", op.name):
            raise UsageError(f"a port could not have a function for an op named {op.name!r}")
        for name in (*op.batched, *op.independent):
            if name not in op.parameters:
                raise unknown("argument", name, op.parameters)
        for clause in op.clauses:  # It goes into the names of files, and is matched by globs.
            if not re.fullmatch(r"[\w-]+", clause.name):
                raise UsageError(f"a clause's id has only letters, digits and dashes: {clause.id}")
        for cases in (op.cases, *(clause.cases for clause in op.clauses)):
            if not isinstance(cases, Cases):
                raise UsageError(f"cases must be made by Cases(...), not {type(cases).__name__}")
            if not all(isinstance(case, Case) for case in cases.each("quick")):
                raise UsageError('each fixed case must be made by case("its name", ...)')
            if _runs_dry(cases.fixed):
                raise UsageError("the fixed cases can be read only once: make a list of them")
        if op.cases.drawn is None and not list(op.cases.each("quick")):
            raise UsageError(f"{op.name} has no cases")
        tried: list[Any] = list(itertools.islice(op.cases.each("quick"), _TRIED))
        for clause in op.clauses:
            if clause.refusal and any(case.valid is None for case in clause.cases.each("quick")):
                raise UsageError(f"each case of {clause.id} must be made by VALID.spoil(...)")
            for sweep in clause.sweeps("quick") if clause.sweeps else ():
                if not isinstance(sweep, Sweep) or len(set(map(len, sweep.columns.values()))) != 1:
                    raise UsageError(f"{clause.id} needs Sweeps whose axes have one length")
                if not all(np.array_equal(sweep.axes[n], c) for n, c in sweep.columns.items()):
                    raise UsageError(f"the axes of {clause.id} must be integers: scale in `build`")
                tried += map(Case, sweep.inputs(slice(_TRIED)))
            if not any(_has_inputs(clause, profile) for profile in get_args(Profile)):
                raise UsageError(f"{clause.id} has no cases, or they can be read only once")
        for case in tried:
            with np.errstate(all="ignore"):
                if (right := op.reference(**case)) is None:
                    raise Mistake(f"the reference of {op.name} returned nothing", op.reference)
                if (read := op.read(plain(right))) is None:
                    raise Mistake(f"the reader of {op.name} returned nothing", op.read)
                op.compare(case, read)


def _runs_dry(fixed: Callable[[Profile], Iterable[Case]]) -> bool:
    """A generator that is made outside the function would feed only the first clause."""
    made = fixed("quick")
    return isinstance(made, Iterator) and made is fixed("quick")


def _has_inputs(clause: Clause, profile: Profile) -> bool:
    if clause.sweeps:
        return any(sweep.size for sweep in clause.sweeps(profile))
    return clause.cases.drawn is not None or any(True for _ in clause.cases.each(profile))


def mistake(error: BaseException, file: str, line: int | None = None) -> str:
    """The error in words, at the last line of the user's code that it passed through."""
    if isinstance(error, SyntaxError) and error.filename:
        file, line, text = error.filename, error.lineno, f"SyntaxError: {error.msg}"
    elif isinstance(error, Mistake) and error.at and not error.at[0].startswith(_PORTPROOF):
        (file, line), text = error.at, str(error)
    else:
        text = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
        entered = file
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename == entered or not frame.filename.startswith(_NOT_THE_USER_S):
                file, line = frame.filename, frame.lineno
    return f"{file}{f', line {line}' if line else ''}: {text}"


@contextlib.contextmanager
def _mistakes(file: str, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise UsageError(mistake(error, file, line)) from None


def _ops_in(offered: Any, file: str) -> list[Op]:
    if isinstance(offered, ModuleType):
        offered = [*vars(offered).get(MADE_HERE, ()), *vars(offered).values()]
    values = offered if isinstance(offered, (list, tuple)) else [offered]
    found = list(dict.fromkeys(value for value in values if isinstance(value, Op)))
    bundled = str(Path(_PORTPROOF, "conformance", "ops"))
    if not (own := [op for op in found if not op.made_at[0].startswith(bundled)]):
        raise UsageError(f"{file} has no op: it needs a line such as `op = Op(reference, ...)`")
    for op in own:
        op.file = op.file or file
    return own
