"""Record which findings a release shows, in conformance/known/releases.toml.

The exit code is 1 if a finding's range changes or its workaround fails, and 3 if a finding could
not be looked for.
"""

from __future__ import annotations

import argparse
import sys

from portproof.adapters.process.host.target import BadTarget
from portproof.adapters.signals import CannotCheck
from portproof.conformance.errors import UsageError
from portproof.conformance.known.record import COMMAND
from portproof.conformance.upkeep import recording
from portproof.conformance.verdicts.options import Options


def main() -> int:
    parser = argparse.ArgumentParser(COMMAND, description=__doc__)
    parser.add_argument("backends", nargs="+", metavar="BACKEND", help="such as vllm==0.36.0")
    parser.add_argument("--finding", action="append", metavar="ID", help="Globs are allowed.")
    parser.add_argument("--source", help="a source tree, for a backend that takes one")
    given, codes = parser.parse_args(), []
    for backend in given.backends:
        options = Options(backends=[backend], device="cpu", source=given.source)
        try:
            codes.append(recording.add(backend, options, given.finding or ["*"]))
        except (UsageError, BadTarget) as error:
            parser.error(str(error))
        except CannotCheck as error:
            print(f"{backend} was not recorded: {error}", file=sys.stderr)
            codes.append(3)
    return 1 if 1 in codes else max(codes)


if __name__ == "__main__":
    sys.exit(main())
