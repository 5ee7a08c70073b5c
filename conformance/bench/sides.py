"""`--against git:REF`: the working tree and a commit, each built into an environment of its own.

A side is a folder in the cache. It holds `tree`, a copy of the repository's files, and `env`.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from portproof.adapters.backend import bundled
from portproof.adapters.process.host.checkouts import Repository
from portproof.adapters.process.host.environments import Progress, run_uv
from portproof.adapters.process.host.target import Target
from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.signals import CannotCheck
from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_toml

PREFIX = "git:"
#: How many built bases stay in the cache. The least recently used go first.
KEPT_BASES = 8
_READY = "portproof-ready"
_DESCRIBE = "import json, sys; print(json.dumps([sys.version, sys.prefix, sys.path]))"


class Sides:
    """Builds both sides of one port. They last until `stack` is closed. Raises `CannotCheck`."""

    def __init__(
        self, head: Target, ref: str, stack: contextlib.ExitStack, progress: Progress
    ) -> None:
        self._target, self._ref, self._stack, self._progress = head, ref, stack, progress
        self._start = Path(head.port).parent if head.port and head.is_file else Path.cwd()
        self._repository = Repository(self._start)
        self.root = self._repository.root
        self.commit = self._repository.commit(ref)
        self._home = cache_dir() / "sides"

    def build(self) -> tuple[Target, Target]:
        """The head and the base, as they are to be run."""
        try:
            self._home.mkdir(parents=True, exist_ok=True)
            base = self._base()
            self._require_own_build(base)
            head = self._home / f"head-{uuid.uuid4().hex[:16]}"
            lock = self._lock(head, fcntl.LOCK_EX)
            self._stack.callback(_remove, head)
            self._repository.copy_working_tree(head / "tree")
            self._install(head, "the working tree", lock, like=base)
            _prune(self._home)
        except OSError as error:
            raise CannotCheck(
                f"the two sides could not be built in {self._home}: {error}"
            ) from None
        return self._target_in(head), self._target_in(base)

    def _base(self) -> Path:
        python = self._target.python
        identity = [self.commit, str(self._start), self._target.port, python]
        identity += _describe(python or sys.executable)
        side = self._home / f"base-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
        self._progress(f"waiting for another build of {self._ref}")
        lock = self._lock(side, fcntl.LOCK_SH)
        while not (side / _READY).exists():
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (side / _READY).exists():
                shutil.rmtree(side, ignore_errors=True)
                self._repository.copy_commit(self.commit, side / "tree")
                self._install(side, self._ref, lock)
                (side / _READY).touch()
            fcntl.flock(lock, fcntl.LOCK_SH)
        os.utime(side)
        return side

    def _lock(self, side: Path, kind: int) -> int:
        """Held while the side is in use, so that no other run prunes it."""
        lock = self._stack.enter_context(open(f"{side}.lock", "w"))  # noqa: SIM115
        fcntl.flock(lock, kind)
        return lock.fileno()

    def _install(self, side: Path, name: str, lock: int, like: Path | None = None) -> None:
        """Make the side's environment, with the dependencies of `like` wherever they will do."""
        tree, python = side / "tree", str(side / "env/bin/python")
        if self._target.is_file and not os.path.isfile(self._target_in(side).port or ""):
            raise CannotCheck(f"{name} does not have {self._target.name}, or git ignores it")
        project = _project(self._within(tree, self._start), tree)
        lender = self._target.python or (None if project else sys.executable)

        def uv(*arguments: str) -> None:
            run_uv(arguments, project or tree, lock, name, self._progress)

        uv("venv", "--no-project", "--python", lender or sys.executable, str(side / "env"))
        install = "pip", "install", "--python", python
        if lender is None:
            if like and (pins := _releases(like)):
                with contextlib.suppress(CannotCheck):  # The head may have left an index behind.
                    uv(*install, "--no-deps", *pins)
            uv(*install, str(project), "numpy", "ml_dtypes")
            return
        folders = [] if project else [self._within(tree, self._start), tree / "src", tree]
        folders += self._lent_folders(lender, tree)
        (packages,) = (side / "env/lib").glob("*/site-packages")
        (packages / "portproof-lent.pth").write_bytes(b"\n".join(map(bytes, folders)))
        if project:
            try:
                uv(*install, "--no-deps", "--no-build-isolation", str(project))
            except CannotCheck as error:
                lacking = any(word in str(error) for word in ("No module named", "bdist_wheel"))
                if not lacking and not _has_unfit_tool(folders, project):
                    raise
                uv(*install, "--no-deps", str(project))  # The lender lacks the build's own tools.

    def _lent_folders(self, python: str, tree: Path) -> Iterator[Path]:
        """Where an interpreter finds packages, with the tree in place of the working tree."""
        _, prefix, path = _describe(python)
        for folder in (Path(entry).resolve() for entry in path if os.path.isdir(entry)):
            is_source = folder.is_relative_to(self.root) and "site-packages" not in folder.parts
            is_own = folder.is_relative_to(Path(prefix).resolve())
            yield self._within(tree, folder) if is_source and not is_own else folder

    def _require_own_build(self, side: Path) -> None:
        """A bundled backend must run this repository's code, or both sides would be one release."""
        target = self._target
        if target.port or not target.backend:
            return
        if target.source and Path(target.source).resolve().is_relative_to(self.root):
            return
        package = bundled(target.backend).package
        origins = f"env/lib/*/site-packages/{package.replace('-', '_')}-*/direct_url.json"
        if not any(side.glob(origins)):
            raise CannotCheck(f"{self.root} does not build {package}, which {target.name} runs")

    def _target_in(self, side: Path) -> Target:
        tree, target = side / "tree", self._target
        folder = self._within(tree, Path.cwd())
        if target.port and target.is_file:
            target = replace(
                target, port=str(self._within(tree, self._start) / Path(target.port).name)
            )
        if target.source:
            target = replace(target, source=str(self._within(tree, Path(target.source))))
        python = str(side / "env/bin/python")
        return replace(target, python=python, folder=str(folder if folder.is_dir() else tree))

    def _within(self, tree: Path, path: Path) -> Path:
        """The tree's copy of a folder of the repository. For any other folder, the tree itself."""
        path = path.resolve()
        return tree / path.relative_to(self.root) if path.is_relative_to(self.root) else tree


def ref_of(against: str | None, heads: Sequence[Target]) -> str | None:
    """The REF of `git:REF`, or None for any other base."""
    if against is None or not against.startswith(PREFIX):
        return None
    if not (ref := against.removeprefix(PREFIX).strip()):
        raise UsageError("git: needs a branch, tag or commit after it, as in git:main")
    if len(heads) != 1:
        raise UsageError(f"--against {against} takes one port, not {len(heads)}")
    (head,) = heads
    if head.backend and not head.port and (head.version or bundled(head.backend).ours):
        raise UsageError(f"{head.name} is the same at every commit of your repository")
    return ref


def _project(start: Path, tree: Path) -> Path | None:
    """The nearest folder, from the port's up to the repository's, that pip could install."""
    for folder in (start, *start.parents):
        if not folder.is_relative_to(tree):
            break
        if (folder / "setup.py").is_file():
            return folder
        if (file := folder / "pyproject.toml").is_file():
            try:
                if read_toml(file).keys() & {"project", "build-system"}:
                    return folder
            except UsageError as error:
                raise CannotCheck(str(error)) from None
    return None


def _has_unfit_tool(folders: Sequence[Path], project: Path) -> bool:
    """Whether the folders hold a build tool in a version that the project rules out.

    Up to Python 3.11, every new environment comes with an old setuptools.
    """
    file = project / "pyproject.toml"
    table = read_toml(file).get("build-system") if file.is_file() else None
    requires = table.get("requires") if isinstance(table, dict) else None
    for text in requires if isinstance(requires, list) else ():
        with contextlib.suppress(InvalidRequirement):
            wanted = Requirement(str(text))
            found = metadata.distributions(name=wanted.name, path=[*map(str, folders)])
            tool = next(iter(found), None)
            if tool and not wanted.specifier.contains(tool.version, prereleases=True):
                return True
    return False


def _releases(side: Path) -> list[str]:
    """`name==version` for what the side has from an index."""
    found = side.glob("env/lib/*/site-packages/*.dist-info")
    return [f.stem.replace("-", "==") for f in found if not (f / "direct_url.json").exists()]


def _describe(python: str) -> list[str]:
    done = subprocess.run([python, "-c", _DESCRIBE], capture_output=True, text=True)
    if done.returncode:
        raise CannotCheck(f"{python} does not run: {done.stderr.strip()}")
    return list(json.loads(done.stdout.splitlines()[-1]))


def _prune(home: Path) -> None:
    """Remove the oldest bases, and the heads of runs that were killed."""
    bases = sorted(_folders(home, "base-*"), key=lambda side: -side.stat().st_mtime)
    for side in [*bases[KEPT_BASES:], *_folders(home, "head-*")]:
        with contextlib.suppress(BlockingIOError), open(f"{side}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            (side / _READY).unlink(missing_ok=True)
            shutil.rmtree(side, ignore_errors=True)


def _folders(home: Path, pattern: str) -> Iterator[Path]:
    return (path for path in home.glob(pattern) if path.is_dir())


def _remove(head: Path) -> None:
    shutil.rmtree(head, ignore_errors=True)
    Path(f"{head}.lock").unlink(missing_ok=True)
