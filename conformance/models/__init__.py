"""The models that `--model` names, each with ops whose reference is its publisher's processor."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, Literal, Protocol

from portproof.adapters import models as worker_side
from portproof.adapters.process.host.environments import Progress
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.authoring.clause import Op
from portproof.conformance.discovery import registry
from portproof.conformance.models import naming
from portproof.conformance.models.publisher import Publisher
from portproof.conformance.models.standard import Processor
from portproof.conformance.ops._model_tokens import token_op


class Asked(Protocol):
    """The options of a run that bear on its models."""

    @property
    def models(self) -> Sequence[str]: ...
    @property
    def backends(self) -> Sequence[str]: ...
    @property
    def trust_remote_code(self) -> bool: ...


class Model:
    """Implements the engine's `Model`. Its processor is built when it is first asked about."""

    def __init__(self, found: worker_side.Model, target: str, publisher: Publisher) -> None:
        self.name, self.model_type, self.target = found.name, found.model_type, target
        self._found, self._publisher = found, publisher
        self._standards: dict[str, Processor] = {}
        self._ops: dict[str, Op] = {}

    @functools.cached_property
    def _described(self) -> dict[str, Any]:
        return dict(self._publisher.ask("describe", spec=dataclasses.asdict(self._found)))

    @functools.cached_property
    def spec(self) -> dict[str, Any]:
        learnt = {key: self._described.get(key, {}) for key in ("settings", "defaults")}
        return {**dataclasses.asdict(self._found), **learnt}

    @property
    def ops(self) -> list[str]:
        return [f"{modality}_tokens" for modality in self._described["modalities"]]

    def standard(self, op: str) -> Processor:
        """Raises `NotOffered` if the publisher's processor gives no counts for this op."""
        modality: Any = op.removesuffix("_tokens")
        described = self._described["modalities"].get(modality)
        if described is None:
            raise NotOffered(f"{self.name} takes no {modality}")
        if "unbuilt" in described:
            raise NotOffered(f"the publisher's processor gives no counts: {described['unbuilt']}")
        if op not in self._standards:
            published = self.settings(op) == "published"
            self._standards[op] = Processor(
                modality, self._publisher, self.spec, described, published=published
            )
        return self._standards[op]

    def op(self, name: str) -> Op:
        if name not in self._ops:
            self._ops[name] = token_op(registry.op(name).reference, self.standard(name))
        return self._ops[name]

    def settings(self, op: str) -> Literal["published", "defaults"]:
        if self._found.folder is None:
            covered = naming.published().get(self.model_type, {}).get("modalities", ())
            return "published" if op.removesuffix("_tokens") in covered else "defaults"
        guessed = (
            self._described.get("guessed") and "processor_config.json" not in self._found.files
        )
        return "defaults" if guessed else "published"


class Models:
    """A run's models, which share one publisher's worker."""

    def __init__(
        self, options: Asked, progress: Progress = lambda line: None, run_id: str = ""
    ) -> None:
        self._options, self._progress = options, progress
        self._publisher = Publisher(options.backends, progress, run_id)
        self._models: dict[str, Model] = {}

    def __enter__(self) -> Models:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def chosen(self) -> list[str]:
        """Raises `UsageError` for a MODEL that names none, and `CannotCheck` if the hub fails."""
        names: list[str] = []
        for text in self._options.models:
            every = text.lower() == naming.ALL
            names += self._publisher.ask("families") if every else [self.get(text).name]
        return list(dict.fromkeys(names))

    def get(self, name: str) -> Model:
        if name not in self._models:
            self._progress(f"reading the settings of {name}")
            found, target = naming.find(name, self._publisher, self._options.trust_remote_code)
            model = Model(found, target, self._publisher)
            self._models[name] = self._models.setdefault(model.name, model)
        return self._models[name]

    def close(self) -> None:
        self._publisher.close()


def ops_of(model: Model, wanted: Sequence[str]) -> list[Op]:
    """Those of these ops that have counts for the model. Raises `CannotCheck` if none has."""
    found, reasons = [], []
    for name in (name for name in model.ops if name in wanted):
        try:
            found.append(model.op(name))
        except NotOffered as error:
            reasons.append(str(error))
    if not found:
        why = reasons[0] if reasons else f"it has only {' and '.join(model.ops)}"
        raise CannotCheck(f"{model.name}: {why}")
    return found
