"""Telling the host how a call ended, when it gave no answer."""

from __future__ import annotations

import traceback
from pathlib import Path
from typing import Any

from portproof.adapters.process.protocol.messages import Declined
from portproof.adapters.process.protocol.secrets import masked
from portproof.adapters.process.protocol.values import TooLarge
from portproof.adapters.signals import CannotCheck, Fault, NotOffered

_LONGEST_TEXT = 8000


def describe(error: BaseException, *, trace: bool = True) -> dict[str, Any]:
    """An exception as a message for the host, with the worker's own frames left out."""
    if isinstance(error, CannotCheck):
        return {"ended": "cannot", "message": masked(str(error)), "type": type(error).__name__}
    if isinstance(error, NotOffered):
        return {"ended": "not-offered", "message": masked(str(error))}
    if isinstance(error, Declined):  # A server tells its limits only by refusing.
        return {"ended": "declined", "message": masked(str(error))}
    if isinstance(error, TooLarge):
        return {"ended": "large", "message": "the result is far too large", "fatal": False}
    try:
        text = str(error)
    except Exception:
        text = "(its message cannot be shown)"
    detail = None
    if trace:
        here, frames = str(Path(__file__).parent), error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename.startswith((here, "<frozen")):
            frames = frames.tb_next
        lines = traceback.format_exception(type(error), error, frames)
        detail = masked("".join(lines))[-_LONGEST_TEXT:]
    ordinary = isinstance(error, Exception) and not isinstance(error, Fault)
    name = "" if isinstance(error, Fault) else type(error).__name__
    if isinstance(error, SystemExit):
        name, text = "", f"it tried to end the process, with sys.exit({error.code!r})"
    return {
        "ended": "raised" if ordinary else "fault",
        "message": masked(": ".join(filter(None, [name, text])))[:_LONGEST_TEXT],
        "detail": detail,
        "fatal": getattr(error, "fatal", False) is True or isinstance(error, MemoryError),
    }
