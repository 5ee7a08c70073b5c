"""What is installed in the worker's environment."""

from __future__ import annotations

import json
import re
from importlib import metadata
from typing import Any
from urllib.parse import unquote, urlparse


def describe(name: str) -> dict[str, Any] | None:
    """A distribution's version, commit and location, or None if it is not installed."""
    try:
        distribution = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    try:
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    except ValueError:
        origin = {}
    location = str(distribution.locate_file(""))
    if origin.get("dir_info", {}).get("editable"):
        location = unquote(urlparse(origin["url"]).path)
    in_version = re.search(r"\+.*\bg(?:it)?([0-9a-f]{7,40})", distribution.version)
    commit = origin.get("vcs_info", {}).get("commit_id") or (in_version and in_version[1])
    return {"version": distribution.version, "commit": commit, "location": location}
