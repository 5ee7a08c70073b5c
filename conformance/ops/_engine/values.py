"""The clauses of `image_values`, `video_values` and `audio_values`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.huggingface import Modality, chats
from portproof.adapters.huggingface.chats import Part
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, same_shape
from portproof.conformance.ops._engine import GROUP, decoding, own_files, pictures
from portproof.conformance.ops._engine.checkpoint import (
    Checkpoint,
    Shown,
    Unanswered,
    Values,
    located,
)
from portproof.conformance.ops._engine.conventions import by_any, noting_gaps
from portproof.fixtures import media, media_cases
from portproof.fixtures.case import Case, Cases, Profile

Array = NDArray[Any]


class Levels(NamedTuple):
    """How many grey levels, of 255, any value may be off by, and all of them on average."""

    largest: float
    mean: float


#: A resize in 8 bits rounds after each of two passes, and the second amplifies the first's error by
#: up to 1.6. Two such resizes differ by 2.6 at most and 0.46 on average. Some processors resize
#: twice, and fixed-point weights add a little.
RESIZED = Levels(5.0, 0.6)
#: Decoders of JPEG and H.264 round their transforms and their colours, each in its own way.
DECODED = Levels(10.0, 1.6)
#: Resizing one colour rounds nothing.
FLAT = Levels(0.1, 0.1)
#: A reference in bfloat16 is itself off by up to half a level from rescaling, and a quarter from
#: normalising. A backend that is more exact is not blamed for that.
_COARSE = 0.75
#: A float32 FFT is off by 2^-24 of a frame's peak for each of its steps, and the clips' quietest
#: bins are some thousand times weaker than that. This is in units of the features' own spread.
FEATURES = 2.0**-10
#: A resampled clip may be off by this many times the spread of right resamplers, within this
#: many bins and frames.
_TIMES_THE_SPREAD, _NEIGHBOURS = 3, 3
#: A row that passes says how far off it was, if that is more than this share of the bound.
_WORTH_A_NOTE = 0.25
_EPSILONS = {"bfloat16": 2.0**-8, "float16": 2.0**-11}
_SENTENCES = {
    "matches-reference": "The values match the Hugging Face processor's, up to rounding.",
    "normalises-exactly": "A picture of one colour, which no resize changes, gets exact values.",
    "reads-any-picture": """The values match for a JPEG, a picture with an EXIF rotation, and one
        that is grey, paletted, CMYK or transparent.""",
    "at-any-rate": "The values match the Hugging Face processor's at other frame rates too.",
    "mixes-channels": "A stereo clip is mixed to one channel.",
    "resamples": "A clip at another rate is resampled, with no aliasing.",
}


def values_op(
    checkpoint: Checkpoint, modality: Modality, template: Callable[..., Any] | None = None
) -> Op:
    """`template` gives the op its specification."""

    def read(path: str, reading: str = "") -> Array:
        if media.is_name(path):
            return checkpoint.values({"type": modality, "path": path}, reading).array
        with own_files.prepared({"type": modality, "path": path}) as file:
            return file.values(checkpoint, reading).array

    def reference(path: str) -> Array:
        return read(path)

    def bounds(case: Case) -> Any:
        part = {"type": modality, "path": case["path"]}
        expected = checkpoint.values(part).array
        return _bound(checkpoint, part, "", expected)

    def fixed(make: media_cases.Maker, profile: Profile) -> Iterable[Case]:
        return make(checkpoint.settings.get(modality, {}), profile)

    @noting_gaps
    def check(call: Call, case: Case) -> None:
        how = compare if media.is_name(case["path"]) else _compare_own_file
        how(checkpoint, call, {"type": modality, "path": case["path"]})

    reference.__name__, reference.__doc__ = f"{modality}_values", template and template.__doc__
    makers = media_cases.BY_CLAUSE[modality].items()
    cases = {id: Cases(functools.partial(fixed, make)) for id, make in makers}
    own = cases["matches-reference"]
    how: Any = {"bounds": bounds, "inputs_clause": "matches-reference"}
    op = Op(reference, group=GROUP, cases=own, read=results.array, **how)
    op.exact = False
    if modality == "video":
        op.largest = functools.partial(read, reading=decoding.EVERY_FRAME)
    for id, each in cases.items():
        check.__doc__ = _SENTENCES[id]
        op.must(id, cases=each)(check)
    return op


def compare(checkpoint: Checkpoint, call: Call, part: Part) -> Shown:
    try:
        own = checkpoint.values(part)
    except Unanswered:
        checkpoint.values(checkpoint.chats.item(part["type"]))  # It must answer that one.
        raise
    actual = call(**located({"path": part["path"]}))
    readings = checkpoint.readings(chats.alone(part))

    def check(reading: str) -> Shown:
        expected = own if reading == readings[0] else checkpoint.values(part, reading)
        return _within(checkpoint, call, part, reading, expected, actual)

    return by_any(call, readings, check)


def _compare_own_file(checkpoint: Checkpoint, call: Call, part: Part) -> Shown:
    with own_files.prepared(part) as file:
        expected = functools.cache(functools.partial(file.values, checkpoint))
        expected("")  # A backend may refuse what the processor refuses.
        actual, readings = call(path=file.sent), decoding.readings(file.part) or [""]

        def check(reading: str) -> Shown:
            right = expected("" if reading == readings[0] else reading)
            return _within(checkpoint, call, file.part, reading, right, actual)

        return by_any(call, readings, check)


def _within(
    checkpoint: Checkpoint, call: Call, part: Part, reading: str, right: Values, given: Array
) -> Shown:
    kind, expected = part["type"], right.array
    actual = _laid_out(right, given.astype(np.float32), padded=kind == "audio")
    rounding = _EPSILONS.get(given.dtype.name, 0) * np.abs(expected)
    error = np.where(expected == actual, 0, np.abs(actual - expected))
    error = np.maximum(np.nan_to_num(error, nan=np.inf, posinf=np.inf) - rounding, 0)
    excess = error / _bound(checkpoint, part, reading, expected)
    if is_own := not media.is_name(part["path"]):
        beyond = excess > 1
        if beyond.mean() <= own_files.OUTLIERS and np.isfinite(actual).all():
            error[beyond] = excess[beyond] = 0
    worst = np.unravel_index(excess.argmax(), excess.shape)
    if kind == "audio":
        share, allowed = excess[worst], error[worst] / (excess[worst] or 1)
        words = f"by {error[worst]:.2g}, where {allowed:.2g} is allowed"
    else:
        level, allowed = checkpoint.level(kind), _levels(part)
        allowed = Levels(*(bound + _COARSE * right.coarse for bound in allowed))
        seen = Levels(error.max() / level, error.mean() / level)
        share = max(seen.largest / allowed.largest, seen.mean / allowed.mean)
        words = (
            f"by up to {seen.largest:.3g} grey levels and {seen.mean:.2g} on average, where "
            f"{allowed.largest:g} and {allowed.mean:g} are allowed"
        )
    if share <= 1:
        if share > call.memo.get("share", _WORTH_A_NOTE):
            call.memo["share"], call.notes["values"] = share, f"its values are off {words}"
        return Shown(reading, expected, actual)
    at = f"values{list(map(int, worst))}"
    violation = Violation(
        f"the {kind}'s values are off {words}",
        at=at,
        expected=expected[worst],
        actual=actual[worst],
    )
    violation.distance = float(error.mean())
    if not is_own:  # A report is published, and a user's own file may be private.
        violation.draw = lambda: pictures.drawn(checkpoint, part, reading, right, actual)
    raise violation


def _levels(part: Part) -> Levels:
    name = Path(part["path"]).name if media.is_name(part["path"]) else ""
    return FLAT if name.startswith("flat-") else RESIZED if name.endswith(".png") else DECODED


def _bound(checkpoint: Checkpoint, part: Part, reading: str, expected: Array) -> Any:
    """How far each value may be off."""
    if part["type"] != "audio":
        return _levels(part).largest * checkpoint.level(part["type"])
    floor = FEATURES * max(1.0, float(expected.std()))
    if not decoding.is_resampled(part, checkpoint.rate):
        return floor
    others = (checkpoint.values(part, reading, name).array for name in decoding.RESAMPLERS)
    spread = np.max([np.abs(other - expected) for other in others], axis=0)
    for axis in range(spread.ndim):
        steps = range(-_NEIGHBOURS, _NEIGHBOURS + 1)
        near = (np.arange(spread.shape[axis]) + step for step in steps)
        spread = np.max([spread.take(at, axis, mode="clip") for at in near], axis=0)
    return floor + _TIMES_THE_SPREAD * spread


def _laid_out(right: Values, actual: Array, *, padded: bool) -> Array:
    """The backend's values in the reference's shape. Axes may be merged or of length 1, and a
    clip may have more or less padding at the end of one axis."""
    expected = right.array
    if actual.size == expected.size:
        return actual.reshape(expected.shape)
    ours, theirs = expected.squeeze(), actual.squeeze()
    differ = [axis for axis, size in enumerate(ours.shape) if theirs.shape[axis:][:1] != (size,)]
    if padded and ours.ndim == theirs.ndim and len(differ) == 1:
        ours, theirs = (np.moveaxis(array, differ[0], 0) for array in (ours, theirs))
        shared = min(len(ours), len(theirs))
        rest = max(ours, theirs, key=len)[shared:]
        is_padding = len(rest) > 1 and bool((rest == rest[-1]).all())
        if is_padding or (right.frames is not None and right.frames <= shared < len(ours)):
            whole = np.concatenate([theirs[:shared], ours[shared:]])
            return np.moveaxis(whole, 0, differ[0]).reshape(expected.shape)
    same_shape(expected.shape, actual.shape, "the array of values")
    return actual
