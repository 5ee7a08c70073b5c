"""Whether a release is in a range. Backends, known failures and reports all ask here."""

from __future__ import annotations

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version


def release(version: str) -> Version:
    """Without a local part such as "+cu129". One that cannot be read is taken for the newest."""
    try:
        return Version(Version(version).public)
    except InvalidVersion:
        return Version("999999")


def in_range(version: str, versions: str) -> bool:
    """Whether a version is in a range such as ">=0.30,<0.33".

    A development build lies between two releases, and is in the range if either of them is:
    0.30.0rc1 and 0.33.0.dev7 both are. Where the range itself names a build of the same release,
    as "<1.2.0rc5" does, the two are simply compared.
    """
    allowed, parsed = SpecifierSet(versions, prereleases=True), release(version)
    ends = [release(part.version.removesuffix(".*")) for part in allowed]
    coming = Version(parsed.base_version)
    if not parsed.is_prerelease or any(
        end.is_prerelease and Version(end.base_version) == coming for end in ends
    ):
        return parsed in allowed
    return coming in allowed or _just_before(coming) in allowed


def _just_before(version: Version) -> Version:
    parts = [*version.release, 0, 0][: max(3, len(version.release))]
    last = max((index for index, part in enumerate(parts) if part), default=None)
    if last is None:
        return Version("0")
    parts[last:] = [parts[last] - 1] + [999] * (len(parts) - last - 1)
    return Version(".".join(map(str, parts)))
