"""Tiny ports with one flaw each, and a way to check them without the command line's start-up."""

import textwrap

from helpers import write_port

from portproof.conformance import known
from portproof.conformance.discovery import registry
from portproof.conformance.verdicts.checker import Checker
from portproof.conformance.verdicts.options import Options

RIGHT = """\
import os, signal, sys, time
import numpy as np
from portproof.reference import backtrack_beams as _beams, chunk_spans as _spans
from portproof.reference import embed_codes as _codes, salm_tokens as _tokens
spans, beams = _spans.chunk_spans, _beams.backtrack_beams
tokens, embed = _tokens.salm_tokens, _codes.embed_codes
"""
#: Right, but for a tail of exactly the minimum.
OFF_BY_ONE = """
def chunk_spans(num_samples, chunk_samples, min_tail_samples):
    return spans(num_samples, chunk_samples, min_tail_samples + 1)
"""
SPANS = "chunk_spans = spans\n"


def port(folder, source, name="port.py"):
    """A port that can call the references as `spans`, `beams`, `tokens` and `embed`."""
    return write_port(folder, RIGHT + textwrap.dedent(source), name)


def spans_after(statements):
    """A chunk_spans that runs these statements first."""
    body = textwrap.indent(textwrap.dedent(statements).strip(), "    ")
    return f"def chunk_spans(**case):\n{body}\n    return spans(**case)\n"


def rows(folder, source, op="chunk_spans", *clauses, entry="default", **options):
    """The port's rows, by the clause's short name."""
    options = Options(clauses=clauses, **options)
    with options.session(str(port(folder, source))) as session:
        checker = Checker(session, options, known.ledger(options), folder)
        chosen = [clause for clause in registry.op(op).clauses if options.wants(clause)]
        checker.chosen = frozenset((clause.id, entry) for clause in chosen)
        return {clause.name: checker.row(clause, entry) for clause in chosen}


def row(folder, source, clause="chunk_spans.matches-reference", **options):
    (found,) = rows(folder, source, clause.partition(".")[0], clause, **options).values()
    return found


def broken(found):
    return {name for name, row in found.items() if row.verdict not in ("pass", "unsupported")}
