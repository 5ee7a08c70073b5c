"""What the `tensorrt-llm` adapter hands to upstream. These are never conformance results.

The CUDA op cannot run without a GPU, so a fake takes its place, with the parameters that
cpp/tensorrt_llm/thop/gatherTreeOp.cpp declares.
"""

import numpy as np
import pytest
import torch

from portproof.adapters.backend import bundled
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.signals import CannotCheck, Missing
from portproof.adapters.tensorrt_llm import beams
from portproof.fixtures import accept_draft_logits, accept_draft_paths, gather_tree

B, W, L = 3, 5, 8
INT, FLOAT = torch.int32, torch.float32
SIGNATURE = {
    "sequence_lengths": (INT, [B * W]),
    "output_ids": (INT, [B, W, L]),
    "parent_ids": (INT, [B, W, L]),
    "end_ids": (INT, [B * W]),
    "tiled_input_lengths": (INT, [B * W]),
    "cum_log_probs": (FLOAT, [B, W]),
    "log_probs": (FLOAT, [B, W, L]),
    "log_probs_tiled": (FLOAT, [L, B, W]),
    "output_ids_cba": (INT, [B, 2 * W, L]),
    "seq_len_cba": (INT, [B, 2 * W]),
    "cum_log_probs_cba": (FLOAT, [B, 2 * W]),
    "normed_scores_cba": (FLOAT, [B, 2 * W]),
    "log_probs_cba": (FLOAT, [B, 2 * W, L]),
    "min_normed_scores": (FLOAT, [B]),
    "num_beams": (INT, [B]),
    "is_done": (torch.bool, [B]),
    "finished": (torch.uint8, [B, W]),
    "length_penalty": (FLOAT, [B]),
    "batch_size": B,
    "beam_width": W,
    "max_seq_len": L,
    "use_beam_hyps": True,
}


def entry(op, name, facet=""):
    entries = bundled("tensorrt-llm").entries
    return next(e for e in entries if (e.op, e.name, e.facet) == (op, name, facet))


def tensors(case):
    return {name: torch.from_numpy(array.copy()) for name, array in case.items()}


@pytest.fixture
def case():
    return gather_tree.sibling({"step_ids": np.empty((B, W, L))}, np.random.default_rng(1))


@pytest.fixture
def run(case):
    """Two calls to a fake that writes where the kernel does: inputs, arguments seen, result."""
    given, seen = tensors(case), []

    def fake(*arguments):
        named = dict(zip(SIGNATURE, arguments, strict=True))
        assert all(a.is_contiguous() for a in arguments if torch.is_tensor(a))
        seen.append({k: v.clone() if torch.is_tensor(v) else v for k, v in named.items()})
        for value, name in enumerate(named):
            if name in ("sequence_lengths", "cum_log_probs", "log_probs", "num_beams"):
                named[name].fill_(value)
            elif name.endswith("_cba"):
                named[name][:, -1] = value
        return "ids"

    call = entry("gather_tree", "kernel").load(fake, "cpu").prepare(**given)
    call()
    return given, seen, call()


def test_the_22_arguments_have_their_order_dtypes_and_shapes(run):
    arguments = run[1][0]
    described = {
        k: (v.dtype, [*v.shape]) if torch.is_tensor(v) else v for k, v in arguments.items()
    }
    assert described == SIGNATURE and len(described) == 22


def test_each_argument_holds_its_input_in_upstream_s_layout(case, run):
    expected = {
        "sequence_lengths": case["lengths"].ravel(),
        "output_ids": case["step_ids"],
        "parent_ids": case["parent_ids"],
        "tiled_input_lengths": np.repeat(case["prompt_lengths"], W),
        "cum_log_probs": case["cum_log_probs"],
        "log_probs_tiled": np.einsum("bwl->lbw", case["step_log_probs"]),
        "output_ids_cba": case["finished_ids"],
        "seq_len_cba": case["finished_lengths"],
        "cum_log_probs_cba": case["finished_cum_log_probs"],
        "normed_scores_cba": case["finished_scores"],
        "log_probs_cba": case["finished_log_probs"],
        "num_beams": case["finished_counts"],
        "is_done": case["done"],
        "length_penalty": case["length_penalties"],
    }
    for name, array in expected.items():
        np.testing.assert_array_equal(run[1][0][name].numpy(), array, name)
    assert run[1][0]["end_ids"][:B].tolist() == case["end_ids"].tolist()


def test_results_are_read_from_the_arguments_that_the_op_overwrites(run):
    ids, *rest = run[2]
    assert ids == "ids"
    assert [(*part.shape, *part.unique().tolist()) for part in rest] == [
        (B, W, 0),
        (B, W, 5),
        (B, W, L, 6),
    ]


def test_the_op_overwrites_only_copies(case, run):
    given, (first, second), _ = run
    for name, array in case.items():
        assert given[name].numpy().tobytes() == array.tobytes(), name
    for name in ("sequence_lengths", "cum_log_probs", "num_beams"):
        assert torch.equal(first[name], second[name]), name


def test_parents_become_each_beam_s_slot_at_each_step():
    parents = torch.tensor([[0, 1, 1, 0], [0, 0, 1, 0]])
    assert beams._indirection(parents, 3)[:, :3].tolist() == [[0, 1, 0], [0, 1, 1]]


def test_medusa_gets_the_root_first_and_logits_that_peak_at_the_targets():
    def fake(session, batch_size, input_ids, logits):
        assert (batch_size, session.num_draft_tokens) == (1, 3)
        assert session.medusa_paths.tolist() == [[0, 1, 3], [0, 2, -1]]
        assert input_ids[:, 1:].tolist() == [[5, 6, 7]]
        assert logits.argmax(-1).tolist() == [[6, 1, 4, 1]]
        return [torch.tensor(1)], [2], [torch.tensor([6, 4])]

    case = accept_draft_paths.one([5, 6, 7], [6, 1, 4, 1], [[0, 1, 3], [0, 2, -1]])
    answer = entry("accept_draft_paths", "medusa").load(fake, "cpu")(**tensors(case))
    assert answer == ([[6, 4, 0]], [2], [1], [False])


def test_draws_stand_in_for_torch_rand_or_nothing_is_checked():
    even = [0.5, 0.5]
    case = tensors(accept_draft_logits.one([0, 1], [even] * 2, [even] * 3, [0.25, 0.75], 0))
    del case["sample_draws"]
    load = entry("accept_draft_logits", "torch-sampler", "lengths").load
    assert load(lambda *_: (torch.rand(2) == 0.75).nonzero(), "cpu")(**case) == [2]
    with pytest.raises(CannotCheck, match="no longer draws"):
        load(lambda *_: [], "cpu")(**case)


def test_a_field_that_a_stand_in_lacks_is_not_a_wrong_answer():
    assert getattr(StandIn(), "optional", 5) == 5
    with pytest.raises(CannotCheck, match="'py_new_field'"):
        print(StandIn().py_new_field)


@pytest.mark.parametrize(
    ("samples", "declined"), [(480_000, False), (480_001, True), (481_599, True), (481_600, False)]
)
def test_parakeet_is_compared_only_where_no_tail_is_padded(samples, declined):
    declines = entry("salm_tokens", "parakeet").unsupported
    assert bool(declines({"num_samples": samples, "chunk_samples": 480_000})) == declined


def test_widths_over_1024_are_declined_and_more_candidates_than_that_are_not():
    cases = {c["step_ids"].shape[1]: c for c in gather_tree.BATCHES.each("quick")}
    for op, name in (("gather_tree", "kernel"), ("backtrack_beams", "torch-sampler")):
        unended = {**tensors(cases[1025]), "lengths": torch.ones(1)}
        assert "at most 1,024 beams" in entry(op, name).unsupported(unended)
    wide = cases[520]
    assert 520 + wide["finished_counts"][0] > 1024 and not wide["done"][0]
    assert entry("gather_tree", "kernel").unsupported(tensors(wide)) is None


def test_an_older_op_with_other_arguments_is_not_called():
    older = StandIn(default=StandIn(_schema=StandIn(arguments=range(20))))
    with pytest.raises(Missing, match="takes 20 arguments"):
        entry("gather_tree", "kernel").load(older, "cpu")
