"""Between the models' dataclasses and JSON values. The type hints are the only definition."""

from __future__ import annotations

import dataclasses
import functools
import math
import types
from collections.abc import Callable, Mapping
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

#: Strict JSON has no words for these, so they are written as strings.
NOT_FINITE = ("nan", "inf", "-inf")
#: Wider integers are written as hexadecimal strings: many parsers refuse them, Python's too.
_WIDEST_INTEGER = 1000

Decoder = Callable[[Any], Any]


class Mismatch(Exception):
    """A value that does not fit its model. The path to it grows as the exception travels up."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause, self.path = cause, ""

    def __str__(self) -> str:
        return f"{self.path.lstrip('.')}: {self.cause}" if self.path else self.cause


def encode(value: Any) -> Any:
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return int(value) if value.bit_length() <= _WIDEST_INTEGER else hex(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else repr(float(value))
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {f.name: encode(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): encode(item) for key, item in value.items()}
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        plain = value.tolist()
        if type(plain) is not type(value):
            return encode(plain)
    return str(value)


def _wrong(wanted: str, data: Any) -> Mismatch:
    names = {dict: "an object", list: "a list", type(None): "null"}
    return Mismatch(f"expected {wanted}, found {names.get(type(data)) or repr(data)[:60]}")


def _at(step: str | int, decode: Decoder, data: Any) -> Any:
    try:
        return decode(data)
    except Mismatch as error:
        error.path = (f"[{step}]" if isinstance(step, int) else f".{step}") + error.path
        raise


def _exactly(kind: type, wanted: str) -> Decoder:
    def decode(data: Any) -> Any:
        if type(data) is not kind:
            raise _wrong(wanted, data)
        return data

    return decode


def _integer(data: Any) -> int:
    if type(data) is not int or data.bit_length() > _WIDEST_INTEGER:
        raise _wrong("an integer", data)
    return data


def _number(data: Any) -> float:
    if type(data) is int:
        return float(_integer(data))
    if type(data) is not float and data not in NOT_FINITE:
        raise _wrong("a number", data)
    return float(data)


def _one_of(choices: tuple[Any, ...]) -> Decoder:
    def decode(data: Any) -> Any:
        if data not in choices:
            raise _wrong(f"one of {', '.join(choices)}", data)
        return choices[choices.index(data)]

    return decode


_list, _object = _exactly(list, "a list"), _exactly(dict, "an object")
_SCALARS: dict[Any, Decoder] = {
    Any: lambda data: data,
    str: _exactly(str, "text"),
    bool: _exactly(bool, "true or false"),
    int: _integer,
    float: _number,
}


def required(model: Any) -> list[str]:
    """The fields of a dataclass that have no default."""
    missing = dataclasses.MISSING
    fields = dataclasses.fields(model)
    return [f.name for f in fields if f.default is missing and f.default_factory is missing]


def optional(hint: Any) -> Any:
    """The `X` of `X | None`, and None for any other hint."""
    if get_origin(hint) not in (Union, types.UnionType):
        return None
    (inner,) = (option for option in get_args(hint) if option is not type(None))
    return inner


def _record(model: Any, lenient: bool) -> Decoder:
    fields = {name: decoder(hint, lenient) for name, hint in get_type_hints(model).items()}
    needed = required(model)

    def decode(data: Any) -> Any:
        values = {}
        for key, item in _object(data).items():
            if key in fields:
                values[key] = _at(key, fields[key], item)
            elif not lenient:
                import difflib

                near = difflib.get_close_matches(str(key).lower(), fields, n=1)
                hint = f"did you mean {near[0]!r}?" if near else f"the keys are {', '.join(fields)}"
                raise Mismatch(f"unknown key {key!r}; {hint}")
        for name in needed:
            if name not in values:
                raise Mismatch(f"the key {name!r} is missing")
        return model(**values)

    return decode


@functools.cache
def decoder(hint: Any, lenient: bool) -> Decoder:
    """What makes a value of this type from JSON. With `lenient`, it skips unknown keys."""
    if hint in _SCALARS:
        return _SCALARS[hint]
    if dataclasses.is_dataclass(hint):
        return _record(hint, lenient)
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return _one_of(arguments)
    inner = decoder(optional(hint) or arguments[-1], lenient)
    if origin is list:
        return lambda data: [_at(i, inner, item) for i, item in enumerate(_list(data))]
    if origin is dict:
        return lambda data: {key: _at(key, inner, item) for key, item in _object(data).items()}
    return lambda data: None if data is None else inner(data)
