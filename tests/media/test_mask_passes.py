"""The `passes` facet of `image_attention_mask`: each clause fails its own planted faults."""

import inspect
from functools import partial

import numpy as np
import pytest
from helpers import check, write_port

from portproof.adapters.helpers.vectorised import prompts
from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.discovery import registry
from portproof.conformance.known.unreached import flex_drops_later_pages_of_an_image as plans
from portproof.fixtures.mask_passes import run
from portproof.reference.image_attention_mask import masks_of_passes

OWN, PAGES, PILE = "each-pass-has-its-own-mask", "images-span-pages", "mask-plans-do-not-pile-up"
SOURCE = inspect.getsource(prompts)
FLUSH = "if not key[0]}"
KEY = "(has_image, window, *map(len, rows), *counts)"
BY_CONTENT = "(has_image, window, *(row.tobytes() for row in rows), *counts)"
JOINED = "(joined & (requests[:, None] == requests))"
IN_PAGE = "(xp.arange(len(requests)) // 16 <= xp.arange(len(requests))[:, None] // 16)"


def altered(*edits):
    """The NumPy port's facet, with pieces of its source replaced."""
    source, names = SOURCE, {}
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    exec(source, names)
    return partial(names["image_attention_mask_passes"], np)


def broken(port):
    """The clauses that the port breaks on their fixed cases, each with its first message."""
    found = {}
    for name in (OWN, PAGES, PILE):
        clause = registry.clause(f"image_attention_mask.{name}")
        try:
            for case in clause.cases.each("quick"):
                clause.check(lambda read=clause.read, **given: read(port(**given)), case)
        except Violation as violation:
            found[name] = violation.message
    return found


def test_the_masks_of_a_prompt_beside_a_request_that_decodes():
    _, (local, everywhere) = masks_of_passes(**run("", "...", "##. ...>", window=2))
    assert ["".join(".x"[bit] for bit in row) for row in everywhere.tolist()] == [
        "xx.....",
        "xx.....",
        "xxx....",
        "...xxxx",
    ]
    assert np.argwhere(everywhere & ~local).tolist() == [[2, 0], [3, 3], [3, 4]]


def test_the_port_breaks_nothing():
    assert broken(altered()) == {}


def test_a_mask_that_stays_in_the_cache_is_named():
    assert broken(altered(FLUSH, "}")) == {OWN: "pass 1 ran with the mask of pass 0"}


@pytest.mark.parametrize(
    ("edits", "clauses"),
    [
        pytest.param(
            [KEY, "(False, window, *map(len, rows), *counts)"], [OWN], id="mask-not-in-key"
        ),
        pytest.param([KEY, "(has_image, window, sum(map(len, rows)))"], [OWN], id="keyed-by-total"),
        pytest.param(
            [
                FLUSH,
                "if has_image or not key[0]}",
                "    masks, kept = [], []",
                "    masks, kept, has_image = [], [], True",
            ],
            [OWN],
            id="flushed-only-after-text",
        ),
        pytest.param([JOINED, "joined"], [OWN, PAGES], id="sees-other-requests"),
        pytest.param([JOINED, f"({JOINED} & {IN_PAGE})"], [PAGES], id="later-pages-dropped"),
        pytest.param([FLUSH, "}", KEY, BY_CONTENT], [PILE], id="right-but-never-freed"),
    ],
)
def test_a_planted_fault_breaks_its_clause(edits, clauses):
    assert list(broken(altered(*edits))) == clauses


def test_a_cache_of_bounded_size_is_no_pile():
    bounded = "if key in list(plans)[-14:]}"
    assert broken(altered(FLUSH, bounded, KEY, BY_CONTENT)) == {}


def test_a_port_that_cannot_count_its_plans_gets_no_verdict_on_them():
    with pytest.raises(Skipped):
        broken(lambda **case: (masks_of_passes(**case), None))


def test_a_count_must_cover_every_pass():
    assert list(broken(lambda **case: (masks_of_passes(**case), [0, 0]))) == [PILE]


def test_a_port_with_a_stale_mask_fails_a_check_though_its_builder_is_right(tmp_path):
    ending = """
import numpy
_builder, _passes = image_attention_mask, image_attention_mask_passes
image_attention_mask = lambda **case: _builder(numpy, **case)
image_attention_mask_passes = lambda **case: _passes(numpy, **case)
"""
    source = SOURCE.replace(FLUSH, "}").replace(
        "joined = image_attention_mask", "joined = _builder"
    )
    clauses = ("--clause", OWN, "--clause", "causal-but-for-images")
    port = write_port(tmp_path, source + ending)
    ran = check(port, "--op", "image_attention_mask", *clauses, cwd=tmp_path)
    assert (ran.code, ran.with_verdict("fail")) == (1, [f"image_attention_mask.{OWN}"]), ran.text
    assert ran.row("causal-but-for-images")["verdict"] == "pass"


def test_the_symptom_of_vllm_s_dropped_pages_excuses_that_alone():
    case = run("", "." * 15 + "##")
    (mask,) = masks_of_passes(**case)
    assert plans.an_image_crosses_a_page(case["passes"], case["cached"])
    assert not plans.an_image_crosses_a_page(run("", "." * 14 + "##.#")["passes"], [[0]])
    assert not plans.later_pages_are_dropped(([mask], None), **case)
    mask[:, 15, 16] = False
    assert plans.later_pages_are_dropped(([mask], None), **case)
    mask[:, 16, 15] = False
    assert not plans.later_pages_are_dropped(([mask], None), **case)
