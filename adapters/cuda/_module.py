"""A kernel file on one device: its builds, and the layout of each way that it has been called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from portproof.adapters.cuda._arguments import Layout, flatten
from portproof.adapters.cuda._launch import Device, Function
from portproof.adapters.cuda._probe import Signature, Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.signals import CannotCheck, Fault


class Module:
    """One build has the file's `extern "C"` kernels. Any other function gets a build of its own
    when it is first named, since a template has no code until then."""

    def __init__(self, device: Device, source: Source) -> None:
        source.require()
        self.device, self._source = device, source
        self._plain = device.load(source).functions
        self._built: dict[Wanted, Function | CannotCheck] = {}
        self._running: dict[str, Function] = {}
        self._bound: dict[tuple[Any, ...], tuple[Function, Layout]] = {}

    def bind(
        self, name: str, on_host: bool, arguments: Sequence[Any]
    ) -> tuple[Function, Layout, list[Any]]:
        """The function, its layout for these arguments, and their values in that layout's order."""
        key: tuple[Any, ...] = (name, on_host, *map(type, arguments))
        if bound := self._bound.get(key):
            return *bound, list(arguments)
        values, places, fields = flatten(arguments)
        if any(isinstance(argument, Mapping) for argument in arguments):
            key = (name, on_host, places, *map(type, values))
        if key not in self._bound:
            function, signature = self._find(Wanted(name, on_host, fields))
            self._bound[key] = function, Layout(name, signature, places, values)
        return *self._bound[key], values

    def _find(self, wanted: Wanted) -> tuple[Function, Signature]:
        plain = None if wanted.on_host else self._plain.get(wanted.name)
        described = plain if plain and not wanted.fields else self._build(wanted)
        if wanted.name not in self._running:
            self._require_one_copy(wanted.name, plain)
            self._running[wanted.name] = plain or described
        return self._running[wanted.name], described.signature

    def _build(self, wanted: Wanted) -> Function:
        if wanted not in self._built:
            try:
                self._built[wanted] = self.device.load(self._source, wanted).functions[wanted.name]
            except CannotCheck as error:
                self._built[wanted] = error
        built = self._built[wanted]
        if not isinstance(built, CannotCheck):
            return built
        if self._plain and wanted.name.isidentifier() and wanted == Wanted(wanted.name):
            raise Fault(
                f'{self._source.path.name} has no extern "C" __global__ function {wanted.name}; '
                f"it has {', '.join(sorted(self._plain))}. Name any other kernel with its "
                f"namespace and template arguments.\n{built}"
            )
        raise CannotCheck(f"{wanted.name} cannot be run: {built}")

    def _require_one_copy(self, name: str, plain: Function | None) -> None:
        """Each build has its own copy of a variable, so one would not see what another wrote."""
        others = [other for other in self._running if not (plain and other in self._plain)]
        if others and (variables := self._source.variables()):
            raise CannotCheck(
                f"{name} and {others[0]} are built apart, so they cannot share the device "
                f"variable {variables[0]}. Launch both from one host function, or make it const"
            )
