"""Known failures excuse what they describe, and nothing else."""

import pytest
from helpers import check
from verdicts.miniatures import OFF_BY_ONE, SPANS, port, row, rows, spans_after

from portproof.conformance import known
from portproof.conformance.errors import UsageError
from portproof.reports.format.finding import Finding
from portproof.versions import in_range

ENTRY = """
[[known]]
clause = "chunk_spans.matches-reference"
reason = "loses a clip of one sample"
case = { num_samples = 1, chunk_samples = 1, min_tail_samples = 0 }
region = "num_samples == 1"
"""
WAIVER = '[[known]]\nclause = "chunk_spans.matches-reference"\nreason = "later"\n'
LOSES_ONE = "if case['num_samples'] == 1: return []\n"


def saved(folder, text):
    path = folder / "known é.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def verdict(folder, source, text, **options):
    return row(folder, source, known=[str(saved(folder, text))], **options)


def test_a_failure_in_the_region_is_known(tmp_path):
    found = verdict(tmp_path, spans_after(LOSES_ONE), ENTRY)
    assert (found.verdict, found.message) == ("known", "loses a clip of one sample")
    assert verdict(tmp_path, spans_after(LOSES_ONE), ENTRY, no_known=True).verdict == "fail"


def test_a_known_bug_does_not_hide_the_next(tmp_path):
    source = spans_after(LOSES_ONE + "if case['num_samples'] == 10: return []")
    found = verdict(tmp_path, source, ENTRY)
    assert (found.verdict, found.failure.arguments["num_samples"]) == ("fail", 10)


@pytest.mark.parametrize("text", [ENTRY, WAIVER])
def test_a_stale_entry_fails(tmp_path, text):
    found = verdict(tmp_path, SPANS, text)
    assert (found.verdict, found.failure.kind) == ("fail", "stale")


def test_a_waiver_covers_its_clause_alone(tmp_path):
    found = rows(tmp_path, OFF_BY_ONE, known=[str(saved(tmp_path, WAIVER))])
    assert (found["matches-reference"].verdict, found["every-length"].verdict) == ("known", "fail")


def test_a_known_crash_is_met_once_and_then_avoided(tmp_path):
    source = spans_after("if case['num_samples'] == 1: os.abort()")
    own = 'also = ["tiles-the-clip", "short-tail-folds", "every-length"]'
    found = rows(tmp_path, source, known=[str(saved(tmp_path, ENTRY + own))])
    assert found["matches-reference"].verdict == "known"
    assert {r.verdict for r in found.values()} == {"known", "pass"}


@pytest.mark.parametrize("other", ['entry = "encoder"', 'backend = "vllm"', 'versions = "<1"'])
def test_an_entry_about_something_else_excuses_nothing(tmp_path, other):
    assert verdict(tmp_path, spans_after(LOSES_ONE), ENTRY + other).verdict == "fail"


def test_a_bundled_entry_that_stops_failing_is_a_notice(tmp_path):
    from dataclasses import replace

    from portproof.conformance.discovery import registry
    from portproof.conformance.verdicts.checker import Checker
    from portproof.conformance.verdicts.options import Options

    (entry,) = known.read(saved(tmp_path, ENTRY)).known
    ledger = known.Ledger([replace(entry, bundled=True, backend="numpy", finding="one")], {})
    with Options().session("numpy") as session:
        checker = Checker(session, Options(), ledger)
        assert checker.row(registry.clause(entry.clause), "default").verdict == "pass"
    assert checker.notices == ["chunk_spans.matches-reference no longer fails as in one"]


def test_the_written_file_makes_the_run_green_and_strict_red(tmp_path):
    arguments = [port(tmp_path, OFF_BY_ONE).name, "--op", "chunk_spans", "--no-shrink"]
    path = saved(tmp_path, "# mine\n")
    assert check(*arguments, "--write-known", path, cwd=tmp_path).code == 1
    assert path.read_text().startswith("# mine\n")
    ran = check(*arguments, "--known", path, cwd=tmp_path)
    assert (ran.code, bool(ran.with_verdict("known"))) == (0, True), ran.text
    assert check(*arguments, "--known", path, "--strict", cwd=tmp_path).code == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read(tmp_path, encoding):
    (entry,) = known.read(saved(tmp_path, ENTRY.replace("\n", "\r\n").encode(encoding))).known
    assert entry.region == "num_samples == 1"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("reason", "raeson", "did you mean 'reason'"),
        ("reason", "Reason", "did you mean 'reason'"),
        ("[[known]]", "[[knwon]]", "did you mean 'known'"),
        ("[[known]]", "[known]", "double brackets"),
        ("chunk_spans.", "chunk_span.", "did you mean 'chunk_spans'"),
        ("matches-reference", "matches_reference", "did you mean 'chunk_spans.matches-reference'"),
        ("num_samples ==", "num_sample ==", "did you mean 'num_samples'"),
        ("{ num_samples", "{ samples", "unknown key 'samples'"),
        ("chunk_samples = 1", 'chunk_samples = "1"', "not valid input"),
        ("== 1", "== 2", "does not lie in its region"),
        ("== 1", "==", "not an expression"),
        ("== 1", ".__class__", "unknown attribute"),
        ("num_samples == 1", "open('x')", "'open'"),
        ("num_samples == 1", "(lambda: 1)()", "Lambda"),
        ("[[known]]", "format = 2\n[[known]]", "newer Portproof"),
        ("[[known]]", '[[known]]\nalso = ["nothing"]', "unknown clause"),
        ("[[known]]", '[[known]]\nversions = "1.2"', "not a range"),
        ("[[known]]", "[[known]]\nentry = 1", "entry: Expected `str`, got `int`"),
        ('"loses a clip of one sample"', '""', "needs a reason"),
        ("[[known]]", "[[known]", "not valid TOML"),
        ("[[known]]", "#" * 4_000_001, "larger than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(tmp_path, old, new, words):
    with pytest.raises(UsageError, match=r"known é\.toml") as caught:
        known.read(saved(tmp_path, ENTRY.replace(old, new)))
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("version", "versions", "inside"),
    [
        ("0.32.1", ">=0.30,<0.33", True),
        ("0.33.0", ">=0.30,<0.33", False),
        ("0.33.0.dev7+gabc1234", ">=0.30,<0.33", True),
        ("0.33.0rc1", ">=0.30,<0.33", True),
        ("0.30.0rc1", ">=0.30,<0.33", True),
        ("0.29.1rc1", ">=0.30,<0.33", False),
        ("1.2.0rc4", "<1.2.0rc5", True),
        ("1.2.0rc6", "<1.2.0rc5", False),
        ("0.33.1.dev7", ">=0.30,<0.33", False),
        ("0.30.1.dev7", ">=0.30,<=0.30.1", True),
        ("0.30.1.dev7", "==0.30.0", True),
        ("0.30.0+cu130", "==0.30.0", True),
        ("dev", ">=0.30", True),
        ("dev", "<0.33", False),
    ],
)
def test_a_development_build_inherits_from_the_releases_on_either_side(version, versions, inside):
    assert in_range(version, versions) == inside
    assert Finding("id", "title", versions=versions).affects(version) == inside


def test_a_waived_crash_does_not_switch_off_other_clauses(tmp_path):
    source = spans_after("if case['num_samples'] < 0: os.abort()\nreturn []")
    text = WAIVER.replace("matches-reference", "refuses-bad-sizes") + '\nkind = "crashed"\n'
    waiver = saved(tmp_path, text)
    clauses = ("refuses-bad-sizes", "repeats")
    found = rows(tmp_path, source, "chunk_spans", *clauses, known=[str(waiver)])
    assert [r.verdict for r in found.values()] == ["known", "fail"]


def test_a_port_is_known_by_its_file_name_from_any_folder(tmp_path):
    found = verdict(tmp_path, spans_after(LOSES_ONE), ENTRY + 'backend = "port.py"')
    assert found.verdict == "known"
