"""Matching releases against version ranges."""

from __future__ import annotations

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version


def in_range(version: str, versions: str) -> bool:
    """Whether a version is in a range such as ">=0.30,<0.33".

    A development build is in the range if it is itself, or if the release before it can be:
    0.33.0.dev7 is in "<0.33", and 0.30.1.dev7 in "==0.30.0". A version that cannot be read is
    taken for the newest.
    """
    allowed = SpecifierSet(versions, prereleases=True)
    try:
        parsed = Version(version)
    except InvalidVersion:
        return Version("999999") in allowed
    return parsed in allowed or (parsed.is_prerelease and _just_before(parsed) in allowed)


def _just_before(version: Version) -> Version:
    parts = [*version.release, 0, 0][: max(3, len(version.release))]
    last = max((index for index, part in enumerate(parts) if part), default=None)
    if last is None:
        return Version("0")
    parts[last:] = [parts[last] - 1] + [999] * (len(parts) - last - 1)
    return Version(".".join(map(str, parts)))
