"""`--engine-arg KEY=VALUE`: the settings with which a user serves a model."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from portproof.adapters.backend import bundled
from portproof.adapters.huggingface.building import merged
from portproof.adapters.process.host.target import Target
from portproof.conformance.errors import UsageError
from portproof.conformance.flags import Flags

_KEY = re.compile(r"[A-Za-z][\w-]*(\.\w[\w-]*)*", re.ASCII)
_PYTHONS = {"True": True, "False": False, "None": None}
#: Results and replay commands repeat every engine argument.
_SECRETS = ("hf_token", "api_key")


def parsed(texts: Sequence[str]) -> dict[str, Any]:
    """A value is JSON, or else text. A key may have dashes, and dots to reach into a mapping."""
    found: dict[str, Any] = {}
    for text in texts:
        key, equals, given = text.removeprefix("--").partition("=")
        if not (_KEY.fullmatch(key) and equals and given):
            raise UsageError(f"--engine-arg {key!r} must be KEY=VALUE, such as block_size=32")
        first, *inner = key.split(".")
        if (first := first.replace("-", "_")) in _SECRETS:
            raise UsageError(f"--engine-arg {first}: a tiny checkpoint needs no secret")
        value = _value(key, given)
        for name in reversed(inner):
            value = {name: value}
        found = merged(found, {first: value})
    if not isinstance(found.get("mm_processor_kwargs", {}), dict):
        raise UsageError("--engine-arg mm_processor_kwargs must be a JSON object")
    return found


def require_a_taker(options: Flags, targets: Sequence[Target]) -> None:
    """A setting that reached no engine would seem to have been checked."""
    if options.engine_args and not options.models:
        raise UsageError("--engine-arg needs --model")
    own = parsed(options.engine_args).keys() - {"mm_processor_kwargs"}
    takers = (t.port or (t.backend and bundled(t.backend).start_engine) for t in targets)
    if any(target.is_server for target in targets):  # It is told nothing, but has a dtype.
        own -= {"dtype"}
    if own and not any(takers):
        raise UsageError(f"--engine-arg {min(own)} is for vllm, sglang or a port's own engine")


def _value(key: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip()[:1] in ("{", "["):
            raise UsageError(f"--engine-arg {key} is not valid JSON: {error}") from None
        return _PYTHONS.get(text, text)
