"""The clauses of `llava_next_image_tokens`."""

from portproof.conformance.ops._token_counts import tiled_image_op
from portproof.fixtures.llava_next_image_tokens import SIZES, WORKLOADS
from portproof.reference.llava_next_image_tokens import llava_next_image_tokens

op = tiled_image_op(llava_next_image_tokens, SIZES, workloads=WORKLOADS)
