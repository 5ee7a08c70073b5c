"""Which delay patterns an upstream function can be asked for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def several_start_ids(arguments: Mapping[str, Any]) -> str | None:
    if len(set(arguments.get("start_ids", ()))) > 1:
        return "it has one start id for all codebooks"
    return None


def not_a_staircase(arguments: Mapping[str, Any]) -> str | None:
    """Higgs Audio delays codebook k by k frames, and loses no code."""
    if list(arguments["delays"]) != list(range(len(arguments["delays"]))):
        return "its delays are always 0, 1, 2 and so on"
    if arguments.get("end_id", 0) is None:
        return "it never cuts the delayed codes"
    return several_start_ids(arguments)
