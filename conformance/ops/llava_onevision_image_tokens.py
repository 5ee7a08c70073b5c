"""The clauses of `llava_onevision_image_tokens`."""

from portproof.conformance.ops._token_counts import tiled_image_op
from portproof.fixtures.llava_onevision_image_tokens import SIZES, WORKLOADS
from portproof.reference.llava_onevision_image_tokens import llava_onevision_image_tokens

op = tiled_image_op(llava_onevision_image_tokens, SIZES, workloads=WORKLOADS)
