"""The clauses of `phi4_audio_tokens`."""

from portproof.conformance.ops._token_counts import audio_op
from portproof.fixtures.phi4_audio_tokens import LENGTHS, TOO_SHORT, WORKLOADS

op = audio_op(LENGTHS, workloads=WORKLOADS)
op.refuses(
    "refuses-a-short-clip", "A clip of under 400 samples is refused.", TOO_SHORT, level="should"
)
