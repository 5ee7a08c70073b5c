"""Running functions from a TensorRT-LLM source tree that has not been built.

Importing any of its modules in the usual way loads the compiled bindings, and with them CUDA. So
here a module starts empty, and a top-level statement of its file runs only when the name that it
binds is first used. What runs is upstream's text, unchanged, under its own file name.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import copy
import subprocess
import sys
from collections.abc import Iterator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from portproof.adapters.backend import resolve
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.signals import CannotCheck
from portproof.adapters.tensorrt_llm import _classes

PACKAGE = "tensorrt_llm"
LABEL = "source tree, not built"
#: All that is not upstream's: an enum of the compiled bindings, and a question to the GPU's driver.
_STAND_INS = {
    "LlmRequestState": StandIn(GENERATION_IN_PROGRESS=1, GENERATION_COMPLETE=2),
    "prefer_pinned": lambda: False,
}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def find_package(tree: Path) -> Path:
    """The package's folder, given a checkout, a site-packages folder or that folder itself."""
    for package in (tree / PACKAGE, tree):
        if (package / "version.py").is_file() and (package / "__init__.py").is_file():
            return package
    raise CannotCheck(f"{tree} is not a TensorRT-LLM source tree: it has no {PACKAGE}/version.py")


def install(package: Path) -> None:
    """From now on, import `tensorrt_llm` from this folder, a name at a time."""
    sys.meta_path.insert(0, _Importer(package))


def describe(package: Path) -> dict[str, str]:
    """The tree's version, and its commit if it is the top of a git checkout."""
    version = str(resolve(f"{PACKAGE}.version:__version__"))
    found = {"version": version, "location": str(package), "label": LABEL}
    if (package.parent / ".git").exists() and (commit := _git(package, "rev-parse", "HEAD")):
        found["commit"] = commit
        if _git(package, "--no-optional-locks", "status", "--porcelain", "--", "."):
            found["label"] += ", with uncommitted changes"
    return found


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace").strip()


class _Importer(MetaPathFinder, Loader):
    def __init__(self, package: Path) -> None:
        self.package = package

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        top, *parts = fullname.split(".")
        if top != PACKAGE:
            return None
        place = self.package.joinpath(*parts)
        if (place / "__init__.py").is_file() or not place.with_suffix(".py").is_file():
            if not place.is_dir():
                raise ModuleNotFoundError(f"the tree has no module {fullname}", name=fullname)
            return ModuleSpec(fullname, self, origin=str(place / "__init__.py"), is_package=True)
        return ModuleSpec(fullname, self, origin=str(place.with_suffix(".py")))

    def exec_module(self, module: ModuleType) -> None:
        names = _Names(module, Path(str(module.__spec__ and module.__spec__.origin)))
        vars(module).update(__builtins__=names, __getattr__=names.attribute, __file__=names.file)


class _Names(dict[str, Any]):
    """A module's builtins: the last place where Python looks for a name, so it may define it."""

    def __init__(self, module: ModuleType, file: Path) -> None:
        self.module, self.file = module, str(file)
        try:
            body = ast.parse(file.read_bytes(), self.file).body if file.is_file() else []
        except (OSError, SyntaxError, ValueError) as error:
            raise CannotCheck(f"{file} cannot be read: {error}") from error
        self.pending: dict[str, list[ast.stmt]] = {}
        for statement in body:
            for name, part in _bindings(statement):
                self.pending.setdefault(name, []).append(part)
        unshadowed = {k: v for k, v in vars(builtins).items() if k not in self.pending}
        super().__init__(unshadowed, **_classes.HELPERS)

    def __missing__(self, name: str) -> Any:
        if name in _STAND_INS:
            return _STAND_INS[name]
        for statement in (statements := self.pending.pop(name, [])):
            try:
                self._define(statement)
            except Exception as error:
                self.pending[name] = statements
                raise CannotCheck(
                    f"{name} ({self.file}:{statement.lineno}) does not load from source: {error}"
                ) from error
        return vars(self.module)[name]

    def attribute(self, name: str) -> Any:
        try:
            return self.__missing__(name)
        except KeyError:
            raise AttributeError(f"{self.file} does not define {name}") from None

    def _define(self, statement: ast.stmt) -> None:
        """Annotations are left unevaluated: they name much that needs a build."""
        if isinstance(statement, ast.ClassDef):
            statement = _classes.tolerant(statement, self._evaluate, _bound_by)
        flags = __future__.annotations.compiler_flag
        exec(compile(ast.Module([statement], []), self.file, "exec", flags), vars(self.module))

    def _evaluate(self, expression: ast.expr) -> Any:
        return eval(compile(ast.Expression(expression), self.file, "eval"), vars(self.module))


def _bound_by(statement: ast.stmt) -> list[str]:
    return [name for name, _ in _bindings(statement)]


def _bindings(statement: ast.AST) -> Iterator[tuple[str, Any]]:
    """The names that a statement binds, each with as little of the statement as binds it."""
    if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
        yield statement.name, statement
    elif isinstance(statement, (ast.Import, ast.ImportFrom)):
        for alias in statement.names:
            alone = copy.copy(statement)
            alone.names = [alias]
            yield alias.asname or alias.name.partition(".")[0], alone
    elif isinstance(statement, ast.Name) and isinstance(statement.ctx, ast.Store):
        yield statement.id, statement
    elif not isinstance(statement, ast.comprehension):
        inner = (name for child in ast.iter_child_nodes(statement) for name, _ in _bindings(child))
        yield from ((name, statement) for name in dict.fromkeys(inner))
