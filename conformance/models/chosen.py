"""The models of a run. Each is bound to its ops, which the checker then takes like any other."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from portproof.adapters.huggingface import Modality, Model
from portproof.adapters.huggingface.tiny import Tiny
from portproof.adapters.process.host.environments import Progress
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.authoring.clause import Op
from portproof.conformance.authoring.subject import Subject
from portproof.conformance.discovery import registry
from portproof.conformance.models import engine_args, engines, naming, tokens
from portproof.conformance.models.publisher import Publisher

_TRUE = ("1", "ON", "YES", "TRUE")


class Binder(Protocol):
    """A module that makes some of the ops in `registry.MODEL_OPS` for a model."""

    def names(self, model: ChosenModel) -> list[str]:
        """Those of its ops that the model has."""

    def bind(self, model: ChosenModel, template: Op) -> Op:
        """The op with this model's reference, cases and subject, and the template's clause ids.

        Raises `NotOffered` for a declared gap, and `CannotCheck` for any other. Every model is
        bound before a run is planned, so costly work belongs in the reference and the cases.
        """


BINDERS: list[Binder] = [tokens, engines]


class Asked(Protocol):
    """The options of a run that bear on its models."""

    @property
    def models(self) -> Sequence[str]: ...
    @property
    def backends(self) -> Sequence[str]: ...
    @property
    def engine_args(self) -> Sequence[str]: ...
    @property
    def trust_remote_code(self) -> bool: ...


class ChosenModel:
    """One model that `--model` names. Its processor is built when it is first asked about."""

    def __init__(self, found: Model, target: str, publisher: Publisher) -> None:
        self.name, self.model_type, self.target = found.name, found.model_type, target
        self.publisher, self._found = publisher, found
        self.checkpoint = engines.ModelCheckpoint(self)

    @functools.cached_property
    def ops(self) -> dict[str, Op]:
        """Its ops by name. One that has no reference says why, as its subject's `obstacle`."""
        found = {}
        for binder in BINDERS:
            for template in map(registry.op, binder.names(self)):
                try:
                    found[template.name] = binder.bind(self, template)
                except (NotOffered, CannotCheck) as error:
                    bare = Subject(self.name, self.target, self.model_type, obstacle=error)
                    found[template.name] = template.about(bare)
        return found

    @functools.cached_property
    def spec(self) -> dict[str, Any]:
        """The fields of the `Model` that a worker is told of."""
        learnt = {key: self._described.get(key, {}) for key in ("settings", "defaults")}
        return {**dataclasses.asdict(self._found), **learnt}

    @property
    def modalities(self) -> list[Modality]:
        return list(self._described["modalities"])

    def require(self, modality: Modality) -> dict[str, Any]:
        """What the reference's worker says of the modality. Raises if its processor cannot run."""
        described: dict[str, Any] = self._described["modalities"][modality]
        if "obstacle" in described:
            kind = NotOffered if described["declared"] else CannotCheck
            raise kind(f"the Hugging Face processor gives no counts: {described['obstacle']}")
        return described

    def subject(self, *modalities: Modality) -> Subject:
        """For an op that the settings of these modalities decide."""
        described = (self._described["modalities"].get(modality, {}) for modality in modalities)
        guess = "; ".join(dict.fromkeys(g for one in described for g in one.get("guesses", ())))
        covered = naming.published().get(self.model_type, {}).get("modalities", ())
        is_published = not guess and (self._found.folder or set(modalities) <= set(covered))
        settings: Any = "published" if is_published else "defaults"
        about = (self.name, self.target, self.model_type, self.spec, settings, guess or None)
        return Subject(*about, checkpoint=self.checkpoint.folder)

    def tiny(self, seed: int = 0) -> Tiny:
        """Raises `NotOffered` for a family that is declared to have no tiny checkpoint, and
        `CannotCheck` for one that cannot be built or that would prove nothing."""
        if self._found.folder and not os.path.isabs(self.target):
            _fetch(self.publisher, self.target, self._found.remote_code, tokenizer=True)
        made = self.publisher.ask("tiny", spec=dataclasses.asdict(self._found), seed=seed)
        if "unbuilt" in made:
            raise NotOffered(f"it has no tiny checkpoint: {made['unbuilt']}")
        if "error" in made:
            raise CannotCheck(made["error"])
        return Tiny(**made)

    def with_reference(self, wanted: Sequence[str]) -> list[Op]:
        """Those of these ops that can judge a backend. Raises `CannotCheck` if none can."""
        own = [op for op in self.ops.values() if op.name in wanted]
        lacking = self.without_checkpoint(wanted)
        reasons = [op.subject.obstacle or lacking.get(op.name) for op in own]
        if found := [op for op, reason in zip(own, reasons, strict=True) if reason is None]:
            return found
        why = reasons[0] if own else f"it has only {' and '.join(self.ops)}"
        raise CannotCheck(f"{self.name}: {why}")

    def without_checkpoint(self, wanted: Sequence[str]) -> dict[str, Exception]:
        """Those of these ops that need a tiny checkpoint and have none, each with the reason."""
        found: dict[str, Exception] = {}
        for name, op in self.ops.items():
            if name in wanted and name in registry.ENGINE_OPS and op.subject.checkpoint:
                try:
                    op.subject.checkpoint()
                except (NotOffered, CannotCheck) as error:
                    found[name] = error
        return found

    @functools.cached_property
    def _described(self) -> dict[str, Any]:
        return dict(self.publisher.ask("describe", spec=dataclasses.asdict(self._found)))


class Models:
    """A run's models, which share one worker for their reference."""

    def __init__(
        self, options: Asked, progress: Progress = lambda line: None, run_id: str = ""
    ) -> None:
        self._options, self._progress = options, progress
        self._publisher = Publisher(options.backends, progress, run_id)
        self._engine_args = engine_args.parsed(options.engine_args)
        self._models: dict[str, ChosenModel] = {}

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

    def get(self, name: str) -> ChosenModel:
        if name not in self._models:
            self._progress(f"reading the settings of {name}")
            named = naming.resolve(name, self._known, self._fetch)
            found = naming.load(named, self._known, self._options.trust_remote_code)
            found = dataclasses.replace(found, engine_args=self._engine_args)
            model = ChosenModel(found, named.target, self._publisher)
            self._models[name] = self._models.setdefault(model.name, model)
        return self._models[name]

    def close(self) -> None:
        self._publisher.close()

    def _known(self) -> list[str]:
        return list(self._publisher.ask("known"))

    def _fetch(self, repository: str) -> Path:
        return _fetch(self._publisher, repository, self._options.trust_remote_code)


def _fetch(publisher: Publisher, repository: str, remote_code: bool, **more: bool) -> Path:
    offline = os.environ.get("HF_HUB_OFFLINE", "").upper() in _TRUE
    how = {"remote_code": remote_code, "offline": offline, **more}
    return Path(publisher.ask("fetch", repository=repository, **how))
