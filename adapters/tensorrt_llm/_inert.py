"""What stands for a module that is compiled, needs a GPU or is not installed.

While a file of the tree is being imported, an inert value can be named, called, subclassed and
used in annotations, and all that comes of it is inert too. At any other time, using one is an
`error`, even if upstream catches the exception. So no verdict rests on one.
"""

from __future__ import annotations

import ast
import functools
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from portproof.adapters.signals import CannotCheck, in_the_way

#: A global of each of the tree's modules. For each line on which its import was given a made-up
#: answer, it holds the name of the inert value that was asked.
GUESSES = "__portproof_guesses__"
_BINARY = (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
)
#: The operators whose result can itself be inert.
_OPERATORS = (
    *("call", "getitem", "lt", "le", "gt", "ge", "neg", "invert", "enter"),
    *_BINARY,
    *(f"r{name}" for name in _BINARY),
)
#: Those whose result must be real, each with what makes it up.
_CONVERSIONS: dict[str, Callable[[], object]] = {
    **dict.fromkeys(["bool", "contains"], bool),
    **dict.fromkeys(["int", "index", "len"], int),
    "float": float,
    "iter": lambda: iter(()),
}
_SPECIAL = ("__members__", "__version__")


def _importer(name: str) -> FrameType:
    """The frame of the tree's module that is being imported. Without one, `name` is in use."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_name == "<module>" and GUESSES in frame.f_globals:
            return frame
        frame = frame.f_back
    raise in_the_way(
        CannotCheck(
            f"this code uses {name}, which a source tree runs without: it is compiled, needs a "
            "GPU or is not installed"
        )
    )


def _guess(name: str, unless_by_a_library: bool = False) -> None:
    """`typing` and pydantic compare and print annotations, and nothing comes of that."""
    frame = _importer(name)
    if not unless_by_a_library or GUESSES in sys._getframe(2).f_globals:
        frame.f_globals[GUESSES][frame.f_lineno] = name


class Inert:
    """A module, or anything that came from one."""

    def __init__(self, name: str) -> None:
        self.__name__ = self.__qualname__ = name

    def __getattr__(self, attribute: str) -> Any:
        # Libraries try special names on anything.
        if attribute.startswith("__") and attribute not in _SPECIAL:
            raise AttributeError(attribute)
        _importer(name := f"{self.__name__}.{attribute}")
        return named(name)

    def __repr__(self) -> str:
        _guess(self.__name__, unless_by_a_library=True)
        return f"<inert {self.__name__}>"

    def __eq__(self, other: object) -> bool:
        _guess(self.__name__, unless_by_a_library=True)
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def __dir__(self) -> list[str]:
        _importer(self.__name__)
        return []

    def __exit__(self, *exception: object) -> None: ...

    def __deepcopy__(self, memo: object) -> Inert:
        return self

    def __instancecheck__(self, value: object) -> bool:
        """Nothing real is an instance of a class that cannot be loaded."""
        return isinstance(value, Inert) and bool(value)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (_base(self.__name__),)

    def __get_pydantic_core_schema__(self, *given: object) -> dict[str, str]:
        return {"type": "any"}


def _operator(self: Inert, *arguments: object, **options: object) -> Inert:
    _importer(self.__name__)
    return self


def _conversion(make_up: Callable[[], object], self: Inert, *arguments: object) -> object:
    _guess(self.__name__)
    return make_up()


def _method(make_up: Callable[[], object]) -> Callable[..., object]:
    return lambda *arguments: _conversion(make_up, *arguments)


for _name in _OPERATORS:
    setattr(Inert, f"__{_name}__", _operator)
for _name, _make_up in _CONVERSIONS.items():
    setattr(Inert, f"__{_name}__", _method(_make_up))

named = functools.cache(Inert)


@functools.cache
def _base(name: str) -> type:
    """A subclass keeps its own methods. Whatever it would inherit is inert."""

    def initialise(self: object, *arguments: object, **options: object) -> None:
        _importer(name)

    members = {
        "__init__": initialise,
        "__getattr__": lambda self, attribute: getattr(named(name), attribute),
        "__init_subclass__": lambda cls, **options: None,
    }
    return type(name.rpartition(".")[2], (), members)


def spoil_guesses(names: dict[str, Any], source: bytes) -> None:
    """Make inert what a module bound on a made-up answer, and the constants derived from that."""
    guesses: dict[int, str] = names[GUESSES]
    spoilt: dict[str, str] = {}
    for statement in ast.parse(source).body if guesses else ():
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
        lines = range(first, (statement.end_lineno or first) + 1)
        causes = [name for line, name in guesses.items() if line in lines]
        if not hasattr(statement, "name"):
            read = (node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
            causes += [spoilt[name] for name in read if name in spoilt]
        if causes:
            spoilt.update(dict.fromkeys(_bound_by(statement), causes[0]))
    names.update({name: named(cause) for name, cause in spoilt.items()})


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(name, ast.Store()):
            return [name]
        case ast.alias(name, other):
            return [other or name.partition(".")[0]]
    return [name for child in ast.iter_child_nodes(node) for name in _bound_by(child)]
