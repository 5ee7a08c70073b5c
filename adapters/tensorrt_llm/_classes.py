"""Defining a class from a source tree, though some of its bases and members need a build.

Such a base or member is replaced by one that raises `CannotCheck` when it is used. So code that
needs it gives an `error`, never a `fail`, and the rest of the class works.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from portproof.adapters.helpers.stand_in import Lacking
from portproof.adapters.signals import CannotCheck

#: The bases that cannot be had without their type parameters.
_GENERIC = ("Generic", "Protocol")


class _Unloadable:
    """In a member's place."""

    def __init__(self, name: str, error: object) -> None:
        self.message = f"{name} does not load: {error}"

    def __get__(self, instance: Any, owner: Any = None) -> NoReturn:
        raise CannotCheck(self.message)


def _lost_base(name: str, error: str, inherited: Iterable[str]) -> type:
    """In a base's place. `inherited` are the members that the subclass asks `super()` for."""

    def lacks(self: Any, member: str) -> NoReturn:
        raise Lacking(f"{member} may be in the base class {name}, which does not load: {error}")

    lost = _Unloadable(f"the base class {name}", error)
    return type(name, (), {**dict.fromkeys(["__init__", *inherited], lost), "__getattr__": lacks})


#: What a rewritten class finds among its module's builtins.
HELPERS = {"__unloadable__": _Unloadable, "__lost_base__": _lost_base}


def tolerant(
    definition: ast.ClassDef,
    evaluate: Callable[[ast.expr], Any],
    bound_by: Callable[[ast.stmt], list[str]],
) -> ast.ClassDef:
    """The definition, with the bases that load and each member under a guard.

    Of its decorators only `dataclass` stays: the others register the class with the engine.
    """

    def error_of(expression: ast.expr) -> str | None:
        try:
            evaluate(expression)
        except Exception as error:
            return str(error)
        return None

    def base(given: ast.expr) -> ast.expr:
        # Type parameters change nothing at run time, and often name half of the package.
        if isinstance(given, ast.Subscript) and not ast.unparse(given.value).endswith(_GENERIC):
            given = given.value
        if (error := error_of(given)) is None:
            return given
        call = f"__lost_base__({ast.unparse(given)!r}, {error!r}, {_asked_of_super(definition)!r})"
        return ast.parse(call, mode="eval").body

    def guarded(member: ast.stmt) -> ast.stmt:
        if not (names := bound_by(member)):
            return member
        lost = f"{' = '.join(names)} = __unloadable__('{definition.name}.{names[0]}', __error__)"
        (guard,) = ast.parse(f"try: pass\nexcept Exception as __error__: {lost}").body
        assert isinstance(guard, ast.Try)
        guard.body = [member]
        return guard

    made = copy.copy(definition)
    made.bases = [base(given) for given in definition.bases]
    made.keywords = [given for given in definition.keywords if error_of(given.value) is None]
    made.decorator_list = [d for d in definition.decorator_list if "dataclass" in ast.unparse(d)]
    made.body = [guarded(member) for member in definition.body]
    return made


def _asked_of_super(definition: ast.ClassDef) -> list[str]:
    attributes = (node for node in ast.walk(definition) if isinstance(node, ast.Attribute))
    calls = (a for a in attributes if isinstance(a.value, ast.Call))
    return [a.attr for a in calls if ast.unparse(a.value).startswith("super(")]
