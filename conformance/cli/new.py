"""`portproof new`"""

from __future__ import annotations

import json
import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError
from portproof.reports.text import listed, one_line

if TYPE_CHECKING:
    from portproof.conformance.authoring.clause import Op

_HEAD = '''\
"""A port for Portproof: a function for each op that it offers, called by keyword.

`portproof check FILE` checks it, and `portproof list --op NAME` prints an op's specification.
To refuse bad input, raise any exception.
"""

# The ops that it offers. If one of these loses its function, a check exits 3.
OPS = {ops}
# A check exits 3 too if `unsupported` leaves under this share of an op's cases.
MIN_COVERAGE = 0.9
# Several copies of it may run at once. Remove this if they would share a file or a whole GPU.
PARALLEL = True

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
_PAD_TO_HOP = '''

def pad_to_hop(num_samples, hop):
    """The op that the new op file starts with."""
    if hop < 1:
        raise ValueError("the hop must be at least 1")
    return num_samples + -num_samples % hop
'''
_TAIL = """

# To decline a case beforehand, return the reason:
# def unsupported(op, arguments): ...

# The other ops. Define only those that you offer, and add them to OPS.
"""
#: An op file, which runs as it stands.
_OP_FILE = Path(__file__).with_name("op_file.txt")


def command(
    file: Annotated[Path | None, typer.Argument(help="The port to write.")] = None,
    ops: Annotated[
        list[str] | None,
        typer.Option("--op", metavar="NAME", help="Start with this op. May be repeated."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    op_files: Annotated[
        list[str] | None,
        typer.Option(
            "--op-file",
            metavar="FILE",
            help="A file of your own ops, for the port to offer. If it is not there, one is "
            "written to start from. May be repeated.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Start with this model's token counts."),
    ] = None,
    trust_remote_code: flags.TrustRemoteCode = False,
) -> int:
    """Start a port, or a file of your own ops. Without --op the port passes as it stands."""
    from portproof.conformance.cli import model_port
    from portproof.conformance.discovery import registry
    from portproof.reports.store import write_text

    given = [Path(path).expanduser() for path in op_files or ()]
    fresh = [path for path in given if file is None or not path.exists()]
    if file is None and (model or not given):
        raise UsageError("name the port to write, or with --op-file a file of your own ops")
    if len(fresh) > 1 or (file and fresh and file.resolve() == fresh[0].resolve()):
        raise UsageError("one op file is written at a time, and apart from the port")
    for path in filter(None, [file, *fresh]):
        _require_free(path, force)
    own = registry.add_files(str(path) for path in given if path not in fresh)
    chosen = registry.matching([*(ops or own)]) if ops or own else []
    if file and model:
        write_text(file, model_port.text(model, ops or (), trust_remote_code))
    elif file:
        write_text(file, _port(chosen, with_example_op=bool(fresh)))
    for path in fresh:
        write_text(path, _OP_FILE.read_text(encoding="utf-8"))
    # An op file's reference is a function named after the op, so that file is a port too.
    words = ["portproof", "check", str(file or fresh[0])]
    words += [word for path in given for word in ("--op-file", str(path))]
    words += ["--model", model] if model else []
    words += ["--trust-remote-code"] * trust_remote_code
    written = listed([str(path) for path in filter(None, [file, *fresh])])
    typer.echo(one_line(f"Wrote {written}. Check it with: {shlex.join(words)}"))
    return 0


def _require_free(path: Path, force: bool) -> None:
    if path.suffix.lower() != ".py":
        raise UsageError(f"the name of a port or an op file must end in .py, and {path} does not")
    if path.is_dir() or ((path.exists() or path.is_symlink()) and not force):
        raise UsageError(f"{path} exists already" + ("" if force else "; --force replaces it"))


def _port(chosen: Sequence[Op], *, with_example_op: bool) -> str:
    """With a stub for each chosen op. With none it has a function that works."""
    from portproof.conformance.cli import catalogue
    from portproof.conformance.discovery import registry

    examples = {"pad_to_hop": _PAD_TO_HOP} if with_example_op else {}
    bodies = examples or ({} if chosen else {"chunk_spans": _EXAMPLE})
    for op in chosen:
        specification = op.specification.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
        words = textwrap.indent(specification, "    ").lstrip()
        stub = f'\n\ndef {catalogue.signature(op)}:\n    """{words}\n    """\n'
        bodies[op.name] = f"{stub}    raise NotImplementedError\n"
    others = (op for op in registry.every_op() if op.name not in bodies)
    rest = "".join(f"# def {catalogue.signature(op)}: ...\n" for op in others)
    return _HEAD.format(ops=json.dumps([*bodies])) + "".join(bodies.values()) + _TAIL + rest
