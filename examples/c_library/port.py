"""Checks a C library through ctypes: `portproof check examples/c_library/port.py`.

It builds steps.c as it starts. For a library of your own, load the one that your build made.
"""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

with tempfile.TemporaryDirectory() as _folder:
    _built, _source = Path(_folder, "steps.so"), Path(__file__).with_name("steps.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", _built, _source], check=True)
    _library = ctypes.CDLL(str(_built))

# ctypes refuses an array that is not packed, which the clause on strided inputs allows.
_INTS = np.ctypeslib.ndpointer(np.int32, flags="C_CONTIGUOUS")
_library.chunk_spans.argtypes = [ctypes.c_int64] * 3 + [ctypes.c_void_p]
_library.chunk_spans.restype = ctypes.c_int64
_library.backtrack_beams.argtypes = [_INTS] * 5 + [ctypes.c_int64] * 3


def chunk_spans(num_samples, chunk_samples, min_tail_samples):
    count = _library.chunk_spans(num_samples, chunk_samples, min_tail_samples, None)
    if count < 0:
        raise ValueError("the library refused the sizes")
    spans = np.empty((count, 2), np.int64)
    _library.chunk_spans(num_samples, chunk_samples, min_tail_samples, spans.ctypes.data)
    return spans


def backtrack_beams(step_ids, parent_ids, lengths, end_ids):
    requests, _, _ = step_ids.shape
    if parent_ids.shape != step_ids.shape or {lengths.shape, end_ids.shape} != {(requests,)}:
        raise ValueError("the arrays' shapes disagree")
    ids = np.empty(step_ids.shape, np.int32)
    if _library.backtrack_beams(step_ids, parent_ids, lengths, end_ids, ids, *ids.shape) < 0:
        raise ValueError("the library refused a length or a parent")
    return ids
