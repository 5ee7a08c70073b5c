"""The worker's two ways of calling a backend: case by case, and a sweep's batch."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, get_args

from portproof.adapters.backend import MANY, Function
from portproof.adapters.process.protocol import values
from portproof.adapters.process.protocol.messages import Layout
from portproof.adapters.process.worker import gpu, storage
from portproof.adapters.process.worker.allowance import little_more_memory, turn_on_the_gpu
from portproof.adapters.process.worker.binding import Binding, finished
from portproof.adapters.process.worker.endings import describe
from portproof.adapters.process.worker.places import Watch
from portproof.adapters.process.worker.server import Server
from portproof.adapters.signals import CannotCheck, take_places

#: Of a sweep's exceptions, only the first few bring their tracebacks.
_TRACED = 3


def call(
    server: Server,
    key: Sequence[str],
    steps: list[dict[str, Any]],
    mode: str,
    watch: bool,
    bad: bool = False,
    most: int | None = None,
) -> list[dict[str, Any]]:
    """Make each call in turn, all in the buffers of the first. A result may hold `most` numbers."""
    binding = server.binding(key)
    fills_the_gpu = mode == "sparse" and binding.device == "cuda"
    with turn_on_the_gpu(server.tick) if fills_the_gpu else nullcontext():
        return _in_turn(server, _Calls(binding, mode, watch, most, asks=key[2] != MANY), steps, bad)


def _in_turn(
    server: Server, calls: _Calls, steps: list[dict[str, Any]], bad: bool
) -> list[dict[str, Any]]:
    outcomes, keep = [], calls.watch or len(steps) > 1
    for index, arguments in enumerate(steps):
        server.tick(index)
        try:
            with little_more_memory() if calls.mode == "sparse" else nullcontext():
                outcomes.append(calls.step(arguments, keep=keep, bad=bad))
        except server.uncaught:
            raise
        except BaseException as error:
            launched = min(take_places(), default=None)  # "emulated" comes before "gpu".
            outcomes.append({**_failure(calls.binding, error), "place": launched})
            if outcomes[-1].get("fatal"):
                return [outcome for outcome in outcomes if "held" not in outcome]
    return [calls.read(outcome) if "held" in outcome else outcome for outcome in outcomes]


class _Calls:
    def __init__(
        self, binding: Binding, mode: str, watch: bool, most: int | None, asks: bool
    ) -> None:
        self.binding, self.mode, self.watch, self.most = binding, mode, watch, most
        #: Whether `unsupported` is asked here. It takes one input, so `sweep` asks for a batch.
        self.asks = asks and binding.may_decline
        self.buffers: dict[str, Any] | None = None
        #: The buffers as the function got them, after any hook.
        self.given: dict[str, Any] = {}
        self.weights: list[Any] = []
        self.prepared: Function | None = None
        self.replay: Callable[[], Any] | None = None

    def step(self, arguments: dict[str, Any], keep: bool, bad: bool) -> dict[str, Any]:
        binding = self.binding
        original = values.plain(arguments) if keep else arguments
        fresh = binding.before_hook(arguments)
        if self.mode in get_args(Layout):
            fresh = storage.laid_out(fresh, self.mode)
        if self.asks and (ending := binding.left_out(binding.through_hook(fresh), bad=bad)):
            return dict(ending)
        weights = [original.get(name) for name in binding.weights]
        if not storage.identical(weights, self.weights):
            self.weights, self.prepared = weights, None
        watch = Watch()
        raw = self._call(fresh)
        binding.synchronize()
        raw = finished(raw)
        if self.mode == "held":
            self.buffers = None
            return {"held": raw, "place": watch.place()}
        budget = values.Budget(self.most)
        raw = budget.listed(raw) if isinstance(raw, Iterator) else raw
        outcome = {"value": binding.collect(raw, budget), "place": watch.place()}
        if self.watch:
            now = values.plain(self.given, binding.hooks.from_backend)
            if binding.hooks.to_backend:  # The way there and back may change a dtype.
                original = values.plain(binding.convert(original), binding.hooks.from_backend)
            outcome["changed"] = [n for n in now if not storage.identical(now[n], original[n])]
            outcome["aliases"] = storage.aliases(self.given, raw, binding.hooks.from_backend)
        return outcome

    def read(self, outcome: dict[str, Any]) -> dict[str, Any]:
        """The outcome of a call whose result was held back."""
        try:
            value = self.binding.collect(outcome["held"], values.Budget(self.most))
        except Exception as error:
            return _failure(self.binding, error)
        return {"value": value, "place": outcome["place"]}

    def _call(self, fresh: dict[str, Any]) -> Any:
        first = self.buffers is None

        def fill() -> None:
            self.buffers = fresh if first else storage.refill(self.buffers, fresh)
            self.given = self.binding.through_hook(self.buffers)

        def call() -> Any:
            self.prepared = self.prepared or self.binding.prepare(self.given)
            return self.binding.bind(self.given, self.prepared)()

        if self.mode == "side-stream" and not first:
            return gpu.on_side_stream(fill, call)
        fill()
        if self.mode == "graph":
            self.replay = self.replay or gpu.captured(call)
            return self.replay()
        return call()


def sweep(
    server: Server,
    key: Sequence[str],
    axes: Mapping[str, Any],
    fixed: Mapping[str, Any],
    inputs: list[dict[str, Any]] | None,
    most: int | None = None,
) -> dict[str, Any]:
    """Answer a batch, given as `inputs` or else as `axes` and `fixed`.

    An input that has no answer has None among the values, and its outcome among `others`. The
    batch stops short at the input whose result takes the total past `most` numbers.
    """
    binding, watch, budget = server.binding(key), Watch(), values.Budget(most)
    if key[2] == MANY:
        return _all_at_once(server, key, axes, fixed, most)
    inputs = _rows(axes, fixed) if inputs is None else inputs
    has_arrays = next(values.arrays_in(inputs[0]), None) is not None
    direct = binding.function if callable(binding.function) else None
    progress, pid = server.progress, os.getpid()
    answers: list[Any] = [None] * len(inputs)
    others: list[tuple[int, dict[str, Any]]] = []
    for index, arguments in enumerate(inputs):
        progress[0] = index
        try:
            if has_arrays:
                arguments = binding.convert(values.plain(arguments))
            if binding.may_decline and (ending := binding.left_out(arguments)):
                others.append((index, ending))
                continue
            raw = direct(**arguments) if direct else binding.bind(arguments)()
            if type(raw) is not int or raw.bit_length() > 64:
                binding.synchronize()
                raw = binding.collect(raw, budget)
            answers[index] = raw
        except server.uncaught:
            raise
        except BaseException as error:
            server.leave_if_forked(pid)
            others.append((index, _failure(binding, error, trace=len(others) < _TRACED)))
            if others[-1][1].get("fatal") or budget.left < 0:
                del answers[index + 1 :]
                break
    return {"value": answers, "others": others, "place": watch.place()}


def _all_at_once(
    server: Server,
    key: Sequence[str],
    axes: Mapping[str, Any],
    fixed: Mapping[str, Any],
    most: int | None,
) -> dict[str, Any]:
    """Call the `many` facet, unless some inputs are declined: the host then sends the rest."""
    if (binding := server.binding(key)).may_decline:
        endings = enumerate(map(binding.left_out, _rows(axes, binding.convert(fixed))))
        if others := [(index, ending) for index, ending in endings if ending]:
            return {"value": None, "others": others, "place": "cpu"}
    (outcome,) = call(server, key, [{**axes, **fixed}], "plain", watch=False, most=most)
    return outcome


def _rows(axes: Mapping[str, Any], fixed: Mapping[str, Any]) -> list[dict[str, Any]]:
    names, columns = list(axes), [axis.tolist() for axis in axes.values()]
    return [dict(zip(names, row, strict=True), **fixed) for row in zip(*columns, strict=True)]


def _failure(binding: Binding, error: BaseException, *, trace: bool = True) -> dict[str, Any]:
    if binding.bundled and isinstance(error, ImportError):  # Portproof chose what is installed.
        error = CannotCheck(f"its environment lacks a package: {' '.join(str(error).split())}")
    outcome = describe(error, trace=trace)
    if binding.tensors and binding.device == "cuda" and (cause := gpu.lasting_error()):
        said = outcome["message"]
        outcome.update(
            ended="fault", fatal=True, message=said if cause in said else f"{said} ({cause})"
        )
    return outcome
