"""Each clause fails a port with the fault that it is there for, and none fails a free choice."""

import difflib
import inspect
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from portproof.adapters.helpers.vectorised import checkpoints, long_audio, prompts, scores
from portproof.conformance.authoring.clause import Refused
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.discovery import registry

SOURCE = "\n".join(map(inspect.getsource, (checkpoints, long_audio, prompts, scores)))


class Direct:
    """Calls a port in this process."""

    def __init__(self, port, read):
        self.port, self.read, self.notes = port, read, {}

    def __call__(self, **arguments):
        try:
            with np.errstate(all="ignore"):
                answer = self.port(**arguments)
        except Exception as error:
            raise Refused(repr(error)) from error
        return self.read(answer)

    def in_turn(self, steps):
        try:
            return [self(**step) for step in steps]
        except Violation as violation:
            return [violation]


def check(clause, port):
    for case in clause.cases.fixed("quick"):
        clause.check(Direct(port, clause.read), case)


def altered(op, old, new):
    """The vectorised port of the op, with one piece of its source replaced."""
    assert SOURCE.count(old) == 1
    names = {}
    exec(SOURCE.replace(old, new).replace("from __future__ import annotations", ""), names)
    return partial(names[op], np)


SQUARES = "(region * region)"
WIDEN = "windows * window_samples], dtype=xp.float64"
SHAPE_CHECK = "checkpoint[name].shape != target.shape"
ALL_AGREE = "((above == right[:most]) | ~inside).all(axis=1)"
KEEP = "right[int(xp.flatnonzero(exact)[-1]) :]"
CHOOSE = "xp.where(here[..., None], xp.asarray(rows, dtype=merged.dtype)[ranks], merged)"
FAULTS = {
    "quiet_spans": [
        ("tiles-the-clip", "- begin > max_samples", "- begin > max_samples + 1"),
        ("cuts-at-the-quietest-window", SQUARES, "abs(region)"),
        ("cuts-at-the-quietest-window", SQUARES, "(region * region + 1e9)"),
        ("cuts-at-the-quietest-window", WIDEN, WIDEN.replace("64", "16")),
        ("cuts-at-the-quietest-window", "window_samples).sum(", "window_samples).max("),
        ("cuts-at-the-quietest-window", "xp.inf, energies)", "xp.inf, energies)[:1024]"),
        ("searches-the-last-window", "= search_samples //", "= (search_samples - 1) //"),
        ("passes-over-nan", "xp.inf, energies", "energies, energies"),
        ("exact-on-long-clips", "        begin = cut", "        begin = int(xp.float32(cut))"),
        ("takes-int16", WIDEN, WIDEN.replace("xp.float64", "None")),
        ("refuses-bad-input", "samples.ndim != 1", "False"),
    ],
    "merge_overlap": [
        (
            "exact-overlap-appears-once",
            "min(len(left), len(right))",
            "min(len(left), len(right), 32)",
        ),
        ("exact-overlap-appears-once", KEEP, "right"),
        ("unrelated-pieces-are-concatenated", KEEP, "right[xp.isin(right, left).sum() :]"),
        ("matches-whole-tokens", "above == right[:most]", "above % 100 == right[:most] % 100"),
        ("nothing-is-lost", KEEP, "right[int(xp.flatnonzero(exact)[-1]) or -1 :]"),
        ("nothing-is-invented", KEEP, "right[::-1]"),
    ],
    "load_code_tables": [
        ("loads-each-table-by-name", "in range(len(audio))", "in range(min(len(audio), 32))"),
        (
            "loads-each-table-by-name",
            "= checkpoint[name]\n",
            "= [v for k, v in checkpoint.items() if k.endswith(name)][-1]\n",
        ),
        (
            "converts-the-dtype",
            "= checkpoint[name]\n",
            "= checkpoint[name].astype('f4').astype('f2')\n",
        ),
        (
            "says-which-were-loaded",
            f"if {SHAPE_CHECK}",
            f"if name not in checkpoint: continue\n        if {SHAPE_CHECK}",
        ),
        ("refuses-a-wrong-shape", SHAPE_CHECK, "False"),
        (
            "refuses-a-missing-table",
            "in targets.items()",
            "in [t for t in targets.items() if t[0] in checkpoint]",
        ),
    ],
    "merge_multimodal": [
        ("fills-the-placeholders", "xp.cumsum(here.reshape(-1))", "xp.cumsum(here, axis=1)"),
        ("fills-the-placeholders", "[ranks]", "[ranks.astype('i2')]"),
        (
            "copies-rather-than-blends",
            CHOOSE,
            "here[..., None] * rows.astype(merged.dtype)[ranks] + ~here[..., None] * merged",
        ),
        (
            "keeps-the-order-of-modalities",
            "[ranks]",
            "[(xp.cumsum(token_types > 0).reshape(here.shape) - 1) % len(rows)]",
        ),
        (
            "separates-alternating-items",
            "[ranks]",
            "[(xp.cumsum(token_types > 0).reshape(here.shape) - 1) % len(rows)]",
        ),
        ("refuses-a-count-mismatch", "here.sum() != len(rows)", "here.sum() > len(rows)"),
    ],
    "image_attention_mask": [
        ("causal-but-for-images", "~is_image, axis=1", "~is_image, axis=1, dtype='u1'"),
        ("causal-but-for-images", "(unbroken &", "(unbroken & (keys - queries < 256) &"),
        ("keeps-the-sliding-window", "keys > queries -", "keys >= queries -"),
        ("never-sees-a-later-image", "(unbroken &", "(is_image[:, None] &"),
    ],
    "beam_score": [
        ("applies-the-length-penalty", "** length_penalties[", "** abs(length_penalties)["),
        ("leaves-out-the-prompt", "lengths - prompt_lengths[:, None]", "lengths"),
        ("leaves-out-the-prompt", "prompt_lengths[:, None]", "prompt_lengths[0]"),
        (
            "leaves-out-the-prompt",
            "(lengths - prompt_lengths[:, None]",
            "(lengths.astype('f4') - prompt_lengths[:, None]",
        ),
    ],
}


@pytest.mark.parametrize(
    ("op", "clause", "old", "new"),
    [pytest.param(op, *f, id=f"{op}.{f[0]}") for op, faults in FAULTS.items() for f in faults],
)
def test_a_fault_breaks_its_clause(op, clause, old, new):
    port = altered(op, old, new)
    with pytest.raises(Violation) as caught:
        check(registry.clause(f"{op}.{clause}"), port)
    assert "NameError" not in caught.value.message


@pytest.mark.parametrize("op", FAULTS)
def test_every_clause_has_a_fault_here(op):
    """The facets' are in test_mask_passes.py, and the long image's in ops/test_holes.py."""
    own = {c.name for c in registry.op(op).clauses if not c.common and not c.facet}
    assert own - {"window-cuts-a-long-image"} <= {fault[0] for fault in FAULTS[op]}


def finest_search(samples, max_samples, search_samples, window_samples):
    """Tries a window at every sample, in float32, and takes the last of a tie."""
    cuts = [0]
    while (limit := cuts[-1] + max_samples) < len(samples):
        region = samples[limit - search_samples : limit].astype(np.float32)
        if len(region) >= window_samples:
            windows = np.lib.stride_tricks.sliding_window_view(region**2, window_samples)
            loudness = np.nan_to_num(np.sqrt(windows.mean(axis=1)), nan=np.inf, posinf=np.inf)
            limit -= window_samples + int(loudness[::-1].argmin())
        cuts.append(limit)
    return np.array([cuts, [*cuts[1:], len(samples)]]).T[: len(samples)]


def by_longest_match(pieces):
    """Joins at the longest common run, or at one token that ends a piece and starts the next."""
    merged = list(pieces[0])
    for left, right in pairwise(pieces):
        back, forth, size = difflib.SequenceMatcher(
            None, left[::-1], right[::-1], False
        ).find_longest_match()
        if size >= 2:
            merged[len(merged) - back :] = right[len(right) - forth :]
        else:
            merged += right[int(bool(left) and left[-1:] == right[:1]) :]
    return merged


def by_reciprocal(cum_log_probs, lengths, prompt_lengths, length_penalties):
    generated = (lengths - prompt_lengths[:, None]).astype(np.float32)
    return (cum_log_probs * generated ** -length_penalties[:, None]).tolist()


@pytest.mark.parametrize(
    ("op", "port"),
    [
        ("quiet_spans", finest_search),
        ("merge_overlap", by_longest_match),
        ("beam_score", by_reciprocal),
    ],
)
def test_a_free_choice_breaks_nothing(op, port):
    clauses = [c for c in registry.op(op).clauses if not c.common and not c.refusal]
    assert clauses
    for clause in clauses:
        check(clause, port)
