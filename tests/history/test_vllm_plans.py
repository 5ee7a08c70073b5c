"""A stale mask, planted in vLLM's real metadata builders, is seen through the `passes` facet."""

import pytest
from helpers import check, write_port

pytestmark = pytest.mark.upstream

PORT = """
    from portproof.reference.whisper_frames import whisper_frames

    EXTENDS = "vllm"

    def _plant(builder, fault):
        build = builder.build
        builder.build = lambda self, prefix, common: fault(self, build, prefix, common)

    def _keeps_its_ranges(self, build, prefix, common):
        common.mm_req_doc_ranges = vars(self).setdefault("ranges", common.mm_req_doc_ranges)
        return build(self, prefix, common)

    def _keeps_every_plan(self, build, prefix, common):
        vars(self).setdefault("plans", []).append(build(self, prefix, common))
        return self.plans[-1]

    from vllm.v1.attention.backends import flex_attention, triton_attn

    _plant(triton_attn.TritonAttentionMetadataBuilder, _keeps_its_ranges)
    _plant(flex_attention.FlexAttentionMetadataBuilder, _keeps_every_plan)
"""


def test_each_fault_breaks_its_clause(tmp_path):
    own, pile = "each-pass-has-its-own-mask", "mask-plans-do-not-pile-up"
    only = ("--op", "image_attention_mask", "--clause", own, "--clause", pile, "--no-shrink")
    ran = check(write_port(tmp_path, PORT), *only, "--device", "cpu", "--jobs", "1", cwd=tmp_path)
    failed = {(row["entry"], row["clause"]) for row in ran.rows if row["verdict"] == "fail"}
    assert failed == {
        ("triton", f"image_attention_mask.{own}"),
        ("flex", f"image_attention_mask.{pile}"),
    }, ran.text
    message = ran.row(own, entry="triton")["failure"]["message"]
    assert message == "pass 1 ran with the mask of pass 0"
