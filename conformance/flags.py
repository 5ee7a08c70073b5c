"""The flags of `portproof check`, declared once.

The command line, the keys of `[tool.portproof]` and pytest's `--portproof-` options are all made
from these fields. pytest loads this in every project, so it imports only the standard library.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal


@dataclass(frozen=True)
class Flag:
    help: str
    #: What its value is called. A switch has none.
    metavar: str | None = None
    #: Without its dashes, where that is not the field's name.
    spelt: str | None = None
    #: Whether its value is a path, which in a settings file counts from that file.
    path: bool = False
    #: Whether pytest has it. pytest has its own way to run jobs, and its own exit codes.
    in_pytest: bool = True
    short: str | None = None


def _flag(default: Any, help: str, metavar: str | None = None, **more: Any) -> Any:
    help += " May be repeated." * (default == ())
    return field(default=default, metadata={"flag": Flag(help, metavar, **more)})


@dataclass(frozen=True)
class Flags:
    backends: Sequence[str] = _flag(
        ("numpy",),
        "A bundled name, NAME==VERSION, or a port's file or module; each may end in @PYTHON or "
        "@LOCKFILE. Or a server's address. By default numpy.",
        "[BACKEND]...",
        spelt="backend",
    )
    ops: Sequence[str] = _flag((), "Only this op, or those that match a glob.", "NAME", spelt="op")
    clauses: Sequence[str] = _flag((), "Only these clauses.", "GLOB", spelt="clause")
    profile: Literal["quick", "full"] = _flag(
        "quick", "full adds real sizes and complete sweeps.", "quick|full"
    )
    seed: int = _flag(0, "Chooses the drawn cases and a sweep's sample.", "N")
    device: str = _flag(
        "auto", "auto, cpu, cuda or cuda:N. auto takes a GPU if there is one.", "DEVICE"
    )
    python: str | None = _flag(
        None, "Run backends in this environment, and download nothing.", "PATH"
    )
    source: str | None = _flag(
        None, "A TensorRT-LLM source tree, to run its plain Python.", "DIR", path=True
    )
    wrapper: str | None = _flag(
        None, "Run workers under this, such as compute-sanitizer.", "COMMAND"
    )
    timeout: float = _flag(60.0, "The limit for one call.", "SECONDS")
    start_timeout: float = _flag(600.0, "The limit for a backend's imports.", "SECONDS")
    memory: float | None = _flag(None, "A worker's limit; by default 75% of the machine.", "GIB")
    sweep_limit: int | None = _flag(None, "Sample N inputs of each sweep.", "N")
    strict: bool = _flag(False, "Warnings and known failures fail the run.")
    no_tagged: bool = _flag(False, "Leave out the cases taken from public reports.")
    no_shrink: bool = _flag(False, "Stop each clause at its first failing case.")
    known: Sequence[str] = _flag((), "Your own known failures.", "FILE", path=True)
    no_known: bool = _flag(False, "Excuse no known failure, bundled or your own.")
    write_known: str | None = _flag(None, "Add this run's failures to FILE.", "FILE", path=True)
    shard: str | None = _flag(None, "Check part I of N, for a fleet of runners.", "I/N")
    out: str | None = _flag(
        None, "Where results go; by default a new folder in .portproof.", "DIR", path=True
    )
    op_files: Sequence[str] = _flag(
        (), "A Python file with ops of your own.", "FILE", spelt="op-file", path=True
    )
    inputs: str | None = _flag(
        None,
        "Check these inputs and no others: a CSV or JSON Lines file, or a folder of media.",
        "FILE",
        path=True,
    )
    models: Sequence[str] = _flag(
        (),
        "Compare this model's token counts, inputs and answers with transformers': a model_type, "
        "a folder of config files, a hub id, or all.",
        "MODEL",
        spelt="model",
    )
    engine_args: Sequence[str] = _flag(
        (),
        "With --model, start the engine with this setting, as you serve it.",
        "KEY=VALUE",
        spelt="engine-arg",
    )
    served_model: str | None = _flag(
        None, "A server's name for the model to ask, if it has several.", "NAME"
    )
    trust_remote_code: bool = _flag(False, "Let a model's folder or repository run its own code.")
    min_coverage: float | None = _flag(
        None,
        "Exit 3 if an entry answers under this share of its cases; by default 0.5 for a port.",
        "SHARE",
    )
    jobs: int | None = _flag(
        None, "Run N workers at once; by default as many as is safe.", "N", in_pytest=False
    )
    verbose: bool = _flag(
        False, "Show each entry, every known failure, and all notes.", in_pytest=False, short="-v"
    )
    git_bisect: bool = _flag(
        False, "Exit 125 in place of 3, so that `git bisect run` skips the commit.", in_pytest=False
    )


#: By the field's name.
FLAGS: dict[str, Flag] = {one.name: one.metadata["flag"] for one in fields(Flags)}
#: How `--help` groups them. The first group also takes any flag that is in none.
GROUPS = {
    "What to check": ("ops", "clauses", "op_files", "inputs", "models", "trust_remote_code"),
    "How thoroughly": ("profile", "seed", "sweep_limit", "no_tagged", "no_shrink"),
    "How backends run": (
        *("device", "python", "source", "wrapper", "timeout", "start_timeout", "memory"),
        *("engine_args", "served_model", "jobs", "shard"),
    ),
    "What passes": ("strict", "known", "no_known", "write_known", "min_coverage"),
    "Output": ("out", "verbose", "git_bisect"),
}
#: The switches that can also be turned off, with --no-NAME.
REVERSIBLE = ("strict",)


def spelling(name: str) -> str:
    """A field's flag, without its dashes."""
    return FLAGS[name].spelt or name.replace("_", "-")
