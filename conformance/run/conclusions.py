"""The last lines of a run: what failed, which known defects reach the user, what went unchecked."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.text import Text

from portproof.adapters.backend import DEFAULT_ENTRY
from portproof.conformance.run.table import STYLES
from portproof.conformance.verdicts.checker import GIVEN_UP
from portproof.reports.format.finding import GRADES, Finding
from portproof.reports.format.model import BackendRecord, Row, Run
from portproof.reports.scores.outcome import fails, gaps
from portproof.reports.store import RESULTS_FILE
from portproof.reports.text import listed, one_line, plural, printable

#: Without -v, the most lines of a list, and of the reasons for which models went unchecked.
_LINES, _REASONS = 10, 3


def lines(run: Run, verbose: bool) -> Iterator[Text]:
    yield from _section("Failed:", STYLES["fail"], _failed(run), verbose)
    for failure in run.failures:
        yield Text.assemble(("Failed ", STYLES["fail"]), printable(failure))
    for backend in run.backends:
        yield from _known(run, backend, verbose)
    yield from _section("Not checked:", "bold", _not_checked(run, verbose), verbose=True)
    notes = [f"{b.name}: {notice}" for b in run.backends for notice in b.notices]
    for row in run.results if verbose else ():
        notes += (f"{who(row)}: {row.op} {n}" for n in row.notes if row.cases and not row.failure)
    yield from _section("Notes:", "cyan", notes, verbose)


def outcome(run: Run, folder: Path) -> Iterator[Text]:
    """What keeps the run from exit 0 though nothing failed, and the line that sums it up."""
    for gap in gaps(run):
        yield Text.assemble(("could not check: ", STYLES["error"]), printable(gap))
    counts: Counter[str] = Counter(row.verdict for row in run.results)
    del counts["unsupported"]  # The lines above have said what those are.
    verdicts = ", ".join(f"{counts[v]:,} {v}" for v in STYLES if counts[v]) or "no verdicts"
    word = {0: "OK", 1: "FAILED", 130: "INTERRUPTED"}.get(run.exit_code or 0, "NOT CHECKED")
    strict = ", strict" if run.strict else ""
    untried = {one.id for backend in run.backends for one in _untried(run, backend)}
    doubt = f"{plural(len(untried), 'possible defect')} could not be tried. " if untried else ""
    yield Text.assemble(
        (word, STYLES["fail"] if run.exit_code else "bold green"),
        f": {verdicts} in {run.seconds:.1f} s ({run.profile} profile, seed {run.seed}{strict}). ",
        (doubt, STYLES["warn"]),
        one_line(f"Results: {folder / RESULTS_FILE}"),
    )


def with_entry(name: str, entry: str) -> str:
    return name if entry == DEFAULT_ENTRY else f"{name} ({entry})"


def who(row: Row) -> str:
    return one_line(with_entry(row.backend, row.entry) + f" for {row.model}" * bool(row.model))


def _section(title: str, style: str, items: Iterable[str], verbose: bool) -> Iterator[Text]:
    if unique := list(dict.fromkeys(items)):
        yield Text(one_line(title), style)
        if not verbose and len(unique) > _LINES + 1:
            unique[_LINES:] = [f"… and {len(unique) - _LINES:,} more, which -v lists."]
        yield from (Text("  " + one_line(item)) for item in unique)


def _failed(run: Run) -> Iterator[str]:
    clauses = defaultdict(list)
    for row in (row for row in run.results if fails(row, run.strict)):
        clauses[f"{row.op} of {who(row)}"].append(row.clause.partition(".")[2])
    return (f"{entry}: {listed(names, 3)}" for entry, names in clauses.items())


def _known(run: Run, backend: BackendRecord, verbose: bool) -> Iterator[Text]:
    """The defects that harm users, those that may, and whatever else a known failure excused."""
    findings = {finding.id: finding for finding in run.findings}
    own = [row for row in run.results if row.backend == backend.name]
    shown_by: dict[str, list[Row]] = defaultdict(list)
    excused: dict[str, list[Row]] = defaultdict(list)
    for row in (row for row in own if row.verdict == "known"):
        for id in filter(findings.__contains__, row.findings):
            shown_by[id].append(row)
        if row.message != "; ".join(findings[id].title for id in row.findings if id in findings):
            excused[row.message or ""].append(row)
    met = [findings[id] for id in shown_by]
    harmful = [one for one in met if one.harmful or one.grade is None]
    on_file = [findings[id] for id in backend.defects if id in findings and id not in shown_by]
    unmet = [one for one in on_file if one.harmful]
    models = list(dict.fromkeys(row.model for row in own if row.model))

    def line(finding: Finding) -> str:
        where = f"seen in {_where(rows)}" if (rows := shown_by.get(finding.id)) else "on file"
        whose = f"in {finding.package}, " if backend.family in finding.through else ""
        return f"{finding.title} ({whose}{where}) [{finding.id}]"

    if harmful or (unmet and (models or verbose)):
        about = [*harmful, *(unmet if models or verbose else ())]
        whom = listed(models, 3) if models else "its users"
        verb = "reaches" if len(about) == 1 else "reach"
        title = f"{plural(len(about), 'known defect')} of {backend.name} {verb} {whom}:"
        yield from _section(title, STYLES["known"], map(line, about), verbose)
    if unmet and not (models or verbose):
        more = f"{len(unmet):,} more" if harmful else plural(len(unmet), "known defect")
        words = "that this run did not meet. -v lists them, and --model picks a model's"
        yield Text(one_line(f"{backend.name} has {more} on file {words}."))
    untried = _untried(run, backend)
    title = f"{plural(len(untried), 'possible defect')} of {backend.name} could not be tried"
    if models or verbose or any(one.id in shown_by for one in untried):
        yield from _section(f"{title}:", STYLES["warn"], map(line, untried), verbose=True)
    elif untried:
        yield Text(one_line(f"{title}, and this run met none. -v lists them."))
    minor = [one for one in met if not one.may_harm]
    title = f"{plural(len(minor), 'known failure')} of {backend.name}, with no real harm to a user"
    if verbose:
        graded = (f"{line(one)}: {GRADES[one.grade]}" for one in minor if one.grade)
        yield from _section(f"{title}:", STYLES["known"], graded, verbose)
    elif minor:
        yield Text(one_line(f"{title}, {'is' if len(minor) == 1 else 'are'} listed by -v."))
    reasons = (f"{_where(rows)}: {reason}" for reason, rows in excused.items())
    yield from _section(f"Excused as known, for {backend.name}:", STYLES["known"], reasons, verbose)


def _untried(run: Run, backend: BackendRecord) -> list[Finding]:
    """The findings whose effect on a user is unknown, whether the run met them or not."""
    known = (row for row in run.results if (row.backend, row.verdict) == (backend.name, "known"))
    ids = {*backend.defects, *(id for row in known for id in row.findings)}
    return [one for one in run.findings if one.id in ids and one.grade and one.untried]


def _where(rows: Sequence[Row]) -> str:
    ops = listed(list(dict.fromkeys(row.op for row in rows)), 3)
    models = list(dict.fromkeys(row.model for row in rows if row.model))
    return f"{ops} for {listed(models, 3)}" if models else ops


def _not_checked(run: Run, verbose: bool) -> Iterator[str]:
    """All that got no verdict, in a line for each reason."""
    most = 10**6 if verbose else 3
    for backend in run.backends:
        rows = [row for row in run.results if row.backend == backend.name]
        has = {(row.op, row.model) for row in rows if row.skip != "not-offered"}
        lacking = [row for row in rows if (row.op, row.model) not in has]
        for_all = {
            row.op for row in lacking if row.message == f"{backend.name} does not offer {row.op}"
        }
        absent = [*backend.not_offered, *(r.op for r in lacking if not r.model or r.op in for_all)]
        if absent := list(dict.fromkeys(absent)):
            ops = listed(absent, most)
            yield f"{backend.name} does not offer {plural(len(absent), 'op')}: {ops}."
        of_models = [row for row in lacking if row.model and row.op not in for_all]
        yield from _unchecked_models(backend.name, of_models, rows, verbose)
        declining = [row for row in rows if row.declined]
        if count := sum(row.declined for row in declining):
            ops = listed(list(dict.fromkeys(row.op for row in declining)), most)
            yield f"{backend.name} declined {plural(count, 'case')} of {ops}."
        if ended := list(dict.fromkeys(row.clause for row in rows if GIVEN_UP in row.notes)):
            clauses = listed(ended, most)
            yield f"{backend.name} crashed or hung, which left cases of {clauses} untried."
    if count := sum(row.capped for row in run.results):
        yield f"Portproof left out {plural(count, 'case')} too costly to run as real input."
    if count := sum(row.skip == "needs-gpu" for row in run.results):
        yield f"{plural(count, 'clause')} did not run, for want of tensors on a GPU."
    if count := sum(row.supplied for row in run.results):
        yield f"{plural(count, 'clause')} got no verdict, since Portproof's adapter does that part."


def _unchecked_models(
    backend: str, lacking: Sequence[Row], rows: Sequence[Row], verbose: bool
) -> Iterator[str]:
    """A model is named alone if none of its ops was checked."""
    ran = {row.model for row in rows if row.verdict != "unsupported"}
    by_reason: dict[str | None, dict[str, None]] = defaultdict(dict)
    for row in lacking:
        what = f"{row.op} for {row.model}" if row.model in ran else str(row.model)
        by_reason[row.message][what] = None
    if verbose or len(by_reason) <= _REASONS:
        for why, some in by_reason.items():
            yield f"{backend} was not checked on {listed([*some], 10**6 if verbose else 3)}: {why}"
    else:
        models = sorted({str(row.model) for row in lacking})
        whole = sum(model not in ran for model in models)
        yield (
            f"{backend} was not checked on {plural(whole, 'model')}, and only in part on "
            f"{len(models) - whole:,}. -v names them, with the reasons."
        )
