"""How a bundled backend declares its environment and its entries.

A backend is a module or package in `adapters/` that defines `BACKEND`. Importing it must import
nothing from upstream: the host reads the pins from it before any environment exists, and each
entry loads on its own, so that one missing package leaves the others to be checked.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from portproof import adapters
from portproof.adapters.signals import Missing

DEFAULT_ENTRY = "default"
#: The facet that is the op itself. Other facets show a clause more than the op's result does.
MAIN = ""
#: The facet that answers a whole batch of a sweep at once, given an int64 array per swept name.
MANY = "many"

#: How arrays arrive. "device" is as tensors on a GPU, and as NumPy's arrays on a CPU.
Arrays = Literal["numpy", "torch", "device"]
Function = Callable[..., Any]
#: Takes the resolved upstream symbol (or None) and the device; returns the op's function.
Loader = Callable[[Any, str], "Function | Prepared"]
#: Takes a case's arguments, as the function would get them; returns any reason to decline it.
Decliner = Callable[[Mapping[str, Any]], "str | None"]
L = TypeVar("L", bound=Loader)

#: What stands between a case and upstream's code in every entry. See `Entry.supplies`.
EVERY_ADAPTER_SUPPLIES = {
    "refuses-malformed-arrays": "it builds upstream's arguments from the case's arrays",
    "result-outlives-the-next-call": "it builds the result from what upstream returns",
    "accept_draft_*.offsets-pass-32-bits": "it picks the requests' slots out of the tables",
}


@dataclass(frozen=True)
class Prepared:
    """An op in two steps: `prepare` takes the arguments that it names, such as weights, and
    returns the function that takes the rest. Only the second step is ever timed."""

    prepare: Callable[..., Function]


@dataclass(frozen=True)
class Entry:
    """One way in which a backend answers an op."""

    op: str
    name: str
    load: Loader
    facet: str = MAIN
    #: Where upstream keeps the code, as "module:attribute.path". The first that resolves is used.
    symbols: tuple[str, ...] = ()
    #: The distribution that owns the code. None for a port's own function.
    package: str | None = None
    #: Releases of `package` known to lack the code. In any other, a missing symbol is an `error`.
    absent: str | None = None
    arrays: Arrays = "numpy"
    unsupported: Decliner | None = None
    #: For a costly entry: the most sweep inputs in the quick profile. It also thins random draws,
    #: and under 100 the cases of the clauses that all ops have.
    limit: int | None = None
    #: The same, for sweeps that the entry's `many` facet answers in full.
    limit_beside_many: int | None = None
    #: Like `unsupported`, for a case that Portproof leaves out for its cost. That is counted apart,
    #: since it says nothing about the backend.
    cap: Decliner | None = None
    #: The clauses, by name or glob, whose verdict would be about the adapter and not about
    #: upstream, each with what the adapter does there. They get no verdict.
    supplies: Mapping[str, str] = field(default_factory=dict)
    #: False when its time means nothing, as for a tiny model with random weights.
    timed: bool = True
    #: What a reader of any of its rows should know, such as what is stood in for.
    note: str | None = None


@dataclass(frozen=True)
class Pins:
    """What uv installs to make a backend's environment."""

    requirements: Sequence[str]
    #: Installed afterwards, without their dependencies.
    without_deps: Sequence[str] = ()
    #: The last Python that the pins have wheels for. Under a later one, uv finds or fetches this.
    newest_python: tuple[int, int] | None = None
    #: Likewise the first.
    oldest_python: tuple[int, int] | None = None
    #: Globs. If there are any, the dependencies that the wheels of `without_deps` declare are
    #: installed after all, but for those that match where there is no GPU.
    gpu_only: Sequence[str] = ()
    #: The text of a file for each of uv's flags that takes one, such as `--requirements`. An
    #: index's address there may hold a password.
    files: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)


@dataclass
class Backend:
    """A bundled backend."""

    summary: str
    #: The distribution whose presence means that the backend is installed, and whose version
    #: `name==version` chooses.
    package: str
    #: The pins for a version, or for the default release when given None. Raises `CannotCheck`,
    #: saying what to do, for a backend that cannot be installed from wheels.
    pins: Callable[[str | None], Pins]
    #: True for Portproof's own ports, which reports keep apart from upstream's code.
    ours: bool = False
    #: Other distributions whose versions a run records.
    records: Sequence[str] = ()
    #: Runs in the worker before anything loads, given the device and the `--source` tree, if any.
    #: It may set variables, raise `CannotCheck`, or describe packages that have no metadata, as
    #: {name: {"version", "commit", "location", "label"}}.
    start: Callable[[str, str | None], Mapping[str, Mapping[str, str]] | None] | None = None
    #: Whether the backend can run from a source tree.
    takes_source: bool = False
    entries: list[Entry] = field(default_factory=list)
    #: Given a source tree: the pins that it runs on, or None if the current environment will do.
    source_pins: Callable[[str], Pins | None] | None = None
    #: Runs in the worker before the entries of `--model` load, given what describes the model.
    use_model: Callable[[Mapping[str, Any]], None] | None = None
    #: If it has an engine, which `--engine-arg` sets up: begins its imports, given the device.
    start_engine: Callable[[str], None] | None = None
    #: Slow modules that those entries need. The worker imports them while the publisher starts.
    model_imports: Sequence[str] = ()
    #: The bundled backends that run on top of this one, and whose ops a user may look for here.
    plugins: Sequence[str] = ()

    def entry(
        self, op: str, name: str = DEFAULT_ENTRY, *symbols: str, **fields: Any
    ) -> Callable[[L], L]:
        """The one way to declare an entry: decorate its loader. `fields` are those of `Entry`.

        Entries that share a loader stack their decorators, and those that share fields pass one
        dictionary as `**`.
        """
        if not self.ours:
            fields["supplies"] = {**EVERY_ADAPTER_SUPPLIES, **fields.get("supplies", {})}
        package = "portproof" if self.ours else self.package

        def register(load: L) -> L:
            self.entries.append(Entry(op, name, load, symbols=symbols, package=package, **fields))
            return load

        return register


def resolve(symbol: str) -> Any:
    """Import "module:attribute.path". Raises `Missing` when it is not there."""
    module, _, path = symbol.partition(":")
    try:
        found: Any = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name and f"{module}.".startswith(f"{error.name}."):
            raise Missing(f"{symbol} was not found: there is no module {error.name}") from error
        raise
    for attribute in filter(None, path.split(".")):
        try:
            found = getattr(found, attribute)
        except AttributeError as error:
            raise Missing(f"{symbol} was not found: {error}") from error
    return found


_MACHINERY = frozenset({"backend", "helpers", "huggingface", "process", "server", "signals"})


def bundled_names() -> list[str]:
    """The names of the bundled backends, as the command line spells them."""
    modules = (module.name for module in pkgutil.iter_modules(adapters.__path__))
    return sorted(m.replace("_", "-") for m in modules if m not in _MACHINERY and m[0] != "_")


def bundled(name: str) -> Backend:
    """The bundled backend of that name. In a package, each public module may add entries."""
    module = importlib.import_module(f"{adapters.__name__}.{name.replace('-', '_')}")
    for part in pkgutil.iter_modules(getattr(module, "__path__", ())):
        if not part.ispkg and not part.name.startswith("_"):
            importlib.import_module(f"{module.__name__}.{part.name}")
    backend: Backend = module.BACKEND
    return backend


def offered_instead(name: str | None, *ops: str) -> str:
    """For a bundled backend that lacks these ops: the words that say which of its plugins has one.

    They are such as "; the nemo backend does", or empty.
    """
    plugins = bundled(name).plugins if name else ()
    found = [p for p in plugins if any(entry.op in ops for entry in bundled(p).entries)]
    verb = "backend does" if len(found) == 1 else "backends do"
    return f"; the {' and '.join(found)} {verb}" if found else ""
