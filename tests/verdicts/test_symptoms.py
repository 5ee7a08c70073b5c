"""A known failure excuses one way of failing, and `--write-known` one set of inputs."""

import pytest
from verdicts.miniatures import OFF_BY_ONE, broken, row, rows, spans_after

from portproof.conformance import known
from portproof.conformance.errors import UsageError

OLD = """
[[known]]
clause = "whisper_frames.matches-reference"
also = ["every-length"]
reason = "one too many"
case = { num_samples = 201 }
region = "num_samples % 160"
"""
PINNED = OLD + 'kind = "wrong"\nsymptom = "actual == expected + 1"\n'
FRAMES = """
def whisper_frames(num_samples):
    frames = min(num_samples, 480_000) // 160
    if num_samples % 160:
        {}
        return frames + 1
    return frames
"""


def frames(folder, statement, text, clause="every-length"):
    (folder / "known.toml").write_text(text)
    source, path = FRAMES.format(statement), str(folder / "known.toml")
    return row(folder, source, f"whisper_frames.{clause}", known=[path], sweep_limit=200)


@pytest.mark.parametrize("clause", ["matches-reference", "every-length"])
def test_a_symptom_excuses_itself_alone(tmp_path, clause):
    assert frames(tmp_path, "pass", PINNED, clause).verdict == "known"
    found = frames(tmp_path, "return -7", PINNED, clause)
    assert (found.verdict, found.failure.actual) == ("fail", "-7")


@pytest.mark.parametrize("text", [OLD, PINNED], ids=["old", "pinned"])
@pytest.mark.parametrize(("statement", "kind"), [("os.abort()", "crashed"), ("1 / 0", "raised")])
def test_another_kind_of_failure_in_the_region_fails(tmp_path, text, statement, kind):
    found = frames(tmp_path, f"num_samples > 1000 and {statement}", text)
    assert (found.verdict, found.failure.kind) == ("fail", kind)


def test_an_entrys_case_may_fail_as_a_later_entry_describes(tmp_path):
    first = PINNED.replace("201", "202").replace("expected + 1", "expected + 2")
    statement = "if num_samples != 202: return frames + 2"
    later = PINNED.replace("201", "202").replace("% 160", "== 202")
    assert frames(tmp_path, statement, first + later, "matches-reference").verdict == "known"


def test_an_exception_is_pinned_by_its_message(tmp_path):
    text = OLD + "kind = 'raised'\nsymptom = '\"ZeroDivision\" in message'"
    assert frames(tmp_path, "1 / 0", text).verdict == "known"
    assert frames(tmp_path, "[][0]", text).verdict == "fail"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('kind = "wrnog"', "did you mean 'wrong'"),
        ('symptom = "actaul"', "name in the symptom"),
        ('symptom = "a > 0 for a in [actual]"', "always true: put it in all"),
        ('symptom = "actual > 0, expected > 0"', "always true"),
        ('symptom = "actual > 0 and (actual == expected).all"', "always true: call it"),
    ],
)
def test_a_mistake_in_a_symptom_is_named(tmp_path, line, words):
    (tmp_path / "known.toml").write_text(OLD + line)
    with pytest.raises(UsageError, match=words):
        known.read(tmp_path / "known.toml")


def written(folder, source):
    """The arguments that excuse what this port does now."""
    path = folder / "known.toml"
    known.append(path, rows(folder, source, write_known=str(path)).values(), folder)
    assert "region" not in path.read_text()
    return {"known": [str(path)]}


def test_a_written_set_excuses_the_old_failures_and_no_others(tmp_path):
    excused = written(tmp_path, OFF_BY_ONE)
    again = rows(tmp_path, OFF_BY_ONE, **excused)
    assert {again[name].verdict for name in broken(again)} == {"known"}
    for change in (
        "raise NotImplementedError",
        "if num_samples == 10: return []",
        "if (num_samples, min_tail_samples) == (2, 1): return []",
    ):
        source = OFF_BY_ONE.replace("    return", f"    {change}\n    return")
        found = rows(tmp_path, source, "chunk_spans", "matches-*", "every-*", **excused)
        assert "fail" in {r.verdict for r in found.values()}, change


def test_written_crashes_are_excused_though_they_are_too_many_to_list(tmp_path):
    source = spans_after("if case['num_samples'] % 7 == 3: os.abort()")
    path = tmp_path / "known.toml"
    sweep = ("chunk_spans", "every-length")
    known.append(path, rows(tmp_path, source, *sweep, write_known=str(path)).values(), tmp_path)
    (found,) = rows(tmp_path, source, *sweep, known=[str(path)]).values()
    assert (found.verdict, "given up" in found.notes[-1]) == ("known", True)


def test_the_first_release_s_written_entry_does_not_excuse_a_missing_body(tmp_path):
    from helpers import ROOT

    path = ROOT / "tests" / "compatibility" / "format_1" / "written.toml"
    source = "def chunk_spans(**case): raise NotImplementedError"
    found = rows(tmp_path, source, "chunk_spans", "matches-reference", known=[str(path)])
    assert [found[name].verdict for name in broken(found)] == ["fail"]
