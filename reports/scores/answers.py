"""Whether a stack gives the reference's answer for a model, and if not, at which stage."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import Row
from portproof.reports.scores.matrix import STATES, Cell, Column, declines, places_of, ran
from portproof.reports.scores.outcome import BROKEN

Stage = Literal["counts", "ids", "values", "model", "settings"]
#: In the order that a request passes through them: each one's name, and what it compares.
STAGES: dict[Stage, tuple[str, str]] = {
    "counts": ("token counts", "how many tokens an image, a video or a clip takes"),
    "ids": ("prompt ids", "the ids after the chat template"),
    "values": ("values", "the pixels or audio features that the encoder gets"),
    "model": ("the model", "greedy ids and their logprobs, for a request alone"),
    "settings": ("engine settings", "the same with batches, chunks, caches, speculation and beams"),
}
Mark = Literal["fail", "known", "warn", "untried", "error", "minor", "partial", "pass", "unrun"]
#: The gravest first: each one's sign, and what it says of a stage.
MARKS: dict[Mark, tuple[str, str]] = {
    "fail": ("✕", "differs, and no finding explains it"),
    "known": ("◆", "a known wrong answer or failed request"),
    "warn": ("!", "differs in a should clause"),
    "untried": ("◇", "differs, and the effect on users could not be tried"),
    "error": ("?", "could not be checked"),
    "minor": ("≈", "a minor difference"),
    "partial": ("◐", "agrees, but cases were declined or clauses left out"),
    "pass": ("✓", "agrees"),
    "unrun": ("–", "not tried"),
}
#: What an answer comes to. `inputs` is for one in which only the first three stages ran.
Result = Mark | Literal["inputs"]
#: The words after a number of models.
TALLIED: dict[str, str] = {
    "pass": "same answer",
    "partial": "same as far as tried",
    "minor": "with a minor difference",
    "setting": "known to fail only with speculation or beams",
    "fail": "failing",
    "known": "known to fail",
    "warn": "with a warning",
    "untried": "differing to unknown effect",
    "error": "with an error",
    "inputs": "compared on inputs only",
    "unrun": "not tried",
}
DIFFERING = ("fail", "known", "warn", "untried")
#: A sign, a word and its meaning, for all that a cell can show.
STANDINGS: dict[str, tuple[str, str, str]] = {
    **{str(state): told for state, told in STATES.items()},
    "known": (MARKS["known"][0], "known", MARKS["known"][1]),
    "untried": (MARKS["untried"][0], "effect unknown", MARKS["untried"][1]),
    "minor": (MARKS["minor"][0], "minor", "differs, but no user is expected to notice"),
}

_ALONE = ("matches-reference", "same-after-a-resize", "scores-the-prompt")
#: Engines batch, chunk and cache by default. These clauses need something that a user turns on.
OPTIONAL = ("generate.same-with-speculation", "generate.finds-the-beams")
#: How a failure of `generate` says where it comes from.
_BLAME = re.compile(r"The first stage that differs is (\w+)|It comes from the (resize)")


class Seen(NamedTuple):
    column: Column
    cell: Cell
    row: Row


def stage_of(row: Row) -> Stage:
    clause = row.clause.removeprefix(f"{row.op}.")
    if row.op == "generate":
        return "model" if clause in _ALONE else "settings"
    if row.op == "prompt_ids" and not clause.startswith("counts-"):
        return "ids"
    return "values" if row.op.endswith("_values") else "counts"


def _blamed(row: Row) -> Stage | None:
    """The stage that the checker traced a wrong answer to."""
    found = _BLAME.search(row.failure.message) if row.failure and row.op == "generate" else None
    if found is None:
        return None
    named: dict[str | None, Stage] = {"prompt_ids": "ids", "the": "model"}
    return named.get(found[1], "values")


def mark_of(row: Row, findings: Mapping[str, Finding]) -> Mark:
    """A known failure counts by its findings' effect. One with no finding is taken to do harm."""
    if row.verdict not in BROKEN:
        if row.verdict == "unsupported":
            return "unrun"
        return "error" if not ran(row) else "partial" if declines(row) else "pass"
    if row.verdict == "fail" or not row.findings:
        return "fail" if row.verdict == "fail" else "known" if row.verdict == "known" else "warn"
    named = [findings.get(id) or Finding(id, id) for id in row.findings]
    if any(finding.harmful for finding in named):
        return "known"
    return "untried" if any(finding.untried for finding in named) else "minor"


def gravest(marks: Iterable[Mark]) -> Mark:
    return min(marks, key=list(MARKS).index, default="unrun")


def standing(cell: Cell, findings: Mapping[str, Finding]) -> str:
    """A key of `STANDINGS`: the cell's state, or for a known failure its effect."""
    marks = (mark_of(row, findings) for row in cell.rows if row.verdict in BROKEN)
    return gravest(marks) if cell.state == "known" else cell.state


@dataclass(frozen=True)
class Step:
    """One stage of one model on one release."""

    stage: Stage
    mark: Mark
    #: Its own rows, and the failures of later stages that were traced to it. The gravest first.
    seen: list[Seen]

    @property
    def name(self) -> str:
        return STAGES[self.stage][0]

    @property
    def rows(self) -> list[Row]:
        return [one.row for one in self.seen]


@dataclass(frozen=True)
class Answer:
    """All that the runs of one release say of one model. They may say nothing."""

    steps: dict[Stage, Step]
    cells: Sequence[tuple[Column, Cell]]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for _, cell in self.cells for row in cell.rows]

    @cached_property
    def result(self) -> Result:
        worst = gravest(step.mark for step in self.steps.values())
        if worst in (*DIFFERING, "error", "unrun"):
            return worst
        if self.steps["model"].mark == "unrun":
            return "inputs"
        return gravest([self.steps["model"].mark, self.steps["settings"].mark])

    @property
    def words(self) -> str:
        """Such as "Differs at prompt ids", which names the first stage with the gravest mark."""
        plain = {
            "pass": "Same answer",
            "partial": "Same answer, as far as tried",
            "inputs": "Answer not compared",
            "unrun": "Not tried",
        }
        if self.result in plain:
            return plain[self.result]
        steps = [self.steps["model"], self.steps["settings"]]
        steps = steps if self.result == "minor" else list(self.steps.values())
        step = next(step for step in steps if step.mark == self.result)
        unseen = "unrun" in (self.steps["ids"].mark, self.steps["values"].mark)
        cleared = any(_blamed(row) == "model" for row in step.rows)
        at = "at or before" if step.stage == "model" and unseen and not cleared else "at"
        verbs = {"error": "Could not check", "minor": f"Minor difference {at}"}
        return f"{verbs.get(self.result, f'Differs {at}')} {step.name}"

    @property
    def remarks(self) -> list[str]:
        """What a reader must know beside `words`: where it ran, and what that leaves open."""
        same = self.result in ("pass", "partial", "minor")
        defaults = any(row.settings == "defaults" and ran(row) for row in self.rows)
        found = [
            "effect on users not tried" * (self.result == "untried"),
            "engine settings not tried" * (same and self.steps["settings"].mark == "unrun"),
            places_of((column, row) for column, cell in self.cells for row in cell.rows),
            "class defaults" * defaults,
        ]
        return list(filter(None, found))

    @property
    def tallied(self) -> str:
        """A key of `TALLIED`. One defect in an optional setting can reach every model, so it is
        counted apart from a wrong answer to a plain request."""
        earlier = {step.mark for step in self.steps.values() if step.stage != "settings"}
        is_right_alone = self.steps["model"].mark != "unrun" and not earlier & {*DIFFERING, "error"}
        broken = {row.clause for row in self.steps["settings"].rows if row.verdict in BROKEN}
        is_apart = is_right_alone and broken <= {*OPTIONAL}
        return "setting" if self.result == "known" and is_apart else self.result

    @property
    def falls_short(self) -> bool:
        marks = {step.mark for step in self.steps.values()}
        return self.result == "unrun" or bool(marks - {"pass", "unrun"})


def _cut_short(seen: Sequence[Seen]) -> set[str]:
    """The ops that no run finished, or whose clauses the runs did not all ask for."""
    clauses, wanted, finished = defaultdict(set), Counter[str](), set()
    for column, _, row in seen:
        clauses[row.op, row.entry].add(row.clause)
        wanted[row.op] = max(wanted[row.op], column.run.clause_counts.get(row.op, 0))
        finished |= {row.op} if column.run.complete else set()
    offered = {(row.op, row.entry) for _, _, row in seen if row.skip != "not-offered"}
    return {op for op, entry in offered if len(clauses[op, entry]) < wanted[op]} | (
        wanted.keys() - finished
    )


def answer(cells: Sequence[tuple[Column, Cell]], findings: Mapping[str, Finding]) -> Answer:
    """From one model's cells, in every run of one release."""
    seen = [Seen(column, cell, row) for column, cell in cells for row in cell.rows]
    cut_short = _cut_short(seen)
    seen.sort(key=lambda one: list(MARKS).index(mark_of(one.row, findings)))
    steps = {}
    for stage in STAGES:
        own = [one for one in seen if stage in (stage_of(one.row), _blamed(one.row))]
        mark = gravest(mark_of(one.row, findings) for one in own)
        if mark == "pass" and any(declines(row) or row.op in cut_short for _, _, row in own):
            mark = "partial"
        steps[stage] = Step(stage, mark, own)
    return Answer(steps, cells)


#: For a model that no run of a release asked for.
NOT_ASKED = answer([], {})


def tally(answers: Iterable[Answer], out_of: int) -> dict[str, int]:
    """How many came to each result. Those of `out_of` that are not among them were not tried."""
    counts = Counter(one.tallied for one in answers)
    counts["unrun"] += out_of - counts.total()
    return {result: counts[result] for result in TALLIED if counts[result]}
