"""What `salm_samples_for_tokens` must do."""

from __future__ import annotations

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import require
from portproof.fixtures import salm_samples_for_tokens as fixtures
from portproof.fixtures.case import Case
from portproof.reference.salm_samples_for_tokens import HOUR_SAMPLES, salm_samples_for_tokens
from portproof.reference.salm_tokens import salm_tokens

op = Op(
    salm_samples_for_tokens,
    group="Token estimation",
    cases=fixtures.TARGETS,
    read=results.count,
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "The answer is the shortest clip with at least that many tokens.")


@op.must("inverts-the-count", cases=fixtures.TO_INVERT)
def inverts_the_count(call: Call, case: Case) -> None:
    """A clip of that length reaches the target, and one a sample shorter does not."""
    samples, target, chunk = call(**case), case["tokens"], case["chunk_samples"]
    require(1 <= samples <= HOUR_SAMPLES, "the length is not from 1 to an hour", actual=samples)
    tokens = salm_tokens(samples, chunk)
    require(tokens >= target, f"{samples} samples are too few", expected=target, actual=tokens)
    shortest = samples == 1 or salm_tokens(samples - 1, chunk) < target
    require(shortest, "a shorter clip has enough tokens", actual=samples)


op.matches("small-targets", "A target of 1 or less gives one sample.", fixtures.SMALL)
op.matches("reaches-an-hour", "The most tokens that an hour has are answered.", fixtures.LONGEST)
op.sweep("every-target", "Every target in a dense sweep gets the right length.", fixtures.sweeps)
op.refuses(
    "refuses-more-than-an-hour",
    "A target that an hour of audio cannot reach is refused, not answered with the cap.",
    fixtures.BAD,
)
