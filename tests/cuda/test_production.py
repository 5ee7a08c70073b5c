"""A kernel file with an engine's baggage is checked unchanged, and its defects are still found."""

import ctypes
import shutil
import sys
from pathlib import Path

import pytest
from helpers import check

from portproof.adapters.cuda import _nvcc
from portproof.adapters.cuda._probe import Wanted
from portproof.adapters.cuda._source import Source

pytestmark = pytest.mark.cuda

FOLDER = Path(__file__).parent / "kernels" / "production"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_it_passes_unchanged_with_one_warning(tmp_path):
    ran = check(FOLDER / "port.py", cwd=tmp_path, env=NO_GPU)
    assert ran.code == 0, ran.text
    assert ran.row("matches-reference")["ran_on"] == "emulated"
    (race,) = failures(ran, "warn")
    assert "the value that was already there (accept.cu:" in race["message"]


def test_nvcc_builds_it_too_and_a_call_of_an_undefined_function_is_named(tmp_path):
    # cuBLAS's wheel is too large to install for one header.
    (tmp_path / "cublasLt.h").write_text(
        "typedef struct Context* cublasLtHandle_t; enum cublasStatus_t { CUBLAS_STATUS_SUCCESS };"
    )
    text = '#include "accept.cu"\nvoid log0() { engine::logLaunch("", 0); }'
    (tmp_path / "both.cu").write_text(text)
    for header in (h for at in sys.path for h in Path(at).glob("nvidia/cu13/include/curand*.h")):
        shutil.copy(header, tmp_path)
    source = Source(tmp_path / "both.cu", (FOLDER,))
    entry = ctypes.CDLL(str(_nvcc.library(source, "sm_90", Wanted("log0", True)))).portproof_entry
    entry.restype = ctypes.c_char_p
    assert entry(None, None) == _nvcc.UNDEFINED + b"engine::logLaunch(char const*, int)"


def changed(folder, removed):
    source = shutil.copytree(FOLDER, folder / "port") / "accept.cu"
    assert source.read_text().count(removed) == 1
    source.write_text(source.read_text().replace(removed, ""))
    return check(source.with_name("port.py"), "--no-shrink", cwd=folder, env=NO_GPU)


def failures(ran, verdict):
    return [row["failure"] for row in ran.rows if row["verdict"] == verdict]


def test_it_fails_once_with_a_barrier_removed(tmp_path):
    ran = changed(tmp_path, "__syncthreads();  // The length has its first value.")
    assert ran.code == 1, ran.text
    (race,) = failures(ran, "fail")
    assert "with no barrier between" in race["message"]
