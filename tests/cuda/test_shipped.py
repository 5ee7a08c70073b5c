"""Kernels as they ship, emulated: templates, structs, headers, CUB, groups and host functions."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, check

from portproof.adapters.cuda import Kernels
from portproof.adapters.cuda._source import Source
from portproof.adapters.signals import CannotCheck, Fault

pytestmark = pytest.mark.cuda

HERE = Path(__file__).parent / "kernels"
SHIPPED = Kernels(HERE / "shipped.cu", include=HERE / "include", defines={"OFFSET": 7})
HOSTS = Kernels(HERE / "hosts.cu")
NUMBERS = np.random.default_rng(0).integers(-50, 50, 192, np.int32)
ENGINE = ROOT / "examples" / "cuda_engine"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_a_template_is_launched_by_its_name():
    call = SHIPPED.call("cpu")
    call.launch("engine::walk<float, OFFSET>", 1, 3, out := call.output(3, "float32"), 0.5)
    assert call.result(out)().tolist() == [7, 7.5, 8]
    with pytest.raises(Fault, match="__launch_bounds__ allow 7 threads, not 8"):
        call.launch("engine::walk<float, OFFSET>", 1, 8, out, 0.5)


def describe(**changes):
    call = SHIPPED.call("cpu")
    out = call.output(9, "float64")
    params = {"flag": True, "in": NUMBERS, "out": out, "range": {"count": 2**40}, "weights": [0.5]}
    call.launch("engine::describe", 1, 9, -1, {**params, **changes}, -2)
    return call.result(out)().tolist()


def test_a_struct_takes_the_fields_given_and_keeps_its_defaults():
    assert describe() == [-1, 1, NUMBERS[1], 2**40, 0.5, 30, 1, 1, -2]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"in": NUMBERS[:1]}, Fault, "out of bounds, at byte 4 of params.in, which has 4"),
        ({"flag": 0.5}, Fault, "flag of argument 2 is 0.5, but must be a bool"),
        ({"range": {"count": 2**63}}, OverflowError, "range.count of argument 2 .* int64"),
        ({"weights": [1.0] * 4}, Fault, r"weights is no array with room for weights\[3\]"),
        ({"rnage": 1}, CannotCheck, "has no member named 'rnage'"),
    ],
)
def test_a_field_that_does_not_fit_is_named(changes, error, message):
    with pytest.raises(error, match=message):
        describe(**changes)


def test_an_unmangled_kernel_takes_a_struct_only_as_a_dict():
    call = SHIPPED.call("cpu")
    call.launch("count_of", 1, 1, {"count": 5}, out := call.output(1, "int64"))
    assert out[0] == 6
    with pytest.raises(CannotCheck, match=r"argument 1 of count_of is a struct .* Give a dict"):
        call.launch("count_of", 1, 1, 5, out)


def rows(kernel, grid, block):
    call = SHIPPED.call("cpu")
    call.launch(kernel, grid, block, NUMBERS, out := call.output((grid * block, 16), "int32"))
    return call.result(out)().T


@pytest.mark.parametrize("threads", [96, 41])
def test_cubs_block_reductions_and_scans(threads):
    got, mine, items = rows(f"engine::blocks<{threads}>", 1, threads), NUMBERS[:threads], NUMBERS
    items = items[: 2 * threads]
    assert got[:4, 0].tolist() == [mine.sum(), mine[:37].max(), items.sum(), mine.argmax()]
    assert got[0, 1] != mine.sum()  # As on a GPU, the first thread alone has it.
    sums, item_sums = mine.cumsum(), items.cumsum()
    expected = [
        *(sums, sums - mine, mine.sum()),
        *(np.maximum.accumulate([3, *mine[:-1]]), np.minimum.accumulate(mine)),
        *(1000 + sums - mine, 1000 + mine.sum() + sums, items.sum()),
        *(*(item_sums - items).reshape(-1, 2).T, *item_sums.reshape(-1, 2).T),
    ]
    assert got[4:].tolist() == np.array(np.broadcast_arrays(*expected)).tolist()


def test_cubs_warp_collectives_and_cooperative_groups():
    got, mine = rows("engine::tiles", 2, 64).reshape(16, 16, 8), NUMBERS[:128].reshape(16, 8)
    assert got[:2, :, 0].tolist() == [mine.sum(1).tolist(), mine[:, :3].min(1).tolist()]
    lane, tile, sums = np.arange(8), np.arange(16)[:, None], mine.cumsum(1)
    expected = [
        *(sums - mine, sums[:, -1:], mine.max(1)[:, None], sums, sums - mine, mine[:, 2:3]),
        *(mine[:, [0, 1, 2, 0, 1, 2, 3, 4]], mine[:, [3, 4, 5, 6, 7, 5, 6, 7]], mine[:, lane ^ 5]),
        ((mine > 0) << lane).sum(1)[:, None],
        ((mine > 40).any(1) + 2 * (mine > -40).all(1))[:, None],
        *(tile % 8 * 100 + 8, (tile % 8 * 8 + lane) * 100 + lane % 4, tile // 8 * 100 + 64),
    ]
    assert got[2:].tolist() == np.array(np.broadcast_arrays(*expected)).tolist()


def test_cubs_storage_is_not_free_until_a_barrier():
    call = SHIPPED.call("cpu")
    with pytest.raises(Fault, match=r"__shared__ storage, .* no barrier between.*shipped.cu"):
        call.launch("engine::reduces_twice", 1, 64, NUMBERS, call.output(2, "int32"))


def test_a_host_function_makes_its_own_launches():
    call = HOSTS.call("cpu")
    out = call.output(40, "int32")
    assert call.host("engine::chain", NUMBERS, out, 40, call.stream) == 3
    assert call.result(out)().tolist() == (NUMBERS[39::-1] + 3).tolist()
    with pytest.raises(ValueError, match="engine::chain threw: too many: 65"):
        call.host("engine::chain", NUMBERS, out, 65, call.stream)
    assert call.host("engine::copy", NUMBERS, out, 40) == 0
    assert out.tolist() == NUMBERS[:40].tolist()
    with pytest.raises(ValueError, match="returned cudaErrorInvalidValue"):
        call.host("engine::copy", NUMBERS, out, -1)


HOST_FAULTS = [
    r"^engine::faulty: add: thread 64 .* writes 4 bytes out of bounds, at byte 256 of out.*\.cu:14",
    r"add: it cannot be launched: its grid is \(0, 1, 1\)",
    r"its block is \(64, 32, 1\)",
    "mirror: it cannot be launched: its __launch_bounds__ allow 64 threads, not 128",
    "it asks for 100000 bytes of shared memory",
    "at byte 128 of dynamic shared memory",
    "host code reads byte 4 of in, which is device memory",
    "cudaMemset writes 260 bytes out of bounds, at byte 0 of out, which has 256",
    "cudaMemset writes in, which is an input",
    "cudaMemcpy takes in for host memory",
    "reads 4 bytes out of bounds",
    "cudaFree is given memory that cudaMalloc did not give",
]


@pytest.mark.parametrize("fault", range(len(HOST_FAULTS)))
def test_a_host_functions_fault_is_named(fault):
    call = HOSTS.call("cpu")
    with pytest.raises(Fault, match=HOST_FAULTS[fault]):
        call.host("engine::faulty", NUMBERS, call.output(64, "int32"), fault)


def written(folder, text, **options):
    (folder / "k.cu").write_text(text)
    return Kernels(folder / "k.cu", **options).call("cpu")


def test_a_name_that_cannot_be_run_is_no_verdict(tmp_path):
    call = written(tmp_path, "template <int N> __global__ void k() {}\nvoid h() {}")
    with pytest.raises(CannotCheck, match=r"(?s)k<int> cannot be run: k\.cu does not compile"):
        call.launch("k<int>", 1, 1)
    with pytest.raises(CannotCheck, match=r"is a __global__ function, so it is for call\.launch"):
        call.host("k<1>")
    with pytest.raises(CannotCheck, match=r"is no __global__ function, so it is for call\.host"):
        call.launch("h", 1, 1)


def test_two_builds_do_not_pass_for_sharing_a_variable(tmp_path):
    text = "__device__ int kept;\ntemplate <int N> __global__ void k(int* o) { *o = kept += N; }"
    call = written(tmp_path, text)
    call.launch("k<1>", 1, 1, out := call.output(1, "int32"))
    with pytest.raises(CannotCheck, match="cannot share the device variable kept"):
        call.launch("k<2>", 1, 1, out)


def test_what_counts_as_a_variable_that_may_change(tmp_path):
    text = """
        #define BOTH __host__ __device__
        int host_only = 1;
        __constant__ int table[2] = {1, 2};  // __device__ int commented;
        __device__ const int fixed = 3;
        struct S { __device__ S& operator=(S); __device__ int operator[](int); };
        __device__ int function(int a = 1);
        static __device__ unsigned counter = 0;
    """
    (path := tmp_path / "k.cu").write_text(text)
    assert Source(path).variables() == ["counter"]
    path.write_text(text + "void f() { cudaMemcpyToSymbol(table, 0, 0); }")
    assert Source(path).variables() == ["table", "counter"]


def test_a_missing_include_folder_is_named(tmp_path):
    with pytest.raises(CannotCheck, match=r"there is no include folder .*absent"):
        written(tmp_path, "", include=[tmp_path / "absent"])


def test_the_example_passes(tmp_path):
    ran = check(ENGINE / "port.py", "--strict", cwd=tmp_path, env=NO_GPU)
    assert ran.code == 0, ran.text
    assert ran.row("backtrack_beams.matches-reference")["ran_on"] == "emulated"


@pytest.mark.parametrize(
    ("text", "planted", "says"),
    [
        ("block.sync();  // The slots are known.", "", "barrier"),
        ("block.sync();  // The slots are free.", "", "barrier"),
        ("block.sync();  // The first end id is known.", "", "barrier"),
        ("shape.requests * shape.width)", "max(shape.requests * shape.width - 1, 1))", ""),
    ],
)
def test_the_example_fails_with_a_defect(tmp_path, text, planted, says):
    source = shutil.copytree(ENGINE, tmp_path / "port") / "backtrack.cu"
    assert source.read_text().count(text) == 1
    source.write_text(source.read_text().replace(text, planted))
    clause = "backtrack_beams.matches-reference"
    flags = "--clause", clause, "--no-shrink"
    ran = check(source.with_name("port.py"), *flags, cwd=tmp_path, env=NO_GPU)
    assert ran.code == 1, ran.text
    failure = ran.row(clause)["failure"]
    assert says in failure["message"] if says else failure["kind"] == "wrong"


def test_the_torch_extension_is_not_checked_without_a_gpu(tmp_path):
    ran = check(ROOT / "examples" / "torch_extension" / "port.py", cwd=tmp_path, env=NO_GPU)
    assert (ran.code, ran.with_verdict("pass")) == (3, [])
    assert "needs a GPU" in ran.text
