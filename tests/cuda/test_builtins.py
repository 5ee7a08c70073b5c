"""PTX, 16-bit intrinsics and cuRAND give the right values: emulated, and on any GPU."""

import ctypes
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from portproof.adapters.cuda import Kernels
from portproof.adapters.process.protocol.devices import choose_device

pytestmark = pytest.mark.cuda

HERE = Path(__file__).parent / "kernels"
BUILTINS = Kernels(HERE / "builtins.cu")
ROWS = 2048
on_each_device = pytest.mark.parametrize("device", sorted({"cpu", choose_device("auto", True)[0]}))


def run(device, kernel, *inputs, columns, dtype):
    call = BUILTINS.call(device)
    out = call.output((len(inputs[0]), columns), dtype)
    sizes = [columns] * (kernel != "draws")
    call.launch(kernel, len(out) // 64, 64, *(a.view(np.uint8) for a in inputs), out, *sizes)
    out = call.result(out)()
    return out if device == "cpu" else out.cpu().numpy()


def from_bits(bit, width):
    return sum(bit(i) << i for i in range(width))


def extract(a, start, length, width, signed):
    sign = a >> min(start + length - 1, width - 1) & 1 if signed and length else 0
    return from_bits(
        lambda i: a >> start + i & 1 if i < min(length, width - start) else sign, width
    )


def insert(a, b, start, length, width):
    return from_bits(
        lambda i: (a >> i - start if start <= i < start + length else b >> i) & 1, width
    )


def signed(a, width):
    return a - (a >> width - 1 << width)


def top(a):
    return (~a if a < 0 else a).bit_length() - 1


def permuted(both, picks):
    chosen = [(both >> 8 * (picks >> 4 * i & 7) & 255, picks >> 4 * i & 8) for i in range(4)]
    return int.from_bytes(bytes(255 * (b >> 7) if sign else b for b, sign in chosen), "little")


def bit_operations(lane, x, y, c, d):
    a, b = x % 2**32, y % 2**32
    both, high = b << 32 | a, top(signed(a, 32))
    narrow = [
        *(x.bit_count(), 32 - a.bit_length(), top(a), top(signed(x, 64))),
        *(high if high < 0 else 31 - high, permuted(both, x >> 32), (a & b) ^ c),
        *(both << c % 32 >> 32, both >> min(c, 32), a << c, signed(a, 32) >> c),
        *(int(np.float32(c).view(np.uint32)), (2 << lane) - 1, b ^ ~(a & 0xFF00)),
    ]
    return [
        *(extract(v, c, d, width, sign) for v, width in ((a, 32), (x, 64)) for sign in (0, 1)),
        *(insert(a, b, c, d, 32), insert(x, y, c, d, 64)),
        *(int(f"{a:032b}"[::-1], 2), int(f"{x:064b}"[::-1], 2)),
        *(value % 2**32 for value in narrow),
    ]


@on_each_device
def test_ptx_on_bits(device):
    random = np.random.default_rng(0)
    rows = random.integers(0, 2**64, (ROWS, 4), np.uint64)
    rows[::3, 0] >>= random.integers(0, 64, len(rows[::3]), np.uint64)
    rows[:64, 0] = np.array([0, 1, 2**64 - 1, 2**31] * 16, np.uint64)
    rows[:, 2:] = random.choice([*range(70), 128, 255], (ROWS, 2))
    got = run(device, "bits", rows, columns=22, dtype="int64").view(np.uint64)
    expected = [bit_operations(at % 32, *row) for at, row in enumerate(rows.tolist())]
    np.testing.assert_array_equal(got, np.array(expected, np.uint64))


@on_each_device
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("kernel", "dtype"), [("halfs", np.float16), ("bfloat16s", ml_dtypes.bfloat16)]
)
def test_16_bit_intrinsics(device, kernel, dtype):
    random = np.random.default_rng(0)
    rows = random.integers(0, 2**16, (ROWS, 4), np.uint16).view(dtype)
    rows[:1024] = random.choice([0, 0.5, 1.5, -2.5, 0.3, np.inf, -np.inf, np.nan], (1024, 4))
    wide = (random.normal(size=ROWS) * 10.0 ** random.integers(-9, 7, ROWS)).astype(np.float32)
    a, b = rows[:, 1].astype(float) * 1, rows[:, 3].astype(float) * 1  # No NaN signals.
    every = np.arange(2**16, dtype=np.uint16).view(dtype).astype(float)
    every = np.unique(every[~np.isnan(every)])
    down, up = every[np.searchsorted(every, wide, "right") - 1], every[np.searchsorted(every, wide)]
    expected = [
        *(abs(a), -a, np.fmax(a, b), np.fmin(a, b), np.maximum(a, b)),
        *(np.nan_to_num(np.clip(a + b, 0, 1)).astype(dtype), (a * b).astype(dtype)),
        *(a < b, ~(a < b), (a < b) | (a > b), np.floor(a), np.rint(a), a),
        np.isposinf(a) * 1 - np.isneginf(a),
        np.clip(np.nan_to_num(np.floor(a)), -(2**15), 2**15 - 1),
        *(down, up, np.where(wide < 0, up, down)),
    ]
    got = run(device, kernel, rows, wide, columns=len(expected), dtype="float32")
    np.testing.assert_array_equal(got, np.array([e.astype(np.float32) for e in expected]).T)


@pytest.fixture(scope="module")
def curand(tmp_path_factory):
    """draws.cuh on the host, with the headers of NVIDIA's wheels or toolkit."""
    library = tmp_path_factory.mktemp("curand") / "draws.so"
    roots = [*(Path(entry, "nvidia/cu13") for entry in sys.path), Path("/usr/local/cuda")]
    folders = [f"-I{root}/include/{inner}" for root in roots for inner in ("", "cccl")]
    text = f"""
        #define QUALIFIERS static inline
        #include <cuda_runtime.h>
        #include <curand_kernel.h>
        #include "{HERE}/draws.cuh"
        extern "C" void draws(unsigned long long* in, double* out) {{ draw_from_both(in, out); }}
    """
    command = ["g++", "-w", "-shared", "-fPIC", *folders, "-x", "c++", "-", "-o", library]
    subprocess.run(command, input=text.encode(), check=True)
    return ctypes.CDLL(str(library))


@on_each_device
def test_curand_gives_its_own_sequences(device, curand):
    rows = np.random.default_rng(0).integers(0, 2**64, (64, 3), np.uint64)
    rows[:32] %= np.array([5, 3, 9], np.uint64)
    expected = np.empty((64, 2, 12))
    for row, out in zip(rows, expected, strict=True):
        curand.draws(row.ctypes, out.ctypes)
    got = run(device, "draws", rows, columns=24, dtype="float64").reshape(expected.shape)
    np.testing.assert_array_equal(got[..., :9], expected[..., :9])
    np.testing.assert_allclose(got[..., 9:], expected[..., 9:], atol=1e-5)
