"""What must have been offered and checked for a run to exit 0, though no clause failed."""

from __future__ import annotations

import difflib
import fnmatch
from collections.abc import Iterable, Iterator, Mapping, Sequence

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN, MANY, offered_instead
from portproof.adapters.process.protocol.messages import Description, Offer
from portproof.adapters.process.protocol.names import PREPARE, key_of
from portproof.conformance.authoring.clause import Op
from portproof.conformance.discovery import registry
from portproof.conformance.discovery.registry import MODEL_OPS
from portproof.conformance.errors import unknown
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.run.task import Task
from portproof.reports.format.model import Row
from portproof.reports.scores.outcome import CHECKED
from portproof.reports.text import listed, plural


def entries(description: Description, op: Op) -> list[str]:
    """The entries through which a backend answers some clause of the op."""
    facets = {clause.facet for clause in op.clauses} - {MANY}
    keys = (offer.key for offer in description.entries)
    return list(
        dict.fromkeys(key.entry for key in keys if key.op == op.name and key.facet in facets)
    )


def of_run(
    subjects: Subjects, descriptions: Mapping[str, Description], tasks: Sequence[Task]
) -> tuple[list[str], dict[str, list[Task]]]:
    """What is missing already, and the sets of tasks in each of which something must be checked."""
    problems: list[str] = []
    wanted: dict[str, list[Task]] = {}
    chosen = {op.name: op for op in subjects.ops}
    offered_by_any: set[str] = set()
    for backend, description in descriptions.items():
        own = [task for task in tasks if task.backend == backend]
        offered = {name for name, op in chosen.items() if entries(description, op)}
        offered_by_any |= offered
        missing = [
            f"{backend} does not offer {name}{offered_instead(description.family, name)}"
            for name in subjects.named
            if not _offers(description.entries, chosen[name])
        ]
        for glob in filter(registry.is_glob, subjects.options.ops):
            if not fnmatch.filter(offered, glob):
                instead = offered_instead(description.family, *fnmatch.filter(chosen, glob))
                missing.append(f"{backend} offers no op that matches {glob}{instead}")
        if not missing and not any(task.op in offered for task in own):
            some = f": {listed(list(chosen))}" if subjects.inputs or subjects.options.models else ""
            instead = offered_instead(
                description.family, *(n for n, op in chosen.items() if subjects.clauses(op))
            )
            missing.append(f"{backend} offers none of the ops{some}{instead}")
        missing += (f"{backend} {words}" for words in _of_port(description, subjects))
        missing += (f"{backend} {words}" for words in _misnamed(description, subjects))
        problems += missing
        if missing:
            continue
        declared = {key.op for name in description.declared if (key := key_of(name, chosen))}
        for name in dict.fromkeys([*subjects.named, *sorted(declared)]):
            wanted[f"{name} of {backend}"] = [task for task in own if task.op == name]
        if "all" not in subjects.options.models:
            for model in subjects.models:
                wanted[f"{model} on {backend}"] = [task for task in own if task.model == model]
                if not wanted[f"{model} on {backend}"]:
                    problems.append(f"{model} has none of the ops {listed(list(chosen))}")
        if not subjects.named:
            wanted[backend] = own
    in_files = [name for name in subjects.from_files if name in chosen]
    if descriptions and in_files and not problems and not offered_by_any.intersection(in_files):
        problems.append(f"no backend offers {listed(in_files)}, of --op-file")
    return problems, wanted


def unmet(wanted: Mapping[str, Sequence[Task]], rows: Mapping[Task, Row]) -> Iterator[str]:
    for words, tasks in wanted.items():
        found = [rows[task] for task in tasks if task in rows]
        if found and not any(row.verdict in CHECKED or row.verdict == "error" for row in found):
            telling = min(found, key=lambda row: (not row.declined, row.skip == "not-offered"))
            yield f"nothing was checked for {words}: {telling.message}"


def notices(description: Description, subjects: Subjects) -> Iterator[str]:
    """The functions of a port that this run does not call, where that may be a surprise."""
    own, options = _own(description), subjects.options
    for offer in own:
        op, (name, entry, facet) = registry.op(offer.key.op), offer.key
        function = "_".join(filter(None, [name, facet])) + f"__{entry}" * (entry != DEFAULT_ENTRY)
        has_plain = description.offer(offer.key._replace(facet=MAIN)) in own
        if facet == MANY and not has_plain:
            yield f"Portproof does not use {function} without a {name} beside it"
        elif facet not in (MAIN, MANY, *(c.facet for c in op.clauses)) and name not in MODEL_OPS:
            meant = f"; did you mean {name}?" if not has_plain else ""
            yield f"Portproof does not use {function}, since {name} has no facet {facet!r}{meant}"
    names = list(dict.fromkeys(offer.key.op for offer in own))
    used = {op.name for op in subjects.bound} if subjects.steps else ()
    left = [n for n in names if (n in MODEL_OPS) != bool(options.models) and n not in used]
    if left and not options.ops and not options.inputs:
        how = "--op '*' adds them" if options.models else "they need --model"
        yield f"{plural(len(left), 'op')} of it, {listed(left, 3)}, went unchecked: {how}"


def _of_port(description: Description, subjects: Subjects) -> Iterator[str]:
    """What a port lacks that it says it has."""
    own, chosen = _own(description), [op.name for op in subjects.ops]
    if description.kind == "port" and description.family:
        usable = (o for o in own if o.key.entry in entries(description, registry.op(o.key.op)))
        if not any(o.key.facet in {c.facet for c in registry.op(o.key.op).clauses} for o in usable):
            yield f"extends {description.family}, but defines no op"
    for name in description.declared:
        key = key_of(name, registry.all_names())
        if key is None:
            if not subjects.options.ops:
                yield f"declares an {unknown('op', name, registry.all_names())}"
        elif key.op in chosen:
            named = [o for o in own if "__" not in name or o.key.entry == key.entry]
            has_facet = any(o.key[::2] == key[::2] for o in named)
            if not (has_facet if key.facet else _offers(named, registry.op(key.op))):
                yield f"declares {name} in OPS, but has no such function"


def _misnamed(description: Description, subjects: Subjects) -> Iterator[str]:
    """A port's functions that are all but surely meant for an op, and that no clause would call.

    A port that lists its ops in `OPS` has said what it means.
    """
    own = _own(description)
    chosen = {op.name: op for op in subjects.ops if subjects.clauses(op)}
    for name, (meant, parameters) in description.lookalikes.items():
        if (op := chosen.get(meant)) is None:
            continue
        key, facets = key_of(name, [meant]), {clause.facet for clause in op.clauses}
        lacking = facets - {MAIN, *(offer.key.facet for offer in own if offer.key.op == meant)}
        if key and key.facet in facets:
            continue
        if key and (near := difflib.get_close_matches(key.facet, lacking, n=1, cutoff=0.8)):
            meant = f"{meant}_{near[0]}"
        elif _offers(own, op) or description.declared or not _fits(name, parameters, op):
            continue
        yield (
            f"has a function {name}, which is never called. Rename it to {meant}, "
            "or begin its name with _ if it is a helper"
        )


def _fits(name: str, parameters: Sequence[str] | None, op: Op) -> bool:
    if parameters is None:
        return True
    if name.startswith(PREPARE):
        return set(parameters) <= set(op.parameters)
    return set(op.required) <= set(parameters)


def _own(description: Description) -> list[Offer]:
    """A port's own functions, without those of a backend that it extends."""
    return [offer for offer in description.entries if offer.package is None]


def _offers(offers: Iterable[Offer], op: Op) -> bool:
    return any(o.key.op == op.name and o.key.facet in (MAIN, *op.sufficient_facets) for o in offers)
