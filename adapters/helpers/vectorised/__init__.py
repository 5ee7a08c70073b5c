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
from portproof.adapters.helpers.vectorised._arrays import refusing_malformed
from portproof.adapters.process.protocol.names import PREPARE, key_of, stem

#: A scalar function here is its `many` facet on one input, so a sample of a sweep checks it.
_SCALARS = 500
_FUNCTION = re.compile(r"^def ([a-z]\w*)\(\s*xp\b", re.MULTILINE)


def functions() -> Iterator[tuple[str, str, str]]:
    """The op, facet and symbol of each function of the port.

    The source is scanned, never imported, so that a broken topic is an `error` for its own ops
    and no other's.
    """
    for topic in sorted(Path(__file__).parent.glob("[!_]*.py")):
        names = _FUNCTION.findall(topic.read_text(encoding="utf-8"))
        stems = {stem(name) for name in names}
        ops = [op for op in stems if not key_of(op, stems - {op})]
        for name in names:
            if PREPARE + name not in names and (key := key_of(name, ops)):
                yield key.op, key.facet, f"{__name__}.{topic.stem}:{name}"


def register(
    backend: Backend, arrays: Literal["numpy", "torch"], namespace: Callable[[str], Any]
) -> None:
    """Give `backend` an entry for each function. `namespace` makes `xp` for a device."""

    def load(op: str, facet: str, function: Function, device: str) -> Function | Prepared:
        bound = partial(function, namespace(device))
        if function.__name__.startswith(PREPARE):
            return Prepared(bound)
        return refusing_malformed(op, bound) if facet == MAIN else bound

    for op, facet, symbol in functions():
        backend.entry(
            op, DEFAULT_ENTRY, symbol, facet=facet, arrays=arrays, limit_beside_many=_SCALARS
        )(partial(load, op, facet))
