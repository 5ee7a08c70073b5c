"""The port behind the `numpy` and `torch` backends: one source, written apart from the reference.

Each public module is a topic. Its public functions whose first parameter is `xp`, which is NumPy
or `_torch.Namespace`, are found by their names:

- `<op>` is the op;
- `prepare_<op>` takes the op's weights and returns the function that takes the rest, and stands
  in for `<op>`;
- `<op>_<facet>`, in the same topic, is a facet. `<op>_many` answers a batch of a sweep.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN, Backend, Function, Prepared

_PREPARE = "prepare_"
_FUNCTION = re.compile(r"^def ([a-z]\w*)\(\s*xp\b", re.MULTILINE)


def functions() -> Iterator[tuple[str, str, str]]:
    """The op, facet and symbol of each function of the port.

    The source is scanned, never imported, so that a broken topic is an `error` for its own ops
    and no other's.
    """
    for topic in sorted(Path(__file__).parent.glob("[!_]*.py")):
        names = _FUNCTION.findall(topic.read_text(encoding="utf-8"))
        answers = {
            name.removeprefix(_PREPARE): name for name in names if _PREPARE + name not in names
        }
        for answer, name in answers.items():
            op = min((op for op in answers if f"{answer}_".startswith(f"{op}_")), key=len)
            yield op, answer[len(op) + 1 :] or MAIN, f"{__name__}.{topic.stem}:{name}"


def register(
    backend: Backend, arrays: Literal["numpy", "torch"], namespace: Callable[[str], Any]
) -> None:
    """Give `backend` an entry for each function. `namespace` makes `xp` for a device."""

    def load(function: Function, device: str) -> Function | Prepared:
        bound = partial(function, namespace(device))
        return Prepared(bound) if function.__name__.startswith(_PREPARE) else bound

    for op, facet, symbol in functions():
        backend.entry(op, DEFAULT_ENTRY, symbol, facet=facet, arrays=arrays)(load)
