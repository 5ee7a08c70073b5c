"""Uses each name that the manual of commit 32e2591 gave, as it gave them."""

import numpy as np
from hypothesis import strategies as st

from portproof.adapters.backend import Backend, Pins, Prepared
from portproof.adapters.cuda import Kernels
from portproof.adapters.signals import ran_on
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Op
from portproof.conformance.authoring.compare import require
from portproof.fixtures.case import Cases, Sweep, case
from portproof.reference.chunk_spans import chunk_spans
from portproof.reports.store import ResultsError, read_run


def double(n):
    """Twice n."""
    return 2 * n


one = case("one", n=1)
cases = Cases(lambda profile: [one], st.fixed_dictionaries({"n": st.integers(0, 9)}))
op = Op(
    double,
    group="Doubles",
    cases=cases,
    read=results.count,
    sibling=lambda case, rng: case,
    batched=(),
    independent=["n"],
    stand_ins=["half"],
)
op.matches("matches", "It doubles.")
op.sweep("every", "It always does.", lambda profile: [Sweep({"n": np.arange(9)}, {})])
op.refuses("refuses", "Text is refused.", Cases(lambda profile: [one.spoil("text", n="1")]))


@op.must("even")
def even(call, case):
    """It is even."""
    require(call(**case) % 2 == 0, "it is odd", actual=1)


backend = Backend("Doubles", package="numpy", pins=lambda version: Pins(["numpy"]))
backend.entry("double", "default", "math:ceil")(lambda ceil, device: Prepared(lambda: ceil))
ran_on("gpu")

assert (len(op.clauses), op.stand_ins, len(backend.entries)) == (4, ("half",), 1)
assert callable(Kernels.call)
assert chunk_spans(3, 2, 0) == [(0, 2), (2, 3)]
try:
    read_run("nowhere")
except ResultsError:
    print(sum(row.verdict == "fail" for row in read_run("run").results), "clauses failed")
