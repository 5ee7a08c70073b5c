"""One loaded function of a backend, with all that it takes to call it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from portproof.adapters.backend import Decliner, Function, Prepared
from portproof.adapters.process.protocol import values
from portproof.adapters.signals import CannotCheck


@dataclass(frozen=True)
class Hooks:
    """A port's own way in and out of another framework."""

    to_backend: Function | None = None
    from_backend: Function | None = None
    synchronize: Function | None = None


class Binding:
    """A call goes `convert`, `bind`, the bound callable, `synchronize`, `collect`."""

    def __init__(
        self,
        function: Function | Prepared,
        *,
        device: str,
        tensors: bool,
        symbol: str | None,
        unsupported: Decliner | None = None,
        hooks: Hooks | None = None,
        cap: Decliner | None = None,
        bundled: bool = False,
    ) -> None:
        self.function, self.device, self.tensors, self.symbol = function, device, tensors, symbol
        self.unsupported, self.hooks = unsupported, hooks or Hooks()
        self.cap, self.may_decline = cap, bool(unsupported or cap)
        self.bundled = bundled
        self.weights = _parameters(function.prepare) if isinstance(function, Prepared) else []

    def convert(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as the function takes them. On a CPU they keep their storage."""
        return self.through_hook(self.before_hook(arguments))

    def before_hook(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as arrays or tensors, which the worker can lay out and fill."""
        return dict(values.map_arrays(self._convert, dict(arguments)))

    def through_hook(self, arguments: dict[str, Any]) -> dict[str, Any]:
        hook = self.hooks.to_backend
        return dict(values.map_arrays(hook, arguments)) if hook else arguments

    def declines(self, converted: Mapping[str, Any], *, bad: bool = False) -> str | None:
        """The reason for which one input is not to be sent, if there is one."""
        ending = self.left_out(converted, bad=bad)
        return ending["message"] if ending else None

    def left_out(self, converted: Mapping[str, Any], *, bad: bool = False) -> dict[str, str] | None:
        """The same, as a message for the host. Neither `unsupported` nor the cap need be ready
        for bad input, which is then left to the function."""
        for ended, ask in (("declined", self.unsupported), ("capped", self.cap)):
            try:
                if ask and (reason := ask(converted)):
                    return {"ended": ended, "message": str(reason)}
            except Exception as error:
                if not bad:
                    words = f"unsupported() raised {type(error).__name__}: {error}"
                    raise CannotCheck(words) from error
        return None

    def prepare(self, converted: Mapping[str, Any]) -> Function:
        """The function that takes all arguments but the weights."""
        if not isinstance(self.function, Prepared):
            return self.function
        return self.function.prepare(**{n: converted[n] for n in self.weights if n in converted})

    def bind(
        self, converted: Mapping[str, Any], prepared: Function | None = None
    ) -> Callable[[], Any]:
        """The backend's call alone, with its weights prepared."""
        rest = {name: value for name, value in converted.items() if name not in self.weights}
        return functools.partial(prepared or self.prepare(converted), **rest)

    def synchronize(self) -> None:
        if self.hooks.synchronize:
            self.hooks.synchronize()
        elif self.tensors and self.device == "cuda":
            import torch

            torch.cuda.synchronize()

    def collect(self, raw: Any, budget: values.Budget | None = None) -> Any:
        """The result, ready to send."""
        return values.plain(finished(raw), self.hooks.from_backend, budget=budget)

    def _convert(self, array: Any) -> Any:
        return values.to_tensor(array, self.device) if self.tensors else values.to_numpy(array)


def finished(raw: Any) -> Any:
    """A function may return a callable that gives the result, to keep conversion out of timings."""
    return raw() if callable(raw) and not isinstance(raw, type) else raw


def _parameters(function: Function) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    bound = function.keywords if isinstance(function, functools.partial) else {}
    return [
        parameter.name
        for parameter in parameters
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and parameter.name not in bound
    ]
