"""Try the newest release of a stack, and exit 1 if Portproof needs a change for it."""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from portproof.adapters.backend import bundled, bundled_names
from portproof.adapters.process.host import releases
from portproof.adapters.signals import CannotCheck
from portproof.conformance.known.record import COMMAND
from portproof.conformance.upkeep import recording
from portproof.conformance.verdicts.options import Options
from portproof.reports.store import ResultsError, read_run


def attention(backend: str, flags: Sequence[str], out: Path) -> Iterator[str]:
    """Check the backend, and say what in the run needs a maintainer."""
    words = ["check", backend, *flags]
    command = [sys.executable, "-m", "portproof", *words, "--device", "cpu", "--out", str(out)]
    if code := subprocess.run(command, check=False).returncode:
        yield f"portproof {' '.join(words)} exits {code}"
    try:
        run = read_run(out)
    except ResultsError as error:
        yield str(error)
        return
    yield from (
        f"{row.clause} warns ({row.key[1]})" for row in run.results if row.verdict == "warn"
    )
    yield from (notice for record in run.backends for notice in record.notices)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(f"{COMMAND}.newest", description=__doc__)
    parser.add_argument("backend", choices=bundled_names())
    parser.add_argument("--model", action="append", default=[], help="check this model as well")
    parser.add_argument("--out", type=Path, default=Path(".portproof", "newest"))
    given = parser.parse_args(arguments)
    stack = bundled(given.backend)
    try:
        version = str(releases.newest(stack.package))
        backend = f"{given.backend}=={version}"
        changed = recording.add(backend, Options(backends=[backend], device="cpu"))
    except CannotCheck as error:
        print(f"{given.backend} needs attention: {error}")
        return 1
    reasons = ["a finding's range has changed, or it could not be looked for"] * bool(changed)
    reasons += attention(backend, [], given.out / "steps")
    if given.model:
        reasons += attention(backend, [f"--model={m}" for m in given.model], given.out / "models")
    if stack.pins(None) != stack.pins(version):
        print(f"{version} is newer than the default release of {given.backend}.")
    print(f"{backend} needs {'attention:' if reasons else 'no attention.'}", *reasons, sep="\n- ")
    return int(bool(reasons))


if __name__ == "__main__":
    sys.exit(main())
