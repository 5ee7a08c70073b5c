"""With default settings, a port is green only if enough of it was checked, and seen to be right."""

import pytest
from helpers import check
from verdicts.miniatures import OFF_BY_ONE, SPANS, port, row, spans_after

from portproof.conformance.run import demands, evidence, plan
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.model import Row

DECLINES_MOST = SPANS + "def unsupported(op, arguments): return arguments['num_samples'] > 3\n"
WAIVER = 'format = 1\n[[known]]\nclause = "chunk_spans.matches-reference"\nreason = "later"\n'
ALL = 'also = ["chunk_spans.*"]\n'
OVERLAP = "(num_samples, chunk_samples, overlap_samples): pass\n"


@pytest.mark.parametrize(("more", "code"), [("", 3), ("MIN_COVERAGE = 0", 0)])
def test_a_port_that_declines_most_cases_must_say_that_it_means_to(tmp_path, more, code):
    ran = check(port(tmp_path, DECLINES_MOST + more), "--clause=every-length", cwd=tmp_path)
    assert (ran.code, "must answer at least 50%" in ran.text) == (code, bool(code)), ran.text


@pytest.mark.parametrize(("package", "problems"), [(None, 1), ("vllm", 0)])
def test_one_long_sweep_does_not_make_up_for_a_port_s_other_clauses(package, problems):
    def made(clause, verdict, **counts):
        return Row("p", "chunk_spans", "default", clause, verdict, package=package, **counts)

    rows = [made(name, "unsupported", declined=9) for name in "ab"] + [
        made("c", "pass", cases=4000)
    ]
    assert len(list(evidence.too_little(rows, {}))) == problems


@pytest.mark.parametrize(
    ("source", "verdict"),
    [(OFF_BY_ONE, "known"), (spans_after("1 / 0"), "fail"), (spans_after("os.abort()"), "fail")],
    ids=["wrong", "raises", "crashes"],
)
def test_a_known_failure_with_no_case_or_kind_excuses_only_wrong_answers(tmp_path, source, verdict):
    (path := tmp_path / "known.toml").write_text(WAIVER + ALL)
    assert row(tmp_path, source, known=[str(path)]).verdict == verdict


@pytest.mark.parametrize(
    ("source", "kind", "code"),
    [
        (spans_after("1 / 0"), "raised", 3),
        ("def chunk_spans(**case): return [(0, 7), (9, 3)]", "wrong", 3),
        (OFF_BY_ONE, "wrong", 0),
    ],
    ids=["always raises", "always wrong", "mostly right"],
)
def test_known_failures_cannot_excuse_every_answer(tmp_path, source, kind, code):
    (tmp_path / "known.toml").write_text(f'{WAIVER}{ALL}kind = "{kind}"\n')
    ran = check(port(tmp_path, source), "--op=chunk_spans", "--known=known.toml", cwd=tmp_path)
    assert (ran.code, "gave no right answer" in ran.text) == (code, bool(code)), ran.text


def problems_and_notices(folder, source, **flags):
    options = Options(**flags)
    with options.session(str(port(folder, source))) as session:
        description, subjects = session.start(), Subjects(options)
    names = [op.name for op in subjects.ops]
    problems = plan.make(options, names, {"p": description}, subjects).problems
    return problems, [*description.notices, *demands.notices(description, subjects)]


@pytest.mark.parametrize(
    ("source", "meant"),
    [
        (f"def overlap_span{OVERLAP}", "overlap_spans,"),
        ("def Overlap_Spans(**case): pass", "overlap_spans,"),
        (f"def overlap_spans_v2{OVERLAP}", "overlap_spans,"),
        ("def prepare_embed_code(text_table): pass", "embed_codes,"),
        (f"def overlap_spans{OVERLAP}def overlap_spans_stride{OVERLAP}", "overlap_spans_strides,"),
        ("def overlap_span(begin, end): pass", None),
        (f"def overlap_span{OVERLAP}OPS = ['chunk_spans']", None),
        ("chunk_spans_helper = spans", None),
    ],
)
def test_a_function_that_was_meant_for_an_op_is_not_passed_over(tmp_path, source, meant):
    problems, notices = problems_and_notices(tmp_path, SPANS + source)
    assert [f"Rename it to {meant}" in problem for problem in problems] == [True] * bool(meant)
    assert notices


def test_a_misnamed_function_is_no_obstacle_to_a_run_of_another_op(tmp_path):
    source = f"{SPANS}def overlap_span{OVERLAP}"
    assert problems_and_notices(tmp_path, source, ops=["chunk_spans"])[0] == []


def test_a_facet_that_does_for_its_op_is_not_said_to_be_unused(tmp_path):
    source = "def accept_draft_logits_lengths(**case): pass"
    assert problems_and_notices(tmp_path, source) == ([], [])
