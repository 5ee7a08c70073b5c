"""The clauses of `generate` and `prompt_ids`, on a model in NumPy."""

import functools
import itertools

import numpy as np
import pytest
import toy_engine as toy
from toy_engine import Toy, decoded, generate, tried

from portproof.adapters.huggingface import chats
from portproof.adapters.signals import CannotCheck
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.discovery import registry
from portproof.conformance.ops._engine import beams
from portproof.conformance.ops._engine.conventions import by_any
from portproof.conformance.ops._engine.generation import generate_op
from portproof.conformance.ops._engine.prompts import prompt_op

CHECKPOINT = Toy()
GENERATE = generate_op(CHECKPOINT, registry.op("generate").reference)


def prompt_ids(messages):
    return toy.prompt(chats.with_parts(messages, decoded))[0]


def image_values(path, decode=decoded):
    return toy.values(decode({"type": "image", "path": path}))


def shifted(by, where=lambda requests: True):
    def faulty(requests, new_tokens, **settings):
        shift = by * bool(where(requests))
        return [(ids, np.add(own, shift)) for ids, own in generate(requests, new_tokens)]

    return faulty


def brighter(levels, every=1):
    def decode(part):
        found = decoded(part)
        if part["type"] == "image":
            found["data"] = found["data"].copy()
            found["data"][::every] += levels
        return found

    return decode


@pytest.mark.parametrize(
    "name",
    ["matches-reference", "same-in-a-batch", "ignores-earlier-requests", "same-in-chunks", "ends"],
)
def test_a_right_engine_passes_and_one_a_thousandth_off_fails(name):
    assert tried(GENERATE, name, generate=generate, generate_chunked=generate) == ({}, [])
    assert tried(GENERATE, name, generate=shifted(1e-3), generate_chunked=shifted(1e-3))[0]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda ids, logprobs: (ids[:-1], logprobs[:-1]), "there are 7 new ids, not 8"),
        (lambda ids, logprobs: (ids, None), "there are no logprobs"),
        (lambda ids, logprobs: (ids, [np.nan] * 8), "logprobs are off from new token 0"),
        (lambda ids, logprobs: ([(ids[0] + 1) % 200, *ids[1:]], logprobs), "not the likeliest"),
    ],
)
def test_an_answer_that_is_short_or_not_greedy_fails(spoil, words):
    def faulty(requests, new_tokens):
        return [spoil(*answer) for answer in generate(requests, new_tokens)]

    assert words in tried(GENERATE, "matches-reference", generate=faulty)[0]["text alone"].message


@pytest.mark.parametrize(("noise", "wrong"), [(0.02, False), (0.002, True)])
def test_a_backends_own_noise_widens_its_bound(noise, wrong):
    port = {"generate": shifted(0.03), "generate_noise": lambda: noise}
    assert bool(tried(GENERATE, "same-after-a-resize", **port)[0]) == wrong
    with pytest.raises(CannotCheck, match="hides faults"):
        tried(GENERATE, "same-after-a-resize", generate=shifted(0.3), generate_noise=lambda: 0.5)


def test_a_failure_names_the_model_and_the_smallest_request():
    faulty = shifted(0.1, lambda requests: any(p["type"] == "image" for p in chats.parts(requests)))
    port = {"generate": faulty, "prompt_ids": prompt_ids, "image_values": image_values}
    message = tried(GENERATE, "matches-reference", **port)[0]["mixed kinds"].message
    assert "The first stage that differs is the model" in message
    assert message.endswith("The smallest request found: user [photo-84x56-0.png, text]")


def test_a_failure_names_the_values_and_draws_them():
    port = {
        "generate": functools.partial(generate, decode=brighter(9)),
        "image_values": functools.partial(image_values, decode=brighter(9)),
    }
    violation = tried(GENERATE, "matches-reference", **port)[0]["one image"]
    assert "The first stage that differs is image_values" in violation.message
    assert list(violation.draw()) == ["expected", "actual", "difference"]


def test_a_failure_names_the_ids_or_the_stages_that_it_cannot_see():
    port = {"generate": shifted(0.1), "prompt_ids": lambda messages: prompt_ids(messages)[1:]}
    message = tried(GENERATE, "matches-reference", **port)[0]["text alone"].message
    assert "The first stage that differs is prompt_ids" in message
    message = tried(GENERATE, "matches-reference", generate=shifted(0.1))[0]["text alone"].message
    assert "from prompt_ids, which it does not show" in message


def test_a_failure_names_the_setting_that_brings_it_on():
    found, _ = tried(GENERATE, "same-in-chunks", generate=generate, generate_chunked=shifted(0.1))
    message = found["cuts inside the image"].message
    assert message.startswith("with prefill in chunks of 16 tokens, logprobs are off")
    assert "Alone and with no setting, its answer is right" in message


def test_rounding_in_values_that_are_shown_does_not_loosen_the_bound():
    rounds = brighter(1, every=2)
    shown = functools.partial(image_values, decode=rounds)
    honest = functools.partial(generate, decode=rounds)
    assert not tried(GENERATE, "matches-reference", generate=honest, image_values=shown)[0]
    assert "one image" in tried(GENERATE, "matches-reference", generate=honest)[0]

    def faulty(requests, new_tokens):
        return [(ids, np.add(own, 1e-3)) for ids, own in honest(requests, new_tokens)]

    found, _ = tried(GENERATE, "matches-reference", generate=faulty, image_values=shown)
    assert "one image" in found


def test_a_declared_dtype_widens_the_bound_and_is_noted():
    near = shifted(2e-3, lambda requests: any(chats.parts(requests)))
    found, notes = tried(GENERATE, "ends", generate_chunked=near, generate_dtype=lambda: "bfloat16")
    assert not found
    assert "is judged by the bound for bfloat16" in notes
    assert tried(GENERATE, "ends", generate_chunked=shifted(1), generate_dtype=lambda: "bfloat16")[
        0
    ]
    with pytest.raises(CannotCheck, match="its dtype must be"):
        tried(GENERATE, "ends", generate_chunked=generate, generate_dtype=lambda: "int4")


def test_a_cache_keyed_by_ids_alone_fails():
    def cached(rounds, new_tokens):
        kept = {}
        return [
            [
                kept.setdefault(tuple(prompt_ids(one)), generate([one], new_tokens)[0])
                for one in some
            ]
            for some in rounds
        ]

    found, _ = tried(GENERATE, "same-from-warm-caches", generate_cached=cached)
    assert set(found) == {"another image", "another audio"}


def test_chunks_are_cut_at_an_items_edges():
    cases = {
        case.name: case for case in GENERATE.clause("generate.same-in-chunks").cases.fixed("full")
    }

    def edges(name):
        return [
            at % cases[name]["chunk_tokens"] for at in CHECKPOINT.span(cases[name]["requests"][0])
        ]

    assert edges("a cut where an item begins")[0] == edges("a cut where an item ends")[1] == 0
    assert edges("a cut one token before an item")[0] == 1


def test_a_search_as_wide_as_all_prefixes_finds_the_best_sequences():
    def following(beam):
        return -np.random.default_rng([7, *beam]).uniform(0.1, 3, 3)

    every = itertools.product(range(3), repeat=2)
    best = sorted(every, key=lambda ids: -following([])[ids[0]] - following(ids[:1])[ids[1]])
    assert beams.search(following, 2, 3)[0] == list(map(list, best[:3]))


def test_beams_that_are_scored_rightly_but_are_not_the_best_fail():
    def searched(messages, new_tokens, width, skip=0):
        given, found = chats.with_parts(messages, decoded), [([], 0.0)]
        for _ in range(new_tokens):
            rows = [(ids, total + toy.table(given, ids)[-1]) for ids, total in found]
            longer = [([*ids, id], total) for ids, row in rows for id, total in enumerate(row)]
            found = sorted(longer, key=lambda beam: -beam[1])[skip : skip + width]
        return found

    assert not tried(GENERATE, "finds-the-beams", generate_beams=searched)[0]
    found, _ = tried(
        GENERATE, "finds-the-beams", generate_beams=functools.partial(searched, skip=1)
    )
    assert "the list of beams differs" in found["text alone"].message


def test_prompt_ids_must_be_exact():
    op = prompt_op(CHECKPOINT)
    assert not tried(op, "matches-reference", prompt_ids=prompt_ids)[0]
    found, _ = tried(
        op, "matches-reference", prompt_ids=lambda messages: [*prompt_ids(messages), 1]
    )
    assert "there are" in found["text alone"].message
    assert tried(op, "counts-the-prompt", prompt_ids_count=lambda messages: 3)[0]


def test_a_failure_describes_the_nearest_convention():
    def check(reading):
        violation = Violation(reading)
        violation.distance = {"own": 5, "near": 1}.get(reading, violation.distance)
        raise violation

    for readings, told in ((["own", "odd", "near"], "near"), (["first", "second"], "first")):
        with pytest.raises(Violation, match=told):
            by_any(None, readings, check)


def test_a_videos_marker_may_stand_for_its_placeholders_and_for_nothing_else():
    class Marked(Toy):
        modalities = ("video",)

        def _ids(self, messages):
            return {**super()._ids(messages), "video_marker": 300}

    def writing(new, old=toy.PLACEHOLDER):
        def port(messages):
            return [new if id == old else id for id in prompt_ids(messages)]

        return tried(prompt_op(Marked()), "matches-reference", prompt_ids=port)

    found, notes = writing(300)
    assert not found
    assert "gives a video's placeholders the id of its marker" in notes
    assert "one video" in writing(301)[0]
    assert "one video" in writing(300, old=ord(" "))[0]


@pytest.mark.parametrize(("off", "wrong"), [(7e-4, False), (3e-3, True)])
def test_a_model_that_amplifies_float32s_rounding_is_allowed_that_but_no_fault(off, wrong):
    class Sensitive(Toy):
        def _movement(self, messages, answer, dtype, noise):
            return {"movement": 0.01 * (dtype == "float64")}

    op = generate_op(Sensitive(), registry.op("generate").reference)
    assert bool(tried(op, "ends", generate_chunked=shifted(off))[0]) == wrong


def test_a_reference_that_raises_is_named_or_is_an_error():
    class Refusing(Toy):
        most = 1

        def _ids(self, messages):
            too_many = len(list(chats.parts(messages))) > self.most
            return {"raised": "ValueError: too many"} if too_many else super()._ids(messages)

    found, (note,) = tried(prompt_op(Refusing()), "matches-reference", prompt_ids=prompt_ids)
    assert not found
    assert "the same item twice" in note
    assert note.endswith("ValueError: too many")
    Refusing.most = 0
    with pytest.raises(CannotCheck, match="the reference fails on one item"):
        tried(prompt_op(Refusing()), "matches-reference", prompt_ids=prompt_ids)
