"""`portproof` and `python -m portproof`. It imports nothing that could be missing."""

import sys

from portproof.conformance.errors import lacking


def main() -> None:
    try:
        from portproof.conformance import cli
    except ModuleNotFoundError as error:
        print(f"error: {lacking(error)}", file=sys.stderr)
        sys.exit(3)
    cli.main()


if __name__ == "__main__":
    main()
