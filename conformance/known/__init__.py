"""Known failures: those that ship for the bundled backends, and a user's own."""

from portproof.conformance.known.catalogue import ledger
from portproof.conformance.known.failures import FORMAT, Known, Ledger, read
from portproof.conformance.known.writing import append

__all__ = ["FORMAT", "Known", "Ledger", "append", "ledger", "read"]
