"""What adapters often do themselves, as `supplies` for their entries."""

from __future__ import annotations


def copies(what: str) -> dict[str, str]:
    """Upstream never sees the caller's arrays, so it cannot change them or meet their layout."""
    return dict.fromkeys(["leaves-inputs-unchanged", "takes-*-inputs"], what)


def one_by_one(what: str) -> dict[str, str]:
    """Upstream never sees a batch."""
    return {"ignores-batch-neighbours": what}


def blocks_graphs(what: str) -> dict[str, str]:
    """The adapter's own work cannot be captured in a CUDA graph."""
    return {"replays-in-a-graph": what}
