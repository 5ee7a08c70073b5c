import json
import unicodedata

import pytest

from portproof.conformance.bench.speech.manifest import read_manifest
from portproof.conformance.bench.speech.strategies import parse_strategy
from portproof.conformance.errors import UsageError


def manifest(tmp_path, text, encoding="utf-8"):
    (tmp_path / "déjà vu.wav").touch()
    path = tmp_path / "manifest.jsonl"
    path.write_bytes(text.encode(encoding))
    return read_manifest(path)


def line(**changes):
    row = {"audio_filepath": "déjà vu.wav", "text": "one\u2028two", **changes}
    return json.dumps({k: v for k, v in row.items() if v is not ...}, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_as_people_save_it(tmp_path, encoding):
    text = f"{line(lang='en', pred_text='x')}\r\n\r\n\ufeff{line(offset=1, duration=2.5)}"
    first, second = manifest(tmp_path, text, encoding)
    assert (first.path, first.text, first.duration) == (
        tmp_path / "déjà vu.wav",
        "one\u2028two",
        None,
    )
    assert (second.offset, second.duration) == (1, 2.5)
    assert second.where.endswith("line 3")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "empty"),
        (line()[:-5], "line 1: not one JSON object"),
        (f"[{line()}]", "no list"),
        (line(text=...), "no 'text'"),
        (line(text=7), "text must be text"),
        (line(text=..., Text="a"), "did you mean 'text'"),
        (line(ofset=3), "did you mean 'offset'"),
        (line(duration="3"), "number of seconds"),
        (line(duration=float("nan")), "number of seconds"),
        (line(offset=-1), "number of seconds"),
        (line(audio_filepath="gone.wav"), "no audio file .*gone.wav"),
        (line()[:-1] + ', "text": "again"}', "text is given twice"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        manifest(tmp_path, text)


def test_accents_spelt_as_on_macos_find_the_file(tmp_path):
    (found,) = manifest(tmp_path, unicodedata.normalize("NFD", line()))
    assert found.path.is_file()


def test_strategies():
    found = parse_strategy("Overlap:20")
    assert (found.name, found.chunk, found.margin) == ("overlap:20:5", 320_000, 80_000)
    assert (found.merge_op, parse_strategy("timed").merge_op) == ("merge_overlap", "merge_by_time")
    assert parse_strategy("quiet") == parse_strategy("quiet:30.0:1")


@pytest.mark.parametrize(
    "text",
    ["chunks", "chunk:31", "chunk:0", "chunk:30:5", "chunk:nan", "chunk:inf", "overlap:10:6"],
)
def test_a_bad_strategy_is_refused(text):
    with pytest.raises(UsageError, match=text):
        parse_strategy(text)
