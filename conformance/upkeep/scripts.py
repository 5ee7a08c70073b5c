"""Whether a release shows a finding that has a folder: what does its script print?"""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import portproof
from portproof.adapters.process.host.process import NO_TELEMETRY, REGISTER
from portproof.adapters.signals import CannotCheck
from portproof.conformance.known.catalogue import FINDINGS, SCRIPT, backend_of
from portproof.conformance.upkeep import _forking
from portproof.reports.format.finding import Finding

#: Whether the release shows the finding, or why that cannot be told.
Result = bool | CannotCheck
#: A tree that is not built can be imported only once its backend has started.
_FROM_SOURCE = f"""{REGISTER}
import runpy
from portproof.adapters.backend import bundled
bundled(sys.argv.pop(1)).start("cpu", sys.argv.pop(1))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def script_of(finding: Finding) -> Path:
    return FINDINGS / finding.id / SCRIPT


def run(
    python: str, findings: Sequence[Finding], source: str | None = None
) -> Iterator[tuple[Finding, Result]]:
    """Run the scripts with this interpreter, on the source tree if there is one."""
    groups = defaultdict(list)
    for finding in findings:
        groups[_forking.variables(script_of(finding))].append(finding)
    for group in groups.values():
        start = ["-c", _FROM_SOURCE, portproof.__path__[0], backend_of(group[0])]
        first = [*start, source] if source else []
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(
                [python, "-I", *first, _forking.__file__, folder, *map(script_of, group)],
                cwd=folder,
                env={**os.environ, **NO_TELEMETRY, "HF_HUB_OFFLINE": "1", "TMPDIR": folder},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
            for number, finding in enumerate(group):
                yield finding, _result(finding, Path(folder, str(number)), done.stderr)


def _result(finding: Finding, stem: Path, complaints: str) -> Result:
    """Libraries log to standard output too, so only the last lines count."""
    if not stem.with_suffix(".code").exists():
        return CannotCheck(f"its script was not run: {complaints.strip()[-500:]}")
    code, out, errors = (
        stem.with_suffix(suffix).read_text("utf-8", "replace").strip()
        for suffix in (".code", ".out", ".err")
    )
    if code != "0" or not out:
        return CannotCheck(f"its script ended with status {code}: {errors[-500:] or 'no output'}")
    expected = (finding.prints or "").strip().splitlines()
    return out.splitlines()[-len(expected) :] == expected
