"""Whether a release shows a finding that has a folder: what does its script print?"""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import portproof
from portproof.adapters.process.host.process import NO_TELEMETRY, REGISTER
from portproof.adapters.sglang import engine as sglang_engine
from portproof.adapters.signals import CannotCheck
from portproof.adapters.vllm import engine
from portproof.conformance.known.catalogue import FINDINGS, SCRIPT, backend_of
from portproof.conformance.upkeep import _forking, _small_engines, _small_sglang
from portproof.reports.format.finding import Finding


@dataclass(frozen=True)
class Sighting:
    """What came of looking for a finding in one release."""

    shown: bool
    #: Whether its workaround gave the right result. None if there was none to run.
    worked_around: bool | None = None
    #: The last lines that the script printed, or its workaround if that failed.
    printed: str = ""


#: That, or why it cannot be told.
Result = Sighting | CannotCheck
#: A tree that is not built can be imported only once its backend has started.
_FROM_SOURCE = f"""{REGISTER}
import runpy
from portproof.adapters.backend import bundled
bundled(sys.argv.pop(1)).start("cpu", sys.argv.pop(1))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""
_OFFLINE = {**NO_TELEMETRY, "HF_HUB_OFFLINE": "1"}
#: vLLM's scripts set these themselves. So they must be set before vLLM is imported for them.
_VLLM = {"VLLM_LOGGING_LEVEL": "ERROR", "VLLM_ENABLE_V1_MULTIPROCESSING": "0"}


def script_of(finding: Finding) -> Path:
    return FINDINGS / finding.id / SCRIPT


def run(
    python: str,
    findings: Sequence[Finding],
    source: str | None = None,
    checkpoints: Mapping[str, str] | None = None,
) -> Iterator[tuple[Finding, Result]]:
    """Run the scripts with this interpreter, on the source tree if there is one. `checkpoints` has
    the folder for each finding's `tiny`."""
    if not findings:
        return
    first, variables = _start(backend_of(findings[0]), source)
    already_set = {f"os.environ[{name!r}] = {value!r}" for name, value in variables.items()}
    groups = defaultdict(list)
    for finding in findings:
        groups[frozenset(_forking.variables(script_of(finding))) - already_set].append(finding)
    for group in groups.values():
        with tempfile.TemporaryDirectory() as folder:
            for number, finding in enumerate(group):
                if finding.tiny:
                    Path(folder, f"{number}.model").symlink_to((checkpoints or {})[finding.tiny])
            done = subprocess.run(
                [python, "-I", *first, _forking.__file__, folder, *map(script_of, group)],
                cwd=folder,
                env={**os.environ, **_OFFLINE, **variables, "TMPDIR": folder},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
            for number, finding in enumerate(group):
                yield finding, _result(finding, Path(folder, str(number)), done.stderr)


def _start(backend: str, source: str | None) -> tuple[list[str], dict[str, str]]:
    """The arguments that make the interpreter ready for a backend's scripts, and its variables."""
    if source:
        return ["-c", _FROM_SOURCE, portproof.__path__[0], backend, source], {}
    if backend == "vllm":
        return [_small_engines.__file__], {**engine.environment(), **_VLLM}
    if backend == "sglang":
        return [_small_sglang.__file__], sglang_engine.environment()
    return [], {}


def _result(finding: Finding, stem: Path, complaints: str) -> Result:
    try:
        printed = _last_lines(stem, finding.prints, complaints)
    except CannotCheck as error:
        return error
    shown = printed == (finding.prints or "").strip()
    if not (shown and finding.workaround_prints):
        return Sighting(shown, printed=printed)
    stem = stem.with_name(stem.name + _forking.WORKAROUND)
    try:
        printed = _last_lines(stem, finding.workaround_prints, complaints)
    except CannotCheck as error:
        printed = str(error)
    return Sighting(True, printed == finding.workaround_prints.strip(), printed)


def _last_lines(stem: Path, expected: str | None, complaints: str) -> str:
    """As many as are expected. Libraries log to standard output too, so only those count."""
    if not stem.with_suffix(".code").exists():
        raise CannotCheck(f"its script was not run: {complaints.strip()[-500:]}")
    code, out, errors = (
        stem.with_suffix(suffix).read_text("utf-8", "replace").strip()
        for suffix in (".code", ".out", ".err")
    )
    if code != "0" or not out:
        raise CannotCheck(f"its script ended with status {code}: {errors[-500:] or 'no output'}")
    return "\n".join(out.splitlines()[-len((expected or "").strip().splitlines()) :])
