"""The clauses of `gemma3_image_tokens`."""

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import same
from portproof.conformance.ops._token_counts import EVERY_SIZE, GROUP
from portproof.fixtures.case import Case
from portproof.fixtures.gemma3_image_tokens import PROMPTS, SAMPLES, WORKLOADS, sibling, sweeps
from portproof.reference.gemma3_image_tokens import gemma3_image_tokens

op = Op(
    gemma3_image_tokens,
    group=GROUP,
    cases=SAMPLES,
    read=results.counts,
    batched=("sizes",),
    sibling=sibling,
    workloads=WORKLOADS,
)
op.matches("matches-reference", "Each image takes 256 tokens, and 256 more for each of its crops.")
op.sweep("every-size", EVERY_SIZE, sweeps)


@op.must("ignores-the-text", cases=PROMPTS, facet="prompt", read=results.count)
def ignores_the_text(call: Call, case: Case) -> None:
    """An image takes the same tokens whatever text stands next to it, newlines included."""
    same(sum(gemma3_image_tokens(case["sizes"], case["pan_and_scan"])), call(**case))
