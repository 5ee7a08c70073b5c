"""Known failures: those that ship for the bundled backends, and a user's own."""

from portproof.conformance.known.failures import (
    FORMAT,
    Known,
    Ledger,
    bundled_files,
    ledger,
    read,
)
from portproof.conformance.known.writing import append

__all__ = ["FORMAT", "Known", "Ledger", "append", "bundled_files", "ledger", "read"]
