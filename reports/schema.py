"""The JSON Schemas, made from the models. `python -m portproof.reports.schema` rewrites them."""

from __future__ import annotations

import inspect
import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from portproof.reports.format import model as results
from portproof.reports.format.bench_model import BenchRun
from portproof.reports.format.model import Run
from portproof.reports.store import write_text

#: Each published file, with its model and the key that tells it from other JSON.
SCHEMAS: dict[Path, tuple[Any, str]] = {
    Path(__file__).with_name("results.schema.json"): (Run, "results"),
    Path(__file__).with_name("bench.schema.json"): (BenchRun, "measurements"),
}
#: A float, which may be one of those that strict JSON has no word for.
_REAL = {"anyOf": [{"type": "number"}, {"enum": ["nan", "inf", "-inf"]}]}


def _comments(model: Any) -> dict[str, str]:
    """The `#:` comment above each field."""
    found, above = {}, []
    for line in map(str.strip, inspect.getsource(model).splitlines()):
        if line.startswith("#:"):
            above.append(line[2:].strip())
        elif above:
            found[line.partition(":")[0]], above = " ".join(above), []
    return found


def render(model: Any, mark: str) -> str:
    """The text of a model's schema."""
    text = json.dumps(msgspec.json.schema(model)["$defs"])
    defs = json.loads(text.replace('"type": "number"', '"$ref": "#/$defs/Real"'))
    for name, described in defs.items():
        home = next(m for m in (sys.modules[model.__module__], results) if hasattr(m, name))
        if described.get("description", "").startswith(f"{name}("):
            del described["description"]  # A dataclass with no docstring gets its signature.
        for field, comment in _comments(getattr(home, name)).items():
            described["properties"][field]["description"] = comment
    body = defs.pop(model.__name__)
    body["required"] = ["format", *body["required"], mark]
    body["properties"]["format"] = {"const": model.format}
    body["title"] = f"Portproof {model.__name__}, format {model.format}"
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema", **body}
    return json.dumps({**whole, "$defs": {"Real": _REAL, **defs}}, indent=1) + "\n"


if __name__ == "__main__":
    for path, described in SCHEMAS.items():
        write_text(path, render(*described))
