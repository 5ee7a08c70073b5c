"""What the emulator lacks stops only a call that reaches it, and is then named with its line."""

import re
from pathlib import Path

import pytest

from portproof.adapters.cuda import Kernels
from portproof.adapters.signals import CannotCheck

pytestmark = pytest.mark.cuda

FILE = Path(__file__).parent / "kernels" / "lacking.cu"
LACKING = Kernels(FILE)
FEATURES = [
    (int(found[1]), found[2], number)
    for number, line in enumerate(FILE.read_text().splitlines(), 1)
    if (found := re.search(r"// (\d+) (.*)", line))
]


def reach(which):
    call = LACKING.call("cpu")
    out = call.output(1, "int32")
    call.launch("device", 1, 1, which * (which < 16), out)
    return out[0], call.host("host", which, out)


def test_the_code_around_what_is_lacking_runs():
    assert reach(0) == (8, 7)


@pytest.mark.parametrize(("which", "name", "line"), FEATURES)
def test_what_is_reached_is_named(which, name, line):
    for _ in range(2):
        with pytest.raises(CannotCheck, match=rf"{re.escape(name)} \(lacking.cu:{line}\b"):
            reach(which)


def test_a_kernel_for_clusters_is_refused():
    with pytest.raises(CannotCheck, match="lacks: thread block clusters"):
        LACKING.call("cpu").launch("clustered", 2, 1)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("int made(); int kept = made();", r"calls made\(\) .* does not define"),
        (
            'extern int size; extern "C" __global__ void k(int* o) { *o = size; }',
            "reference to `size'",
        ),
        (
            "#include <cub/cub.cuh>\nusing Sort = cub::BlockRadixSort<int, 32, 1>;",
            "lacks: cub::Block",
        ),
        ('#include "cuda_utils/mine.h"', "mine.h: No such file"),
        ("__managed__ int count;", "lacks: __managed__"),
    ],
)
def test_what_cannot_be_set_aside_stops_the_file(tmp_path, text, says):
    (tmp_path / "k.cu").write_text(text)
    with pytest.raises(CannotCheck, match=says):
        Kernels(tmp_path / "k.cu").call("cpu")
