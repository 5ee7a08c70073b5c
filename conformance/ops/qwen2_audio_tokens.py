"""The clauses of `qwen2_audio_tokens`."""

from portproof.conformance.ops._token_counts import audio_op
from portproof.fixtures.qwen2_audio_tokens import LENGTHS, WORKLOADS

op = audio_op(LENGTHS, workloads=WORKLOADS)
