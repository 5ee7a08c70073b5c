"""Values from public reports and from the publisher's code, and answers that no freedom allows."""

import numpy as np
import pytest

from portproof.conformance.authoring.compare import Violation
from portproof.conformance.discovery import registry
from portproof.fixtures.case import Case
from portproof.fixtures.mrope_positions import Item, prompts
from portproof.fixtures.qwen_image_grid import DEFAULTS, QWEN2
from portproof.reference.expand_placeholders import expand_placeholders
from portproof.reference.mrope_positions import mrope_positions
from portproof.reference.prefill_slices import prefill_slices
from portproof.reference.qwen_image_grid import qwen_image_grid
from portproof.reference.qwen_video_times import qwen_video_times
from portproof.reference.unsplit_chunk import unsplit_chunk


def allows(op, case, answer):
    found = registry.op(op)
    try:
        found.compare(Case(case), found.read(answer))
    except Violation:
        return False
    return True


def test_full_hd_under_the_published_and_the_default_limits():
    assert qwen_image_grid(1080, 1920, **QWEN2) == (78, 138)
    assert qwen_image_grid(1080, 1920, **DEFAULTS) == (52, 94)


def test_a_side_under_half_a_cell_has_two_right_grids():
    case = {"height": 10, "width": 1000, **QWEN2}
    assert [n for n in range(100) if allows("qwen_image_grid", case, (2, n))] == [40, 72]


def test_frames_follow_one_rule_throughout():
    case = {"total_frames": 12, "video_fps": 30.0, "sample_fps": 2.0}
    case |= {"min_frames": 4, "max_frames": 768, "frame_multiple": 2}
    for frames in ([0, 4, 7, 11], [0, 3, 7, 11], [0, 3, 6, 9]):
        assert allows("qwen_video_frames", case, frames)
    for frames in ([0, 4, 8, 11], [0, 3, 6, 11], [1, 4, 7, 10], [0, 3, 6, 9, 11], []):
        assert not allows("qwen_video_frames", case, frames)


def test_a_last_group_of_one_frame_has_that_frames_time():
    assert qwen_video_times([0, 15, 30], 30.0, 2).tolist() == [0.25, 1.0]


def test_half_second_groups_lie_one_apart():
    """transformers#48669. The markers stand at 0 and 5."""
    positions, offsets = mrope_positions(**prompts("", [Item(1, 1, 4, 0.5)], video_time="timed"))
    assert positions[:, 0].tolist() == [[0, 1, 2, 3, 4, 5], [0, 1, 1, 1, 1, 5], [0, 1, 1, 1, 1, 5]]
    assert offsets.tolist() == [0]


def test_padding_counts_in_every_offset_or_in_none():
    case = prompts("", [1], [2], [3], pad="left")
    positions, _ = mrope_positions(**case)
    assert allows("mrope_positions", case, (positions, [0, 0, 0]))
    assert allows("mrope_positions", case, (positions, [-2, -1, 0]))
    assert not allows("mrope_positions", case, (positions, [-2, 0, 0]))


def test_text_inside_an_item_takes_no_row():
    assert prefill_slices([[[1, 3], [4, 7]]], 2, 4) == [(0, 1, 4)]


@pytest.mark.parametrize(("start", "allowed"), [(0, [1]), (1, [0]), (2, [0, 2]), (3, [2])])
def test_a_chunk_of_two_around_an_item_of_four(start, allowed):
    """From 1 it starts exactly on the item, as in vllm#52306."""
    case = {"ranges": [[1, 5]], "start": start, "budget": 2}
    assert [n for n in range(4) if allows("unsplit_chunk", case, n)] == allowed
    assert unsplit_chunk(**case) == allowed[-1]


def test_a_typed_pad_stays_text():
    """vllm#57740."""
    ids, ranges = expand_placeholders([9, 1, 9, 2], [9], [3], [1, 2])
    np.testing.assert_equal((ids, ranges), ([9, 1, 9, 9, 9, 2], [[2, 5]]))
