"""The `cuda` backend's entries, where the clauses' own cases do not reach."""

import functools

import numpy as np
import pytest

from portproof.adapters.cuda import ops
from portproof.adapters.cuda.emulator.library import recording
from portproof.conformance.discovery import registry
from portproof.fixtures import backtrack_beams as trees
from portproof.reference.backtrack_beams import backtrack_beams

WITH_ARRAYS = [entry.op for entry in ops.BACKEND.entries if entry.arrays == "device"]


def emulated(op):
    return functools.partial(getattr(ops, op), lambda: ops._kernels(op).call("cpu"))


def unlaunched(op, case):
    def begin():
        raise AssertionError("it went on to launch")

    if op == "embed_codes":
        return ops.prepare_embed_codes(begin, case["text_table"], case["audio_tables"])(
            case["codes"]
        )
    return getattr(ops, op)(begin, **case)


@pytest.mark.parametrize("op", sorted(set(WITH_ARRAYS) - {"chunk_spans", "salm_tokens"}))
def test_a_malformed_array_is_refused_before_any_launch(op):
    case = next(iter(registry.op(op).cases.fixed("quick")))
    for name, array in case.items():
        for spoilt in (array[None], array[..., :0], array.astype(np.float64), array.tolist()):
            with pytest.raises((ValueError, TypeError)):
                unlaunched(op, {**case, name: spoilt})


def test_a_refusal_gives_the_shape_that_the_others_imply():
    case = dict(trees._named("a tree", (2, 3, 4)), lengths=np.ones(3, np.int32))
    with pytest.raises(ValueError, match=r"lengths must be \[B\] = \[2\], not \[3\]"):
        unlaunched("backtrack_beams", case)


@pytest.mark.cuda
def test_more_maps_than_shared_memory_holds():
    case = trees._named("a tree", (1, 3, 259 * 256 + 1), ends=0, full=1)
    assert (emulated("backtrack_beams")(**case)() == backtrack_beams(**case)).all()


@pytest.mark.cuda
def test_the_chain_of_loads_does_not_grow_with_the_steps():
    chains = []
    for steps in (1024, 8192):
        with recording() as launches:
            emulated("backtrack_beams")(**trees._named("a tree", (1, 4, steps), ends=0, full=1))()
        assert launches[1].bytes_written >= 4 * 4 * steps
        chains.append(sum(one.global_chain + one.shared_chain for one in launches))
    assert 0 < chains[1] < 1.25 * chains[0] < 1024
