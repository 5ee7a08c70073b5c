"""A backend as the rest of Portproof sees it: one worker at a time, restarted when it dies."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from portproof.adapters.backend import bundled, offered_instead
from portproof.adapters.process.host import environments, machine
from portproof.adapters.process.host.process import Process
from portproof.adapters.process.host.target import Target, not_a_module
from portproof.adapters.process.host.wrapper import Complaint
from portproof.adapters.process.protocol.messages import (
    Answer,
    Capped,
    Declined,
    Description,
    Key,
    Loaded,
    Mode,
    Offer,
    Trouble,
)
from portproof.adapters.process.protocol.secrets import masked
from portproof.adapters.signals import CannotCheck, Missing, NotOffered, Place, Race, raced
from portproof.versions import in_range

DEFAULT_TIMEOUT = 60.0
DEFAULT_START_TIMEOUT = 600.0
#: The share of the machine's memory that one worker may take, unless told otherwise.
_MEMORY_SHARE = 0.75

Outcome = Answer | Declined | Trouble


@dataclass(frozen=True)
class WorkerOptions:
    device: str = "auto"
    #: Seconds for one call.
    timeout: float = DEFAULT_TIMEOUT
    #: The names of all ops, among which a port's functions are looked for.
    ops: Sequence[str] = field(kw_only=True)
    #: Seconds for starting the worker, and again for loading each entry.
    start_timeout: float = DEFAULT_START_TIMEOUT
    #: A command, such as compute-sanitizer, that runs the worker's interpreter.
    wrapper: Sequence[str] = ()
    #: The most bytes that the worker may hold.
    memory: int | None = None
    #: The CPU cores to pin it to.
    cores: Collection[int] | None = None
    #: Marks the workers of one run, so that `machine.kill_marked` can find them from elsewhere.
    run_id: str = ""
    progress: environments.Progress = lambda line: None


@dataclass(frozen=True)
class Batch:
    """The answers to a batch of a sweep. They stop short if a call spoilt the worker, or
    gave too large a result. From the `many` facet there are none if any input is among `others`."""

    values: Any
    place: Place
    #: By index, the inputs that have no answer.
    others: dict[int, Declined | Trouble]


class Session:
    """Raises `CannotCheck` whenever something other than the backend's answer is in the way."""

    #: Whether a call that takes too much memory is stopped.
    watches_memory = True

    def __init__(self, target: Target, options: WorkerOptions) -> None:
        self.target, self.options = target, options
        #: What the wrapper had against each worker that has ended.
        self.complaints: list[Complaint] = []
        #: Whether the running worker has been asked to load any of the backend's code.
        self._used = False
        self._process: Process | None = None
        self._description: Description | None = None
        self._loaded: dict[Key, Loaded] = {}
        #: The model that calls are about, and the one that the running worker has been told of.
        self._model: Mapping[str, Any] | None = None
        self._told: Mapping[str, Any] | None = None

    def __enter__(self) -> Session:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        self.close(gently=kind is None)

    def start(self) -> Description:
        """Start the worker, unless it runs. Raises `BadTarget` for a module that is not there."""
        if self._process and self._description:
            return self._description
        target, options = self.target, self.options
        python, environment = self._interpreter()
        options.progress(f"starting {target.name}")
        try:
            self._process = self._spawn(python)
            greeting = {
                "backend": target.backend,
                "port": target.port,
                "is_file": target.is_file,
                "source": target.source,
                "ops": list(options.ops),
                "device": options.device,
            }
            found = self._exchange("server:start", greeting, options.start_timeout)
            self._process.pid = found.pop("pid")
            found["entries"] = [Offer(**{**e, "key": Key(*e["key"])}) for e in found["entries"]]
            self._description = Description(environment=environment, python=python, **found)
            self._require_version(self._description)
        except (Trouble, OSError, CannotCheck, NotOffered) as error:
            self.close(gently=False)
            top = (target.port or "").partition(".")[0]
            if str(error) in (
                f"ModuleNotFoundError: No module named {n!r}" for n in (top, target.port)
            ):
                raise not_a_module(str(target.port)) from None
            raise CannotCheck(_with_detail(error)) from None
        return self._description

    @property
    def running(self) -> bool:
        return self._process is not None

    def use_model(self, spec: Mapping[str, Any] | None) -> None:
        """Have the functions that are loaded from now on answer for this model, if one is given."""
        if spec is not None and spec != self._model:
            self._model = spec
            self._loaded.clear()

    def expect_models(self, *, counts: bool = True, engine: bool = False) -> None:
        """Have a running worker begin the imports of `--model`, while the caller goes on."""
        if self._process and engine:
            self._process.post("server:start_engine")
        if self._process and counts:
            self._process.post("server:import_ahead")

    def code_digest(self) -> str:
        """Differs between two versions of the code that answers. Raises `CannotCheck`."""
        payload = {"source": self.target.source}
        try:
            return str(self.request("code:digest", payload, self.options.start_timeout))
        except Trouble as error:
            raise CannotCheck(f"its code could not be read: {_with_detail(error)}") from None

    def load(self, key: Key) -> Loaded:
        """Load one function. Raises `NotOffered` if the backend, as installed, lacks it."""
        description = self.start()
        if key in self._loaded:
            return self._loaded[key]
        if (offer := description.offer(key)) is None:
            instead = offered_instead(description.family, key.op)
            raise NotOffered(f"{self.target.name} does not offer {key.op}{instead}")
        package = description.packages.get(offer.package or "")
        self._used = True
        try:
            if self._model is not None and self._told != self._model:
                self._told = None
                self._exchange(
                    "server:use_model", {"spec": self._model}, self.options.start_timeout
                )
                self._told = self._model
            found = self._exchange("server:load", {"key": key}, self.options.start_timeout)
        except Missing:
            if package and offer.absent and in_range(package["version"], offer.absent):
                raise NotOffered(f"{offer.package} {package['version']} does not have it") from None
            raise
        except Trouble as error:
            raise CannotCheck(f"{key.op} did not load: {_with_detail(error)}") from None
        self._loaded[key] = Loaded(**found)
        return self._loaded[key]

    def call(self, key: Key, arguments: Mapping[str, Any], *, watch: bool = False) -> Answer:
        """One call. Raises `Declined` or `Trouble`."""
        (outcome,) = self.in_turn(key, [arguments], watch=watch)
        if not isinstance(outcome, Answer):
            raise outcome
        return outcome

    def in_turn(
        self,
        key: Key,
        steps: Sequence[Mapping[str, Any]],
        mode: Mode = "plain",
        *,
        watch: bool = False,
        bad: bool = False,
        most: int | None = None,
        more_memory: int | None = None,
    ) -> list[Outcome]:
        """Several calls in the same buffers. Raises `Trouble` if the worker does not survive.

        `bad` says that the input may be invalid. A result of over `most` numbers is not sent.
        The worker is killed if it grows by over `more_memory` bytes.
        """
        self.load(key)
        payload = {"key": key, "steps": [dict(s) for s in steps], "mode": mode, "watch": watch}
        payload.update(bad=bad, most=most)
        replies = self._exchange("calls:call", payload, self.options.timeout, more_memory)
        outcomes = [self._ending(r) if "ended" in r else Answer(**r) for r in replies]
        if self._process is None and isinstance(outcomes[-1], Trouble):
            raise outcomes[-1]
        return outcomes

    def sweep(
        self,
        key: Key,
        axes: Mapping[str, Any],
        fixed: Mapping[str, Any],
        inputs: Sequence[Mapping[str, Any]] | None = None,
        most: int | None = None,
    ) -> Batch:
        """A batch of a sweep. Raises `Declined` or `Trouble` for one that ends as a whole."""
        self.load(key)
        payload = {"key": key, "axes": dict(axes), "fixed": dict(fixed), "inputs": inputs}
        reply = self._exchange("calls:sweep", {**payload, "most": most}, self.options.timeout)
        if "ended" in reply:
            raise self._ending(reply)
        others = {index: self._ending(other) for index, other in reply.get("others", ())}
        return Batch(reply["value"], reply["place"], others)

    def request(
        self, command: str, payload: Mapping[str, Any], timeout: float | None = None
    ) -> Any:
        """Run "module:function" of the worker's package. Raises `Trouble` if that raises."""
        self.start()
        return self._exchange(command, dict(payload), timeout or self.options.timeout)

    def close(self, *, gently: bool = True) -> None:
        process, self._process, self._told = self._process, None, None
        self._loaded.clear()
        used, self._used = self._used, False
        if process is None:
            return
        if gently:
            process.stop(self.options.start_timeout)
        else:
            process.kill()
        if process.complaint and (used or process.complaint.is_finding):
            self.complaints.append(process.complaint)

    def _interpreter(self) -> tuple[str, str]:
        return environments.interpreter(self.target, self.options.progress)

    def _spawn(self, python: str) -> Process:
        options = self.options
        memory = options.memory or int(machine.memory_bytes() * _MEMORY_SHARE)
        return Process(
            python, options.wrapper, memory, options.cores, options.run_id, self.target.folder
        )

    def _exchange(
        self, command: str, payload: dict[str, Any], timeout: float, more_memory: int | None = None
    ) -> Any:
        if self._process is None:
            raise CannotCheck("the worker is not running")
        try:
            message = self._process.request(command, payload, timeout, more_memory)
        except BaseException:
            self.close(gently=False)
            raise
        if "ended" in message:
            raise self._ending(message)
        for race in message["races"]:
            raced(Race(*race))
        return message["reply"]

    def _ending(self, message: Mapping[str, Any]) -> Declined | Trouble:
        if message["ended"] == "cannot":
            raise (Missing if message["type"] == "Missing" else CannotCheck)(message["message"])
        if message["ended"] == "not-offered":
            raise NotOffered(message["message"])
        if message["ended"] in ("declined", "capped"):
            return (Capped if message["ended"] == "capped" else Declined)(
                masked(message["message"])
            )
        if message["fatal"]:
            self.close()
        place = message.get("place")
        return Trouble(message["ended"], message["message"], message.get("detail"), place=place)

    def _require_version(self, description: Description) -> None:
        if self.target.version and self.target.backend:
            package = bundled(self.target.backend).package
            found = description.packages[package]["version"]
            if found != self.target.version and not _is_release(found, self.target.version):
                raise CannotCheck(f"{description.python} has {package} {found}")


def _is_release(found: str, wanted: str) -> bool:
    from packaging.specifiers import Specifier

    return Specifier(f"=={wanted}").contains(found, prereleases=True)


def _with_detail(error: Exception) -> str:
    return "\n".join(filter(None, [str(error), getattr(error, "detail", None)]))
