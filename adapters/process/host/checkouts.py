"""Copies of a git repository's files, made without touching its working tree or its index."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.signals import CannotCheck

#: Set by git for its hooks. They would send every command here to the user's own index.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_SUBMODULE = "160000"


class Repository:
    """Each method raises `CannotCheck` with what git said."""

    def __init__(self, inside: Path) -> None:
        try:
            self.root = Path(_git(inside, "rev-parse", "--show-toplevel").rstrip("\n"))
        except CannotCheck as error:
            raise CannotCheck(f"no git repository was found around {inside}: {error}") from None

    def commit(self, ref: str) -> str:
        """The commit that `ref` names. A CI job's checkout often has only `origin/REF`."""
        for name in (ref, f"origin/{ref}"):
            if found := self._find(name):
                return found
        if _git(self.root, "rev-parse", "--is-shallow-repository").strip() == "true":
            raise CannotCheck(
                f"{ref} is not in this shallow clone. Fetch it, as with `git fetch --unshallow "
                "origin '+refs/heads/*:refs/remotes/origin/*'`, or check out with `fetch-depth: 0`"
            )
        raise CannotCheck(f"{self.root} has no branch, tag or commit named {ref}")

    def copy_commit(self, commit: str, to: Path) -> None:
        """Write the commit's files, and those of its submodules that are checked out here."""
        self._begin(to, commit)
        index = {"GIT_INDEX_FILE": str(to / ".git" / "index")}
        whole = "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"
        _git(self.root, *whole, "read-tree", commit, **index)
        _git(self.root, *whole, "checkout-index", "--all", f"--prefix={to}/", **index)
        for mode, pinned, name in _listing(self.root, "ls-tree", "-rz", commit):
            if mode == _SUBMODULE and (inner := self._submodule(name)):
                if not inner._find(pinned):
                    raise CannotCheck(f"the submodule {name} lacks commit {pinned}: fetch it there")
                inner.copy_commit(pinned, to / name)

    def copy_working_tree(self, to: Path) -> None:
        """Write the files as they are now, new ones included, but none that git ignores."""
        self._begin(to, commit := self.commit("HEAD"))
        _git(to, "read-tree", commit)
        listed = _git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        cache = cache_dir().resolve()
        for name in dict.fromkeys(filter(None, listed.split("\0"))):
            source, copy = self.root / name, to / name
            if source.is_relative_to(cache):
                continue  # The cache itself lies in the repository.
            if source.is_symlink() or source.is_file():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, copy, follow_symlinks=False)
            elif inner := self._submodule(name):
                inner.copy_working_tree(copy)

    def _find(self, name: str) -> str | None:
        try:
            verify = "rev-parse", "--verify", "--quiet", "--end-of-options"
            return _git(self.root, *verify, f"{name}^{{commit}}").strip()
        except CannotCheck:
            return None

    def _submodule(self, name: str) -> Repository | None:
        return Repository(self.root / name) if (self.root / name / ".git").exists() else None

    def _begin(self, to: Path, commit: str) -> None:
        """A repository at this commit that borrows our history: builds read versions from tags."""
        to.mkdir(parents=True, exist_ok=True)
        hashes = _git(self.root, "rev-parse", "--show-object-format").strip()
        _git(to, "init", "--quiet", "--template=", f"--object-format={hashes}")
        objects, shallow = (
            self.root / _git(self.root, "rev-parse", "--git-path", name).rstrip("\n")
            for name in ("objects", "shallow")
        )
        (to / ".git/objects/info/alternates").write_bytes(bytes(objects) + b"\n")
        if shallow.exists():
            shutil.copy(shallow, to / ".git/shallow")
        tags = _git(
            self.root, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags"
        )
        _git(to, "update-ref", "--stdin", text=f"{tags}option no-deref\nupdate HEAD {commit}\n")


def _listing(folder: Path, *arguments: str) -> Iterator[tuple[str, str, str]]:
    """The mode, object and path of each line of `git ls-tree -z`."""
    for line in filter(None, _git(folder, *arguments).split("\0")):
        facts, _, name = line.partition("\t")
        yield facts.split()[0], facts.split()[2], name


def _git(folder: Path, *arguments: str, text: str = "", **variables: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
    try:
        done = subprocess.run(
            ["git", "-C", folder, "-c", f"core.hooksPath={os.devnull}", *arguments],
            input=os.fsencode(text),
            capture_output=True,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **variables},
        )
    except FileNotFoundError:
        raise CannotCheck("git is not installed") from None
    if done.returncode:
        raise CannotCheck(f"git said: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)
