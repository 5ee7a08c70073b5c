import copy
import dataclasses

import numpy as np
import pytest

from portproof.adapters.process.worker.binding import Binding
from portproof.adapters.process.worker.staged import Staged
from portproof.adapters.process.worker.stopwatch import Stopwatch
from portproof.conformance.bench import plan, workload_file
from portproof.conformance.bench.inputs import Inputs
from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError
from portproof.fixtures.case import Case
from portproof.fixtures.workloads import SHAPES, Workload

SMALL = {
    "seconds": 70,
    "hidden": 16,
    "text_rows": 50,
    "audio_rows": 20,
    "vocabulary": 300,
    "batch": 3,
    "image_tokens": 5,
    "tokens": 40,
}


EVERY = registry.workloads()
OPS = sorted({workload.op for workload in EVERY})


def small(op):
    """The op's smallest shape, cut down further if even that is large."""
    shape = min((w.shape for w in EVERY if w.op == op), key=lambda shape: shape.elements())
    if shape.elements() < 100_000:
        return shape
    names = {field.name for field in dataclasses.fields(shape)}
    cut = dataclasses.replace(shape, **{n: size for n, size in SMALL.items() if n in names})
    return shape if cut.objection() else cut


def test_every_op_with_a_shape_has_a_quick_workload():
    quick = {workload.op for workload in EVERY if workload.profile == "quick"}
    assert quick == set(SHAPES) & set(registry.names())
    assert len({workload.id for workload in EVERY}) == len(EVERY)


@pytest.mark.parametrize("op", OPS)
def test_a_shape_builds_the_same_valid_arguments_each_time(op):
    shape = small(op)
    assert shape.objection() is None
    case, again = (shape.build(np.random.default_rng(1)) for _ in range(2))
    found = registry.op(op)
    assert set(case) == set(found.parameters)
    np.testing.assert_equal(dict(case), dict(again))
    found.compare(case, found.read(found.reference(**case)))


@pytest.mark.parametrize("op", OPS)
def test_a_shape_varies_its_arguments_and_they_stay_valid(op):
    shape = small(op)
    inputs, found = Inputs(Workload("small", "", shape), 0), registry.op(op)
    binding = Binding(found.reference, device="cpu", tensors=False, symbol=None)
    staged = Staged(binding, copy.deepcopy(dict(inputs.case)), Stopwatch())
    assert inputs.varied
    for change in inputs.changes(5):
        staged.change(change)
        found.compare(Case(staged.given), found.read(staged.call()()))
    staged.change(inputs.undo())
    np.testing.assert_equal(staged.given, dict(inputs.case))


def test_a_size_with_few_neighbours_does_not_count_as_varied():
    shape = SHAPES["gemma3_image_tokens"]
    found = [Inputs(Workload("w", "", shape(n, n, 1)), 0).varied for n in (20, 1024)]
    assert found == [False, True]


def test_a_series_differs_only_along_its_axis():
    series = {}
    for workload in filter(lambda workload: workload.series, EVERY):
        rest = dataclasses.replace(workload.shape, **{workload.axis: 8})
        series.setdefault((workload.op, workload.series), set()).add(rest)
    assert len(series) >= 4
    assert all(len(shapes) == 1 for shapes in series.values())


def test_a_row_named_twice_is_counted_once_among_the_bytes_moved():
    shape = SHAPES["embed_codes"](frames=3, codebooks=1, hidden=8, text_rows=1, audio_rows=1)
    codes, rows, result = 2 * 3 * 8, 2 * 8 * 2, 3 * 8 * 2
    assert shape.bytes_moved(shape.build(np.random.default_rng(0))) == codes + rows + result


def selected(ops=(), patterns=(), profile="quick"):
    return [workload.id for workload in plan.select(EVERY, ops, patterns, profile)]


def test_selection():
    huge = "copy_beam_hypotheses.nvidia-wide"
    assert huge not in selected(patterns=["copy*"])
    assert huge in selected(patterns=["copy*"], profile="full")
    assert selected(patterns=[huge]) == selected(patterns=["nvidia-wide"]) == [huge]
    assert selected(["embed_codes"], ["prefill"]) == ["embed_codes.prefill"]


def test_a_glob_chooses_the_ops_that_have_workloads_and_demands_none():
    ops, named = plan.op_names(EVERY, ["emb*_code*", "beam_score"])
    assert (ops, named) == (["embed_codes", "beam_score"], ["beam_score"])
    with pytest.raises(UsageError, match="has workloads"):
        plan.op_names(EVERY, ["video_tok*"])


@pytest.mark.parametrize(
    ("ops", "patterns", "message"),
    [
        (["embed_code"], [], "did you mean 'embed_codes'"),
        ([], ["prefil"], "did you mean 'prefill'"),
        (["embed_codes", "gather_tree"], ["prefill"], "no workload of gather_tree"),
    ],
)
def test_a_selection_that_drops_something_is_refused(ops, patterns, message):
    with pytest.raises(UsageError, match=message):
        selected(ops, patterns)


def own(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "mes tâches.toml"
    path.write_bytes(text.encode(encoding))
    return [w for w in workload_file.with_own([path]) if w not in EVERY]


HEAD = '[[workload]]\nop = "embed_codes"\nname = "mine"\n'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_of_sizes_is_a_series(tmp_path, encoding):
    text = (HEAD + 'dtype = "float16"\nbatch = [16, 2]\n').replace("\n", "\r\n")
    found = own(tmp_path, text, encoding)
    assert [(w.name, w.size, w.shape.dtype) for w in found] == [
        ("mine-2", 2, "float16"),
        ("mine-16", 16, "float16"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"no \[\[workload\]\] table"),
        ("format = 2\n" + HEAD, "newer Portproof"),
        (HEAD.replace("workload", "workloads"), "did you mean 'workload'"),
        (HEAD.replace("op =", "Op ="), "no 'op'.*'Op'"),
        (HEAD.replace("embed_codes", "embed"), "unknown op"),
        (HEAD.replace("mine", "prefill"), "embed_codes.prefill already"),
        (HEAD.replace("mine", "a.b"), "letters, digits"),
        (HEAD + HEAD, "embed_codes.mine already"),
        (HEAD + "frame = 2", "workload 1: .*did you mean 'frames'"),
        (HEAD + "frames = 0", "whole number from 1"),
        (HEAD + "frames = true", "whole number"),
        (HEAD + 'frames = "2"', "whole number"),
        (HEAD + "frames = []", "must list"),
        (HEAD + "frames = [1]\nbatch = [1]", "both lists"),
        (HEAD + 'dtype = "bf16"', "unknown dtype"),
        (HEAD + "hidden = 1_000_000", "the limit is"),
        ('[[workload]]\nop="overlap_spans"\nname="x"\nchunk_samples=80_000', "must be under"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=f"mes tâches.toml.*{message}"):
        own(tmp_path, text)
