"""The bundled known failures can be read, and their regions mean what they say."""

import sys

import pytest
from helpers import run

from portproof.conformance.discovery import registry
from portproof.conformance.known.catalogue import bundled
from portproof.conformance.known.causes import long_audio
from portproof.reference.overlap_spans import overlap_spans

KNOWN = bundled()[1]


@pytest.mark.parametrize("entry", KNOWN, ids=lambda k: f"{k.finding}-{k.clause}")
def test_each_has_a_case_inside_its_region(entry):
    """The cases of a whole engine are made for each model, so its known failures may have none."""
    if entry.op not in registry.MODEL_OPS or entry.op.endswith("_tokens"):
        assert None not in (entry.example, entry.region)
    entry.validate()


def test_a_region_may_be_the_first_to_call_an_arrays_method(tmp_path):
    code = (
        "import numpy; from portproof.conformance.known.regions import compile_region;"
        "print(compile_region('x.min() < 0 and x.any()', ['x'])({'x': -numpy.ones(2)}))"
    )
    assert run([sys.executable, "-c", code], tmp_path).text == "True\n"


def test_room_in_last_chunk_agrees_with_the_spans():
    for samples in range(1, 30):
        for overlap in range(6):
            begin, _ = overlap_spans(samples, 6, overlap)[-1]
            assert long_audio.room_in_last_chunk(samples, 6, overlap) == begin + 6 - samples
