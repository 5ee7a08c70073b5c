"""The decoding clauses pass ports that use every freedom, and fail ports with a porter's fault."""

import importlib
import inspect
from functools import partial
from itertools import islice

import numpy as np
import pytest

from portproof.adapters.helpers.vectorised import drafts
from portproof.conformance.authoring.compare import Violation
from portproof.fixtures import accept_draft_logits as logits
from portproof.fixtures import draft_samples
from portproof.reference.accept_draft_paths import accept_with

OPS = ["accept_draft_ids", "accept_draft_paths", "accept_draft_logits", "copy_beam_hypotheses"]


def op_named(name):
    return importlib.import_module(f"portproof.conformance.ops.{name}").op


def broken(name, port, facet="", cases=None):
    """The first of the op's own clauses that the port breaks, with the reason."""
    for clause in op_named(name).clauses:
        if clause.facet != facet or clause.common or clause.id.endswith("storage-is-separate"):
            continue
        call = in_process(port, clause)
        for case in cases or clause.cases.fixed("quick"):
            try:
                clause.check(call, case)
            except (Violation, IndexError) as violation:
                return f"{clause.id}: {case.name}: {violation}"
    return None


(FOLLOWS,) = (c for c in op_named("accept_draft_logits").clauses if "follow-the-target" in c.id)


def in_process(port, clause=FOLLOWS):
    def call(**arguments):
        with np.errstate(all="ignore"):
            return clause.read(port(**arguments))

    call.notes, call.memo = {}, {}
    return call


def altered(name, old, new):
    """A function of the vectorised port, with one piece of the module's source replaced."""
    source = inspect.getsource(drafts)
    assert source.count(old) == 1
    names = {}
    exec(source.replace(old, new), names)
    return partial(names[name], np)


@pytest.mark.parametrize("name", OPS)
def test_the_reference_passes(name):
    assert broken(name, op_named(name).reference) is None


@pytest.mark.parametrize("name", OPS)
def test_siblings_keep_shapes_and_are_valid(name):
    op = op_named(name)
    for case in list(op.cases.fixed("quick"))[::5]:
        other = op.sibling(case, np.random.default_rng(0))
        assert {k: (v.shape, v.dtype) for k, v in other.items()} == {
            k: (v.shape, v.dtype) for k, v in case.items()
        }
        op.compare(other, op.read(op.reference(**other)))


@pytest.mark.parametrize("rule", [lambda depth: depth, lambda depth: 1])
def test_a_path_s_last_token_may_go_untested(rule):
    def port(**case):
        return accept_with(**case, untested_from=rule(case["paths"].shape[2]))

    assert broken("accept_draft_paths", port) is None


def doubling_scan(weights):
    """Hillis and Steele's parallel prefix sum, in float32."""
    sums, shift = weights.astype(np.float32), 1
    while shift < len(sums):
        sums = np.concatenate([sums[:shift], sums[shift:] + sums[:-shift]])
        shift *= 2
    return sums


def from_the_end(weights):
    rest = np.cumsum(weights[::-1], dtype=np.float32)[::-1]
    return rest[0] - np.append(rest[1:], np.float32(0))


def sampler(scan, normalise):
    """A right port in the narrowest arithmetic allowed, which leaves garbage past its lengths."""

    def port(batch_slots, **case):
        ids, lengths = np.full((len(batch_slots), case["target_probs"].shape[1]), 77), []
        for request, slot in enumerate(batch_slots):
            draft, drafted, q, p, draws, draw = (array[slot] for array in case.values())
            step = 0
            while step < drafted and (token := draft[step]) >= 0:
                if not draws[step] < np.minimum(1, p[step, token] / q[step, token]):
                    break
                ids[request, step], step = token, step + 1
            weights = np.maximum(p[step] - q[step], 0) if step < drafted else p[step]
            weights = weights if weights.any() else p[step]
            if normalise:
                weights = weights / weights.sum(dtype=np.float32).astype(weights.dtype)
            sums = scan(weights)
            over = np.flatnonzero((weights > 0) & (sums >= draw * (1 if normalise else sums[-1])))
            ids[request, step] = over[0] if len(over) else np.flatnonzero(weights)[-1]
            lengths.append(step + 1)
        return ids, lengths

    return port


@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize("scan", [doubling_scan, from_the_end, partial(np.cumsum, dtype="f4")])
def test_sums_may_be_float32_in_any_order(scan, normalise):
    port = sampler(scan, normalise)
    assert broken("accept_draft_logits", port) is None
    drawn = [logits.batch(s, 7, 1, 3, 1 + s % 40, logits.DTYPES[s % 2]) for s in range(100)]
    assert broken("accept_draft_logits", port, cases=drawn) is None


FAULTS = {
    "accept_draft_ids": [
        ("end_ids[batch_slots][:, None]", "end_ids[batch_slots[0]]"),
        ("end_ids[batch_slots][:, None]", "end_ids[: len(batch_slots), None]"),
        ("heads == draft_ids[batch_slots]", "heads == xp.maximum(draft_ids[batch_slots], 0)"),
        ("heads == draft_ids[batch_slots]", "xp.int16(heads) == xp.int16(draft_ids[batch_slots])"),
        (
            "heads == draft_ids[batch_slots]",
            "xp.single(heads) == xp.single(draft_ids[batch_slots])",
        ),
        ("_leading(xp, goes_on)", "goes_on.sum(1)"),
        ("_leading(xp, goes_on)", "_leading(xp, goes_on[:, :1024])"),
        ("ids = target_ids[batch_slots]", "ids = target_ids[xp.uint16(batch_slots)]"),
    ],
    "accept_draft_paths": [
        ("xp.where(reached[:, :, 0], lengths, -1)", "lengths"),
        ("xp.where(reached[:, :, 0], lengths, -1)", "_leading(xp, reached)"),
        ("lengths, -1), axis=1)", "lengths, -1)[:, :1024], axis=1)"),
        ("reached = nodes >= 0", "reached = (nodes >= 0) | (nodes[:, :, :1] >= 0)"),
        ("lengths < _leading(xp, reached)", "(tokens == end_ids[slots]).any(2)"),
        ("end_ids[slots]", "end_ids[slots[:1]]"),
        ("paths[batch_slots], batch", "paths[batch_slots[:1].repeat(len(batch_slots))], batch"),
        ("paths[batch_slots], batch", "xp.int8(paths[batch_slots]), batch"),
    ],
    "accept_draft_logits": [
        ("draft_probs[at] < target", "draft_probs[at] <= target"),
        ("* draft_probs[at] <", "* (xp.single(draft_probs[at]) + 1e-10) <"),
        ("accept_draws[batch_slots] *", "xp.single(xp.half(accept_draws[batch_slots])) *"),
        ("accept_draws[batch_slots] *", "accept_draws[batch_slots, :1] *"),
        (" & (tokens >= 0)", ""),
        ("xp.maximum(p - q, 0)", "abs(p - q)"),
        ("xp.maximum(p - q, 0)", "xp.single(xp.half(xp.maximum(p - q, 0)))"),
        ("xp.cumsum(weights, axis=1)", "xp.cumsum(weights, axis=1, dtype=q.dtype)"),
        ("(weights > 0) & (sums >", "(sums >="),
        (" * sums[:, -1:]", ""),
        (" & (residual > 0).any(axis=1)", ""),
        ("stops < draft_lengths[batch_slots]", "stops < depth"),
        ("xp.argmax(over, axis=1)", "xp.uint16(xp.argmax(over, axis=1))"),
    ],
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_vectorised_port_passes(name):
    assert broken(name, partial(getattr(drafts, name), np)) is None


@pytest.mark.parametrize(("name", "fault"), [(n, f) for n in FAULTS for f in FAULTS[n]])
def test_a_fault_breaks_a_clause(name, fault):
    assert broken(name, altered(name, *fault))


@pytest.mark.parametrize(
    "fault",
    [
        lambda array: array + array.dtype.type(0),
        lambda array: array.astype(np.float64).astype(array.dtype),
        lambda array: np.where(np.arange(array.size).reshape(array.shape) < 2**20, array, False),
    ],
)
def test_a_copy_that_loses_bits_breaks_a_clause(fault):
    assert broken("copy_beam_hypotheses", lambda **case: [fault(a) for a in case.values()])


@pytest.mark.parametrize(
    "fault",
    [
        (
            "xp.where(rejected[:, None], residual, p)",
            "xp.where(rejected[:, None], residual, p) ** 2",
        ),
        ("draws[:, :depth], draws[:, depth]", "draws[:, :depth], draws[:, 0]"),
        ("draws[:, :depth], draws[:, depth]", "draws[:, [0] * depth], draws[:, depth]"),
        ("draws[:, :depth], draws[:, depth]", "draws[[0] * slots, :depth], draws[:, depth]"),
        ("draws[:, :depth], draws[:, depth]", "draws[:, :depth] * 0.75, draws[:, depth]"),
    ],
)
def test_a_biased_sampler_breaks_the_statistical_clause(fault):
    port = altered("accept_draft_logits_sampled", *fault)
    assert "samples-follow-the-target" in broken("accept_draft_logits", port, "sampled")


def test_a_fair_sampler_passes_on_any_seed():
    port = partial(drafts.accept_draft_logits_sampled, np)
    assert broken("accept_draft_logits", port, "sampled") is None
    cases = [draft_samples.batch(seed, 1024, 3, alike=True) for seed in range(50)]
    for case in map(draft_samples.with_seeds, cases):
        FOLLOWS.check(in_process(port), case)


def test_pooled_calls_show_a_bias_that_one_small_batch_cannot():
    port = altered("accept_draft_logits_sampled", "draws[:, :depth],", "draws[:, :depth] ** 2,")
    once, _, _, pooled = islice(draft_samples.ALIKE.fixed("full"), 4)
    FOLLOWS.check(in_process(port), once)
    FOLLOWS.check(in_process(partial(drafts.accept_draft_logits_sampled, np)), pooled)
    with pytest.raises(Violation, match="of 1536 requests, too"):
        FOLLOWS.check(in_process(port), pooled)
