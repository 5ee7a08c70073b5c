"""A source tree of TensorRT-LLM: where its package is, what it needs, and what a run records."""

from __future__ import annotations

import runpy
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from portproof.adapters.backend import Pins, bundled
from portproof.adapters.signals import CannotCheck

PACKAGE = "tensorrt_llm"
LABEL = "source tree, not built"
#: Those of its requirements that the checked code runs on, beside torch and transformers.
_LIBRARIES = (
    *("aiohttp", "blake3", "einops", "nvtx", "openai", "opencv-python-headless", "psutil"),
    *("pydantic", "pydantic-settings", "soundfile", "strenum"),
)
#: The last Python that NVIDIA builds it for.
_NEWEST_PYTHON = (3, 12)


def find_package(tree: Path) -> Path:
    """The package's folder, given a checkout, a site-packages folder or that folder itself."""
    for package in (tree / PACKAGE, tree):
        if (package / "version.py").is_file() and (package / "__init__.py").is_file():
            return package
    raise CannotCheck(f"{tree} is not a TensorRT-LLM source tree: it has no {PACKAGE}/version.py")


def pins(source: str) -> Pins | None:
    """The environment that a tree runs in, or None where the current one has all that it needs."""
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

    from portproof.adapters.transformers import COMPANIONS

    releases = _transformers(find_package(Path(source)))
    if releases is None:
        return None if _installed("torch") else bundled("torch").pins(None)
    others = (*COMPANIONS, *_LIBRARIES)
    here = _installed("transformers")
    fits = here and SpecifierSet(releases).contains(here, prereleases=True)
    if fits and all(_installed(Requirement(each).name) for each in others):
        return None
    return Pins((f"transformers{releases}", *others), newest_python=_NEWEST_PYTHON)


def _installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _transformers(package: Path) -> str | None:
    """The releases of transformers that the tree asks for. Nothing else is taken from its list."""
    from packaging.requirements import InvalidRequirement, Requirement

    for line in _requirements(package.parent):
        with suppress(InvalidRequirement):
            if (
                found := Requirement(line.partition("#")[0].strip())
            ).name.lower() != "transformers":
                continue
            if found.url:
                raise CannotCheck(
                    "the tree takes transformers from an address, and not as a release. Install "
                    "it in an environment of your own, and name that with --python"
                )
            return str(found.specifier)
    return None


def _requirements(folder: Path) -> Iterator[str]:
    """A checkout lists them in a file, and an installed wheel in its metadata."""
    for wheel in metadata.distributions(name=PACKAGE, path=[str(folder)]):
        yield from wheel.requires or ()
    with suppress(FileNotFoundError):
        try:
            yield from (folder / "requirements.txt").read_text("utf-8-sig").splitlines()
        except UnicodeError as error:
            raise CannotCheck(f"{folder / 'requirements.txt'} is not UTF-8: {error}") from None


def describe(package: Path) -> dict[str, str]:
    """The tree's version, and its commit if it is the top of a git checkout."""
    version = str(runpy.run_path(str(package / "version.py"))["__version__"])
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
