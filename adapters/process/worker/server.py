"""The worker's main loop. It holds one backend, and never sees an expected result."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import faulthandler
import gc
import importlib
import mmap
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from portproof.adapters.backend import Backend, Entry, bundled, resolve
from portproof.adapters.process.protocol import wire
from portproof.adapters.process.protocol.devices import choose_device, hide_other_gpus
from portproof.adapters.process.protocol.messages import Offer
from portproof.adapters.process.worker import packages, ports, triton
from portproof.adapters.process.worker.binding import Binding, Hooks
from portproof.adapters.process.worker.endings import describe
from portproof.adapters.signals import CannotCheck, Missing, noting_races, unobstructed

_PR_SET_PDEATHSIG = 1
#: What the host is told of each entry.
_DECLARED = [field.name for field in dataclasses.fields(Offer) if field.name != "key"]


class Server:
    """What the commands share. A command is a function here that takes the server first."""

    def __init__(self, progress: memoryview) -> None:
        #: Two counters that the host can read at any time: a call's index in its batch, and a
        #: count of ticks. Any change restarts the timeout.
        self.progress = progress
        self.device = "cpu"
        #: The exceptions that are not the backend's: Ctrl-C, where there is no worker.
        self.uncaught: tuple[type[BaseException], ...] = ()
        self.entries: dict[tuple[str, ...], tuple[Entry, Hooks]] = {}
        #: For commands to keep what they like.
        self.state: dict[str, Any] = {}
        #: The bundled backend and the port's module, where there are any.
        self.base: Backend | None = None
        self.port: ModuleType | None = None
        self._bindings: dict[tuple[str, ...], Binding] = {}

    def tick(self, index: int = 0) -> None:
        """Tell the host that a new call begins."""
        self.progress[0] = index
        self.progress[1] += 1

    def answer(self, command: str, payload: dict[str, Any]) -> list[memoryview]:
        """Run "module:function" of this package, and encode its reply or its exception."""
        module, _, name = command.partition(":")
        try:
            function = getattr(importlib.import_module(f"{__package__}.{module}"), name)
            with unobstructed(), noting_races() as races:
                reply = function(self, **payload)
            return wire.encode({"reply": reply, "races": races})
        except self.uncaught:
            raise
        except BaseException as error:
            return wire.encode(describe(error))

    def add(self, entry: Entry, hooks: Hooks) -> None:
        self.entries[entry.op, entry.name, entry.facet] = entry, hooks

    def binding(self, key: Sequence[str]) -> Binding:
        """The function of (op, entry, facet), loaded on first use."""
        if (key := tuple(key)) not in self._bindings:
            entry, hooks = self.entries[key]
            symbol, found = _first_symbol(entry.symbols)
            tensors = entry.arrays == "torch" or (entry.arrays, self.device) == ("device", "cuda")
            if tensors:
                importlib.import_module("torch")
            self._bindings[key] = Binding(
                entry.load(found, self.device),
                device=self.device,
                tensors=tensors,
                symbol=symbol,
                unsupported=entry.unsupported,
                hooks=hooks,
                cap=entry.cap,
                bundled=entry.package is not None,
            )
        return self._bindings[key]

    def unload(self) -> None:
        self._bindings.clear()

    @staticmethod
    def leave_if_forked(pid: int) -> None:
        """A child that the backend forked must not go on to answer the host."""
        if os.getpid() != pid:
            os._exit(0)


def start(
    server: Server,
    backend: str | None,
    port: str | None,
    is_file: bool,
    ops: list[str],
    device: str,
    source: str | None,
) -> dict[str, Any]:
    """Find the device, and what the backend offers."""
    hide_other_gpus(device)
    triton.await_import(device)
    base = bundled(backend) if backend else None
    found: dict[str, Any] = {}
    if base:
        found = _start_bundled(server, base, device, source)
    notices: list[str] = []
    of_port: dict[str, Any] = {}
    if port:
        module = server.port = ports.import_port(port, is_file)
        if not base and (extended := getattr(module, "EXTENDS", None)):
            backend = str(extended).partition("==")[0]
            found = _start_bundled(server, base := bundled(backend), device, source)
        own = list(ports.entries(module, ops))
        replaced = {(entry.op, entry.name) for entry in own if not entry.facet}
        server.entries = {k: v for k, v in server.entries.items() if k[:2] not in replaced}
        for entry in own:
            server.add(entry, ports.hooks(module))
        near = ports.near_misses(module, ops, {entry.op for entry in own if not entry.facet})
        notices = [f"Portproof does not use {name}; did you mean {near[name]}?" for name in near]
        of_port = {**ports.declarations(module), "lookalikes": ports.lookalikes(module, ops, near)}
        if base and not own:
            raise CannotCheck("\n".join([f"it extends {backend}, but defines no op", *notices]))
        notices += ports.passed_over(own)
        if not base:
            tensors = any(entry.arrays != "numpy" for entry in own)
            server.device, server.state["gpu"] = choose_device(device, tensors)
        for name in ("numpy", "torch", "jax", "mlx", "triton"):
            if name in sys.modules and (package := packages.describe(name)):
                found.setdefault(name, package)
    return {
        "pid": os.getpid(),
        "kind": "port" if port else "ours" if base and base.ours else "upstream",
        "family": backend,
        "device": server.device,
        "gpu": server.state["gpu"],
        "packages": found,
        "entries": [
            {"key": key, **{name: getattr(entry, name) for name in _DECLARED}}
            for key, (entry, _) in server.entries.items()
        ],
        "notices": notices,
        **of_port,
    }


def start_engine(server: Server) -> None:
    if server.base and server.base.start_engine:
        server.base.start_engine(server.device)


def import_ahead(server: Server) -> None:
    """Import what `--model` needs. Collecting garbage meanwhile would take a fifth longer."""
    gc.disable()
    try:
        for module in server.base.model_imports if server.base else ():
            importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def use_model(server: Server, spec: dict[str, Any]) -> None:
    """Say which model the functions that load from now on are asked about."""
    server.unload()
    if server.base and server.base.use_model:
        server.base.use_model(spec)
    if hook := getattr(server.port, "use_model", None):
        hook(resolve("portproof.adapters.huggingface:for_port")(spec))


def load(server: Server, key: Sequence[str]) -> dict[str, Any]:
    binding = server.binding(key)
    tensors = binding.tensors and not binding.hooks.to_backend
    return {"symbol": binding.symbol, "weights": binding.weights, "tensors": tensors}


def _start_bundled(
    server: Server, backend: Backend, device: str, source: str | None
) -> dict[str, Any]:
    server.base = backend
    tensors = any(entry.arrays != "numpy" for entry in backend.entries)
    server.device, server.state["gpu"] = choose_device(device, tensors)
    described = backend.start(server.device, source) if backend.start else None
    names = [backend.package, *backend.records]
    found = {name: package for name in names if (package := packages.describe(name))}
    found.update({name: dict(package) for name, package in (described or {}).items()})
    if backend.package not in (*found, "portproof"):
        raise CannotCheck(f"{backend.package} is not installed for {sys.executable}")
    for entry in backend.entries:
        server.add(entry, Hooks())
    return found


def _first_symbol(symbols: Sequence[str]) -> tuple[str | None, Any]:
    reasons = []
    for symbol in symbols:
        try:
            return symbol, resolve(symbol)
        except Missing as error:
            reasons.append(str(error))
    if reasons:
        raise Missing("; ".join(reasons))
    return None, None


def _serve(server: Server, requests: int, replies: int) -> None:
    def fill(buffer: memoryview) -> None:
        while buffer:
            if not (size := os.readv(requests, [buffer])):
                raise EOFError
            buffer = buffer[size:]

    pid = os.getpid()
    while True:
        pieces = server.answer(*wire.decode(fill))
        server.leave_if_forked(pid)
        for piece in pieces:
            while piece:
                piece = piece[os.write(replies, piece) :]


def main() -> None:
    requests, replies, counters, wrapped = map(int, sys.argv[1:5])
    del sys.argv[1:]
    for descriptor in (requests, replies, counters):
        os.set_inheritable(descriptor, False)
    with contextlib.suppress(OSError, AttributeError):  # Both are Linux's.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        Path("/proc/self/oom_score_adj").write_text("1000")
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1, all_threads=False)
    with contextlib.suppress(EOFError, BrokenPipeError):
        _serve(Server(memoryview(mmap.mmap(counters, 16)).cast("q")), requests, replies)
    if not wrapped:  # A wrapper may need to see the process wind down. Otherwise it is slow.
        os._exit(0)
