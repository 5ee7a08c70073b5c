"""A package's releases, as uv finds them in the indexes that it installs from."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator

from packaging.version import Version

from portproof.adapters.process.host.environments import NO_SOLUTION, find_uv
from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.signals import CannotCheck


class NoRelease(CannotCheck):
    """No release with a wheel for this interpreter meets a requirement."""


def lowest(package: str, versions: str) -> Version:
    """The lowest release in a range. Pre-releases and yanked ones count only if named by `==`."""
    return _resolve(package, versions, "lowest")


def newest(package: str) -> Version:
    """The newest release that has a wheel for this interpreter."""
    return _resolve(package, "", "highest")


def _resolve(package: str, versions: str, end: str) -> Version:
    folder = cache_dir()
    folder.mkdir(parents=True, exist_ok=True)
    prerelease = "allow" if versions.startswith("==") else "disallow"
    done = subprocess.run(
        [
            *(find_uv(package), "--quiet", "--color", "never", "pip", "compile", "-"),
            *("--python", sys.executable, "--resolution", end, "--prerelease", prerelease),
            *("--only-binary", ":all:", "--no-deps", "--no-header", "--no-annotate"),
        ],
        cwd=folder,  # Away from the uv settings of the user's project, as environments are built.
        input=package + versions,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode == NO_SOLUTION:
        raise NoRelease(f"{package}{versions} was not found. uv said:\n{done.stderr.strip()}")
    if done.returncode:
        raise CannotCheck(f"{package}'s releases could not be listed. uv said:\n{done.stderr}")
    return Version(Version(done.stdout.partition("==")[2]).public)


def between(package: str, old: Version, new: Version) -> Iterator[Version]:
    """`old`, the releases after it, and `new`. Raises `NoRelease` if either end is missing."""
    release, last = (lowest(package, f"=={end}") for end in (old, new))
    while release < last:
        yield release
        try:
            release = lowest(package, f">={release},!={release},<={last}")
        except NoRelease:
            break
    yield last
