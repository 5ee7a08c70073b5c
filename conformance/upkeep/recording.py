"""Looks for a stack's findings in one of its releases, and writes down what was seen."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from portproof.adapters.backend import bundled
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.errors import UsageError
from portproof.conformance.known import catalogue, findings_page, record
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.upkeep import cases, scripts
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.finding import Finding
from portproof.versions import in_range, release


def look(
    backend: str, options: Options, globs: Sequence[str] = ("*",)
) -> Iterator[tuple[Finding, str, scripts.Result]]:
    """Each of the backend's findings that the globs name, the release, and what came of it."""
    findings, known = catalogue.bundled()
    with closing(Subjects(options)) as subjects, options.session(backend) as session:
        own = [f for f in findings if catalogue.backend_of(f) == session.target.backend]
        if session.target.port or not session.target.backend:
            raise UsageError(f"{backend} is not a bundled backend")
        for glob in globs:
            if glob != "*" and not fnmatch.filter((finding.id for finding in own), glob):
                raise UsageError(f"{backend} has no finding that matches {glob}")
        chosen = [f for f in own if any(fnmatch.fnmatchcase(f.id, glob) for glob in globs)]
        found = session.start()
        version = str(release(found.packages[bundled(session.target.backend).package]["version"]))
        ready, checkpoints = [], {}
        for finding in (finding for finding in chosen if finding.snippet):
            try:
                if finding.tiny:
                    checkpoints[finding.tiny] = subjects.model(finding.tiny).tiny().folder
            except (CannotCheck, NotOffered) as error:
                yield finding, version, CannotCheck(f"{finding.tiny}: {error}")
            else:
                ready.append(finding)
        for finding, result in scripts.run(found.python, ready, session.target.source, checkpoints):
            yield finding, version, result
        for finding in (finding for finding in chosen if not finding.snippet):
            shown = cases.run(session, subjects, finding, known)
            yield finding, version, scripts.Sighting(shown) if isinstance(shown, bool) else shown


def add(
    backend: str, options: Options, globs: Sequence[str] = ("*",), path: Path = record.FILE
) -> int:
    """Record a release. Returns 1 if it changes a finding's range or a workaround fails in it, 3 if
    a finding could not be looked for, and otherwise 0."""
    codes, changed = {0}, False
    for finding, version, result in look(backend, options, globs):
        if isinstance(result, CannotCheck):
            print(f"{finding.id}: NOT RECORDED for {version}, since {result}", flush=True)
            codes.add(3)
            continue
        histories = record.read(path)
        before = histories.get(finding.id, record.History())
        after = before.with_result(version, result.shown, bool(result.worked_around))
        record.write({**histories, finding.id: after}, path)
        is_news = result.shown != in_range(version, before.possible)
        changed |= is_news
        codes.add(int(is_news or result.worked_around is False))
        words = f"{'seen' if result.shown else 'not'} in {version}{', which is NEW' * is_news}"
        print(f"{finding.id}: {words}{_detail(result)}", flush=True)
    if changed:
        print(f"A range has changed. Renew the table of defects: {findings_page.COMMAND}")
    return 1 if 1 in codes else max(codes)


def _detail(result: scripts.Sighting) -> str:
    if result.worked_around:
        return ", and its workaround works"
    if result.worked_around is False:
        return f", and its WORKAROUND FAILED: {result.printed!r}"
    return f": it printed {result.printed!r}" if result.printed and not result.shown else ""
