"""The emulator finds each kind of fault, and blames no correct kernel."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from portproof.adapters import signals
from portproof.adapters.cuda import Kernels
from portproof.adapters.signals import CannotCheck, Fault

HERE = Path(__file__).parent / "kernels"
FAULTY, IDIOMS = Kernels(HERE / "faulty.cu"), Kernels(HERE / "idioms.cu")
NUMBERS = np.arange(128, dtype=np.int32)

FINDINGS = {
    "reads_past_the_end": r"thread 63 of block \(1, 0, 0\) reads 4 bytes out of bounds, "
    r"at byte 512 of in, which has 512 \(faulty.cu:6\)",
    "reads_before_the_start": "out of bounds, at byte -4 of in",
    "writes_far_away": "writes 4 bytes out of bounds, far from every buffer",
    "writes_an_input": "writes byte 0 of in, which is an input",
    "reads_its_output": "reads byte 0 of out, which is uninitialised",
    "misaligns_a_vector": "misaligned.*multiple of 16, and the address is 4 past",
    "misaligns_a_whole_vector": r"misaligned.*8 past one \(faulty.cu:12\)",
    "divides_by_zero": "divides an integer by zero",
    "asserts": "thread 36 .* fails the assertion",
    "traps": "calls __trap",
    "races_between_blocks": "another block gave another value",
    "copies_too_much": "reads 513 bytes out of bounds",
    "overruns_a_local_array": r"index 4 into 'int \[4\]'",
    "overruns_the_last_array_of_a_struct": r"index 4 into '(const )?int \[4\]'",
    "overruns_shared_memory": "at byte 252 of __shared__ tile, which has 252",
    "overruns_dynamic_shared_memory": "at byte 256 of dynamic shared memory",
    "never_clears_shared_memory": "__shared__ total, which is uninitialised",
    "trusts_the_last_blocks_shared_memory": r"block \(1, 0, 0\) .* kept, which is uninitialised",
    "lacks_a_barrier_after_a_write": "thread 1 .* reads .* thread 0 wrote with no barrier",
    "lacks_a_barrier_after_a_read": "thread 63 .* writes .* thread 0 read with no barrier",
    "syncs_only_the_warp": "thread 32 .* thread 0 wrote with no barrier",
    "diverges_at_a_barrier": "divergent barrier",
    "shuffles_in_a_branch": "waits for ever",
    "leaves_itself_out_of_the_mask": "thread 16 .* not in the mask 0x0000ffff",
}


def run(kernel, grid, block, *inputs, outputs, shared_bytes=0):
    call = IDIOMS.call("cpu")
    made = [call.output(*output) for output in outputs]
    call.launch(kernel, grid, block, *inputs, *made, shared_bytes=shared_bytes)
    return call.result(made)()


@pytest.mark.parametrize(
    "kernel", re.findall(r"^KERNEL\((\w+)", (HERE / "faulty.cu").read_text(), re.M)
)
def test_a_fault_is_named(kernel):
    call = FAULTY.call(NUMBERS)
    with pytest.raises(Fault, match=FINDINGS[kernel]) as caught:
        call.launch(kernel, 2, 64, NUMBERS, call.output(128, "int32"), shared_bytes=256)
    assert not caught.value.fatal


def races(kernel, *arguments):
    with signals.noting_races() as found:
        (out,) = run(kernel, 1, 64, *arguments, outputs=[(64, "int32")])
    return out, found


@pytest.mark.parametrize("writer", [0, 63])
def test_a_kernel_goes_on_behind_a_race(writer):
    out, (race,) = races("store_again", writer, 8, 8)
    assert (out[0], out[63], race.harmless) == (8 if writer == 0 else 7, 8, False)


@pytest.mark.parametrize("writer", [0, 63])
def test_a_store_of_the_value_that_is_there_is_harmless(writer):
    out, (race,) = races("store_again", writer, 7, 7)
    assert (set(out), race.harmless) == ({7}, True)
    with pytest.warns(RuntimeWarning, match=r"value that was already there \(idioms.cu:\d+"):
        run("store_again", 1, 64, writer, 7, 7, outputs=[(64, "int32")])


@pytest.mark.parametrize("writer", [0, 63])
def test_a_value_that_is_changed_and_put_back_is_a_race(writer):
    assert [race.harmless for race in races("store_again", writer, 8, 7)[1]] == [False]


def test_a_launch_is_labelled_emulated():
    signals.take_places()
    run("reverse", 1, 128, NUMBERS, outputs=[(128, "int32")], shared_bytes=512)
    assert signals.take_places() == {"emulated"}


def test_a_fault_leaves_nothing_behind():
    with pytest.raises(Fault):
        run("reverse", 1, 128, NUMBERS, outputs=[(128, "int32")], shared_bytes=508)
    (out,) = run("reverse", 1, 128, NUMBERS, outputs=[(128, "int32")], shared_bytes=512)
    assert out.tolist() == NUMBERS[::-1].tolist()


def test_blocks_may_hand_over_through_a_fence():
    call = IDIOMS.call("cpu")
    partial, finished, total = (call.output(n, "int32") for n in (5, 1, 1))
    finished[:] = 0
    call.launch(
        "sum_in_one_launch", 5, 128, np.arange(640, dtype=np.int32), partial, finished, total
    )
    assert call.result(total)()[0] == sum(range(640))


def test_a_second_launch_reads_what_the_first_wrote():
    call = IDIOMS.call("cpu")
    poison_alike = np.full(128, 0xA5A5A5A5, np.uint32).view(np.int32)
    once, twice = call.output(128, "int32"), call.output(128, "int32")
    call.launch("reverse", 1, 128, poison_alike, once, shared_bytes=512)
    call.launch("reverse", 1, 128, once, twice, shared_bytes=512)
    assert (call.result(twice)() == poison_alike).all()


def test_threads_may_exit_early_and_store_one_value_together():
    assert run("agree_on_a_flag", 4, 64, outputs=[(4, "int32")])[0].tolist() == [2, 3, 5, 7]


def test_a_thread_may_spin_on_an_atomic():
    assert run("wait_for_a_later_warp", 1, 64, outputs=[(1, "int32")])[0].tolist() == [8]


def test_warp_primitives():
    (out,) = run("exchange", 1, 32, outputs=[((32, 12), "int64")])
    assert out.tolist() == [
        [
            lane // 8 * 8 + 3,
            lane - 2 if lane % 16 >= 2 else lane,
            (lane + 3 if lane < 29 else lane) << 40,
            lane ^ 5,
            0x49249249,
            2,
            0xFF << lane // 8 * 8,
            sum(range(16) if lane < 16 else range(16, 32)),
            -27,
            *(5, 0, 1),
        ]
        for lane in range(32)
    ]


def test_warps_are_made_from_three_dimensions():
    (out,) = run("number_threads", (2, 3, 2), (4, 8, 3), outputs=[((12, 96), "int32")])
    assert (out == np.arange(96) // 32 * 32).all()


def same_floats(ours, theirs):
    ours, theirs = ours.astype(np.float32), theirs.astype(np.float32)
    return (
        (ours.view(np.int32) == theirs.view(np.int32)) | np.isnan(ours) & np.isnan(theirs)
    ).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_16_bit_float_widens_as_numpy_has_it():
    bits = np.arange(2**16, dtype=np.uint16)
    halves, bfloats = bits.view(np.float16), bits.view(ml_dtypes.bfloat16)
    (out,) = run("widen", 256, 256, halves, bfloats, outputs=[((2**16, 2), "float32")])
    assert same_floats(out[:, 0], halves)
    assert same_floats(out[:, 1], bfloats)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_narrowing_rounds_every_tie_and_its_neighbours_as_numpy_does():
    ties = np.arange(2**20, dtype=np.uint32) << 12
    floats = np.concatenate([ties - 1, ties, ties + 1]).view(np.float32)
    outputs = [(len(floats), "float16"), (len(floats), "bfloat16")]
    for out in run("narrow", len(floats) // 256, 256, floats, outputs=outputs):
        assert same_floats(out, floats.astype(out.dtype))


def test_16_bit_sums_round_at_each_step():
    a, b = np.array([[256, 1], [1, 1]], ml_dtypes.bfloat16)
    assert run("add_pairs", 1, 1, a, b, outputs=[(2, a.dtype)])[0].tolist() == [256, 3]


def test_arithmetic_built_ins():
    call = IDIOMS.call("cpu")
    call.launch("arithmetic", 1, 1, out := call.output(12, "float64"), 3)
    assert out.tolist() == [2.5, 7, 1, 0x88115544, 0xC0000000, 20530, 6, 2, 2**31 - 1, 3, 0.5, 125]


def begin(folder, body, head=""):
    path = folder / "my kérnel.cu"
    text = f'{head}\nextern "C" __global__ void k(int* out) {{\n{body}\n}}\n'
    path.write_text(text, "utf-8-sig", newline="\r\n")
    return Kernels(path).call("cpu")


def test_a_kernel_may_have_another_path_for_the_emulator(tmp_path):
    body = '#ifdef PORTPROOF_EMULATED\n*out = 7; // asm\n#else\nasm("trap;");\n#endif'
    call = begin(tmp_path, body)
    call.launch("k", 1, 1, out := call.output(1, "int32"))
    assert out[0] == 7


def test_a_mistake_shows_the_compilers_message(tmp_path):
    with pytest.raises(CannotCheck, match=r"(?s)does not compile.*cu:3:\d+: error: 'outt' was not"):
        begin(tmp_path, "*outt = 1;", "__device__ int unused() { return __activemask(); }")
