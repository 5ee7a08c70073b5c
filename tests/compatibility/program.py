"""Uses each name that the manual of commit 8e97351 gave, as it gave them."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from portproof import (
    Cases,
    Op,
    Shape,
    Skipped,
    Sweep,
    Workload,
    case,
    require,
    results,
    same,
    within,
)
from portproof.adapters.backend import Backend, Pins
from portproof.adapters.cuda import Kernels
from portproof.adapters.signals import ran_on
from portproof.fixtures import case as in_fixtures
from portproof.reference.chunk_spans import chunk_spans
from portproof.reports.store import ResultsError, read_run


def double(n):
    """Twice n."""
    return 2 * n


@dataclass(frozen=True)
class Large(Shape):
    op = "double"

    def build(self, rng):
        return case("large", n=2**40)


one = case("one", n=1, tag="project#123")
cases = Cases(lambda profile: [one], st.fixed_dictionaries({"n": st.integers(0, 9)}), draws=5)
op = Op(
    double,
    cases=cases,
    read=results.count,
    compare=lambda case, result: same(double(**case), result),
    batched=(),
    sibling=lambda case, rng: case,
    independent=["n"],
    workloads=[one, Workload("large", "2^40", Large())],
    group="Doubles",
    picture="spans",
)
op.matches("matches", "It doubles.", cases)
op.sweep("every", "It always does.", lambda profile: [Sweep({"n": np.arange(9)}, {}, None)])
op.refuses("refuses", "Text is refused.", Cases(lambda profile: [one.spoil("text", n="1")]))


@op.must("even")
def even(call, case):
    """It is even."""
    require(call(**case) % 2 == 0, "it is odd", actual=1)


@op.should("halves", facet="half")
def halves(call, case):
    """Its facet undoes it."""
    raise Skipped


backend = Backend("Doubles", package="numpy", pins=lambda version: Pins(["numpy"]))
backend.entry("double", "default", "math:ceil")(lambda ceil, device: ceil)
ran_on("gpu")

assert (len(op.clauses), len(backend.entries)) == (5, 1)
assert (in_fixtures.Cases, in_fixtures.Sweep, in_fixtures.case) == (Cases, Sweep, case)
readers = results.counts, results.spans, results.ints, results.bools, results.floats, results.fields
assert all(map(callable, (*readers, within, Kernels.call)))
assert chunk_spans(3, 2, 0) == [(0, 2), (2, 3)]
try:
    read_run("nowhere")
except ResultsError:
    print(sum(row.verdict == "fail" for row in read_run("run").results), "clauses failed")
