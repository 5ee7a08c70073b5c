"""A benchmark run, from starting the workers to the contents of `bench.json`."""

from __future__ import annotations

import contextlib
import itertools
import os
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN, offered_instead
from portproof.adapters.process.host.session import Session
from portproof.adapters.process.protocol.messages import Description, Key
from portproof.adapters.signals import CannotCheck
from portproof.conformance.bench import outcome, same_code, sides, statistics
from portproof.conformance.bench.gate import Match, matched_entries
from portproof.conformance.bench.heat import run_heat
from portproof.conformance.bench.inputs import Inputs
from portproof.conformance.bench.plan import Plan
from portproof.conformance.bench.runner import Judge, Runner
from portproof.conformance.bench.trial import Trial
from portproof.conformance.errors import UsageError
from portproof.conformance.run import provenance
from portproof.fixtures.workloads import Workload
from portproof.reports.format.bench_model import BenchRun, Gate
from portproof.reports.format.model import BackendRecord
from portproof.reports.text import listed

Runners = dict[str, Runner]


class Bench:
    """Call `run`, and then `result`, which also serves a run that was cut short."""

    def __init__(self, plan: Plan, progress: Callable[[str], None] = lambda line: None) -> None:
        self.plan, self._progress = plan, progress
        self.trials: dict[tuple[str, str, str], Trial] = {}
        self._matches: list[Match] = []
        self._heads = list(plan.options.backends)
        #: Never started. Each turn's sessions are made after them.
        self._models = [plan.options.session(name, progress) for name in self._heads]
        self._base: str | None = None
        self._ref = sides.ref_of(plan.against, [model.target for model in self._models])
        self._sides: sides.Sides | None = None
        if self._ref:  # Both models' targets are replaced once the sides are built.
            self._base, (head,) = plan.against, self._models
            self._models.append(Session(replace(head.target, name=str(self._base)), head.options))
        elif plan.against is not None:
            base = plan.options.session(plan.against, progress)
            self._base = plan.against + " (base)" * (plan.against in self._heads)
            self._models.append(Session(replace(base.target, name=self._base), base.options))
        if plan.options.source and not any(model.target.source for model in self._models):
            raise UsageError("--source is for a backend that runs from a source tree")
        self._names = [model.target.name for model in self._models]
        self._backends: dict[str, BackendRecord] = {}
        #: By backend, the ops that it offers and that nothing times, and whether each is a port's.
        self._passed_over: dict[str, dict[str, bool]] = {}
        self._judge, self._order = Judge(), random.Random(plan.options.seed)
        self._started, self._began = provenance.now(), time.monotonic()
        self._complete = False
        self._allowed = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
        self._cores = min(plan.cores or (1 if plan.against else 0), len(self._allowed))

    def run(self) -> None:
        """Raises `CannotCheck` if a side of the gate cannot be built."""
        with contextlib.ExitStack() as stack:
            if self._ref:
                self._sides = sides.Sides(self._models[0].target, self._ref, stack, self._progress)
                for model, target in zip(self._models, self._sides.build(), strict=True):
                    model.target = replace(target, name=model.target.name)
            if self._base:
                self._run_gate(self._base)
            else:
                self._run_side_by_side()
        self._complete = True

    def result(self) -> BenchRun:
        plan, added = self.plan, self._added()
        run = BenchRun(
            started=self._started,
            complete=self._complete,
            seed=plan.options.seed,
            hardware=provenance.hardware(),
            versions=provenance.versions("numpy", "pytest-benchmark"),
            backends=[self._backends[name] for name in self._names if name in self._backends],
            measurements=[
                trial.measurement()
                for trial in self.trials.values()
                if not any(trial is match.base for match in added)
            ],
            gates=self._gates(),
            ops=list(plan.options.ops),
            strict=plan.options.strict,
            cores=self._cores or None,
            load=round(os.getloadavg()[0], 2),
            seconds=round(time.monotonic() - self._began, 3),
        )
        problems = outcome.untimed(run, plan.required) + outcome.doubts(run)
        notices = [*outcome.notices(run), *same_code.notices(self._matches)]
        for name, ops in self._passed_over.items():
            # A gate on a user's own code must not pass a change that it could not have seen.
            own = [op for op, is_own in ops.items() if is_own and self._base]
            if own:
                problems.append(
                    f"no workload times {listed(own)} of {name}, so a slowdown there would go "
                    "unseen. Name the ops to compare with --op, or give these a workload"
                )
            if others := [op for op in ops if op not in own]:
                notices.append(f"no workload times {listed(others)} of {name}")
        run = replace(run, problems=problems) if run.complete else run
        return replace(run, notices=notices, exit_code=outcome.exit_code(run))

    def _run_side_by_side(self) -> None:
        with self._workers(0) as runners:
            for index, workload in enumerate(self.plan.workloads, 1):
                self._progress(f"{workload.id} ({index} of {len(self.plan.workloads)})")
                columns = [
                    [
                        (runner, self._trial(name, entry, workload))
                        for entry in runner.entries(workload.op)
                    ]
                    for name, runner in runners.items()
                ]
                if any(columns):
                    inputs = Inputs(workload, self.plan.options.seed)
                    for lanes in itertools.zip_longest(*columns):
                        run_heat(list(filter(None, lanes)), inputs, self._order, None)

    def _run_gate(self, base: str) -> None:
        plan = self.plan
        for pair in range(plan.pairs):
            with self._workers(pair) as runners:
                if len(runners) < len(self._names):
                    return
                if pair == 0:
                    self._matches = list(self._match_up(runners, base))
                # The first pair also times a side whose rival is missing.
                due = [match for match in self._matches if match.alive or pair == 0]
                for workload, matches in itertools.groupby(due, lambda match: match.head.workload):
                    self._progress(f"pair {pair + 1} of {plan.pairs}: {workload.id}")
                    inputs = Inputs(workload, plan.options.seed, pair)
                    for match in matches:
                        lanes = [(runners[t.backend], t) for t in (match.head, match.base)]
                        run_heat(lanes, inputs, self._order, plan.rounds)
                        if match.alive:
                            match.pairs.append((match.head.readings[-1], match.base.readings[-1]))
                        if pair == 0 and not plan.allow_same_code:
                            match.objection = self._objection(match, runners)
            if not any(match.alive for match in self._matches):
                return

    def _objection(self, match: Match, runners: Runners) -> str | None:
        if self._sides:
            return same_code.outside_the_builds(match, self._sides.root)
        targets = (runners[trial.backend].session.target for trial in (match.head, match.base))
        found = same_code.objection(match, *targets)
        return found and f"{found}. Use --against git:REF, or --allow-same-code if that is meant"

    def _added(self) -> list[Match]:
        """What a change brings that its own history cannot run. Any other base should have it."""
        return [match for match in self._matches if self._sides and match.is_new]

    def _match_up(self, runners: Runners, base: str) -> Iterator[Match]:
        for workload, head in itertools.product(self.plan.workloads, self._heads):
            sides = head, base
            offered = [runners[name].entries(workload.op) for name in sides]
            one_stack = runners[head].description.family == runners[base].description.family
            for entries in matched_entries(*offered, one_stack=one_stack):
                trials = [self._trial(*side, workload) for side in zip(sides, entries, strict=True)]
                for trial, names in zip(trials, offered, strict=True):
                    if (entry := trial.key.entry) not in names:
                        what = workload.op if not names or entry == DEFAULT_ENTRY else entry
                        what += offered_instead(runners[trial.backend].description.family, what)
                        trial.refusal = "not-offered", f"{trial.backend} does not offer {what}"
                yield Match(trials[0], trials[1])

    def _trial(self, backend: str, entry: str, workload: Workload) -> Trial:
        fresh = Trial(backend, Key(workload.op, entry), workload)
        return self.trials.setdefault((backend, entry, workload.id), fresh)

    @contextlib.contextmanager
    def _workers(self, turn: int) -> Iterator[Runners]:
        """Fresh workers, for the backends that start. Each turn moves on to the next core."""
        allowed = self._allowed
        cores = [allowed[(turn + step) % len(allowed)] for step in range(self._cores)]
        with contextlib.ExitStack() as stack:
            started = {}
            for model in self._order.sample(self._models, len(self._models)):
                target, options = model.target, replace(model.options, cores=cores)
                session = stack.enter_context(Session(target, options))
                try:
                    runner = Runner(session, self._judge, traces=self._base is not None)
                    started[target.name] = runner
                    if target.name in self._heads and self.plan.whole:
                        self._passed_over[target.name] = self._without_a_time(runner.description)
                    record = provenance.backend_record(target, runner.description)
                except CannotCheck as error:
                    record = provenance.unstarted_record(target, str(error))
                self._backends[target.name] = record
            on_card = sum(runner.description.device != "cpu" for runner in started.values())
            for runner in started.values():
                runner.on_card = max(on_card, 1)
            yield {name: started[name] for name in self._names if name in started}

    def _without_a_time(self, description: Description) -> dict[str, bool]:
        offers, loaded = description.entries, {workload.op for workload in self.plan.workloads}
        timed = {o.key.op for o in offers if o.timed and o.key.facet == MAIN} & loaded
        return {
            op: any(offer.package is None for offer in offers if offer.key.op == op)
            for op in dict.fromkeys(offer.key.op for offer in offers)
            if op not in timed
        }

    def _gates(self) -> list[Gate]:
        plan = self.plan
        if self._base is None:
            return []
        compared = sum(len(match.figures) for match in self._matches if match.alive)
        return [
            Gate(
                head,
                self._base,
                plan.threshold,
                1 - statistics.FALSE_ALARMS,
                plan.pairs,
                plan.rounds,
                [
                    match.decide(plan.pairs, compared, plan.threshold)
                    for match in self._matches
                    if match.head.backend == head and not (self._sides and match.is_new)
                ],
                self._sides.commit if self._sides else None,
                list(dict.fromkeys(match.head.workload.id for match in self._added())),
            )
            for head in self._heads
        ]
