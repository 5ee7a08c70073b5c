"""The worker that holds the Hugging Face processors. It is never the backend's."""

from __future__ import annotations

import importlib.metadata
import os
from collections.abc import Sequence
from typing import Any

from packaging.version import InvalidVersion, Version

from portproof.adapters.process.host.environments import Progress
from portproof.adapters.process.host.session import Session, WorkerOptions
from portproof.adapters.process.host.target import BadTarget, parse_target
from portproof.adapters.process.protocol.messages import Trouble
from portproof.adapters.signals import CannotCheck
from portproof.adapters.transformers import COMPANIONS, DEFAULT_VERSION
from portproof.conformance.errors import UsageError

VARIABLE = "PORTPROOF_PUBLISHER"
#: Seconds for one request, or for one input of many. The first imports transformers.
_TIMEOUT = 600.0


def target(backends: Sequence[str]) -> str:
    """The newest transformers at hand: the pinned one, this interpreter's, or one being checked.

    This interpreter's counts only with torchvision and the like, which the `speech` extra lacks.
    """
    if chosen := os.environ.get(VARIABLE):
        return chosen
    pinned = f"transformers=={DEFAULT_VERSION}"
    versions = {name: name.partition("==")[2].partition("@")[0] for name in (pinned, *backends)}
    try:
        for pin in COMPANIONS:
            importlib.metadata.version(pin.partition("==")[0])
        versions = {"transformers": importlib.metadata.version("transformers"), **versions}
    except importlib.metadata.PackageNotFoundError:
        versions.pop("transformers", None)

    def release(name: str) -> Version:
        try:
            return Version(versions[name] if name.startswith("transformers") else "0")
        except InvalidVersion:
            return Version("0")

    return max(versions, key=release)


class Publisher:
    def __init__(self, backends: Sequence[str], progress: Progress, run_id: str) -> None:
        self._name = target(backends)
        self._options = WorkerOptions("cpu", _TIMEOUT, ops=(), run_id=run_id, progress=progress)
        self._session: Session | None = None

    def ask(self, command: str, **payload: Any) -> Any:
        """Run a function of `worker/publisher.py`, or "module:function". Raises `CannotCheck`."""
        if self._session is None:
            try:
                found = parse_target(self._name)
            except BadTarget as error:
                raise UsageError(f"{VARIABLE}: {error}") from None
            if found.backend != "transformers" or found.port:
                raise UsageError(f"{VARIABLE} must be transformers==VERSION or transformers@PYTHON")
            self._session = Session(found, self._options)
        try:
            return self._session.request(
                command if ":" in command else f"publisher:{command}", payload
            )
        except Trouble as trouble:
            said = "\n".join(filter(None, [trouble.message, trouble.detail]))
            raise CannotCheck(f"the reference's worker failed: {said}") from None

    def close(self) -> None:
        if self._session:
            self._session.close()
