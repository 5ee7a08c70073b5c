"""The bundled findings and their known failures. `docs/findings.md` says how to add one."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from portproof.conformance.discovery import registry
from portproof.conformance.files.userfiles import read_toml
from portproof.conformance.known import record
from portproof.conformance.known.failures import Known, Ledger, read
from portproof.conformance.known.reach import with_reach
from portproof.reports.format.finding import Finding
from portproof.reports.store import from_json

#: A folder for each defect that reaches users, and a module for each that does not.
FINDINGS = Path(__file__).with_name("findings")
UNREACHED = Path(__file__).with_name("unreached")
SCRIPT = "script.py"
#: The packages whose backend has another name.
_BACKENDS = {"nemo-toolkit": "nemo"}


class Choice(Protocol):
    """The options of a run that say which known failures count."""

    @property
    def known(self) -> Sequence[str]: ...
    @property
    def no_known(self) -> bool: ...


def ledger(options: Choice) -> Ledger:
    """All that a run with these options knows."""
    if options.no_known:
        return Ledger([], {})
    findings, known = _on_file()
    parts = [Ledger([use for one in known for use in _uses(one, findings)], findings)]
    parts += [read(Path(path)) for path in options.known]
    return Ledger(
        [known for part in parts for known in part.known],
        {id: finding for part in parts for id, finding in part.findings.items()},
    )


def bundled() -> tuple[list[Finding], list[Known]]:
    """Every finding, by package and with the open ones first, and every known failure. One about
    a model's op is given with the families in which its case fails."""
    on_file, known = _on_file()
    findings = [with_reach(finding, known) for finding in on_file.values()]
    findings.sort(key=lambda finding: (finding.package or "", finding.fixed_in is not None))
    return findings, [_uses(one, on_file)[0] for one in known]


def backend_of(finding: Finding) -> str:
    """The bundled backend that runs the finding's package."""
    return _BACKENDS.get(finding.package or "", finding.package or "")


def _uses(known: Known, findings: dict[str, Finding]) -> list[Known]:
    """A known failure that names no families goes with its cause, so it excuses its symptom in any
    model. Its case may not suit them all, and is tried only in those where the finding was seen."""
    if known.op not in registry.MODEL_OPS or known.models:
        return [known]
    seen_in = findings[known.finding or ""].model_types
    anywhere = replace(known, case=None, sometimes=True)
    # A finding of several families need not show in each of its ways in all of them.
    sometimes = known.sometimes or len(seen_in) != 1
    return [replace(known, models=seen_in or ["*"], sometimes=sometimes), anywhere]


@functools.cache
def _on_file() -> tuple[dict[str, Finding], list[Known]]:
    histories = record.read()
    findings, known = {}, []
    for finding, path, entries in (*_folders(), *_unreached()):
        history = histories.get(finding.id, record.History())
        findings[finding.id] = history.of(finding)
        known += [
            replace(
                one,
                path=path,
                bundled=True,
                finding=finding.id,
                backend=one.backend or backend_of(finding),
                package=finding.package,
                versions=history.possible or None,
            )
            for one in entries
        ]
    return findings, known


def _folders() -> Iterator[tuple[Finding, Path, list[Known]]]:
    for words in sorted(FINDINGS.glob("*/finding.toml")):
        folder = words.parent
        given = {"id": folder.name, "snippet": (folder / SCRIPT).read_text("utf-8")}
        finding = from_json(Finding, {**read_toml(words), **given})
        matcher = importlib.import_module(f"{__package__}.findings.{folder.name}.matcher")
        yield finding, folder, matcher.KNOWN


def _unreached() -> Iterator[tuple[Finding, Path, list[Known]]]:
    for path in sorted(UNREACHED.glob("[!_]*.py")):
        module = importlib.import_module(f"{__package__}.unreached.{path.stem}")
        yield module.FINDING, path, module.KNOWN
