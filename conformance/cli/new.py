"""`portproof new`"""

from __future__ import annotations

import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError
from portproof.reports.text import one_line

if TYPE_CHECKING:
    from portproof.conformance.clause import Op

_HEAD = '''\
"""A port for Portproof: a function for each op that it offers, called by keyword.

`portproof check FILE` checks it, and `portproof list --op NAME` prints an op's specification.
To refuse bad input, raise any exception.
"""

# Arrays arrive as NumPy's. For tensors on the chosen device:
# ARRAYS = "torch"
'''
_EXAMPLE = '''

def chunk_spans(num_samples, chunk_samples, min_tail_samples):
    """Cut at multiples of the chunk. A short last span joins the one before."""
    if num_samples < 0 or chunk_samples < 1:
        raise ValueError("the length must be at least 0, and the chunk at least 1")
    begins = list(range(0, num_samples, chunk_samples)) or [0]
    if len(begins) > 1 and num_samples - begins[-1] < min_tail_samples:
        begins.pop()
    return list(zip(begins, [*begins[1:], num_samples]))
'''
_TAIL = """

# To decline a case beforehand, return the reason:
# def unsupported(op, arguments): ...

# The other ops. Define only those that you offer.
"""


def command(
    file: Annotated[Path, typer.Argument(help="The Python file to write.")],
    ops: Annotated[
        list[str] | None,
        typer.Option("--op", metavar="NAME", help="Start with this op. May be repeated."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Start with this model's token counts."),
    ] = None,
    trust_remote_code: flags.TrustRemoteCode = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> int:
    """Start a port. Without --op it has a chunk_spans that passes."""
    from portproof.conformance import registry
    from portproof.conformance.cli import model_port
    from portproof.reports.store import write_text

    chosen = [registry.op(name) for name in dict.fromkeys(ops or ["chunk_spans"])]
    if file.suffix.lower() != ".py":
        raise UsageError(f"a port's name must end in .py, and {file} does not")
    if file.is_dir() or ((file.exists() or file.is_symlink()) and not force):
        raise UsageError(f"{file} exists already" + ("" if force else "; --force replaces it"))
    if model is None:
        text, more = _text(chosen, stubs=bool(ops)), []
    else:
        text, more = model_port.text(model, ops or (), trust_remote_code), ["--model", model]
    file.parent.mkdir(parents=True, exist_ok=True)
    write_text(file, text)
    check = ["portproof", "check", str(file), *more, *["--trust-remote-code"] * trust_remote_code]
    typer.echo(one_line(f"Wrote {file}. Check it with: {shlex.join(check)}"))
    return 0


def _text(chosen: list[Op], *, stubs: bool) -> str:
    from portproof.conformance import registry
    from portproof.conformance.cli import catalogue

    text = _HEAD
    for op in chosen:
        specification = textwrap.indent(op.specification.replace("\\", "\\\\"), "    ").lstrip()
        stub = f'\n\ndef {catalogue.signature(op)}:\n    """{specification}\n    """\n'
        text += f"{stub}    raise NotImplementedError\n" if stubs else _EXAMPLE
    others = (op for op in registry.every_op() if op not in chosen)
    return text + _TAIL + "".join(f"# def {catalogue.signature(op)}: ...\n" for op in others)
