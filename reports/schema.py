"""The JSON Schemas, made from the models. `python -m portproof.reports.schema` rewrites them."""

from __future__ import annotations

import dataclasses
import inspect
import json
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from portproof.reports import _codec
from portproof.reports.bench_model import BenchRun
from portproof.reports.model import Run
from portproof.reports.store import write_text

#: Each published file, with its model and the key that tells it from other JSON.
SCHEMAS: dict[Path, tuple[Any, str]] = {
    Path(__file__).with_name("results.schema.json"): (Run, "results"),
    Path(__file__).with_name("bench.schema.json"): (BenchRun, "measurements"),
}
_TYPES = {str: "string", bool: "boolean", int: "integer"}
_REAL = {"anyOf": [{"type": "number"}, {"enum": list(_codec.NOT_FINITE)}]}


def _comments(model: Any) -> dict[str, str]:
    """The `#:` comment above each field."""
    found, above = {}, []
    for line in map(str.strip, inspect.getsource(model).splitlines()):
        if line.startswith("#:"):
            above.append(line[2:].strip())
        elif above:
            found[line.partition(":")[0]], above = " ".join(above), []
    return found


def _object(model: Any, defs: dict[str, Any]) -> dict[str, Any]:
    comments = _comments(model)
    properties = {name: _value(hint, defs) for name, hint in get_type_hints(model).items()}
    for name, comment in comments.items():
        properties[name] = {"description": comment, **properties[name]}
    # A dataclass without a docstring is given its signature as one.
    doc = {} if model.__doc__.startswith(f"{model.__name__}(") else {"description": model.__doc__}
    return {**doc, "type": "object", "required": _codec.required(model), "properties": properties}


def _value(hint: Any, defs: dict[str, Any]) -> dict[str, Any]:
    if hint is Any:
        return {}
    if hint in _TYPES:
        return {"type": _TYPES[hint]}
    if hint is float:
        return {"$ref": "#/$defs/Real"}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        defs[hint.__name__] = _object(hint, defs)
        return {"$ref": f"#/$defs/{hint.__name__}"}
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": _value(arguments[0], defs)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _value(arguments[1], defs)}
    inner = _value(_codec.optional(hint), defs)
    if "type" in inner:
        return {**inner, "type": [inner["type"], "null"]}
    if "enum" in inner:
        return {"enum": [*inner["enum"], None]}
    return {"anyOf": [inner, {"type": "null"}]}


def render(model: Any, mark: str) -> str:
    """The text of a model's schema."""
    defs: dict[str, Any] = {"Real": _REAL}
    body = _object(model, defs)
    body["required"] = ["format", *body["required"], mark]
    body["properties"]["format"] = {"const": model.format}
    head = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Portproof {model.__name__}, format {model.format}",
    }
    return json.dumps({**head, **body, "$defs": defs}, indent=1) + "\n"


if __name__ == "__main__":
    for path, described in SCHEMAS.items():
        write_text(path, render(*described))
