"""A known failure's region and symptom: a bundled matcher's functions, or a user's Python
expressions of a harmless kind."""

from __future__ import annotations

import ast
import inspect
import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from portproof.conformance.errors import UsageError, unknown

#: A matcher's region or symptom. Its parameters say what it is given.
Test = Callable[..., Any]
_LONGEST = 2000
FUNCTIONS: dict[str, Any] = {
    **{f.__name__: f for f in (abs, all, any, float, int, len, max, min, round, str, sum, zip)},
    "ceil": math.ceil,
    "floor": math.floor,
    "isnan": np.isnan,
}
ATTRIBUTES = ("all", "any", "dtype", "kind", "max", "min", "name", "ndim", "shape", "size", "sum")
#: An array's `min` or `any` imports through its caller's builtins. No region can name this.
_BUILTINS = {"__import__": __import__}
_NODES = (
    *(ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call),
    *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Tuple, ast.List),
    *(ast.GeneratorExp, ast.comprehension, ast.keyword),
    *(ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context),
)


def by_name(test: Test) -> Callable[[Mapping[str, Any]], bool]:
    """Call a function with the values that its parameters name, or with all if it has `**`."""
    wanted = inspect.getfullargspec(test)
    return _cautious(
        lambda case: test(**{k: v for k, v in case.items() if wanted.varkw or k in wanted.args})
    )


def mentions(test: str | Test, name: str) -> bool:
    return name in (test if isinstance(test, str) else inspect.getfullargspec(test).args)


def compile_region(
    text: str, arguments: Collection[str], what: str = "region"
) -> Callable[[Mapping[str, Any]], bool]:
    """A test of whether a case lies in the region."""
    if len(text) > _LONGEST:
        raise UsageError(f"the {what} is longer than {_LONGEST} characters")
    try:
        tree = ast.parse(f"({text}\n)", mode="eval")
    except (SyntaxError, ValueError, RecursionError) as error:
        raise UsageError(f"the {what} {text!r} is not an expression: {error}") from None
    nodes = list(ast.walk(tree))
    bound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in nodes:
        if not isinstance(node, _NODES):
            raise UsageError(f"a {what} may not hold a {type(node).__name__}")
        if isinstance(node, ast.Attribute) and node.attr not in ATTRIBUTES:
            raise unknown("attribute", node.attr, ATTRIBUTES)
        if isinstance(node, ast.Name) and node.id not in {*FUNCTIONS, *arguments, *bound}:
            raise unknown(f"name in the {what},", node.id, arguments)
    # Such a region excuses too much as well, but released files have to open.
    if what == "symptom":
        _require_a_test(tree.body)
    code = compile(tree, "<region>", "eval")
    return _cautious(lambda case: eval(code, {"__builtins__": _BUILTINS, **FUNCTIONS, **case}))


def _cautious(test: Callable[[Mapping[str, Any]], Any]) -> Callable[[Mapping[str, Any]], bool]:
    def covers(case: Mapping[str, Any]) -> bool:
        try:
            return bool(test(case))
        except MemoryError:
            raise
        except Exception:
            # Such as a comparison with None. A case that cannot be placed is never excused.
            return False

    return covers


def _require_a_test(node: ast.expr) -> None:
    """Refuse what Python takes for true whatever the answer was, such as a forgotten `all`."""
    is_method = isinstance(node, ast.Attribute) and callable(getattr(np.empty(0), node.attr, None))
    if is_method or isinstance(node, (ast.GeneratorExp, ast.Tuple, ast.List)):
        advice = "call it" if is_method else "put it in all(...) or any(...)"
        raise UsageError(f"{ast.unparse(node)} in the symptom is always true: {advice}")
    for operand in node.values if isinstance(node, ast.BoolOp) else ():
        _require_a_test(operand)
