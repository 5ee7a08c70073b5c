"""The clauses of `qwen3_audio_tokens`."""

from portproof.conformance.authoring.clause import Call
from portproof.conformance.authoring.compare import require, same
from portproof.conformance.ops._token_counts import audio_op
from portproof.fixtures.case import Case
from portproof.fixtures.qwen3_audio_tokens import LENGTHS, PARTIAL_HOPS, TELLTALE, WORKLOADS
from portproof.reference.qwen3_audio_tokens import qwen3_audio_tokens
from portproof.reference.whisper_frames import HOP


def _padded(num_samples: int) -> int:
    return qwen3_audio_tokens(num_samples + -num_samples % HOP)


def _either_choice(case: Case, answer: int) -> None:
    if answer != _padded(**case):
        same(qwen3_audio_tokens(**case), answer)


op = audio_op(LENGTHS, compare=_either_choice, workloads=WORKLOADS)


@op.must("treats-partial-hops-alike", cases=PARTIAL_HOPS)
def treats_partial_hops_alike(call: Call, case: Case) -> None:
    """A last, partial hop is dropped from every clip, or padded in every clip."""
    pads = call(num_samples=TELLTALE) == _padded(TELLTALE)
    call.notes["choice"] = choice = f"{'pads' if pads else 'drops'} a partial hop"
    expected, actual = (_padded if pads else qwen3_audio_tokens)(**case), call(**case)
    require(
        actual == expected,
        f"the backend {choice} at {TELLTALE} samples, but not here",
        expected=expected,
        actual=actual,
    )
