"""What a run is about, beside its backends: the ops, the models and the user's own inputs."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from portproof.adapters.process.host.environments import Progress
from portproof.conformance.authoring.clause import Clause, Op, matches
from portproof.conformance.discovery import registry
from portproof.conformance.discovery.registry import MODEL_OPS
from portproof.conformance.errors import UsageError, unknown
from portproof.conformance.files.inputs import Inputs
from portproof.conformance.models import steps
from portproof.conformance.verdicts.options import Options

if TYPE_CHECKING:
    from portproof.conformance.models.chosen import ChosenModel, Models


class Subjects:
    """Making one raises `UsageError` for a misspelt op or clause, or a bad file."""

    def __init__(
        self, options: Options, progress: Progress = lambda line: None, run_id: str = ""
    ) -> None:
        self.options, self._progress, self._run_id = options, progress, run_id
        #: The ops of `--op-file`, and those that `--op` names without a glob.
        self.from_files = registry.add_files(options.op_files)
        self.named = [name for name in options.ops if not registry.is_glob(name)]
        self.ops = self._chosen_ops()
        #: The golden ops that the models may use. They are checked unless the run is narrowed.
        is_whole = options.models and not (options.ops or options.clauses or options.inputs)
        self.steps = registry.matching(steps.ALL) if is_whole else []
        self.inputs = Inputs(options.inputs, self.ops) if options.inputs else None
        if self.inputs:
            self.ops = self.inputs.fitting(self.ops, self.named)
        clauses = [clause for op in self.ops for clause in self._all_clauses(op)]
        for pattern in options.clauses:
            if not any(matches(clause, pattern) for clause in clauses):
                raise unknown("clause", pattern, (clause.id for clause in clauses))

    def clauses(self, op: Op) -> list[Clause]:
        return list(filter(self.options.wants, self._all_clauses(op)))

    @functools.cached_property
    def models(self) -> list[str]:
        """The names of the models, with `all` spelt out. Raises `CannotCheck` too."""
        return list(self._library.chosen()) if self.options.models else []

    @functools.cached_property
    def bound(self) -> list[Op]:
        """The ops to check: those that need no model, and then each model's own."""
        found = [op for op in self.ops if op.name not in MODEL_OPS]
        used = {op for name in self.models for op in steps.used_by(self.model(name).model_type)}
        found += (op for op in self.steps if op.name in used)
        for model in map(self.model, self.models):
            found += (model.ops[op.name] for op in self.ops if op.name in model.ops)
        return found

    def model(self, name: str) -> ChosenModel:
        return self._library.get(name)

    def op(self, name: str, model: str | None) -> Op:
        """One of `bound`, for which no other model is built."""
        if model is None:
            return registry.op(name)
        if name not in (ops := self.model(model).ops):
            raise UsageError(f"{model} has no {name}")
        return ops[name]

    def close(self) -> None:
        if "_library" in vars(self):
            self._library.close()

    @functools.cached_property
    def _library(self) -> Models:
        from portproof.conformance.models.chosen import Models

        return Models(self.options, self._progress, self._run_id)

    def _all_clauses(self, op: Op) -> list[Clause]:
        return list(filter(None, [op.inputs_clause])) if self.inputs else op.clauses

    def _chosen_ops(self) -> list[Op]:
        """`--model` alone chooses the ops that it brings, and without it they are left out."""
        options, ops = self.options, registry.matching(self.options.ops)
        plain = [op for op in ops if op.name not in MODEL_OPS]
        brought = [op for op in ops if op.name in MODEL_OPS]
        if not options.models:
            for op in (op for op in brought if op.name in self.named or not plain):
                raise UsageError(f"{op.name} is checked against a model: add --model")
            return plain
        if not brought:
            raise UsageError("--op leaves none of the ops that --model brings")
        return ops if options.ops else brought
